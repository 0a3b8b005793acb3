package callscan

import (
	"go/ast"
	"go/types"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// This file decides whether a read goes to the server or to a cache, as controller-runtime's client does in shouldBypassCache.

// clientConfig holds the options of one client that decide how it reads.
type clientConfig struct {
	// readers are the clients and caches that serve the reads which do not bypass them. A zero value is no reader.
	readers flow.Set
	// disabled holds lists of the kinds that bypass the reader. The client has the union of its sets.
	disabled []flow.Set
	// cachesUnstructured is false if unstructured objects bypass the reader.
	cachesUnstructured kubeapi.Truth
	// isConsistent is EnableReadYourWritesConsistency, with which reads and writes wait for an informer of their kind.
	isConsistent kubeapi.Truth
	// isOpaque is set if code that is not analysed constructs the client.
	isOpaque bool
}

// readQuery is a read of one kind through one client.
type readQuery struct {
	client         flow.Identity
	kind           schema.GroupVersionKind
	isUnstructured bool
	// canBeCache is set if the static type of a client of unknown origin admits a cache.
	canBeCache bool
	// site is the read's call. It narrows a client of unknown origin to those of the same programs.
	site flow.Expr
}

// readPlan lists the ways that a read can take.
type readPlan struct {
	isDirect bool
	// caches are values of class [runtimeCache].
	caches []flow.Identity
	// isUndecided is set if the origin of the client is unknown, and the candidates read in different ways.
	isUndecided bool
}

func (p *readPlan) add(other readPlan) {
	p.isDirect, p.isUndecided = p.isDirect || other.isDirect, p.isUndecided || other.isUndecided
	for _, cache := range other.caches {
		if !slices.Contains(p.caches, cache) {
			p.caches = append(p.caches, cache)
		}
	}
}

// planBoth returns the plan of a read that may be direct or go to any cache.
func planBoth() readPlan {
	return readPlan{isDirect: true, caches: []flow.Identity{{Class: runtimeCache}}}
}

// planRead returns the ways that a read can take. depth counts the clients that it has already passed.
func (s *scanner) planRead(query readQuery, depth int) (plan readPlan) {
	query.client = unwrapClient(query.client).base
	switch {
	case query.client.Class == runtimeCache:
		return readPlan{caches: []flow.Identity{query.client}}
	case query.client.Class == wrapperMethod:
		plan = planBoth()
		plan.isDirect = !s.readsOnlyCaches(*query.client.Of)
		return plan
	case isUnknownClient(query.client) && depth == 0:
		return s.planUnknownRead(query)
	case query.client.Class != runtimeClient || isUnknownClient(query.client) || depth > maxWrappers:
		return planBoth()
	}
	config := s.getClientConfig(query.client)
	if config.isOpaque {
		return planBoth()
	}
	bypasses := s.evalBypass(config, query)
	plan.isDirect = bypasses != kubeapi.No
	if bypasses == kubeapi.Yes {
		return plan
	}
	for _, reader := range config.readers {
		switch query.client = reader.Identity; {
		case isZeroValue(reader):
			plan.isDirect = true
		case reader.Class == wrapperMethod || !isAbsent(reader.Identity):
			plan.add(s.planRead(query, depth+1))
		}
	}
	return plan
}

// readsOnlyCaches reports whether the Get and List methods of a wrapper forward to caches,
// and pass their context to no other analysed code.
func (s *scanner) readsOnlyCaches(wrapper flow.Identity) bool {
	for _, name := range []string{"Get", "List"} {
		method, _, _ := types.LookupFieldOrMethod(wrapper.Type, true, nil, name)
		if method == nil || s.Readable(method) == nil {
			if !embedsCache(wrapper.Type) {
				return false
			}
			continue
		}
		forwards := false
		for call := range s.Search([]*goload.Decl{s.Readable(method)}, flow.Is[*ast.CallExpr]) {
			_, isClientCall := s.ClientCall(call)
			switch receiver := receiverOf(call); {
			case isClientCall && receiver.Node != nil && isCacheType(receiver.Type()):
				forwards = true
			case isClientCall, s.Source(s.Callee(call)) != nil && slices.ContainsFunc(arguments(call), func(argument ast.Expr) bool {
				return flow.IsType(call.With(argument).Type(), "context", "Context")
			}):
				return false
			}
		}
		if !forwards {
			return false
		}
	}
	return true
}

func embedsCache(t types.Type) bool {
	fields, isStruct := t.Underlying().(*types.Struct)
	return isStruct && slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool {
		return field.Embedded() && isCacheType(field.Type())
	})
}

