package model

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Outcome is the value of a [Condition] in one [Invocation].
// The values are ordered, so that a conjunction is the minimum and a disjunction the maximum.
type Outcome uint8

// The outcomes.
const (
	// Unreachable means that this program or subcommand cannot reach the position.
	Unreachable Outcome = iota
	// Disabled means that a flag, an environment variable or a feature gate turns the position off.
	Disabled
	// Optional means that the position depends on a discovery check, or that the program handles a refusal.
	Optional
	// Indeterminate means that the position depends on a setting whose value is not known.
	Indeterminate
	// Enabled means that the program can reach the position.
	Enabled
)

func (o Outcome) String() string {
	return [...]string{"unreachable", "disabled", "optional", "indeterminate", "enabled"}[o]
}

// Evaluate returns the outcome of c in invocation.
func (c Condition) Evaluate(invocation Invocation) Outcome {
	if c.IsAlways() {
		return Enabled
	}
	outcome := Unreachable
	for _, conjunction := range c.terms {
		outcome = max(outcome, conjunction.evaluate(invocation))
	}
	return outcome
}

// SelectDecisive returns the part of c that explains its outcome in invocation: the terms that have that outcome,
// and in each the atoms that have it.
func (c Condition) SelectDecisive(invocation Invocation) Condition {
	if len(c.terms) == 0 {
		return c
	}
	outcome := c.Evaluate(invocation)
	var terms []term
	for _, conjunction := range c.terms {
		if conjunction.evaluate(invocation) == outcome {
			isIrrelevant := func(atom Atom) bool { return atom.Evaluate(invocation) != outcome }
			terms = append(terms, slices.DeleteFunc(slices.Clone(conjunction), isIrrelevant))
		}
	}
	return normalizeTerms(terms)
}

func (t term) evaluate(invocation Invocation) Outcome {
	outcome := Enabled
	for _, atom := range t {
		outcome = min(outcome, atom.Evaluate(invocation))
	}
	return outcome
}

// Evaluate returns the outcome of the atom in invocation. It is [Indeterminate] unless all possible values of the setting agree.
func (a Atom) Evaluate(invocation Invocation) Outcome {
	switch a.Source {
	case DiscoverySource, RefusalSource:
		return Optional
	case UnknownSource:
		return Indeterminate
	default:
	}
	var results []bool
	for _, candidate := range invocation.listCandidates(a.Setting) {
		result, known := a.testCandidate(candidate)
		if !known {
			return Indeterminate
		}
		results = append(results, result)
	}
	switch isMixed := slices.Contains(results, !results[0]); {
	case isMixed:
		return Indeterminate
	case results[0] != a.Negated:
		return Enabled
	case a.Source == SubcommandSource:
		return Unreachable
	}
	return Disabled
}

// testCandidate applies the operator to one possible value, and ignores Negated.
func (a Atom) testCandidate(value candidate) (result, known bool) {
	if a.Operator == IsSet {
		return value.isSet, true
	}
	text := value.Text
	if a.Operator == Contains && slices.Contains(splitList(value.Word), a.Operand) {
		return true, true
	}
	if value.Incomplete {
		differs := !strings.HasPrefix(a.Operand, text) || value.IsName && a.Operand == ""
		return false, a.Operator == Equals && differs
	}
	switch a.Operator {
	case IsTrue:
		parsed, _ := strconv.ParseBool(text)
		return parsed, true
	case Equals:
		return text == a.Operand, true
	case EqualsFold:
		return text == a.Operand, text == a.Operand || !strings.EqualFold(strings.TrimSpace(text), strings.TrimSpace(a.Operand))
	case NumberEquals, NumberExceeds:
		number, isNumber := parseNumber(text)
		operand, _ := parseNumber(a.Operand)
		return a.Operator == NumberEquals && number == operand || a.Operator == NumberExceeds && number > operand, isNumber
	default:
		// A program may compare the elements of a list without regard to case.
		isSimilar := func(element string) bool { return strings.EqualFold(element, a.Operand) }
		return false, !slices.ContainsFunc(splitList(value.Word), isSimilar)
	}
}

// Accepts reports whether the atom may hold for a setting whose value is text.
func (a Atom) Accepts(text string) bool {
	result, known := a.testCandidate(candidate{Text: text, isSet: true})
	return !known || result != a.Negated
}

// splitList returns the elements of a comma-separated list that are known in full.
func splitList(list Word) []string {
	elements := strings.Split(list.Text, ",")
	if list.Incomplete {
		elements = elements[:len(elements)-1]
	}
	for index, element := range elements {
		elements[index] = strings.Trim(element, ` "`)
	}
	return elements
}

// parseNumber reads an integer, a floating-point number or a duration. The empty string is 0, as a failed conversion returns.
func parseNumber(text string) (float64, bool) {
	if integer, err := strconv.ParseInt(text, 0, 64); err == nil || text == "" {
		return float64(integer), true
	}
	if duration, err := time.ParseDuration(text); err == nil {
		return float64(duration), true
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}
