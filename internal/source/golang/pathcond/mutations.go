package pathcond

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// testMutations returns the condition under which a change to the target of a pointer, or to the elements of a list or map,
// can make variable satisfy t.
func (p *Program) testMutations(scope expression, variable *types.Var, t predicate) model.Condition {
	underlying := variable.Type().Underlying()
	isContainer := hasUnderlying[*types.Slice](underlying) || flow.IsMap(underlying)
	isCell := hasUnderlying[*types.Pointer](underlying) && !hasUnderlying[*types.Struct](flow.Deref(underlying))
	if t.operator == nilOperator || !isContainer && !isCell {
		return model.Never()
	}
	testsLength := t.operator == model.IsSet || t.ordinal == 0 && t.operator == model.Equals
	if testsLength && hasUnderlying[*types.Slice](underlying) {
		return model.Never()
	}
	context := scope.context
	if isShared(variable) {
		context = nil
	}
	return p.solve(query{kind: mutationQuery, context: context, object: variable, predicate: t}, func() model.Condition {
		return anyOf(p.listReads(scope.position, variable), func(read expression) model.Condition {
			if isCell {
				return anyOf(p.listAliasedWrites(read, read), func(w write) model.Condition {
					return p.testGuarded(w.target.position, p.testWrite(w, t), t)
				})
			}
			return p.testContainerUses(read, t)
		})
	})
}

// testContainerUses returns the condition under which a use of container or of its copies can make it satisfy t.
func (p *Program) testContainerUses(container expression, t predicate) model.Condition {
	return p.solve(query{kind: mutationQuery, position: container.position, predicate: t}, func() model.Condition {
		return anyOf(slices.Collect(p.followUses(container)), func(use expression) model.Condition {
			return p.testGuarded(use.position, p.testContainerUse(use, t), t)
		})
	})
}

func (p *Program) testContainerUse(use expression, t predicate) model.Condition {
	switch parent := use.parent().(type) {
	case *ast.RangeStmt, *ast.BinaryExpr, *ast.UnaryExpr:
		// The writes through an address are among the variable's own.
		return model.Never()
	case *ast.SliceExpr:
		return p.testContainerUses(use.at(parent), t)
	case *ast.IndexExpr:
		return anyOf(p.listWritesAt(use.at(parent)), func(w write) model.Condition {
			switch {
			case w.kind != assignedValue:
				return runtimeData()
			case flow.IsMap(use.getType()):
				return p.testInsertion(use.at(parent.Index), w.value, t)
			}
			return p.testInsertion(w.value, expression{}, t)
		})
	case *ast.SelectorExpr:
		call := p.getEnclosingCall(use.at(parent))
		switch callee := p.getCallee(call); {
		case callee.Package != setsPackage || callee.Name == "Delete" || callee.Name == "Clear" || callee.Name == "PopAny":
		case callee.Name != "Insert":
			return model.Never()
		case call.node.(*ast.CallExpr).Ellipsis.IsValid():
			return p.test(call.listArguments()[0], t)
		default:
			return p.testInsertions(call.listArguments(), t)
		}
	case *ast.CallExpr:
		switch call := use.at(parent); {
		case p.isReadOnlyCall(call) || p.isVariadicOperand(use, call):
			return model.Never()
		case p.getCallee(call).Is("", "delete"):
			return fromBool(t == isEmpty || t.negated && t.operator == model.Contains)
		}
	}
	switch {
	case t == hasOrigin:
		return model.Never()
	case t.operator == model.Equals && t.ordinal == 0:
		return runtimeData()
	}
	return unknown()
}

// isVariadicOperand reports whether operand is one of the variadic interface values of call, as a logger takes them.
func (p *Program) isVariadicOperand(operand, call expression) bool {
	node := call.node.(*ast.CallExpr)
	signature, ok := call.at(node.Fun).getType().Underlying().(*types.Signature)
	if !ok || !signature.Variadic() || slices.Index(node.Args, operand.node.(ast.Expr)) < signature.Params().Len()-1 {
		return false
	}
	list, ok := signature.Params().At(signature.Params().Len() - 1).Type().(*types.Slice)
	return ok && isEmptyInterface(list.Elem())
}
