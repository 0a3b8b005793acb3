package callscan

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

const scalePackage = kubeapi.ClientGo + "/scale"

// untypedPackages hold the clients that are passed their resource.
var untypedPackages = []string{kubeapi.ClientGo + "/dynamic", kubeapi.ClientGo + "/metadata", scalePackage}

// isTypedCall recognises a method of a clientset, also behind an interface that copies it.
func (s *scanner) isTypedCall(callee flow.Callee) bool {
	operation, _ := kubeapi.OperationOf(callee.Name)
	if operation.Clients&kubeapi.Typed == 0 || !callee.Method {
		return false
	}
	if s.isClientMethod(callee) {
		return true
	}
	signature := callee.Object.(*types.Func).Signature()
	if !types.IsInterface(signature.Recv().Type()) || callee.Platform {
		return false
	}
	_, servesObjects := kubeapi.ServedType(signature.Recv().Type()).(*types.Named)
	watch, _, _ := types.LookupFieldOrMethod(signature.Recv().Type(), true, nil, "Watch")
	return servesObjects && watch != nil || slices.ContainsFunc(slices.Collect(signature.Params().Variables()), isOptionsParameter)
}

func isOptionsParameter(parameter *types.Var) bool {
	t := parameter.Type()
	return (flow.InPackage(t, kubeapi.MetaV1) || flow.InPackage(t, "k8s.io/api/core/v1")) &&
		strings.HasSuffix(goload.NamedOf(t).Obj().Name(), "Options")
}

// isClientMethod reports whether callee is declared by a generated, dynamic, metadata or scale client.
func (s *scanner) isClientMethod(callee flow.Callee) bool {
	return slices.Contains(untypedPackages, callee.Package) || callee.Package == gentypePackage ||
		callee.Object != nil && s.IsTypedClient(s.Universe.PackageOf(callee.Object))
}

// examineTypedCall analyses a call of a generated, dynamic, metadata or scale client.
func (s *scanner) examineTypedCall(one *site) {
	operation, _ := kubeapi.OperationOf(one.name)
	request := newRequest(model.Sent, one.name, operation.Verbs...)
	request.Subresource = operation.Subresource
	if generated := s.readGeneratedMethod(getReceiverType(one), one.name); generated.verb != "" {
		request.Verbs, request.Subresource = []string{generated.verb}, generated.subresource
	}
	if call := flow.EnclosingCall(flow.Qualified(one.at)); call.Node != nil {
		one.calls = []flow.Expr{call}
	} else {
		calls := s.CallsThrough(one.at)
		// The resource is that of the receiver, so it is also known for a method value whose calls are not.
		if one.calls = calls.Sites; len(calls.Sites) == 0 || len(calls.Escapes) > 0 {
			kinds := s.evalTypedResources(one, flow.Expr{})
			s.addRequests(one, request, kinds)
			if operation.Writes() {
				one.writes = append(one.writes, write{kinds: kinds, payload: flow.Lost(one.at, "passed by unread code"), scope: &scope{}})
			}
		}
	}
	for _, call := range one.calls {
		sent := request
		sent.Verbs = s.applyWatchOption(request.Verbs, call)
		s.addTypedRequests(one, call, sent)
	}
}

func getReceiverType(one *site) types.Type {
	return one.at.With(flow.Qualified(one.at).Node.(*ast.SelectorExpr).X).Type()
}

