package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// parameter returns the values of a parameter, or of the receiver, in an activation.
func (a *Analysis) parameter(frame *Frame, index int) Set {
	function := frame.Function
	switch {
	case index == Receiver && frame.receiver != nil:
		return Single(*frame.receiver)
	case frame.Call.Node != nil:
		return a.argument(function, frame.Call, index)
	}
	name := Expr{function.parameter(index), function.Root}
	return a.solve(query{kind: queryParameter, subject: Identity{At: name}}, func() Set {
		calls := a.CallsOf(function)
		values := a.suppliedByAll(function, calls.Sites, index)
		values = append(values, a.model.Supplies(function, index)...)
		for _, escape := range calls.escapes {
			supplied, known := a.calledBack(escape, index)
			if !known {
				supplied, known = a.model.CallbackArgument(escape.At, index)
			}
			if escape.IsOverrun() {
				supplied, known = Lost(name, overrunReason), true
			}
			if !known {
				supplied = Lost(name, "supplied at run time by "+cmp.Or(a.Callee(escape.At).Name, "code that is not followed"))
			}
			values = append(values, supplied...)
		}
		// A wrapper's call of the method that it wraps is one of its own sites. That recursion alone supplies no value.
		isOnlyForwarded := len(calls.Sites) > 0 && !slices.ContainsFunc(calls.Sites, func(site Expr) bool { return site.Frame.Function.Name() != function.Name() })
		isWrapperReceiver := isOnlyForwarded && index == Receiver && a.Universe.MayBeCalledByLibrary(function.Body.Decl)
		hasNoCaller := len(values) == 0 && (!a.tentative || isWrapperReceiver)
		switch {
		case a.isPlatformCallback(function), hasNoCaller && a.isCalledFromOutside(function, name, index):
			values = append(values, Lost(name, "supplied by a caller outside the source")...)
		case len(values) == 0 && !a.tentative:
			return Single(Identity{Class: Uncalled})
		}
		return values
	})
}

func (a *Analysis) suppliedByAll(function *Function, sites []Expr, index int) (values Set) {
	supplied := make([]Set, len(sites))
	for i, call := range sites {
		supplied[i] = a.suppliedBy(function, call, index)
	}
	// If all callers give the same, which one did says nothing. That keeps layers of helpers cheap.
	alike := !slices.ContainsFunc(supplied, func(one Set) bool {
		return !slices.EqualFunc(one, supplied[0], func(x, y Value) bool { return x.Identity == y.Identity })
	})
	for i, call := range sites {
		if !alike {
			supplied[i] = supplied[i].Then(callerChoice(function, call))
		}
		values = append(values, supplied[i]...)
	}
	return values
}

func callerChoice(function *Function, call Expr) *Trail {
	return choose(decision{pos: function.signature.Params.Opening}, call.Node.End(), 2)
}

// receiverArguments is 1 if a call passes a method's receiver as its first argument, and else 0.
func receiverArguments(function *Function, call Expr) int {
	signature, ok := call.With(call.Node.(*ast.CallExpr).Fun).Type().Underlying().(*types.Signature)
	if ok && function.Outer == nil && function.Body.Decl.Receiver != "" && signature.Params().Len() == len(function.parameters())+1 {
		return 1
	}
	return 0
}

// isPlatformCallback reports whether a method takes one of the platform's requests or events.
func (a *Analysis) isPlatformCallback(function *Function) bool {
	return function.Outer == nil && function.Body.Decl.IsCallback() &&
		slices.ContainsFunc(function.signature.Params.List, func(field *ast.Field) bool {
			return a.model.IsEvent(Expr{field.Type, function.Root}.Type())
		})
}

