// Package proggen writes small random operators, and judges what ownerrbac says of them by what they do when they run.
//
// A program takes one to three owners, each by its own random way, to one place that sets a reference, and then sends
// the dependent. Or it takes a few objects to one call, through wrapped and cached clients, or writes a Role. One of two
// commands runs it, or both do. It is put together from the pieces in the directory pieces. A file there is named after the sort of
// value that its pieces give, or after the stage that they fill. A piece looks like this:
//
//	-- name weight trait... --
//	statements
//	== top
//	declarations of the program's package
//	== library
//	declarations of a second package
//	== dependency
//	declarations of another module
//	== second
//	statements that only the second command runs
//	== file
//	the text of $File, to embed
//
// The weight says how common the piece is in ordinary Go, compared with the others in its file. The piece is used only
// where all its traits hold. In its text:
//
//	$out, $T         are the variable that it must declare, and that variable's type
//	$owner, $ref...  are inputs, named after their sorts; carriers and joins have $in, and $a and $b
//	$rest            is the code that follows; without it, that code comes after the statements
//	$params, $args   pass ctx, c and the variables that $rest uses to a function that holds it
//	$decoy           is another value of the type $T, which must not arrive
//	$maybe           is a condition that holds in some runs
//	$Kind, $Owner... name a new owner, $Dependent... a dependent, and $DecoyKind a kind that owns nothing
//	$BoolFlag...     name a new flag or environment variable, also as $StringFlag, $BoolVariable and $StringVariable
//	$anyOtherWord    is a name that no other piece has
//	x := carry[T](y) passes y through random carriers that keep its identity
//	// site          marks a line where a report can excuse only the owners that reach this piece
//	// sends VERB    marks a call that is not on the stack of its request, as a method value is not
package proggen
