package callscan

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// statusSearch looks for a write to the status of the objects that one CreateOrPatch is given.
type statusSearch struct {
	*scanner
	objects flow.Set
	visited map[*flow.Function]bool
}

// maySetStatus reports whether the function that CreateOrPatch is given can change the object's status, which is then patched too.
func (s *scanner) maySetStatus(call flow.Expr) bool {
	search := statusSearch{s, s.EvalObjects(call), map[*flow.Function]bool{}}
	if !slices.ContainsFunc(search.objects, func(object flow.Value) bool { return s.mayHaveStatus(object.Identity) }) {
		return false
	}
	return slices.ContainsFunc(s.Argument(call, len(arguments(call))-1), func(mutate flow.Value) bool {
		return !isAbsent(mutate.Identity) && (mutate.Function() == nil || search.setsStatus(mutate.Function()))
	})
}

var statusField = regexp.MustCompile(`\n\s*Status\s`)

// mayHaveStatus reads the declaration's text, since a type of a dependency lacks the fields that no analysed code names.
func (s *scanner) mayHaveStatus(object flow.Identity) bool {
	named := goload.NamedOf(object.Type)
	if named == nil || isUnstructured(named) || hasField(named, "Status") {
		return !isAbsent(object)
	}
	decl := s.Universe.DeclOf(named.Obj())
	return decl == nil || statusField.MatchString(decl.Text())
}

func (s statusSearch) setsStatus(function *flow.Function) bool {
	if s.visited[function] {
		return false
	}
	s.visited[function] = true
	if slices.ContainsFunc(s.Writes(function.Root), s.writesStatus) {
		return true
	}
	for node := range ast.Preorder(function.Node) {
		call, isCall := node.(*ast.CallExpr)
		if literal, isLiteral := node.(*ast.FuncLit); isLiteral && node != function.Node {
			if s.setsStatus(s.LiteralFrame(s.ExprAt(function.Body, literal)).Function) {
				return true
			}
		} else if isCall && s.callSetsStatus(s.ExprAt(function.Body, call)) {
			return true
		}
	}
	return false
}

// callSetsStatus enters the project's functions, and those of a dependency that are given the object.
func (s statusSearch) callSetsStatus(call flow.Expr) bool {
	if isDeepCopy(s.Callee(call)) {
		return false
	}
	isGivenObject := slices.ContainsFunc(arguments(call), func(argument ast.Expr) bool { return s.mayBeObject(call.With(argument)) })
	if !isGivenObject && !call.Frame.Decl().Package().Local {
		return false
	}
	return slices.ContainsFunc(s.Frames(call), func(frame *flow.Frame) bool {
		return (isGivenObject || frame.Decl().Package().Local) && s.setsStatus(frame.Function)
	})
}

// writesStatus reports whether an assignment or an argument of a call can change the status, or the whole object.
func (s statusSearch) writesStatus(w flow.Write) bool {
	switch target := w.Target.With(ast.Unparen(w.Target.Node)); {
	case w.Call.Node == nil && flow.Is[*ast.Ident](target.Node):
		return false
	case w.Call.Node == nil:
		return s.isInStatus(target, 0) || s.isWholeObject(target)
	case target.Constant() == "status":
		return s.Callee(w.Call).Platform && !isReadOnlyName(s.Callee(w.Call).Name)
	case flow.IsBasic(target.Type()) && !flow.Is[*ast.UnaryExpr](target.Node):
		return false
	}
	return s.isInStatus(w.Target, 0) || s.mayBeObject(w.Target) && s.overwritesObject(w)
}

// isReadOnlyName recognises the accessors of package unstructured, such as NestedString.
func isReadOnlyName(name string) bool { return strings.HasPrefix(name, "Nested") }

// isWholeObject reports whether an assignment to target replaces the object: *object, or the content of an unstructured one.
func (s statusSearch) isWholeObject(target flow.Expr) bool {
	switch node := target.Node.(type) {
	case *ast.StarExpr:
		return s.mayBeObject(target.With(node.X))
	case *ast.SelectorExpr:
		return node.Sel.Name == "Object" && s.mayBeObject(target.With(node.X))
	case *ast.IndexExpr:
		content, isSelector := node.X.(*ast.SelectorExpr)
		return isSelector && target.With(node.Index).Constant() == "" && s.isWholeObject(target.With(content))
	}
	return false
}

