package flow

import (
	"go/ast"
	"go/types"
	"slices"
)

// deferredResult returns what a function literal or a pointer can put in a named result after a return statement has.
func (a *Analysis) deferredResult(frame *Frame, name *ast.Ident) (values Set) {
	variable, _ := frame.Info().Defs[name].(*types.Var)
	if variable == nil {
		return nil
	}
	for _, w := range a.assignments(frame.Function.Body, variable, false) {
		if writer := a.frameAt(frame, w.target); writer != frame || !w.replaces() {
			values = append(values, a.written(writer, w).unordered()...)
		}
	}
	for _, w := range a.writesIn(frame.Function.Body).byVariable[variable] {
		if a.isDeferredChange(frame, w) {
			values = append(values, Lost(Expr{w.target, a.frameAt(frame, w.target)}, "changed by a deferred call")...)
		}
	}
	return values
}

// isDeferredChange reports whether a write can change a part of a named result after a return statement has given it a value.
func (a *Analysis) isDeferredChange(frame *Frame, w *write) bool {
	isDeferred := false
	for _, outer := range frame.Around(w.target) {
		_, isStatement := outer.(*ast.DeferStmt)
		isDeferred = isDeferred || isStatement
	}
	writer := a.frameAt(frame, w.target)
	switch {
	case w.mode == assigned:
		// A literal may be deferred through a variable.
		return w.path != "" && (isDeferred || writer != frame && hasDeferredVariable(frame))
	case w.mode != passed || !isDeferred:
		return false
	}
	callee, argument := a.Callee(Expr{w.value, writer}), Expr{w.target, writer}
	if callee.Platform {
		return w.index == Receiver && a.model.IsSetter(callee.Name)
	}
	return a.isConcrete(argument.Type()) && (w.index == Receiver || !isByValue(argument.Type())) && a.writesThroughParameter(callee, w.index)
}

// hasDeferredVariable reports whether a function defers a call of a function value that a variable holds.
func hasDeferredVariable(frame *Frame) bool {
	for node := range ast.Preorder(frame.Function.block) {
		if statement, ok := node.(*ast.DeferStmt); ok {
			name, _ := statement.Call.Fun.(*ast.Ident)
			if _, isVariable := frame.Info().Uses[name].(*types.Var); isVariable {
				return true
			}
		}
	}
	return false
}

// writesThroughParameter reports whether a callee assigns to a part of a parameter, or passes it on to code that is read.
func (a *Analysis) writesThroughParameter(callee Callee, index int) bool {
	decl := a.Source(callee)
	function := a.FunctionOf(decl)
	if function == nil {
		return false
	}
	variable, _ := function.Body.Info.Defs[function.parameter(index)].(*types.Var)
	isAssigned := slices.ContainsFunc(a.writesIn(function.Body).byVariable[variable], func(w *write) bool {
		return w.mode == assigned && !Is[*ast.Ident](w.target)
	})
	return isAssigned || a.forwardsParameter(decl, index)
}
