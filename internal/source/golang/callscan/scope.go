package callscan

import (
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// scope is the namespaces and the object names of a call. The zero value is unknown in both.
type scope struct {
	namespaces []model.Namespace
	names      []string
	// unnamed is set if the request is known to name no object.
	unnamed bool
	// isApply is set for the create of an apply, which the server authorizes with the object's name.
	isApply bool
}

const (
	// scopeBudget is the solver's budget for a namespace or a name, which only add precision.
	scopeBudget = 1000
	// maxScopeValues bounds the namespaces, and the names, of one call.
	maxScopeValues = 16
)

var allNamespaces = []model.Namespace{{Class: model.AllNamespaces}}

// expand returns request once for each namespace, with the names that the authorizer sees for its verbs.
func (sc scope) expand(request model.Request) []model.Request {
	named, unnamed := request, request
	named.Names, named.Unnamed, named.Verbs = sc.names, sc.unnamed, nil
	unnamed.Names, unnamed.Unnamed, unnamed.Verbs = nil, true, nil
	for _, verb := range request.Verbs {
		if verb == "deletecollection" || verb == "create" && request.Subresource == "" && !sc.isApply {
			unnamed.Verbs = append(unnamed.Verbs, verb)
		} else {
			named.Verbs = append(named.Verbs, verb)
		}
	}
	var requests []model.Request
	for _, part := range []model.Request{named, unnamed} {
		for _, part.Namespace = range sc.listNamespaces() {
			if len(part.Verbs) > 0 {
				requests = append(requests, part)
			}
		}
	}
	return requests
}

func (sc scope) listNamespaces() []model.Namespace {
	if len(sc.namespaces) == 0 {
		return []model.Namespace{{}}
	}
	return sc.namespaces
}

// forApply returns the scope of the create that the server authorizes for an apply.
func (sc scope) forApply() scope {
	sc.isApply = true
	return sc
}

// withNamespaces returns the scope with other namespaces.
func (sc scope) withNamespaces(namespaces []model.Namespace) scope {
	sc.namespaces = namespaces
	return sc
}

// mergeScopes returns the scope of a call that can have any of scopes. A part in which they differ in class is unknown.
func mergeScopes(scopes []scope) scope {
	if len(scopes) == 0 {
		return scope{}
	}
	merged := scopes[0]
	for _, next := range scopes[1:] {
		merged.namespaces = mergeNamespaces(merged.namespaces, next.namespaces)
		merged.unnamed = merged.unnamed && next.unnamed
		if merged.names == nil || next.names == nil {
			merged.names = nil
		} else {
			merged.names = normalizeNames(slices.Concat(merged.names, next.names))
		}
	}
	return merged
}

// mergeNamespaces returns the union of two lists, or nil if they differ in class: a setting then usually chooses between them.
func mergeNamespaces(first, second []model.Namespace) []model.Namespace {
	if len(first) == 0 || len(second) == 0 || first[0].Class != second[0].Class {
		return nil
	}
	merged := slices.Concat(first, second)
	slices.SortFunc(merged, func(a, b model.Namespace) int { return strings.Compare(a.Name, b.Name) })
	if merged = slices.Compact(merged); len(merged) > maxScopeValues {
		return nil
	}
	return merged
}

func normalizeNames(names []string) []string {
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) > maxScopeValues {
		return nil
	}
	return names
}

// addScopedRequests is [scanner.addRequests] for each request of a scope.
func (s *scanner) addScopedRequests(one *site, request model.Request, sc scope, kinds flow.Set) {
	// The values of a helper are not paired across its callers, so a choice in two parts would yield combinations that no caller makes.
	hasChoice := len(sc.names) > 1 || len(sc.namespaces) > 1
	isShared := hasChoice && (len(s.mergeKinds(kinds)) > 1 || len(s.ProgramsOf(one.at.Frame.Decl())) > 1)
	if len(sc.names) > 1 && (isShared || len(sc.namespaces) > 1) {
		sc.names = nil
	}
	if len(sc.namespaces) > 1 && isShared {
		sc.namespaces = nil
	}
	if slices.Equal(sc.namespaces, allNamespaces) && s.isChosenByEmptyString(one.at) {
		sc.namespaces = nil
	}
	for _, scoped := range sc.expand(request) {
		s.addRequests(one, scoped, kinds)
	}
}

// isChosenByEmptyString reports whether at runs only if some string is empty. A call across the cluster under such a test is
// the alternative to one in a namespace that is chosen at run time.
func (s *scanner) isChosenByEmptyString(at flow.Expr) bool {
	isZero := func(operand flow.Expr) bool {
		value := operand.Frame.Info().Types[operand.Node].Value
		return value != nil && (value.ExactString() == `""` || value.ExactString() == "0")
	}
	for condition, truth := range s.Conditions(at.Frame, at.Node) {
		operand, isEqual, isComparison := flow.Comparison(condition, truth, isZero)
		if !isComparison || !isEqual {
			continue
		}
		if s.Callee(operand).Is("", "len") {
			operand = operand.With(arguments(operand)[0])
		}
		if operand.Type().Underlying() == types.Typ[types.String] {
			return true
		}
	}
	return false
}

