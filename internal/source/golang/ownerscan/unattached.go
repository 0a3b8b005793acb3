package ownerscan

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// examineUnattached records the references that are built but not seen to reach an
// object: they may travel as JSON, or through code that is not read.
func (s *scanner) examineUnattached() {
	// A helper's reference is recorded at its callers, which may change it or fix its owner.
	builds := s.builds()
	listed := map[ast.Node]bool{}
	for i := 0; i < len(builds); i++ {
		function := builds[i].Frame.Function
		if !slices.ContainsFunc(function.Results(), holdsReferences) {
			continue
		}
		for _, call := range s.CallsOf(function).Sites {
			if !listed[call.Node] {
				listed[call.Node] = true
				builds = append(builds, call)
			}
		}
	}
	for _, built := range slices.Backward(builds) {
		if s.covered[built.Node] || isInHelperLibrary(built) {
			continue
		}
		references := s.builtByHand(s.Guard(s.finalReferences(built), built.Frame, built.Node))
		isInspected := s.IsOnlyInspected(s.Eval(built), s.isInspection)
		for _, ref := range references {
			if isInspected {
				s.cover(slices.Concat(ref.origins, ref.flags))
				continue
			}
			s.recordUnattached(built, ref)
		}
	}
}

func (s *scanner) recordUnattached(at flow.Expr, ref reference) {
	// With no apiVersion it can never be sent: it only serves to compare or to look up.
	ref.kinds = ref.kinds.Filter(func(v flow.Identity) bool { return v.Class != kubeapi.GVK || !kubeapi.GVKOf(v).GroupVersion().Empty() })
	if s.cover(ref.origins); len(ref.kinds) > 0 {
		s.recordReference(&change{at: at}, ref)
	}
}

// examineFlagWrites records the references that are made blocking where no other is seen to be.
// It returns the changes that this makes to objects.
func (s *scanner) examineFlagWrites() (changes []change) {
	for _, w := range s.flagWrites {
		call, _ := w.at.Node.(*ast.CallExpr)
		if s.covered[w.at.Node] || isInHelperLibrary(w.at) || call != nil && s.covered[call.Args[0]] && len(call.Args) == 1 {
			continue
		}
		references, flags := s.Eval(lastUse(w.reference)), w.values.Filter(func(v flow.Identity) bool { return v.Class != kubeapi.ExistingRefs })
		if len(flags) == 0 || s.isOwnCopy(w.reference) && lastUse(w.reference) == w.reference {
			continue
		}
		s.recordUnattached(w.at, reference{kinds: references.FlatMap(s.referenceKinds), flags: flags, origins: references.FlatMap(s.Origins), byHand: true})
		for _, object := range s.carriers(w) {
			if !s.isOwnCopy(w.reference) && object.At.Node != nil && !slices.ContainsFunc(s.attached, func(other attachment) bool { return other.at.Frame == w.at.Frame && !other.writesBack }) {
				changes = append(changes, change{at: w.at, dependent: object.At, built: true})
			}
		}
	}
	return changes
}

// builds returns the expressions that make a new reference.
func (s *scanner) builds() []flow.Expr {
	decls := s.Universe.Mentioning("OwnerReference", "OwnerReferenceApplyConfiguration", "NewControllerRef", kubeapi.BlockFlag)
	decls = union(decls, s.Universe.Mentioning(s.Universe.FieldsTagged(kubeapi.BlockKey)...))
	for key := range s.constants(kubeapi.BlockKey, func(text string) bool { return text == kubeapi.BlockKey }) {
		decls = union(decls, []*goload.Decl{key.Frame.Decl()})
	}
	return slices.Collect(s.SearchWhere(decls, func(at flow.Expr) bool {
		callee := s.Callee(at)
		return callee.Is(kubeapi.MetaV1, "NewControllerRef") || callee.Is(kubeapi.ApplyMetaV1, "OwnerReference") ||
			isReferenceLiteral(at)
	}))
}

// isReferenceLiteral reports whether an expression is a literal of a reference, or of a map or a struct that sets a reference's flag.
func isReferenceLiteral(at flow.Expr) bool {
	if !flow.Is[*ast.CompositeLit](at.Node) {
		return false
	}
	flag := cmp.Or(fieldTagged(at.Type(), kubeapi.BlockKey), kubeapi.BlockFlag)
	return kubeapi.IsReference(at.Type()) || isReferenceLike(at.Type()) && flow.LiteralValue(at, flag) != nil
}

// isReferenceLike reports whether a value of a type can be written as a reference.
func isReferenceLike(t types.Type) bool {
	return kubeapi.IsReference(t) || flow.IsMap(t) || fieldTagged(t, kubeapi.BlockKey) != ""
}

func holdsReferences(t types.Type) bool {
	if list, ok := t.Underlying().(*types.Slice); ok {
		t = list.Elem()
	}
	return kubeapi.IsReference(t)
}

// finalReferences returns the references that an expression makes, as its function last sees them.
func (s *scanner) finalReferences(built flow.Expr) flow.Set {
	return s.Eval(lastUse(outermost(built))).FlatMap(func(v flow.Identity) flow.Set {
		if v.Type != nil && holdsReferences(v.Type) && !kubeapi.IsReference(v.Type) {
			return s.Elements(flow.Single(v))
		}
		return flow.Single(v)
	})
}

// outermost widens an expression over the operators and chained setters around it.
func outermost(at flow.Expr) flow.Expr {
	switch parent := at.Frame.Parent(at.Node).(type) {
	case *ast.StarExpr, *ast.UnaryExpr, *ast.ParenExpr:
		return outermost(at.With(parent.(ast.Expr)))
	case *ast.SelectorExpr:
		if call, ok := at.Frame.Parent(parent).(*ast.CallExpr); ok && call.Fun == parent && kubeapi.IsReference(at.With(call).Type()) {
			return outermost(at.With(call))
		}
	}
	return at
}

// lastUse returns the last mention of the variable that an expression is or defines, or else the expression.
func lastUse(at flow.Expr) flow.Expr {
	name, _ := at.Node.(*ast.Ident)
	if assignment, ok := at.Frame.Parent(at.Node).(*ast.AssignStmt); ok && assignment.Tok == token.DEFINE {
		name, _ = assignment.Lhs[slices.Index(assignment.Rhs, at.Node)].(*ast.Ident)
	}
	variable, last := at.Frame.Info().ObjectOf(name), at
	ast.Inspect(at.Frame.Function.Node, func(node ast.Node) bool {
		if use, ok := node.(*ast.Ident); ok && variable != nil && at.Frame.Info().Uses[use] == variable {
			last = at.With(use)
		}
		_, isLiteral := node.(*ast.FuncLit)
		return !isLiteral || node == at.Frame.Function.Node
	})
	return last
}
