package callscan

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

const (
	applyCreates = "an apply, which creates the object if it is new"
	mayExist     = "the function has read an object before, and may only change that"
)

// clientCall is one method of controller-runtime's client, called on one client with one object.
type clientCall struct {
	site *site
	// call is that of the method itself, or of the helper that calls it.
	call   flow.Expr
	method string
	client unwrappedClient
	object flow.Value
	kinds  flow.Set
}

// examineRuntimeCall examines a call of controller-runtime's client, or of a helper that takes one.
func (s *scanner) examineRuntimeCall(one *site) {
	operation, _ := kubeapi.OperationOf(one.name)
	s.forEachCall(one, newRequest(model.Sent, one.name, operation.Verbs...), func(call flow.Expr) {
		if operation.Clients != kubeapi.Helper {
			s.examineMethod(one, call, one.name, s.applyReceiverType(one, s.resolveClients(s.evalReceivers(one, call), one.name)))
			return
		}
		clients := s.EvalHelperClients(call)
		for _, method := range kubeapi.ListHelperMethods(one.name) {
			s.examineMethod(one, call, method, s.resolveClients(clients, method))
		}
		if one.name == "CreateOrPatch" && s.maySetStatus(call) {
			s.examineMethod(one, call, "Patch", s.resolveSubresourceClients(clients, []string{"status"}, "Status", 0))
		}
	})
}

// examineMethod gives an outcome to each pair of a client and an object that can reach one call of method together.
func (s *scanner) examineMethod(one *site, call flow.Expr, method string, clients flow.Set) {
	objects := s.EvalObjects(call)
	if len(clients) == 0 || len(objects) == 0 {
		operation, _ := kubeapi.OperationOf(method)
		one.addMissingValue(newRequest(model.Sent, one.name, operation.Verbs...))
	}
	flow.Pair(clients, objects, func(client, object flow.Value) {
		if isAbsent(client.Identity) {
			one.addAbsentValue(client)
			return
		}
		unwrapped := unwrapClient(client.Identity)
		if object.Trail = object.Trail.Given(client.Trail); isUnknownClient(unwrapped.base) {
			object.Trail = client.Trail.Then(object.Trail)
		}
		if object.Class == flow.Unset {
			one.addAbsentValue(object)
			return
		}
		kinds := s.kindsOf(flow.Set{object}, method == "List" || method == "Watch")
		if len(kinds) == 0 && !object.IsFilled() {
			kinds = flow.Lost(one.at, "not seen to be set")
		}
		if len(kinds) > 0 {
			s.addCallRequests(clientCall{one, call, method, unwrapped, object, kinds})
		}
	})
}

// newRequest returns a request of the call, before its resource and its scope are known.
func (c clientCall) newRequest(cause model.Cause, reason string, verbs ...string) model.Request {
	request := newRequest(cause, reason, verbs...)
	if cause == model.Sent {
		request.Subresource = c.client.subresource
	}
	return request
}

func (s *scanner) addCallRequests(c clientCall) {
	operation, _ := kubeapi.OperationOf(c.method)
	switch {
	case strings.Contains(c.client.subresource, flow.Hole):
		c.site.addUnresolved(newRequest(model.Sent, c.site.name), nil, "its subresource is known only at run time")
		return
	case operation.Informs:
		cache := c.client.base
		if cache.Class != runtimeCache {
			cache = flow.Identity{Class: runtimeCache}
		}
		request := c.newRequest(model.Cached, "the informer behind "+c.site.name, operation.Verbs...)
		s.addInformerRequests(c.site, request, []flow.Identity{cache}, c.kinds)
		return
	case operation.Effect == kubeapi.Read && c.client.subresource == "":
		s.addReadRequests(c, operation.Verbs)
	default:
		s.addDirectRequests(c, operation)
	}
	s.addConsistencyRequests(c)
}

