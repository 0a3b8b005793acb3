package callscan

import (
	"go/ast"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// This file derives the namespaces and names of an informer from the options of its cache, as controller-runtime's cache.New does.

const mapKeys = "[key]"

// cacheQuery is the informer of one kind in one cache.
type cacheQuery struct {
	cache flow.Identity
	kind  schema.GroupVersionKind
}

// cacheOptions returns the values of a field of one cache's cache.Options.
type cacheOptions func(name string) flow.Set

// addInformerRequests adds the list and the watch of each of kinds in each of caches.
func (s *scanner) addInformerRequests(one *site, request model.Request, caches []flow.Identity, kinds flow.Set) {
	if len(kinds) == 0 {
		s.addRequests(one, request, nil)
	}
	for _, kind := range s.mergeKinds(kinds) {
		for _, cache := range caches {
			for _, informerScope := range s.getCacheScopes(cache, resolveKind(kind.Identity)) {
				s.addScopedRequests(one, request, informerScope, flow.Set{kind})
			}
		}
	}
}

// getCacheScopes returns a scope for each informer that cache can start for kind.
func (s *scanner) getCacheScopes(cache flow.Identity, kind schema.GroupVersionKind) []scope {
	query := cacheQuery{cache, kind}
	if s.cacheScopes[query] == nil {
		if s.cacheScopes[query] = s.evalCacheScopes(cache, kind); s.cacheScopes[query] == nil {
			s.cacheScopes[query] = []scope{{}}
		}
	}
	return s.cacheScopes[query]
}

func (s *scanner) evalCacheScopes(cache flow.Identity, kind schema.GroupVersionKind) []scope {
	switch callee := s.Callee(cache.At); {
	case cache.At.Node == nil && cache.Of == nil:
		return s.evalUnknownCacheScopes(kind)
	case cache.At.Node == nil:
	case callee.Is(kubeapi.CachePackage, "New"):
		return s.evalOptionScopes(func(name string) flow.Set { return s.readOption(s.Argument(cache.At, 1), name) }, kind)
	case cache.At == cache.Of.At:
		return s.evalOptionScopes(func(name string) flow.Set { return s.readManagerCacheOption(cache.At, name) }, kind)
	case callee.Is(kubeapi.CachePackage, "BuilderWithOptions"):
		return s.evalOptionScopes(func(name string) flow.Set {
			return withDefault(s.readOption(s.Argument(cache.At, 0), name), s.readManagerCacheOption(cache.Of.At, name))
		}, kind)
	case callee.Is(kubeapi.CachePackage, "MultiNamespacedCacheBuilder"):
		return []scope{{namespaces: s.evalNamespaces(s.Elements(s.Argument(cache.At, 0))), unnamed: true}}
	}
	return nil
}

// readManagerCacheOption returns a field of the cache.Options that a manager passes on. Before v0.16 Namespace was the manager's own.
func (s *scanner) readManagerCacheOption(manager flow.Expr, name string) flow.Set {
	if name == "Namespace" {
		return s.readManagerOption(manager, name)
	}
	return s.readManagerOption(manager, "Cache", name)
}

// evalUnknownCacheScopes returns the scopes for a cache of unknown origin, which are known only if the source has exactly one cache.
func (s *scanner) evalUnknownCacheScopes(kind schema.GroupVersionKind) []scope {
	var caches flow.Set
	for _, manager := range s.managers() {
		caches = append(caches, s.resolveManagerCaches(flow.Identity{Class: runtimeManager, At: manager}, "GetInformer", 0)...)
	}
	for _, source := range s.clientSources() {
		if s.Callee(source).Package == kubeapi.CachePackage {
			caches = append(caches, flow.Value{Class: runtimeCache, At: source})
		}
	}
	if caches = caches.Merged(); len(caches) != 1 || caches[0].Class != runtimeCache || caches[0].At.Node == nil {
		return nil
	}
	return s.getCacheScopes(caches[0].Identity, kind)
}

// evalOptionScopes returns the scopes that options give the informers of kind. An entry of ByObject takes precedence over the defaults.
func (s *scanner) evalOptionScopes(options cacheOptions, kind schema.GroupVersionKind) (scopes []scope) {
	defaultSelectors := options("DefaultFieldSelector")
	if s.isOptionAssigned("SelectorsByObject") || s.isOptionAssigned("DefaultSelector") {
		defaultSelectors = flow.Single(flow.Identity{Class: flow.Unknown})
	}
	byObject := options("ByObject")
	isKind := func(key flow.Expr) bool { return s.matchKind(s.Eval(key), kind) == kubeapi.Yes }
	hasEntry := s.mustContain(byObject, []string{"ByObject"}, isKind)
	for _, key := range withoutAbsent(s.Fields(byObject, mapKeys)) {
		switch s.matchKind(flow.Set{key}, kind) {
		case kubeapi.No:
			continue
		case kubeapi.Yes:
			hasEntry = hasEntry || isUnconditionalEntry(key.At) && !slices.ContainsFunc(byObject, isZeroValue)
		default:
			// Which kinds the entries restrict is chosen at run time, and so is the scope.
			return nil
		}
		entries := s.evalMapEntry(byObject, key)
		selectors := withDefault(s.Fields(entries, "Field"), defaultSelectors)
		inherited := func() []scope { return s.evalDefaultScopes(options, selectors) }
		scopes = append(scopes, s.evalNamespaceMap(s.Fields(entries, "Namespaces"), selectors, inherited)...)
	}
	if hasEntry {
		return scopes
	}
	if scopes == nil {
		return s.evalDefaultScopes(options, defaultSelectors)
	}
	return addFallbackScopes(scopes, s.evalDefaultScopes(options, defaultSelectors))
}

// evalDefaultScopes returns the scopes of the informers that have no namespaces of their own.
func (s *scanner) evalDefaultScopes(options cacheOptions, selectors flow.Set) []scope {
	return s.evalNamespaceMap(options("DefaultNamespaces"), selectors, func() []scope {
		// Namespaces is the option of v0.15, and Namespace that of earlier versions.
		lists := options("Namespaces")
		listed := lists.FlatMap(func(list flow.Identity) flow.Set {
			if elements := s.Elements(flow.Single(list)); len(elements) > 0 {
				return elements
			}
			return newUnset()
		})
		return []scope{s.evalInformerOptions(s.evalNamespaces(withDefault(listed, options("Namespace"))), selectors)}
	})
}

// evalNamespaceMap returns the scopes of maps from namespaces to cache.Config. A nil map has the scopes that inherited returns.
func (s *scanner) evalNamespaceMap(maps, selectors flow.Set, inherited func() []scope) (scopes []scope) {
	keys := withoutAbsent(s.Fields(maps, mapKeys))
	configs := withoutAbsent(s.Elements(maps))
	if len(keys) == 0 && len(configs) > 0 {
		// An entry is stored under a key that no value is seen to reach, such as an element of a list flag.
		keys = flow.Single(flow.Identity{Class: flow.Unknown})
	}
	if len(keys) > 0 {
		entrySelectors := selectors
		if len(configs) > 0 {
			entrySelectors = withDefault(s.Fields(configs, "FieldSelector"), selectors)
		}
		for _, key := range keys.Merged() {
			scopes = append(scopes, s.evalInformerOptions(s.evalNamespaces(flow.Set{key}), entrySelectors))
		}
		if s.mustContain(maps, []string{"DefaultNamespaces"}, func(flow.Expr) bool { return true }) {
			return scopes
		}
	}
	fallback := []scope{s.evalInformerOptions(allNamespaces, selectors)}
	if slices.ContainsFunc(maps, isZeroValue) {
		fallback = inherited()
	}
	if scopes == nil {
		return fallback
	}
	return addFallbackScopes(scopes, fallback)
}

// evalInformerOptions returns the scope of an informer with field selectors. If one requires a metadata.namespace,
// controller-runtime lists in that namespace in place of all, and the scope's namespace is left unknown.
func (s *scanner) evalInformerOptions(namespaces []model.Namespace, selectors flow.Set) scope {
	if slices.Equal(namespaces, allNamespaces) && s.maySelectNamespace(selectors, 0) {
		namespaces = nil
	}
	return s.evalSelectorScope(selectors).withNamespaces(namespaces)
}

// maySelectNamespace reports whether field selectors, or the strings and sets that they are built from, can name metadata.namespace.
func (s *scanner) maySelectNamespace(values flow.Set, depth int) bool {
	return slices.ContainsFunc(withoutAbsent(values.FlatMap(s.Origins)), func(v flow.Value) bool {
		switch callee := s.Callee(v.At); {
		case v.Class == flow.Text:
			return strings.Contains(v.Text, "metadata.namespace") || strings.HasPrefix(v.Text, flow.Hole)
		case v.Class == flow.Allocation && flow.IsMap(v.Type):
			return s.maySelectNamespace(s.Fields(flow.Set{v}, mapKeys), depth+1)
		case callee.Package != fieldsPackage || depth > maxWrappers:
			return true
		case callee.Method:
			return s.maySelectNamespace(s.Eval(receiverOf(v.At)), depth+1)
		case strings.HasPrefix(callee.Name, "OneTerm"):
			return s.maySelectNamespace(s.Argument(v.At, 0), depth+1)
		}
		return s.maySelectNamespace(s.Arguments(v.At, 0), depth+1)
	})
}

// addFallbackScopes adds the scopes that apply only if a restriction is not set. A setting then chooses between the two,
// so what the fallback leaves unrestricted and another scope restricts is unknown.
func addFallbackScopes(scopes, fallback []scope) []scope {
	isAll := func(other scope) bool { return slices.Equal(other.namespaces, allNamespaces) }
	restrictsNamespaces := slices.ContainsFunc(scopes, func(other scope) bool { return !isAll(other) })
	restrictsNames := slices.ContainsFunc(scopes, func(other scope) bool { return !other.unnamed })
	for _, next := range fallback {
		if restrictsNamespaces && isAll(next) {
			next.namespaces = nil
		}
		next.unnamed = next.unnamed && !restrictsNames
		scopes = append(scopes, next)
	}
	return scopes
}

// evalMapEntry returns the values that maps have under key. If the key is not written at its entry, they are all of their values.
func (s *scanner) evalMapEntry(maps flow.Set, key flow.Value) (values flow.Set) {
	if key.At.Node != nil {
		switch parent := key.At.Frame.Parent(key.At.Node).(type) {
		case *ast.KeyValueExpr:
			if parent.Key == key.At.Node {
				values = s.Eval(key.At.With(parent.Value))
			}
		case *ast.IndexExpr:
			for _, w := range s.WritesTo(key.At.With(parent)) {
				values = append(values, s.Assigned(w)...)
			}
		}
	}
	if values == nil {
		return s.Elements(maps)
	}
	return values
}

// isUnconditionalEntry reports whether key is that of an assignment m[key] = value in the outermost block of its function.
func isUnconditionalEntry(key flow.Expr) bool {
	if key.Node == nil {
		return false
	}
	index, isIndex := key.Frame.Parent(key.Node).(*ast.IndexExpr)
	return isIndex && key.Frame.Parent(key.Frame.Parent(key.Frame.Parent(index))) == key.Frame.Function.Node
}
