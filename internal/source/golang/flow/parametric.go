package flow

import (
	"go/ast"
	"go/types"
	"iter"
	"slices"
)

// A generic function cannot make values of its type parameters: it can only pass on those that it is given.
// So its signature is a model of it, which serves slices, maps, cmp, ptr and sets with no list of their functions.

// parametric returns the generic signature of a callee that is not read, or nil.
func (a *Analysis) parametric(callee Callee) *types.Signature {
	function, ok := callee.Object.(*types.Func)
	if !ok || !callee.Platform {
		return nil
	}
	signature := function.Signature()
	if signature.TypeParams().Len() > 0 || signature.RecvTypeParams().Len() > 0 {
		return signature
	}
	return nil
}

// core returns the one underlying type that a type parameter allows, as []E for ~[]E, and else the type's own.
func core(t types.Type) types.Type {
	parameter, ok := t.(*types.TypeParam)
	if !ok {
		return t.Underlying()
	}
	if constraint, ok := parameter.Constraint().Underlying().(*types.Interface); ok && constraint.NumEmbeddeds() == 1 {
		if union, ok := constraint.EmbeddedType(0).(*types.Union); ok && union.Len() == 1 {
			return union.Term(0).Type().Underlying()
		}
	}
	return t
}

// contents returns the types of a container's or an iterator's keys and elements. They are nil if it has none.
func contents(t types.Type) (key, element types.Type) {
	switch t := core(t).(type) {
	case *types.Map:
		return t.Key(), t.Elem()
	case *types.Pointer:
	case interface{ Elem() types.Type }:
		return nil, t.Elem()
	case *types.Signature:
		if t.Params().Len() != 1 || t.Results().Len() > 0 {
			break
		}
		if yield, ok := t.Params().At(0).Type().(*types.Signature); ok && yield.Params().Len() == 1 {
			return nil, yield.Params().At(0).Type()
		} else if ok && yield.Params().Len() == 2 {
			return yield.Params().At(0).Type(), yield.Params().At(1).Type()
		}
	}
	return nil, nil
}

// hidden is the depth of a type parameter inside a type whose parts are not in view.
const hidden = -1

// slots returns the type parameters in a type, each with the number of containers and pointers around it.
func slots(t types.Type, depth int, found map[*types.TypeParam]int) map[*types.TypeParam]int {
	deeper := depth
	if depth != hidden {
		deeper++
	}
	key, element := contents(t)
	switch shape := core(t).(type) {
	case *types.TypeParam:
		found[shape] = depth
	case *types.Pointer:
		slots(shape.Elem(), deeper, found)
	case *types.Signature:
		for result := range shape.Results().Variables() {
			slots(result.Type(), hidden, found)
		}
	default:
		if named, ok := types.Unalias(t).(*types.Named); ok && element == nil {
			for argument := range named.TypeArgs().Types() {
				slots(argument, hidden, found)
			}
		}
	}
	for _, part := range []types.Type{key, element} {
		if part != nil && depth < maxWrapping {
			slots(part, deeper, found)
		}
	}
	return found
}

func slotsOf(t types.Type) map[*types.TypeParam]int {
	if t == nil {
		return nil
	}
	return slots(t, 0, map[*types.TypeParam]int{})
}

// inputs yields a call's receiver and arguments, with their generic types.
func inputs(call Expr, signature *types.Signature) iter.Seq2[Expr, types.Type] {
	return func(yield func(Expr, types.Type) bool) {
		node := call.Node.(*ast.CallExpr)
		if method := CalledSelector(call); method != nil && signature.Recv() != nil && !yield(call.With(method.X), signature.Recv().Type()) {
			return
		}
		for i, argument := range node.Args {
			if t, _ := inputType(signature, call, i); t != nil && !yield(call.With(argument), t) {
				return
			}
		}
	}
}

// given returns the values of a type parameter that a call is given.
func (a *Analysis) given(call Expr, signature *types.Signature, wanted types.Type) Set {
	parameter, ok := core(Deref(wanted)).(*types.TypeParam)
	var values Set
	found := false
	for input, t := range inputs(call, signature) {
		if _, holds := slotsOf(t)[parameter]; ok && holds {
			values, found = append(values, a.extract(call, a.Eval(input), t, parameter)...), true
		}
	}
	if !found && !signature.Variadic() || !ok {
		return Lost(call, "returned at run time by "+a.Callee(call).Name)
	}
	return values
}

func (a *Analysis) extract(call Expr, values Set, t types.Type, wanted *types.TypeParam) (found Set) {
	if _, holds := slotsOf(t)[wanted]; !holds {
		return nil
	}
	key, element := contents(t)
	switch shape := core(t).(type) {
	case *types.TypeParam:
		return values
	case *types.Pointer:
		return a.extract(call, values, shape.Elem(), wanted)
	case *types.Signature:
		if element == nil && shape.Results().Len() == 1 {
			return a.extract(call, values.FlatMap(a.resultOf), shape.Results().At(0).Type(), wanted)
		}
	}
	if element == nil {
		return Lost(call, "returned at run time by "+a.Callee(call).Name)
	}
	if _, holds := slotsOf(key)[wanted]; holds {
		found = a.extract(call, a.iterated(values, mapKey, 0), key, wanted)
	}
	if _, holds := slotsOf(element)[wanted]; holds && key == nil {
		return a.extract(call, a.iterated(values, Element, 0), element, wanted)
	} else if holds {
		found = append(found, a.extract(call, a.iterated(values, Element, 1), element, wanted)...)
	}
	return found
}

