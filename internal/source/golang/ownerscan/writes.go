package ownerscan

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// Control flow is followed this many calls up. Past that, the object itself is followed, in no order.
const maxCallersUp = 8

// clusterWrite is a call that sends an object to the cluster.
type clusterWrite struct {
	call flow.Expr
	// cause is the attachment, or the call that leads to it from the function which goes on to the write.
	cause   flow.Expr
	verb    kubeapi.Verb
	objects flow.Set
	// mutated is set when the references were set in the function that CreateOrUpdate is given.
	mutated bool
	// unordered is set if the object reaches the call, but control flow was not seen to lead there from the change.
	unordered bool
}

// writeSearch follows control flow to the first write of an object on each path.
type writeSearch struct {
	*scanner
	objects flow.Set
	origins func() flow.Set
	// change is the attachment, and cause the call that leads to it from the function that is walked.
	change, cause flow.Expr
	// reachesMutator is set once the change is seen to be in a function that is handed to code which is not followed.
	reachesMutator bool
	// sweeping is set once the object is known to reach the calls that are looked at, if only as the metadata of another.
	sweeping bool
	found    []clusterWrite
	// visited tells, for each call seen, whether it writes the object.
	visited map[flow.Expr]bool
	// climbed holds the functions whose callers were seen.
	climbed map[*flow.Function]bool
	// helpers tells whether a function that is handed the object sends it. Each is walked once, whoever calls it.
	helpers map[handover]bool
}

type handover struct {
	helper   *flow.Function
	argument int
	origin   ast.Node
}

func (s *scanner) writesAfter(attached attachment, origins func() flow.Set) []clusterWrite {
	search := &writeSearch{
		scanner: s, objects: s.Eval(attached.dependent), origins: origins, change: attached.at,
		visited: map[flow.Expr]bool{}, climbed: map[*flow.Function]bool{}, helpers: map[handover]bool{},
	}
	search.resume(attached.at, attached.at, 0)
	search.cause = attached.at
	search.sweep()
	return search.found
}

// sweep follows the objects that control flow did not lead to a write, wherever they go. They may wait in a queue, or for a deferred call.
func (w *writeSearch) sweep() {
	var reached flow.Set
	for _, write := range w.found {
		reached = append(reached, write.objects.FlatMap(w.Origins)...)
	}
	left := w.origins().Filter(func(origin flow.Identity) bool {
		return origin.At.Node != nil && !overlap(flow.Single(origin), reached)
	})
	if len(left) == 0 || !slices.ContainsFunc(w.objects, func(v flow.Value) bool {
		return v.Type == nil || kubeapi.MayBeObject(v.Type) || flow.InPackage(v.Type, kubeapi.MetaV1)
	}) {
		return
	}
	w.origins, w.sweeping = func() flow.Set { return left }, true
	before := len(w.found)
	handovers, lost := w.Handovers(w.objects)
	for _, handed := range handovers {
		if access, ok := w.ClusterAccess(handed.Call); ok && access.Verb != kubeapi.Read && access.Object.Node == handed.Target.Node {
			// The function that CreateOrUpdate is given may be what makes the change.
			w.write(handed.Call, access, w.reachesMutator)
		}
	}
	// Code that is not followed may still hold an object that came from it.
	lost = lost || before == 0 && slices.ContainsFunc(left, func(origin flow.Value) bool {
		_, isAccess := w.ClusterAccess(origin.At)
		return origin.Class == flow.Unknown && !isAccess && !origin.IsFilled() && w.Callee(origin.At).Platform && !w.IsListerRead(origin.At) &&
			!project.Inside(w.Callee(origin.At).Package, kubeapi.ApplyConfigurations)
	})
	if lost && len(w.found) == before && (before == 0 || left.Has(flow.Unknown)) {
		w.found = append(w.found, clusterWrite{call: w.cause, cause: w.cause, verb: kubeapi.Update, objects: w.objects})
	}
	for i := before; i < len(w.found); i++ {
		w.found[i].unordered = true
	}
}

// resume goes on from an expression, and then from the callers of its function.
func (w *writeSearch) resume(at, cause flow.Expr, height int) {
	w.cause = cause
	function := at.Frame.Function
	if left := w.run(at.Frame, at.Node.Pos()); !left || w.climbed[function] || height == maxCallersUp || w.diesIn(function) {
		return
	}
	w.climbed[function] = true
	calls := w.CallsOf(function)
	for _, escape := range calls.Escapes {
		if access, ok := w.ClusterAccess(escape); ok {
			w.cause = cause
			w.write(escape, access, true)
		} else {
			w.reachesMutator = true
			w.resume(escape, cause, height+1)
		}
	}
	// A call that runs another implementation does no harm here: a write counts only if the object reaches it.
	for _, call := range calls.Sites {
		w.visited[call] = false
		if function.Outer == nil && cause == at {
			w.resume(call, call, height+1)
		} else {
			w.resume(call, cause, height+1)
		}
	}
}

// diesIn reports whether the object is made in a function that cannot hand it back.
func (w *writeSearch) diesIn(function *flow.Function) bool {
	for _, origin := range w.origins() {
		if origin.At.Node != nil && (origin.At.Frame.Function.Body != function.Body || function.Outer != nil) {
			return false
		}
	}
	return !slices.ContainsFunc(function.Results(), mayHoldObject)
}

func mayHoldObject(t types.Type) bool {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		return kubeapi.IsAPIObject(t) || slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool { return mayHoldObject(field.Type()) })
	}
	_, isBasic := flow.Deref(t).Underlying().(*types.Basic)
	return !isBasic && t != types.Universe.Lookup("error").Type()
}

