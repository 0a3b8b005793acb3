package ownerscan

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

const referencesPath = "/metadata/" + kubeapi.ReferencesKey

// constants yields the largest constant expressions whose text is wanted, among those that can hold a word.
func (s *scanner) constants(word string, wanted func(string) bool) iter.Seq[flow.Expr] {
	decls := s.declsHolding(word)
	return func(yield func(flow.Expr) bool) {
		for at := range s.SearchWhere(decls, func(at flow.Expr) bool { return at.Constant() != "" && wanted(at.Constant()) }) {
			if parent, _ := at.Frame.Parent(at.Node).(ast.Expr); at.With(parent).Constant() == "" && !yield(at) {
				return
			}
		}
	}
}

func (s *scanner) declsHolding(word string) []*goload.Decl {
	if known, ok := s.holding[word]; ok {
		return known
	}
	// A constant may be spelled in two parts.
	decls := s.Universe.Matching(func(decl *goload.Decl) bool {
		return strings.Contains(decl.Text(), word) || decl.Keyword == token.CONST && strings.Contains(constantSum.ReplaceAllString(decl.Text(), ""), word)
	})
	for i := 0; i < len(decls); i++ {
		if decls[i].Keyword == token.CONST {
			decls = union(decls, s.usersOf(decls[i], word))
		}
	}
	s.holding[word] = decls
	return decls
}

var constantSum = regexp.MustCompile("[\"`]\\s*\\+\\s*[\"`]")

// usersOf returns the declarations that may use those constants of a group whose text holds a word.
func (s *scanner) usersOf(group *goload.Decl, word string) []*goload.Decl {
	return s.Universe.Mentioning(slices.DeleteFunc(slices.Clone(group.Names), func(name string) bool {
		declared, ok := s.Universe.Lookup(group.Package(), name).(*types.Const)
		return !ok || !strings.Contains(declared.Val().ExactString(), word)
	})...)
}

// serialisedAttachments finds the references that are put under their name in JSON: in a map, in a struct with tags, or in a JSON patch.
func (s *scanner) serialisedAttachments() (found []attachment) {
	attach := func(at, holder flow.Expr, values func() flow.Set) {
		found = append(found, attachment{at: at, dependent: s.document(holder), incidental: true, references: func() flow.Set { return s.flattened(values()) }})
	}
	inLiteral := func(key flow.Expr, value ast.Expr) {
		attach(key.With(value), key.With(key.Frame.Parent(key.Frame.Parent(key.Node)).(ast.Expr)), func() flow.Set { return s.Eval(key.With(value)) })
	}
	assigned := func(target flow.Expr, holder ast.Expr) {
		for _, w := range s.assignmentsTo(target) {
			attach(target, target.With(holder), func() flow.Set { return s.Assigned(w) })
		}
	}
	for key := range s.constants(kubeapi.ReferencesKey, func(text string) bool {
		return text == kubeapi.ReferencesKey || strings.HasPrefix(text, referencesPath)
	}) {
		switch parent := key.Frame.Parent(key.Node).(type) {
		case *ast.KeyValueExpr:
			if parent.Key == key.Node && key.Constant() == kubeapi.ReferencesKey && !flow.IsBasic(key.With(parent.Value).Type()) {
				inLiteral(key, parent.Value)
			} else if value := flow.LiteralValue(key.With(key.Frame.Parent(parent).(ast.Expr)), "value"); value != nil && parent.Value == key.Node {
				inLiteral(key, value)
			}
		case *ast.IndexExpr:
			assigned(key.With(parent), parent.X)
		case *ast.CallExpr:
			switch callee := s.Callee(key.With(parent)); {
			case callee.Package == kubeapi.Unstructured && strings.HasPrefix(callee.Name, "SetNested"):
				attach(key.With(parent), key.With(parent.Args[0]), func() flow.Set { return s.Eval(key.With(parent.Args[1])) })
			case callee.Is(kubeapi.Unstructured, "RemoveNestedField"), callee.Is("", "delete"):
				attach(key.With(parent), key.With(parent.Args[0]), func() flow.Set { return nil })
			}
		}
	}
	for name := range s.SearchNames(s.Universe.FieldsTagged(kubeapi.ReferencesKey)...) {
		if s.Named(name).Platform {
			continue
		}
		switch parent := name.Frame.Parent(name.Node).(type) {
		case *ast.KeyValueExpr:
			literal := name.With(name.Frame.Parent(parent).(ast.Expr))
			if parent.Key == name.Node && flow.IsNamed(parent.Key, fieldTagged(literal.Type(), kubeapi.ReferencesKey)) {
				inLiteral(name, parent.Value)
			}
		case *ast.SelectorExpr:
			if parent.Sel == name.Node && fieldTagged(name.With(parent.X).Type(), kubeapi.ReferencesKey) == parent.Sel.Name {
				assigned(name.With(parent), parent.X)
			}
		}
	}
	return found
}

// fieldTagged returns the name of a struct's field that has a name in JSON, or nothing.
func fieldTagged(t types.Type, name string) string {
	fields, _ := flow.Deref(t).Underlying().(*types.Struct)
	for i := 0; fields != nil && i < fields.NumFields(); i++ {
		if flow.JSONName(fields.Tag(i)) == name {
			return fields.Field(i).Name()
		}
	}
	// encoding/json inlines the fields of an embedded struct that has no JSON name.
	for i := 0; fields != nil && i < fields.NumFields(); i++ {
		field := fields.Field(i)
		if _, isStruct := field.Type().Underlying().(*types.Struct); isStruct && field.Embedded() && flow.JSONName(fields.Tag(i)) == "" {
			if promoted := fieldTagged(field.Type(), name); promoted != "" {
				return promoted
			}
		}
	}
	return ""
}

// flattened returns the references among some values and in those that are lists. One that is a text is read with the texts.
func (s *scanner) flattened(values flow.Set) flow.Set {
	return values.FlatMap(func(v flow.Identity) flow.Set {
		switch {
		case v.Class == flow.Text || v.Class == flow.Bool:
			return nil
		case v.Type == nil || isReferenceLike(v.Type) && !flow.IsMap(v.Type):
		case !flow.IsMap(v.Type):
			return s.Elements(flow.Single(v))
		}
		return flow.Single(v)
	})
}

// document returns the outermost value that an expression is a part of, such as the unstructured object around its metadata.
func (s *scanner) document(part flow.Expr) flow.Expr {
	if kubeapi.MayBeObject(part.Type()) {
		return part
	}
	switch defined := s.Definition(part); node := defined.Node.(type) {
	case *ast.TypeAssertExpr:
		return s.document(part.With(node.X))
	case *ast.IndexExpr:
		return s.document(part.With(node.X))
	case *ast.SelectorExpr:
		if part.Frame.Info().Selections[node] != nil {
			return s.document(part.With(node.X))
		}
	case *ast.CallExpr:
		if method, ok := node.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "UnstructuredContent" {
			return part.With(method.X)
		}
	case *ast.CompositeLit:
		outer := part.Frame.Parent(part.Node)
		if pair, ok := outer.(*ast.KeyValueExpr); ok {
			outer = part.Frame.Parent(pair)
		}
		if literal, ok := outer.(*ast.CompositeLit); ok && defined == part {
			return s.document(part.With(literal))
		}
	}
	return part
}
