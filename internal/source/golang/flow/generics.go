package flow

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// typeArguments returns an Object for each concrete type that a type parameter
// stands for in an activation, and an Unknown where it stands for anything else.
func (a *Analysis) typeArguments(parameter *types.TypeParam, frame *Frame) Set {
	for frame.outer != nil {
		frame = frame.outer
	}
	return a.solve(query{kind: queryTypeArgument, subject: Identity{At: Expr{Frame: frame}, Type: parameter}}, func() Set {
		var values Set
		for _, found := range a.findInstances(parameter, frame) {
			if parameter.Index() < found.arguments.Len() {
				values = append(values, a.typeArgument(found, parameter.Index())...)
			}
		}
		if len(values) == 0 && !a.tentative {
			return Single(Identity{Class: Unknown})
		}
		return values
	})
}

// instance is one instantiation of a generic function or type.
type instance struct {
	arguments *types.TypeList
	// at is empty for one in a type's declaration.
	at     Expr
	branch *Trail
}

func (a *Analysis) typeArgument(found instance, index int) Set {
	t := found.arguments.At(index)
	trail := found.branch
	if found.at.Node != nil {
		trail = step(found.at.Node, found.at.Frame, "instantiated with", TypeName(t)).Then(trail)
	}
	if outer, ok := Deref(t).(*types.TypeParam); ok && found.at.Frame != nil {
		return a.typeArguments(outer, found.at.Frame).Then(trail)
	}
	if a.isConcrete(t) {
		return Set{{Identity{Class: Object, Type: Deref(t)}, trail}}
	}
	if IsBasic(Deref(t)) && t != types.Typ[types.Invalid] {
		return Single(Identity{Class: Unknown, Type: t})
	}
	return Single(Identity{Class: Unknown})
}

// findInstances returns the instantiations that bind a type parameter in an activation.
// A method's own type parameters are bound by its call, and those of its receiver by the receiver's type.
func (a *Analysis) findInstances(parameter *types.TypeParam, frame *Frame) []instance {
	declared, _ := frame.Function.Node.(*ast.FuncDecl)
	isOwn := declared != nil && declared.Type.TypeParams != nil && contains(declared.Type.TypeParams, parameter.Obj().Pos())
	if isOwn || frame.Decl().Receiver == "" {
		return a.findFunctionInstances(frame)
	}
	return a.findReceiverInstances(frame)
}

func (a *Analysis) findFunctionInstances(frame *Frame) (instances []instance) {
	if frame.Call.Node != nil {
		if arguments := instanceAt(frame.Call.With(frame.Call.Node.(*ast.CallExpr).Fun)); arguments != nil {
			return []instance{{arguments: arguments, at: frame.Call}}
		}
	}
	generic := a.lookupFunction(frame.Decl())
	if generic == nil {
		return nil
	}
	for _, use := range a.Uses(generic) {
		if arguments := instanceAt(use); arguments != nil {
			// The choice ties the instantiation to the arguments of the same call.
			var branch *Trail
			if call := EnclosingCall(use); call.Node != nil {
				branch = callerChoice(frame.Function, call)
			}
			instances = append(instances, instance{arguments, use, branch})
		}
	}
	return instances
}

// lookupFunction returns the object that a function or a method declares, or nil.
func (a *Analysis) lookupFunction(decl *goload.Decl) types.Object {
	if decl.Receiver == "" {
		return a.Universe.Lookup(decl.Package(), decl.Names[0])
	}
	receiver := a.Universe.Lookup(decl.Package(), decl.Receiver)
	if receiver == nil {
		return nil
	}
	method, _, _ := types.LookupFieldOrMethod(receiver.Type(), true, receiver.Pkg(), decl.Names[0])
	return origin(method)
}

func (a *Analysis) findReceiverInstances(frame *Frame) []instance {
	if frame.receiver != nil && frame.receiver.Type != nil {
		if named := goload.NamedOf(frame.receiver.Type); named != nil && named.TypeArgs() != nil {
			return []instance{{arguments: named.TypeArgs(), at: frame.receiver.At}}
		}
	}
	generic := a.Universe.Lookup(frame.Decl().Package(), frame.Decl().Receiver)
	if generic == nil {
		return nil
	}
	instances := a.declaredInstances(generic)
	for _, use := range a.Uses(generic) {
		if arguments := instanceAt(use); arguments != nil {
			instances = append(instances, instance{arguments, use, choose(decision{pos: frame.Function.Node.Pos()}, use.Node.Pos(), 2)})
		}
	}
	return instances
}

func instanceAt(at Expr) *types.TypeList {
	switch node := ast.Unparen(at.Node).(type) {
	case *ast.Ident:
		return at.Frame.Info().Instances[node].TypeArgs
	case *ast.SelectorExpr:
		return at.Frame.Info().Instances[node.Sel].TypeArgs
	case *ast.IndexExpr:
		return instanceAt(at.With(node.X))
	case *ast.IndexListExpr:
		return instanceAt(at.With(node.X))
	}
	return nil
}

// declaredInstances finds a generic type in the declarations of other types.
func (a *Analysis) declaredInstances(generic types.Object) []instance {
	var instances []instance
	consider := func(t types.Type) {
		if named := goload.NamedOf(t); named != nil && named.Obj() == generic && named.TypeArgs() != nil && !IsTypeParameter(named.TypeArgs().At(0)) {
			instances = append(instances, instance{arguments: named.TypeArgs()})
		}
	}
	for _, decl := range a.Mentioning(generic) {
		if decl.Keyword != token.TYPE || !a.Universe.Counts(decl) {
			continue
		}
		for _, name := range decl.Names {
			object := a.Universe.Lookup(decl.Package(), name)
			if object == nil {
				continue
			}
			consider(object.Type())
			if fields, ok := object.Type().Underlying().(*types.Struct); ok {
				for field := range fields.Fields() {
					consider(field.Type())
				}
			}
		}
	}
	return instances
}
