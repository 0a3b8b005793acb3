package flow

import (
	"go/ast"
	"go/types"
	"path"
	"slices"
	"strings"
)

// IsError reports whether an expression is an error, or may be one whose package is missing.
func (e Expr) IsError() bool {
	t := e.Type()
	return t == types.Typ[types.Invalid] || t == errorType
}

// Fails reports whether a return passes an error up: one that it has in a variable, or one that it makes.
func (a *Analysis) Fails(frame *Frame, statement *ast.ReturnStmt) bool {
	if len(statement.Results) == 0 {
		results := fieldNames(frame.Function.signature.Results)
		return len(results) > 0 && (Expr{results[len(results)-1], frame}).IsError() && a.HandlesError(frame, statement)
	}
	last := Expr{ast.Unparen(statement.Results[len(statement.Results)-1]), frame}
	if _, isCall := last.Node.(*ast.CallExpr); !isCall {
		return last.IsError()
	}
	callee := a.Callee(last)
	if callee.Is("fmt", "Errorf") || !callee.Method && path.Base(callee.Package) == "errors" {
		return last.IsError() || !types.IsInterface(last.Type())
	}
	return last.IsError() && a.HandlesError(frame, statement) && a.alwaysEnds(last, a.Fails)
}

// HandlesError reports whether a node runs only when some error is not nil.
func (a *Analysis) HandlesError(frame *Frame, node ast.Node) bool {
	return slices.ContainsFunc(a.NotNil(frame, node), Expr.IsError)
}

// NeverReturns reports whether a call ends the program, or panics.
func (a *Analysis) NeverReturns(call Expr) bool {
	callee := a.Callee(call)
	if a.Source(callee) != nil {
		return a.alwaysEnds(call, func(*Frame, *ast.ReturnStmt) bool { return false })
	}
	// Every logging library names these alike, and ends the program behind a setting that its source does not tell.
	return callee.Is("", "panic") || slices.ContainsFunc([]string{"Exit", "Fatal", "Panic"}, func(prefix string) bool {
		return strings.HasPrefix(callee.Name, prefix)
	})
}

// alwaysEnds reports whether every path through a callee ends the program, or ends in a return that is accepted.
func (a *Analysis) alwaysEnds(call Expr, accepted func(*Frame, *ast.ReturnStmt) bool) bool {
	function := a.FunctionOf(a.Source(a.Callee(call)))
	if function == nil || function.examining {
		return false
	}
	function.examining = true
	defer func() { function.examining = false }()
	return !function.Graph().From(0, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ReturnStmt:
			return !accepted(function.Root, node)
		case *ast.ExprStmt:
			return !a.NeverReturns(Expr{node.X, function.Root})
		}
		return true
	})
}
