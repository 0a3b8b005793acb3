package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// homeOf returns the activation that a variable belongs to, among a frame and those around it.
func homeOf(frame *Frame, variable *types.Var) *Frame {
	for frame.outer != nil && !contains(frame.Function.Node, variable.Pos()) {
		frame = frame.outer
	}
	return frame
}

// variableAt returns the variable or the field that a name, qualified or not, stands for.
func (a *Analysis) variableAt(at Expr) *types.Var {
	name, _ := at.Node.(*ast.Ident)
	if selector, ok := at.Node.(*ast.SelectorExpr); ok {
		name = selector.Sel
	}
	object := at.Frame.Info().ObjectOf(name)
	if _, isGroup := at.Frame.Function.Node.(*ast.GenDecl); isGroup && at.Frame.Info().Defs[name] != nil {
		object = a.Universe.Lookup(at.Frame.Decl().Package(), name.Name)
	}
	variable, _ := object.(*types.Var)
	return variable
}

// assignments returns the writes to a whole variable.
func (a *Analysis) assignments(body *goload.Body, variable *types.Var, isParameter bool) []*write {
	writes, known := a.ownWrites[variable]
	if known {
		return writes
	}
	// Once a variable is seen to be overwritten, searching the helpers that it is passed to would add nothing.
	inHelpers := !isParameter
	for _, w := range a.writesIn(body).byVariable[variable] {
		if w.path == "" && (w.mode != passed || a.overwrites(a.ExprAt(body, w.target).Frame, w, inHelpers)) {
			writes, inHelpers = append(writes, w), inHelpers && w.mode != passed
		}
	}
	a.ownWrites[variable] = writes
	return writes
}

func (w *write) replaces() bool { return w.mode != passed && !w.partial }

func (a *Analysis) localVariable(at Expr, variable *types.Var) Set {
	home := homeOf(at.Frame, variable)
	index, isParameter := home.Function.parameterAt(variable.Pos())
	writes, earlier := a.assignments(home.Function.Body, variable, isParameter), isParameter
	if len(writes) > 1 || len(writes) == 1 && isParameter {
		writes, earlier = a.reaching(at.Frame.Function, at.Node.Pos(), variable, writes, (*write).replaces)
	}
	var values Set
	branches := len(writes)
	if earlier && isParameter {
		branches++
		values = a.parameter(home, index).Then(choose(decision{variable.Pos(), home}, variable.Pos(), branches))
	} else if branches == 0 || earlier && !slices.ContainsFunc(writes, (*write).replaces) {
		values = Single(Identity{Class: Unset})
	}
	for _, w := range writes {
		written := a.written(a.frameAt(at.Frame, w.target), w)
		if w.replaces() {
			written = written.Then(choose(decision{variable.Pos(), home}, w.target.Pos(), branches))
		}
		values = append(values[:len(values):len(values)], written...)
	}
	return values
}

// laterValues returns what is assigned to a variable, or to a part of one, after its address is taken.
func (a *Analysis) laterValues(at Expr) Set {
	variable, path := a.pathOf(at)
	var values Set
	for _, w := range a.writesIn(at.Frame.Function.Body).byVariable[variable] {
		if w.mode == passed || w.mode == addressed || w.path != path || w.target.Pos() == variable.Pos() {
			continue
		}
		frame, later := a.frameAt(at.Frame, w.target), w.target.Pos() > at.Node.Pos()
		if !later && frame == at.Frame {
			frame.Function.Graph().From(at.Node.Pos(), func(node ast.Node) bool {
				later = later || contains(node, w.target.Pos()) && !contains(node, at.Node.Pos())
				return !contains(node, variable.Pos())
			})
		}
		if later || frame != at.Frame {
			values = append(values, a.written(frame, w).unordered()...)
		}
	}
	return values
}

// address returns the values of a pointer to an expression.
func (a *Analysis) address(operand Expr) Set {
	values := a.Eval(operand)
	if Is[*ast.CompositeLit](ast.Unparen(operand.Node)) {
		return values
	}
	if values = append(a.laterValues(operand), values...); isByValue(operand.Type()) {
		return values
	}
	if len(values) == 0 {
		values = Single(Identity{Class: Unset})
	}
	return values.Via(operand, pointedTo, "")
}

