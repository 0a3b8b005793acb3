package callscan

import (
	"go/ast"
	"go/types"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// examineService examines a modelled function, method or type that sends requests on the program's behalf.
func (s *scanner) examineService(one *site, service kubeapi.Service) {
	request := newRequest(service.Cause, describeService(service, one.name), service.Verbs...)
	literal := parentOf(flow.Qualified(one.at))
	isLiteral := flow.Is[*ast.CompositeLit](literal.Node)
	switch {
	case service.Cause == model.Recorded && !s.mayRecordEvents():
		one.addProof(model.ProofNoRequest, nil, "no code records an event")
	case service.Cause == model.Elected && isLiteral:
		s.addLockRequests(one, request, s.evalLiteralLock(literal, one.name), service.Resources...)
	case service.Subject == kubeapi.Fixed:
		one.guard = findMetricsGuard(flow.Qualified(one.at))
		s.addScopedRequests(one, request, scope{}, newResourceValues(service.Resources...))
	case isLiteral:
		object := literal.With(flow.LiteralValue(literal, service.Field))
		one.watches = append(one.watches, ControllerWatch{literal, object})
		objects := flow.Lost(literal, "assigned after the literal")
		if object.Node != nil {
			objects = s.Eval(object)
		}
		s.addWatchRequests(one, request, s.resolveWatchCaches(one, literal), objects, s.evalKinds)
	default:
		s.forEachCall(one, request, func(call flow.Expr) { s.examineServiceCall(one, service, request, call) })
	}
}

func describeService(service kubeapi.Service, name string) string {
	switch service.Cause {
	case model.Cached:
		return "a watch by " + name
	case model.Elected:
		return "leader election"
	case model.Recorded:
		return "a recorder of events"
	default:
		return name
	}
}

// mayRecordEvents reports whether code that runs names a method that records an event, or a field that hands a recorder to a library.
func (s *scanner) mayRecordEvents() bool {
	for range s.SearchNames("Event", "Eventf", "AnnotatedEventf", "EventRecorder") {
		return true
	}
	return false
}

func (s *scanner) examineServiceCall(one *site, service kubeapi.Service, request model.Request, call flow.Expr) {
	if service.Argument >= len(arguments(call)) {
		one.addUnresolved(request, nil, "its arguments are the results of another call")
		return
	}
	subject := call.With(arguments(call)[service.Argument])
	subjects := s.Eval(subject)
	switch service.Subject {
	case kubeapi.AnObject:
		// An older builder's Watches takes a source, which is a site of its own.
		if one.isLookalike = one.name == "Watches" && s.isSource(subject.Type()); one.isLookalike {
			return
		}
		if isBuilderCall(one) || kubeapi.BuildsController(s.Named(one.at)) {
			one.watches = append(one.watches, ControllerWatch{call, subject})
		}
		s.addWatchRequests(one, request, s.resolveWatchCaches(one, call), subjects, s.evalKinds)
	case kubeapi.AKind:
		if s.Named(one.at).Method {
			s.addWatchRequests(one, request, s.resolveWatchCaches(one, call), subjects, s.AsGVK)
		} else {
			s.addListWatchRequests(one, request, call, subjects.FlatMap(s.AsGVK))
		}
	case kubeapi.APlural:
		s.addListWatchRequests(one, request, call, s.evalRESTResources(one.at, s.Argument(call, 0), subjects))
	case kubeapi.ALock:
		s.addTypedLockRequests(one, request, s.evalConstructedLock(call))
	case kubeapi.AManager:
		one.guard = s.newElectionGuard(subject.Type())
		s.addElectionRequests(one, request, subjects)
	default:
	}
}

// isSource reports whether t is known not to be the type of an object. That of a package which could not be read may be one.
func (s *scanner) isSource(t types.Type) bool {
	if named := goload.NamedOf(t); named != nil && named.Obj().Pkg() != nil && s.Universe.PackageOf(named.Obj()).Missing != "" {
		return flow.InPackage(t, kubeapi.SourcePackage)
	}
	kind, _, _ := types.LookupFieldOrMethod(t, true, nil, "GetObjectKind")
	return kind == nil && !flow.IsTypeParameter(t) && flow.Deref(t) != types.Typ[types.Invalid]
}

// resolveWatchCaches returns the caches in which a call or a literal of controller-runtime starts an informer.
func (s *scanner) resolveWatchCaches(one *site, at flow.Expr) flow.Set {
	const method = "GetInformer"
	managerCaches := func(manager flow.Identity) flow.Set { return s.resolveManagerCaches(manager, method, 0) }
	call, isCall := at.Node.(*ast.CallExpr)
	switch callee := s.Named(one.at); {
	case !isCall:
		// The manager injects its cache into a source.Kind literal.
		return s.resolveManagers(flow.Expr{}).Expand(managerCaches)
	case isBuilderCall(one):
		return s.resolveBuilderManagers(receiverOf(at)).Expand(managerCaches)
	case callee.Method:
		return s.resolveClients(s.evalReceivers(one, at), one.name)
	}
	index := slices.IndexFunc(call.Args, func(argument ast.Expr) bool { return !kubeapi.MayBeObject(at.With(argument).Type()) })
	return s.resolveClients(s.Argument(at, max(index, 0)), method)
}

// addWatchRequests adds the informer of each of subjects, whose kinds evalKinds returns, in each of caches that can occur with it.
func (s *scanner) addWatchRequests(one *site, request model.Request, caches, subjects flow.Set, evalKinds func(flow.Identity) flow.Set) {
	if len(caches) == 0 || len(subjects) == 0 {
		one.addMissingValue(request)
	}
	flow.Pair(caches, subjects, func(cache, subject flow.Value) {
		// The platform calls a wrapper's GetInformer with a subject that the wrapper's own calls may not show.
		isCalledDirectly := s.Named(one.at).Method && !isBuilderCall(one)
		if isAbsent(cache.Identity) && (cache.Class != wrapperMethod || isCalledDirectly) {
			one.addAbsentValue(cache)
			return
		}
		unwrapped := unwrapClient(cache.Identity)
		if unwrapped.base.Class != runtimeCache {
			unwrapped.base = flow.Identity{Class: runtimeCache}
		}
		subject.Trail = subject.Trail.Given(cache.Trail)
		first := len(one.requests)
		s.addInformerRequests(one, request, []flow.Identity{unwrapped.base}, flow.Set{subject}.FlatMap(evalKinds))
		for i := first; i < len(one.requests); i++ {
			one.requests[i].object = subject
		}
	})
}

// addListWatchRequests serves client-go's constructors of an informer or a ListWatch. Each takes a client, a resource and a namespace,
// and last a field selector or a function that changes the list options.
func (s *scanner) addListWatchRequests(one *site, request model.Request, call flow.Expr, kinds flow.Set) {
	const namespaceIndex = 2
	last := len(arguments(call)) - 1
	listScope := s.evalScope(func() (result scope) {
		if last <= namespaceIndex {
			return result
		}
		if one.name == "NewListWatchFromClient" {
			result = s.evalSelectorScope(s.Argument(call, last))
		} else {
			result = s.evalTweakScope(s.Argument(call, last))
		}
		return result.withNamespaces(s.evalNamespaces(s.Argument(call, namespaceIndex)))
	})
	s.addScopedRequests(one, request, listScope, s.applyIdentity(flow.Lost(call, ""), kinds))
}

func newResourceValues(resources ...schema.GroupResource) (values flow.Set) {
	for _, resource := range resources {
		values = append(values, flow.Value{Identity: kubeapi.ResourceValue(resource)})
	}
	return values
}
