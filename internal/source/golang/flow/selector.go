package flow

import (
	"go/ast"
	"go/types"
)

// CalledSelector returns x.M for the calls x.M(), x.M[T]() and (x.M)(). It returns nil for any other expression.
func CalledSelector(at Expr) *ast.SelectorExpr {
	call, ok := at.Node.(*ast.CallExpr)
	if !ok {
		return nil
	}
	return findCalledSelector(at.Frame.Info(), call)
}

func findCalledSelector(info *types.Info, call *ast.CallExpr) *ast.SelectorExpr {
	callee := ast.Unparen(call.Fun)
	if generic := findInstantiated(info, callee); generic != nil {
		callee = ast.Unparen(generic)
	}
	selector, _ := callee.(*ast.SelectorExpr)
	return selector
}

// findInstantiated returns f for an explicit instantiation f[T], and nil for any other node, such as the element list[i].
func findInstantiated(info *types.Info, node ast.Node) ast.Expr {
	switch node := node.(type) {
	case *ast.IndexListExpr:
		return node.X
	case *ast.IndexExpr:
		if info.Types[node.Index].IsType() {
			return node.X
		}
	}
	return nil
}

// EnclosingCall returns the call whose callee is an expression, through parentheses and explicit instantiation.
// The result's Node is nil if the expression is not called.
func EnclosingCall(callee Expr) Expr {
	parent := callee.Frame.Parent(callee.Node)
	if call, ok := parent.(*ast.CallExpr); ok && call.Fun == callee.Node {
		return callee.With(call)
	}
	if _, isParenthesized := parent.(*ast.ParenExpr); isParenthesized || findInstantiated(callee.Frame.Info(), parent) == callee.Node {
		return EnclosingCall(callee.With(parent.(ast.Expr)))
	}
	return Expr{}
}