// planUnknownRead plans a read through a client of unknown origin, which is one of those that the program obtains.
func (s *scanner) planUnknownRead(query readQuery) (plan readPlan) {
	for _, source := range s.clientSources() {
		if !s.shareProgram(query.site, source) {
			continue
		}
		for _, client := range s.resolveClients(flow.Lost(source, ""), "Get") {
			if !isAbsent(client.Identity) && (query.canBeCache || unwrapClient(client.Identity).base.Class != runtimeCache) {
				query.client = client.Identity
				plan.add(s.planRead(query, 1))
			}
		}
	}
	if !plan.isDirect && plan.caches == nil {
		plan = planBoth()
	}
	plan.isUndecided = plan.isDirect && plan.caches != nil
	return plan
}

// evalBypass tells whether a read bypasses the client's reader. DisableFor takes precedence over Unstructured.
func (s *scanner) evalBypass(config *clientConfig, query readQuery) kubeapi.Truth {
	bypasses := kubeapi.No
	if query.isUnstructured {
		bypasses = -config.cachesUnstructured
	}
	for _, lists := range config.disabled {
		bypasses = max(bypasses, s.evalListed(lists, query.kind))
	}
	return bypasses
}

var disableForPath = []string{"Cache", "DisableFor"}

// evalListed tells whether lists of objects have one of kind.
func (s *scanner) evalListed(lists flow.Set, kind schema.GroupVersionKind) kubeapi.Truth {
	elements := s.Elements(lists).FlatMap(func(element flow.Identity) flow.Set {
		if element.Class != flow.Unknown {
			return flow.Single(element)
		}
		// The manager's list can contain the parameter in turn, through the same write, which adds no element.
		return s.Elements(s.resolveOption(flow.Single(element), disableForPath)).Filter(func(inner flow.Identity) bool {
			return inner != element || s.findCallbackManagers(element) == nil
		})
	})
	switch {
	case s.matchKind(elements, kind) == kubeapi.No:
		return kubeapi.No
	case s.mustContain(lists, disableForPath, func(element flow.Expr) bool { return s.matchKind(s.Eval(element), kind) == kubeapi.Yes }):
		return kubeapi.Yes
	}
	return kubeapi.Maybe
}

// matchKind tells whether objects are of kind, comparing group, version and kind as controller-runtime does:
// Yes if all are, No if none can be.
func (s *scanner) matchKind(objects flow.Set, kind schema.GroupVersionKind) kubeapi.Truth {
	var truths []kubeapi.Truth
	for _, v := range withoutAbsent(s.kindsOf(objects, false)) {
		truths = append(truths, compareKinds(resolveKind(v.Identity), kind))
	}
	switch {
	case len(truths) == 0 || slices.Max(truths) == kubeapi.No:
		return kubeapi.No
	case slices.Min(truths) == kubeapi.Yes:
		return kubeapi.Yes
	}
	return kubeapi.Maybe
}

// resolveKind returns the known parts of a kind value. Its Kind is empty unless both the group and the kind are known.
func resolveKind(kind flow.Identity) schema.GroupVersionKind {
	if !kubeapi.Resolved(kind) {
		return schema.GroupVersionKind{}
	}
	return kubeapi.WithoutHoles(kubeapi.GVKOf(kind))
}

func compareKinds(a, b schema.GroupVersionKind) kubeapi.Truth {
	switch {
	case a.Kind == "" || b.Kind == "":
		return kubeapi.Maybe
	case a.GroupKind() != b.GroupKind():
		return kubeapi.No
	case a.Version == "" || b.Version == "":
		return kubeapi.Maybe
	}
	return kubeapi.TruthOf(a.Version == b.Version)
}