func (s *scanner) addTypedRequests(one *site, call flow.Expr, request model.Request) {
	kinds := s.evalTypedResources(one, call)
	if len(kinds) > 0 && !slices.ContainsFunc(kinds, func(kind flow.Value) bool { return kind.Class != missingMethod }) {
		one.isLookalike = len(one.calls) == 1
	}
	subresources, complete := s.evalSubresources(one, call, request.Subresource)
	if !complete {
		one.addUnresolved(request, nil, "its subresource is known only at run time")
	}
	var sc scope
	isSent := slices.ContainsFunc(kinds, func(kind flow.Value) bool { return !isAbsent(kind.Identity) })
	if isSent {
		sc = s.evalScope(func() scope { return s.evalTypedScope(one, call, request.Verbs[0]) })
	}
	for _, request.Subresource = range subresources {
		s.addScopedRequests(one, request, sc, kinds)
	}
	if !isSent || !slices.Contains(writeVerbs, request.Verbs[0]) {
		return
	}
	isApply := strings.HasPrefix(one.name, "Apply") || request.Verbs[0] == "patch" && s.Applies(call)
	if isApply && slices.Contains(subresources, "") {
		s.addScopedRequests(one, newRequest(model.Sent, applyCreates, "create"), sc.forApply(), kinds)
	}
	payload := findArgument(call, flow.IsBytes)
	if payload.Node == nil {
		payload = kubeapi.ObjectArgument(call)
	}
	if payload.Node != nil {
		one.writes = append(one.writes, write{
			call: call, kinds: kinds, payload: s.Eval(payload), scope: &sc, isPatch: request.Verbs[0] == "patch" && !isApply,
		})
	}
}

// findArgument returns the first argument of call whose type matches. Its Node is nil if there is none.
func findArgument(call flow.Expr, matches func(types.Type) bool) flow.Expr {
	for _, node := range arguments(call) {
		if matches(call.With(node).Type()) {
			return call.With(node)
		}
	}
	return flow.Expr{}
}

func findSignature(call flow.Expr) *types.Signature {
	signature, _ := call.With(call.Node.(*ast.CallExpr).Fun).Type().Underlying().(*types.Signature)
	return signature
}

// listStringParameters returns the indices of the parameters of call that have the type string.
func listStringParameters(call flow.Expr) (indices []int) {
	if signature := findSignature(call); signature != nil {
		for index := range min(signature.Params().Len(), len(arguments(call))) {
			if types.Identical(signature.Params().At(index).Type(), types.Typ[types.String]) {
				indices = append(indices, index)
			}
		}
	}
	return indices
}

// evalStringArgument returns the values of the only parameter of call that has the type string, or else an unknown value.
func (s *scanner) evalStringArgument(call flow.Expr) flow.Set {
	if indices := listStringParameters(call); len(indices) == 1 {
		return s.Argument(call, indices[0])
	}
	return flow.Lost(call, "in an argument that is not followed")
}