// overwritesObject reports whether a call that is given the object can fill all of it: a copy, a decoder, a merge or reflection.
func (s statusSearch) overwritesObject(w flow.Write) bool {
	callee := s.Callee(w.Call)
	if isDeepCopy(callee) {
		return callee.Method && w.Index != flow.Receiver
	}
	if w.Index == flow.Receiver {
		return callee.Name == "SetUnstructuredContent" || callee.Name == "UnmarshalJSON" || callee.Name == "Unmarshal"
	}
	if _, isClientCall := s.ClientCall(w.Call); isClientCall || s.Source(callee) != nil {
		return false
	}
	signature, _ := w.Call.With(w.Call.Node.(*ast.CallExpr).Fun).Type().Underlying().(*types.Signature)
	if signature == nil {
		return callee.Object == nil && !callee.Method
	}
	// A logger takes any number of any values, and a function that takes an object through an interface with methods uses those.
	isVariadic := signature.Variadic() && w.Index >= signature.Params().Len()-1
	if isVariadic || w.Index >= signature.Params().Len() {
		return false
	}
	parameter, isInterface := signature.Params().At(w.Index).Type().Underlying().(*types.Interface)
	isDecoder := strings.HasPrefix(callee.Name, "Decode") || callee.Name == "Into"
	return isDecoder || isInterface && parameter.Empty() && !readsOnly(callee)
}

func isDeepCopy(callee flow.Callee) bool { return strings.HasPrefix(callee.Name, "DeepCopy") }

// readsOnly recognises the functions that take any value in order to compare or encode it.
func readsOnly(callee flow.Callee) bool {
	prefixes := []string{"DeepEqual", "DeepDerivative", "Equal", "Diff", "Marshal", "ToUnstructured", "TypeOf"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(callee.Name, prefix) })
}

// mayBeObject reports whether the static type of an expression admits one of the objects.
func (s statusSearch) mayBeObject(at flow.Expr) bool {
	t := at.Type()
	if types.IsInterface(t) || flow.IsTypeParameter(t) {
		return kubeapi.MayBeObject(t)
	}
	return kubeapi.IsAPIObject(t) && slices.ContainsFunc(s.objects, func(object flow.Value) bool {
		return object.Type == nil && !isAbsent(object.Identity) || goload.NamedOf(object.Type) == goload.NamedOf(t)
	})
}

// maxAliasDepth bounds the chain of variables through which a pointer into the status is followed.
const maxAliasDepth = 8

// isInStatus reports whether an expression is the object's status or a part of it, also through a pointer, map or slice taken earlier.
func (s statusSearch) isInStatus(at flow.Expr, depth int) bool {
	switch node := ast.Unparen(at.Node).(type) {
	case *ast.SelectorExpr:
		if node.Sel.Name == "Status" && s.mayBeObject(at.With(node.X)) {
			return true
		}
		return s.isInStatus(at.With(node.X), depth) || s.isStatusAlias(at, depth)
	case *ast.IndexExpr:
		return at.With(node.Index).Constant() == "status" || s.isInStatus(at.With(node.X), depth)
	case *ast.StarExpr:
		return s.isInStatus(at.With(node.X), depth)
	case *ast.UnaryExpr:
		return s.isInStatus(at.With(node.X), depth)
	case *ast.TypeAssertExpr:
		return s.isInStatus(at.With(node.X), depth)
	case *ast.Ident, *ast.CallExpr:
		return s.isStatusAlias(at, depth)
	}
	return false
}

func (s statusSearch) isStatusAlias(at flow.Expr, depth int) bool {
	switch t := at.Type().Underlying().(type) {
	case *types.Map, *types.Slice:
	case *types.Pointer:
		if kubeapi.IsAPIObject(t) {
			return false
		}
	default:
		return false
	}
	if depth == maxAliasDepth {
		return false
	}
	return slices.ContainsFunc(s.Eval(at).FlatMap(s.listSources), func(source flow.Value) bool {
		return source.Class == flow.Object && source.At != at && s.isInStatus(source.At, depth+1)
	})
}

func (s statusSearch) listSources(v flow.Identity) flow.Set {
	if v.Class != flow.Object {
		return nil
	}
	return s.Sources(v)
}
