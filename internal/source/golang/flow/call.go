package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// Callee names what a call calls, as far as its text and static types tell.
type Callee struct {
	// Package is the import path; it is empty for a built-in function.
	Package string
	// Receiver is the name of the type that declares a method.
	Receiver string
	Name     string
	// Method is set for a call on a value.
	Method bool
	// Platform is set when the callee is modelled rather than read, or could not be found.
	Platform bool
	// Object is nil when the callee's package is missing.
	Object types.Object
}

// Is reports whether the callee is a package-level function or variable.
func (c Callee) Is(pkg, name string) bool { return !c.Method && c.Package == pkg && c.Name == name }

// Named returns the package-level function or variable that a name refers to.
func (a *Analysis) Named(name Expr) Callee {
	ident := name.Node.(*ast.Ident)
	if object := name.Frame.Info().Uses[ident]; object != nil {
		return a.calleeOf(object)
	}
	if selector, ok := Qualified(name).Node.(*ast.SelectorExpr); ok {
		return Callee{Package: packageOf(name, selector), Name: ident.Name, Platform: true}
	}
	return Callee{}
}

// Callee returns what a call calls.
func (a *Analysis) Callee(at Expr) Callee {
	call, ok := at.Node.(*ast.CallExpr)
	if !ok {
		return Callee{}
	}
	object := typeutil.Callee(at.Frame.Info(), call)
	if object == nil {
		if selector := CalledSelector(at); selector != nil {
			pkg := packageOf(at, selector)
			return Callee{Package: pkg, Name: selector.Sel.Name, Method: pkg == "", Platform: true}
		}
		return Callee{}
	}
	return a.calleeOf(origin(object))
}

func (a *Analysis) calleeOf(object types.Object) Callee {
	callee := Callee{Name: object.Name(), Object: object, Platform: a.isPlatform(object)}
	if object.Pkg() != nil {
		callee.Package = object.Pkg().Path()
	}
	if function, ok := object.(*types.Func); ok && function.Signature().Recv() != nil {
		callee.Method = true
		if receiver := goload.NamedOf(function.Signature().Recv().Type()); receiver != nil {
			callee.Receiver = receiver.Obj().Name()
		}
	}
	return callee
}

// Readable returns the declaration of a function whose body the analysis reads.
func (a *Analysis) Readable(object types.Object) *goload.Decl {
	if _, ok := object.(*types.Func); !ok || a.isPlatform(object) {
		return nil
	}
	return a.Universe.DeclOf(object)
}

func (a *Analysis) functionValue(at Expr, object *types.Func, receiver *Identity) Set {
	function := a.FunctionOf(a.Readable(object.Origin()))
	if function != nil && function.block == nil {
		function = nil
	}
	return Single(Identity{Class: Func, At: at, Text: object.Name(), Of: receiver, function: function})
}

// method returns the method that a selection picks on one receiver.
func (a *Analysis) method(at Expr, receiver Identity, selection *types.Selection) Set {
	if !types.IsInterface(selection.Recv()) && !IsTypeParameter(selection.Recv()) {
		return a.promoted(at, receiver, selection.Recv(), selection.Obj(), selection.Index())
	}
	return a.dispatch(at, receiver, selection.Obj())
}

func (a *Analysis) dispatch(at Expr, receiver Identity, wanted types.Object) Set {
	switch {
	case receiver.IsNone():
		return Single(receiver)
	case receiver.Class == Unset:
		return Single(Identity{Class: Nil})
	case receiver.Class == Unknown && a.model.IsOwn(receiver):
		return Single(Identity{Class: Func, At: at, Text: wanted.Name()})
	case receiver.Class == Unknown && receiver.Type == nil:
		return Single(receiver)
	case receiver.Type == nil:
		return Lost(at, "a method of a value whose type is not followed")
	}
	found, indices, _ := types.LookupFieldOrMethod(receiver.Type, true, wanted.Pkg(), wanted.Name())
	if _, ok := found.(*types.Func); !ok {
		return Single(Identity{Class: Dead})
	}
	if len(indices) == 1 {
		return a.promoted(at, receiver, receiver.Type, found, indices)
	}
	// A wrapper that embeds an interface may hold another of its own type.
	return a.solve(query{kind: queryMethod, subject: receiver, at: at}, func() Set { return a.promoted(at, receiver, receiver.Type, found, indices) })
}

// promoted follows the embedded fields through which a receiver has a method.
func (a *Analysis) promoted(at Expr, receiver Identity, t types.Type, method types.Object, indices []int) Set {
	function := method.(*types.Func)
	receivers := Single(receiver)
	for _, field := range fieldPath(t, indices[:len(indices)-1]) {
		// The platform's methods are modelled on the whole object.
		if !a.isPlatform(method) || !a.isPlatform(field) && !a.model.IsPart(field.Type()) {
			receivers = receivers.FlatMap(func(v Identity) Set { return a.SelectField(v, field) })
		}
	}
	return receivers.FlatMap(func(v Identity) Set {
		// A wrapper of the project's own may stand behind one of the platform's interfaces that is embedded.
		if types.IsInterface(function.Signature().Recv().Type()) && (!a.isPlatform(method) || v != receiver) {
			return a.dispatch(at, v, method)
		}
		return a.functionValue(at, function, a.Intern(v))
	})
}

