package flow

import "go/types"

// Model tells the analysis what the platform does, whose source it does not read.
type Model interface {
	// Result returns one result of a call. The receiver is nil unless it is a method's.
	Result(call Expr, callee Callee, receiver func() Set, index int) (Set, bool)
	// Selected returns the value of a selector, or nil to have it traced.
	Selected(selector Expr) Set
	// Member returns a member of a value, or nil to have it traced. It answers for all values of the model's own classes.
	Member(v Identity, member Member) Set
	// Spell returns the text of a value of the model's own classes.
	Spell(v Identity) Identity
	// Setters returns the names through which code can set a member. With none, no call is taken to set it.
	Setters(object types.Type, member Member) []string
	// Change returns what a call of the platform does to a member of an argument, or of its [Receiver].
	Change(call Expr, index int, member Member) (Change, bool)
	// Overwrites reports whether a call that is not read fills an argument with data from outside, if the model knows.
	Overwrites(call, argument Expr) (overwrites, known bool)
	// Outlasts reports whether an object keeps a member when an unknown value overwrites it.
	Outlasts(object, overwrite Identity, member Member) bool
	// IsPart reports whether an embedded field of this type stands for the object around it.
	IsPart(embedded types.Type) bool
	// IsData reports whether a member of an object is plain data, such as a name or a spec, whose type says all that matters.
	// Only the search for an object's own writes follows a value into such a member.
	IsData(object types.Type, member Member) bool
	// NeedsEveryWrite reports whether the known values of a member matter even beside an unknown one.
	NeedsEveryWrite(object types.Type, member Member) bool
	// Supplies returns the values that modelled code passes as parameter index, or as the [Receiver], of an analysed method.
	Supplies(method *Function, index int) Set
	// CallbackArgument returns the values that a modelled call passes as parameter index to the function that it is given, if known.
	CallbackArgument(call Expr, index int) (Set, bool)
	// GivesBack reports whether the result of a call of the platform stands for an argument, or for its [Receiver].
	GivesBack(call Expr, callee Callee, index int) bool
	// IsSetter reports whether a method of this name can change a member that the model knows.
	IsSetter(method string) bool
	// IsAccessor reports whether modelled code calls a method of this name only with values that the model accounts for.
	IsAccessor(method string) bool
	// Copies returns what a call copies, into its result or into its other argument, if it is one that does.
	Copies(call Expr) (source Expr, ok bool)
	// IsCopyMethod reports whether [Model.Copies] accounts for the calls of a method of this name.
	IsCopyMethod(method string) bool
	// IsContent reports whether a field is a map whose entries are the members of the struct that has it.
	IsContent(field *types.Var) bool
	// IsView reports whether a write to the result of the named method is one to its receiver.
	IsView(method string) bool
	// Declares reports whether one of the platform's interfaces has a method of this name, which projects may implement.
	Declares(method string) bool
	// IsOwn reports whether an unknown value is surely the platform's own implementation of its interface.
	IsOwn(v Identity) bool
	// IsEvent reports whether a callback that takes this type is called by the platform.
	IsEvent(parameter types.Type) bool
}

// Change is what a write does to a member.
type Change struct {
	Values func() Set
	// Replaces is set when nothing of the member's old value is left.
	Replaces bool
}
