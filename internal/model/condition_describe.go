package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Describe returns c in English, such as "behind the flag --backups". It returns "" if c always holds.
func (c Condition) Describe() string {
	if c.never {
		return "unreachable"
	}
	var alternatives []string
	for _, conjunction := range c.terms {
		alternatives = append(alternatives, conjunction.describe())
	}
	return strings.Join(slices.Compact(alternatives), ", or ")
}

// String returns the result of [Condition.Describe].
func (c Condition) String() string { return c.Describe() }

func (t term) describe() string {
	var guards, clauses []string
	for _, atom := range t {
		if atom.Source != RefusalSource {
			guards = append(guards, atom.Describe())
		}
	}
	if len(guards) > 0 {
		clauses = append(clauses, "behind "+strings.Join(guards, " and "))
	}
	if refusal := (Atom{Source: RefusalSource}); slices.Contains(t, refusal) {
		clauses = append(clauses, refusal.Describe())
	}
	return strings.Join(clauses, " and ")
}

// Describe returns the atom in English, such as "the flag --mode=fast".
func (a Atom) Describe() string {
	switch a.Source {
	case SubcommandSource:
		return a.describeSubcommand()
	case FlagSource:
		return "the flag --" + a.Name + a.describeTest("")
	case EnvironmentSource:
		return a.Name + a.describeTest("=true")
	case FeatureGateSource:
		return "the feature gate " + a.Name + a.describeTest("")
	case DiscoverySource:
		return "a discovery check"
	case RefusalSource:
		return "its refusal is handled"
	default:
		return "a setting that cannot be read"
	}
}

func (a Atom) describeSubcommand() string {
	switch {
	case a.Operator != Equals && a.Operator != EqualsFold || a.Operand == "":
		return fmt.Sprintf("argument %d%s", a.Index+1, a.describeTest("=true"))
	case a.Negated:
		return "a subcommand other than " + a.Operand
	}
	return "the subcommand " + a.Operand
}

// describeTest returns the text that follows the name of the setting. ifTrue is that of a positive [IsTrue].
func (a Atom) describeTest(ifTrue string) string {
	operand := cmp.Or(a.Operand, `""`)
	positive, negative := "="+operand, "≠"+operand
	switch a.Operator {
	case IsTrue:
		positive, negative = ifTrue, "=false"
	case IsSet:
		positive, negative = " (set)", " (not set)"
	case NumberExceeds:
		positive, negative = ">"+operand, "≤"+operand
	case Equals, EqualsFold, Contains, NumberEquals:
	}
	if a.Negated {
		return negative
	}
	return positive
}
