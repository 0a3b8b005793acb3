package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// The backward search cannot see who else holds a value. This file follows a value forwards, to
// the places where it is called, changed, or lost from view. What it finds are candidates: the
// questions that use it check each one backwards.

// quarry says what is followed.
type quarry uint8

const (
	aFunction quarry = iota
	// aCell is a pointer to something that is no struct.
	aCell
	anObject
	// anObjectOrCopy is also followed into its copies.
	anObjectOrCopy
)

// A contact is a value of one of these classes.
const (
	// called is at the call.
	called = Func
	// touched is at the expression that is written through, or handed to code that is not read.
	touched = Object
	// escaped is at the place that is not understood. Of is the expression that goes there.
	escaped = Unknown
	// compared is at an operand of a binary operator. Only the search for [anObjectOrCopy] reports it.
	compared = Bool
	// storedInField is where the search for [anObjectOrCopy] enters a field, whose holder it does not follow.
	storedInField = Allocation
	// passedInContainer is at a container of the tracked value that is passed to code which is not read, in the same search.
	passedInContainer = Text
)

const (
	// maxWrapping bounds the containers and pointers around a value, which a recursion can add without end.
	maxWrapping = 6
	// Past maxEntered activations, a search enters each function only once more.
	maxEntered = 200
)

// cursor is an expression that holds the quarry.
type cursor struct {
	Expr
	// result picks one of a call's results, and depth counts the containers and pointers around the quarry.
	result, depth int
}

func (c cursor) at(node ast.Expr, deeper int) cursor {
	return cursor{Expr: c.With(node), depth: c.depth + deeper}
}

type forward struct {
	*Analysis
	quarry quarry
	// start is the one expression from which a struct is followed as it is copied.
	start    ast.Expr
	seen     map[cursor]bool
	entered  int
	contacts Set
}

// search answers a question about contacts once.
func (a *Analysis) search(quarry quarry, from Identity, begin func(*forward)) (contacts Set, final bool) {
	q := query{kind: queryUses, subject: from, quarry: quarry}
	contacts = a.solve(q, func() Set {
		s := &forward{Analysis: a, quarry: quarry, start: from.At.Node, seen: map[cursor]bool{}}
		begin(s)
		return s.contacts
	})
	return contacts, a.memo[q].final
}

func (s *forward) meet(class Class, at Expr) {
	s.contacts = append(s.contacts, Value{Class: class, At: at})
}

func (s *forward) meetIfCopySearch(class Class, at Expr) {
	if s.quarry == anObjectOrCopy {
		s.meet(class, at)
	}
}

func (s *forward) escape(c cursor, at Expr) {
	s.contacts = append(s.contacts, Value{Class: escaped, At: at, Of: s.Intern(Identity{At: c.Expr, index: c.result}), index: c.depth})
}

// isCopy reports whether the quarry itself stays behind when an expression's value moves on.
func (s *forward) isCopy(c cursor) bool {
	return c.depth == 0 && s.quarry == anObject && isByValue(c.resultType(c.result))
}

func (s *forward) follow(c cursor) {
	if s.steps > s.budget {
		s.tentative = true
		return
	}
	if t := c.resultType(c.result); s.seen[c] || c.depth >= 0 && (IsBasic(t) && t != types.Typ[types.Invalid] || IsBytes(t)) {
		return
	}
	if s.seen[c] = true; c.depth > maxWrapping {
		s.escape(c, c.Expr)
		return
	}
	switch parent := c.Frame.Parent(c.Node).(type) {
	case *ast.ParenExpr, *ast.IndexListExpr:
		if s.start == c.Node {
			s.start = parent.(ast.Expr)
		}
		s.follow(cursor{c.With(parent.(ast.Expr)), c.result, c.depth})
	case *ast.SliceExpr:
		s.follow(c.at(parent, 0))
	case *ast.TypeAssertExpr:
		s.followAssertion(c, parent)
	case *ast.UnaryExpr:
		if parent.Op == token.AND {
			s.follow(c.at(parent, pointerDepth(c.Type())))
		} else if parent.Op == token.ARROW && c.depth > 0 {
			s.follow(c.at(parent, -1))
		}
	case *ast.StarExpr:
		s.unwrap(c, parent, pointerDepth(c.With(parent).Type()))
	case *ast.IndexExpr:
		s.followIndex(c, parent)
	case *ast.SelectorExpr:
		s.followSelector(c, parent)
	case *ast.CallExpr:
		s.followCall(c, c.With(parent), slices.Index(parent.Args, c.Node))
	case *ast.BinaryExpr:
		s.meetIfCopySearch(compared, c.Expr)
	default:
		s.touch(c, c.Node)
		if !s.isCopy(c) || c.Node == s.start {
			s.followMove(c, parent)
		}
	}
}

