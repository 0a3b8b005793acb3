package goload

import (
	"go/ast"
	"go/token"
	"go/types"
)

// Body is a function or a group of variables, type-checked in full.
type Body struct {
	Decl *Decl
	// Syntax is an *ast.FuncDecl or an *ast.GenDecl.
	Syntax ast.Decl
	Info   *types.Info

	parents map[ast.Node]ast.Node
}

// Body returns the checked syntax of a function or of variables, and nil for any other declaration.
func (u *Universe) Body(decl *Decl) *Body {
	if decl.body != nil || decl.Keyword != token.FUNC && decl.Keyword != token.VAR {
		return decl.body
	}
	file := u.parse(decl, decl.Text())
	if len(file.Decls) == 0 {
		u.recordParseFailure(decl.File)
		return nil
	}
	body := &Body{Decl: decl, Syntax: file.Decls[0], Info: &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
		Instances:  map[*ast.Ident]types.Instance{},
	}}
	decl.body = body

	// Under the blank name the body is checked again without being declared twice.
	names := declaredNames(body.Syntax)
	spelled := make([]string, len(names))
	for i, name := range names {
		spelled[i], name.Name = name.Name, "_"
	}
	b := &batch{universe: u, pkg: decl.Package(), foreign: map[*Package][]string{}}
	if u.full {
		u.checkWhole(b.pkg)
		for _, whole := range u.sourceOf(b.pkg).byName {
			whole.declared = true
		}
	}
	b.gather(decl.File, file, func(*Package) bool { return true })
	b.check()
	u.typeCheck(b.pkg, []*ast.File{file}, body.Info)
	for i, name := range names {
		name.Name = spelled[i]
	}
	return body
}

func declaredNames(syntax ast.Decl) []*ast.Ident {
	var names []*ast.Ident
	switch syntax := syntax.(type) {
	case *ast.FuncDecl:
		names = append(names, syntax.Name)
	case *ast.GenDecl:
		for _, spec := range syntax.Specs {
			if values, ok := spec.(*ast.ValueSpec); ok {
				names = append(names, values.Names...)
			}
		}
	}
	return names
}

// Parent returns the node that directly holds a node of the body.
func (b *Body) Parent(node ast.Node) ast.Node {
	if b.parents == nil {
		b.parents = map[ast.Node]ast.Node{}
		ast.PreorderStack(b.Syntax, nil, func(node ast.Node, stack []ast.Node) bool {
			if len(stack) > 0 {
				b.parents[node] = stack[len(stack)-1]
			}
			return true
		})
	}
	return b.parents[node]
}
