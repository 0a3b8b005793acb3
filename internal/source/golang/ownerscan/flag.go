package ownerscan

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// flagWrite is a statement that gives a reference its blocking flag after the reference is made.
type flagWrite struct {
	// at is the step that the flag's trail has if it comes this way.
	at, reference flow.Expr
	values        flow.Set
}

// findFlagWrites returns the writes that may make a reference blocking.
func (s *scanner) findFlagWrites() (found []flagWrite) {
	add := func(at, reference flow.Expr, values flow.Set) {
		if values = values.Filter(func(v flow.Identity) bool { return blocks(flow.Value{Identity: v}) }); len(values) > 0 {
			found = append(found, flagWrite{at, reference, values.Via(at, "", "")})
		}
	}
	assigned := func(target flow.Expr, reference ast.Expr) {
		for _, w := range s.assignmentsTo(target) {
			add(w.Target, target.With(reference), s.Assigned(w))
		}
	}
	for name := range s.SearchNames(append(s.Universe.FieldsTagged(kubeapi.BlockKey), kubeapi.BlockFlag, "With"+kubeapi.BlockFlag)...) {
		selector, _ := name.Frame.Parent(name.Node).(*ast.SelectorExpr)
		if selector == nil || selector.Sel != name.Node || !isReferenceLike(name.With(selector.X).Type()) {
			continue
		}
		if call, ok := name.Frame.Parent(selector).(*ast.CallExpr); ok && call.Fun == selector && len(call.Args) == 1 {
			add(name.With(call), name.With(call), s.Eval(name.With(call.Args[0])))
		}
		assigned(name.With(selector), selector.X)
	}
	for key := range s.constants(kubeapi.BlockKey, func(text string) bool { return text == kubeapi.BlockKey }) {
		switch parent := key.Frame.Parent(key.Node).(type) {
		case *ast.IndexExpr:
			assigned(key.With(parent), parent.X)
		case *ast.CallExpr:
			if call := key.With(parent); s.Callee(call).Is(kubeapi.Unstructured, "SetNestedField") && len(parent.Args) == 3 {
				add(call, key.With(parent.Args[0]), s.Eval(key.With(parent.Args[1])))
			}
		}
	}
	return found
}

// assignmentsTo returns the assignments to an expression, to what it points to, and through its address.
func (s *scanner) assignmentsTo(target flow.Expr) []flow.Write {
	writes := s.WritesTo(target)
	if pointee, ok := target.Frame.Parent(target.Node).(*ast.StarExpr); ok {
		writes = append(writes, s.WritesTo(target.With(pointee))...)
	}
	return slices.DeleteFunc(writes, func(w flow.Write) bool { return w.Call.Node != nil })
}

// carriers returns the objects among whose references a write's reference is.
func (s *scanner) carriers(w flagWrite) (objects flow.Set) {
	for _, origin := range s.Eval(w.reference).FlatMap(s.Origins) {
		if origin.Class == kubeapi.ExistingRefs {
			objects = append(objects, flow.Value{Identity: *origin.Of})
		}
	}
	return objects
}

// flagWhenSent returns the flag of a reference that is put on an object, after what is done to that object's references.
func (s *scanner) flagWhenSent(attached attachment, flags flow.Set) flow.Set {
	if cleared, ok := s.overwrittenFlag(attached.dependent, attached.at.Node.Pos(), 0); ok {
		flags = cleared
	}
	for _, w := range s.flagWrites {
		if objects := s.carriers(w); len(objects) > 0 && !s.isOwnCopy(w.reference) &&
			overlap(objects.FlatMap(s.Origins), s.Eval(attached.dependent).FlatMap(s.Origins)) {
			flags = slices.Concat(flags, w.values)
		}
	}
	return flags
}

// isOwnCopy reports whether an expression is a variable that holds a reference by value.
func (s *scanner) isOwnCopy(reference flow.Expr) bool {
	_, isStruct := reference.Type().Underlying().(*types.Struct)
	return isStruct && flow.Is[*ast.Ident](reference.Node)
}

const maxHelpersThatClear = 3

// overwrittenFlag returns the flag that a function gives the reference which an object got at a position,
// if it does so on every path, and before anything can send the object.
func (s *scanner) overwrittenFlag(object flow.Expr, from token.Pos, depth int) (flags flow.Set, certain bool) {
	frame := object.Frame
	if depth > maxHelpersThatClear || len(s.Universe.Mentioning(kubeapi.BlockFlag)) == 0 {
		return nil, false
	}
	overwrites := s.overwritesIn(object, from, depth)
	if len(overwrites) == 0 {
		return nil, false
	}
	sent := false
	left := frame.Function.Graph().From(from, func(statement ast.Node) bool {
		for at, values := range overwrites {
			if statement.Pos() <= at && at < statement.End() {
				flags = slices.Concat(flags, values)
				return false
			}
		}
		sent = sent || statement.Pos() > from && s.maySend(frame, statement)
		return !s.givesUp(frame, statement)
	})
	return flags, !left && !sent && len(flags) > 0
}

