package pathcond

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// position is a node of a type-checked body, with the variables whose values the calling context fixes.
type position struct {
	node    ast.Node
	body    *goload.Body
	context *binding
}

// expression is a position whose node is an expression. Its zero value stands for no expression.
type expression struct {
	position
	// resultIndex selects one of several results.
	resultIndex int
}

func newExpression(at flow.Expr) expression {
	return expression{node: at.Node, body: at.Frame.Function.Body}
}

// at returns another node of the same body and context.
func (p position) at(node ast.Node) expression {
	if operand, ok := node.(ast.Expr); ok {
		node = ast.Unparen(operand)
	}
	return expression{node: node, body: p.body, context: p.context}
}

func (p position) parent() ast.Node { return p.body.Parent(p.node) }

// ancestors yields each node around p with its child on the path to p, from the innermost.
func (p position) ancestors() iter.Seq2[ast.Node, ast.Node] {
	return func(yield func(outer, inner ast.Node) bool) {
		for inner := p.node; p.body.Parent(inner) != nil && yield(p.body.Parent(inner), inner); {
			inner = p.body.Parent(inner)
		}
	}
}

// findFunction returns the innermost function literal around p, or else its declaration.
func (p position) findFunction() ast.Node {
	for outer := range p.ancestors() {
		if is[*ast.FuncLit](outer) {
			return outer
		}
	}
	return p.body.Syntax
}

func (e expression) getType() types.Type {
	node, _ := e.node.(ast.Expr)
	switch t := e.body.Info.TypeOf(node).(type) {
	case nil:
		return types.Typ[types.Invalid]
	case *types.Tuple:
		if e.resultIndex >= t.Len() {
			return types.Typ[types.Invalid]
		}
		return t.At(e.resultIndex).Type()
	default:
		return t
	}
}

// getTypeAndValue returns the static information on e. The constants of package runtime, such as GOARCH, have no value,
// since the program may be built for any platform.
func (e expression) getTypeAndValue() types.TypeAndValue {
	node, _ := e.node.(ast.Expr)
	static := e.body.Info.Types[node]
	isPlatformConstant := func(node ast.Node) bool {
		name, _ := node.(*ast.Ident)
		object := e.body.Info.Uses[name]
		return object != nil && object.Pkg() != nil && object.Pkg().Path() == "runtime"
	}
	if static.Value != nil && !is[*ast.BasicLit](node) && containsNode(node, isPlatformConstant) {
		static.Value = nil
	}
	return static
}

// listArguments returns the arguments of a call.
func (e expression) listArguments() []expression {
	var arguments []expression
	for _, argument := range e.node.(*ast.CallExpr).Args {
		arguments = append(arguments, e.at(argument))
	}
	return arguments
}

func (e expression) isConversion() bool {
	call, ok := e.node.(*ast.CallExpr)
	return ok && len(call.Args) == 1 && e.body.Info.Types[call.Fun].IsType()
}

// qualify widens a name to the selector that ends in it.
func (e expression) qualify() expression {
	if selector, ok := e.parent().(*ast.SelectorExpr); ok && selector.Sel == e.node {
		return e.at(selector)
	}
	return e
}

func (a *Analysis) toFlow(e expression) flow.Expr { return a.api.ExprAt(e.body, e.node.(ast.Expr)) }

func (a *Analysis) getCallee(call expression) flow.Callee {
	if !is[*ast.CallExpr](call.node) {
		return flow.Callee{}
	}
	return a.api.Callee(a.toFlow(call))
}

// getReceiver returns the operand of a method call, or no expression.
func (a *Analysis) getReceiver(call expression) expression {
	if selector := flow.CalledSelector(a.toFlow(call)); selector != nil && a.getCallee(call).Method {
		return call.at(selector.X)
	}
	return expression{}
}

// getEnclosingCall returns the call whose callee is e, or no expression.
func (a *Analysis) getEnclosingCall(e expression) expression {
	if call := flow.EnclosingCall(a.toFlow(e)); call.Node != nil {
		return e.at(call.Node)
	}
	return expression{}
}

// getVariable returns the variable or field that a name or selector denotes, or nil.
func (a *Analysis) getVariable(e expression) *types.Var {
	name, _ := e.node.(*ast.Ident)
	if selector, ok := e.node.(*ast.SelectorExpr); ok {
		name = selector.Sel
	}
	if name == nil {
		return nil
	}
	object := e.body.Info.ObjectOf(name)
	// The body of a package-level declaration is checked under blank names.
	if e.body.Info.Defs[name] != nil && e.body.Parent(e.parent()) == e.body.Syntax && is[*ast.ValueSpec](e.parent()) {
		object = a.api.Universe.Lookup(e.body.Decl.Package(), name.Name)
	}
	if variable, ok := object.(*types.Var); ok {
		return variable.Origin()
	}
	return nil
}

func isShared(variable *types.Var) bool {
	return variable.IsField() || variable.Kind() == types.PackageVar
}

