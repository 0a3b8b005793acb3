// Package flow answers, on demand, which values can reach an expression. It
// follows variables, fields, containers, calls, closures, interfaces and type
// parameters backwards, and says so when it loses track.
package flow

import (
	"go/ast"
	"go/types"
	"slices"
)

// Class sorts values.
type Class uint8

// The classes of value. A pointer is not told from what it points to.
const (
	// Unknown is a value that the source does not tell. Text says why.
	Unknown Class = iota
	// Nil is the nil value.
	Nil
	// Dead stands for the value of code that cannot run: a branch that is not taken, or the result of a call that does not return.
	Dead
	// Uncalled stands for a parameter of a function that nothing calls.
	Uncalled
	// Unset is the zero value of a variable or field that was never given one.
	Unset
	Text
	Bool
	// Object is a struct or a container, known by its type and not yet traced further.
	Object
	// Allocation is an object at the place where it is made.
	Allocation
	Func
	// Modelled is the first of the classes that a [Model] may define.
	Modelled
)

// Hole stands in a text for a part that is not known.
const Hole = "\x00"

// Expr is an expression in one activation of its function.
type Expr struct {
	Node  ast.Expr
	Frame *Frame
}

// With returns another expression of the same activation.
func (e Expr) With(node ast.Expr) Expr { return Expr{node, e.Frame} }

// Identity tells values apart.
type Identity struct {
	Class Class
	Truth bool
	Text  string
	// Type is an object's type, with its pointer removed.
	Type types.Type
	At   Expr
	// Of is the object that the value was derived from or is embedded in, or a method's receiver.
	Of *Identity

	// projected is the field of Of that a projection stands for.
	projected *types.Var
	// variable is the variable or the field that a location is.
	variable *types.Var
	function *Function
	// index picks one of a call's results, or the first of its variadic arguments.
	index int
	part  part
	// filled marks an unknown value that a call has written into its argument.
	filled bool
	// unbound marks a method expression, whose first argument is the receiver.
	unbound bool
	// once marks a function whose calls all share the results of one activation.
	once bool
	// throughData marks a use that was reached by the name of a field of plain data. Most such uses are of other objects, so
	// only one that is traced back to the object counts. If the field's holder escapes, the field itself is unknown.
	throughData bool
}

// part tells which object is meant, of those that one expression makes.
type part uint8

const (
	// variadicList is the slice that a call makes of its variadic arguments.
	variadicList part = iota + 1
	// zeroElement is a struct that make puts in a slice.
	zeroElement
	// implicitLiteral is an embedded struct that the literal Of sets through promoted keys.
	implicitLiteral
	// interfaceCopy is the copy, of one of several types, that a call returns behind an interface.
	interfaceCopy
)

// Value is one possible value, with the way it came.
type Value struct {
	Identity
	Trail *Trail
}

// Set holds the possible values of something.
type Set []Value

// Runs reports whether calling the value runs the function.
func (v Identity) Runs(function *Function) bool { return v.function == function }

// IsNone reports whether the value stands for no object: it is nil, or its code does not run.
func (v Identity) IsNone() bool { return v.Class == Nil || v.Class == Dead || v.Class == Uncalled }

// IsEmbedded reports whether the value is an embedded field of the object Of.
func (v Identity) IsEmbedded() bool { return v.projected != nil && v.projected.Embedded() }

// IsFilled reports whether an unknown value was written into an object of the program's own.
func (v Identity) IsFilled() bool { return v.filled }

// IsObject reports whether the value is a struct or a container of a known type.
func (v Identity) IsObject() bool { return v.Class == Object || v.Class == Allocation }

// Single returns the set of one value.
func Single(identity Identity) Set { return Set{{Identity: identity}} }

// Lost returns the unknown value at an expression.
func Lost(at Expr, reason string) Set {
	return Set{{Identity{Class: Unknown, At: at, Text: reason}, step(at.Node, at.Frame, reason, "")}}
}

