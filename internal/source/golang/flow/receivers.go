package flow

import "go/types"

// FindReceivers returns the receivers on which a call of interfaceMethod, made on values by modelled code, can run method.
// at is the call of that modelled code.
func (a *Analysis) FindReceivers(method *Function, interfaceMethod *types.Func, values Set, at Expr) Set {
	callee := a.calleeOf(interfaceMethod)
	targets := values.FlatMap(func(v Identity) Set { return a.dispatch(at, v, interfaceMethod) })
	return targets.FlatMap(func(target Identity) Set {
		switch {
		case !mayBeTarget(method, target, callee):
			return nil
		case target.Class == Func:
			return Single(*target.Of)
		}
		return Single(target)
	})
}
