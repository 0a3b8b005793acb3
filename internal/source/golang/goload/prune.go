package goload

import (
	"go/ast"
	"go/token"
	"slices"
)

// prune cuts a declaration down to what gives it a type, and a type down to the
// members that searched code can name. Without that, one client would pull in
// the whole of client-go. The cut depends on the name alone, so interfaces and
// their implementations lose the same methods and still agree.
func (u *Universe) prune(pkg *Package, file *ast.File) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			node.Body = &ast.BlockStmt{Lbrace: node.Body.Lbrace, Rbrace: node.Body.Rbrace}
		case *ast.GenDecl:
			dropInitialisers(node)
		case *ast.TypeSpec:
			// go/types expects a bare name here to be declared in the same batch.
			if name, ok := node.Type.(*ast.Ident); ok {
				node.Type = &ast.ParenExpr{Lparen: name.Pos(), X: name, Rparen: name.End()}
			}
		case *ast.InterfaceType:
			node.Methods.List = slices.DeleteFunc(node.Methods.List, func(method *ast.Field) bool {
				return len(method.Names) == 1 && !u.usesMethod(pkg, method.Names[0].Name)
			})
		case *ast.StructType:
			for _, field := range node.Fields.List {
				if len(field.Names) > 0 && !slices.ContainsFunc(field.Names, func(name *ast.Ident) bool { return u.usesField(pkg, name) }) {
					field.Type = &ast.StructType{Struct: field.Type.Pos(), Fields: &ast.FieldList{}}
				}
			}
		}
		return true
	})
}

func dropInitialisers(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		if values, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR && values.Type != nil {
			values.Values = nil
		}
	}
}

// commonPackages are so frequent in signatures that generic code cannot be inferred without them.
var commonPackages = []string{"cmp", "context", "iter", "github.com/go-logr/logr", "github.com/spf13/pflag"}

// needs reports whether the package's declarations are worth following into one of its imports.
// No Kubernetes object travels in the types of a dependency's other dependencies, such as TLS or gRPC.
func (p *Package) needs(imported *Package) bool {
	return p.Local || imported.searched || imported.Missing != "" || imported.Platform() && !imported.standard ||
		slices.Contains(commonPackages, imported.Path)
}

// listEmbeddedPackages returns the packages whose types the structs of a searched package embed.
// A literal's key or a selector can name their fields without naming the type.
func (b *batch) listEmbeddedPackages(decl *Decl, file *ast.File) (packages []*Package) {
	if !b.pkg.searched || b.pkg.Local || decl.Keyword != token.TYPE {
		return nil
	}
	decl.File.readImports()
	for _, field := range listEmbeddedFields(file) {
		packages = append(packages, listQualifiers(decl.File, field.Type)...)
	}
	return packages
}

// listQualifiers returns the imported packages that a syntax tree of a file refers to.
func listQualifiers(file *File, root ast.Node) (packages []*Package) {
	for node := range ast.Preorder(root) {
		if expr, ok := node.(ast.Expr); ok {
			if _, pkg := qualifier(file, expr); pkg != nil {
				packages = append(packages, pkg)
			}
		}
	}
	return packages
}

// KeepMembers keeps the fields and methods of these names, even where no source names them. It must come before any type is asked for.
func (u *Universe) KeepMembers(names ...string) { u.kept = names }

func (u *Universe) usesMethod(pkg *Package, name string) bool {
	if !token.IsExported(name) && !pkg.searched {
		return !pkg.Platform()
	}
	return u.mentioned[name] != nil || slices.Contains(u.kept, name) || u.mayImplementLibraryMethod(name)
}

// mayImplementLibraryMethod reports whether both a searched type and a library's interface have a method of this name.
// Their signatures then decide whether the library can call it.
func (u *Universe) mayImplementLibraryMethod(name string) bool {
	return len(u.MethodsNamed(name)) > 0 && u.libraries().interfaceMethods[name] != nil
}

func (u *Universe) usesField(pkg *Package, name *ast.Ident) bool {
	return pkg.searched || u.usesMethod(pkg, name.Name)
}
