package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

type writeMode uint8

const (
	assigned writeMode = iota
	declaredOnly
	appended
	rangedKey
	rangedElement
	switched
	// passed is an argument or receiver of a call, which may change it.
	passed
	sent
	// addressed takes the address of something that is no struct, through which any holder can assign to it.
	addressed
)

// write is a place where a variable, or a part of it, gets a value.
type write struct {
	mode writeMode
	// target is what is written, and path leads to it from the variable.
	target ast.Expr
	path   string
	// value is the right-hand side, or the call that the target is passed to.
	value ast.Expr
	// index picks one of the value's results, or the call's parameter.
	index  int
	clause *ast.CaseClause
	// key is the constant index at the end of the target, if there is one.
	key string
	// partial is set if the old value may be left: the write goes through a pointer, or may not happen.
	partial bool
}

type bodyWrites struct {
	model      Model
	selected   ast.Stmt
	all        []*write
	byVariable map[*types.Var][]*write
	// byTarget holds a write under its target, and under x for a target &x.
	byTarget, byValue map[ast.Expr][]*write
	names             map[string][]*ast.Ident
	uses              map[*types.Var][]*ast.Ident
}

// Element is the name of the member that holds a container's elements.
const Element = "[]"

func (a *Analysis) writesIn(body *goload.Body) *bodyWrites {
	if known := a.bodies[body]; known != nil {
		return known
	}
	found := &bodyWrites{
		model: a.model, byVariable: map[*types.Var][]*write{}, byTarget: map[ast.Expr][]*write{}, byValue: map[ast.Expr][]*write{},
		names: map[string][]*ast.Ident{}, uses: map[*types.Var][]*ast.Ident{},
	}
	a.bodies[body] = found
	for node := range ast.Preorder(body.Syntax) {
		found.collect(body.Info, node)
	}
	return found
}

func (b *bodyWrites) collect(info *types.Info, node ast.Node) {
	switch node := node.(type) {
	case *ast.Ident:
		b.names[node.Name] = append(b.names[node.Name], node)
		if variable, ok := info.Uses[node].(*types.Var); ok && !variable.IsField() {
			b.uses[variable] = append(b.uses[variable], node)
		}
	case *ast.UnaryExpr:
		if t := info.TypeOf(node.X); node.Op == token.AND && t != nil && !isByValue(t) && !Is[*ast.CompositeLit](node.X) {
			b.add(info, &write{mode: addressed, target: node.X, partial: true})
		}
	case *ast.SelectorExpr:
		if selection := info.Selections[node]; selection != nil && selection.Kind() == types.MethodVal && receiverDepth(selection) > 0 {
			b.add(info, &write{mode: addressed, target: node.X, partial: true})
		}
	case *ast.CommClause:
		b.selected = node.Comm
	case *ast.AssignStmt:
		mode := assigned
		if node.Tok != token.ASSIGN && node.Tok != token.DEFINE {
			mode = appended
		}
		for i, target := range node.Lhs {
			b.assign(info, mode, target, node.Rhs, i, len(node.Lhs))
			// The control flow has every case of a select run before one is chosen.
			last := b.all[len(b.all)-1]
			last.partial = last.partial || node == b.selected && node.Tok == token.ASSIGN
		}
	case *ast.ValueSpec:
		for i, name := range node.Names {
			b.assign(info, assigned, name, node.Values, i, len(node.Names))
		}
	case *ast.RangeStmt:
		key := rangedKey
		if _, isChannel := cmp.Or[types.Type](info.TypeOf(node.X), types.Typ[types.Invalid]).Underlying().(*types.Chan); isChannel {
			key = rangedElement
		}
		b.add(info, &write{mode: key, target: node.Key, value: node.X, partial: node.Tok == token.ASSIGN})
		b.add(info, &write{mode: rangedElement, target: node.Value, value: node.X, partial: node.Tok == token.ASSIGN})
	case *ast.SendStmt:
		b.add(info, &write{mode: sent, target: node.Chan, path: "." + Element, value: node.Value})
	case *ast.TypeSwitchStmt:
		b.switchOn(info, node)
	case *ast.CallExpr:
		if method := findCalledSelector(info, node); method != nil {
			b.add(info, &write{mode: passed, target: method.X, value: node, index: Receiver})
		}
		for i, argument := range node.Args {
			b.add(info, &write{mode: passed, target: argument, value: node, index: i})
		}
	}
}