// evalScope runs evaluate with [scopeBudget].
func (s *scanner) evalScope(evaluate func() scope) (result scope) {
	if !s.skipsScopes {
		s.WithBudget(scopeBudget, func() { result = evaluate() })
	}
	return result
}

// evalNamespaces returns the namespaces that some strings name. The empty string is all namespaces, and nil is unknown.
func (s *scanner) evalNamespaces(values flow.Set) []model.Namespace {
	var scopes []scope
	for _, v := range values.FlatMap(s.Origins) {
		if !v.IsNone() {
			scopes = append(scopes, scope{namespaces: parseNamespace(s.AsText(v.Identity).Text)})
		}
	}
	return mergeScopes(scopes).namespaces
}

func parseNamespace(text string) []model.Namespace {
	switch {
	case text == "":
		return allNamespaces
	case text == kubeapi.OwnNamespace:
		return []model.Namespace{{Class: model.OwnNamespace}}
	case strings.Contains(text, flow.Hole):
		return nil
	}
	return []model.Namespace{{Class: model.ConstantNamespace, Name: text}}
}

// evalObjectNamespaces is [scanner.evalNamespaces] for a request about one object, which is not sent without a namespace.
func (s *scanner) evalObjectNamespaces(values flow.Set) []model.Namespace {
	return s.evalNamespaces(withoutEmptyStrings(values))
}

func withoutEmptyStrings(values flow.Set) flow.Set {
	return values.Filter(func(v flow.Identity) bool { return !isAbsent(v) && (v.Class != flow.Text || v.Text != "") })
}

// evalNames returns the object names among some strings, or nil if one is not a constant. No request is sent for an empty name.
func (s *scanner) evalNames(values flow.Set) []string {
	if names, complete := s.evalStrings(withoutEmptyStrings(values)); complete {
		return normalizeNames(names)
	}
	return nil
}

// evalObjectScope returns the namespace and the name of some objects, apply configurations or object keys.
func (s *scanner) evalObjectScope(objects flow.Set) scope {
	return s.evalScope(func() scope {
		var scopes []scope
		for _, object := range objects.Merged() {
			if !isAbsent(object.Identity) {
				names, namespaces := s.evalKeyField(object.Identity, "Name"), s.evalKeyField(object.Identity, "Namespace")
				scopes = append(scopes, scope{names: s.evalNames(names), namespaces: s.evalObjectNamespaces(namespaces)})
			}
		}
		return mergeScopes(scopes)
	})
}

// evalKeyField returns the Name or the Namespace of an object. One that was read from the cluster has that of the key.
func (s *scanner) evalKeyField(object flow.Identity, field string) flow.Set {
	sources := s.Unfold(object, field, "ObjectMeta")
	return sources.FlatMap(func(source flow.Identity) flow.Set {
		if key, isRead := s.evalReadKey(source, field); isRead {
			return key
		}
		// A read into the object is a source of its own.
		values := s.Fields(flow.Single(source), field).Filter(func(v flow.Identity) bool {
			return source.Class == flow.Unknown || !v.IsFilled() || !hasPosition(sources, v.At)
		})
		// The metadata of an unstructured object can also be set as a nested map.
		if object.Type != nil && flow.InPackage(object.Type, kubeapi.Unstructured) && values.Has(flow.Unset) {
			return flow.Lost(object.At, "set in the content of an unstructured object")
		}
		return values
	})
}

// evalReadKey returns one field of the key with which a Get has read the unknown object v.
func (s *scanner) evalReadKey(v flow.Identity, field string) (values flow.Set, isRead bool) {
	if v.Class != flow.Unknown {
		return nil, false
	}
	access, isAccess := s.ClusterAccess(v.At)
	if !isAccess || access.Callee.Name != "Get" {
		return nil, false
	}
	for _, node := range arguments(v.At) {
		switch argument := v.At.With(node); {
		case access.Clientset && field == "Name" && flow.IsBasic(argument.Type()):
			return s.Eval(argument), true
		case !access.Clientset && argument != access.Object && hasField(argument.Type(), "Namespace"):
			// A key that is taken from the object itself adds no value to those that the object had before.
			return s.Fields(s.Eval(argument), field).Filter(func(key flow.Identity) bool { return key.At != v.At }), true
		}
	}
	return nil, false
}

func hasField(t types.Type, name string) bool {
	member, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	_, isField := member.(*types.Var)
	return isField
}
