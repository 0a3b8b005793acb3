package flow

import (
	"go/ast"
	"go/types"
	"slices"
)

// narrowByTypeTests keeps those values of a local interface variable that pass the type switches and the comma-ok
// assertions on that variable around use.
func (a *Analysis) narrowByTypeTests(values Set, use Expr, variable *types.Var) Set {
	if !types.IsInterface(variable.Type()) || !a.hasTypeTest(use, variable) {
		return values
	}
	isSubject := func(subject ast.Expr) bool {
		return subject != nil && a.variableAt(use.With(ast.Unparen(subject))) == variable
	}
	narrowed := values
	for _, outer := range use.Frame.Around(use.Node) {
		if clause, ok := outer.(*ast.CaseClause); ok {
			if statement, ok := use.Frame.Parent(use.Frame.Parent(clause)).(*ast.TypeSwitchStmt); ok && isSubject(switchSubject(statement)) {
				narrowed = narrowed.Filter(func(v Identity) bool { return a.mayTakeClause(v, use, clause) })
			}
		}
	}
	for condition, truth := range a.Conditions(use.Frame, use.Node) {
		if assertion := a.findAssertion(condition); assertion != nil && isSubject(assertion.X) {
			asserted := use.With(assertion.Type).Type()
			narrowed = narrowed.Filter(func(v Identity) bool { return a.mayAssertionYield(v, asserted, truth) })
		}
	}
	if len(narrowed) == 0 {
		return Single(Identity{Class: Dead})
	}
	return narrowed
}

// hasTypeTest reports whether variable has one definition, and is the operand of a type assertion or a type switch.
func (a *Analysis) hasTypeTest(use Expr, variable *types.Var) bool {
	writes := a.writesIn(use.Frame.Function.Body)
	isReassignment := func(w *write) bool {
		return w.path == "" && w.target.Pos() != variable.Pos() && (w.mode != passed || Is[*ast.UnaryExpr](w.target))
	}
	isAsserted := func(name *ast.Ident) bool {
		_, ok := use.Frame.Parent(name).(*ast.TypeAssertExpr)
		return ok
	}
	return slices.ContainsFunc(writes.uses[variable], isAsserted) && !slices.ContainsFunc(writes.byVariable[variable], isReassignment)
}

// findAssertion returns the type assertion whose second result is the only value of condition, or nil.
func (a *Analysis) findAssertion(condition Expr) *ast.TypeAssertExpr {
	if !Is[*ast.Ident](condition.Node) {
		return nil
	}
	var assertion *ast.TypeAssertExpr
	for _, w := range a.writesIn(condition.Frame.Function.Body).byVariable[a.variableAt(condition)] {
		if w.mode == passed {
			continue
		}
		found, ok := ast.Unparen(w.value).(*ast.TypeAssertExpr)
		if !ok || w.index != 1 || assertion != nil {
			return nil
		}
		assertion = found
	}
	return assertion
}

// mayAssertionYield reports whether asserting that v has the type asserted can have the given result.
func (a *Analysis) mayAssertionYield(v Identity, asserted types.Type, result bool) bool {
	if v.Type == nil || v.Class == Func || IsBasic(asserted) {
		return true
	}
	if result {
		return a.mayBe(v, asserted)
	}
	// A value's type omits its pointer, so only an assertion to a pointer to that type is taken to hold.
	return !isPointer(asserted) || !a.isConcrete(asserted) || !types.Identical(Deref(asserted), v.Type)
}

// mayTakeClause reports whether v can select one clause of a type switch.
func (a *Analysis) mayTakeClause(v Identity, scope Expr, clause *ast.CaseClause) bool {
	for _, other := range scope.Frame.Parent(clause).(*ast.BlockStmt).List {
		mustMatch := func(name ast.Expr) bool { return !a.mayAssertionYield(v, scope.With(name).Type(), false) }
		if (clause.List == nil || other.Pos() < clause.Pos()) && slices.ContainsFunc(other.(*ast.CaseClause).List, mustMatch) {
			return false
		}
	}
	mayMatch := func(name ast.Expr) bool {
		return !scope.With(name).IsNil() && a.mayAssertionYield(v, scope.With(name).Type(), true)
	}
	return clause.List == nil || v.Type == nil || slices.ContainsFunc(clause.List, mayMatch)
}
