package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// assignedThrough returns what a call's source assigns through a pointer that it is passed.
func (a *Analysis) assignedThrough(call Expr, index int) Set {
	var values Set
	for _, frame := range a.Frames(call) {
		variable, _ := frame.Info().Defs[frame.Function.parameter(index)].(*types.Var)
		for _, w := range a.writesIn(frame.Function.Body).byVariable[variable] {
			if w.isThroughPointer() {
				values = append(values, a.written(a.frameAt(frame, w.target), w)...)
			}
		}
	}
	return values
}

// changeByCall returns what a call does to a member of an object. object.path leads from the receiver or the argument to the object.
func (a *Analysis) changeByCall(call Expr, index int, object place, member Member) (Change, bool) {
	callee := a.Callee(call)
	isContent := member.Name == Element || member.Name == mapKey
	setters := a.model.Setters(object.typ, member)
	isNested := object.path != ""
	switch {
	case isNested && (isContent || callee.Platform):
		return Change{}, false
	case isContent:
		return a.containerChange(call, callee, index, member)
	case setters == nil && member.field != nil && a.isPlatform(member.field):
		setters = []string{member.Name, "Set" + member.Name}
	case setters == nil:
		return Change{}, false
	}
	if callee.Platform {
		if change, ok := a.containerChange(call, callee, index, Member{Name: Element, key: strconv.Quote(member.Name)}); ok {
			return change, true
		}
		return a.model.Change(call, index, member)
	}
	decl := a.Readable(callee.Object)
	if decl == nil {
		return Change{}, false
	}
	// API objects pass through too many functions to enter each. The search for aliases finds those writes, in no order.
	mayForward := func() bool {
		return isNested && !a.model.IsData(object.typ, member) && a.forwardsParameter(decl, index)
	}
	if !decl.MayMention(setters...) && !mayForward() {
		return Change{}, false
	}
	effects := a.Targets(call).FlatMap(func(target Identity) Set { return a.effect(target, call, index, object, member) })
	changed := effects.Filter(func(v Identity) bool { return v != unchanged })
	return Change{Values: func() Set { return changed }, Replaces: len(changed) == len(effects)}, len(changed) > 0
}

// forwardsParameter reports whether a function passes one of its parameters, or a part of it, to a function whose source is read.
func (a *Analysis) forwardsParameter(decl *goload.Decl, index int) bool {
	if !decl.Package().Local {
		return false
	}
	function := a.FunctionOf(decl)
	if function == nil {
		return false
	}
	variable, _ := function.Body.Info.Defs[function.parameter(index)].(*types.Var)
	return slices.ContainsFunc(a.writesIn(function.Body).byVariable[variable], func(w *write) bool {
		return w.mode == passed && isPointer(variable.Type()) && a.Source(a.Callee(Expr{w.value, function.Root})) != nil
	})
}

// containerChange returns what a built-in or a generic function puts in a container.
func (a *Analysis) containerChange(call Expr, callee Callee, index int, member Member) (Change, bool) {
	arguments := call.Node.(*ast.CallExpr).Args
	switch signature := a.parametric(callee); {
	case callee.Is("", "copy") && index == 0 && member.Name == Element && len(arguments) == 2:
		return Change{Values: func() Set { return a.Elements(a.Eval(call.With(arguments[1]))) }}, true
	case callee.Is("", "append") && index == 0 && member.Name == Element && isShortened(arguments[0]):
		return Change{Values: func() Set { return a.Arguments(call, 1) }}, true
	case signature != nil && index == firstInput(signature) && changesFirst(signature):
		t, _ := inputType(signature, call, index)
		if _, element := contents(t); element == nil {
			break
		}
		return Change{Values: func() Set {
			if last := call.With(arguments[len(arguments)-1]); len(arguments) == 2 && IsMap(last.Type()) {
				return a.Eval(last).FlatMap(func(source Identity) Set { return a.Field(source, member) })
			}
			return a.parametricMember(call, signature, t, member)
		}}, len(arguments) > 0
	}
	return Change{}, false
}

// isCopyInto reports whether a call overwrites its argument with a copy of another object.
func (a *Analysis) isCopyInto(frame *Frame, w *write) bool {
	source, copies := a.model.Copies(Expr{w.value, frame})
	return copies && w.index != Receiver && source.Node != w.target
}

// unchanged stands for what a member held before a call.
var unchanged = Identity{Class: Unknown, Text: "unchanged"}

// effect returns a member of a parameter as a function leaves it.
func (a *Analysis) effect(callee Identity, call Expr, index int, object place, member Member) Set {
	if callee.function == nil || callee.function.parameter(index) == nil {
		return Single(unchanged)
	}
	frame := a.Enter(callee, call)
	parameter := Expr{callee.function.parameter(index), frame}
	variable, _ := frame.Info().Defs[callee.function.parameter(index)].(*types.Var)
	if _, byValue := parameter.Type().Underlying().(*types.Struct); byValue || a.isReassigned(frame, variable) {
		return Single(unchanged)
	}
	return a.solve(query{kind: queryEffect, subject: Identity{At: parameter, Text: object.path, Type: object.typ}, member: member}, func() Set {
		return a.fieldAt(frame, token.NoPos, place{variable, object.path, object.typ}, member, func() Set { return Single(unchanged) })
	})
}

