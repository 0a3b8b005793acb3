package flow

import (
	"cmp"
	"go/ast"
	"go/types"
)

// ranged returns the keys or the elements that a range statement gives.
func (a *Analysis) ranged(over Expr, keys bool) Set {
	key, _ := contents(over.Type())
	_, isIterator := over.Type().Underlying().(*types.Signature)
	switch {
	case !keys:
		return a.iterated(a.Eval(over), Element, 1)
	case isIterator && key == nil:
		return a.iterated(a.Eval(over), Element, 0)
	case key == nil:
		return Lost(over, "an index")
	}
	return a.iterated(a.Eval(over), mapKey, 0)
}

// iterated returns a member of containers, which for an iterator is one of the arguments that it yields.
func (a *Analysis) iterated(values Set, member string, argument int) Set {
	return values.FlatMap(func(v Identity) Set {
		if v.function == nil {
			return a.Field(v, Member{Name: member})
		}
		return a.yielded(v, argument)
	})
}

func (a *Analysis) yielded(iterator Identity, index int) Set {
	frame := a.anyCall(iterator)
	yield := frame.Info().Defs[iterator.function.parameter(0)]
	var values Set
	for node := range ast.Preorder(iterator.function.block) {
		name, ok := node.(*ast.Ident)
		if !ok || yield == nil || frame.Info().Uses[name] != yield {
			continue
		}
		if call, ok := frame.Parent(name).(*ast.CallExpr); ok && call.Fun == name && index < len(call.Args) {
			values = append(values, a.Eval(Expr{call.Args[index], a.frameAt(frame, call)}).Then(step(call, frame, "yielded", ""))...)
		} else {
			values = append(values, Lost(Expr{name, frame}, "yielded by another function")...)
		}
	}
	return values
}

// anyCall returns an activation of a function value whose call is not in view.
func (a *Analysis) anyCall(value Identity) *Frame {
	if value.function.Outer != nil {
		return a.LiteralFrame(value.At)
	}
	if value.Of == nil {
		return value.function.Root
	}
	key := Frame{Function: value.function, receiver: value.Of}
	if a.frames[key] == nil && value.function.frameCount < maxDeepFrames {
		value.function.frameCount++
		return a.frame(key)
	}
	return cmp.Or(a.frames[key], value.function.Root)
}
