package rolematch

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// accessLevel is how closely some rules deal with a resource.
type accessLevel int

const (
	noAccess accessLevel = iota
	// sameGroup is a rule for other resources of the same custom API group.
	sameGroup
	// wildcard is a rule for all groups.
	wildcard
	reads
	writes
)

// resourceOf returns the resource that a need is about, without its subresource.
func resourceOf(need model.Need) schema.GroupResource {
	resource, _, _ := strings.Cut(need.Resource, "/")
	return schema.GroupResource{Group: need.Kind.Group, Resource: resource}
}

// isCustom reports whether a group is not one of Kubernetes' own, and so tells one operator from another.
func isCustom(group string) bool {
	servedBeside := slices.Contains([]string{"apiextensions.k8s.io", "apiregistration.k8s.io", "metrics.k8s.io"}, group)
	return strings.Contains(group, ".") && !servedBeside && !scheme.Scheme.IsGroupRegistered(group)
}

func isCustomResource(resource schema.GroupResource) bool { return isCustom(resource.Group) }

func isForOwner(need model.Need) bool { return need.Purpose == needs.BlockOwner }

func isForCustomKind(need model.Need) bool { return isCustom(need.Kind.Group) }

func isForCustomOwner(need model.Need) bool {
	return isForOwner(need) && isForCustomKind(need)
}

func accessTo(rules []rbacv1.PolicyRule, target schema.GroupResource) accessLevel {
	most := noAccess
	for _, rule := range rules {
		inGroup := slices.Contains(rule.APIGroups, target.Group)
		anyGroup := slices.Contains(rule.APIGroups, rbacv1.APIGroupAll) || slices.Contains(rule.APIGroups, rbacrule.UnknownValue)
		all := slices.Contains(rule.Resources, rbacv1.ResourceAll)
		named := slices.ContainsFunc(rule.Resources, func(name string) bool {
			return name == target.Resource || name == target.Resource+"/status" || name == target.Resource+"/finalizers"
		})
		switch covers := inGroup && (named || all) || anyGroup && named; {
		case covers && hasVerb(rule, "create", "update", "patch"):
			return writes
		case covers && hasVerb(rule, "get", "list", "watch", "delete"):
			most = max(most, reads)
		case anyGroup && all:
			most = max(most, wildcard)
		case inGroup && isCustom(target.Group):
			most = max(most, sameGroup)
		}
	}
	return most
}

func hasVerb(rule rbacv1.PolicyRule, verbs ...string) bool {
	return slices.ContainsFunc(rule.Verbs, func(verb string) bool { return verb == rbacv1.VerbAll || slices.Contains(verbs, verb) })
}

// writesDependents reports whether rules can create what carries a need's references.
// Where those kinds are not known, creating anything but housekeeping objects counts.
func writesDependents(rules []rbacv1.PolicyRule, need model.Need) bool {
	return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
		if !hasVerb(rule, "create") {
			return false
		}
		if len(need.Dependents) == 0 {
			return slices.ContainsFunc(rule.Resources, func(name string) bool {
				return !isHousekeeping(name) && !strings.HasPrefix(name, resourceOf(need).Resource)
			})
		}
		return slices.ContainsFunc(need.Dependents, func(dependent schema.GroupResource) bool {
			return accessTo([]rbacv1.PolicyRule{rule}, dependent) >= wildcard
		})
	})
}

// isHousekeeping reports whether a resource serves leader election, or the protection of metrics.
func isHousekeeping(resource string) bool {
	return slices.Contains(
		[]string{"configmaps", "configmaps/status", "endpoints", "events", "leases", "tokenreviews", "subjectaccessreviews"},
		resource,
	)
}

// isAuxiliary reports whether a role is for leader election or metrics. One that an operator
// of ConfigMaps has can hold the same rules, so the name or another role must bear that out.
func isAuxiliary(role *install.Role, account *install.Account) bool {
	if !isAllHousekeeping(role) {
		return false
	}
	return containsAny(strings.ToLower(role.Name), "-election", "leader-elect", "leaderelect", "metrics", "proxy") ||
		slices.ContainsFunc(account.Grants, func(other install.Grant) bool { return !other.Public && !isAllHousekeeping(other.Role) })
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func isAllHousekeeping(role *install.Role) bool {
	return len(role.Rules) > 0 && !slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.ContainsFunc(rule.Resources, func(name string) bool { return !isHousekeeping(name) })
	})
}

// resourceSet is the set of resources that some rules name.
type resourceSet map[schema.GroupResource]bool

func resourcesIn(rules []rbacv1.PolicyRule) resourceSet {
	resources := resourceSet{}
	for _, rule := range rules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				if resource, _, _ = strings.Cut(resource, "/"); !isHousekeeping(resource) {
					resources[schema.GroupResource{Group: group, Resource: resource}] = true
				}
			}
		}
	}
	return resources
}

func (s resourceSet) includes(other resourceSet) bool {
	for resource := range other {
		if !s[resource] {
			return false
		}
	}
	return true
}

// resourcesWith lists the resources on which some rules allow a verb.
func resourcesWith(rules []rbacv1.PolicyRule, verb string) []schema.GroupResource {
	return slices.Collect(maps.Keys(resourcesIn(where(rules, func(rule rbacv1.PolicyRule) bool { return hasVerb(rule, verb) }))))
}

// breadth counts the resources of a grant's role. The broadest is an account's main role.
func breadth(grant install.Grant) int { return len(resourcesIn(grant.Role.Rules)) }

// allowsWrite reports whether rules allow the rest of the write behind a need: to read its resource, and to create the dependent.
func allowsWrite(rules []rbacv1.PolicyRule, need model.Need) bool {
	level := accessTo(rules, resourceOf(need))
	if !isForOwner(need) {
		return level == wildcard || level == writes
	}
	return level >= wildcard && writesDependents(rules, need)
}

// relevance counts the needs whose resources the rules deal with. Custom owners count alone, if there are any.
func relevance(rules []rbacv1.PolicyRule, needs []model.Need) int {
	telling := prefer(prefer(needs, isForCustomKind), isForCustomOwner)
	return len(where(telling, func(need model.Need) bool { return accessTo(rules, resourceOf(need)) >= reads }))
}
