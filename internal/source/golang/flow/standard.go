package flow

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

type functionName struct{ pkg, name string }

// passThrough lists the functions whose result stands for their first argument.
var passThrough = []functionName{
	{"reflect", "TypeOf"}, {"reflect", "ValueOf"}, {"reflect", "Indirect"}, {"reflect", "New"}, {"reflect", "Zero"},
}

// known returns a result of a call that the model knows, or that is part of Go and its library.
func (a *Analysis) known(at Expr, callee Callee, receiver func() Set, index int) (Set, bool) {
	if values, ok := a.model.Result(at, callee, receiver, index); ok {
		return values, ok
	}
	switch call, generic := at.Node.(*ast.CallExpr), a.parametric(callee); {
	case callee.Is("sync", "OnceValue"), callee.Is("sync", "OnceValues"):
		return a.Argument(at, 0).FlatMap(func(function Identity) Set {
			function.once = function.Class == Func
			return Single(function)
		}), true
	case generic != nil && callee.Package != "reflect":
		return a.parametricResult(at, generic, index)
	case index > 0:
		return nil, false
	case callee.Package == "reflect" && receiver != nil:
		return reflectMethod(callee.Name, receiver)
	case callee.Method:
		return a.evalStoredValue(at, callee)
	case callee.Is("reflect", "TypeFor") && instanceAt(at.With(call.Fun)) != nil:
		return a.typeArgument(instance{arguments: instanceAt(at.With(call.Fun)), at: at}, 0).FlatMap(func(v Identity) Set {
			return Single(Identity{Class: v.Class, Type: v.Type, At: at, Text: "a type that is not followed"})
		}), true
	case len(call.Args) == 0:
		return nil, false
	case slices.Contains(passThrough, functionName{callee.Package, callee.Name}):
		return a.Eval(at.With(call.Args[0])), true
	default:
		return a.standardResult(at, call, callee)
	}
}

func (a *Analysis) standardResult(at Expr, call *ast.CallExpr, callee Callee) (Set, bool) {
	argument := func(i int) Set { return a.Eval(at.With(call.Args[min(i, len(call.Args)-1)])) }
	switch (functionName{callee.Package, callee.Name}) {
	case functionName{"", "make"}:
		return Allocated(at, at.Type()), true
	case functionName{"", "new"}:
		switch {
		case !at.Frame.Info().Types[call.Args[0]].IsType():
			return argument(0), true
		case a.isConcrete(at.Type()) || IsTypeParameter(at.Type()):
			return Allocated(at, at.Type()), true
		}
		return Single(Identity{Class: Unset}), true
	case functionName{"", "append"}:
		if call.Ellipsis.IsValid() {
			return slices.Concat(argument(0), argument(1)), true
		}
		return slices.Concat(argument(0), a.Guard(Single(Identity{Class: Allocation, At: at, index: 1, part: variadicList}), at.Frame, call)), true
	case functionName{"strconv", "FormatBool"}:
		return argument(0).FlatMap(spellBool), true
	case functionName{"strings", "TrimSpace"}:
		return a.combine(argument(0), Literally(""), func(l, _ string) string { return strings.TrimSpace(l) }), true
	case functionName{"fmt", "Sprintf"}, functionName{"fmt", "Appendf"}:
		return a.Format(at, func(_ string, argument Expr) Set { return a.Eval(argument) }), true
	case functionName{"path", "Join"}:
		return a.Joined(at), true
	case functionName{"strings", "Join"}:
		if list, ok := call.Args[0].(*ast.CompositeLit); ok {
			return a.joined(at, list.Elts, argument(1)), true
		}
	case functionName{"strings", "Replace"}, functionName{"strings", "ReplaceAll"},
		functionName{"bytes", "Replace"}, functionName{"bytes", "ReplaceAll"}:
		return a.evalReplacement(at, call)
	case functionName{"strings", "ToLower"}:
		return a.combine(argument(0), Literally(""), func(l, _ string) string { return strings.ToLower(l) }), true
	case functionName{"strings", "TrimSuffix"}:
		return a.combine(argument(0), argument(1), strings.TrimSuffix), true
	case functionName{"strings", "TrimPrefix"}:
		return a.combine(argument(0), argument(1), strings.TrimPrefix), true
	}
	return nil, false
}

// reflectViews are the methods whose result stands for their receiver.
var reflectViews = []string{"Elem", "Type", "Interface", "Addr"}

func reflectMethod(name string, receiver func() Set) (Set, bool) {
	switch {
	case slices.Contains(reflectViews, name):
		return receiver(), true
	case name == "Name":
		return receiver().FlatMap(func(v Identity) Set {
			if v.IsObject() && goload.NamedOf(v.Type) != nil {
				return Set{{Identity{Class: Text, Text: goload.NamedOf(v.Type).Obj().Name()}, step(v.At.Node, v.At.Frame, "a", TypeName(v.Type))}}
			}
			return Single(v)
		}), true
	}
	return nil, false
}
