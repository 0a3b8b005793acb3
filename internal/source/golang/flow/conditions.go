package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
)

// Around yields a node and the node that holds it, and so on outwards, as far as the frame's function.
func (f *Frame) Around(node ast.Node) iter.Seq2[ast.Node, ast.Node] {
	return func(yield func(inner, outer ast.Node) bool) {
		for inner := node; inner != f.Function.Node && f.Parent(inner) != nil && yield(inner, f.Parent(inner)); {
			inner = f.Parent(inner)
		}
	}
}

// Conditions yields the tests that a function has made when it comes to a node, with their outcomes.
func (a *Analysis) Conditions(frame *Frame, node ast.Node) iter.Seq2[Expr, bool] {
	return func(yield func(Expr, bool) bool) {
		for inner, outer := range frame.Around(node) {
			if branch, ok := outer.(*ast.IfStmt); ok && (inner == branch.Body || inner == branch.Else) &&
				!a.splitCondition(Expr{branch.Cond, frame}, inner == branch.Body, yield) {
				return
			}
			for _, earlier := range statementsOf(outer) {
				if exit, ok := earlier.(*ast.IfStmt); ok && exit.End() <= inner.Pos() && leaves(exit.Body) &&
					!a.splitCondition(Expr{exit.Cond, frame}, false, yield) {
					return
				}
			}
		}
	}
}

func statementsOf(node ast.Node) []ast.Stmt {
	switch node := node.(type) {
	case *ast.BlockStmt:
		return node.List
	case *ast.CaseClause:
		return node.Body
	}
	return nil
}

// leaves reports whether the statements after a block cannot follow it.
func leaves(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	switch last := block.List[len(block.List)-1].(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return last.Tok != token.GOTO
	}
	return false
}

func (a *Analysis) splitCondition(condition Expr, truth bool, yield func(Expr, bool) bool) bool {
	condition = a.Definition(condition)
	switch node := condition.Node.(type) {
	case *ast.UnaryExpr:
		if node.Op == token.NOT {
			return a.splitCondition(condition.With(node.X), !truth, yield)
		}
	case *ast.BinaryExpr:
		if node.Op == token.LAND && truth || node.Op == token.LOR && !truth {
			return a.splitCondition(condition.With(node.X), truth, yield) && a.splitCondition(condition.With(node.Y), truth, yield)
		}
	}
	return yield(condition, truth)
}

// Definition returns the expression that a local variable stands for if it is assigned only once, and else its argument.
func (a *Analysis) Definition(at Expr) Expr {
	at.Node = ast.Unparen(at.Node)
	if !Is[*ast.Ident](at.Node) {
		return at
	}
	variable, _ := a.pathOf(at)
	var assignments []*write
	for _, w := range a.writesIn(at.Frame.Function.Body).byVariable[variable] {
		if w.path == "" && (w.mode != passed || Is[*ast.UnaryExpr](w.target)) {
			assignments = append(assignments, w)
		}
	}
	if len(assignments) != 1 {
		return at
	}
	if w := assignments[0]; w.mode == assigned && w.index == 0 && w.target.Pos() == variable.Pos() && w.value.End() < at.Node.Pos() {
		return a.Definition(at.With(w.value))
	}
	return at
}

// Comparison returns the other operand of a test for equality with a value that is wanted, and whether the two are equal.
func Comparison(condition Expr, truth bool, wanted func(Expr) bool) (operand Expr, equal, ok bool) {
	test, ok := condition.Node.(*ast.BinaryExpr)
	if !ok || test.Op != token.EQL && test.Op != token.NEQ {
		return Expr{}, false, false
	}
	operand, other := condition.With(test.X), condition.With(test.Y)
	if wanted(operand) {
		operand, other = other, operand
	}
	return operand, truth == (test.Op == token.EQL), wanted(other)
}

// NotNil returns the expressions that are known not to be nil at a node.
func (a *Analysis) NotNil(frame *Frame, node ast.Node) []Expr {
	var tested []Expr
	for condition, truth := range a.Conditions(frame, node) {
		if operand, equal, ok := Comparison(condition, truth, Expr.IsNil); ok && !equal {
			tested = append(tested, operand)
		}
	}
	return tested
}

// IsNil reports whether an expression is the predeclared nil.
func (e Expr) IsNil() bool {
	name, _ := ast.Unparen(e.Node).(*ast.Ident)
	_, isNil := e.Frame.Info().Uses[name].(*types.Nil)
	return isNil
}

// SamePlace reports whether two expressions name the same variable, or the same part of one.
func (a *Analysis) SamePlace(x, y Expr) bool {
	first, firstPath := a.pathOf(x)
	second, secondPath := a.pathOf(y)
	return first != nil && first == second && firstPath == secondPath
}
