package pathcond

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// computeEntry returns the condition under which the program runs function, which is a literal or a declaration.
func (p *Program) computeEntry(function expression) model.Condition {
	if is[*ast.FuncLit](function.node) {
		return p.computeUse(function)
	}
	decl := function.body.Decl
	return p.solve(query{kind: entryQuery, position: function.position}, func() model.Condition {
		switch {
		case !decl.Package().IsSearched():
			return model.Always()
		case !p.runs(decl):
			return model.Never()
		case decl.Keyword != token.FUNC || p.api.Universe.IsRoot(decl) && (p.main != nil || p.hasExternalCaller(decl)):
			return model.Always()
		}
		return p.computeCallers(decl)
	})
}

// computeCallers returns the disjunction over the references to a function. A dynamic call of a method needs an object of its type.
func (p *Program) computeCallers(decl *goload.Decl) model.Condition {
	receiver := p.getReceiverType(decl)
	computeReceiver := func() model.Condition {
		if receiver == nil {
			return model.Always()
		}
		return p.computeInstance(receiver)
	}
	if p.hasExternalCaller(decl) && (receiver == nil || !p.isCallableOnNil(decl)) {
		return computeReceiver()
	}
	references := p.listReferences(decl)
	if len(references) == 0 {
		// The reachability analysis knows a caller that is not seen here.
		return computeReceiver()
	}
	condition := model.Never()
	if p.hasExternalCaller(decl) {
		condition = computeReceiver()
	}
	for _, reference := range references {
		if condition.IsAlways() {
			break
		}
		if function := getReferencedFunction(reference); function == nil || !isInterfaceMethod(function) {
			condition = condition.Or(p.computeUse(reference))
		} else if instance := computeReceiver(); !instance.Implies(condition) {
			condition = condition.Or(instance.And(p.computeUse(reference)))
		}
	}
	return condition
}

// isCallableOnNil reports whether a method compares its receiver with nil, and so expects calls with no object.
func (p *Program) isCallableOnNil(method *goload.Decl) bool {
	root := position{body: p.api.Universe.Body(method)}
	name := listNames(root.body.Syntax.(*ast.FuncDecl).Recv)[0]
	return name != nil && slices.ContainsFunc(p.indexBody(root.body).names[name.Name], func(use *ast.Ident) bool {
		return is[*ast.BinaryExpr](root.body.Parent(use))
	})
}

func (p *Program) getReceiverType(method *goload.Decl) *types.TypeName {
	if method.Receiver == "" {
		return nil
	}
	receiver, _ := p.api.Universe.Lookup(method.Package(), method.Receiver).(*types.TypeName)
	return receiver
}

// hasExternalCaller reports whether code that is not searched may call a function.
func (p *Program) hasExternalCaller(decl *goload.Decl) bool {
	if p.main == nil && decl.Package().Local && (token.IsExported(decl.Names[0]) || decl.Names[0] == "init") {
		return true
	}
	return decl.IsCallback() || p.api.Universe.MayBeCalledByLibrary(decl)
}

// listReferences returns the expressions that name a function, or an interface method that it may implement.
func (p *Program) listReferences(decl *goload.Decl) []expression {
	references, known := p.references[decl]
	if known {
		return references
	}
	users := p.api.Universe.Using(decl.Package(), decl.Names[0])
	if decl.Receiver != "" {
		users = p.api.Universe.Selecting(decl, true)
	}
	references = slices.Collect(p.searchNames(users, decl.Names[0], func(name expression) bool {
		ident, function := name.node.(*ast.Ident), getReferencedFunction(name)
		switch {
		case function == nil:
			// Where the code has a type error, the name decides.
			return name.body.Info.ObjectOf(ident) == nil && name.qualify() != name
		case isInterfaceMethod(function):
			return p.mayImplement(decl, function)
		}
		return function.Pkg() == decl.Package().Types && p.api.Universe.DeclOf(function.Origin()) == decl
	}))
	p.references[decl] = references
	return references
}

func getReferencedFunction(reference expression) *types.Func {
	name, _ := reference.node.(*ast.Ident)
	if selector, ok := reference.node.(*ast.SelectorExpr); ok {
		name = selector.Sel
	}
	function, _ := reference.body.Info.Uses[name].(*types.Func)
	return function
}

func isInterfaceMethod(function *types.Func) bool {
	receiver := function.Signature().Recv()
	return receiver != nil && types.IsInterface(receiver.Type())
}

// mayImplement reports whether a call of the interface method abstract can run method.
func (p *Program) mayImplement(method *goload.Decl, abstract *types.Func) bool {
	receiver := p.getReceiverType(method)
	if receiver == nil {
		return false
	}
	lookUp := func(expected *types.Func) *types.Func {
		found, _, _ := types.LookupFieldOrMethod(receiver.Type(), true, expected.Pkg(), expected.Name())
		function, _ := found.(*types.Func)
		return function
	}
	if own := lookUp(abstract); own != nil && own.Signature().Params().Len() != abstract.Signature().Params().Len() {
		return false
	}
	required := slices.Collect(abstract.Signature().Recv().Type().Underlying().(*types.Interface).Methods())
	return !slices.ContainsFunc(required, func(expected *types.Func) bool { return lookUp(expected) == nil }) ||
		slices.ContainsFunc(p.listContainers(receiver), func(container sharedVariable) bool {
			return container.Var == nil || container.Embedded()
		})
}

// computeUse returns the condition under which the program evaluates a function value or an object, and then calls or uses it.
func (p *Program) computeUse(value expression) model.Condition {
	if p.getEnclosingCall(value).node != nil {
		return p.computeReach(value.position)
	}
	return p.solve(query{kind: useQuery, position: value.position}, func() model.Condition {
		evaluated := p.computeReach(value.position)
		if evaluated.IsNever() {
			return evaluated
		}
		if entry, ok := p.findTableEntry(value); ok {
			return evaluated.And(p.computeSelection(entry))
		}
		used, isUsed := model.Never(), false
		for use := range p.followUses(value) {
			if is[*ast.BinaryExpr](use.parent()) {
				continue
			}
			if used, isUsed = used.Or(p.computeFinalUse(use)), true; evaluated.Implies(used) {
				break
			}
		}
		if !isUsed {
			return evaluated
		}
		return evaluated.And(used)
	})
}

// computeFinalUse returns the condition under which a value is used at a position beyond which [Program.followUses] does not go.
func (p *Program) computeFinalUse(use expression) model.Condition {
	if isUnary(use.parent(), token.AND) {
		return p.computeUse(use.at(use.parent()))
	}
	reach := p.computeReach(use.position)
	if entry, ok := p.findTableEntry(use); ok {
		return reach.And(p.computeSelection(entry))
	}
	return reach.And(p.computeCommandHook(use))
}
