package flow

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// Eval returns the values that an expression can have. One of a concrete type
// is an [Object] at once; [Analysis.Sources] and [Analysis.Field] trace it on.
func (a *Analysis) Eval(at Expr) Set { return a.result(at, 0) }

// result evaluates one of the values of an expression that may have several.
func (a *Analysis) result(at Expr, index int) Set {
	at.Node = ast.Unparen(at.Node)
	static := at.Frame.Info().Types[at.Node]
	switch {
	case static.IsNil():
		return Single(Identity{Class: Nil})
	case static.Value != nil:
		return constantValue(at, static.Value)
	}
	return a.typed(at, index, at.resultType(index))
}

// OfType returns an object of each type that a type, which may be a type parameter, stands for at an expression.
func (a *Analysis) OfType(at Expr, t types.Type) Set { return a.typed(at, 0, t) }

func (a *Analysis) typed(at Expr, index int, t types.Type) Set {
	if a.isConcrete(t) {
		return Single(Identity{Class: Object, Type: Deref(t), At: at, index: index})
	}
	parameter, ok := Deref(t).(*types.TypeParam)
	if _, copies := a.model.Copies(at); !ok && copies && index == 0 && types.IsInterface(t) {
		return a.trace(at, index).FlatMap(func(original Identity) Set { return newCopy(at, original) })
	}
	if !ok {
		return withMethods(a.trace(at, index), t)
	}
	return a.typeArguments(parameter, at.Frame).FlatMap(func(argument Identity) Set {
		if argument.Class == Object {
			return Single(Identity{Class: Object, Type: argument.Type, At: at, index: index})
		}
		return a.trace(at, index)
	})
}

// newCopy returns the copy of an object that a call returns behind an interface. It has memory of its own, which writes can name.
func newCopy(call Expr, original Identity) Set {
	if !original.IsObject() || original.Type == nil {
		return Single(original)
	}
	return Single(Identity{Class: Object, Type: original.Type, At: call, part: interfaceCopy})
}

func constantValue(at Expr, value constant.Value) Set {
	switch value.Kind() {
	case constant.Bool:
		return Single(Identity{Class: Bool, Truth: constant.BoolVal(value), At: at})
	case constant.String:
		return Set{{Identity{Class: Text, Text: constant.StringVal(value)}, step(at.Node, at.Frame, "the text", value.String())}}
	default:
		return Single(Identity{Class: Text, Text: value.String()})
	}
}

// Sources returns the values that flow into an object, one step back.
func (a *Analysis) Sources(object Identity) Set {
	if object.projected != nil {
		return a.evalProjectionSources(object)
	}
	if object.part == interfaceCopy {
		return a.trace(object.At, object.index).Filter(func(source Identity) bool {
			return source.Type != nil && types.Identical(source.Type, object.Type)
		})
	}
	return a.trace(object.At, object.index)
}

func (a *Analysis) trace(at Expr, index int) Set {
	return a.solve(query{kind: queryTrace, subject: Identity{At: at, index: index}}, func() Set {
		switch node := at.Node.(type) {
		case *ast.Ident:
			return a.traceName(at, node)
		case *ast.SelectorExpr:
			return a.traceSelector(at, node)
		case *ast.CallExpr:
			return a.traceCall(at, node, index)
		case *ast.CompositeLit:
			return Allocated(at, at.Type())
		case *ast.FuncLit:
			return Single(Identity{Class: Func, At: at, function: a.functionAt(at.Frame.Function.Body, node)})
		}
		if index > 0 {
			return Lost(at, "known only at run time")
		}
		return a.traceOperator(at)
	})
}

// Allocated returns the object that an expression makes.
func Allocated(at Expr, t types.Type) Set {
	return Single(Identity{Class: Allocation, At: at, Type: Deref(t)})
}

func (a *Analysis) traceOperator(at Expr) Set {
	switch node := at.Node.(type) {
	case *ast.StarExpr:
		return a.Eval(at.With(node.X))
	case *ast.SliceExpr:
		if _, isText := at.Type().Underlying().(*types.Basic); !isText {
			return a.Eval(at.With(node.X))
		}
	case *ast.UnaryExpr:
		return a.traceUnary(at, node)
	case *ast.BinaryExpr:
		if node.Op == token.ADD {
			return a.concatenate(a.Eval(at.With(node.X)), a.Eval(at.With(node.Y)))
		}
	case *ast.TypeAssertExpr:
		return a.Eval(at.With(node.X)).Filter(func(v Identity) bool { return a.mayBe(v, at.With(node.Type).Type()) })
	case *ast.IndexExpr:
		if _, isFunction := at.With(node.X).Type().(*types.Signature); isFunction {
			return a.Eval(at.With(node.X))
		}
		if values, ok := a.evalConstantIndex(at, node); ok {
			return values
		}
		return a.keys(at.With(node.Index), at.With(node.X).Type()).FlatMap(func(key Identity) Set {
			elements := a.Eval(at.With(node.X)).FlatMap(func(container Identity) Set {
				return a.Field(container, Member{Name: Element, key: key.Text})
			})
			if key.Text == "" && mayYieldZeroValue(at, node) {
				elements = append(elements, Value{Class: Unset, Trail: StepAt(at, "absent from the map", "")})
			}
			return elements
		})
	case *ast.IndexListExpr:
		return a.Eval(at.With(node.X))
	}
	return Lost(at, "computed at run time")
}

