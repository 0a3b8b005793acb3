package watchscan

import (
	"go/ast"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// apiState is what is supposed of a watch's API, on the way from the watch up to main.
type apiState int

const (
	present apiState = iota
	absent
	// reported is absent, and an error says so: a caller that goes on after it has made a check.
	reported
	// reconciling is present, and counts a reconciler as called: it is, as soon as there is an object.
	reconciling
)

// callContext is a function, as seen from a watch within it or below it.
type callContext struct {
	function *flow.Function
	api      apiState
}

// surelyStarts reports whether the program, with default settings, always comes to a watch and depends on it.
func (p *program) surelyStarts(u use, api apiState) bool {
	if api == absent && p.watchesAtOnce {
		api = reported
	}
	if p.Callee(u.site).Method {
		return p.surelyRuns(u.site.Node, u.site.Frame, api)
	}
	return slices.ContainsFunc(p.CallsIn(u.site.Frame.Decl(), "Watch", "Watches", "WatchesRawSource"), func(call flow.Expr) bool {
		takesSource := slices.ContainsFunc(p.Arguments(call, 0).FlatMap(p.Origins), func(v flow.Value) bool { return v.At.Node == u.site.Node })
		return takesSource && p.surelyCalls(call, api)
	})
}

func (p *program) surelyCalls(call flow.Expr, api apiState) bool {
	if api == reported && p.toleratesError(call) {
		return false
	}
	return p.surelyRuns(call.Node, call.Frame, api)
}

// surelyArrives reports whether a value has a way of coming on which no step is conditional.
func (p *program) surelyArrives(v flow.Value) bool {
	return onSomeWay(v, func(node ast.Node, frame *flow.Frame) bool { return p.surelyRuns(node, frame, present) })
}

func (p *program) surelyRuns(node ast.Node, frame *flow.Frame, api apiState) bool {
	if !p.holds(frame) || p.isConditional(node, frame) {
		return false
	}
	if api == absent || api == reported {
		earlier := callsBefore(node, frame)
		if slices.ContainsFunc(earlier, func(call flow.Expr) bool { return p.awaits()[call.Node] }) {
			return false
		}
		if slices.ContainsFunc(earlier, p.asksDiscovery) {
			api = reported
		}
	}
	return p.surelyCalled(callContext{frame.Function, api})
}

func (p *program) surelyCalled(to callContext) bool {
	if answer, known := p.started[to]; known {
		return answer
	}
	// Recursion alone starts nothing.
	p.started[to] = false
	p.started[to] = p.hasSureCaller(to)
	return p.started[to]
}

func (p *program) hasSureCaller(to callContext) bool {
	if isStart(to.function) || to.api == reconciling && to.function.Outer == nil && to.function.Body.Decl.IsCallback() {
		return true
	}
	calls := p.CallsOf(to.function)
	if p.main == nil && to.function.Outer == nil && len(calls.Sites) == 0 {
		return !to.function.Body.Decl.IsCallback()
	}
	return slices.ContainsFunc(calls.Sites, func(call flow.Expr) bool {
		return p.surelyCalls(call, to.api) && p.surelyTargets(call, to.function)
	}) || slices.ContainsFunc(calls.Escapes, func(stored flow.Expr) bool {
		// A function in a field of a library's struct is a command's Run. One given to a call may be anything.
		_, isCall := stored.Node.(*ast.CallExpr)
		return !isCall && p.surelyRuns(stored.Node, stored.Frame, present)
	})
}

// surelyTargets reports whether a call through a value or an interface is given the function unconditionally.
func (p *program) surelyTargets(call flow.Expr, function *flow.Function) bool {
	if object := p.Callee(call).Object; object != nil && function.Outer == nil && p.Universe.DeclOf(object) == function.Body.Decl {
		return true
	}
	return slices.ContainsFunc(p.Targets(call), func(target flow.Value) bool {
		return target.Runs(function) && p.surelyArrives(target) && (target.Of == nil || p.surelyArrives(flow.Value{Identity: *target.Of}))
	})
}

func isStart(function *flow.Function) bool {
	declared, isFunction := function.Node.(*ast.FuncDecl)
	if !isFunction {
		return function.Outer == nil
	}
	return declared.Recv == nil && (declared.Name.Name == "init" || declared.Name.Name == "main")
}
