package pathcond

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// binding is an interned list of variables with their values: a function's parameters in one call,
// or a loop's variables in one iteration.
type binding struct {
	variable *types.Var
	value    expression
	next     *binding
	// depth counts the nested contexts of the values.
	depth int
}

// maxContextDepth bounds the nesting of contexts. Beyond it, a parameter has the values of all callers.
const maxContextDepth = 4

func (b *binding) getDepth() int {
	if b == nil {
		return 0
	}
	return b.depth
}

func (b *binding) lookUp(variable *types.Var) (expression, bool) {
	for ; b != nil; b = b.next {
		if b.variable == variable {
			return b.value, true
		}
	}
	return expression{}, false
}

// bind returns target with the variable that name declares bound to value.
func (a *Analysis) bind(target position, name ast.Expr, value expression) position {
	ident, _ := name.(*ast.Ident)
	variable, _ := target.body.Info.Defs[ident].(*types.Var)
	if variable == nil || value.node == nil || value.context.getDepth() >= maxContextDepth {
		return target
	}
	if _, isBound := target.context.lookUp(variable); isBound {
		return target
	}
	key := binding{variable, value, target.context, max(value.context.getDepth()+1, target.context.getDepth())}
	if a.bindings[key] == nil {
		a.bindings[key] = &key
	}
	target.context = a.bindings[key]
	return target
}

// findStaticCallee returns the function that call always runs, with its parameters bound, if its source is searched.
func (p *Program) findStaticCallee(call expression) (position, bool) {
	if decl := p.api.Source(p.getCallee(call)); decl != nil {
		if body := p.api.Universe.Body(decl); body != nil {
			return p.enterFunction(position{node: body.Syntax, body: body}, call)
		}
	}
	if name := call.at(call.node.(*ast.CallExpr).Fun); !is[*ast.SelectorExpr](name.node) {
		if literal := p.resolve(name); is[*ast.FuncLit](literal.node) {
			return p.enterFunction(literal.position, call)
		}
	}
	return position{}, false
}

// enterFunction binds the receiver and the parameters of function to the operands of call. It fails if function has no body.
func (p *Program) enterFunction(function position, call expression) (position, bool) {
	signature, block := splitFunction(function.node)
	if block == nil {
		return position{}, false
	}
	for index, name := range listNames(signature.Params) {
		function = p.bind(function, name, getArgument(call, signature, index))
	}
	if declaration, ok := function.node.(*ast.FuncDecl); ok && declaration.Recv != nil && !isMethodExpressionCall(call) {
		function = p.bind(function, listNames(declaration.Recv)[0], p.getReceiver(call))
	}
	return function, true
}

func isMethodExpressionCall(call expression) bool {
	selector, _ := ast.Unparen(call.node.(*ast.CallExpr).Fun).(*ast.SelectorExpr)
	selection := call.body.Info.Selections[selector]
	return selection != nil && selection.Kind() == types.MethodExpr
}

// getArgument returns the operand of call for one parameter of signature, or no expression if there is no single one.
func getArgument(call expression, signature *ast.FuncType, index int) expression {
	node, parameters := call.node.(*ast.CallExpr), signature.Params
	fixedCount := parameters.NumFields()
	if is[*ast.Ellipsis](parameters.List[len(parameters.List)-1].Type) && !node.Ellipsis.IsValid() {
		fixedCount--
	}
	if index >= fixedCount || len(node.Args) < fixedCount || isMethodExpressionCall(call) {
		return expression{}
	}
	return call.at(node.Args[index])
}

// maxResolveSteps bounds [Program.resolve], which a cyclic initialization would not end.
const maxResolveSteps = 8

// resolve returns the one expression whose value e always has, through conversions, variables that are assigned once,
// bound parameters and fields of literals. If there is none, it returns e.
func (p *Program) resolve(e expression) expression { return p.resolveWithin(e, maxResolveSteps) }

func (p *Program) resolveWithin(e expression, steps int) expression {
	if steps == 0 || e.getTypeAndValue().Value != nil {
		return e
	}
	var next expression
	switch variable := p.getVariable(e); {
	case e.isConversion():
		next = e.listArguments()[0]
	case isUnary(e.node, token.AND) && is[*ast.CompositeLit](e.node.(*ast.UnaryExpr).X):
		next = e.at(e.node.(*ast.UnaryExpr).X)
	case is[*ast.IndexExpr](e.node) && e.resultIndex == 0:
		next = p.resolveEntry(e, steps)
	case variable == nil:
	case variable.IsField():
		next = p.resolveField(e, variable, steps)
	default:
		next = p.findSoleValue(e, variable)
	}
	if next.node == nil || next.resultIndex > 0 {
		return e
	}
	return p.resolveWithin(next, steps-1)
}

// findSoleValue returns the only expression that is ever assigned to the variable which use names, or no expression.
func (p *Program) findSoleValue(use expression, variable *types.Var) expression {
	if !p.isSearched(variable) {
		return expression{}
	}
	writes := p.listWrites(use, variable)
	if value, isBound := use.context.lookUp(variable); isBound && !slices.ContainsFunc(writes, write.isReassignment) {
		return value
	}
	if len(writes) != 1 || writes[0].kind != assignedValue || isParameter(variable) {
		return expression{}
	}
	return writes[0].inContextOf(use, variable).value
}

