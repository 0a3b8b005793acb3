package goload

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
)

// batch is a set of declarations of one package that are type-checked together.
type batch struct {
	universe *Universe
	pkg      *Package
	files    []*ast.File
	// foreign holds the names that the batch uses of other packages.
	foreign map[*Package][]string
}

// Lookup returns a package-level object, type-checking its declaration if need be.
func (u *Universe) Lookup(pkg *Package, name string) types.Object {
	u.declare(pkg, []string{name})
	return pkg.Types.Scope().Lookup(name)
}

// declare adds the names, and all that their declarations refer to, to the package's scope.
func (u *Universe) declare(pkg *Package, names []string) {
	switch {
	case pkg.Path == "unsafe":
	case pkg.Missing != "":
		declareOpaque(pkg, names)
	case u.full:
		u.checkWhole(pkg)
	default:
		b := &batch{universe: u, pkg: pkg, foreign: map[*Package][]string{}}
		for _, name := range names {
			b.include(name)
		}
		b.check()
	}
}

// declareOpaque keeps the identity of types from a package whose source is missing.
func declareOpaque(pkg *Package, names []string) {
	for _, name := range names {
		if pkg.Types.Scope().Lookup(name) == nil {
			object := types.NewTypeName(token.NoPos, pkg.Types, name, nil)
			types.NewNamed(object, types.NewStruct(nil, nil), nil)
			pkg.Types.Scope().Insert(object)
		}
	}
}

func (b *batch) include(name string) {
	source := b.universe.sourceOf(b.pkg)
	decl := source.byName[name]
	if decl == nil || decl.declared {
		return
	}
	// go/types attaches methods only in the batch that declares their type.
	for node := range ast.Preorder(b.add(decl)) {
		spec, ok := node.(*ast.TypeSpec)
		if !ok || spec.Assign.IsValid() {
			continue
		}
		for _, method := range source.methods[spec.Name.Name] {
			if b.universe.usesMethod(b.pkg, method.Names[0]) {
				b.add(method)
			}
		}
	}
}

func (b *batch) add(decl *Decl) *ast.File {
	decl.declared = true
	file := b.universe.parse(decl, decl.head())
	b.universe.prune(b.pkg, file)
	b.files = append(b.files, file)
	embedded := b.listEmbeddedPackages(decl, file)
	b.gather(decl.File, file, func(imported *Package) bool {
		// A variable may take its type from any package.
		return decl.Keyword == token.VAR || b.pkg.needs(imported) || slices.Contains(embedded, imported)
	})
	return file
}

// gather includes what the syntax refers to, and gives it the imports that it uses.
func (b *batch) gather(from *File, syntax *ast.File, follow func(*Package) bool) {
	from.readImports()
	used := map[string]*Package{}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			// A function of a missing package must not pass for a type.
			if name, pkg := qualifier(from, node.Fun); pkg != nil && pkg.Missing != "" {
				used[name] = pkg
				for _, argument := range node.Args {
					ast.Inspect(argument, visit)
				}
				return false
			}
		case *ast.SelectorExpr:
			if name, pkg := qualifier(from, node); pkg == nil {
				ast.Inspect(node.X, visit)
			} else if follow(pkg) {
				used[name] = pkg
				b.foreign[pkg] = append(b.foreign[pkg], node.Sel.Name)
			}
			return false
		case *ast.Field:
			ast.Inspect(node.Type, visit)
			return false
		case *ast.Ident:
			b.include(node.Name)
			for _, pkg := range from.dotImports {
				if pkg.Missing == "" {
					b.foreign[pkg] = append(b.foreign[pkg], node.Name)
				}
			}
		}
		return true
	}
	for _, decl := range syntax.Decls {
		ast.Inspect(decl, visit)
	}
	imports := &ast.GenDecl{Tok: token.IMPORT, TokPos: syntax.FileStart, Lparen: syntax.FileStart, Rparen: syntax.FileStart}
	for name, pkg := range used {
		imports.Specs = append(imports.Specs, importSpec(name, pkg))
	}
	for _, pkg := range from.dotImports {
		imports.Specs = append(imports.Specs, importSpec(".", pkg))
	}
	syntax.Decls = append([]ast.Decl{imports}, syntax.Decls...)
}

func qualifier(from *File, expr ast.Expr) (string, *Package) {
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		if name, ok := selector.X.(*ast.Ident); ok {
			return name.Name, from.imports[name.Name]
		}
	}
	return "", nil
}

func importSpec(name string, pkg *Package) *ast.ImportSpec {
	return &ast.ImportSpec{Name: ast.NewIdent(name), Path: &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(pkg.Path)}}
}

func (b *batch) check() {
	for _, pkg := range slices.SortedFunc(maps.Keys(b.foreign), comparePackages) {
		b.universe.declare(pkg, b.foreign[pkg])
	}
	if len(b.files) > 0 {
		b.universe.typeCheck(b.pkg, b.files, nil)
	}
}

// typeCheck adds files to a package. With no info, function bodies are passed over.
func (u *Universe) typeCheck(pkg *Package, files []*ast.File, info *types.Info) {
	config := &types.Config{
		Importer: importer{u, pkg}, IgnoreFuncBodies: info == nil, FakeImportC: true, DisableUnusedImportCheck: true,
		// Code that does not compile is read as far as it goes; what that hides ends as an unresolved owner.
		Error: func(error) {},
	}
	_ = types.NewChecker(config, u.fset, pkg.Types, info).Files(files)
}

type importer struct {
	universe *Universe
	from     *Package
}

func (i importer) Import(path string) (*types.Package, error) {
	pkg := i.from.imports[path]
	if pkg == nil {
		pkg = i.universe.packages[path]
	}
	switch {
	case path == "unsafe":
		return types.Unsafe, nil
	case pkg == nil:
		return nil, errNoPackages
	}
	return pkg.Types, nil
}
