package flow

import (
	"go/ast"
	"go/types"
	"slices"
)

// This file models the standard library's untyped containers: a context's values, sync.Map and atomic.Value.

// evalStoredValue returns the result of a method that reads one of those containers, if the callee is one.
func (a *Analysis) evalStoredValue(call Expr, callee Callee) (Set, bool) {
	switch {
	case callee.Package == "context" && callee.Name == "Value" && len(call.Node.(*ast.CallExpr).Args) == 1:
		return a.evalContextValue(call), true
	case callee.Package == "sync" && callee.Receiver == "Map", callee.Package == "sync/atomic" && callee.Receiver == "Value":
		if slices.Contains(loadMethods, callee.Name) {
			return a.evalSyncValue(call), true
		}
	}
	return nil, false
}

// evalContextValue returns what any call of context.WithValue stores under the key of one call of Value.
func (a *Analysis) evalContextValue(call Expr) Set {
	key := call.With(call.Node.(*ast.CallExpr).Args[0])
	keys := a.Eval(key)
	var values Set
	for name := range a.SearchNames("WithValue") {
		store := EnclosingCall(Qualified(name))
		if store.Node == nil || !a.Callee(store).Is("context", "WithValue") || len(store.Node.(*ast.CallExpr).Args) != 3 {
			continue
		}
		storedKey := store.With(store.Node.(*ast.CallExpr).Args[1])
		if mayHaveSameType(key, storedKey) && mayShareKey(keys, a.Eval(storedKey)) {
			values = append(values, a.Argument(store, 2).unordered().Via(store, "stored in a context by", "WithValue")...)
		}
	}
	// Code that is not searched can only use a key whose type it can name.
	named, _ := Deref(key.Type()).(*types.Named)
	isPrivateKey := named != nil && !types.IsInterface(named) && !a.isPlatform(named.Obj()) && a.Universe.PackageOf(named.Obj()).IsSearched()
	if !isPrivateKey || len(values) == 0 && !a.tentative {
		return append(values, Lost(call, "returned at run time by Value")...)
	}
	return append(values, Value{Class: Nil})
}

func mayHaveSameType(x, y Expr) bool {
	return types.IsInterface(x.Type()) || types.IsInterface(y.Type()) || types.Identical(x.Type(), y.Type())
}

// mayShareKey reports whether a value of one set can equal a value of the other. Only constants and types tell keys apart.
func mayShareKey(keys, others Set) bool {
	return slices.ContainsFunc(keys, func(key Value) bool {
		return slices.ContainsFunc(others, func(other Value) bool {
			switch {
			case isConstantText(key.Identity) && isConstantText(other.Identity):
				return key.Text == other.Text
			case key.IsObject() && other.IsObject() && key.Type != nil && other.Type != nil:
				return types.Identical(key.Type, other.Type)
			}
			return true
		})
	})
}

var (
	loadMethods = []string{"Load", "LoadAndDelete", "LoadOrStore", "Swap"}
	// storeMethods take the stored value as their last argument.
	storeMethods = []string{"Store", "LoadOrStore", "Swap", "CompareAndSwap"}
)

// evalSyncValue returns what is stored, under any key, through the variable or the field that one call loads from.
func (a *Analysis) evalSyncValue(call Expr) Set {
	unknown := Lost(call, "returned at run time by "+a.Callee(call).Name)
	selector := CalledSelector(call)
	if selector == nil {
		return unknown
	}
	variable := a.variableAt(call.With(selector.X))
	if variable == nil || a.isPlatform(variable) {
		return unknown
	}
	// A container that is reached through a pointer, or that is promoted from another type, may have other names.
	isComplete := !isPointer(variable.Type()) && InPackage(variable.Type(), a.Callee(call).Package)
	var values Set
	for _, use := range a.findVariableUses(call.Frame, variable.Origin()) {
		method, isSelected := use.Frame.Parent(use.Node).(*ast.SelectorExpr)
		if !isSelected || EnclosingCall(use.With(method)).Node == nil {
			isComplete = false
			continue
		}
		store := EnclosingCall(use.With(method))
		if arguments := store.Node.(*ast.CallExpr).Args; slices.Contains(storeMethods, method.Sel.Name) && len(arguments) > 0 {
			values = append(values, a.Argument(store, len(arguments)-1).unordered().Via(store, "stored by", method.Sel.Name)...)
		}
	}
	if !isComplete || len(values) == 0 && !a.tentative {
		return append(values, unknown...)
	}
	return append(values, Value{Class: Nil})
}

// findVariableUses returns the expressions that name a field, a package-level variable, or a local variable of frame's declaration.
func (a *Analysis) findVariableUses(frame *Frame, variable *types.Var) (uses []Expr) {
	if variable.IsField() || isPackageLevel(variable) {
		return a.Uses(variable)
	}
	for _, name := range a.writesIn(frame.Function.Body).uses[variable] {
		uses = append(uses, Expr{name, a.frameAt(frame, name)})
	}
	return uses
}