// pointerDepth is what a pointer to a type adds to a cursor's depth. One to a struct stands for the struct.
func pointerDepth(pointee types.Type) int {
	if isByValue(pointee) {
		return 0
	}
	return 1
}

// touch notes the quarry where a target that is or holds its expression is written.
func (s *forward) touch(c cursor, target ast.Expr) {
	if c.depth == 0 && s.quarry != aFunction && len(s.writesIn(c.Frame.Function.Body).byTarget[target]) > 0 {
		s.meet(touched, c.Expr)
	}
}

func (s *forward) unwrap(c cursor, part ast.Expr, levels int) {
	if s.touch(c, part); c.depth >= levels && (c.depth > 0 || s.quarry != aCell) {
		s.follow(c.at(part, -levels))
	}
}

func (s *forward) followAssertion(c cursor, assertion *ast.TypeAssertExpr) {
	if assertion.Type != nil {
		s.follow(c.at(assertion, 0))
		return
	}
	for _, w := range s.writesIn(c.Frame.Function.Body).byValue[c.Node] {
		if variable, ok := c.Frame.Info().Implicits[w.clause].(*types.Var); ok {
			s.followVariable(variable, c.Frame, c.depth)
		}
	}
}

func (s *forward) followIndex(c cursor, index *ast.IndexExpr) {
	_, isInstance := c.Type().(*types.Signature)
	switch {
	case index.X == c.Node && isInstance:
		s.follow(c.at(index, 0))
	case index.X == c.Node:
		s.unwrap(c, index, 1)
	case IsMap(c.With(index.X).Type()) && len(s.writesIn(c.Frame.Function.Body).byTarget[index]) > 0:
		s.intoContainer(c, c.With(index.X), c.depth+1)
	}
}

func (s *forward) followSelector(c cursor, selector *ast.SelectorExpr) {
	selection := c.Frame.Info().Selections[selector]
	if selection != nil && selection.Kind() == types.FieldVal {
		// Only a struct has fields, whatever pointers lead to it.
		c.depth = 0
		if s.touch(c, selector); isSameObject(s.model, c.Frame.Info(), selector) {
			s.follow(c.at(selector, 0))
		} else if test, ok := c.Frame.Parent(selector).(*ast.BinaryExpr); ok && (test.Op == token.EQL || test.Op == token.NEQ) {
			s.meetIfCopySearch(compared, c.Expr)
		}
		return
	}
	if selection != nil {
		c.depth += receiverDepth(selection)
	}
	if call := EnclosingCall(c.With(selector)); call.Node != nil {
		s.followArgument(c, call, Receiver)
		return
	}
	for _, method := range s.Eval(c.With(selector)) {
		if method.function != nil {
			s.intoParameter(c, s.anyCall(method.Identity), Receiver)
		} else if method.Class == Func && s.quarry != anObjectOrCopy && s.model.IsSetter(method.Text) {
			s.escape(c, c.With(selector))
		}
	}
}

// receiverDepth is what Go's implicit & or * of a method's receiver adds to a cursor's depth.
func receiverDepth(selection *types.Selection) int {
	declared := selection.Obj().(*types.Func).Signature().Recv()
	if declared == nil || len(selection.Index()) > 1 || isPointer(declared.Type()) == isPointer(selection.Recv()) || isByValue(Deref(declared.Type())) {
		return 0
	}
	if isPointer(declared.Type()) {
		return 1
	}
	return -1
}

// followMove goes where a statement or a literal puts a value.
func (s *forward) followMove(c cursor, parent ast.Node) {
	switch parent := parent.(type) {
	case *ast.KeyValueExpr:
		s.intoLiteral(c, c.With(c.Frame.Parent(parent).(ast.Expr)))
	case *ast.CompositeLit:
		s.intoLiteral(c, c.With(parent))
	case *ast.ReturnStmt:
		s.intoCallers(c, c.Frame, c.result+slices.Index(parent.Results, c.Node))
	}
	for _, w := range s.writesIn(c.Frame.Function.Body).byValue[c.Node] {
		target := c.With(w.target)
		switch {
		case w.mode == sent:
			s.intoContainer(c, target, c.depth+1)
		case w.mode == assigned && w.index == c.result:
			s.into(c, target)
		case w.mode == rangedElement && c.depth > 0, w.mode == rangedKey && c.depth > 0 && !isIndex(target.Type()):
			s.into(c.at(c.Node, -1), target)
		}
	}
	if loop, ok := parent.(*ast.RangeStmt); ok && loop.X == c.Node && c.depth == 0 && s.quarry == aFunction {
		s.escape(c, c.Expr)
	}
}