// isCalledFromOutside reports whether a function that the source never calls may run all the same.
func (a *Analysis) isCalledFromOutside(function *Function, parameter Expr, index int) bool {
	switch decl := function.Body.Decl; {
	case index == Receiver || function.Outer != nil:
		return true
	case (decl.IsCallback() || a.Universe.MayBeCalledByLibrary(decl)) && !a.model.IsAccessor(function.Name()):
		return true
	case !token.IsExported(function.Name()):
		return false
	case len(a.Universe.Programs) == 0:
		return decl.Package().Local
	default:
		// Code that passes the platform's types is searched, so it would have been seen.
		t := parameter.Type()
		if list, ok := t.(*types.Slice); ok {
			t = list.Elem()
		}
		named := goload.NamedOf(t)
		return decl.Receiver != "" && (named == nil || !a.isPlatform(named.Obj()))
	}
}

// suppliedBy returns what one call gives a parameter, if it can be a call of this function.
func (a *Analysis) suppliedBy(function *Function, call Expr, index int) Set {
	callee := a.Callee(call)
	dynamic := callee.Method && a.Readable(callee.Object) == nil
	if !dynamic && index != Receiver {
		return a.argument(function, call, index)
	}
	targets := a.Targets(call).Filter(func(target Identity) bool { return mayBeTarget(function, target, callee) })
	if index != Receiver {
		if len(targets) == 0 {
			return nil
		}
		return restrict(a.argument(function, call, index), targets)
	}
	return targets.FlatMap(func(target Identity) Set {
		if target.Class == Func {
			return Single(*target.Of)
		}
		return Single(target)
	})
}

// mayBeTarget reports whether one of a call's targets is the function, or is not known and could be.
func mayBeTarget(function *Function, target Identity, callee Callee) bool {
	return target.function == function || target.Class == Unknown && mayImplement(function, callee)
}

// mayImplement reports whether a method's type has all the methods of the interface that is called.
func mayImplement(function *Function, callee Callee) bool {
	method, ok := callee.Object.(*types.Func)
	declared, isDeclared := function.Node.(*ast.FuncDecl)
	if !ok || !isDeclared || declared.Recv == nil || method.Signature().Recv() == nil {
		return false
	}
	receiver := Expr{declared.Recv.List[0].Type, function.Root}.Type()
	if methods, ok := method.Signature().Recv().Type().Underlying().(*types.Interface); ok {
		for wanted := range methods.Methods() {
			if found, _, _ := types.LookupFieldOrMethod(receiver, true, wanted.Pkg(), wanted.Name()); found == nil || takesOtherTypes(found, wanted) {
				return false
			}
		}
	}
	return true
}

// takesOtherTypes reports whether two methods surely differ in a parameter. Only named types tell, since others may be cut down.
func takesOtherTypes(found types.Object, wanted *types.Func) bool {
	method, ok := found.(*types.Func)
	if !ok || method.Signature().Params().Len() != wanted.Signature().Params().Len() {
		return false
	}
	named := func(function *types.Func, i int) *types.Named {
		t := function.Signature().Params().At(i).Type()
		if list, ok := t.(*types.Slice); ok {
			t = list.Elem()
		}
		return goload.NamedOf(t)
	}
	for i := range method.Signature().Params().Len() {
		if x, y := named(method, i), named(wanted, i); x != nil && y != nil && x.Obj() != y.Obj() {
			return true
		}
	}
	return false
}

func (a *Analysis) argument(function *Function, at Expr, index int) Set {
	call := at.Node.(*ast.CallExpr)
	var values Set
	switch position := index + receiverArguments(function, at); {
	case position == Receiver:
		return Lost(at, "a receiver that is not followed")
	case len(call.Args) == 1 && isTuple(at.With(call.Args[0]).Type()) && function.isVariadic(index):
		return Lost(at, "one of several results that are passed as a list")
	case function.isVariadic(index) && !call.Ellipsis.IsValid():
		values = Single(Identity{Class: Allocation, At: at, index: position, part: variadicList})
	case len(call.Args) == 1 && position > 0:
		values = a.result(at.With(call.Args[0]), position)
	case position < len(call.Args):
		values = a.Eval(at.With(call.Args[position]))
	default:
		return Lost(at, "a call with too few arguments")
	}
	return a.Guard(values, at.Frame, call).Then(step(call, at.Frame, "passed to", function.Name()))
}
