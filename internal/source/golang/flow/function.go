package flow

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// Function is a declared function, a function literal, or a group of package-level variables.
type Function struct {
	Body *goload.Body
	Node ast.Node
	// Outer is the function around a literal.
	Outer *Function
	// Root stands for any call of the function.
	Root *Frame

	signature   *ast.FuncType
	block       *ast.BlockStmt
	frameCount  int
	examining   bool
	graph       *Graph
	calls       *Calls
	bareReturns map[bareReturn]*ast.Ident
}

// Frame is one activation of a function. With no Call, it stands for all of them.
type Frame struct {
	Function *Function
	Call     Expr

	receiver *Identity
	// outer is the activation in which a literal was evaluated.
	outer *Frame
	// number orders the frames. It is 0 in a key of [Analysis.frames].
	number int
}

func (f *Frame) rank() int {
	if f == nil {
		return 0
	}
	return f.number
}

// frame returns the one activation that a key describes.
func (a *Analysis) frame(key Frame) *Frame {
	if a.frames[key] == nil {
		made := key
		made.number = len(a.frames) + 1
		a.frames[key] = &made
	}
	return a.frames[key]
}

// Info returns the types of the frame's code.
func (f *Frame) Info() *types.Info { return f.Function.Body.Info }

// Decl returns the declaration that holds the frame's code.
func (f *Frame) Decl() *goload.Decl { return f.Function.Body.Decl }

// Parent returns the node that directly holds a node of the frame's code.
func (f *Frame) Parent(node ast.Node) ast.Node { return f.Function.Body.Parent(node) }

// Type returns the static type of the expression, or the invalid type.
func (e Expr) Type() types.Type {
	if t := e.Frame.Info().TypeOf(e.Node); t != nil {
		return t
	}
	return types.Typ[types.Invalid]
}

// resultType returns the type of one of an expression's values.
func (e Expr) resultType(index int) types.Type {
	tuple, ok := e.Type().(*types.Tuple)
	switch {
	case !ok:
		return e.Type()
	case index >= 0 && index < tuple.Len():
		return tuple.At(index).Type()
	}
	return types.Typ[types.Invalid]
}

// Name returns the function's name, for reports.
func (f *Function) Name() string {
	if declared, ok := f.Node.(*ast.FuncDecl); ok {
		return declared.Name.Name
	}
	return "a function literal"
}

// Results returns the types that the function returns.
func (f *Function) Results() []types.Type {
	var results []types.Type
	if f.signature != nil && f.signature.Results != nil {
		for _, field := range f.signature.Results.List {
			for range max(1, len(field.Names)) {
				results = append(results, Expr{field.Type, f.Root}.Type())
			}
		}
	}
	return results
}

// FunctionOf returns the code of a function or of variables, or nil.
func (a *Analysis) FunctionOf(decl *goload.Decl) *Function {
	if decl == nil {
		return nil
	}
	if body := a.Universe.Body(decl); body != nil {
		return a.functionAt(body, body.Syntax)
	}
	return nil
}

// functionAt returns the innermost function that is or holds the node.
func (a *Analysis) functionAt(body *goload.Body, node ast.Node) *Function {
	for node != body.Syntax {
		if _, ok := node.(*ast.FuncLit); ok {
			break
		}
		node = body.Parent(node)
	}
	if known := a.functions[node]; known != nil {
		return known
	}
	function := &Function{Body: body, Node: node}
	var outer *Frame
	switch node := node.(type) {
	case *ast.FuncDecl:
		function.signature, function.block = node.Type, node.Body
	case *ast.FuncLit:
		function.signature, function.block = node.Type, node.Body
		function.Outer = a.functionAt(body, body.Parent(node))
		outer = function.Outer.Root
	}
	function.Root = a.frame(Frame{Function: function, outer: outer})
	a.functions[node] = function
	return function
}

// ExprAt returns an expression of a body, in any activation of its function.
func (a *Analysis) ExprAt(body *goload.Body, node ast.Expr) Expr {
	return Expr{node, a.functionAt(body, body.Parent(node)).Root}
}

// SearchNames yields the identifiers of the operator that are spelled as one of the names.
func (a *Analysis) SearchNames(names ...string) iter.Seq[Expr] {
	return a.Search(a.Universe.Mentioning(names...), func(node ast.Expr) bool { return IsNamed(node, names...) })
}

// countedBodies yields the code of those declarations that count, also code that turns out not to run.
func (a *Analysis) countedBodies(decls []*goload.Decl) iter.Seq[*goload.Body] {
	return func(yield func(*goload.Body) bool) {
		for _, decl := range decls {
			if !a.Universe.Counts(decl) {
				continue
			}
			if body := a.Universe.Body(decl); body != nil && !yield(body) {
				return
			}
		}
	}
}

// searchNames yields the identifiers of one spelling, also in code that turns out not to run.
func (a *Analysis) searchNames(decls []*goload.Decl, name string) iter.Seq[Expr] {
	return func(yield func(Expr) bool) {
		for body := range a.countedBodies(decls) {
			for _, node := range a.writesIn(body).names[name] {
				if !yield(a.ExprAt(body, node)) {
					return
				}
			}
		}
	}
}

// Is reports whether a node is of type N. It picks nodes for [Analysis.Search].
func Is[N ast.Expr](node ast.Expr) bool {
	_, ok := node.(N)
	return ok
}