// written returns the values that a write stores.
func (a *Analysis) written(frame *Frame, w *write) Set {
	target, value := Expr{w.target, frame}, Expr{w.value, frame}
	var values Set
	switch w.mode {
	case addressed:
		return a.storedThrough(target, -1)
	case assigned, sent:
		values = a.result(value, w.index)
	case declaredOnly:
		if !a.isConcrete(target.Type()) {
			return Single(Identity{Class: Unset})
		}
		if _, isPointer := target.Type().(*types.Pointer); isPointer {
			return Single(Identity{Class: Nil})
		}
		return Allocated(target, target.Type())
	case appended:
		return Lost(target, "built up at run time")
	case rangedKey, rangedElement:
		values = oneAtATime(a.ranged(value, w.mode == rangedKey), decision{w.target.End(), frame})
	case switched:
		return a.switchedValues(value, w.clause)
	case passed:
		if a.isCopyInto(frame, w) {
			source, _ := a.model.Copies(value)
			values = a.Eval(source)
		} else if values = a.assignedThrough(value, w.index); values == nil {
			return a.filled(target, value)
		}
	}
	return a.Guard(values, frame, w.target).Then(step(w.target, frame, "assigned to", types.ExprString(w.target)))
}

// oneAtATime keeps the parts of a loop's element together, also where the list was built up piece by piece.
func oneAtATime(elements Set, loop decision) Set {
	apart := slices.Clone(elements)
	for i, element := range elements {
		if element.IsObject() && element.At.Node != nil {
			apart[i].Trail = choose(loop, element.At.Node.Pos(), len(elements)).Then(element.Trail)
		}
	}
	return apart
}

// filled returns what a call leaves in its argument. An object behind an interface keeps its type.
func (a *Analysis) filled(target, call Expr) Set {
	filled := Lost(call, "filled in at run time by "+a.Callee(call).Name)
	if a.Callee(call).Name == "" {
		filled = a.lostAt(call)
	}
	if filled[0].filled = true; !types.IsInterface(target.Type()) || !a.Eval(target).Has(Object, Allocation) && !a.tentative {
		return filled
	}
	return a.Eval(target).Filter(Identity.IsObject).FlatMap(func(object Identity) Set {
		typed := filled[0]
		typed.Type = object.Type
		return Set{typed}
	})
}

// localField adds to what an object had before the writes to one of its members
// that the function itself makes, by assignment or through a call.
func (a *Analysis) localField(object Identity, member Member, inherited func() Set) Set {
	frame := object.At.Frame
	variable, path := a.findAccessPath(object)
	if variable == nil || isPackageLevel(variable) {
		return inherited()
	}
	return a.fieldAt(frame, object.At.Node.Pos(), place{variable, path, object.Type}, member, inherited)
}

// place is a local variable, or a part of one.
type place struct {
	variable *types.Var
	path     string
	typ      types.Type
}

// isWithin reports whether the place is at path, or inside the value at path.
func (p place) isWithin(path string) bool {
	return p.path == path || strings.HasPrefix(p.path, path+".")
}

// mayOverwriteMember reports whether a call that is passed an object, or a value around it, can decode or copy over its member.
func (a *Analysis) mayOverwriteMember(frame *Frame, w *write, object place, member Member) bool {
	decodesThroughAddress := Is[*ast.UnaryExpr](w.target) && a.decodes(frame, w)
	if !decodesThroughAddress && !a.overwrites(frame, w, false) {
		return false
	}
	return !a.model.Outlasts(Identity{Type: object.typ}, Identity{At: Expr{w.value, frame}}, member)
}