func is[N ast.Node](node ast.Node) bool {
	_, ok := node.(N)
	return ok
}

func hasUnderlying[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

func isError(t types.Type) bool { return t == types.Universe.Lookup("error").Type() }

func encloses(outer ast.Node, pos token.Pos) bool { return outer.Pos() <= pos && pos < outer.End() }

func isUnary(node ast.Node, operator token.Token) bool {
	unary, ok := node.(*ast.UnaryExpr)
	return ok && unary.Op == operator
}

// containsNode reports whether root has a node that matches, outside function literals.
func containsNode(root ast.Node, matches func(ast.Node) bool) bool {
	found := false
	ast.Inspect(root, func(node ast.Node) bool {
		found = found || node != nil && matches(node)
		return !found && !is[*ast.FuncLit](node)
	})
	return found
}

// splitFunction returns the signature and body of a declared function or a literal.
func splitFunction(function ast.Node) (*ast.FuncType, *ast.BlockStmt) {
	switch function := function.(type) {
	case *ast.FuncDecl:
		return function.Type, function.Body
	case *ast.FuncLit:
		return function.Type, function.Body
	}
	return nil, nil
}

// listNames returns one name for each parameter or result. An unnamed one is nil.
func listNames(fields *ast.FieldList) []*ast.Ident {
	var names []*ast.Ident
	for index := 0; fields != nil && index < len(fields.List); index++ {
		if names = append(names, fields.List[index].Names...); fields.List[index].Names == nil {
			names = append(names, nil)
		}
	}
	return names
}

// findParameterIndex returns the index of parameter in signature, or -1 for the receiver.
func findParameterIndex(signature *ast.FuncType, parameter *types.Var) int {
	return slices.IndexFunc(listNames(signature.Params), func(name *ast.Ident) bool { return name != nil && name.Pos() == parameter.Pos() })
}

// bodyIndex locates the nodes of one body.
type bodyIndex struct {
	names    map[string][]*ast.Ident
	literals []*ast.CompositeLit
	calls    []*ast.CallExpr
	hasGoto  bool
}

func (a *Analysis) indexBody(body *goload.Body) *bodyIndex {
	if known := a.bodies[body]; known != nil {
		return known
	}
	index := &bodyIndex{names: map[string][]*ast.Ident{}}
	for node := range ast.Preorder(body.Syntax) {
		switch node := node.(type) {
		case *ast.Ident:
			index.names[node.Name] = append(index.names[node.Name], node)
		case *ast.CompositeLit:
			index.literals = append(index.literals, node)
		case *ast.CallExpr:
			index.calls = append(index.calls, node)
		case *ast.BranchStmt:
			index.hasGoto = index.hasGoto || node.Tok == token.GOTO
		}
	}
	a.bodies[body] = index
	return index
}

// searchBodies yields the bodies of those decls that the program may reach, as far as names tell.
func (p *Program) searchBodies(decls []*goload.Decl) iter.Seq[position] {
	return func(yield func(position) bool) {
		for _, decl := range decls {
			if !p.api.Universe.Counts(decl) || !p.api.Universe.MayReach(p.main, decl) {
				continue
			}
			if body := p.api.Universe.Body(decl); body != nil && !yield(position{node: body.Syntax, body: body}) {
				return
			}
		}
	}
}

// searchNames yields the identifiers of one spelling that match, in those decls that the program runs.
func (p *Program) searchNames(decls []*goload.Decl, name string, matches func(expression) bool) iter.Seq[expression] {
	return func(yield func(expression) bool) {
		for root := range p.searchBodies(decls) {
			for _, node := range p.indexBody(root.body).names[name] {
				if found := root.at(node); matches(found) && p.runs(root.body.Decl) && !yield(found.qualify()) {
					return
				}
			}
		}
	}
}

// listCalls returns the calls in those decls that the program runs.
func (p *Program) listCalls(decls []*goload.Decl, matches func(expression) bool) []expression {
	calls := []expression{}
	for root := range p.searchBodies(decls) {
		for _, node := range p.indexBody(root.body).calls {
			if matches(root.at(node)) && p.runs(root.body.Decl) {
				calls = append(calls, root.at(node))
			}
		}
	}
	return calls
}

// listMentioning returns the declarations that mention one of names and pass filter.
func (a *Analysis) listMentioning(filter func(*goload.Decl) bool, names ...string) []*goload.Decl {
	return slices.DeleteFunc(slices.Clone(a.api.Universe.Mentioning(names...)), func(decl *goload.Decl) bool { return !filter(decl) })
}

// IsMentioned reports whether a searched declaration has an identifier with one of names.
func (a *Analysis) IsMentioned(names ...string) bool {
	return slices.ContainsFunc(a.api.Universe.Mentioning(names...), func(decl *goload.Decl) bool { return decl.Mentions(names...) })
}

func (p *Program) runs(decl *goload.Decl) bool { return p.api.RunsIn(p.main, decl) }
