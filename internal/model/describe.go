package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// String names the permission: "update on widgets/finalizers in example.com".
func (n Need) String() string { return strings.Join(n.Verbs, ", ") + " on " + n.Target() }

// Target names what the permission is on.
func (n Need) Target() string {
	resource := n.Resource
	if len(n.Names) > 0 {
		resource += " named " + strings.Join(n.Names, ", ")
	}
	return cmp.Or(n.URL, resource+" in "+cmp.Or(n.Kind.Group, "the core group"))
}

// Because gives the reason of a request, and its condition if it has one.
func (e Evidence) Because() string {
	if condition := e.DescribeCondition(); condition != "" {
		return e.Reason + " (optional: " + condition + ")"
	}
	return e.Reason
}

// DescribeCondition returns what keeps the request from being certain with the program's default settings, or "".
func (e Evidence) DescribeCondition() string {
	var defaults Invocation
	if outcome := e.When.Evaluate(defaults); e.Condition != "" || outcome != Disabled && outcome != Optional {
		return e.Condition
	}
	return e.When.SelectDecisive(defaults).Describe()
}

// Optional reports whether every site that asks for the permission does so under a condition.
func (n Need) Optional() bool {
	return len(n.Evidence) > 0 && !slices.ContainsFunc(n.Evidence, func(site Evidence) bool { return site.DescribeCondition() == "" })
}

// Sites returns the distinct lines that ask for the permission, in the order of the evidence.
func (n Need) Sites() []Position {
	var sites []Position
	for _, evidence := range n.Evidence {
		site := evidence.Site
		if !slices.ContainsFunc(sites, func(seen Position) bool { return seen.File == site.File && seen.Line == site.Line }) {
			sites = append(sites, site)
		}
	}
	return sites
}

// String names the role: "ClusterRole manager-role".
func (r Role) String() string {
	return strings.TrimSpace(cmp.Or(r.Kind, "role") + " " + r.Name)
}

// DefaultPluralNote says that the need's resource was derived from its kind.
func (n Need) DefaultPluralNote() string {
	plural, _, _ := strings.Cut(n.Resource, "/")
	return fmt.Sprintf("%q is the default plural of %s: no CRD, marker or setting names it", plural, n.Kind.Kind)
}

// ListSites names the first few sites, and counts the rest.
func ListSites(sites []Position) string {
	const most = 3
	var names []string
	for _, site := range sites[:min(most, len(sites))] {
		names = append(names, site.String())
	}
	if len(sites) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(sites)-most)
	}
	return strings.Join(names, ", ")
}

// With words a chart's values to follow the name of a role or an install. It is empty for the defaults.
func With(values string) string {
	if values == "" {
		return ""
	}
	return " with " + values
}

// GroupNamed returns the API group that a user's word stands for: "core" is the empty one.
func GroupNamed(word string) string {
	if word == "core" {
		return ""
	}
	return word
}