func (b *bodyWrites) assign(info *types.Info, mode writeMode, target ast.Expr, values []ast.Expr, index, targets int) {
	switch len(values) {
	case 0:
		b.add(info, &write{mode: declaredOnly, target: target})
	case targets:
		b.add(info, &write{mode: mode, target: target, value: values[index]})
	default:
		b.add(info, &write{mode: mode, target: target, value: values[0], index: index})
	}
}

func (b *bodyWrites) switchOn(info *types.Info, statement *ast.TypeSwitchStmt) {
	subject := switchSubject(statement)
	for _, clause := range statement.Body.List {
		if variable, ok := info.Implicits[clause].(*types.Var); ok {
			w := &write{mode: switched, target: subject, value: subject, clause: clause.(*ast.CaseClause)}
			b.byVariable[variable], b.byValue[subject] = append(b.byVariable[variable], w), append(b.byValue[subject], w)
		}
	}
}

func switchSubject(statement *ast.TypeSwitchStmt) ast.Expr {
	for node := range ast.Preorder(statement.Assign) {
		if assertion, ok := node.(*ast.TypeAssertExpr); ok {
			return assertion.X
		}
	}
	return nil
}

func (b *bodyWrites) add(info *types.Info, w *write) {
	if w.target == nil {
		return
	}
	variable, path := pathOf(b.model, info, w.target)
	if selector, ok := w.target.(*ast.SelectorExpr); ok && w.mode != passed && isEmbedded(info, selector) {
		path += "." + selector.Sel.Name
	}
	switch target := ast.Unparen(w.target).(type) {
	case *ast.IndexExpr:
		w.key = constantKey(info, target.Index)
	case *ast.StarExpr:
		w.partial = true
	case *ast.SelectorExpr:
		w.partial = w.partial || !isEmbedded(info, target) && isSameObject(b.model, info, target)
	}
	w.path = path + w.path
	b.byTarget[w.target] = append(b.byTarget[w.target], w)
	if operand := operandOf(w.target); operand != w.target {
		b.byTarget[operand] = append(b.byTarget[operand], w)
	}
	if w.mode != passed && w.value != nil {
		b.byValue[w.value] = append(b.byValue[w.value], w)
	}
	b.all = append(b.all, w)
	if variable != nil {
		b.byVariable[variable] = append(b.byVariable[variable], w)
	}
}

func isEmbedded(info *types.Info, selector *ast.SelectorExpr) bool {
	field, ok := info.Uses[selector.Sel].(*types.Var)
	return ok && field.Embedded()
}

// pathOf splits an expression such as refs[i].Kind into its variable and the
// way from there. Embedded fields are left out, since Go lets code omit them.
func (a *Analysis) pathOf(at Expr) (*types.Var, string) {
	if at.Node == nil {
		return nil, ""
	}
	return pathOf(a.model, at.Frame.Info(), at.Node)
}

func pathOf(model Model, info *types.Info, expr ast.Expr) (*types.Var, string) {
	if name, ok := expr.(*ast.Ident); ok {
		variable, _ := info.ObjectOf(name).(*types.Var)
		return variable, ""
	}
	inner, part := peel(model, info, expr)
	if inner == nil {
		return nil, ""
	}
	variable, path := pathOf(model, info, inner)
	return variable, path + part
}

// peel takes the last part off a path.
func peel(model Model, info *types.Info, expr ast.Expr) (inner ast.Expr, part string) {
	switch expr := expr.(type) {
	case *ast.SelectorExpr:
		if isSameObject(model, info, expr) {
			return expr.X, ""
		}
		return expr.X, "." + expr.Sel.Name
	case *ast.IndexExpr:
		return expr.X, "." + Element
	case *ast.ParenExpr:
		return expr.X, ""
	case *ast.StarExpr:
		return expr.X, ""
	case *ast.TypeAssertExpr:
		return expr.X, ""
	case *ast.UnaryExpr:
		if expr.Op == token.AND {
			return expr.X, ""
		}
	case *ast.CallExpr:
		if method := findCalledSelector(info, expr); method != nil && model.IsView(method.Sel.Name) {
			return method.X, ""
		}
	}
	return nil, ""
}

