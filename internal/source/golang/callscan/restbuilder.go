package callscan

import (
	"go/ast"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// requestBuilder holds the method calls that are made on one *rest.Request.
type requestBuilder struct {
	*scanner
	// start is the call that creates the request.
	start   flow.Expr
	calls   map[string][]flow.Expr
	visited map[ast.Node]bool
	// callerCount is the number of callers among which the request is shared by the functions that return it.
	callerCount int
	// escapes is set if the request is stored where it is not followed.
	escapes bool
}

func (s *scanner) newRequestBuilder(start flow.Expr) *requestBuilder {
	b := &requestBuilder{scanner: s, start: start, calls: map[string][]flow.Expr{}, visited: map[ast.Node]bool{}, callerCount: 1}
	b.followRequest(start)
	return b
}

// followRequest continues from an expression that holds the request: along the chain, and through variables, results and parameters.
func (b *requestBuilder) followRequest(at flow.Expr) {
	if at.Node == nil || b.visited[at.Node] {
		return
	}
	b.visited[at.Node] = true
	switch parent := at.Frame.Parent(at.Node).(type) {
	case *ast.ParenExpr:
		b.followRequest(at.With(parent))
	case *ast.SelectorExpr:
		call := flow.EnclosingCall(at.With(parent))
		if call.Node == nil {
			b.escapes = true
			return
		}
		b.calls[parent.Sel.Name] = append(b.calls[parent.Sel.Name], call)
		if isRequest(call.Type()) {
			b.followRequest(call)
		}
	case *ast.AssignStmt:
		if index := slices.Index(parent.Rhs, at.Node); index >= 0 {
			b.followTargets(at, parent.Lhs, index, len(parent.Rhs))
		}
	case *ast.ValueSpec:
		if index := slices.Index(parent.Values, at.Node); index >= 0 {
			b.followVariable(at.With(parent.Names[index]))
		}
	case *ast.ReturnStmt:
		b.followResult(at.Frame.Function)
	case *ast.CallExpr:
		frames := b.Frames(at.With(parent))
		b.escapes = b.escapes || len(frames) == 0
		for _, frame := range frames {
			b.followVariable(frame.Parameter(slices.Index(parent.Args, at.Node)))
		}
	case *ast.KeyValueExpr, *ast.CompositeLit, *ast.SendStmt, *ast.UnaryExpr:
		b.escapes = true
	}
}

// followTargets continues at the target of the value with an index, or for a call with several results at those that are requests.
func (b *requestBuilder) followTargets(at flow.Expr, targets []ast.Expr, index, valueCount int) {
	for i, target := range targets {
		if valueCount == len(targets) && i == index || valueCount < len(targets) && isRequest(at.With(target).Type()) {
			b.followVariable(at.With(target))
		}
	}
}

func (b *requestBuilder) followResult(function *flow.Function) {
	sites := b.CallsOf(function).Sites
	// A function that was passed the request returns it to the caller that passed it, which is among those already visited.
	if function != b.start.Frame.Function && slices.ContainsFunc(sites, b.isPassedRequest) {
		sites = slices.DeleteFunc(slices.Clone(sites), func(call flow.Expr) bool { return !b.isPassedRequest(call) })
	}
	b.callerCount = max(b.callerCount, len(sites))
	for _, call := range sites {
		b.followRequest(call)
	}
}

func (b *requestBuilder) isPassedRequest(call flow.Expr) bool {
	return slices.ContainsFunc(arguments(call), func(argument ast.Expr) bool { return b.visited[argument] })
}

func (b *requestBuilder) followVariable(name flow.Expr) {
	ident, isVariable := name.Node.(*ast.Ident)
	if !isVariable {
		b.escapes = b.escapes || name.Node != nil
		return
	}
	variable := name.Frame.Info().ObjectOf(ident)
	for node := range ast.Preorder(name.Frame.Function.Body.Syntax) {
		if use, ok := node.(*ast.Ident); ok && variable != nil && name.Frame.Info().Uses[use] == variable {
			b.followRequest(b.ExprAt(name.Frame.Function.Body, use))
		}
	}
}

func (b *requestBuilder) hasCall(methods ...string) bool {
	return slices.ContainsFunc(methods, func(method string) bool { return len(b.calls[method]) > 0 })
}

// isCompletedElsewhere reports whether the request is sent by code that is not followed, which may add to it.
func (b *requestBuilder) isCompletedElsewhere() bool {
	return b.escapes && !b.hasCall("Do", "DoRaw", "Stream", "Watch", "URL")
}

// isOptional reports whether the request can be sent without a call of method.
func (b *requestBuilder) isOptional(method string) bool {
	calls := b.calls[method]
	if slices.ContainsFunc(calls, func(call flow.Expr) bool {
		return call.Frame.Function == b.start.Frame.Function && !b.isConditional(call)
	}) {
		return false
	}
	// Several conditional calls are taken to be the branches of one choice.
	return len(calls) < b.callerCount || len(calls) == 1 && b.isConditional(calls[0])
}

// isConditional reports whether call lies in a branch that does not also create the request.
func (b *requestBuilder) isConditional(call flow.Expr) bool {
	for inner, outer := range call.Frame.Around(call.Node) {
		if inner.Pos() <= b.start.Node.Pos() && b.start.Node.End() <= inner.End() {
			break
		}
		switch branch := outer.(type) {
		case *ast.IfStmt:
			if inner == branch.Body || inner == branch.Else {
				return true
			}
		case *ast.CaseClause:
			return true
		}
	}
	return false
}

// evalArguments returns the first argument of each call of method.
func (b *requestBuilder) evalArguments(method string) (values flow.Set) {
	for _, call := range b.calls[method] {
		if len(arguments(call)) > 0 {
			values = append(values, b.Argument(call, 0)...)
		}
	}
	return values
}

// evalSegments returns the path that each call of a variadic method adds, and the empty path if there can be no such call.
func (b *requestBuilder) evalSegments(method string) (paths flow.Set) {
	for _, call := range b.calls[method] {
		paths = append(paths, b.evalVariadicPath(call, 0)...)
	}
	if b.isOptional(method) {
		paths = append(paths, flow.Literally("")...)
	}
	return paths
}

// evalVariadicPath returns the paths that the variadic string arguments of call make, which start at index first.
func (s *scanner) evalVariadicPath(call flow.Expr, first int) flow.Set {
	paths := flow.Literally("")
	if !call.Node.(*ast.CallExpr).Ellipsis.IsValid() {
		for index := first; index < len(arguments(call)); index++ {
			paths = s.joinPaths(paths, s.Argument(call, index))
		}
		return paths
	}
	return s.Argument(call, first).FlatMap(s.Origins).FlatMap(func(list flow.Identity) flow.Set {
		elements := s.Elements(flow.Single(list))
		switch {
		case list.Class == flow.Uncalled || list.Class == flow.Dead:
			return flow.Single(list)
		case isAbsent(list) || len(elements) == 0:
			return paths
		case list.Class == flow.Allocation && countElements(list, len(elements)) > 1:
			return s.evalListPath(list, elements)
		}
		return elements
	})
}

// countElements returns the length of a list literal or of the variadic arguments of a call. It is at most valueCount.
func countElements(list flow.Identity, valueCount int) int {
	switch node := list.At.Node.(type) {
	case *ast.CompositeLit:
		return min(len(node.Elts), valueCount)
	case *ast.CallExpr:
		if signature := findSignature(list.At); signature != nil {
			return min(len(node.Args)-signature.Params().Len()+1, valueCount)
		}
	}
	return valueCount
}

// evalListPath joins the elements of a list, which the solver returns in order if each has one value.
func (s *scanner) evalListPath(list flow.Identity, elements flow.Set) flow.Set {
	if countElements(list, len(elements)+1) != len(elements) {
		return flow.Lost(list.At, "a list of path segments")
	}
	paths := flow.Literally("")
	for _, element := range elements {
		paths = s.joinPaths(paths, flow.Single(element.Identity))
	}
	return paths
}

// joinPaths returns each path of left followed by each path of right that can occur with it.
func (s *scanner) joinPaths(left, right flow.Set) (paths flow.Set) {
	flow.Pair(left, flow.WithoutUnset(right), func(l, r flow.Value) {
		joined := flow.Identity{Class: flow.Text, Text: s.AsText(l.Identity).Text + "/" + s.AsText(r.Identity).Text}
		if l.IsNone() {
			joined = l.Identity
		} else if r.IsNone() {
			joined = r.Identity
		}
		paths = append(paths, flow.Value{Identity: joined, Trail: l.Trail.Then(r.Trail)})
	})
	return paths.Merged()
}

// evalParameter returns the values of a query parameter. field is its name in metav1.ListOptions.
func (b *requestBuilder) evalParameter(name, field string) (values flow.Set) {
	for _, call := range b.calls["Param"] {
		if keys, complete := b.evalStrings(b.Argument(call, 0)); !complete {
			values = append(values, flow.Lost(call, "a parameter whose name is known only at run time")...)
		} else if slices.Contains(keys, name) {
			values = append(values, b.Argument(call, 1)...)
			if b.isConditional(call) {
				values = append(values, flow.Value{Class: flow.Unset})
			}
		}
	}
	for _, options := range slices.Concat(b.evalArguments("VersionedParams"), b.evalArguments("SpecificallyVersionedParams")) {
		if options.Type == nil || flow.IsType(options.Type, kubeapi.MetaV1, "ListOptions") {
			values = append(values, b.Fields(flow.Set{options}, field)...)
		}
	}
	return values
}
