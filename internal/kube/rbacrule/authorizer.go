package rbacrule

import (
	"iter"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Decision is the outcome of an authorization check. A greater value is more permissive.
type Decision int

// The decisions.
const (
	Denied Decision = iota
	// Unknown means that the outcome depends on a value that is chosen at run time or install time.
	Unknown
	Granted
)

func (d Decision) String() string { return [...]string{"denied", "unknown", "granted"}[d] }

// Uncertainty is the set of reasons for an [Unknown] decision.
type Uncertainty uint8

// The reasons.
const (
	// UncertainNamespace means that the rule is bound in one namespace, which may be that of the request.
	UncertainNamespace Uncertainty = 1 << iota
	// UncertainName means that the rule has resourceNames, which may contain the name of the request.
	UncertainName
	// UncertainRule means that the rule matches only through an [UnknownValue].
	UncertainRule
)

// UnknownValue replaces an element of a rule that could not be read. It may equal any value.
const UnknownValue = "?"

// Result is a decision and its cause.
type Result struct {
	Decision    Decision
	Uncertainty Uncertainty
	// Rule is the rule that decided, and RuleSetIndex the index of its [RuleSet]. Rule is nil for [Denied].
	Rule         *rbacv1.PolicyRule
	RuleSetIndex int
}

// RuleSet is the rules of one role, and the namespace in which a binding grants them.
type RuleSet struct {
	Rules []rbacv1.PolicyRule
	// Namespace is [model.AllNamespaces] for a ClusterRoleBinding.
	Namespace model.Namespace
}

type boundRule struct {
	*rbacv1.PolicyRule

	ruleSetIndex int
}

// Authorizer decides permissions for one subject as the API server's RBAC authorizer does. It is not safe for concurrent use.
type Authorizer struct {
	ownNamespace string
	ruleSets     []RuleSet
	rules        []boundRule
	queryCount   int
	index        *ruleIndex
}

// NewAuthorizer returns the authorizer of a subject with ruleSets. ownNamespace is empty if it is chosen at install time.
func NewAuthorizer(ownNamespace string, ruleSets ...RuleSet) *Authorizer {
	authorizer := &Authorizer{ownNamespace: ownNamespace, ruleSets: ruleSets}
	for ruleSetIndex, ruleSet := range ruleSets {
		authorizer.rules = slices.Grow(authorizer.rules, len(ruleSet.Rules))
		for i := range ruleSet.Rules {
			authorizer.rules = append(authorizer.rules, boundRule{&ruleSet.Rules[i], ruleSetIndex})
		}
	}
	return authorizer
}

// NewClusterAuthorizer returns the authorizer of a subject that has rules in every namespace.
func NewClusterAuthorizer(rules []rbacv1.PolicyRule) *Authorizer {
	return NewAuthorizer("", RuleSet{Rules: rules, Namespace: model.Namespace{Class: model.AllNamespaces}})
}

// Authorize returns the result of the first rule that grants permission or, if there is none, of the least uncertain rule.
func (a *Authorizer) Authorize(permission model.Permission) Result {
	var best Result
	for result := range a.MatchRules(permission) {
		if result.Decision == Granted {
			return result
		}
		if result.isMorePermissive(best) {
			best = result
		}
	}
	return best
}

// AuthorizeAll is [AuthorizeFunc.AuthorizeAll].
func (a *Authorizer) AuthorizeAll(permissions []model.Permission) Result {
	return AuthorizeFunc(a.Authorize).AuthorizeAll(permissions)
}

// AuthorizeNeed is [AuthorizeFunc.AuthorizeNeed].
func (a *Authorizer) AuthorizeNeed(need model.Need) Result {
	return AuthorizeFunc(a.Authorize).AuthorizeNeed(need)
}

// ListVerbs is [AuthorizeFunc.ListVerbs].
func (a *Authorizer) ListVerbs(need model.Need, decisions ...Decision) []string {
	return AuthorizeFunc(a.Authorize).ListVerbs(need, decisions...)
}

// ListResourceNames returns the sorted resourceNames of the rules that grant need, or an alternative, if its unknown name is among them.
func (a *Authorizer) ListResourceNames(need model.Need) []string {
	var names []string
	for _, permission := range need.ListPermissions() {
		for result := range a.MatchRules(permission) {
			if result.Uncertainty&UncertainName != 0 {
				names = append(names, result.Rule.ResourceNames...)
			}
		}
	}
	for _, alternative := range need.Alternatives {
		names = append(names, a.ListResourceNames(alternative)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// MatchRules yields the result of each rule that grants permission, or may grant it.
func (a *Authorizer) MatchRules(permission model.Permission) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		for rule := range a.findCandidates(permission) {
			uncertainty, matches := matchRule(rule.PolicyRule, permission)
			if !matches {
				continue
			}
			switch a.MatchNamespace(a.ruleSets[rule.ruleSetIndex].Namespace, permission.Namespace) {
			case Denied:
				continue
			case Unknown:
				uncertainty |= UncertainNamespace
			}
			result := Result{Decision: Granted, Uncertainty: uncertainty, Rule: rule.PolicyRule, RuleSetIndex: rule.ruleSetIndex}
			if uncertainty != 0 {
				result.Decision = Unknown
			}
			if !yield(result) {
				return
			}
		}
	}
}

// minQueriesForIndex is the number of queries below which an index costs more than a linear search.
const minQueriesForIndex = 32

func (a *Authorizer) findCandidates(permission model.Permission) iter.Seq[boundRule] {
	if a.queryCount++; a.queryCount < minQueriesForIndex {
		return slices.Values(a.rules)
	}
	if a.index == nil {
		a.index = newRuleIndex(a.rules)
	}
	return func(yield func(boundRule) bool) {
		for _, i := range a.index.findCandidates(permission) {
			if !yield(a.rules[i]) {
				return
			}
		}
	}
}

// MatchNamespace decides whether a binding in the namespace bound applies to a request in the namespace requested.
func (a *Authorizer) MatchNamespace(bound, requested model.Namespace) Decision {
	bound, requested = a.resolveNamespace(bound), a.resolveNamespace(requested)
	switch {
	case bound.Class == model.AllNamespaces:
		return Granted
	case requested.Class == model.AllNamespaces:
		return Denied
	case bound.Class != requested.Class, bound.Class == model.UnknownNamespace:
		return Unknown
	case bound == requested:
		return Granted
	}
	return Denied
}

func (a *Authorizer) resolveNamespace(namespace model.Namespace) model.Namespace {
	if namespace.Class == model.OwnNamespace && a.ownNamespace != "" {
		return model.Namespace{Class: model.ConstantNamespace, Name: a.ownNamespace}
	}
	return namespace
}