// resolveField returns the value of a field in the literal that is the operand of selector, if nothing else can set the field.
func (p *Program) resolveField(selector expression, field *types.Var, steps int) expression {
	node, ok := selector.node.(*ast.SelectorExpr)
	if !ok || selector.context == nil || !p.isSearched(field) || isAPIType(selector.at(node.X).getType()) {
		return expression{}
	}
	operand := selector.at(node.X)
	literal := p.resolveWithin(operand, steps-1)
	composite, isLiteral := literal.node.(*ast.CompositeLit)
	if !isLiteral || hasUnderlying[*types.Pointer](operand.getType()) && composite.Type != nil {
		return expression{}
	}
	if len(p.listWrites(selector, field)) > 0 || p.findDecoding(getSelectedField(selector)) != notDecoded {
		return expression{}
	}
	if holder := getSelectedField(selector).holder; holder != nil && p.isAssignedThroughPointer(holder) {
		return expression{}
	}
	return p.getLiteralValue(literal, field.Name())
}

// isAssignedThroughPointer reports whether an assignment to *pointer replaces all fields of an object of holder.
func (p *Program) isAssignedThroughPointer(holder *types.TypeName) bool {
	decls := slices.DeleteFunc(p.api.Mentioning(holder), func(decl *goload.Decl) bool { return !decl.MayWriteThroughPointer() })
	for root := range p.searchBodies(decls) {
		for node := range ast.Preorder(root.node) {
			if is[*ast.StarExpr](node) && isAssignmentTarget(root.at(node)) && mentionsType(root.at(node).getType(), holder) {
				return true
			}
		}
	}
	return false
}

// resolveEntry returns the value under a constant key in a map literal that is only ever indexed and read.
func (p *Program) resolveEntry(lookup expression, steps int) expression {
	node := lookup.node.(*ast.IndexExpr)
	// Following the table resolves the functions that it is passed to, so an entry that is a function would lead back here.
	if lookup.context == nil || !flow.IsMap(lookup.at(node.X).getType()) || p.isResolvingEntry {
		return expression{}
	}
	p.isResolvingEntry = true
	defer func() { p.isResolvingEntry = false }()
	table := p.resolveWithin(lookup.at(node.X), steps-1)
	key := p.resolveWithin(lookup.at(node.Index), steps-1).getTypeAndValue().Value
	literal, ok := table.node.(*ast.CompositeLit)
	if !ok || key == nil {
		return expression{}
	}
	for use := range p.followUses(table) {
		if !is[*ast.IndexExpr](use.parent()) || p.listWritesAt(use.at(use.parent())) != nil {
			return expression{}
		}
	}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok && table.at(pair.Key).getTypeAndValue().Value != nil &&
			table.at(pair.Key).getTypeAndValue().Value.ExactString() == key.ExactString() {
			return table.at(pair.Value)
		}
	}
	return expression{}
}

// getLiteralValue returns the value of the field with a name in a struct literal, or no expression.
func (a *Analysis) getLiteralValue(literal expression, name string) expression {
	if value := flow.LiteralValue(a.toFlow(literal), name); value != nil {
		return literal.at(value)
	}
	return expression{}
}

// findConstant returns the constant value of e in its context, or nil.
func (p *Program) findConstant(e expression) constant.Value {
	if e.node == nil || !flow.IsBasic(e.getType()) {
		return nil
	}
	e = p.resolve(e)
	if sum, ok := e.node.(*ast.BinaryExpr); ok && sum.Op == token.ADD && e.getTypeAndValue().Value == nil && isString(e.getType()) {
		left, right := p.resolve(e.at(sum.X)).getTypeAndValue().Value, p.resolve(e.at(sum.Y)).getTypeAndValue().Value
		if left != nil && right != nil && left.Kind() == right.Kind() {
			return constant.BinaryOp(left, token.ADD, right)
		}
	}
	return e.getTypeAndValue().Value
}

// findText returns the constant value of e in command-line form.
func (p *Program) findText(e expression) (string, bool) {
	value := p.findConstant(e)
	if value == nil {
		return "", false
	}
	return formatConstant(value), true
}

// findTexts returns the elements of a list literal if all are constant.
func (p *Program) findTexts(list expression) ([]string, bool) {
	list = p.resolve(list)
	literal, ok := list.node.(*ast.CompositeLit)
	if !ok {
		return nil, list.getTypeAndValue().IsNil()
	}
	texts := make([]string, len(literal.Elts))
	for index, element := range literal.Elts {
		if texts[index], ok = p.findText(list.at(element)); !ok {
			return nil, false
		}
	}
	return texts, true
}

func formatConstant(value constant.Value) string {
	if value.Kind() == constant.String {
		return constant.StringVal(value)
	}
	return value.String()
}

func (a *Analysis) isSearched(object types.Object) bool {
	pkg := a.api.Universe.PackageOf(object)
	return pkg != nil && pkg.IsSearched()
}

func isParameter(variable *types.Var) bool {
	return variable.Kind() == types.ParamVar || variable.Kind() == types.RecvVar
}
