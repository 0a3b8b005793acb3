package watchscan

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// isConditional reports whether a function that goes on working may pass a node by.
// A condition whose value is not known counts: it may well come from discovery.
func (p *program) isConditional(node ast.Node, frame *flow.Frame) bool {
	for inner, outer := range frame.Around(node) {
		if p.mayWithhold(outer, inner, frame) {
			return true
		}
	}
	return false
}

func (p *program) mayWithhold(outer, inner ast.Node, frame *flow.Frame) bool {
	switch outer := outer.(type) {
	case *ast.IfStmt:
		condition := flow.Expr{Node: outer.Cond, Frame: frame}
		return inner == outer.Body && !p.mustEqual(condition, true) ||
			inner == outer.Else && !p.mustEqual(condition, false) && !p.alwaysFails(outer.Body, frame)
	case *ast.CaseClause, *ast.CommClause:
		return true
	case *ast.BinaryExpr:
		return inner == outer.Y && (outer.Op == token.LAND || outer.Op == token.LOR)
	case *ast.RangeStmt:
		return inner == outer.Body && rangesOverNames(flow.Expr{Node: outer.X, Frame: frame})
	case *ast.BlockStmt:
		return slices.ContainsFunc(outer.List, func(earlier ast.Stmt) bool { return earlier.End() <= inner.Pos() && p.maySkipOn(earlier, frame) })
	}
	return false
}

// rangesOverNames recognises a loop over a setting, such as the controllers to enable.
func rangesOverNames(list flow.Expr) bool {
	slice, ok := list.Type().Underlying().(*types.Slice)
	if !ok {
		return false
	}
	_, isBasic := slice.Elem().Underlying().(*types.Basic)
	return isBasic
}

// maySkipOn reports whether a statement may leave out what follows it, other than by failing.
func (p *program) maySkipOn(statement ast.Stmt, frame *flow.Frame) bool {
	skips := false
	ast.PreorderStack(statement, nil, func(node ast.Node, stack []ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			skips = skips || !p.isFailure(node, frame) && !p.isUnreachable(node, frame)
		case *ast.BranchStmt:
			skips = skips || leaves(node, stack) && !p.isUnreachable(node, frame)
		}
		return true
	})
	return skips
}

// leaves reports whether a jump ends outside the statements on the stack.
func leaves(jump *ast.BranchStmt, stack []ast.Node) bool {
	return jump.Label != nil || !slices.ContainsFunc(stack, func(node ast.Node) bool {
		switch node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return true
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			return jump.Tok != token.CONTINUE
		}
		return false
	})
}

// isUnreachable reports whether the installed settings keep the program from reaching node.
func (p *program) isUnreachable(node ast.Node, frame *flow.Frame) bool {
	for condition, truth := range p.Conditions(frame, node) {
		if p.mustEqual(condition, !truth) {
			return true
		}
	}
	return false
}

// isFailure reports whether a return passes an error up, or ends the program.
func (s *scanner) isFailure(statement *ast.ReturnStmt, frame *flow.Frame) bool {
	return frame.Function.Name() == "main" || s.Fails(frame, statement)
}

// alwaysFails reports whether every path through a block ends in a failure, with none that depends on which error it was.
func (s *scanner) alwaysFails(block *ast.BlockStmt, frame *flow.Frame) bool {
	for _, statement := range block.List {
		switch statement := statement.(type) {
		case *ast.IfStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt:
			return false
		case *ast.ReturnStmt:
			return s.isFailure(statement, frame)
		case *ast.ExprStmt:
			if s.NeverReturns(flow.Expr{Node: statement.X, Frame: frame}) {
				return true
			}
		}
	}
	return false
}

// toleratesError reports whether code goes on after some error of a call.
func (s *scanner) toleratesError(call flow.Expr) bool {
	frame := call.Frame
	switch statement := frame.Parent(call.Node).(type) {
	case *ast.ExprStmt:
		return call.IsError()
	case *ast.AssignStmt:
		if target := call.With(statement.Lhs[len(statement.Lhs)-1]); !target.IsError() {
			return false
		}
		switch next := following(statement, frame).(type) {
		case *ast.IfStmt:
			tested, isNil, ok := flow.Comparison(call.With(next.Cond), true, flow.Expr.IsNil)
			return !ok || isNil || !tested.IsError() || !s.alwaysFails(next.Body, frame)
		case *ast.ReturnStmt:
			return !s.isFailure(next, frame)
		}
		return true
	case *ast.CallExpr:
		return !s.Callee(call.With(statement)).Is("k8s.io/apimachinery/pkg/util/runtime", "Must")
	}
	return false
}

// following returns the statement that looks at what an assignment has set.
func following(assignment *ast.AssignStmt, frame *flow.Frame) ast.Node {
	block, ok := frame.Parent(assignment).(*ast.BlockStmt)
	if !ok {
		return frame.Parent(assignment)
	}
	if next := slices.Index(block.List, ast.Stmt(assignment)) + 1; next < len(block.List) {
		return block.List[next]
	}
	return nil
}