// keys returns the constants that an index can be, spelled as in Go, or the empty text for any. Only a map's key of a named type,
// as an enumeration has, is worth tracing.
func (a *Analysis) keys(index Expr, container types.Type) Set {
	key := constantKey(index.Frame.Info(), index.Node)
	basic, _ := index.Type().Underlying().(*types.Basic)
	if _, isNamed := types.Unalias(index.Type()).(*types.Named); key != "" || !isNamed || basic == nil || !IsMap(container) {
		return Literally(key)
	}
	values := a.Eval(index)
	if slices.ContainsFunc(values, func(v Value) bool {
		return v.Class != Unset && !v.IsNone() && (v.Class != Text || strings.Contains(v.Text, Hole))
	}) ||
		!values.Has(Text, Unset) && !a.tentative {
		return Literally("")
	}
	return values.Filter(func(v Identity) bool { return !v.IsNone() }).FlatMap(func(v Identity) Set {
		if basic.Info()&types.IsString != 0 {
			return Literally(strconv.Quote(v.Text))
		}
		return Literally(cmp.Or(v.Text, "0"))
	})
}

func (a *Analysis) traceUnary(at Expr, node *ast.UnaryExpr) Set {
	operand := at.With(node.X)
	switch node.Op {
	case token.AND:
		return a.address(operand)
	case token.ARROW:
		return a.Elements(a.Eval(operand))
	case token.NOT:
		return a.Eval(operand).FlatMap(func(v Identity) Set {
			if v.Class == Bool || v.Class == Unset {
				v.Class, v.Truth = Bool, !v.Truth
			}
			return Single(v)
		})
	default:
		return Lost(at, "computed at run time")
	}
}

func (a *Analysis) traceName(at Expr, name *ast.Ident) Set {
	switch object := at.Frame.Info().ObjectOf(name).(type) {
	case *types.Func:
		return a.functionValue(at, object, nil)
	case *types.Var:
		if isPackageLevel(object) {
			return a.packageVariable(at, object)
		}
		return a.narrowByTypeTests(a.localVariable(at, object), at, object)
	}
	return Lost(at, "the value of "+name.Name+", whose declaration was not read")
}

func isPackageLevel(object types.Object) bool {
	return object.Pkg() != nil && object.Parent() == object.Pkg().Scope()
}

func (a *Analysis) traceSelector(at Expr, node *ast.SelectorExpr) Set {
	selection := at.Frame.Info().Selections[node]
	switch modelled := a.model.Selected(at); {
	case modelled != nil:
		return modelled
	case selection == nil && packageOf(at, node) != "":
		return a.traceName(at, node.Sel)
	case selection == nil:
		return a.Fields(a.Eval(at.With(node.X)), node.Sel.Name)
	case selection.Kind() == types.MethodExpr:
		return Single(Identity{Class: Func, At: at, Text: node.Sel.Name, unbound: true})
	case selection.Kind() == types.MethodVal:
		receivers := a.Eval(at.With(node.X))
		if a.isPlatform(selection.Obj()) && receivers.Has(Unknown) {
			// The platform's own implementation is as good as any that is not known.
			unknown := Lost(at, "returned at run time by "+node.Sel.Name)
			if !slices.ContainsFunc(receivers, func(v Value) bool { return v.Class == Unknown && !a.model.IsOwn(v.Identity) }) {
				unknown = Single(Identity{Class: Func, At: at, Text: node.Sel.Name})
			}
			receivers = receivers.Filter(func(v Identity) bool { return v.Class != Unknown })
			return append(receivers.FlatMap(func(receiver Identity) Set { return a.method(at, receiver, selection) }), unknown...)
		}
		if receiverDepth(selection) > 0 {
			receivers = a.address(at.With(node.X))
		}
		return receivers.FlatMap(func(receiver Identity) Set { return a.method(at, receiver, selection) })
	}
	values := a.Eval(at.With(node.X))
	for _, field := range fieldPath(selection.Recv(), selection.Index()) {
		values = values.FlatMap(func(v Identity) Set { return a.SelectField(v, field) })
	}
	return values
}

// packageOf returns the import path that qualifies a selector, if one does.
func packageOf(at Expr, selector *ast.SelectorExpr) string {
	if name, ok := selector.X.(*ast.Ident); ok {
		if imported, ok := at.Frame.Info().Uses[name].(*types.PkgName); ok {
			return imported.Imported().Path()
		}
	}
	return ""
}

func (a *Analysis) isPlatform(object types.Object) bool {
	pkg := a.Universe.PackageOf(object)
	return pkg == nil || pkg.Platform()
}

// withMethods gives a function the named type through which it has methods.
func withMethods(values Set, t types.Type) Set {
	named, _ := types.Unalias(t).(*types.Named)
	if named == nil || named.NumMethods() == 0 || !values.Has(Func) {
		return values
	}
	values = slices.Clone(values)
	for i := range values {
		if values[i].Class == Func {
			values[i].Type = named
		}
	}
	return values
}
