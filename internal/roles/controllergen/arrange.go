package controllergen

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
)

// Arrange returns a generated role's rules as controller-gen will write them once
// each addition has a marker. It reports false for rules that are not in its form.
func (g *Project) Arrange(rules, additions []rbacv1.PolicyRule) ([]rbacv1.PolicyRule, bool) {
	spelled := withCoreByPosition(rules)
	if !isMostlySorted(spelled) {
		return nil, false
	}
	wanted := slices.Concat(rules, additions)
	// The markers tell what the file cannot, such as whether two groups came from one marker.
	for _, role := range g.Roles() {
		markers := asWritten(role.Markers)
		completed := slices.Clone(markers)
		for _, addition := range additions {
			if !rbacrule.Covers(Grants(role.Markers), addition) {
				completed = append(completed, addition)
			}
		}
		earlier := withoutAdditions(markers, additions)
		arranged := g.closestForm(rules, func(form) []rbacv1.PolicyRule { return earlier }).generate(completed)
		if rbacrule.Equivalent(arranged, wanted) && changesOnly(rules, arranged, additions) {
			return arranged, true
		}
	}
	guess := func(f form) []rbacv1.PolicyRule { return f.guessMarkers(rules) }
	closest := g.closestForm(rules, guess)
	arranged := patch(rules, spelled, closest.generate(guess(closest)), closest.generate(slices.Concat(guess(closest), additions)))
	return arranged, rbacrule.Equivalent(arranged, wanted) && changesOnly(rules, arranged, additions)
}

// withoutAdditions returns the markers from which a stale role was made.
func withoutAdditions(markers, additions []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	var earlier []rbacv1.PolicyRule
	for _, marker := range markers {
		marker.Resources = slices.DeleteFunc(slices.Clone(marker.Resources), func(resource string) bool {
			part := rbacv1.PolicyRule{APIGroups: withoutCore(marker.APIGroups), Resources: []string{resource}, Verbs: marker.Verbs}
			return len(marker.ResourceNames) == 0 && rbacrule.Covers(additions, part)
		})
		if len(marker.Resources)+len(marker.NonResourceURLs) > 0 {
			earlier = append(earlier, marker)
		}
	}
	return earlier
}

// closestForm returns the form that reproduces the most of the rules, in their
// order. The project's own version wins a tie.
func (g *Project) closestForm(rules []rbacv1.PolicyRule, markers func(form) []rbacv1.PolicyRule) form {
	var closest form
	best := -1
	for _, candidate := range append([]form{formOf(g.Version())}, forms...) {
		generated, score, previous := candidate.generate(markers(candidate)), 0, -1
		for _, rule := range rules {
			if at := IndexOf(generated, rule); at > previous {
				score, previous = score+1, at
			}
		}
		if score > best {
			closest, best = candidate, score
		}
	}
	return closest
}

// guessMarkers returns markers from which the form would make the rules.
func (f form) guessMarkers(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	if !f.knowsCore {
		rules = withCoreByPosition(rules)
	}
	var markers []rbacv1.PolicyRule
	for _, rule := range rules {
		if !f.merges || len(rule.APIGroups) == 0 {
			markers = append(markers, rule)
			continue
		}
		// Far more markers name one group than several.
		for _, group := range rule.APIGroups {
			rule.APIGroups = []string{group}
			markers = append(markers, rule)
		}
	}
	return markers
}

// withCoreByPosition spells the empty group "core" wherever old versions sorted it under that name.
func withCoreByPosition(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	spelled := slices.Clone(rules)
	for i, rule := range spelled {
		if !slices.IsSorted(rule.APIGroups) || i > 0 && compareRules(spelled[i-1], rule) >= 0 {
			spelled[i].APIGroups = replaced(rule.APIGroups, "", "core")
		}
	}
	return spelled
}

// isMostlySorted allows for the odd rule that was put into a generated file by hand.
func isMostlySorted(rules []rbacv1.PolicyRule) bool {
	misplaced := 0
	for i, rule := range rules {
		if identity(rule) != identity(normalized(rule)) || i > 0 && compareRules(rules[i-1], rule) > 0 {
			misplaced++
		}
	}
	const rulesPerMisplaced = 4
	return misplaced*rulesPerMisplaced <= len(rules)
}

// patch makes in rules the change between before and after, and moves nothing else.
// Spelled holds the rules under the names by which they are sorted.
func patch(rules, spelled, before, after []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	rules, spelled = slices.Clone(rules), slices.Clone(spelled)
	for _, rule := range before {
		if at := IndexOf(rules, rule); at >= 0 && IndexOf(after, rule) < 0 {
			rules, spelled = slices.Delete(rules, at, at+1), slices.Delete(spelled, at, at+1)
		}
	}
	for _, rule := range after {
		if IndexOf(before, rule) >= 0 {
			continue
		}
		at := slices.IndexFunc(spelled, func(other rbacv1.PolicyRule) bool { return compareRules(other, rule) > 0 })
		if at < 0 {
			at = len(rules)
		}
		rules, spelled = slices.Insert(rules, at, rule), slices.Insert(spelled, at, rule)
	}
	return rules
}

// changesOnly guards against regenerating a role that was edited by hand. Each
// addition takes a resource from one rule to another, and may split or join the groups of both.
func changesOnly(rules, arranged, additions []rbacv1.PolicyRule) bool {
	const rulesPerAddition = 4
	changed, previous := 0, -1
	for _, rule := range rules {
		switch at := IndexOf(arranged, rule); {
		case at > previous:
			previous = at
		case at >= 0 && len(rule.Resources) > 0 && !slices.Contains(rule.APIGroups, ""):
			return false
		default:
			changed++
		}
	}
	return changed <= rulesPerAddition*len(additions)
}
