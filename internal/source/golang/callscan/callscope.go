package callscan

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// evalCallScope returns the namespace and the name of a request that controller-runtime's client sends to the server.
func (s *scanner) evalCallScope(c clientCall) scope {
	if s.skipsScopes {
		return scope{}
	}
	return s.evalScope(func() (result scope) {
		switch {
		case c.site.name == "AsReconciler":
		case slices.Contains([]string{"List", "Watch", "DeleteAllOf"}, c.method):
			result = s.evalListScope(c.call)
		case c.site.name == "Get" && c.client.subresource == "":
			result = s.evalKeyScope(c.call, c.object.Trail)
		default:
			result = s.evalObjectScope(flow.Set{c.object})
		}
		if confined := c.client.namespaced; confined.Node != nil {
			return result.withNamespaces(s.evalNamespaces(s.Argument(confined, 1)))
		}
		return result
	})
}

// evalKeyScope returns the scope of the keys that can reach a Get together with an object whose provenance is trail.
func (s *scanner) evalKeyScope(call flow.Expr, trail *flow.Trail) scope {
	index := slices.IndexFunc(arguments(call), func(argument ast.Expr) bool {
		return flow.IsType(call.With(argument).Type(), "k8s.io/apimachinery/pkg/types", "NamespacedName")
	})
	if index < 0 {
		return scope{}
	}
	evalField := func(field string) flow.Set {
		values := s.Argument(call, index).FlatMap(func(key flow.Identity) flow.Set { return s.evalKeyField(key, field) })
		paired := slices.DeleteFunc(slices.Clone(values), func(v flow.Value) bool { return !flow.Compatible(v.Trail, trail) })
		if len(paired) == 0 {
			return values
		}
		return paired
	}
	return scope{names: s.evalNames(evalField("Name")), namespaces: s.evalObjectNamespaces(evalField("Namespace"))}
}

// evalListScope returns the scope that the options of a List, Watch or DeleteAllOf give it. With none it covers all namespaces.
func (s *scanner) evalListScope(call flow.Expr) scope {
	result := scope{namespaces: allNamespaces, unnamed: true}
	signature, _ := call.With(call.Node.(*ast.CallExpr).Fun).Type().Underlying().(*types.Signature)
	if signature == nil || !signature.Variadic() {
		return scope{}
	}
	for index := signature.Params().Len() - 1; index < len(arguments(call)); index++ {
		option := call.With(arguments(call)[index])
		switch {
		case call.Node.(*ast.CallExpr).Ellipsis.IsValid():
			result = s.applyOptionalListOptions(result, s.Elements(s.Eval(option)))
		case types.IsInterface(option.Type()):
			result = s.applyOptionalListOptions(result, s.Eval(option))
		default:
			result = s.applyListOption(result, option.Type(), s.Eval(option))
		}
	}
	return result
}

// applyOptionalListOptions applies options of which any may be absent, so that a part which one of them changes is unknown.
func (s *scanner) applyOptionalListOptions(before scope, options flow.Set) scope {
	scopes := []scope{before}
	for _, option := range withoutAbsent(options) {
		switch {
		case option.Class == flow.Text: // InNamespace is the only option that is a string, but Limit is a constant too.
			scopes = append(scopes, before.withNamespaces(nil))
		case option.IsObject():
			scopes = append(scopes, s.applyListOption(before, option.Type, flow.Set{option}))
		case option.Class != flow.Bool:
			return scope{}
		}
	}
	return mergeScopes(scopes)
}

// applyListOption returns the scope after an option of type t with values.
func (s *scanner) applyListOption(before scope, t types.Type, values flow.Set) scope {
	if !flow.InPackage(t, kubeapi.ClientPackage) {
		return scope{}
	}
	switch goload.NamedOf(t).Obj().Name() {
	case "InNamespace":
		return before.withNamespaces(s.evalNamespaces(values))
	case "MatchingFields":
		return s.evalSelectorScope(values).withNamespaces(before.namespaces)
	case "MatchingFieldsSelector":
		return s.evalSelectorScope(s.Fields(values, "Selector")).withNamespaces(before.namespaces)
	case "ListOptions", "DeleteAllOfOptions":
		after := before
		selectors := withDefault(s.Fields(values, "FieldSelector"), s.Fields(s.Fields(values, "Raw"), "FieldSelector"))
		if len(withoutAbsent(selectors)) > 0 {
			after = s.evalSelectorScope(selectors).withNamespaces(before.namespaces)
		}
		if namespaces := s.Fields(values, "Namespace"); len(withoutEmptyStrings(namespaces)) > 0 {
			after.namespaces = s.evalNamespaces(namespaces)
		}
		return after
	}
	return before
}

// applyWatchOption returns the verbs of a call. The server authorizes a list as a watch if its options set Watch.
// Unknown options are taken not to, since a List cannot decode the response to a watch.
func (s *scanner) applyWatchOption(verbs []string, call flow.Expr) []string {
	if !slices.Equal(verbs, []string{"list"}) {
		return verbs
	}
	var values flow.Set
	s.WithBudget(scopeBudget, func() {
		for _, argument := range arguments(call) {
			switch options := call.With(argument); {
			case flow.IsType(options.Type(), kubeapi.MetaV1, "ListOptions"):
				values = append(values, s.Fields(s.Eval(options), "Watch")...)
			case flow.IsType(options.Type(), kubeapi.ClientPackage, "ListOptions"):
				// A later option can replace Raw, so the list stays possible.
				values = slices.Concat(values, newUnset(), s.Fields(s.Fields(s.Eval(options), "Raw"), "Watch"))
			}
		}
	})
	switch {
	case !slices.ContainsFunc(values, func(v flow.Value) bool { return v.Class == flow.Bool && v.Truth }):
		return verbs
	case evalSwitch(values) == kubeapi.Yes:
		return []string{"watch"}
	}
	return kubeapi.WatchVerbs
}
