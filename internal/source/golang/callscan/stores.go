package callscan

import (
	"go/ast"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// getStoredValue returns the expression that is assigned to target, or that a literal has under the key target. Its node may be nil.
func getStoredValue(target flow.Expr) flow.Expr {
	switch parent := target.Frame.Parent(target.Node).(type) {
	case *ast.KeyValueExpr:
		if parent.Key == target.Node {
			return target.With(parent.Value)
		}
	case *ast.AssignStmt:
		if i := slices.Index(parent.Lhs, target.Node); i >= 0 {
			return target.With(parent.Rhs[min(i, len(parent.Rhs)-1)])
		}
	}
	return flow.Expr{}
}

// isStoredTo reports whether a field's name is a literal's key, or is part of the access path of an assignment's target.
func isStoredTo(name flow.Expr) bool {
	target := flow.Qualified(name)
	for getStoredValue(target).Node == nil {
		switch parent := target.Frame.Parent(target.Node).(type) {
		case *ast.SelectorExpr:
			target = target.With(parent)
		case *ast.IndexExpr:
			if parent.X != target.Node {
				return false
			}
			target = target.With(parent)
		default:
			return false
		}
	}
	return true
}
