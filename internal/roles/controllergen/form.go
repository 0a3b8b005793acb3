package controllergen

import (
	"slices"
	"strings"

	"golang.org/x/mod/semver"
	rbacv1 "k8s.io/api/rbac/v1"
)

// form is the way that a range of controller-gen's versions turns markers into rules.
type form struct {
	since string
	// merges joins rules that differ only in their resources, then only in their groups.
	merges bool
	// knowsCore reads the group "core" as "" before it merges and sorts, not after.
	knowsCore bool
	// keepsURLs is unset for the two releases that lost the rules without resources.
	keepsURLs bool
	// collapsesStar writes the verb "*" alone.
	collapsesStar bool
}

// forms are newest first.
var forms = []form{
	{since: "v0.17.0", merges: true, knowsCore: true, keepsURLs: true, collapsesStar: true},
	{since: "v0.16.2", merges: true, knowsCore: true, keepsURLs: true},
	{since: "v0.16.0", merges: true},
	{since: "v0.0.0", keepsURLs: true},
}

func formOf(version string) form {
	for _, candidate := range forms {
		if semver.Compare(version, candidate.since) >= 0 {
			return candidate
		}
	}
	return forms[0]
}

// generate returns the rules of the role that has these markers.
func (f form) generate(markers []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	rules := mergeOn(f.units(markers), func(rule *rbacv1.PolicyRule) *[]string { return &rule.Verbs })
	if f.merges {
		rules = mergeOn(rules, func(rule *rbacv1.PolicyRule) *[]string { return &rule.Resources })
		rules = mergeOn(rules, func(rule *rbacv1.PolicyRule) *[]string { return &rule.APIGroups })
		rules = mergeOn(rules, func(rule *rbacv1.PolicyRule) *[]string { return &rule.NonResourceURLs })
	}
	slices.SortStableFunc(rules, compareRules)
	for i := range rules {
		rules[i].APIGroups = withoutCore(rules[i].APIGroups)
		if f.collapsesStar && slices.Contains(rules[i].Verbs, rbacv1.VerbAll) {
			rules[i].Verbs = []string{rbacv1.VerbAll}
		}
	}
	return rules
}

// units returns the rules that merging starts from: one a marker, or one a resource.
func (f form) units(markers []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	var units []rbacv1.PolicyRule
	for _, rule := range markers {
		if f.knowsCore {
			rule.APIGroups = withoutCore(rule.APIGroups)
		}
		if !f.merges || len(rule.Resources) == 0 && f.keepsURLs {
			units = append(units, normalized(rule))
			continue
		}
		for _, resource := range rule.Resources {
			rule.Resources = []string{resource}
			units = append(units, normalized(rule))
		}
	}
	return units
}

// mergeOn joins the rules that differ in one field alone.
func mergeOn(rules []rbacv1.PolicyRule, field func(*rbacv1.PolicyRule) *[]string) []rbacv1.PolicyRule {
	var merged []rbacv1.PolicyRule
	seen := map[string]int{}
	for _, rule := range rules {
		rest := rule
		*field(&rest) = nil
		if at, found := seen[identity(rest)]; found {
			*field(&merged[at]) = sortedSet(slices.Concat(*field(&merged[at]), *field(&rule)))
			continue
		}
		seen[identity(rest)] = len(merged)
		merged = append(merged, rule)
	}
	return merged
}

func normalized(rule rbacv1.PolicyRule) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{
		APIGroups:       sortedSet(rule.APIGroups),
		Resources:       sortedSet(rule.Resources),
		ResourceNames:   sortedSet(rule.ResourceNames),
		NonResourceURLs: sortedSet(rule.NonResourceURLs),
		Verbs:           sortedSet(rule.Verbs),
	}
}

func sortedSet(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

func withoutCore(groups []string) []string { return replaced(groups, "core", "") }

func replaced(values []string, old, with string) []string {
	values = slices.Clone(values)
	for i, value := range values {
		if value == old {
			values[i] = with
		}
	}
	return values
}

// sortKey is the text by which every version orders its rules.
func sortKey(rule rbacv1.PolicyRule) string {
	var fields []string
	for _, values := range [][]string{rule.APIGroups, rule.Resources, rule.ResourceNames, rule.NonResourceURLs} {
		fields = append(fields, strings.Join(values, "&"))
	}
	return strings.Join(fields, " + ")
}

func compareRules(a, b rbacv1.PolicyRule) int { return strings.Compare(sortKey(a), sortKey(b)) }

func identity(rule rbacv1.PolicyRule) string {
	return sortKey(rule) + " + " + strings.Join(rule.Verbs, "&")
}

// IndexOf returns the index of the rule that is written like the given one, or -1.
func IndexOf(rules []rbacv1.PolicyRule, rule rbacv1.PolicyRule) int {
	return slices.IndexFunc(rules, func(other rbacv1.PolicyRule) bool {
		return slices.Equal(other.Resources, rule.Resources) && identity(other) == identity(rule)
	})
}
