package model

import (
	"fmt"
	"slices"
)

// Subject is a service account in one rendering of one install.
type Subject struct {
	// Account is empty for a role that nothing binds.
	Account string `json:"account,omitempty"`
	// Install is the directory or file that sets the account up.
	Install string `json:"install,omitempty"`
	// Values are those of a chart that differ from its defaults.
	Values string `json:"values,omitempty"`
	// RoleFile holds the role that is meant.
	RoleFile string `json:"roleFile,omitempty"`
}

// MergeSubjects returns the union of a and b. The default rendering of a chart stands for all its others.
func MergeSubjects(a, b []Subject) (merged []Subject) {
	all := slices.Concat(a, b)
	for _, subject := range all {
		defaults := subject
		defaults.Values = ""
		if !slices.Contains(merged, subject) && (subject == defaults || !slices.Contains(all, defaults)) {
			merged = append(merged, subject)
		}
	}
	return merged
}

// DescribeSubjects names the first account of subjects and its install, and counts the rest. It returns "" if there is no account.
func DescribeSubjects(subjects []Subject) string {
	if len(subjects) == 0 || subjects[0].Account == "" {
		return ""
	}
	description := fmt.Sprintf("the account %s in %s", subjects[0].Account, subjects[0].Install)
	if len(subjects) > 1 {
		description += fmt.Sprintf(" and %d more", len(subjects)-1)
	}
	return description
}