// Then returns the values after one more stretch of trail.
func (s Set) Then(trail *Trail) Set {
	if trail == nil {
		return s
	}
	result := make(Set, len(s))
	for i, v := range s {
		result[i] = Value{v.Identity, v.Trail.Then(trail)}
	}
	return result
}

// Via returns the values after one more step.
func (s Set) Via(at Expr, verb, name string) Set { return s.Then(StepAt(at, verb, name)) }

// mergeAbove is the size from which a set is worth merging, so that repeats do not multiply.
const mergeAbove = 16

// FlatMap derives values from each value. They inherit the way that it came.
func (s Set) FlatMap(derive func(Identity) Set) Set {
	var result Set
	for _, v := range s {
		values := derive(v.Identity)
		result = slices.Grow(result, len(values))
		for _, derived := range values {
			// What is known despite an unknown value owes nothing to the way that one came.
			if v.Class != Unknown || derived.Class == Unknown || v.Type != nil {
				derived.Trail = derived.Trail.Then(v.Trail)
			}
			result = append(result, derived)
		}
	}
	if len(s) > 1 && len(result) > mergeAbove {
		return result.Merged()
	}
	return result
}

// Expand is FlatMap for values that are told by the unknown ones, such as the client that a call makes. They inherit the way of those too.
func (s Set) Expand(derive func(Identity) Set) Set {
	var result Set
	for _, v := range s {
		for _, derived := range derive(v.Identity) {
			result = append(result, Value{derived.Identity, derived.Trail.Then(v.Trail)})
		}
	}
	return result.Merged()
}

// Filter returns the values that keep accepts.
func (s Set) Filter(keep func(Identity) bool) Set {
	return slices.DeleteFunc(slices.Clone(s), func(v Value) bool { return !keep(v.Identity) })
}

// Has reports whether any value is of one of the classes.
func (s Set) Has(classes ...Class) bool {
	return slices.ContainsFunc(s, func(v Value) bool { return slices.Contains(classes, v.Class) })
}

// Merged joins the trails of equal values.
func (s Set) Merged() Set {
	if len(s) < 2 {
		return s
	}
	result := make(Set, 0, len(s))
	index := map[Identity]int{}
	for _, v := range s {
		if i, ok := index[v.Identity]; ok {
			result[i].Trail = either(result[i].Trail, v.Trail)
		} else {
			index[v.Identity] = len(result)
			result = append(result, v)
		}
	}
	return result
}

// Pair calls visit for the values of two sets that can occur in one run, such
// as two arguments of the same call. A value with no such partner is paired
// with every one, so that none is lost.
func Pair(left, right Set, visit func(l, r Value)) {
	paired := make([]bool, len(right))
	for _, l := range left {
		found := false
		for i, r := range right {
			if len(left) == 1 || len(right) == 1 || Compatible(l.Trail, r.Trail) {
				found, paired[i] = true, true
				visit(l, r)
			}
		}
		for i := 0; !found && i < len(right); i++ {
			paired[i] = true
			visit(l, right[i])
		}
	}
	for i, r := range right {
		for j := 0; !paired[i] && j < len(left); j++ {
			visit(left[j], r)
		}
	}
}

// unordered returns the values with their choices forgotten, for another activation made those.
func (s Set) unordered() Set {
	result := slices.Clone(s)
	for i, v := range s {
		if v.Trail.hasChoices() {
			result[i].Trail = &Trail{joint: sequence, first: v.Trail, length: v.Trail.length}
		}
	}
	return result
}

// without drops the values that another set has too, from whichever activation.
func (s Set) without(others Set) Set {
	return s.Filter(func(v Identity) bool {
		return !slices.ContainsFunc(others, func(other Value) bool {
			return v.Class == other.Class && v.Text == other.Text && v.Truth == other.Truth && v.Type == other.Type && v.At.Node == other.At.Node &&
				(v.Class == Text || v.Class == Bool || v.Class == Unknown || v.At == other.At)
		})
	})
}

// Function returns the code of a function value, or nil if it is not read.
func (v Identity) Function() *Function { return v.function }
