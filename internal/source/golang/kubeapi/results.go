package kubeapi

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

type function struct{ pkg, name string }

// passThrough lists the functions whose result stands for their first argument.
var passThrough = []function{
	{"k8s.io/utils/ptr", "To"}, {"k8s.io/utils/pointer", "Bool"}, {"k8s.io/utils/pointer", "BoolPtr"},
	{"k8s.io/apimachinery/pkg/runtime", "DeepCopyJSON"}, {"k8s.io/apimachinery/pkg/runtime", "DeepCopyJSONValue"},
	{metaPackage, "Accessor"}, {metaPackage, "TypeAccessor"}, {ClientPackage, "ApplyConfigurationFromUnstructured"},
}

func (p platform) Result(at flow.Expr, callee flow.Callee, receiver func() flow.Set, index int) (flow.Set, bool) {
	switch {
	case receiver != nil && callee.Name == "ToAPIVersionAndKind" && callee.Platform && index < 2:
		gvks := receiver().FlatMap(p.AsGVK)
		if callee.Package != schemaPackage {
			gvks = receiver().FlatMap(p.KindOf)
		}
		return p.Fields(gvks, []string{"APIVersion", "Kind"}[index]), true
	case isClientset(callee):
		return flow.Lost(at, "returned at run time by "+callee.Name), true
	case index > 0:
		return nil, false
	case receiver != nil && (callee.Platform || strings.HasPrefix(callee.Name, "DeepCopy")):
		return p.methodResult(at, callee.Name, receiver)
	case callee.Is(MetaV1, "NewControllerRef"), callee.Is(ApplyMetaV1, "OwnerReference"):
		return flow.Allocated(at, at.Type()), true
	case callee.Method || len(at.Node.(*ast.CallExpr).Args) == 0:
		return nil, false
	}
	return p.functionResult(at, function{callee.Package, callee.Name})
}

func (a *Analysis) functionResult(at flow.Expr, called function) (flow.Set, bool) {
	arguments := at.Node.(*ast.CallExpr).Args
	first, last := at.With(arguments[0]), at.With(arguments[len(arguments)-1])
	switch called {
	case function{"fmt", "Sprintf"}, function{"fmt", "Appendf"}:
		return a.Format(at, a.printed), true
	case function{ClientPackage + "/apiutil", "GVKForObject"}:
		return a.registeredKinds(at, a.Eval(first)), true
	case function{"k8s.io/client-go/tools/reference", "GetReference"}:
		return a.registeredKinds(at, a.Eval(last)), true
	case function{MetaV1, "GetControllerOf"}, function{MetaV1, "GetControllerOfNoCopy"}:
		return a.existingRefs(at, a.Eval(first)), true
	case function{schemaPackage, "FromAPIVersionAndKind"}:
		return a.FromTexts(a.Argument(at, 0), a.Argument(at, 1)), true
	case function{schemaPackage, "ParseGroupVersion"}:
		return a.FromTexts(a.Eval(first), flow.Literally("")), true
	case function{schemaPackage, "ParseGroupResource"}:
		return a.Eval(first).FlatMap(func(text flow.Identity) flow.Set {
			return flow.Single(ResourceValue(schema.ParseGroupResource(a.AsText(text).Text)))
		}), true
	case function{metaPackage, "UnsafeGuessKindToResource"}:
		return a.Eval(first).FlatMap(a.AsGVK), true
	case function{metaPackage, "ExtractList"}, function{metaPackage, "ExtractListWithAlloc"}:
		return a.evalListItems(at).Expand(func(item flow.Identity) flow.Set {
			return flow.Single(flow.Identity{Class: listItems, Of: a.Intern(item)})
		}), true
	}
	if called.pkg == Unstructured && strings.HasPrefix(called.name, "Nested") && last.Constant() == ReferencesKey {
		return a.existingRefs(at, a.Eval(first)), true
	}
	if slices.Contains(passThrough, called) {
		return a.Eval(first), true
	}
	return nil, false
}

// printed spares tracing the name and the UID in a reference that is written as text.
func (a *Analysis) printed(before string, argument flow.Expr) flow.Set {
	key := strings.TrimRight(before, `": `)
	if (strings.HasSuffix(key, "name") || strings.HasSuffix(key, "uid")) && argument.Constant() == "" {
		return flow.Literally(flow.Hole)
	}
	if flow.IsType(argument.Type(), schemaPackage, "GroupVersion") {
		return a.Eval(argument).FlatMap(a.AsGVK)
	}
	return a.Eval(argument)
}