func (a *Analysis) resultOf(function Identity) Set {
	switch {
	case function.function != nil:
		return a.returned(a.anyCall(function), 0)
	case function.Class == Func:
		return Lost(function.At, "returned at run time by "+function.Text)
	}
	return Single(function)
}

// parametricResult returns a result of a generic call, if the signature tells it.
func (a *Analysis) parametricResult(call Expr, signature *types.Signature, index int) (values Set, ok bool) {
	if index >= signature.Results().Len() {
		return nil, false
	}
	t := signature.Results().At(index).Type()
	if _, isParameter := core(Deref(t)).(*types.TypeParam); isParameter {
		return a.given(call, signature, t), true
	}
	others := false
	for input, given := range inputs(call, signature) {
		if values == nil && types.Identical(given, t) {
			values, ok = a.Eval(input), true
		} else {
			others = others || len(slotsOf(given)) > 0
		}
	}
	if _, element := contents(t); element != nil && len(slotsOf(t)) > 0 && (others || !ok) {
		return append(slices.Clip(values), Value{Class: Allocation, At: call, index: index}), true
	}
	return values, ok
}

// parametricMember returns the keys or the elements that a generic call puts in a container of a type.
func (a *Analysis) parametricMember(call Expr, signature *types.Signature, container types.Type, member Member) Set {
	key, element := contents(container)
	if member.Name == mapKey {
		element = key
	}
	if element == nil || len(slotsOf(element)) == 0 {
		return Lost(call, "computed at run time")
	}
	return a.given(call, signature, element)
}

// changesFirst reports whether a generic function can only be meant to change its first input, as maps.Copy and a set's Insert are.
func changesFirst(signature *types.Signature) bool {
	return signature.Results().Len() == 0 || signature.Recv() != nil && types.Identical(signature.Results().At(0).Type(), signature.Recv().Type())
}

func firstInput(signature *types.Signature) int {
	if signature.Recv() != nil {
		return Receiver
	}
	return 0
}

// followParametric takes the forward search through a generic call, unless the quarry is a function that it may call.
func (s *forward) followParametric(c cursor, call Expr, signature *types.Signature, index int) bool {
	t, _ := inputType(signature, call, index)
	if len(slotsOf(t)) == 0 && s.quarry != aFunction || t == nil {
		return false
	}
	if _, isFunction := core(t).(*types.Signature); isFunction && c.depth == 0 && s.quarry == aFunction {
		return false
	}
	for i := range signature.Results().Len() {
		if types.Identical(signature.Results().At(i).Type(), t) {
			s.follow(cursor{call, i, c.depth})
		}
	}
	for parameter, around := range slotsOf(t) {
		// What the platform does with values that have methods is the model's to say.
		if around != hidden && (around <= c.depth || isPointer(t)) && (isAny(parameter.Constraint()) || c.depth > around) {
			s.spread(cursor{c.Expr, c.result, max(c.depth-around, 0)}, call, signature, parameter)
		}
	}
	return true
}

// spread goes wherever a generic call can put a value of a type parameter.
func (s *forward) spread(c cursor, call Expr, signature *types.Signature, parameter *types.TypeParam) {
	for i := range signature.Results().Len() {
		t := signature.Results().At(i).Type()
		switch around, holds := slotsOf(t)[parameter]; {
		case around == hidden:
			s.escape(c, call)
		case holds && isPointer(t):
			s.follow(cursor{call, i, c.depth + pointerDepth(Deref(call.resultType(i)))})
		case holds:
			s.follow(cursor{call, i, c.depth + around})
		}
	}
	first := true
	for input, t := range inputs(call, signature) {
		callback, _ := core(t).(*types.Signature)
		switch around, holds := slotsOf(t)[parameter]; {
		case input == c.Expr:
		case callback != nil:
			s.intoCallback(c, input, callback, parameter)
		case around == hidden:
			s.escape(c, call)
		case holds && first && around > 0 && changesFirst(signature):
			s.intoContainer(c, input, c.depth+around)
		}
		first = false
	}
}

func (s *forward) intoCallback(c cursor, function Expr, signature *types.Signature, parameter *types.TypeParam) {
	for i := range signature.Params().Len() {
		around, holds := slotsOf(signature.Params().At(i).Type())[parameter]
		if !holds || around == hidden {
			continue
		}
		for _, callback := range s.Eval(function) {
			if callback.function != nil {
				s.intoParameter(cursor{c.Expr, c.result, c.depth + around}, s.anyCall(callback.Identity), i)
			} else if callback.Class == Unknown {
				s.escape(c, function)
			}
		}
	}
}

// calledBack returns what a generic call gives a parameter of the function that it is handed as an argument.
func (a *Analysis) calledBack(escape Identity, index int) (Set, bool) {
	signature := a.parametric(a.Callee(escape.At))
	if signature == nil || index < 0 {
		return nil, false
	}
	for input, t := range inputs(escape.At, signature) {
		if callback, ok := core(t).(*types.Signature); ok && input == escape.Of.At && index < callback.Params().Len() {
			if parameter, ok := callback.Params().At(index).Type().(*types.TypeParam); ok && isAny(parameter.Constraint()) {
				return a.given(escape.At, signature, parameter), true
			}
		}
	}
	return nil, false
}