// Search yields the expressions of those declarations that a program can run.
func (a *Analysis) Search(decls []*goload.Decl, wanted func(ast.Expr) bool) iter.Seq[Expr] {
	return func(yield func(Expr) bool) {
		for at := range a.candidates(decls, wanted) {
			if a.Runs(at.Frame.Decl()) && !yield(at) {
				return
			}
		}
	}
}

// SearchWhere is Search for a test that needs an expression's type or value.
func (a *Analysis) SearchWhere(decls []*goload.Decl, wanted func(Expr) bool) iter.Seq[Expr] {
	return func(yield func(Expr) bool) {
		for at := range a.candidates(decls, Is[ast.Expr]) {
			if wanted(at) && a.Runs(at.Frame.Decl()) && !yield(at) {
				return
			}
		}
	}
}

func (a *Analysis) candidates(decls []*goload.Decl, wanted func(ast.Expr) bool) iter.Seq[Expr] {
	return func(yield func(Expr) bool) {
		for body := range a.countedBodies(decls) {
			for node := range ast.Preorder(body.Syntax) {
				if expr, ok := node.(ast.Expr); ok && wanted(expr) && !yield(a.ExprAt(body, expr)) {
					return
				}
			}
		}
	}
}

// Past these counts a function's activations are no longer told apart, which
// keeps call graphs shaped like a lattice from taking exponential time.
const (
	shallowDepth     = 4
	maxShallowFrames = 4096
	maxDeepFrames    = 32
	// Under this many open questions, which takes a long chain of calls, a function gets very few.
	remoteDepth     = 80
	maxRemoteFrames = 2
)

// Enter returns the activation of a function value by a call.
func (a *Analysis) Enter(callee Identity, call Expr) *Frame {
	if callee.once {
		return a.anyCall(callee)
	}
	function := callee.function
	key := Frame{Function: function, Call: call, receiver: callee.Of}
	if function.Outer != nil {
		key.outer = callee.At.Frame
	}
	if known := a.frames[key]; known != nil {
		return known
	}
	depth := 0
	for caller := call.Frame; caller != nil; caller = caller.Call.Frame {
		if depth++; caller.Function == function {
			return function.Root
		}
	}
	if function.frameCount >= maxShallowFrames || depth > shallowDepth && function.frameCount >= maxDeepFrames ||
		a.depth > remoteDepth && depth > 1 && function.frameCount >= maxRemoteFrames {
		return function.Root
	}
	function.frameCount++
	return a.frame(key)
}

// frameAt returns the activation that holds a node of the same declaration as from.
func (a *Analysis) frameAt(from *Frame, node ast.Node) *Frame {
	function := a.functionAt(from.Function.Body, from.Parent(node))
	for frame := from; frame != nil; frame = frame.outer {
		if frame.Function == function {
			return frame
		}
	}
	return a.nestedFrame(from, function)
}

// nestedFrame returns any call of a literal that was evaluated within from.
func (a *Analysis) nestedFrame(from *Frame, literal *Function) *Frame {
	return a.frame(Frame{Function: literal, outer: a.frameAt(from, literal.Node)})
}

// LiteralFrame returns any call of a function literal that is evaluated at an expression.
func (a *Analysis) LiteralFrame(literal Expr) *Frame {
	return a.nestedFrame(literal.Frame, a.functionAt(literal.Frame.Function.Body, literal.Node))
}

// Receiver is the index of a method's receiver among its parameters.
const Receiver = -1

// parameters lists the function's parameters. An unnamed one is nil.
func (f *Function) parameters() []*ast.Ident {
	if f.signature == nil {
		return nil
	}
	return fieldNames(f.signature.Params)
}

func fieldNames(list *ast.FieldList) []*ast.Ident {
	if list == nil {
		return nil
	}
	var names []*ast.Ident
	for _, field := range list.List {
		if len(field.Names) == 0 {
			names = append(names, nil)
		}
		names = append(names, field.Names...)
	}
	return names
}

// parameter returns the name of a parameter or of the receiver, or nil.
func (f *Function) parameter(index int) *ast.Ident {
	names := f.parameters()
	if index == Receiver {
		declared, ok := f.Node.(*ast.FuncDecl)
		if !ok {
			return nil
		}
		names, index = fieldNames(declared.Recv), 0
	}
	if len(names) == 0 {
		return nil
	}
	return names[min(index, len(names)-1)]
}

// parameterAt returns the index of the parameter that is declared at pos.
func (f *Function) parameterAt(pos token.Pos) (int, bool) {
	for index := Receiver; index < len(f.parameters()); index++ {
		if name := f.parameter(index); name != nil && name.Pos() == pos {
			return index, true
		}
	}
	return 0, false
}

func (f *Function) isVariadic(index int) bool {
	if index < 0 || index != len(f.parameters())-1 {
		return false
	}
	list := f.signature.Params.List
	_, ok := list[len(list)-1].Type.(*ast.Ellipsis)
	return ok
}

func contains(node ast.Node, pos token.Pos) bool { return node.Pos() <= pos && pos < node.End() }

// Constant returns the value of a constant string, and "" for any other expression.
func (e Expr) Constant() string {
	if value := e.Frame.Info().Types[e.Node].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value)
	}
	return ""
}

// CallsIn returns a declaration's calls of the functions with these names.
func (a *Analysis) CallsIn(decl *goload.Decl, names ...string) []Expr {
	if decl == nil || !decl.MayMention(names...) {
		return nil
	}
	calls := slices.Collect(a.Search([]*goload.Decl{decl}, Is[*ast.CallExpr]))
	return slices.DeleteFunc(calls, func(call Expr) bool { return !slices.Contains(names, a.Callee(call).Name) })
}
