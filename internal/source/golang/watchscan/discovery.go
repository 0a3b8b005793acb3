package watchscan

import (
	"cmp"
	"go/ast"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

var waitingCalls = []string{
	"Sleep", "After", "Tick", "NewTicker", "Poll", "PollImmediate", "PollInfinite", "PollImmediateInfinite", "PollUntil",
	"PollImmediateUntil", "PollUntilContextCancel", "PollUntilContextTimeout", "ExponentialBackoff", "ExponentialBackoffWithContext",
}

func callsBefore(node ast.Node, frame *flow.Frame) []flow.Expr {
	return slices.DeleteFunc(callsWithin(frame.Function.Node, frame), func(call flow.Expr) bool { return call.Node.End() > node.Pos() })
}

// repeated returns the loop around a wait, or else the call, which then holds what it polls.
func repeated(wait flow.Expr) ast.Node {
	for node := ast.Node(wait.Node); node != nil; node = wait.Frame.Parent(node) {
		if loop, ok := node.(*ast.ForStmt); ok {
			return loop
		}
	}
	return wait.Node
}

func callsWithin(outer ast.Node, frame *flow.Frame) []flow.Expr {
	var calls []flow.Expr
	for node := range ast.Preorder(outer) {
		if call, ok := node.(*ast.CallExpr); ok {
			calls = append(calls, flow.Expr{Node: call, Frame: frame})
		}
	}
	return calls
}

// asksDiscovery counts an index too, which fails at once for a kind that is not served.
func (s *scanner) asksDiscovery(call flow.Expr) bool {
	callee := s.Callee(call)
	return s.conditions.AsksDiscovery(call) || callee.Name == "IndexField" || len(s.CallsIn(s.Source(callee), "IndexField")) > 0
}

// findAwaits returns the calls after which an API is there: those that poll
// discovery or install a CRD, and those that lead to such a one.
func (s *scanner) findAwaits() map[ast.Node]bool {
	decls := slices.DeleteFunc(slices.Clone(s.Universe.Mentioning(slices.Concat(waitingCalls, kubeapi.ClientCallNames())...)), func(decl *goload.Decl) bool {
		return !decl.Package().Local || !decl.MayMention(waitingCalls...) && !decl.MayMention(crdKind, crdKind+"s")
	})
	var calls []flow.Expr
	for call := range s.Search(decls, flow.Is[*ast.CallExpr]) {
		if s.touchesCRD(call, kubeapi.Create, kubeapi.Upsert) || slices.Contains(waitingCalls, s.Callee(call).Name) &&
			slices.ContainsFunc(callsWithin(repeated(call), call.Frame), func(polled flow.Expr) bool { return s.asksDiscovery(polled) || s.touchesCRD(polled, kubeapi.Read) }) {
			calls = append(calls, call)
		}
	}
	awaits := map[ast.Node]bool{}
	for ; len(calls) > 0; calls = calls[1:] {
		if _, aside := calls[0].Frame.Parent(calls[0].Node).(*ast.GoStmt); !aside && !awaits[calls[0].Node] {
			awaits[calls[0].Node] = true
			callers := s.CallsOf(calls[0].Frame.Function)
			calls = slices.Concat(calls, callers.Sites, callers.Escapes)
		}
	}
	return awaits
}

const crdKind = "CustomResourceDefinition"

func (s *scanner) touchesCRD(call flow.Expr, verbs ...kubeapi.Verb) bool {
	access, ok := s.ClusterAccess(call)
	if !ok || !slices.Contains(verbs, access.Verb) {
		return false
	}
	return slices.ContainsFunc(s.Eval(cmp.Or(access.Object, call)), func(object flow.Value) bool {
		named := goload.NamedOf(object.Type)
		return named != nil && named.Obj().Name() == crdKind
	})
}
