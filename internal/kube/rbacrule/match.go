package rbacrule

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// matchRule reports whether rule can grant permission in some namespace, and on which unknown values that depends.
func matchRule(rule *rbacv1.PolicyRule, permission model.Permission) (uncertainty Uncertainty, matches bool) {
	accept := func(isListed bool, values []string) bool {
		if !isListed && slices.Contains(values, UnknownValue) {
			uncertainty |= UncertainRule
			return true
		}
		return isListed
	}
	if permission.URL != "" {
		// Validation refuses a rule with both URLs and resourceNames.
		matches = len(rule.ResourceNames) == 0 && accept(containsURL(rule.NonResourceURLs, permission.URL), rule.NonResourceURLs)
	} else {
		matches = accept(containsValue(rule.APIGroups, permission.Group), rule.APIGroups) &&
			accept(containsResource(rule.Resources, permission), rule.Resources)
	}
	matches = matches && accept(containsValue(rule.Verbs, permission.Verb), rule.Verbs)
	switch {
	case !matches || len(rule.ResourceNames) == 0:
	case permission.NameUnknown:
		uncertainty |= UncertainName
	case permission.Name == "":
		matches = slices.Contains(rule.ResourceNames, "")
	default:
		matches = accept(slices.Contains(rule.ResourceNames, permission.Name), rule.ResourceNames)
	}
	return uncertainty, matches
}

// containsValue reports whether values, which are verbs or API groups, contain value or the wildcard.
func containsValue(values []string, value string) bool {
	return slices.Contains(values, value) || slices.Contains(values, rbacv1.VerbAll)
}

// containsResource accepts "*" and "*/SUBRESOURCE". The server does not treat "RESOURCE/*" as a wildcard.
func containsResource(resources []string, permission model.Permission) bool {
	return slices.ContainsFunc(resources, func(entry string) bool {
		resource, subresource, hasSubresource := strings.Cut(entry, "/")
		if !hasSubresource {
			return entry == rbacv1.ResourceAll || entry == permission.Resource && permission.Subresource == ""
		}
		return subresource != "" && subresource == permission.Subresource && (resource == permission.Resource || resource == rbacv1.ResourceAll)
	})
}

func containsURL(patterns []string, url string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return pattern == url || strings.HasSuffix(pattern, "*") && strings.HasPrefix(url, strings.TrimRight(pattern, "*"))
	})
}

// HasWildcard reports whether the verb, API group, resource or URL of permission contains "*".
func HasWildcard(permission model.Permission) bool {
	return strings.Contains(permission.Verb+permission.Group+permission.Resource+permission.Subresource+permission.URL, "*")
}