// overwritesIn returns, by position, the statements after from that replace the flag of an object's newest reference.
func (s *scanner) overwritesIn(object flow.Expr, from token.Pos, depth int) map[token.Pos]flow.Set {
	overwrites := map[token.Pos]flow.Set{}
	for _, w := range s.Writes(object.Frame) {
		if w.Target.Node.Pos() < from || isPostponed(w.Call) {
			continue
		}
		if reference, field := w.Field(); field == kubeapi.BlockFlag {
			if at := s.coversNewest(reference, object, from); at.IsValid() {
				overwrites[at] = s.Assigned(w)
			}
		} else if decl := s.Source(s.Callee(w.Call)); decl != nil && decl.MayWrite(kubeapi.BlockFlag) && s.SamePlace(w.Target, object) {
			if frames := s.Frames(w.Call); len(frames) == 1 && frames[0].Parameter(w.Index).Node != nil {
				if flags, certain := s.overwrittenFlag(frames[0].Parameter(w.Index), token.NoPos, depth+1); certain {
					overwrites[w.Call.Node.Pos()] = flags
				}
			}
		}
	}
	return overwrites
}

func isPostponed(call flow.Expr) bool {
	if call.Node == nil {
		return false
	}
	_, deferred := call.Frame.Parent(call.Node).(*ast.DeferStmt)
	_, started := call.Frame.Parent(call.Node).(*ast.GoStmt)
	return deferred || started
}

// coversNewest returns the position from which a write to a reference has surely reached the one that an object got last.
func (s *scanner) coversNewest(reference, object flow.Expr, from token.Pos) token.Pos {
	entry := reference
	if address, ok := s.Definition(reference).Node.(*ast.UnaryExpr); ok && address.Op == token.AND {
		entry = entry.With(address.X)
	}
	index, ok := entry.Node.(*ast.IndexExpr)
	if !ok || !s.isReferencesOf(entry.With(index.X), object, from) {
		return token.NoPos
	}
	statement := reference.Frame.Parent(reference.Frame.Parent(reference.Node))
	if loop, ok := reference.Frame.Parent(reference.Frame.Parent(statement)).(*ast.RangeStmt); ok && loop.Key != nil {
		// Only a loop with no branch in it reaches every element.
		branches := slices.ContainsFunc(loop.Body.List, func(other ast.Stmt) bool { _, plain := other.(*ast.AssignStmt); return !plain })
		if !branches && s.SamePlace(entry.With(loop.Key), entry.With(index.Index)) && s.isReferencesOf(entry.With(loop.X), object, from) {
			return loop.X.Pos()
		}
	}
	others := slices.ContainsFunc(s.attached, func(other attachment) bool {
		return other.at.Node.Pos() != from && from.IsValid() && other.at.Frame.Decl() == object.Frame.Decl() && s.SamePlace(other.dependent, object) && !other.writesBack
	})
	isFirst := entry.Frame.Info().Types[index.Index].Value != nil && entry.Frame.Info().Types[index.Index].Value.String() == "0"
	if !others && from.IsValid() && (s.isLastIndex(entry.With(index.Index)) || isFirst && s.isNewAndBare(object, from)) {
		return reference.Node.Pos()
	}
	return token.NoPos
}

func (s *scanner) isLastIndex(index flow.Expr) bool {
	difference, ok := s.Definition(index).Node.(*ast.BinaryExpr)
	return ok && difference.Op == token.SUB && s.Callee(index.With(difference.X)).Is("", "len") &&
		index.Frame.Info().Types[difference.Y].Value != nil && index.Frame.Info().Types[difference.Y].Value.String() == "1"
}

// isNewAndBare reports whether an object has no reference but the one that a setter gives it at a position.
func (s *scanner) isNewAndBare(object flow.Expr, from token.Pos) bool {
	origins := s.Eval(object).FlatMap(s.Origins)
	return !origins.Has(flow.Unknown) && !slices.ContainsFunc(s.attached, func(other attachment) bool {
		if other.at.Node.Pos() == from {
			return other.references != nil
		}
		return !other.writesBack && overlap(s.Eval(other.dependent).FlatMap(s.Origins), origins)
	})
}

// isReferencesOf reports whether a list is an object's own, and no copy of it, as it is after a position.
func (s *scanner) isReferencesOf(list, object flow.Expr, from token.Pos) bool {
	defined := s.Definition(list)
	selector, _ := defined.Node.(*ast.SelectorExpr)
	call, isGetter := defined.Node.(*ast.CallExpr)
	if isGetter {
		selector, _ = call.Fun.(*ast.SelectorExpr)
	}
	if selector == nil || selector.Pos() < from || strings.TrimPrefix(selector.Sel.Name, "Get") != "OwnerReferences" || !s.SamePlace(list.With(selector.X), object) {
		return false
	}
	// An unstructured object's getter gives a copy, which counts if it is put back.
	isTyped := func() bool {
		return !slices.ContainsFunc(s.Eval(object), func(v flow.Value) bool { return v.Type == nil || flow.InPackage(v.Type, kubeapi.Unstructured) })
	}
	return !isGetter || isTyped() || slices.ContainsFunc(s.attached, func(other attachment) bool {
		set, ok := other.at.Node.(*ast.CallExpr)
		return ok && other.writesBack && s.SamePlace(other.at.With(set.Args[0]), list) && s.SamePlace(other.dependent, object)
	})
}

// maySend reports whether a statement calls the cluster, or code of the program that may.
func (s *scanner) maySend(frame *flow.Frame, statement ast.Node) bool {
	for node := range ast.Preorder(statement) {
		if call, ok := node.(*ast.CallExpr); ok && !frame.Info().Types[call.Fun].IsType() {
			at := flow.Expr{Node: call, Frame: frame}
			if _, isAccess := s.ClusterAccess(at); isAccess || !s.Callee(at).Platform && (s.Callee(at).Method || s.Source(s.Callee(at)) != nil || s.Readable(s.Callee(at).Object) == nil) {
				return true
			}
		}
	}
	return false
}
