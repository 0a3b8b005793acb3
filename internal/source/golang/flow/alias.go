package flow

import (
	"go/ast"
	"go/types"
	"slices"
	"strconv"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// A member's value is what was written on the way that its object came, in order, and what
// was written through any other name for the same memory, in no order. This file finds the latter.

// locations returns the memory that a value can stand for: a variable, the place that makes or copies it, or an unknown one.
func (a *Analysis) locations(v Identity) Set {
	switch {
	case v.part == implicitLiteral:
		return a.locations(*v.Of)
	case v.Class == Allocation, v.Class == Unknown, v.Class == Unset && v.At.Node != nil:
		return Single(v)
	case v.Class != Object || v.At.Node == nil:
		return nil
	case v.isNamedProjection() && !isStruct(v.projected.Type()):
		return a.Field(*v.Of, memberOf(v.projected)).FlatMap(a.locations)
	case v.isNamedProjection():
		// A part of another object is known by the value that was copied into it.
		return a.Field(*v.Of, memberOf(v.projected))
	case v.projected != nil && !isPointer(v.projected.Type()):
		return a.locations(*v.Of)
	}
	return a.solve(query{kind: queryLocations, subject: v}, func() Set {
		if _, copies := a.model.Copies(v.At); copies && v.projected == nil {
			return Single(v)
		}
		if !a.isCopied(v) {
			homes := a.Sources(v).FlatMap(a.locations)
			if Is[*ast.StarExpr](v.At.Node) && v.projected == nil {
				// Where it is stored, *p is a copy.
				return append(homes, Value{Identity: v})
			}
			// A read into an object leaves it where it is.
			return homes.Filter(func(home Identity) bool { return !home.filled || len(homes) == 1 })
		}
		if variable := a.variableAt(v.At); variable != nil && !variable.IsField() {
			home := Identity{Class: Unset, variable: variable}
			if !isPackageLevel(variable) {
				home.At.Frame = homeOf(v.At.Frame, variable)
			}
			return Set{{Identity: v}, {Identity: home}}
		}
		if selector, ok := v.At.Node.(*ast.SelectorExpr); ok && isEmbedded(v.At.Frame.Info(), selector) {
			return slices.Concat(Single(v), a.Sources(v), a.Sources(v).Filter(Identity.IsEmbedded).FlatMap(a.locations))
		}
		if Is[*ast.SelectorExpr](v.At.Node) || Is[*ast.IndexExpr](v.At.Node) {
			// A part of another object is known by the value that was copied into it.
			return append(Single(v), a.Sources(v)...)
		}
		return Single(v)
	})
}

// isCopied reports whether an object is a struct or an array that holds a copy of its sources.
func (a *Analysis) isCopied(v Identity) bool {
	if v.projected != nil {
		return !isPointer(v.projected.Type()) && a.isCopied(*v.Of)
	}
	return isByValue(v.At.resultType(v.index)) && !Is[*ast.StarExpr](v.At.Node)
}

// sameLocation reports whether a writer's location can be a reader's. If the writer's stands for
// more activations than the reader's does, it also returns the choice of callers that narrows it.
func sameLocation(reader, writer Identity) (callers *Trail, same bool) {
	if reader.At.Node != writer.At.Node || reader.variable != writer.variable || reader.index != writer.index || reader.part != writer.part {
		return nil, false
	}
	r, w := reader.At.Frame, writer.At.Frame
	for ; r != nil && w != nil && r.Call.Node != nil && w.Call.Node != nil; r, w = r.Call.Frame, w.Call.Frame {
		if r.Call.Node != w.Call.Node {
			return nil, false
		}
	}
	for ; r != nil && r.Call.Node != nil; r = r.Call.Frame {
		callers = callers.Then(callerChoice(r.Function, r.Call))
	}
	return callers, true
}

// overlapping returns those of a writer's locations that can be one of the reader's.
func overlapping(readers, writers Set, unknownCounts bool) (matches Set) {
	for _, writer := range writers {
		if writer.Class == Unknown && unknownCounts {
			matches = append(matches, writer)
			continue
		}
		for _, reader := range readers {
			if callers, same := sameLocation(reader.Identity, writer.Identity); same {
				matches = append(matches, Value{writer.Identity, writer.Trail.Given(callers)})
			}
		}
	}
	return matches
}

// store is a write that may change a member, with the expression for the object that it changes.
type store struct {
	*write
	base Expr
	// values are what it stores in an activation, if base is the object.
	values func(*Frame) Set
	// sure is set if the write is to this very field, so that an unknown base may be the object.
	sure bool
}

// aliased returns what is written to a member under other names for its object.
// It leaves out the writes through the reader's own variable if inOrder is set, as those are read in order.
func (a *Analysis) aliased(v Identity, member Member, inOrder func(homes Set) bool) Set {
	if !a.model.IsData(v.Type, member) {
		return a.searchAliases(v, member, inOrder)
	}
	// Plain data reaches most of a program, and what is written to it comes from further data.
	values, isComplete := a.searchWithin(dataSearchBudget, func() Set { return a.searchAliases(v, member, inOrder) })
	if !isComplete {
		return Lost(v.At, overrunReason)
	}
	return values
}

func (a *Analysis) searchAliases(v Identity, member Member, inOrder func(homes Set) bool) Set {
	var stores []store
	var values, homes Set
	if a.isOwnField(member.field) {
		if stores = a.fieldStores(v, member); len(stores) > 0 {
			homes = a.locations(v)
		}
	} else {
		homes = a.locations(v)
		stores, values = a.reachedStores(v, homes, member)
	}
	variable, path := a.findAccessPath(v)
	for _, one := range stores {
		if through, _ := a.pathOf(one.base.With(one.target)); through == variable && variable != nil && !isPackageLevel(variable) && one.mode != addressed {
			if _, basePath := a.pathOf(one.base); basePath == path && inOrder(homes) {
				continue
			}
		}
		values = append(values, a.storedIn(homes, one, []*Frame{one.base.Frame}).unordered()...)
	}
	return values
}

// A write in a helper is told apart by up to maxSplitCallers callers, and up to maxSplitLevels calls above it.
const (
	maxSplitCallers = 32
	maxSplitLevels  = 2
)

// storedIn returns what a write stores in some locations. The path holds the write's activation, and those of its callers.
func (a *Analysis) storedIn(homes Set, one store, path []*Frame) Set {
	frame := path[0]
	writers := a.holders(Expr{one.base.Node, frame}).FlatMap(a.locations)
	bases := overlapping(homes, writers, one.sure)
	if len(bases) == 0 || !a.Runs(frame.Decl()) {
		return nil
	}
	stored := one.values(frame)
	// What an object holds is traced later, when the choices that tie it to this base are forgotten. So its activation must say it.
	if slices.ContainsFunc(stored, func(v Value) bool { return v.Class == Object || v.Class == Func }) &&
		slices.ContainsFunc(writers, func(writer Value) bool {
			return len(overlapping(homes, Set{writer}, true)) == 0
		}) {
		if paths := a.byCaller(path); paths != nil {
			var values Set
			for _, path := range paths {
				values = append(values, a.storedIn(homes, one, path)...)
			}
			return values
		}
	}
	if narrowed := restrict(stored, bases); len(narrowed) > 1 || !narrowed.Has(Dead) {
		return narrowed
	}
	return stored
}

// byCaller replaces the activation at the end of a path, which stands for all, by one for each call. It returns nil if it cannot.
func (a *Analysis) byCaller(path []*Frame) (paths [][]*Frame) {
	top := path[len(path)-1]
	if top != top.Function.Root || len(path) > maxSplitLevels || top.Function.signature == nil || a.isPlatformCallback(top.Function) {
		return nil
	}
	calls := a.CallsOf(top.Function)
	if len(calls.Escapes) > 0 || len(calls.Sites) > maxSplitCallers {
		return nil
	}
	for _, call := range calls.Sites {
		for _, target := range a.Targets(call) {
			if target.Class == Unknown {
				return nil
			} else if target.function != top.Function {
				continue
			}
			longer := append(slices.Clone(path), call.Frame)
			longer[len(path)-1] = a.Enter(target.Identity, call)
			for i := len(path) - 2; i >= 0; i-- {
				longer[i] = a.reenter(path[i], longer[i+1])
			}
			paths = append(paths, longer)
		}
	}
	return paths
}

// reenter returns the activation that the same call starts from another activation of its caller.
func (a *Analysis) reenter(frame, caller *Frame) *Frame {
	if frame.Call.Node != nil {
		call := Expr{frame.Call.Node, caller}
		if frames := slices.DeleteFunc(a.Frames(call), func(other *Frame) bool { return other.Function != frame.Function }); len(frames) == 1 {
			return frames[0]
		}
	}
	return frame
}

// holders returns the objects that directly have what is selected from an expression, which may be embedded in it.
func (a *Analysis) holders(base Expr) Set {
	values := a.Eval(base)
	selector, _ := base.Frame.Parent(base.Node).(*ast.SelectorExpr)
	if selection := base.Frame.Info().Selections[selector]; selection != nil {
		all := values
		for _, field := range fieldPath(selection.Recv(), selection.Index()[:len(selection.Index())-1]) {
			values = values.FlatMap(func(v Identity) Set { return a.SelectField(v, field) })
			all = slices.Concat(all, values)
		}
		return all
	}
	return values
}

func (a *Analysis) isOwnField(field *types.Var) bool { return field != nil && !a.isPlatform(field) }

// fieldStores finds by name the writes to a field that the source declares, and by type those to its whole struct.
func (a *Analysis) fieldStores(v Identity, member Member) (stores []store) {
	for _, w := range a.namedWrites(member.field) {
		if selector, ok := operandOf(w.target).(*ast.SelectorExpr); ok {
			sure := origin(w.frame.Info().Uses[selector.Sel]) == member.field
			stores = append(stores, store{w.write, Expr{selector.X, w.frame}, func(frame *Frame) Set { return a.written(frame, w.write) }, sure})
		}
	}
	for _, w := range a.pointerWrites(a.Universe.PackageOf(member.field).Local) {
		pointee := Expr{w.target, w.frame}.Type()
		if sure := v.Type != nil && isSameStruct(pointee, v.Type); sure || a.mayStandFor(pointee, w.frame, v.Type) {
			stores = append(stores, a.wholeStore(w.write, Expr{operandOf(w.target).(*ast.StarExpr).X, w.frame}, member, sure))
		}
	}
	return stores
}

// mayStandFor reports whether a type is a type parameter that is, or may be, given a struct.
func (a *Analysis) mayStandFor(t types.Type, frame *Frame, holder types.Type) bool {
	parameter, ok := types.Unalias(t).(*types.TypeParam)
	return ok && slices.ContainsFunc(a.typeArguments(parameter, frame), func(argument Value) bool {
		if argument.Class != Object {
			return argument.Type == nil
		}
		return holder == nil || isSameStruct(argument.Type, holder)
	})
}

func isSameStruct(a, b types.Type) bool {
	x, y := goload.NamedOf(a), goload.NamedOf(b)
	return !isPointer(a) && (x != nil && y != nil && x.Origin() == y.Origin() || types.Identical(a, b))
}

func (a *Analysis) wholeStore(w *write, base Expr, member Member, sure bool) store {
	member.ordered = false
	return store{w, base, func(frame *Frame) Set {
		return a.written(frame, w).FlatMap(func(whole Identity) Set { return a.Field(whole, member) })
	}, sure}
}

// reachedStores follows an object forwards to its writes. It also returns an unknown value for each place where it is lost from view.
func (a *Analysis) reachedStores(v Identity, homes Set, member Member) (stores []store, lost Set) {
	for _, contact := range a.contactsOf(homes, anObject) {
		if contact.Class == touched {
			for _, one := range a.storesAt(contact.At, v, member) {
				one.sure = one.sure && !contact.throughData
				stores = append(stores, one)
			}
		} else if a.reallyEscapes(contact.Identity, homes) {
			lost = append(lost, a.lostAt(contact.At)...)
		}
	}
	return stores, lost
}

func (a *Analysis) contactsOf(homes Set, quarry quarry) (all Set) {
	for _, home := range homes {
		if home.filled || home.variable != nil && isPackageLevel(home.variable) && a.isPlatform(home.variable) {
			continue
		}
		contacts, _ := a.search(quarry, home.Identity, func(s *forward) { s.from(home.Identity, 0) })
		all = append(all, contacts...)
	}
	return all.Merged()
}

func (a *Analysis) lostAt(at Expr) Set {
	if name := a.Callee(at).Name; name != "" {
		return Lost(at, "open to change by "+name+", which is not followed")
	}
	return Lost(at, "open to change by code that is not followed")
}

func (a *Analysis) reallyEscapes(escape Identity, homes Set) bool {
	if escape.IsOverrun() {
		return true
	}
	return len(overlapping(homes, a.heldBy(*escape.Of, escape.index), !escape.throughData)) > 0 && a.Runs(escape.At.Frame.Decl())
}

// heldBy returns the locations of an expression's value, and of what it holds down to a depth.
func (a *Analysis) heldBy(holder Identity, depth int) Set {
	return a.solve(query{kind: queryHeld, subject: holder, member: Member{key: strconv.Itoa(depth)}}, func() (homes Set) {
		values := a.result(holder.At, holder.index)
		for level := 0; len(values) > 0; level++ {
			if homes = append(homes, values.FlatMap(a.locations)...); level >= depth {
				break
			}
			values = values.FlatMap(func(container Identity) Set {
				switch {
				case container.Class != Object && container.Class != Allocation, container.Type != nil && isStruct(container.Type):
					return nil
				case container.Type != nil && IsMap(container.Type):
					return slices.Concat(a.Elements(Single(container)), a.Field(container, Member{Name: mapKey}))
				}
				return a.Elements(Single(container))
			})
		}
		return homes
	})
}

// storesAt returns the writes to a member that are made through one expression for its object.
func (a *Analysis) storesAt(base Expr, object Identity, member Member) (stores []store) {
	_, path := a.pathOf(base)
	body := a.writesIn(base.Frame.Function.Body)
	parent, _ := base.Frame.Parent(base.Node).(ast.Expr)
	for _, w := range slices.Concat(body.byTarget[base.Node], body.byTarget[parent]) {
		target, isCall := base.With(w.target), w.mode == passed && w.path == path
		if isCall && a.Source(a.Callee(base.With(w.value))) != nil && !a.isCopyInto(base.Frame, w) {
			continue // The search goes on inside it.
		}
		if made, ok := a.changeBy(base.Frame, w, place{path: path, typ: object.Type}, member); ok {
			stores = append(stores, store{w, base, func(frame *Frame) Set {
				if other, ok := a.changeBy(frame, w, place{path: path, typ: object.Type}, member); ok {
					return other.Values()
				}
				return made.Values()
			}, true})
		} else if isCall && a.overwrites(base.Frame, w, false) && !a.model.Outlasts(object, Identity{At: base.With(w.value)}, member) ||
			w.mode == assigned && w.target == parent && a.isWhole(target, member) {
			stores = append(stores, a.wholeStore(w, base, member, true))
		}
	}
	return stores
}

// isWhole reports whether assigning to a part of an expression replaces a member of the expression's object.
func (a *Analysis) isWhole(target Expr, member Member) bool {
	selector, ok := target.Node.(*ast.SelectorExpr)
	if !ok {
		return Is[*ast.StarExpr](target.Node) && isByValue(target.Type())
	}
	field, _ := findField(target.Type(), member)
	return isSameObject(a.model, target.Frame.Info(), selector) && (field != nil || IsMap(target.Type()))
}

// pointedTo marks, on a value's trail, the variable or the call that gives the memory which holds it.
const pointedTo = "pointed to"

// storedThrough returns what is assigned through a pointer to something that is no struct.
// The expression is the pointer, or with a depth of -1 it is what the pointer is taken to.
func (a *Analysis) storedThrough(at Expr, depth int) (values Set) {
	if parameter, ok := Deref(at.Type()).(*types.TypeParam); ok &&
		!slices.ContainsFunc(a.typeArguments(parameter, at.Frame), func(v Value) bool { return v.Type == nil || !isStruct(v.Type) }) && depth == 0 {
		return nil
	}
	contacts, _ := a.search(aCell, Identity{At: at, index: depth}, func(s *forward) { s.follow(cursor{Expr: at, depth: depth}) })
	for _, contact := range contacts {
		frame := contact.At.Frame
		if contact.Class == escaped {
			values = append(values, a.filled(contact.Of.At, contact.At)...)
			continue
		}
		body := a.writesIn(frame.Function.Body)
		parent, _ := frame.Parent(contact.At.Node).(*ast.StarExpr)
		for _, w := range slices.Concat(body.byTarget[parent], body.byTarget[contact.At.Node]) {
			if (w.target == parent && w.mode != passed && w.mode != sent || w.target == contact.At.Node && w.mode == passed && a.decodes(frame, w)) && a.Runs(frame.Decl()) {
				values = append(values, a.written(frame, w).unordered()...)
			}
		}
	}
	return values
}

func (a *Analysis) decodes(frame *Frame, w *write) bool {
	overwrites, _ := a.model.Overwrites(Expr{w.value, frame}, Expr{w.target, frame})
	return overwrites && a.Source(a.Callee(Expr{w.value, frame})) == nil
}