func (a *Analysis) methodResult(at flow.Expr, name string, receiver func() flow.Set) (flow.Set, bool) {
	call := at.Node.(*ast.CallExpr)
	var receiverType types.Type = types.Typ[types.Invalid]
	if selector := flow.CalledSelector(at); selector != nil {
		receiverType = at.With(selector.X).Type()
	}
	switch {
	case inSchema(receiverType) && !types.IsInterface(receiverType):
		return a.schemaMethod(at, name, receiverType, receiver().FlatMap(a.AsGVK))
	case name == "DeepCopy" || name == "DeepCopyObject" || returnsReceiver(at, name):
		return receiver(), true
	case name == "GetOwnerReferences":
		return a.existingRefs(at, receiver()), true
	case name == "GroupVersionKind":
		return receiver().FlatMap(a.KindOf), true
	case name == "GetKind" || name == "GetAPIVersion":
		return a.Fields(receiver().FlatMap(a.KindOf), strings.TrimPrefix(name, "Get")), true
	case name == "RESTMapping" || name == "RESTMappings":
		return a.Argument(at, 0).FlatMap(a.AsGVK).FlatMap(func(kind flow.Identity) flow.Set {
			return flow.Single(flow.Identity{Class: mapping, Of: a.Intern(kind)})
		}), true
	case len(call.Args) != 1:
		return nil, false
	case name == "ResourceFor":
		return a.Argument(at, 0).FlatMap(a.AsGVK), true
	case name == "GroupVersionKindFor" || name == "ObjectKinds":
		return a.registeredKinds(at, a.Eval(at.With(call.Args[0]))), true
	case name == "ToUnstructured":
		return a.Eval(at.With(call.Args[0])), true
	case name == "New" && inSchema(at.With(call.Args[0]).Type()):
		return a.Eval(at.With(call.Args[0])).FlatMap(a.AsGVK), true
	}
	return nil, false
}

func (a *Analysis) schemaMethod(at flow.Expr, name string, t types.Type, receivers flow.Set) (flow.Set, bool) {
	switch arguments := at.Node.(*ast.CallExpr).Args; {
	case name == "WithKind" && len(arguments) == 1:
		return a.withPart(receivers, a.Eval(at.With(arguments[0])), setKind), true
	case name == "WithVersion" && len(arguments) == 1:
		return a.withPart(receivers, a.Eval(at.With(arguments[0])), setVersion), true
	case name == "WithResource" && len(arguments) == 1:
		return a.WithResource(receivers, a.Eval(at.With(arguments[0]))), true
	case name == "GroupVersion" || name == "GroupKind" || name == "GroupResource":
		return receivers, true
	case name == "String" || name == "Identifier":
		return a.Fields(receivers, "APIVersion"), flow.IsType(t, schemaPackage, "GroupVersion")
	}
	return nil, false
}

func (p platform) Selected(at flow.Expr) flow.Set {
	selector := at.Node.(*ast.SelectorExpr)
	if field, ok := at.Frame.Info().Uses[selector.Sel].(*types.Var); ok && p.IsContent(field) {
		return p.Eval(at.With(selector.X))
	}
	if field := at.Frame.Info().Uses[selector.Sel]; selector.Sel.Name != "OwnerReferences" || field != nil && !p.Universe.PackageOf(field).Platform() {
		return nil
	}
	return p.existingRefs(at, p.Eval(at.With(selector.X)))
}

func (a *Analysis) existingRefs(at flow.Expr, objects flow.Set) flow.Set {
	return objects.FlatMap(func(object flow.Identity) flow.Set {
		if object.IsNone() || object.Class == flow.Unset {
			return flow.Single(object)
		}
		return flow.Single(flow.Identity{Class: ExistingRefs, At: at, Of: a.Intern(object)}).Via(at, "read from an object's references", "")
	})
}

// returnsReceiver reports whether one of the platform's methods returns its receiver, or a view of it.
func returnsReceiver(call flow.Expr, name string) bool {
	selector := flow.CalledSelector(call)
	return slices.Contains([]string{"GetObjectKind", "GetObjectMeta", "UnstructuredContent"}, name) ||
		selector != nil && strings.HasPrefix(name, "With") && types.Identical(call.Type(), call.With(selector.X).Type())
}

func (platform) GivesBack(call flow.Expr, callee flow.Callee, index int) bool {
	if index == flow.Receiver {
		return returnsReceiver(call, callee.Name)
	}
	return index == 0 && slices.Contains(passThrough, function{callee.Package, callee.Name})
}
