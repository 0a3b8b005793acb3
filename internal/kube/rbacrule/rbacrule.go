// Package rbacrule decides what RBAC rules grant, by the API server's semantics.
package rbacrule

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// For returns the rule that grants a need and nothing more.
func For(need model.Need) rbacv1.PolicyRule {
	if need.URL != "" {
		return rbacv1.PolicyRule{NonResourceURLs: []string{need.URL}, Verbs: slices.Clone(need.Verbs)}
	}
	return rbacv1.PolicyRule{
		APIGroups:     []string{need.Kind.Group},
		Resources:     []string{need.Resource},
		ResourceNames: slices.Clone(need.Names),
		Verbs:         slices.Clone(need.Verbs),
	}
}

// YAML returns the rule for a need as a list item, laid out as controller-gen would.
func YAML(need model.Need) string {
	text, _ := yaml.Marshal([]rbacv1.PolicyRule{For(need)}) // Lists of strings always encode.
	return string(text)
}

// Expand returns the permissions that rules grant in a namespace, one for each verb, resource and name. Wildcards stay literal.
func Expand(namespace model.Namespace, rules ...rbacv1.PolicyRule) []model.Permission {
	var permissions []model.Permission
	for _, rule := range rules {
		for _, need := range SplitRule(rule) {
			need.Namespace = namespace
			permissions = append(permissions, need.ListPermissions()...)
		}
	}
	return permissions
}

// SplitRule returns one need for each resource and URL of a rule. It is the inverse of [For].
func SplitRule(rule rbacv1.PolicyRule) []model.Need {
	var needs []model.Need
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			needs = append(needs, model.Need{
				Kind: schema.GroupVersionKind{Group: group}, Resource: resource, Verbs: rule.Verbs,
				Names: rule.ResourceNames, Unnamed: len(rule.ResourceNames) == 0,
			})
		}
	}
	for _, url := range rule.NonResourceURLs {
		needs = append(needs, model.Need{URL: url, Verbs: rule.Verbs})
	}
	return needs
}

// Missing returns the verbs of a need that rules, bound in every namespace, are not known to grant.
func Missing(rules []rbacv1.PolicyRule, need model.Need) []string {
	return NewClusterAuthorizer(rules).ListVerbs(need, Denied, Unknown)
}

// Covers reports whether rules grant every permission of the required rules.
func Covers(rules []rbacv1.PolicyRule, required ...rbacv1.PolicyRule) bool {
	return NewClusterAuthorizer(rules).AuthorizeAll(Expand(model.Namespace{Class: model.AllNamespaces}, required...)).Decision == Granted
}

// Equivalent reports whether two lists of rules grant the same.
func Equivalent(a, b []rbacv1.PolicyRule) bool {
	return Covers(a, absentFrom(a, b)...) && Covers(b, absentFrom(b, a)...)
}

// absentFrom returns those of the others that are not among the rules word for word.
func absentFrom(rules, others []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	written := make(map[string]bool, len(rules))
	for _, rule := range rules {
		written[Key(rule)] = true
	}
	var absent []rbacv1.PolicyRule
	for _, rule := range others {
		if !written[Key(rule)] {
			absent = append(absent, rule)
		}
	}
	return absent
}

// Key is equal for two rules that are written alike.
func Key(rule rbacv1.PolicyRule) string {
	encoded, _ := rule.Marshal() // Lists of strings always encode.
	return string(encoded)
}

// SameTarget reports whether two rules differ in their verbs alone, so that a verb of one can join the other and grant nothing more.
func SameTarget(a, b rbacv1.PolicyRule) bool {
	a.Verbs, b.Verbs = nil, nil
	return Key(a) == Key(b)
}
