package model

// Verdict says how a role stands with a need, or with all of them.
type Verdict int

// The verdicts, the gravest last.
const (
	// NotNeeded is for a role whose account does not run the code, or has another role for the rule.
	NotNeeded Verdict = iota
	Granted
	// Undecided is for one of several roles, of which nothing tells which must have the rule.
	Undecided
	Missing
)

func (v Verdict) String() string {
	return [...]string{"not-needed", "granted", "undecided", "missing"}[v]
}

// CheckedRole is a role that a program has in one install.
type CheckedRole struct {
	Role    Role
	Program Program
	// Install is the folder or file that ships the role. Values say how a chart's differ from its defaults.
	Install, Values string
	// Account is empty for a role that nothing binds.
	Account string
	// Evidence says why the account is taken to be the program's.
	Evidence string
	// Verdict is the gravest of the rules', before any edit.
	Verdict Verdict
	Rules   []CheckedRule
}

// CheckedRule is how a role stands with one need.
type CheckedRule struct {
	Need    Need
	Verdict Verdict
	// Evidence says why this role must have the rule, or why it need not. It is empty if there was no choice.
	Evidence string
}