func isIndex(t types.Type) bool { return t == types.Typ[types.Int] }

func (s *forward) intoCallers(c cursor, frame *Frame, result int) {
	if frame.Call.Node != nil {
		s.follow(cursor{frame.Call, result, c.depth})
		return
	}
	calls := s.CallsOf(frame.Function)
	for _, call := range calls.Sites {
		s.follow(cursor{call, result, c.depth})
	}
	for _, outside := range calls.Escapes {
		s.escape(c, outside)
	}
}

func (s *forward) intoLiteral(c cursor, literal Expr) {
	if !isStruct(core(Deref(literal.Type()))) {
		s.follow(cursor{Expr: literal, depth: c.depth + 1})
		return
	}
	for _, element := range LiteralFields(literal) {
		if element.Value.Node != c.Node {
			continue
		}
		field := element.Field()
		// Code names neither an embedded field nor its own content in order to reach it.
		if field.Embedded() && !s.isCopy(c) || s.model.IsContent(field) {
			s.start = literal.Node
			s.follow(cursor{Expr: literal, depth: c.depth})
		}
		s.intoField(c, field, literal, literal)
	}
}

// into goes on wherever the value that is assigned to a target can be read.
func (s *forward) into(c cursor, target Expr) {
	switch node := ast.Unparen(target.Node).(type) {
	case *ast.Ident:
		variable := s.variableAt(target.With(node))
		if variable == nil || c.depth == 0 && s.quarry == anObject && isByValue(variable.Type()) {
			return
		}
		if isPackageLevel(variable) {
			s.intoShared(c, variable, target)
			return
		}
		s.followVariable(variable, target.Frame, c.depth)
		home := homeOf(target.Frame, variable)
		if variable.Kind() == types.ResultVar && home.Function.signature != nil {
			s.intoCallers(c, home, slices.IndexFunc(fieldNames(home.Function.signature.Results), func(name *ast.Ident) bool { return name.Pos() == variable.Pos() }))
		}
	case *ast.SelectorExpr:
		if variable, ok := target.Frame.Info().Uses[node.Sel].(*types.Var); !ok {
			s.escape(c, target)
		} else if s.intoField(c, variable, target.With(node.X), target); variable.Embedded() || s.model.IsContent(variable) {
			s.intoContainer(c, target.With(node.X), c.depth)
		}
	case *ast.IndexExpr:
		s.intoContainer(c, target.With(node.X), c.depth+1)
	case *ast.StarExpr:
		s.intoCell(c, target.With(node.X))
	}
}

func (s *forward) followVariable(variable *types.Var, frame *Frame, depth int) {
	for _, name := range s.writesIn(frame.Function.Body).uses[variable] {
		s.follow(cursor{Expr: Expr{name, s.frameAt(frame, name)}, depth: depth})
	}
}

func (s *forward) intoField(c cursor, field *types.Var, holder, stored Expr) {
	object, member := Deref(holder.Type()), memberOf(field)
	isData := field.IsField() && (s.model.IsData(object, member) || s.model.NeedsEveryWrite(object, member))
	switch {
	case s.quarry == aFunction || !isData:
		s.intoShared(c, field.Origin(), stored)
	case s.quarry == anObject && !field.Embedded() && !s.model.IsContent(field):
		// Code reaches an embedded part through the object around it, whose own search finds those writes.
		s.followDataField(field.Origin(), c.depth)
	}
	if field.IsField() {
		s.meetIfCopySearch(storedInField, stored)
	}
}

// followDataField goes on at every use of a field of plain data, and marks what it finds there.
func (s *forward) followDataField(field *types.Var, depth int) {
	first := len(s.contacts)
	s.followShared(field, depth)
	for i := first; i < len(s.contacts); i++ {
		s.contacts[i].throughData = true
	}
}

// intoShared goes on at every use of a field or a package-level variable.
func (s *forward) intoShared(c cursor, variable *types.Var, stored Expr) {
	if pkg := s.Universe.PackageOf(variable); s.quarry == aFunction && (pkg == nil || !pkg.IsSearched()) {
		s.escape(c, stored)
	} else if !s.model.IsContent(variable) {
		s.followShared(variable, c.depth)
	}
}

func (s *forward) followShared(variable *types.Var, depth int) {
	contacts, _ := s.search(s.quarry, Identity{Class: Nil, variable: variable, index: depth}, func(inner *forward) {
		onlyChanging := inner.quarry == anObject && depth == 0 && isByValue(variable.Type())
		for _, use := range s.listSharedUses(sharedUsesKey{variable, onlyChanging}) {
			inner.follow(cursor{Expr: use, depth: depth})
		}
	})
	s.contacts = append(s.contacts, contacts...)
}