// Targets returns the functions that a call can run.
func (a *Analysis) Targets(call Expr) Set {
	node := call.Node.(*ast.CallExpr)
	targets := a.trace(call.With(ast.Unparen(node.Fun)), 0)
	if !slices.ContainsFunc(targets, func(target Value) bool { return target.unbound }) {
		return targets
	}
	return targets.FlatMap(func(target Identity) Set {
		if !target.unbound || len(node.Args) == 0 {
			return Single(target)
		}
		selection := target.At.Frame.Info().Selections[target.At.Node.(*ast.SelectorExpr)]
		return a.Eval(call.With(node.Args[0])).FlatMap(func(receiver Identity) Set { return a.method(target.At, receiver, selection) })
	})
}

// Frames returns the activations that a call can start, of functions whose source is read.
func (a *Analysis) Frames(call Expr) []*Frame {
	if a.Callee(call).Platform || isConversion(call) {
		return nil
	}
	var frames []*Frame
	for _, target := range a.Targets(call) {
		if target.function != nil {
			frames = append(frames, a.Enter(target.Identity, call))
		}
	}
	return frames
}

func isConversion(call Expr) bool {
	node := call.Node.(*ast.CallExpr)
	return call.Frame.Info().Types[node.Fun].IsType() && len(node.Args) == 1
}

func (a *Analysis) traceCall(at Expr, call *ast.CallExpr, index int) Set {
	if isConversion(at) {
		return a.Eval(at.With(call.Args[0]))
	}
	callee := a.Callee(at)
	if values, ok := a.known(at, callee, a.receiverOf(at, callee), index); ok {
		if t := at.resultType(index); index == 0 && isPointer(t) && !isByValue(Deref(t)) {
			return slices.Concat(values.Via(at, pointedTo, ""), a.storedThrough(at, 0))
		}
		return values
	}
	if _, isVariable := callee.Object.(*types.Var); callee.Platform && !isVariable {
		return Lost(at, "returned at run time by "+callee.Name)
	}
	return a.Targets(at).FlatMap(func(target Identity) Set {
		switch {
		case target.Class != Func:
			return Single(target)
		case target.function != nil:
			return a.returned(a.Enter(target, at), index).Then(step(call, at.Frame, "returned by", target.function.Name()))
		case target.Of != nil:
			method := Callee{Name: target.Text, Method: true, Platform: true}
			if values, ok := a.known(at, method, func() Set { return Single(*target.Of) }, index); ok {
				return values
			}
		}
		return Lost(at, "returned at run time by "+target.Text)
	})
}

// receiverOf returns how to evaluate a call's receiver, or nil if it has none.
func (a *Analysis) receiverOf(call Expr, callee Callee) func() Set {
	if selector := CalledSelector(call); selector != nil && callee.Method && !isMethodExpression(call) {
		return func() Set { return a.Eval(call.With(selector.X)) }
	}
	return nil
}

// Returns gives the first result of any call of a function value whose source is read.
func (a *Analysis) Returns(function Identity) Set { return a.returned(a.anyCall(function), 0) }

// returned gives one of the results of an activation.
func (a *Analysis) returned(frame *Frame, index int) Set {
	var returns []*ast.ReturnStmt
	ast.Inspect(frame.Function.block, func(node ast.Node) bool {
		if statement, ok := node.(*ast.ReturnStmt); ok {
			returns = append(returns, statement)
		}
		_, isLiteral := node.(*ast.FuncLit)
		return !isLiteral
	})
	names := fieldNames(frame.Function.signature.Results)
	var values Set
	for _, statement := range returns {
		var result Set
		switch {
		case index >= len(names):
		case len(statement.Results) == len(names):
			if a.isPlaceholder(frame, statement, index) {
				continue
			}
			result = a.Eval(Expr{statement.Results[index], frame})
		case len(statement.Results) > 0:
			result = a.result(Expr{statement.Results[0], frame}, index)
		case names[index] != nil:
			result = a.Eval(Expr{namedResult(frame, names[index], statement.Pos()), frame})
		}
		branch := choose(decision{frame.Function.block.Rbrace, frame}, statement.Pos(), len(returns))
		values = append(values, a.Guard(result, frame, statement).Then(branch)...)
	}
	if index < len(names) && names[index] != nil {
		values = append(values, a.deferredResult(frame, names[index])...)
	}
	if len(values) == 0 && !a.tentative {
		return Single(Identity{Class: Dead})
	}
	return values
}

// isPlaceholder reports whether a return gives an empty literal beside an error, which callers do not use.
func (a *Analysis) isPlaceholder(frame *Frame, statement *ast.ReturnStmt, index int) bool {
	empty := false
	switch result := statement.Results[index].(type) {
	case *ast.CompositeLit:
		empty = len(result.Elts) == 0
	case *ast.BasicLit:
		empty = result.Value == `""`
	}
	return empty && a.Fails(frame, statement)
}

// namedResult returns a use of a named result at a bare return.
func namedResult(frame *Frame, name *ast.Ident, at token.Pos) *ast.Ident {
	function := frame.Function
	key := bareReturn{name, at}
	if function.bareReturns == nil {
		function.bareReturns = map[bareReturn]*ast.Ident{}
	}
	if function.bareReturns[key] == nil {
		use := &ast.Ident{NamePos: at, Name: name.Name}
		frame.Info().Uses[use] = frame.Info().Defs[name]
		function.bareReturns[key] = use
	}
	return function.bareReturns[key]
}

type bareReturn struct {
	result *ast.Ident
	at     token.Pos
}

// Source returns the declaration of a callee whose package is searched, or nil.
func (a *Analysis) Source(callee Callee) *goload.Decl {
	if decl := a.Readable(callee.Object); decl != nil && decl.Package().IsSearched() {
		return decl
	}
	return nil
}
