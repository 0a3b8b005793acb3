package callscan

import (
	"go/types"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// restMethods start a request that is built by hand.
var restMethods = []string{"Get", "Post", "Put", "Patch", "Delete", "Verb", "NewRequest", "NewRequestWithClient"}

// These stand in a path for the parts that are evaluated apart from it.
const (
	groupPlaceholder     = flow.Hole + "group"
	namespacePlaceholder = flow.Hole + "namespace"
	namePlaceholder      = flow.Hole + "name"
)

func isRESTCall(callee flow.Callee) bool {
	signature := callee.Object.(*types.Func).Signature()
	returnsRequest := signature.Results().Len() == 1 && isRequest(signature.Results().At(0).Type())
	return returnsRequest && slices.Contains(restMethods, callee.Name) && callee.Receiver != "Request" &&
		(callee.Platform || callee.Method && types.IsInterface(signature.Recv().Type()))
}

func isRequest(t types.Type) bool { return flow.IsType(t, kubeapi.RESTPackage, "Request") }

// examineRESTCall analyses a request that is built by hand.
func (s *scanner) examineRESTCall(one *site) {
	s.forEachCall(one, model.Request{}, func(call flow.Expr) {
		b := s.newRequestBuilder(call)
		if b.isCompletedElsewhere() {
			one.addUnresolved(model.Request{}, nil, "the request is completed by code that is not followed")
			return
		}
		methods, complete := b.evalMethods()
		if !complete {
			one.addUnresolved(model.Request{}, nil, "its HTTP method is known only at run time")
		}
		clients := s.evalReceivers(one, call)
		if !s.Named(one.at).Method {
			clients = s.Argument(call, 0)
		}
		for _, path := range b.evalPaths() {
			if isAbsent(path.Identity) {
				one.addAbsentValue(path)
				continue
			}
			for _, method := range methods {
				b.addPathRequests(one, selectCompatible(clients, path), method, path)
			}
		}
	})
}

// selectCompatible returns the clients that can occur in one run with path, or all of them if none is seen to.
func selectCompatible(clients flow.Set, path flow.Value) flow.Set {
	compatible := slices.DeleteFunc(slices.Clone(clients), func(client flow.Value) bool { return !flow.Compatible(client.Trail, path.Trail) })
	if len(compatible) == 0 {
		return clients
	}
	return compatible
}

// evalMethods returns the HTTP methods of the request. One that only gives its URL to a stream is sent as the stream is.
func (b *requestBuilder) evalMethods() (methods []string, complete bool) {
	switch callee, streamed := b.Callee(b.start), b.findStreamMethods(b.calls["URL"]); {
	case streamed != nil:
		return streamed, true
	case b.hasCall("Verb"):
		methods, complete = b.evalStrings(b.evalArguments("Verb"))
	case callee.Name == "Verb":
		methods, complete = b.evalStrings(b.Argument(b.start, 0))
	case callee.Method && slices.Contains(restMethods, callee.Name):
		methods, complete = []string{callee.Name}, true
	}
	for i := range methods {
		methods[i] = strings.ToUpper(methods[i])
	}
	return methods, complete
}

var (
	// webSockets open their connection with a GET, and spdyStreams with the method that they are passed.
	webSockets  = []string{"NewWebSocketExecutor", "NewWebSocketExecutorForProtocols", "NewSPDYOverWebsocketDialer"}
	spdyStreams = []string{"NewSPDYExecutor", "NewSPDYExecutorForTransports", "NewSPDYExecutorForProtocols", "NewDialer"}
)

// findStreamMethods returns the HTTP methods of the streams that are passed the result of one of the calls urls.
func (s *scanner) findStreamMethods(urls []flow.Expr) (methods []string) {
	if len(urls) == 0 {
		return nil
	}
	isURL := func(v flow.Value) bool {
		return slices.ContainsFunc(urls, func(call flow.Expr) bool { return call.Node == v.At.Node })
	}
	for name := range s.SearchNames(slices.Concat(webSockets, spdyStreams)...) {
		call := flow.EnclosingCall(flow.Qualified(name))
		if call.Node == nil || !project.Inside(s.Named(name).Package, kubeapi.ClientGo) {
			continue
		}
		passed := s.Arguments(call, 0).FlatMap(s.Origins).Expand(func(v flow.Identity) flow.Set {
			if s.Callee(v.At).Name == "String" && receiverOf(v.At).Node != nil {
				return s.Eval(receiverOf(v.At)).FlatMap(s.Origins)
			}
			return flow.Single(v)
		})
		switch {
		case !slices.ContainsFunc(passed, isURL):
		case slices.Contains(webSockets, s.Callee(call).Name):
			methods = append(methods, "GET")
		default:
			constants, complete := s.evalStrings(s.evalStringArgument(call))
			if methods = append(methods, constants...); !complete || len(constants) == 0 {
				methods = append(methods, "GET", "POST")
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(methods)))
}

// evalPaths returns the paths, with their queries, that Request.URL can compose.
func (b *requestBuilder) evalPaths() flow.Set {
	paths := flow.Literally("/apis/" + groupPlaceholder + "/version")
	if b.hasCall("AbsPath", "RequestURI") {
		paths = b.evalArguments("RequestURI")
		for _, call := range b.calls["AbsPath"] {
			paths = append(paths, b.evalVariadicPath(call, 0)...)
		}
	}
	paths = b.joinPaths(paths, b.evalSegments("Prefix"))
	if b.hasCall("Namespace", "NamespaceIfScoped") {
		paths = b.joinPaths(paths, flow.Literally("namespaces/"+namespacePlaceholder))
	}
	if b.hasCall("Resource") {
		paths = b.joinPaths(paths, lowerResources(b.evalArguments("Resource")))
	}
	if b.hasCall("Name") {
		names := flow.Literally(namePlaceholder)
		if b.isOptional("Name") && !b.hasCall("SubResource") {
			names = append(names, flow.Literally("")...)
		}
		paths = b.joinPaths(paths, names)
	}
	return b.joinPaths(b.joinPaths(paths, b.evalSegments("SubResource")), b.evalSegments("Suffix"))
}

// lowerResources converts the resources that a rest.Request is given to lower case, as it does when it composes its URL.
func lowerResources(resources flow.Set) flow.Set {
	return resources.FlatMap(func(resource flow.Identity) flow.Set {
		if resource.Class == flow.Text && !kubeapi.IsMappedPlural(resource.Text) {
			resource.Text = strings.ToLower(resource.Text)
		}
		return flow.Single(resource)
	})
}

// evalRESTResources returns the resources that some REST clients address when they are given the plurals resources.
func (s *scanner) evalRESTResources(at flow.Expr, clients, resources flow.Set) flow.Set {
	return s.WithResource(s.evalClientGroups(at, clients), lowerResources(resources))
}

func (b *requestBuilder) addPathRequests(one *site, clients flow.Set, method string, path flow.Value) {
	text, rawQuery, _ := strings.Cut(path.Text, "?")
	query, _ := url.ParseQuery(strings.TrimRight(rawQuery, "/")) // The server also ignores the parameters that it cannot parse.
	info := parseRequestInfo(method, text)
	request := newRequest(model.Sent, "a "+method+" request", info.verb)
	switch {
	case info.isResource && info.verb == "":
		one.addUnresolved(model.Request{}, path.Trail, "the server has no verb for the HTTP method "+method)
	case info.isResource:
		b.addResourceRequests(one, clients, request, info, query, path.Trail)
	case info.isPublic():
		shownPath, _, _ := strings.Cut(info.path, flow.Hole)
		one.addProof(model.ProofOpenToAll, path.Trail, "every authenticated account may read "+shownPath)
	case strings.Contains(info.path, groupPlaceholder):
		one.addUnresolved(model.Request{}, path.Trail, "no resource or path is seen to be set")
	case strings.Contains(info.path, flow.Hole):
		one.addUnresolved(model.Request{Verbs: listPossibleVerbs(method)}, path.Trail, "its path is known only at run time")
	default:
		request.URL = info.path
		for _, identity := range b.applyIdentity(clients, flow.Set{path}) {
			if isAbsent(identity.Identity) {
				one.addAbsentValue(identity)
			} else {
				one.addRequest(request, identity.Trail)
			}
		}
	}
}

// listPossibleVerbs returns the verbs that an HTTP method can have on an unknown path.
func listPossibleVerbs(method string) []string {
	switch verb := resourceVerbs[method]; verb {
	case "":
		return nil
	case "get":
		return []string{verb, "list", "watch"}
	case "delete":
		return []string{verb, "deletecollection"}
	default:
		return []string{verb}
	}
}

func (b *requestBuilder) addResourceRequests(
	one *site, clients flow.Set, request model.Request, info requestInfo, query url.Values, trail *flow.Trail,
) {
	if info.verb == "list" {
		request.Verbs = b.evalListVerbs(query)
	}
	if strings.Contains(info.subresource, flow.Hole) {
		one.addUnresolved(request, trail, "its subresource is known only at run time")
		return
	}
	request.Subresource = info.subresource
	groups := flow.Single(kubeapi.ResourceValue(schema.GroupResource{Group: info.group}))
	if info.group == groupPlaceholder {
		groups = b.evalClientGroups(one.at, clients)
	}
	kinds := b.applyIdentity(clients, b.WithResource(groups, flow.Set{{Class: flow.Text, Text: info.resource, Trail: trail}}))
	sc := b.evalScope(func() scope { return b.evalPathScope(info, query) })
	b.addScopedRequests(one, request, sc, kinds)
	isApply := info.verb == "patch" && b.isApply()
	if isApply && info.subresource == "" {
		b.addScopedRequests(one, newRequest(model.Sent, applyCreates, "create"), sc.forApply(), kinds)
	}
	if slices.Contains(writeVerbs, info.verb) {
		one.writes = append(one.writes, write{
			call: b.start, kinds: kinds, payload: b.evalArguments("Body"), scope: &sc, isPatch: info.verb == "patch" && !isApply,
		})
	}
}

// evalListVerbs tells by the parameter watch whether a GET of a collection is a list, a watch, or either.
func (b *requestBuilder) evalListVerbs(query url.Values) []string {
	values := b.evalParameter("watch", "Watch")
	if query.Has("watch") {
		values = append(values, flow.Literally(query.Get("watch"))...)
	}
	lists, watches := len(values) == 0, false
	for _, v := range values {
		switch text := strings.ToLower(b.AsText(v.Identity).Text); {
		case v.Class == flow.Bool:
			lists, watches = lists || !v.Truth, watches || v.Truth
		case isAbsent(v.Identity) || text == "false" || text == "0":
			lists = true
		case strings.Contains(text, flow.Hole):
			// The response to a watch can only be read as a stream.
			lists, watches = true, watches || b.hasCall("Stream", "URL")
		default:
			watches = true
		}
	}
	if b.hasCall("Watch") {
		lists, watches = lists && b.hasCall("Do", "DoRaw", "Stream"), true
	}
	switch {
	case lists && watches:
		return kubeapi.WatchVerbs
	case watches:
		return []string{"watch"}
	}
	return []string{"list"}
}

func (b *requestBuilder) evalPathScope(info requestInfo, query url.Values) scope {
	namespaces, names := flow.Literally(info.namespace), flow.Literally(info.name)
	if info.namespace == namespacePlaceholder {
		namespaces = b.evalArguments("Namespace")
		if b.hasCall("NamespaceIfScoped") || b.isOptional("Namespace") {
			namespaces = flow.Literally(flow.Hole)
		}
	}
	switch info.name {
	case namePlaceholder:
		names = b.evalArguments("Name")
	case "":
		selectors := b.evalParameter("fieldSelector", "FieldSelector")
		if query.Has("fieldSelector") || len(selectors) == 0 {
			selectors = append(selectors, flow.Literally(query.Get("fieldSelector"))...)
		}
		return b.evalSelectorScope(selectors).withNamespaces(b.evalNamespaces(namespaces))
	}
	return scope{names: b.evalNames(names), namespaces: b.evalObjectNamespaces(namespaces)}
}

// isApply reports whether the content type of a PATCH can be that of a server-side apply.
func (b *requestBuilder) isApply() bool {
	return b.Applies(b.start) || slices.ContainsFunc(b.calls["SetHeader"], func(call flow.Expr) bool {
		values, _ := b.evalStrings(b.Arguments(call, 1))
		return slices.ContainsFunc(values, func(value string) bool { return strings.HasPrefix(value, "application/apply-patch+") })
	})
}

// evalClientGroups returns the API groups for which some REST clients are configured. at is where they are used.
func (s *scanner) evalClientGroups(at flow.Expr, clients flow.Set) flow.Set {
	if pkg := at.Frame.Decl().Package(); s.IsTypedClient(pkg) {
		return s.findPackageGroup(pkg)
	}
	return clients.FlatMap(s.Origins).Expand(func(client flow.Identity) flow.Set {
		switch callee := s.Callee(client.At); {
		case isAbsent(client):
			return flow.Single(client)
		case callee.Object != nil && s.IsTypedClient(s.Universe.PackageOf(callee.Object)):
			return s.findPackageGroup(s.Universe.PackageOf(callee.Object))
		case client.At.Node != nil && s.IsTypedClient(client.At.Frame.Decl().Package()):
			return s.findPackageGroup(client.At.Frame.Decl().Package())
		case callee.Name == "RESTClientForGVK":
			return s.Argument(client.At, 0).FlatMap(s.AsGVK)
		case callee.Package == kubeapi.RESTPackage && strings.Contains(callee.Name, "RESTClientFor"):
			return s.Fields(s.Argument(client.At, 0), "GroupVersion").FlatMap(s.AsGVK)
		}
		return flow.Lost(client.At, "in the group of a client that is not followed")
	})
}