func (a *Analysis) fieldAt(frame *Frame, use token.Pos, object place, member Member, inherited func() Set) Set {
	var writes, calls []*write
	changes := map[*write]Change{}
	for _, w := range a.writesIn(frame.Function.Body).byVariable[object.variable] {
		switch made, isChange := a.changeBy(a.frameAt(frame, w.target), w, object, member); {
		case isChange:
			changes[w] = made
			writes = append(writes, w)
		case !object.isWithin(w.path):
		case w.mode == passed:
			calls = append(calls, w)
		case w.mode != addressed:
			writes = append(writes, w)
		}
	}
	if len(changes) == 0 {
		return inherited()
	}
	// What a decoder stores is among the inherited values, which an earlier change must not hide.
	for _, w := range calls {
		if a.mayOverwriteMember(a.frameAt(frame, w.target), w, object, member) {
			changes[w], writes = Change{Values: inherited}, append(writes, w)
		}
	}
	writes, earlier := a.reaching(frame.Function, use, object.variable, writes, func(w *write) bool {
		made, isChange := changes[w]
		return !isChange || made.Replaces
	})
	var values Set
	replaced := false
	// A value that outlasts a branch which would have replaced it tells that the branch was not taken.
	skipped := func(before token.Pos) (trail *Trail) {
		for _, w := range writes {
			if branch := soleBranch(frame, w); changes[w].Replaces && branch != nil && before < branch.Pos() && branch.End() <= use {
				trail = trail.Then(choose(decision{branch.Pos(), frame}, branch.End(), 2))
			}
		}
		return trail
	}
	for _, w := range writes {
		if made, isChange := changes[w]; isChange {
			values = append(values, made.Values().Then(skipped(w.target.Pos()))...)
			replaced = replaced || a.setsEveryElement(frame, w, use)
		}
	}
	if !replaced && (earlier || slices.ContainsFunc(writes, func(w *write) bool { return changes[w].Values == nil })) {
		values = append(values, inherited().Then(skipped(token.NoPos))...)
	}
	return values
}

// soleBranch returns the if statement with no else, in the function's outermost block, whose body directly holds a write.
func soleBranch(frame *Frame, w *write) *ast.IfStmt {
	for inner, outer := range frame.Around(w.target) {
		if _, isStatement := inner.(ast.Stmt); isStatement {
			branch, ok := frame.Parent(outer).(*ast.IfStmt)
			if ok && branch.Body == outer && branch.Else == nil && frame.Parent(branch) == frame.Function.block {
				return branch
			}
			break
		}
	}
	return nil
}

func (a *Analysis) changeBy(frame *Frame, w *write, object place, member Member) (Change, bool) {
	stored := func() Set { return a.written(frame, w) }
	if w.mode == passed && object.isWithin(w.path) {
		inArgument := place{path: strings.TrimPrefix(object.path, w.path), typ: object.typ}
		change, ok := a.changeByCall(Expr{w.value, frame}, w.index, inArgument, member)
		change.Replaces = change.Replaces && !strings.Contains(object.path, Element)
		return change, ok
	}
	index, _ := operandOf(w.target).(*ast.IndexExpr)
	isEntry := index != nil && w.path == object.path+"."+Element && IsMap(Expr{index.X, frame}.Type())
	switch {
	case isEntry && member.Name == mapKey:
		return Change{Values: func() Set { return a.Eval(Expr{index.Index, frame}) }}, w.mode != passed
	case isEntry && !member.mayBeAt(w.key), !isEntry && w.path != object.path+"."+member.Name:
		return Change{}, false
	case w.mode == passed:
		return Change{Values: stored}, a.overwrites(frame, w, false)
	case isEntry:
		return Change{Values: stored, Replaces: w.replaces() && w.key != "" && (member.Name != Element || member.key != "") && !strings.Contains(object.path, Element)}, true
	}
	return Change{Values: stored, Replaces: w.replaces() && !strings.Contains(w.path, Element)}, true
}

// setsEveryElement reports whether a write is list[i].member = value, in a loop
// over that list which lies on the way to a position.
func (a *Analysis) setsEveryElement(frame *Frame, w *write, way token.Pos) bool {
	if w.mode != assigned {
		return false
	}
	loop, ok := frame.Parent(frame.Parent(frame.Parent(w.target))).(*ast.RangeStmt)
	if !ok || !contains(frame.Parent(loop), way) {
		return false
	}
	list, path := a.pathOf(Expr{loop.X, frame})
	variable, _ := a.pathOf(Expr{w.target, frame})
	return list == variable && strings.HasPrefix(w.path, path+"."+Element+".")
}
