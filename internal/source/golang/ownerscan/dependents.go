package ownerscan

import (
	"go/ast"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// filterByFieldGuards omits the dependents that reach site only together with a constant boolean field which a branch around site rules out.
func (s *scanner) filterByFieldGuards(dependents flow.Set, site flow.Expr) flow.Set {
	if len(dependents) < 2 {
		return dependents
	}
	for condition, truth := range s.Conditions(site.Frame, site.Node) {
		if !flow.Is[*ast.SelectorExpr](condition.Node) {
			continue
		}
		witnesses := s.Eval(condition).Filter(func(v flow.Identity) bool { return v.Class != flow.Bool || v.Truth == truth })
		dependents = slices.DeleteFunc(slices.Clone(dependents), func(dependent flow.Value) bool {
			isCompatible := func(witness flow.Value) bool { return flow.Compatible(dependent.Trail, witness.Trail) }
			return len(witnesses) > 0 && !slices.ContainsFunc(witnesses, isCompatible)
		})
	}
	return dependents
}
