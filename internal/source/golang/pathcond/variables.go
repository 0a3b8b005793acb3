package pathcond

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// testName returns the condition under which the variable, field or function that e names can satisfy t.
func (p *Program) testName(e expression, t predicate) model.Condition {
	variable := p.getVariable(e)
	switch {
	case variable == nil && t.operator == nilOperator && hasUnderlying[*types.Signature](e.getType()):
		return fromBool(t.negated)
	case variable == nil:
		return runtimeData()
	case variable.Pkg() != nil && variable.Pkg().Path() == "os" && variable.Name() == "Args":
		return p.testArgument(model.RawSyntax, -1, t)
	case variable.IsField():
		return p.testSelector(e, t)
	case !p.isSearched(variable):
		return runtimeData()
	case isShared(variable):
		return p.testShared(sharedVariable{Var: variable}, t)
	}
	return p.testLocal(e, variable, t)
}

// testLocal returns the condition under which a definition that reaches use can satisfy t.
func (p *Program) testLocal(use expression, variable *types.Var, t predicate) model.Condition {
	writes := p.listWrites(use, variable)
	value, isBound := use.context.lookUp(variable)
	if isBound && !slices.ContainsFunc(writes, write.isReassignment) {
		return p.test(value, t).Or(p.testMutations(use, variable, t))
	}
	owner := findOwner(use.position, variable)
	isCaptured := owner != use.findFunction()
	if variable.Kind() == types.ResultVar && isCaptured {
		return runtimeData()
	}
	// surviving is the condition under which no later definition replaces the one at hand.
	condition, surviving := p.testMutations(use, variable, t), model.Always()
	for _, w := range slices.Backward(writes) {
		w = w.inContextOf(use, variable)
		precedes := w.target.findFunction() == owner && w.end <= use.node.Pos()
		switch {
		case condition.IsAlways():
			return condition
		case w.isAliased || !precedes && p.mayRunEarlier(w, use, variable) || isCaptured && isInLoop(w.target.position, variable):
			condition = condition.Or(p.testLocalWrite(w, owner, t))
		case precedes && !surviving.IsNever():
			condition = condition.Or(surviving.And(p.testLocalWrite(w, owner, t)))
		}
		if precedes && w.replaces && !surviving.IsNever() && !w.isInitial {
			surviving = surviving.And(p.computeLocalBypass(w, use, t))
		}
	}
	switch {
	case surviving.IsNever() || condition.IsAlways():
	case isBound && isParameter(variable):
		condition = condition.Or(surviving.And(p.test(value, t)))
	case isParameter(variable):
		condition = condition.Or(surviving.And(p.testParameter(position{node: owner, body: use.body}, variable, t)))
	case variable.Kind() == types.ResultVar:
		condition = condition.Or(surviving.And(t.testZero()))
	case len(writes) == 0:
		// The variable of a type switch has no definition of its own.
		return runtimeData()
	}
	return condition
}

func (p *Program) computeLocalBypass(w write, use expression, t predicate) model.Condition {
	bypass := p.computeBypass(w.target.position, use.node)
	if t == hasOrigin {
		return fromBool(!bypass.IsNever())
	}
	return bypass
}

// findOwner returns the function that declares the local variable.
func findOwner(use position, variable *types.Var) ast.Node {
	for outer := range use.ancestors() {
		if is[*ast.FuncLit](outer) && encloses(outer, variable.Pos()) {
			return outer
		}
	}
	return use.body.Syntax
}

// mayRunEarlier reports whether a write that does not precede use in its function can still execute before it.
func (p *Program) mayRunEarlier(w write, use expression, variable *types.Var) bool {
	owner := findOwner(use.position, variable)
	if p.indexBody(use.body).hasGoto || w.target.findFunction() != owner || use.findFunction() != owner {
		return true
	}
	return slices.ContainsFunc(listLoops(use.position, variable), func(loop ast.Node) bool { return encloses(loop, w.target.node.Pos()) })
}

func isInLoop(target position, variable *types.Var) bool { return listLoops(target, variable) != nil }

// listLoops returns the loops around target through whose iterations variable keeps its value.
func listLoops(target position, variable *types.Var) (loops []ast.Node) {
	for outer := range target.ancestors() {
		var body *ast.BlockStmt
		switch loop := outer.(type) {
		case *ast.ForStmt:
			body = loop.Body
		case *ast.RangeStmt:
			body = loop.Body
		}
		if body != nil && !encloses(body, variable.Pos()) {
			loops = append(loops, outer)
		}
	}
	return loops
}

func (p *Program) testLocalWrite(w write, owner ast.Node, t predicate) model.Condition {
	value := p.testWrite(w, t)
	if value.IsNever() || w.isInitial || t == hasOrigin {
		return value
	}
	return value.And(p.computePath(w.target.position, owner))
}

// testGuarded returns the condition under which the program executes at with a value that satisfies t.
// value is the condition of the value alone.
func (p *Program) testGuarded(at position, value model.Condition, t predicate) model.Condition {
	if value.IsNever() || t == hasOrigin {
		return value
	}
	return value.And(p.computeReach(at))
}

// testParameter returns the condition under which some caller of function passes a value that satisfies t.
func (p *Program) testParameter(function position, parameter *types.Var, t predicate) model.Condition {
	return p.solve(query{kind: parameterQuery, object: parameter, predicate: t}, func() model.Condition {
		declaration, isDeclared := function.node.(*ast.FuncDecl)
		if !isDeclared {
			return p.testCallbackParameter(expression{position: function}, t)
		}
		references := p.listReferences(function.body.Decl)
		if p.hasExternalCaller(function.body.Decl) || len(references) == 0 {
			return runtimeData()
		}
		index := findParameterIndex(declaration.Type, parameter)
		operands := make([]expression, len(references))
		for number, reference := range references {
			switch call := p.getEnclosingCall(reference); {
			case call.node == nil || isMethodExpressionCall(call):
			case index >= 0:
				operands[number] = getArgument(call, declaration.Type, index)
			case flow.IsBasic(parameter.Type()) || hasUnderlying[*types.Slice](parameter.Type()) || flow.IsMap(parameter.Type()):
				operands[number] = p.getReceiver(call)
			}
			if operands[number].node == nil || !isPassedUnchanged(operands[number], parameter) {
				return runtimeData()
			}
		}
		// With no operand that can fail the test, the conditions of the callers add nothing to that of the function.
		if !slices.ContainsFunc(operands, func(operand expression) bool { return !p.test(operand, t).IsAlways() }) {
			return model.Always()
		}
		return anyOf(operands, func(operand expression) model.Condition {
			return p.testGuarded(operand.position, p.test(operand, t), t)
		})
	})
}

// isPassedUnchanged reports whether assigning operand to variable keeps its value. A nil pointer in an interface is not nil.
func isPassedUnchanged(operand expression, variable *types.Var) bool {
	return operand.getTypeAndValue().IsNil() || types.IsInterface(operand.getType()) == types.IsInterface(variable.Type())
}