// run walks a function from a position, and reports whether a path leaves it with the object unsent.
func (w *writeSearch) run(frame *flow.Frame, from token.Pos) bool {
	return frame.Function.Graph().From(from, func(statement ast.Node) bool {
		sent := false
		ast.Inspect(statement, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncLit:
				// A literal that is written here, as for a retry, is taken to run here.
				if node.Pos() > from {
					before := len(w.found)
					w.run(w.LiteralFrame(flow.Expr{Node: node, Frame: frame}), token.NoPos)
					sent = sent || len(w.found) > before
				}
				return false
			case *ast.CallExpr:
				sent = w.call(flow.Expr{Node: node, Frame: frame}) || sent
			}
			return true
		})
		return !sent && !w.givesUp(frame, statement)
	})
}

// givesUp reports whether a statement returns an error that has just occurred, after which the object is not sent.
func (s *scanner) givesUp(frame *flow.Frame, statement ast.Node) bool {
	exit, isReturn := statement.(*ast.ReturnStmt)
	return isReturn && len(exit.Results) > 0 && !(flow.Expr{Node: exit.Results[len(exit.Results)-1], Frame: frame}).IsNil() && s.HandlesError(frame, exit)
}

// mayFindItExists reports whether the function asks if a Create failed because the object was there.
func (s *scanner) mayFindItExists(create flow.Expr) bool {
	return slices.ContainsFunc(s.CallsIn(create.Frame.Decl(), "IsAlreadyExists"), func(test flow.Expr) bool {
		return slices.ContainsFunc(s.Arguments(test, 0), func(failure flow.Value) bool { return failure.At.Node == create.Node })
	})
}

// call reports whether a call ends the path: it sends the object, or reads over it.
func (w *writeSearch) call(call flow.Expr) bool {
	ends, seen := w.visited[call]
	if seen {
		return ends
	}
	w.visited[call] = false
	if access, ok := w.ClusterAccess(call); ok {
		ends = w.write(call, access, false)
	} else if !w.Callee(call).Platform {
		ends = w.descend(call)
	}
	w.visited[call] = ends
	return ends
}

func (w *writeSearch) descend(call flow.Expr) (ends bool) {
	argument, objects := w.carriedObject(call)
	if len(objects) == 0 {
		return false
	}
	key := handover{argument: argument}
	if origins := w.Origins(objects[0].Identity); len(origins) > 0 {
		key.origin = origins[0].At.Node
	}
	for _, target := range w.Targets(call) {
		if key.helper = target.Function(); key.helper == nil {
			continue
		}
		if _, known := w.helpers[key]; !known {
			w.helpers[key] = false
			before := len(w.found)
			w.run(w.Enter(target.Identity, call), token.NoPos)
			w.helpers[key] = len(w.found) > before
		}
		ends = ends || w.helpers[key]
	}
	return ends
}

func (w *writeSearch) write(call flow.Expr, access kubeapi.Access, fromMutator bool) bool {
	objects := w.matching(access.Object)
	if len(objects) > 0 && w.isEarlierCopy(w.Eval(access.Object)) {
		return false
	}
	if access.Object.Node == nil && access.Verb != kubeapi.Read {
		objects = w.patchedBy(call)
	}
	if len(objects) == 0 {
		return false
	}
	verb := access.Verb
	if verb == kubeapi.Update && w.Applies(call) {
		verb = kubeapi.Upsert
	}
	// A read replaces the references that were set, and CreateOrUpdate starts with one.
	if verb == kubeapi.Read || !access.Callee.Method && !fromMutator {
		verb = kubeapi.Create
	}
	w.found = append(w.found, clusterWrite{call: call, cause: w.cause, verb: verb, objects: objects, mutated: fromMutator})
	return access.Verb != kubeapi.Create || !w.mayFindItExists(call)
}

// patchedBy matches a clientset's patch, which is given bytes, by the type that it returns.
func (w *writeSearch) patchedBy(call flow.Expr) flow.Set {
	patched := w.Eval(call)
	if !sameTypes(patched, w.origins()) {
		return nil
	}
	return patched
}

// carriedObject returns the first argument that can be the object or a list with it.
func (w *writeSearch) carriedObject(call flow.Expr) (index int, objects flow.Set) {
	for i, node := range call.Node.(*ast.CallExpr).Args {
		argument := call.With(node)
		if list, ok := argument.Type().Underlying().(*types.Slice); ok && kubeapi.MayBeObject(list.Elem()) {
			objects = w.among(w.Elements(w.Eval(argument)))
		} else if kubeapi.MayBeObject(argument.Type()) {
			objects = w.matching(argument)
		}
		if len(objects) > 0 {
			return i, objects
		}
	}
	return 0, nil
}

func (w *writeSearch) matching(argument flow.Expr) flow.Set {
	if argument.Node == nil {
		return nil
	}
	return w.among(w.Eval(argument))
}

// among returns those of the values that can be the object, or can have been given its metadata.
func (w *writeSearch) among(values flow.Set) flow.Set {
	return values.Filter(func(v flow.Identity) bool {
		if v.At.Node != nil && slices.ContainsFunc(w.objects, func(object flow.Value) bool { return object.Identity == v }) {
			return true
		}
		one := flow.Single(v)
		onlyMetadata := w.sweeping || slices.ContainsFunc(w.origins(), func(origin flow.Value) bool { return origin.Class == flow.Allocation && isObjectMeta(origin.At) })
		if onlyMetadata && overlap(w.Fields(one, "ObjectMeta").FlatMap(w.Origins), w.origins()) {
			return true
		}
		return (v.Type == nil || w.sweeping || sameTypes(one, w.origins()) || slices.ContainsFunc(w.origins(), isUntyped)) && overlap(w.Origins(v), w.origins())
	})
}

func isUntyped(origin flow.Value) bool { return origin.Class == flow.Unknown && origin.Type == nil }
