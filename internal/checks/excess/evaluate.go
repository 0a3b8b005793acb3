package excess

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// conventions are the sets of verbs that are granted together. Where the source explains one, the others are not reported.
var conventions = [][]string{{"get", "list", "watch"}, {"update", "patch"}}

// evaluator finds the unused grants of one role. A grant counts as used whatever its namespace and resourceNames.
type evaluator struct {
	*rolematch.RoleUsage
	Source

	// needsByGroup holds the needs for resources, without their names.
	needsByGroup map[string][]model.Need
	// delegated authorizes the rules that the account holds in order to write or bind a role. A wildcard there explains all that it covers.
	delegated *rbacrule.Authorizer
	// guessedPlurals holds, by API group, a need with a default plural for which the role has no rule.
	guessedPlurals map[string]model.Need
}

func newEvaluator(usage *rolematch.RoleUsage, source Source) evaluator {
	e := evaluator{RoleUsage: usage, Source: source, needsByGroup: map[string][]model.Need{}, guessedPlurals: map[string]model.Need{}}
	var delegated []rbacv1.PolicyRule
	for _, need := range usage.Needs {
		if need.URL != "" {
			continue
		}
		if need.Names = nil; need.Purpose == needs.Delegate && len(need.Alternatives) == 0 {
			delegated = append(delegated, rbacrule.For(need))
		}
		need.Alternatives = nil
		e.needsByGroup[need.Kind.Group] = append(e.needsByGroup[need.Kind.Group], need)
		if need.DefaultPlural && !listsResource(usage.Role.Rules, need) {
			e.guessedPlurals[need.Kind.Group] = need
		}
	}
	e.delegated = rbacrule.NewClusterAuthorizer(delegated)
	return e
}

func listsResource(rules []rbacv1.PolicyRule, need model.Need) bool {
	plural, _, _ := strings.Cut(need.Resource, "/")
	return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.APIGroups, need.Kind.Group) && slices.Contains(rule.Resources, plural)
	})
}

func (e evaluator) listUnusedGrants() (grants []Grant) {
	verbsByResource := map[schema.GroupResource][]string{}
	for _, rule := range e.Role.Rules {
		for _, part := range rbacrule.SplitRule(rule) {
			if resource := (schema.GroupResource{Group: part.Kind.Group, Resource: part.Resource}); part.URL == "" {
				verbsByResource[resource] = needs.SortVerbs(slices.Concat(verbsByResource[resource], part.Verbs))
			}
		}
	}
	compare := func(a, b schema.GroupResource) int { return cmp.Compare(a.String(), b.String()) }
	for _, resource := range slices.SortedFunc(maps.Keys(verbsByResource), compare) {
		unused := slices.DeleteFunc(verbsByResource[resource], func(verb string) bool { return e.isExplained(newPermission(resource, verb)) })
		getUncertainty := func(verb string) string { return e.findUncertainty(newPermission(resource, verb)) }
		for _, verbs := range rolematch.GroupBy(unused, func(verb string) bool { return getUncertainty(verb) != "" }) {
			grant := Grant{Role: e.Role.Model(), Position: e.Locate(resource.Group, resource.Resource), Resource: resource, Verbs: verbs}
			grant.uncertainty = getUncertainty(verbs[0])
			grant.risk, grant.replacement = e.evaluateRisk(resource, verbs)
			grants = append(grants, grant)
		}
	}
	return grants
}

func newPermission(resource schema.GroupResource, verb string) model.Permission {
	plural, subresource, _ := strings.Cut(resource.Resource, "/")
	return model.Permission{Group: resource.Group, Resource: plural, Subresource: subresource, Verb: verb}
}

func getResource(permission model.Permission) schema.GroupResource {
	return schema.GroupResource{Group: permission.Group, Resource: permission.FormatResource()}
}

// listServedNeeds returns the needs that a grant of verbs on resource authorizes, each with only the verbs that it does.
func (e evaluator) listServedNeeds(resource schema.GroupResource, verbs ...string) (served []model.Need) {
	rule := rbacv1.PolicyRule{APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}, Verbs: verbs}
	authorizer := rbacrule.NewClusterAuthorizer([]rbacv1.PolicyRule{rule})
	groups := []string{resource.Group}
	if resource.Group == rbacv1.APIGroupAll || resource.Group == rbacrule.UnknownValue {
		groups = slices.Sorted(maps.Keys(e.needsByGroup))
	}
	for _, group := range groups {
		for _, need := range e.needsByGroup[group] {
			if need.Resource != resource.Resource && !strings.HasPrefix(resource.Resource, rbacv1.ResourceAll) {
				continue
			}
			if need.Verbs = authorizer.ListVerbs(need, rbacrule.Granted, rbacrule.Unknown); len(need.Verbs) > 0 {
				served = append(served, need)
			}
		}
	}
	return served
}

func (e evaluator) isExplained(grant model.Permission) bool {
	resource := getResource(grant)
	isKept := slices.ContainsFunc(e.Kept, func(kept model.Grant) bool { return kept.Names(resource.Group, resource.Resource, grant.Verb) })
	switch {
	case isKept, e.delegated.Authorize(grant).Decision == rbacrule.Granted:
		return true
	case rbacrule.HasWildcard(grant):
		return false
	}
	return len(e.listServedNeeds(resource, grant.Verb)) > 0 || e.isConventional(grant)
}

// isConventional excuses nothing on roles and webhooks, where each verb counts.
func (e evaluator) isConventional(grant model.Permission) bool {
	resource := getResource(grant)
	if needs.DescribePrivilege(newPermission(resource, "update")) != "" {
		return false
	}
	// The scaffold grants get with every write of a status.
	if grant.Subresource == "status" && grant.Verb == "get" && len(e.listServedNeeds(resource, rbacv1.VerbAll)) > 0 {
		return true
	}
	return slices.ContainsFunc(conventions, func(verbs []string) bool {
		return slices.Contains(verbs, grant.Verb) && len(e.listServedNeeds(resource, verbs...)) > 0
	})
}

func (e evaluator) evaluateRisk(resource schema.GroupResource, verbs []string) (level risk, replacement string) {
	hasWildcard := slices.ContainsFunc(verbs, func(verb string) bool { return rbacrule.HasWildcard(newPermission(resource, verb)) })
	if served := e.listServedNeeds(resource, verbs...); hasWildcard && len(served) > 0 {
		return replaceableWildcard, formatNeeds(served)
	}
	isUsed := len(e.listServedNeeds(resource, rbacv1.VerbAll)) > 0
	switch {
	case isUsed && slices.ContainsFunc(verbs, func(verb string) bool { return !slices.Contains(conventions[0], verb) }):
		return writeVerbs, ""
	case isUsed:
		return readVerbs, ""
	case slices.ContainsFunc(verbs, func(verb string) bool { return needs.DescribePrivilege(newPermission(resource, verb)) != "" }):
		return privilegedResource, ""
	}
	return unusedResource, ""
}

func formatNeeds(served []model.Need) string {
	var parts []string
	for _, group := range rolematch.GroupBy(served, model.Need.Target) {
		merged := group[0]
		for _, need := range group {
			merged.Verbs = needs.SortVerbs(slices.Concat(merged.Verbs, need.Verbs))
		}
		parts = append(parts, merged.String())
	}
	return strings.Join(parts, "; ")
}