// evalSubresources returns the subresources that the variadic arguments of call name. The empty one is the object itself.
func (s *scanner) evalSubresources(one *site, call flow.Expr, fixed string) (names []string, complete bool) {
	if s.Named(one.at).Package == scalePackage {
		return []string{"scale"}, true
	}
	signature := findSignature(call)
	if fixed != "" || signature == nil || !signature.Variadic() {
		return []string{fixed}, true
	}
	last := signature.Params().Len() - 1
	if list, ok := signature.Params().At(last).Type().(*types.Slice); !ok || !flow.IsBasic(list.Elem()) {
		return []string{""}, true
	}
	complete = true
	for _, path := range s.evalVariadicPath(call, last) {
		name, _, _ := strings.Cut(strings.TrimLeft(s.AsText(path.Identity).Text, "/"), "/")
		if strings.Contains(name, flow.Hole) {
			complete = false
		} else if !path.IsNone() {
			names = append(names, name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), complete
}

// evalTypedResources returns the kinds or resources of the clients on which the method of a site is called.
func (s *scanner) evalTypedResources(one *site, call flow.Expr) flow.Set {
	callee := s.Named(one.at)
	var static flow.Set
	switch operation, _ := kubeapi.OperationOf(one.name); {
	case operation.Subresource == kubeapi.Eviction && s.readGeneratedMethod(getReceiverType(one), one.name).verb == "":
		static = flow.Single(kubeapi.ResourceValue(schema.GroupResource{Resource: "pods"}))
	case callee.Package == scalePackage && call.Node != nil:
		static = s.Argument(call, 1).FlatMap(s.AsGVK)
	default:
		static = s.findClientResource(getReceiverType(one), one.name)
	}
	isStatic := static != nil && (callee.Platform || s.isClientMethod(callee))
	if isStatic && !s.hasForeign() {
		return static
	}
	return s.findImplementations(s.evalReceivers(one, call), one.name).Expand(func(client flow.Identity) flow.Set {
		kinds := static
		switch {
		case isStatic:
		case isAbsent(client):
			return flow.Single(client)
		default:
			if kinds = s.evalClientResources(client, one.name, 0); static != nil && kinds.Has(flow.Unknown) {
				kinds = static
			}
		}
		return s.applyIdentity(flow.Single(client), kinds)
	})
}

// evalClientResources returns what a method of one client addresses.
func (s *scanner) evalClientResources(client flow.Identity, method string, depth int) flow.Set {
	if client.Type != nil {
		if kind := s.findClientResource(client.Type, method); kind != nil {
			return kind
		}
	}
	if client.At.Node == nil || isAbsent(client) {
		return flow.Single(client)
	}
	if kind := s.findClientResource(client.At.Type(), method); kind != nil {
		return kind
	}
	switch name, receiver := s.Callee(client.At).Name, receiverOf(client.At); {
	case receiver.Node == nil || depth > maxWrappers:
	case name == "Resource" && len(arguments(client.At)) == 1:
		return s.Argument(client.At, 0).FlatMap(s.AsGVK)
	case name == "Namespace":
		return s.findImplementations(s.Eval(receiver), name).Expand(func(inner flow.Identity) flow.Set {
			return s.evalClientResources(inner, method, depth+1)
		})
	}
	return flow.Single(flow.Identity{Class: flow.Unknown, At: client.At, Text: client.Text})
}

// evalTypedScope returns the scope of a call of a typed client that sends verb.
func (s *scanner) evalTypedScope(one *site, call flow.Expr, verb string) scope {
	// These methods take the namespace from the object, and not from the client.
	if strings.Contains(one.name, "WithEventNamespace") || strings.HasPrefix(one.name, "Evict") || strings.HasPrefix(one.name, "Search") {
		return scope{}
	}
	namespaces := s.evalClientNamespaces(one, call)
	if verb == "list" || verb == "watch" || verb == "deletecollection" {
		selectors := flow.Lost(call, "in options that are not followed")
		if options := findArgument(call, func(t types.Type) bool { return hasField(t, "FieldSelector") }); options.Node != nil {
			selectors = s.Fields(s.Eval(options), "FieldSelector")
		}
		return s.evalSelectorScope(selectors).withNamespaces(s.evalNamespaces(namespaces))
	}
	sc := scope{namespaces: s.evalObjectNamespaces(namespaces)}
	switch object := kubeapi.ObjectArgument(call); {
	case len(listStringParameters(call)) > 0:
		sc.names = s.evalNames(s.evalStringArgument(call))
	case object.Node != nil && verb != "create":
		sc.names = s.evalObjectScope(s.Eval(object)).names
	}
	return sc
}

// evalClientNamespaces returns the strings from which the receivers of a call have their namespace.
func (s *scanner) evalClientNamespaces(one *site, call flow.Expr) flow.Set {
	// The usual chain of calls is read without tracing the clientset.
	selector := flow.Qualified(one.at).Node.(*ast.SelectorExpr)
	if getter := s.Definition(one.at.With(selector.X)); s.isClientMethod(s.Callee(getter)) {
		return s.evalGetterNamespaces(getter)
	}
	return s.evalReceivers(one, call).FlatMap(s.Origins).Expand(func(client flow.Identity) flow.Set {
		if client.IsNone() || client.Class == flow.Unset {
			return nil
		}
		if getter := findEntryCall(client, s.IsTypedClient); s.isClientMethod(s.Callee(getter)) {
			return s.evalGetterNamespaces(getter)
		}
		return flow.Lost(call, "in a client that is not followed")
	})
}

// evalGetterNamespaces returns the namespace of the client that a call such as Pods(namespace) or Resource(resource) returns.
func (s *scanner) evalGetterNamespaces(getter flow.Expr) flow.Set {
	if s.Callee(getter).Method && len(listStringParameters(getter)) == 0 {
		return flow.Literally("")
	}
	return s.evalStringArgument(getter)
}
