package callscan

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// decorators return a client that sends what their first argument does.
var decorators = []string{"NewDryRunClient", "WithFieldOwner", "WithFieldValidation", "NewClient"}

// clientSources are the functions and methods, other than New, that return a client or a cache.
var clientSources = []string{"GetClient", "GetAPIReader", "GetCache", "GetFieldIndexer", "NewWithWatch", "NewDelegatingClient"}

// isUnknownClient reports whether v is a client of unknown origin.
func isUnknownClient(v flow.Identity) bool {
	return v.Class == runtimeClient && v.At.Node == nil && v.Of == nil
}

// resolveClients returns the clients and caches that serve a call of method on receivers. See [isAbsent] for those that send nothing.
func (s *scanner) resolveClients(receivers flow.Set, method string) flow.Set {
	return s.resolveClientsAt(receivers, method, 0)
}

func (s *scanner) resolveClientsAt(receivers flow.Set, method string, depth int) flow.Set {
	unknownClient := flow.Single(flow.Identity{Class: runtimeClient})
	values := s.findImplementations(receivers, method)
	// A client that is only ever zero is set by code that is not followed, as by the injection of older managers.
	if !slices.ContainsFunc(values, func(v flow.Value) bool { return v.Class != flow.Unset }) || depth > maxWrappers {
		return s.applyIdentity(flow.Single(flow.Identity{Class: flow.Unknown}), unknownClient)
	}
	return values.Expand(func(v flow.Identity) flow.Set {
		callee := s.Callee(v.At)
		isDecorator := project.Inside(callee.Package, kubeapi.ClientPackage) && !callee.Method
		switch {
		case isAbsent(v):
			return flow.Single(v)
		case (callee.Name == "Status" || callee.Name == "SubResource") && receiverOf(v.At).Node != nil:
			return s.resolveSubresourceClients(s.Eval(receiverOf(v.At)), s.evalSubresourceNames(v.At), callee.Name, depth)
		case project.Inside(callee.Package, kubeapi.ClientPackage+"/fake"):
			return flow.Single(flow.Identity{Class: fakeClient})
		case isDecorator && slices.Contains(decorators, callee.Name):
			return s.resolveClientsAt(s.Argument(v.At, 0), method, depth+1)
		case isDecorator && callee.Name == "NewNamespacedClient":
			return s.wrapClients(s.resolveClientsAt(s.Argument(v.At, 0), method, depth+1), flow.Identity{Class: namespacedClient, At: v.At})
		case s.isClientSource(v.At):
			return s.applyIdentity(flow.Single(v), s.resolveClientSource(v.At, method, depth))
		}
		if caches := s.resolveCallbackCaches(v, method, depth); caches != nil {
			return caches
		}
		return s.applyIdentity(flow.Single(v), unknownClient)
	})
}

func (s *scanner) isClientSource(call flow.Expr) bool {
	callee := s.Callee(call)
	return callee.Is(kubeapi.ClientPackage, "New") || callee.Is(kubeapi.CachePackage, "New") ||
		slices.Contains(clientSources, callee.Name) && project.Inside(callee.Package, kubeapi.ControllerRuntime)
}

// resolveClientSource returns what a call for which isClientSource is true returns.
func (s *scanner) resolveClientSource(call flow.Expr, method string, depth int) flow.Set {
	switch callee := s.Callee(call); {
	case callee.Name == "GetClient":
		return s.resolveManagers(receiverOf(call)).Expand(func(manager flow.Identity) flow.Set {
			return s.resolveManagerClients(manager, method, depth)
		})
	case callee.Name == "GetCache" || callee.Name == "GetFieldIndexer":
		return s.resolveManagers(receiverOf(call)).Expand(func(manager flow.Identity) flow.Set {
			return s.resolveManagerCaches(manager, method, depth)
		})
	case callee.Package == kubeapi.CachePackage:
		return flow.Single(flow.Identity{Class: runtimeCache, At: call})
	}
	return flow.Single(flow.Identity{Class: runtimeClient, At: call})
}

// resolveCallbackCaches returns the caches that managers pass to a NewClient function, if v is its cache or its options.
func (s *scanner) resolveCallbackCaches(v flow.Identity, method string, depth int) (caches flow.Set) {
	if !flow.Is[*ast.Ident](v.At.Node) || !isCacheType(v.At.Type()) && !flow.IsType(v.At.Type(), kubeapi.ClientPackage, "Options") {
		return nil
	}
	for _, manager := range s.findCallbackManagers(v) {
		caches = append(caches, s.resolveManagerCaches(flow.Identity{Class: runtimeManager, At: manager}, method, depth)...)
	}
	return caches
}

func isCacheType(t types.Type) bool {
	named := goload.NamedOf(t)
	return named != nil && named.Obj().Pkg() != nil && project.Inside(named.Obj().Pkg().Path(), kubeapi.CachePackage)
}