// listConsistencyCaches returns the caches in which client waits for an informer before a read or a write.
func (s *scanner) listConsistencyCaches(client flow.Identity, at flow.Expr) (caches []flow.Identity) {
	if !s.isOptionAssigned("EnableReadYourWritesConsistency") {
		return nil
	}
	clients := flow.Single(client)
	if isUnknownClient(client) {
		for _, source := range s.clientSources() {
			if s.shareProgram(at, source) {
				clients = append(clients, s.resolveClients(flow.Lost(source, ""), "Get")...)
			}
		}
	}
	for _, candidate := range clients {
		base := unwrapClient(candidate.Identity).base
		if base.Class != runtimeClient || isUnknownClient(base) || s.getClientConfig(base).isConsistent == kubeapi.No {
			continue
		}
		for _, reader := range s.getClientConfig(base).readers {
			if cache := unwrapClient(reader.Identity).base; cache.Class == runtimeCache {
				caches = append(caches, cache)
			} else if cache.Class == wrapperMethod || isUnknownClient(cache) {
				caches = append(caches, flow.Identity{Class: runtimeCache})
			}
		}
	}
	return caches
}

func (s *scanner) getClientConfig(client flow.Identity) *clientConfig {
	if s.clientConfigs[client] == nil {
		s.clientConfigs[client] = s.readClientConfig(client)
	}
	return s.clientConfigs[client]
}

func (s *scanner) readClientConfig(client flow.Identity) *clientConfig {
	config := &clientConfig{readers: newUnset(), cachesUnstructured: kubeapi.No, isConsistent: kubeapi.No}
	switch callee := s.Callee(client.At); {
	case callee.Name == "GetAPIReader":
	case callee.Is(kubeapi.ClientPackage, "New") || callee.Is(kubeapi.ClientPackage, "NewWithWatch"):
		s.readCacheOptions(config, func(name string) flow.Set { return s.readOption(s.Argument(client.At, 1), "Cache", name) })
	case callee.Is(kubeapi.ClientPackage, "NewDelegatingClient"):
		config.readers = s.resolveReaders(s.readOption(s.Argument(client.At, 0), "CacheReader"))
		s.readDelegatingOptions(config, s.Argument(client.At, 0))
	case client.At == client.Of.At:
		s.readManagerClientOptions(config, *client.Of)
	case callee.Is(kubeapi.ClusterPackage, "ClientBuilderWithOptions"):
		s.readManagerClientOptions(config, *client.Of)
		s.readDelegatingOptions(config, s.Argument(client.At, 0))
	default:
		config.isOpaque = true
	}
	return config
}

// readCacheOptions reads a client.CacheOptions, whose fields readField returns.
func (s *scanner) readCacheOptions(config *clientConfig, readField func(name string) flow.Set) {
	config.readers = s.resolveReaders(readField("Reader"))
	config.disabled = append(config.disabled, readField("DisableFor"))
	config.cachesUnstructured = evalSwitch(readField("Unstructured"))
	config.isConsistent = evalSwitch(readField("EnableReadYourWritesConsistency"))
}

// readDelegatingOptions reads the options of the delegating client, which controller-runtime had before v0.15.
func (s *scanner) readDelegatingOptions(config *clientConfig, options flow.Set) {
	config.disabled = append(config.disabled, s.readOption(options, "UncachedObjects"))
	config.cachesUnstructured = evalSwitch(s.readOption(options, "CacheUnstructured"))
}

// readManagerClientOptions reads the options of the client that a manager constructs. Its reader is the manager's cache by default.
func (s *scanner) readManagerClientOptions(config *clientConfig, manager flow.Identity) {
	if manager.At.Node != nil {
		if s.hasCacheOptions() {
			s.readCacheOptions(config, func(name string) flow.Set { return s.readManagerOption(manager.At, "Client", "Cache", name) })
		}
		config.disabled = append(config.disabled, s.readManagerOption(manager.At, "ClientDisableCacheFor"))
		config.isOpaque = len(withoutAbsent(s.readManagerOption(manager.At, "ClientBuilder"))) > 0
	}
	config.readers = withDefault(config.readers, s.resolveManagerCaches(manager, "Get", 0))
}

// hasCacheOptions reports whether controller-runtime is of a version whose client.New can read from a cache.
func (s *scanner) hasCacheOptions() bool {
	pkg := s.Universe.Package(kubeapi.ClientPackage)
	return pkg == nil || pkg.Missing != "" || s.Universe.DeclNamed(pkg, "CacheOptions") != nil
}

// resolveReaders is [scanner.resolveClients] for the values of an option, which keeps the zero values.
func (s *scanner) resolveReaders(values flow.Set) flow.Set {
	return values.Expand(func(v flow.Identity) flow.Set {
		if isAbsent(v) {
			return flow.Single(v)
		}
		return s.resolveClients(flow.Single(v), "Get")
	})
}
