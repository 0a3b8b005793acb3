package model

import (
	"cmp"
	"slices"
)

// SettingSource says where a program reads a [Setting].
type SettingSource uint8

// The sources, in the order of descriptions. No manifest decides the last three.
const (
	// SubcommandSource is a positional argument.
	SubcommandSource SettingSource = iota
	FlagSource
	EnvironmentSource
	FeatureGateSource
	// DiscoverySource is a test of which APIs the cluster serves.
	DiscoverySource
	// RefusalSource marks a request whose Forbidden error the program handles.
	RefusalSource
	// UnknownSource is a setting that the analysis could not read, or one of its limits.
	UnknownSource
)

// ArgumentSyntax identifies the parser of a command line.
type ArgumentSyntax uint8

// The syntaxes.
const (
	// GoSyntax is that of package flag: one or two dashes, and parsing ends at the first positional argument.
	GoSyntax ArgumentSyntax = iota
	// POSIXSyntax is that of pflag, cobra and kingpin: two dashes or a shorthand, in any position.
	POSIXSyntax
	// RawSyntax is an index into os.Args[1:], where flags count as arguments too.
	RawSyntax
)

// FlagType says how the occurrences of a flag make its value.
type FlagType uint8

// The flag types.
const (
	// ScalarFlag takes a value, and its last occurrence counts.
	ScalarFlag FlagType = iota
	// BooleanFlag takes a value only after "=", and its last occurrence counts.
	BooleanFlag
	// ListFlag collects its occurrences, each of which may be a comma-separated list.
	ListFlag
)

// AnyIndex is the [Setting.Index] of a subcommand whose depth is not known.
const AnyIndex = -1

// Setting is an input of a program that is fixed when the program starts.
type Setting struct {
	Source SettingSource
	// Name is that of a flag, without dashes, of an environment variable or of a feature gate.
	Name      string
	Shorthand string
	// Index is the position of a subcommand among the positional arguments, from 0, or [AnyIndex].
	Index  int
	Syntax ArgumentSyntax
	Type   FlagType
	// Default is the value of a flag or feature gate that is not set, in command-line form.
	Default        string
	DefaultUnknown bool
}

// Operator is the test that an [Atom] applies to the value of a setting.
type Operator uint8

// The operators.
const (
	// IsTrue holds if [strconv.ParseBool] returns true.
	IsTrue Operator = iota
	// IsSet holds if the invocation gives the setting a value, even an empty one.
	IsSet
	Equals
	// EqualsFold is Equals after the program normalizes case or surrounding white space. It is not known which of the two.
	EqualsFold
	// Contains holds if the operand is an element of a comma-separated list.
	Contains
	// NumberEquals and NumberExceeds compare numbers or durations, the latter in nanoseconds.
	NumberEquals
	NumberExceeds
)

// Atom is one test of one setting.
type Atom struct {
	Setting
	Operator Operator
	Operand  string
	Negated  bool
}

// Negate returns the complement of the atom. The complement of an atom that no manifest decides is the atom itself.
func (a Atom) Negate() Atom {
	a.Negated = !a.Negated && a.Source < DiscoverySource
	return a
}

// excludes reports whether a and other cannot both hold.
func (a Atom) excludes(other Atom) bool {
	if a.Setting != other.Setting || a.Index == AnyIndex && a.Operator != other.Operator {
		return false
	}
	if a.Operator != other.Operator {
		return a.requiresEmpty() && !other.acceptsEmpty() || other.requiresEmpty() && !a.acceptsEmpty()
	}
	if a.Operand == other.Operand {
		return a.Negated != other.Negated
	}
	return a.Operator == Equals && a.Index != AnyIndex && !a.Negated && !other.Negated
}

// requiresEmpty reports whether a holds only if the value is the empty string.
func (a Atom) requiresEmpty() bool {
	return a.Operator == Equals && a.Operand == "" && !a.Negated || a.Operator == IsSet && a.Negated && a.Source != FlagSource
}

func (a Atom) acceptsEmpty() bool { return a.Operator == IsSet || a.Accepts("") }

func (a Atom) implies(other Atom) bool { return a == other || a.excludes(other.Negate()) }

func compareAtoms(a, b Atom) int {
	rank := func(value bool) int {
		if value {
			return 1
		}
		return 0
	}
	return cmp.Or(
		cmp.Compare(a.Source, b.Source), cmp.Compare(a.Index, b.Index), cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Operator, b.Operator), cmp.Compare(a.Operand, b.Operand), rank(a.Negated)-rank(b.Negated),
		cmp.Compare(a.Default, b.Default), rank(a.DefaultUnknown)-rank(b.DefaultUnknown),
		cmp.Compare(a.Shorthand, b.Shorthand), cmp.Compare(a.Syntax, b.Syntax), cmp.Compare(a.Type, b.Type),
	)
}

// term is a conjunction of sorted atoms, none of which implies another.
type term []Atom

func (t term) impliesAtom(atom Atom) bool {
	return slices.ContainsFunc(t, func(own Atom) bool { return own.implies(atom) })
}

func (t term) implies(other term) bool {
	return !slices.ContainsFunc(other, func(atom Atom) bool { return !t.impliesAtom(atom) })
}