// sharedUsesKey selects the uses of a field or a package-level variable. onlyChanging omits the declarations that only read it.
type sharedUsesKey struct {
	variable     *types.Var
	onlyChanging bool
}

// listSharedUses is memoised, since a search that has not reached its fixed point is repeated in every round.
func (s *forward) listSharedUses(key sharedUsesKey) []Expr {
	if uses, known := s.sharedUses[key]; known {
		return uses
	}
	decls := slices.DeleteFunc(s.Mentioning(key.variable), func(decl *goload.Decl) bool {
		return s.isCopyMethod(decl) || key.onlyChanging && !s.mayChange(decl, key.variable)
	})
	var uses []Expr
	for name := range s.searchNames(decls, key.variable.Name()) {
		use := Qualified(name)
		isUse := s.isSameVariable(name.Frame.Info().Uses[name.Node.(*ast.Ident)], key.variable) && !s.isKey(use)
		if isUse && (use == name || s.model.Selected(use) == nil) {
			uses = append(uses, use)
		}
	}
	s.sharedUses[key] = uses
	return uses
}

// mayChange reports whether a declaration can change a struct or an array that a variable holds.
func (a *Analysis) mayChange(decl *goload.Decl, variable *types.Var) bool {
	named := goload.NamedOf(variable.Type())
	if decl.MayWrite(variable.Name()) || named == nil || !isStruct(named) {
		return true
	}
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if isPointer(method.Obj().(*types.Func).Signature().Recv().Type()) && decl.MayMention(method.Obj().Name()) {
			return true
		}
	}
	return false
}

func (a *Analysis) isKey(name Expr) bool {
	pair, ok := name.Frame.Parent(name.Node).(*ast.KeyValueExpr)
	variable := a.variableAt(name)
	return ok && pair.Key == name.Node && variable != nil && variable.IsField()
}

func (s *forward) intoContainer(c cursor, container Expr, depth int) {
	for _, home := range s.Eval(container).FlatMap(s.locations) {
		if home.Class == Unknown {
			s.escape(c, container)
		}
		s.from(home.Identity, depth)
	}
}

func (s *forward) intoCell(c cursor, pointer Expr) {
	if isByValue(Deref(pointer.Type())) {
		s.intoContainer(c, pointer, c.depth)
		return
	}
	if frame := pointer.Frame; frame.receiver != nil && frame.receiver.Class == Object && frame.receiver.At.Node != nil && !isPointer(frame.receiver.At.Type()) &&
		s.variableAt(pointer) == frame.Info().Defs[frame.Function.parameter(Receiver)] {
		// Go took the address for the call.
		s.into(c, frame.receiver.At)
		return
	}
	found, origins := false, s.Eval(pointer).FlatMap(s.Origins)
	var provenance *Trail
	for _, v := range origins {
		provenance = provenance.Then(v.Trail)
	}
	steps := provenance.AllSteps()
	s.steps += len(steps) / valuesPerStep
	for _, step := range steps {
		cell, _ := step.Node.(ast.Expr)
		if step.verb != pointedTo {
			continue
		}
		if found = true; Is[*ast.CallExpr](cell) {
			s.follow(cursor{Expr: Expr{cell, step.Frame}, depth: c.depth + 1})
		} else if key := (cursor{Expr{cell, step.Frame}, -1, c.depth}); !s.seen[key] {
			s.seen[key] = true
			s.into(c, key.Expr)
		}
	}
	if !found && (len(origins) > 0 || !s.tentative) {
		s.escape(c, pointer)
	}
}

// from starts at one of the locations that [Analysis.locations] gives.
func (s *forward) from(home Identity, depth int) {
	switch {
	case home.variable != nil && home.variable.IsField() && s.isPlatform(home.variable):
		s.followDataField(home.variable, depth)
	case home.variable != nil && (home.variable.IsField() || isPackageLevel(home.variable)):
		s.followShared(home.variable, depth)
	case home.variable != nil:
		s.followVariable(home.variable, home.At.Frame, depth)
	case home.At.Node == nil || home.Class == Unset:
	case home.part == zeroElement:
		s.follow(cursor{Expr: home.At, depth: depth + 1})
	case home.part == variadicList && !s.Callee(home.At).Is("", "append"):
		for _, frame := range s.Frames(home.At) {
			s.intoParameter(cursor{Expr: home.At, depth: depth}, frame, home.index)
		}
	case home.part == variadicList:
		s.follow(cursor{Expr: home.At, depth: depth})
	default:
		s.follow(cursor{home.At, home.index, depth})
	}
}