// addReadRequests adds the informer of a read that can be cached, and verbs for one that can be direct.
func (s *scanner) addReadRequests(c clientCall, verbs []string) {
	query := readQuery{client: c.client.base, site: c.site.at}
	query.isUnstructured, query.canBeCache = isUnstructured(c.object.Type), s.canBeCache(c.site)
	informer := c.newRequest(model.Cached, "a cached "+c.site.name, kubeapi.WatchVerbs...)
	for _, kind := range c.kinds {
		if isAbsent(kind.Identity) {
			c.site.addAbsentValue(kind)
			continue
		}
		query.kind = resolveKind(kind.Identity)
		plan := s.planRead(query, 0)
		if !plan.isDirect && plan.caches == nil {
			c.site.addProof(model.ProofOtherIdentity, kind.Trail, "the reader of its client has other credentials, or is a fake")
		}
		c.site.mayBeUncached = c.site.mayBeUncached || plan.isDirect && plan.caches != nil
		s.addInformerRequests(c.site, informer, plan.caches, flow.Set{kind})
		if plan.isDirect {
			sent := s.applyWatchOption(verbs, c.call)
			s.addScopedRequests(c.site, c.newRequest(model.Sent, c.describeDirectRead(), sent...), s.evalCallScope(c), flow.Set{kind})
		}
		if plan.isUndecided {
			reason := "its client may be cached or not, so the verbs of both are listed"
			c.site.addUnresolved(newRequest(model.Sent, c.site.name, verbs...), kind.Trail, reason)
		}
	}
}

func (c clientCall) describeDirectRead() string {
	if c.method != c.site.name {
		return c.site.name
	}
	return "an uncached " + c.site.name
}

// canBeCache reports whether the static type of a site's receiver admits a cache, which cannot write.
func (s *scanner) canBeCache(one *site) bool {
	selector, isSelector := flow.Qualified(one.at).Node.(*ast.SelectorExpr)
	if !isSelector || !s.Named(one.at).Method {
		return false
	}
	create, _, _ := types.LookupFieldOrMethod(one.at.With(selector.X).Type(), true, nil, "Create")
	return create == nil
}

func isUnstructured(t types.Type) bool {
	if t == nil {
		return false
	}
	content, _, _ := types.LookupFieldOrMethod(t, true, nil, "UnstructuredContent")
	return content != nil || flow.InPackage(t, kubeapi.Unstructured)
}

// addDirectRequests adds the requests of a call that always goes to the server.
func (s *scanner) addDirectRequests(c clientCall, operation kubeapi.Operation) {
	callScope, reason := s.evalCallScope(c), c.site.name
	if c.site.name == "CreateOrPatch" && c.client.subresource != "" {
		reason = "CreateOrPatch, whose function sets the status"
	}
	s.addScopedRequests(c.site, c.newRequest(model.Sent, reason, operation.Verbs...), callScope, c.kinds)
	if c.client.subresource == "" && (c.site.name == "Apply" || c.site.name == "Patch" && s.Applies(c.call)) {
		request := c.newRequest(model.Sent, applyCreates, "create")
		if s.readsBefore(c.call) {
			request.Condition = mayExist
		}
		s.addScopedRequests(c.site, request, callScope.forApply(), c.kinds)
	}
	if operation.Writes() {
		s.recordWrite(c.site, c.call, flow.Set{c.object})
	}
}

func (s *scanner) readsBefore(apply flow.Expr) bool {
	return slices.ContainsFunc(s.CallsIn(apply.Frame.Decl(), "Get"), func(call flow.Expr) bool {
		access, ok := s.ClusterAccess(call)
		return ok && call.Node.Pos() < apply.Node.Pos() && access.Object.Node != nil && !kubeapi.IsAPIObject(access.Object.Type())
	})
}

// addConsistencyRequests adds the informer that a client with EnableReadYourWritesConsistency waits for, also for a kind in DisableFor.
func (s *scanner) addConsistencyRequests(c clientCall) {
	waits := []string{"Update", "Patch", "Apply"}
	if c.client.subresource == "" {
		waits = append(waits, "Get", "List", "Create", "Delete")
	}
	caches := s.listConsistencyCaches(c.client.base, c.site.at)
	if caches == nil || !slices.Contains(waits, c.method) || slices.ContainsFunc(arguments(c.call), func(argument ast.Expr) bool {
		return flow.IsType(c.call.With(argument).Type(), kubeapi.ClientPackage, "disableReadYourWritesConsistency")
	}) {
		return
	}
	reason := "the informer that " + c.site.name + " waits for, with read-your-writes consistency"
	s.addInformerRequests(c.site, c.newRequest(model.Cached, reason, kubeapi.WatchVerbs...), caches, c.kinds)
	// Delete reads the object if it has no UID.
	if c.method == "Delete" {
		s.addReadRequests(c, []string{"get"})
	}
}

// kindsOf returns the kinds of some objects, or of the items of some lists.
func (s *scanner) kindsOf(objects flow.Set, lists bool) flow.Set {
	kinds := objects.FlatMap(s.evalKinds)
	if lists {
		return kinds.FlatMap(s.ItemKind)
	}
	return kinds
}
