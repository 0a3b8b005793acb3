package markers

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/rbac"
)

// RBACPrefix starts every RBAC marker of controller-gen.
const RBACPrefix = "+kubebuilder:rbac:"

// ParseRBAC reads a +kubebuilder:rbac marker, given from its plus sign on.
func ParseRBAC(text string) (rbac.Rule, error) {
	value, err := rbac.RuleDefinition.Parse(strings.TrimSpace(text))
	if err != nil {
		return rbac.Rule{}, err
	}
	return value.(rbac.Rule), nil
}

// FormatRBAC returns the +kubebuilder:rbac marker for a rule, from its plus sign on.
func FormatRBAC(rule rbac.Rule) string {
	var arguments []string
	add := func(name string, values ...string) {
		if len(values) == 0 {
			return
		}
		values = slices.Clone(values)
		for i, value := range values {
			if !bareValue.MatchString(value) {
				values[i] = strconv.Quote(value)
			}
		}
		arguments = append(arguments, name+"="+strings.Join(values, ";"))
	}
	add("groups", rule.Groups...)
	if rule.Namespace != "" {
		add("namespace", rule.Namespace)
	}
	if rule.RoleName != "" {
		add("roleName", rule.RoleName)
	}
	add("resources", rule.Resources...)
	add("resourceNames", rule.ResourceNames...)
	add("urls", rule.URLs...)
	add("verbs", rule.Verbs...)
	return RBACPrefix + strings.Join(arguments, ",")
}

// bareValue matches a value that the marker parser, which scans Go tokens, reads without quotes.
var bareValue = regexp.MustCompile(`^[a-zA-Z][\w-]*([./][a-zA-Z][\w-]*)*$|^\*$`)