// wrapClients returns a copy of wrapper around each of clients that sends requests.
func (s *scanner) wrapClients(clients flow.Set, wrapper flow.Identity) flow.Set {
	return clients.Expand(func(client flow.Identity) flow.Set {
		if isAbsent(client) {
			return flow.Single(client)
		}
		wrapper.Of = s.Intern(client)
		return flow.Single(wrapper)
	})
}

// evalSubresourceNames returns the names that a call of Status or SubResource selects. An unknown one is [flow.Hole].
func (s *scanner) evalSubresourceNames(call flow.Expr) []string {
	if len(arguments(call)) == 0 {
		return []string{"status"}
	}
	names, complete := s.evalStrings(s.Argument(call, 0))
	if !complete || len(names) == 0 {
		return append(names, flow.Hole)
	}
	return names
}

// resolveSubresourceClients returns what method, which is Status or SubResource, returns on parents for each of names.
func (s *scanner) resolveSubresourceClients(parents flow.Set, names []string, method string, depth int) (clients flow.Set) {
	resolved := s.resolveClientsAt(parents, method, depth+1).Expand(func(parent flow.Identity) flow.Set {
		// Where this is asked, the result of a wrapper's own method was not followed. It most often forwards the request.
		// The method is missing if no analysed code names it, since it is then pruned from its interface.
		if parent.Class == wrapperMethod || parent.Class == missingMethod {
			parent = flow.Identity{Class: runtimeClient}
		}
		return flow.Single(parent)
	})
	for _, name := range names {
		clients = append(clients, s.wrapClients(resolved, flow.Identity{Class: subresourceClient, Text: name})...)
	}
	return clients
}

// applyReceiverType narrows the clients of unknown origin by the interface through which a site calls them.
func (s *scanner) applyReceiverType(one *site, clients flow.Set) flow.Set {
	selector, isSelector := flow.Qualified(one.at).Node.(*ast.SelectorExpr)
	switch {
	case !isSelector:
		return clients
	case isCacheType(one.at.With(selector.X).Type()):
		return clients.Expand(asCache)
	case !isSubresourceMethod(s.Named(one.at)):
		return clients
	}
	return clients.Expand(func(client flow.Identity) (narrowed flow.Set) {
		if !isUnknownClient(client) {
			return flow.Single(client)
		}
		for _, name := range s.subresourceNames() {
			narrowed = append(narrowed, s.wrapClients(flow.Single(client), flow.Identity{Class: subresourceClient, Text: name})...)
		}
		return narrowed
	})
}

// isSubresourceMethod recognises a method of controller-runtime's subresource interfaces, or of a copy of one.
func isSubresourceMethod(callee flow.Callee) bool {
	if callee.Package == kubeapi.ClientPackage {
		return strings.HasPrefix(callee.Receiver, "Status") || strings.HasPrefix(callee.Receiver, "SubResource")
	}
	method, isFunction := callee.Object.(*types.Func)
	if !isFunction || !method.Signature().Variadic() {
		return false
	}
	parameters := method.Signature().Params()
	options, _ := parameters.At(parameters.Len() - 1).Type().(*types.Slice)
	return options != nil && flow.InPackage(options.Elem(), kubeapi.ClientPackage) &&
		strings.HasPrefix(goload.NamedOf(options.Elem()).Obj().Name(), "SubResource")
}

// findSubresourceNames returns the subresources for which the source can have a client. An unknown one is [flow.Hole].
func (s *scanner) findSubresourceNames() []string {
	names := []string{"status"}
	for method := range s.SearchNames("SubResource") {
		if s.Named(method).Package != kubeapi.ClientPackage {
			continue
		}
		if call := callOf(flow.Qualified(method)); call.Node == nil {
			names = append(names, flow.Hole)
		} else if !flow.Is[*ast.SelectorExpr](parentOf(call).Node) {
			names = append(names, s.evalSubresourceNames(call)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// findClientSources returns the calls whose result a client of unknown origin can be.
func (s *scanner) findClientSources() (sources []flow.Expr) {
	constructors := map[string][]string{"New": {kubeapi.ClientPackage, kubeapi.CachePackage}}
	decls := s.Universe.Matching(func(decl *goload.Decl) bool { return decl.Mentions(clientSources...) || s.usesAny(decl, constructors) })
	for call := range s.SearchWhere(decls, s.isClientSource) {
		if s.Callee(call).Name != "GetFieldIndexer" && !s.isConsumedAtOnce(call) {
			sources = append(sources, call)
		}
	}
	return sources
}

// isConsumedAtOnce reports whether the result of call is only the receiver of a read, or the cache of a watch.
func (s *scanner) isConsumedAtOnce(call flow.Expr) bool {
	parent := parentOf(call)
	if selector, isSelector := parent.Node.(*ast.SelectorExpr); isSelector {
		return callOf(parent).Node != nil && (isCacheType(call.Type()) || selector.Sel.Name == "Get" || selector.Sel.Name == "List")
	}
	return s.Callee(parent).Package == kubeapi.SourcePackage
}
