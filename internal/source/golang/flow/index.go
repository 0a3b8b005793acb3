package flow

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
)

// evalConstantIndex returns list[i] for a constant i. It reports false unless every list that can reach the expression is
// written out element by element, and keeps its elements at their indices.
func (a *Analysis) evalConstantIndex(at Expr, node *ast.IndexExpr) (Set, bool) {
	list, index := at.With(node.X), getConstantInt(at.With(node.Index))
	switch list.Type().Underlying().(type) {
	case *types.Slice, *types.Array:
	default:
		return nil, false
	}
	if index < 0 {
		return nil, false
	}
	lists := a.Eval(list)
	origins := lists.FlatMap(a.findUnshiftedOrigins)
	if !origins.Has(Allocation) || origins.Has(Unknown) || a.mayReorder(lists) {
		return nil, false
	}
	return origins.FlatMap(func(origin Identity) Set {
		if origin.Class != Allocation {
			return Single(origin)
		}
		if elements := listElements(origin); index < len(elements) {
			return a.Eval(origin.At.With(elements[index]))
		}
		return Single(Identity{Class: Dead})
	}), true
}

// getConstantInt returns the value of an integer constant, and -1 for any other expression.
func getConstantInt(at Expr) int {
	if value := at.Frame.Info().Types[at.Node].Value; value != nil && value.Kind() == constant.Int {
		if number, exact := constant.Int64Val(value); exact {
			return int(number)
		}
	}
	return -1
}

// findUnshiftedOrigins is [Analysis.Origins] with an Unknown for each path on which the indices of a list can change.
func (a *Analysis) findUnshiftedOrigins(list Identity) Set {
	shifted := Single(Identity{Class: Unknown})
	switch {
	case list.IsNone():
		return Single(list)
	case list.Class == Allocation && len(listElements(list)) > 0 && !a.Callee(list.At).Is("", "append"):
		return Single(list)
	case list.Class != Object || Is[*ast.SliceExpr](list.At.Node) || a.Callee(list.At).Platform:
		return shifted
	}
	return a.solve(query{kind: queryUnshifted, subject: list}, func() Set { return a.Sources(list).FlatMap(a.findUnshiftedOrigins) })
}

// listElements returns the elements of a literal without keys, or of a variadic argument list. It returns nil for any other allocation.
func listElements(list Identity) []ast.Expr {
	switch node := list.At.Node.(type) {
	case *ast.CompositeLit:
		array, isArray := list.At.Type().Underlying().(*types.Array)
		if list.part == 0 && !slices.ContainsFunc(node.Elts, Is[*ast.KeyValueExpr]) && (!isArray || array.Len() == int64(len(node.Elts))) {
			return node.Elts
		}
	case *ast.CallExpr:
		if list.part == variadicList {
			return node.Args[min(list.index, len(node.Args)):]
		}
	}
	return nil
}

// mayReorder reports whether an element of some lists, or of their copies, is assigned, or a list is passed to code that is not read.
func (a *Analysis) mayReorder(lists Set) bool {
	homes := slices.Concat(lists.FlatMap(a.locations), lists.FlatMap(a.Origins)).Merged()
	return slices.ContainsFunc(a.contactsOf(homes, anObjectOrCopy), func(use Value) bool {
		if use.Class != touched {
			return use.Class != compared
		}
		frame := use.At.Frame
		writes := a.writesIn(frame.Function.Body).byTarget
		element, _ := frame.Parent(use.At.Node).(*ast.IndexExpr)
		isAssigned := slices.ContainsFunc(writes[element], func(w *write) bool { return w.mode != passed })
		return isAssigned || slices.ContainsFunc(writes[use.At.Node], func(w *write) bool {
			callee := a.Callee(Expr{w.value, frame})
			return w.mode == passed && !callee.Is("", "len") && !callee.Is("", "cap")
		})
	})
}

// mayYieldZeroValue reports whether a lookup of a string or a slice in a map is used even if the key is absent.
// The zero value of these types is meaningful: it is the core group, or no subresource.
func mayYieldZeroValue(at Expr, lookup *ast.IndexExpr) bool {
	if !IsMap(at.With(lookup.X).Type()) {
		return false
	}
	if assignment, ok := at.Frame.Parent(lookup).(*ast.AssignStmt); ok && len(assignment.Lhs) > len(assignment.Rhs) {
		if isPresent, _ := assignment.Lhs[1].(*ast.Ident); isPresent == nil || isPresent.Name != "_" {
			return false
		}
	}
	element := at.With(lookup.X).Type().Underlying().(*types.Map).Elem().Underlying()
	_, isSlice := element.(*types.Slice)
	return isSlice || element == types.Typ[types.String]
}
