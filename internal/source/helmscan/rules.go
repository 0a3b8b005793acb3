package helmscan

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

var unknownRules = model.RoleRules{Incomplete: true}

// readWithGrants returns the objects of a document with their rules and roleRef, which the outlines lack.
func readWithGrants(document string, outlines []object) []object {
	if roots, err := yamldoc.Roots("", []byte(document)); err == nil && len(roots) == 1 {
		return objectsAt(roots[0])
	}
	// Under an assumption, a placeholder often makes one block invalid and leaves the others intact.
	lines := significantLines(document)
	margin := indentOf(lines[0])
	isTopLevelPlaceholder := func(line string) bool { return indentOf(line) <= margin && isPlaceholderLine(line) }
	blocks := topLevel(slices.DeleteFunc(slices.Clone(lines), isTopLevelPlaceholder), "rules", "aggregationRule", "roleRef", "items")
	roots, err := yamldoc.Roots("", []byte(blocks))
	isIncomplete := err != nil || slices.ContainsFunc(lines, isTopLevelPlaceholder)
	if err != nil {
		known := slices.DeleteFunc(strings.Split(blocks, "\n"), isPlaceholderLine)
		roots, _ = yamldoc.Roots("", []byte(strings.Join(known, "\n"))) // The rules are incomplete either way.
	}
	for i := range outlines {
		if len(outlines) == 1 && len(roots) == 1 && yamldoc.Lookup(roots[0], "items") == nil {
			outlines[i].rules, outlines[i].roleRef = readRules(roots[0]), readRoleRef(roots[0])
		}
		if isIncomplete {
			outlines[i].rules = append(outlines[i].rules, unknownRules)
		}
	}
	return outlines
}

// isPlaceholderLine reports whether a line stands for any number of entries or items that a value supplies.
func isPlaceholderLine(line string) bool {
	return isOpen(line) && !strings.Contains(line, ":") && !strings.HasPrefix(strings.TrimSpace(line), "- ")
}

// readRules returns one element for each rule of a role, and one for its aggregationRule.
func readRules(role *yaml.Node) (rules []model.RoleRules) {
	if !yamldoc.IsNull(yamldoc.Lookup(role, "aggregationRule")) {
		rules = append(rules, model.RoleRules{Aggregated: true})
	}
	if list := yamldoc.Lookup(role, "rules"); !yamldoc.IsNull(list) && list.Kind != yaml.SequenceNode {
		return append(rules, unknownRules)
	}
	for _, item := range yamldoc.Items(role, "rules") {
		if rule := readRule(item); len(rule.Rules) > 0 || rule.Incomplete {
			rules = append(rules, rule)
		}
	}
	return rules
}

func readRule(node *yaml.Node) (read model.RoleRules) {
	var rule rbacv1.PolicyRule
	read.Incomplete = node.Kind != yaml.MappingNode && !yamldoc.IsNull(node)
	fields := map[string]*[]string{
		"apiGroups": &rule.APIGroups, "resources": &rule.Resources, "nonResourceURLs": &rule.NonResourceURLs, "verbs": &rule.Verbs,
	}
	for _, entry := range yamldoc.Entries(node) {
		constants, hasUnknown := readConstants(yamldoc.Resolve(entry.Value))
		switch field := fields[entry.Key.Value]; {
		case field != nil:
			*field, read.Incomplete = constants, read.Incomplete || hasUnknown
		case entry.Key.Value != "resourceNames":
			read.Incomplete = read.Incomplete || isOpen(entry.Key.Value)
		case hasUnknown:
			read.NamesUnknown = true
		default:
			rule.ResourceNames = constants
		}
	}
	// A missing value renders as an empty string, which is valid only as an API group.
	isEmpty := func(text string) bool { return text == "" }
	rule.Resources, rule.Verbs = slices.DeleteFunc(rule.Resources, isEmpty), slices.DeleteFunc(rule.Verbs, isEmpty)
	if len(rule.Verbs) > 0 && (len(rule.APIGroups) > 0 && len(rule.Resources) > 0 || len(rule.NonResourceURLs) > 0) {
		read.Rules = []rbacv1.PolicyRule{rule}
	}
	return read
}

// readConstants returns the constant strings of a sequence, and whether it has other items or is no sequence.
func readConstants(node *yaml.Node) (constants []string, hasUnknown bool) {
	hasUnknown = !yamldoc.IsNull(node) && node.Kind != yaml.SequenceNode
	for _, item := range yamldoc.Items(node) {
		if item.Kind == yaml.ScalarNode && isConstant(item.Value) {
			constants = append(constants, yamldoc.Text(item))
		} else {
			hasUnknown = true
		}
	}
	return constants, hasUnknown
}

func readRoleRef(binding *yaml.Node) rbacv1.RoleRef {
	return rbacv1.RoleRef{Kind: yamldoc.Text(binding, "roleRef", "kind"), Name: yamldoc.Text(binding, "roleRef", "name")}
}