// reaching returns those of the writes to a variable whose value a use can see, and whether
// it can also see what was there before any of them.
func (a *Analysis) reaching(function *Function, use token.Pos, variable *types.Var, writes []*write, replaces func(*write) bool) (seen []*write, earlier bool) {
	found := map[*write]bool{}
	writer := func(w *write) *Function { return a.functionAt(function.Body, function.Body.Parent(w.target)) }
	earlier = function.Graph().before(use, func(node ast.Node) bool {
		onward := true
		_, isDeferred := node.(*ast.DeferStmt)
		_, isStarted := node.(*ast.GoStmt)
		for _, w := range writes {
			if contains(node, w.target.Pos()) && writer(w) == function {
				found[w] = true
				onward = onward && (!replaces(w) || isDeferred || isStarted)
			}
		}
		return onward
	})
	// There is no order between a function literal and the code around it, nor between two runs of a literal.
	captured := earlier && !contains(function.Node, variable.Pos())
	for _, w := range writes {
		if found[w] || captured || w.mode == addressed || writer(w) != function && (earlier || !contains(writer(w).Node, function.Node.Pos())) {
			seen = append(seen, w)
		}
	}
	return seen, earlier
}

// Write is an assignment, or the handing of an argument or a receiver to a call.
type Write struct {
	Target Expr
	// Call and Index tell the call and the argument, or the [Receiver]. An assignment has no call.
	Call  Expr
	Index int

	write *write
}

// Writes returns the assignments and the arguments in a frame's own code.
func (a *Analysis) Writes(frame *Frame) []Write {
	var writes []Write
	for _, w := range a.writesIn(frame.Function.Body).all {
		switch {
		case a.frameAt(frame, w.target) != frame:
		case w.mode == passed || w.mode == assigned:
			writes = append(writes, w.public(frame))
		}
	}
	return writes
}

// Assigned returns the values that an assignment stores.
func (a *Analysis) Assigned(w Write) Set { return a.written(w.Target.Frame, w.write) }

// Field returns the object and the name of the field that a write assigns, if it assigns one. Embedded fields are passed over.
func (w Write) Field() (Expr, string) {
	field, ok := w.Target.Node.(*ast.SelectorExpr)
	if !ok || w.Call.Node != nil {
		return Expr{}, ""
	}
	if holder, ok := field.X.(*ast.SelectorExpr); ok && isEmbedded(w.Target.Frame.Info(), holder) {
		return w.Target.With(holder.X), field.Sel.Name
	}
	return w.Target.With(field.X), field.Sel.Name
}

// Parameter returns the name of a parameter, or of the [Receiver], in the frame. Its node is nil if it has no name.
func (f *Frame) Parameter(index int) Expr {
	if name := f.Function.parameter(index); name != nil {
		return Expr{name, f}
	}
	return Expr{}
}

// SetsEveryElement reports whether a write is list[i].member = value, in a loop over that list on the way from a position.
func (a *Analysis) SetsEveryElement(w Write, from token.Pos) bool {
	return a.setsEveryElement(w.Target.Frame, w.write, from)
}

func (w *write) public(frame *Frame) Write {
	if w.mode == passed {
		return Write{Expr{w.target, frame}, Expr{w.value, frame}, w.index, w}
	}
	return Write{Target: Expr{w.target, frame}, write: w}
}

// WritesTo returns the assignments to an expression, those through its address too, and the calls that it is handed to.
func (a *Analysis) WritesTo(target Expr) (writes []Write) {
	for _, w := range a.writesIn(target.Frame.Function.Body).byTarget[target.Node] {
		writes = append(writes, w.public(target.Frame))
	}
	return writes
}

// operandOf returns x for &x, and else its argument.
func operandOf(expr ast.Expr) ast.Expr {
	if address, ok := ast.Unparen(expr).(*ast.UnaryExpr); ok && address.Op == token.AND {
		return ast.Unparen(address.X)
	}
	return ast.Unparen(expr)
}

// isSameObject reports whether a field stands for the struct that has it: it is embedded, or is the struct's content.
func isSameObject(model Model, info *types.Info, selector *ast.SelectorExpr) bool {
	field, ok := info.Uses[selector.Sel].(*types.Var)
	return ok && (field.Embedded() || model.IsContent(field))
}