// conjoin returns the conjunction of t and other, and false if they contradict each other.
func (t term) conjoin(other term) (term, bool) {
	result := slices.Clone(t)
	for _, atom := range other {
		if slices.ContainsFunc(result, atom.excludes) {
			return nil, false
		}
		if !result.impliesAtom(atom) {
			result = append(slices.DeleteFunc(result, atom.implies), atom)
		}
	}
	slices.SortFunc(result, compareAtoms)
	return result, true
}

// shorten returns t without an atom that it does not need in a disjunction with other, and false if it has none.
// It applies the rule (A ∧ x) ∨ (A ∧ B ∧ ¬x) = (A ∧ x) ∨ (A ∧ B).
func (t term) shorten(other term) (term, bool) {
	for index, atom := range t {
		complement := slices.Index(other, atom.Negate())
		if complement < 0 || other[complement] == atom {
			continue
		}
		shortened := slices.Concat(t[:index], t[index+1:])
		return shortened, shortened.implies(other[:complement]) && shortened.implies(other[complement+1:])
	}
	return nil, false
}

// maxTerms bounds the size of a [Condition].
const maxTerms = 32

// Condition says under which settings a program can reach a position. It is an immutable formula in disjunctive normal form.
// The zero value always holds. A test of run-time data, such as the content of a custom resource, is no part of it.
type Condition struct {
	// terms is empty in both constant conditions.
	terms []term
	never bool
}

// Always returns the condition that holds in every invocation.
func Always() Condition { return Condition{} }

// Never returns the condition of unreachable code.
func Never() Condition { return Condition{never: true} }

// When returns the condition that atom holds.
func When(atom Atom) Condition { return Condition{terms: []term{{atom}}} }

// DependsOn returns the condition of one atom of [DiscoverySource], [RefusalSource] or [UnknownSource].
func DependsOn(source SettingSource) Condition { return When(Atom{Source: source}) }

// IsAlways reports whether c is the constant true.
func (c Condition) IsAlways() bool { return !c.never && len(c.terms) == 0 }

// IsNever reports whether c is the constant false.
func (c Condition) IsNever() bool { return c.never }

// Equal reports whether c and other have the same normal form.
func (c Condition) Equal(other Condition) bool {
	return c.never == other.never && slices.EqualFunc(c.terms, other.terms, slices.Equal)
}

// And returns the conjunction of c and other.
func (c Condition) And(other Condition) Condition {
	switch {
	case c.Implies(other):
		return c
	case other.Implies(c):
		return other
	}
	var terms []term
	for _, left := range c.terms {
		for _, right := range other.terms {
			if product, ok := left.conjoin(right); ok {
				terms = append(terms, product)
			}
		}
	}
	return normalizeTerms(terms)
}

// Or returns the disjunction of c and other.
func (c Condition) Or(other Condition) Condition {
	switch {
	case other.Implies(c):
		return c
	case c.Implies(other):
		return other
	}
	return normalizeTerms(slices.Concat(c.terms, other.terms))
}

// Implies reports whether other is seen to hold wherever c does.
func (c Condition) Implies(other Condition) bool {
	if len(c.terms) > 0 && len(c.terms) == len(other.terms) && &c.terms[0] == &other.terms[0] {
		return true
	}
	if c.IsAlways() || other.IsAlways() {
		return other.IsAlways()
	}
	return !slices.ContainsFunc(c.terms, func(own term) bool { return !slices.ContainsFunc(other.terms, own.implies) })
}

// ListAtoms returns the distinct atoms of c, sorted.
func (c Condition) ListAtoms() []Atom {
	atoms := slices.Concat(c.terms...)
	slices.SortFunc(atoms, compareAtoms)
	return slices.Compact(atoms)
}

// Substitute returns c with each atom replaced by the condition that replace returns for it.
func (c Condition) Substitute(replace func(Atom) Condition) Condition {
	if len(c.terms) == 0 {
		return c
	}
	result := Never()
	for _, conjunction := range c.terms {
		product := Always()
		for _, atom := range conjunction {
			product = product.And(replace(atom))
		}
		result = result.Or(product)
	}
	return result
}

// normalizeTerms simplifies a disjunction. Beyond maxTerms it keeps the atoms that all terms share, and the unknown atom.
func normalizeTerms(pending []term) Condition {
	all := pending
	var terms []term
	for len(pending) > 0 {
		next := pending[0]
		pending = pending[1:]
		if slices.ContainsFunc(terms, next.implies) {
			continue
		}
		for _, other := range terms {
			if shortened, ok := next.shorten(other); ok {
				next = shortened
			}
		}
		if len(next) == 0 {
			return Always()
		}
		terms = slices.DeleteFunc(terms, func(other term) bool {
			shortened, ok := other.shorten(next)
			if ok {
				pending = append(slices.Clip(pending), shortened)
			}
			return ok || other.implies(next)
		})
		if terms = append(terms, next); len(terms) > maxTerms {
			return widenTerms(all)
		}
	}
	slices.SortFunc(terms, func(a, b term) int { return slices.CompareFunc(a, b, compareAtoms) })
	return Condition{terms: terms, never: len(terms) == 0}
}

func widenTerms(terms []term) Condition {
	shared := slices.Clone(terms[0])
	for _, other := range terms[1:] {
		shared = slices.DeleteFunc(shared, func(atom Atom) bool { return !other.impliesAtom(atom) })
	}
	widened, _ := shared.conjoin(term{{Source: UnknownSource}})
	return Condition{terms: []term{widened}}
}