// isReassigned reports whether a parameter is given another value, after which writes through it may not reach the argument.
func (a *Analysis) isReassigned(frame *Frame, parameter *types.Var) bool {
	return slices.ContainsFunc(a.writesIn(frame.Function.Body).byVariable[parameter], func(w *write) bool {
		return w.mode == assigned && Is[*ast.Ident](w.target)
	})
}

// overwrites reports whether a call can fill the object that it is passed. An address of anything else is followed forwards.
func (a *Analysis) overwrites(frame *Frame, w *write, inHelpers bool) bool {
	call, argument := Expr{w.value, frame}, Expr{w.target, frame}
	addressed := operandOf(w.target) != ast.Unparen(w.target)
	if w.index == Receiver || addressed && !isByValue(Deref(argument.Type())) || !isPointer(argument.Type()) && !types.IsInterface(argument.Type()) && !addressed {
		return false
	}
	if a.isCopyInto(frame, w) || isConversion(call) && isUnsafe(call.Type()) {
		return true
	}
	callee := a.Callee(call)
	decl := a.Source(callee)
	if callee.Is("reflect", "ValueOf") {
		return addressed || slices.ContainsFunc(a.CallsIn(frame.Decl(), "Set", "SetString", "SetBool"), func(set Expr) bool { return a.Callee(set).Package == "reflect" })
	}
	if decl == nil {
		if overwrites, known := a.model.Overwrites(call, argument); known {
			return overwrites
		}
		// A function that takes the address of any struct at all means to store through it, as mergo.Merge does.
		parameter, variadic := parameterType(call, w.index)
		return addressed && !variadic && isAny(parameter) && callee.Object != nil
	}
	if addressed && decl.MayWriteThroughPointer() && a.assignsThrough(a.FunctionOf(decl), w.index) {
		return true
	}
	return inHelpers && a.overwritesParameter(a.FunctionOf(decl), w.index)
}

func (a *Analysis) assignsThrough(function *Function, index int) bool {
	if function == nil {
		return false
	}
	variable, _ := function.Body.Info.Defs[function.parameter(index)].(*types.Var)
	return slices.ContainsFunc(a.writesIn(function.Body).byVariable[variable], (*write).isThroughPointer)
}

func (w *write) isThroughPointer() bool {
	return w.mode == assigned && w.path == "" && Is[*ast.StarExpr](w.target)
}

func (a *Analysis) overwritesParameter(helper *Function, index int) bool {
	if helper == nil || helper.parameter(index) == nil {
		return false
	}
	name := helper.parameter(index)
	if _, known := a.overwriters[name]; !known {
		a.overwriters[name] = false
		variable, _ := helper.Body.Info.Defs[name].(*types.Var)
		a.overwriters[name] = slices.ContainsFunc(a.writesIn(helper.Body).byVariable[variable], func(w *write) bool {
			return w.mode == passed && w.path == "" && a.overwrites(a.frameAt(helper.Root, w.target), w, true)
		})
	}
	return a.overwriters[name]
}

// MemberAfter returns a member of a function value's first argument, once the function has run on it.
func (a *Analysis) MemberAfter(function Identity, member Member, before Set) Set {
	if function.function == nil || function.function.parameter(0) == nil {
		return slices.Concat(before, Lost(function.At, "set by an option that is not read"))
	}
	frame := a.anyCall(function)
	variable, ok := frame.Info().Defs[function.function.parameter(0)].(*types.Var)
	if !ok {
		return before
	}
	values := a.fieldAt(frame, token.NoPos, place{variable, "", variable.Type()}, member, func() Set { return before })
	contacts, _ := a.search(anObject, Identity{At: frame.Parameter(0)}, func(s *forward) { s.followVariable(variable, frame, 0) })
	for _, contact := range contacts {
		if contact.Class == escaped {
			values = slices.Concat(values, a.lostAt(contact.At))
		} else if own, _ := a.pathOf(contact.At); own != variable {
			for _, one := range a.storesAt(contact.At, Identity{Type: variable.Type()}, member) {
				values = slices.Concat(values, one.values(one.base.Frame))
			}
		}
	}
	return values
}

// EvalPathAfter returns the values at a path of fields of a function value's first argument, once the function has run on the objects.
func (a *Analysis) EvalPathAfter(function Identity, objects Set, path ...string) Set {
	values := a.MemberAfter(function, Member{Name: path[0]}, a.Fields(objects, path[0]))
	if function.function == nil || function.function.parameter(0) == nil {
		return a.evalPath(values, path[1:])
	}
	frame := a.anyCall(function)
	variable, ok := frame.Info().Defs[function.function.parameter(0)].(*types.Var)
	if !ok {
		return a.evalPath(values, path[1:])
	}
	holder := place{variable: variable, typ: Deref(variable.Type())}
	for i, name := range path[1:] {
		field, _ := findField(holder.typ, Member{Name: path[i]})
		if field == nil {
			return a.evalPath(values, path[i+1:])
		}
		holder.path, holder.typ = holder.path+"."+field.Name(), Deref(field.Type())
		member, before := Member{Name: name}, a.Fields(values, name)
		if field, _ := findField(holder.typ, member); field != nil {
			member = memberOf(field)
		}
		values = a.fieldAt(frame, token.NoPos, holder, member, func() Set { return before })
	}
	return values
}

func (a *Analysis) evalPath(values Set, path []string) Set {
	for _, name := range path {
		values = a.Fields(values, name)
	}
	return values
}
