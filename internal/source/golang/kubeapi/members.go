package kubeapi

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

func (p platform) Member(v flow.Identity, member flow.Member) flow.Set {
	switch {
	case v.Class == ExistingRefs, v.Class == mapping && member.Name == flow.Element:
		return flow.Single(v)
	case v.Class == mapping, v.Class == listItems:
		return flow.Single(*v.Of)
	case v.Class == GVK:
		return gvkField(v, member.Name)
	case member.Name == flow.Element && v.Type != nil && flow.InPackage(v.Type, Unstructured) && (member.Key() == "kind" || member.Key() == "apiVersion"):
		return p.Fields(flow.Single(v), map[string]string{"kind": "Kind", "apiVersion": "APIVersion"}[member.Key()])
	case member.Name == "Items" && IsUnstructured(v.Type):
		return p.KindOf(v).FlatMap(p.ItemKind)
	case v.Class == flow.Allocation:
		return p.initialMember(v, member)
	case v.Class != flow.Object:
		return nil
	}
	if call, ok := v.At.Node.(*ast.CallExpr); ok && !v.IsEmbedded() && len(call.Args) == 1 && !inSchema(v.Type) {
		if callee := p.Callee(v.At); callee.Platform && callee.Name == "With"+member.Name {
			return p.Eval(v.At.With(call.Args[0])).Via(v.At.With(call.Args[0]), "set by", callee.Name)
		}
	}
	if member.Stored || member.Name != "Kind" && member.Name != "APIVersion" {
		return nil
	}
	if v.IsEmbedded() && (flow.IsType(v.Type, MetaV1, "TypeMeta") || flow.IsType(v.Type, ApplyMetaV1, "TypeMetaApplyConfiguration")) {
		v = *v.Of
	} else if field, _, _ := types.LookupFieldOrMethod(v.Type, true, nil, member.Name); field == nil || field.Pkg().Path() != MetaV1 && field.Pkg().Path() != ApplyMetaV1 {
		return nil
	}
	if _, registered := p.TypeKind(v.Type); !registered {
		return nil
	}
	return p.Fields(p.KindOf(v), member.Name)
}

// ItemKind returns the kind of a list's items.
func (a *Analysis) ItemKind(list flow.Identity) flow.Set {
	if list.Class != GVK {
		return flow.Single(list)
	}
	if list.Of != nil && list.Of.Type != nil {
		if item := itemType(list.Of.Type); item != nil {
			if gvk, ok := a.TypeKind(item); ok {
				return flow.Single(a.KindValue(gvk, item))
			}
		}
	}
	gvk := GVKOf(list)
	return flow.Single(gvkValue(gvk.GroupVersion().WithKind(strings.TrimSuffix(gvk.Kind, "List")), nil))
}

// evalListItems returns the items that a call extracts from the list that is its first argument.
func (a *Analysis) evalListItems(call flow.Expr) flow.Set {
	return a.Argument(call, 0).FlatMap(func(list flow.Identity) flow.Set {
		if list.Type == nil || IsUnstructured(list.Type) || itemType(list.Type) == nil {
			return a.Elements(a.Fields(flow.Single(list), "Items"))
		}
		item := flow.Lost(call, "an item of a list that is read at run time")
		item[0].Type = itemType(list.Type)
		return item
	})
}

func (p platform) CallbackArgument(call flow.Expr, index int) (flow.Set, bool) {
	if callee := p.Callee(call); index == 0 && (callee.Is(metaPackage, "EachListItem") || callee.Is(metaPackage, "EachListItemWithAlloc")) {
		return p.evalListItems(call), true
	}
	return nil, false
}

// NeedsEveryWrite holds for what a role grants: the server checks the rules that are added to those which were read from it.
func (platform) NeedsEveryWrite(object types.Type, member flow.Member) bool {
	return object != nil && isTracked(object, member) && !slices.Contains(keyFields, member.Name)
}

// initialMember returns what the platform's own ways of making an object give a member.
func (a *Analysis) initialMember(object flow.Identity, member flow.Member) flow.Set {
	at, name := object.At, member.Name
	if content := flow.LiteralValue(at, "Object"); content != nil && IsUnstructured(object.Type) {
		return a.Eval(at.With(content)).FlatMap(func(v flow.Identity) flow.Set { return a.Field(v, member.Anew()) })
	}
	if !a.Callee(at).Is(MetaV1, "NewControllerRef") || len(at.Node.(*ast.CallExpr).Args) != 2 {
		return nil
	}
	values := flow.Single(flow.Identity{Class: flow.Bool, Truth: true, At: at})
	if name != BlockFlag {
		values = a.Fields(a.Eval(at.With(at.Node.(*ast.CallExpr).Args[1])).FlatMap(a.AsGVK), name)
	}
	return values.Via(at, "made a reference by", "NewControllerRef")
}

func (platform) Setters(object types.Type, member flow.Member) []string {
	if !slices.Contains([]string{"Kind", "APIVersion", BlockFlag}, member.Name) || inSchema(object) {
		return nil
	}
	return []string{member.Name, "Set" + member.Name, "With" + member.Name, "SetGroupVersionKind", "TypeMeta"}
}

func (platform) IsView(method string) bool {
	member, isSetter := strings.CutPrefix(method, "With")
	return method == "GetObjectKind" || isSetter && slices.Contains([]string{"Kind", "APIVersion", "Name", "UID", "Controller", BlockFlag}, member)
}

func (p platform) Change(call flow.Expr, index int, member flow.Member) (flow.Change, bool) {
	callee, arguments := p.Callee(call), call.Node.(*ast.CallExpr).Args
	name := callee.Name
	if access, ok := p.ClusterAccess(call); ok && member.Stored && index >= 0 && access.Object.Node == arguments[index] && p.rewritesTypeMeta(access) {
		return flow.Change{Replaces: true, Values: func() flow.Set { return flow.Lost(call, "written by "+name) }}, true
	}
	switch {
	case callee.Package != Unstructured:
	case name == "UnmarshalJSON" && index == flow.Receiver:
		return flow.Change{Values: func() flow.Set { return flow.Lost(call, "filled in at run time by "+name) }}, true
	case name == "SetUnstructuredContent" && index == flow.Receiver:
		return flow.Change{Replaces: true, Values: func() flow.Set { return p.Fields(p.Eval(call.With(arguments[0])), member.Name) }}, true
	case name == "SetNestedField" && index == 0 && len(arguments) == 3:
		key := call.With(arguments[2]).Constant()
		return flow.Change{Replaces: key != "", Values: func() flow.Set {
			if key == "" {
				return flow.Lost(call, "set under a key that is known only at run time")
			}
			return p.Guard(p.Eval(call.With(arguments[1])), call.Frame, call.Node).Via(call, "set by", name)
		}}, key == "" || strings.EqualFold(key, member.Name)
	}
	setsKind := name == "SetGroupVersionKind" && member.Name != BlockFlag
	if index != flow.Receiver || len(arguments) != 1 || !setsKind && name != "Set"+member.Name && name != "With"+member.Name {
		return flow.Change{}, false
	}
	return flow.Change{Replaces: true, Values: func() flow.Set {
		values := p.Eval(call.With(arguments[0]))
		if setsKind {
			values = p.Fields(values.FlatMap(p.AsGVK), member.Name)
		}
		return p.Guard(values, call.Frame, call.Node).Via(call, "set by", name)
	}}, true
}

// Overwrites tells a decoder by its name, since it takes an object just as a printer does, and its source is not read.
func (p platform) Overwrites(call, argument flow.Expr) (overwrites, known bool) {
	if access, ok := p.ClientCall(call); ok {
		return access.Verb == Read && access.Object == argument, true
	}
	name := p.Callee(call).Name
	decodes := strings.HasPrefix(name, "Unmarshal") || strings.HasPrefix(name, "Decode") || slices.Contains([]string{"Into", "FromUnstructured", "Convert"}, name)
	return decodes, decodes || IsAPIObject(argument.Type())
}

// Outlasts holds for the kind of an unstructured object that is read into, since that says what to read.
func (p platform) Outlasts(object, overwrite flow.Identity, member flow.Member) bool {
	for object.IsEmbedded() {
		object = *object.Of
	}
	return slices.Contains([]string{"Kind", "APIVersion", "TypeMeta"}, member.Name) && IsUnstructured(object.Type) && p.keepsKind(overwrite)
}

func (platform) IsSetter(method string) bool {
	member := strings.TrimPrefix(strings.TrimPrefix(method, "Set"), "With")
	return member != method && slices.Contains([]string{"Kind", "APIVersion", "GroupVersionKind", "UnstructuredContent", BlockFlag}, member) || method == "UnmarshalJSON"
}

func (p platform) IsAccessor(method string) bool {
	return p.IsSetter(method) && method != "UnmarshalJSON" || method == "SetOwnerReferences"
}

func (platform) IsContent(field *types.Var) bool {
	return field.Name() == "Object" && field.Pkg() != nil && field.Pkg().Path() == Unstructured
}

func (platform) IsCopyMethod(method string) bool { return strings.HasPrefix(method, "DeepCopy") }

// Copies knows the generated methods by the names that the API's conventions give them.
func (p platform) Copies(at flow.Expr) (source flow.Expr, ok bool) {
	call, isCall := at.Node.(*ast.CallExpr)
	if !isCall {
		return flow.Expr{}, false
	}
	selector := flow.CalledSelector(at)
	isSelector := selector != nil
	switch {
	case isSelector && selector.Sel.Name == "ToUnstructured" && len(call.Args) == 1 && p.Callee(at).Platform:
		return at.With(call.Args[0]), true
	case !isSelector || !p.IsCopyMethod(selector.Sel.Name):
		return flow.Expr{}, false
	case p.Callee(at).Method:
		return at.With(selector.X), true
	case len(call.Args) == 1 && p.Callee(at).Platform:
		return at.With(call.Args[0]), true
	}
	return flow.Expr{}, false
}

// rewritesTypeMeta reports whether a call of controller-runtime's client leaves the TypeMeta that the server or the cache gives.
// Its Update and Patch put the old one back, in the versions that have resetGroupVersionKind.
func (a *Analysis) rewritesTypeMeta(access Access) bool {
	if access.Verb != Update {
		return !access.Clientset && access.Verb <= Create
	}
	client := a.Universe.Package(ClientPackage)
	return !access.Clientset && client != nil && client.Missing == "" &&
		a.Universe.MethodNamed(client, "client", "resetGroupVersionKind") == nil && a.Universe.DeclNamed(client, "resetGroupVersionKind") == nil
}

// keepsKind reports whether an unknown value is a read into an object whose kind was set before.
func (a *Analysis) keepsKind(source flow.Identity) bool {
	access, ok := a.ClusterAccess(source.At)
	return ok && access.Verb == Read && !access.Clientset
}

func (p platform) IsData(object types.Type, member flow.Member) bool {
	if object == nil || member.Name != "TypeMeta" && p.Setters(object, member) != nil {
		return false
	}
	if list, ok := object.Underlying().(*types.Slice); ok {
		_, byValue := list.Elem().Underlying().(*types.Struct)
		return byValue && isAPIData(list.Elem())
	}
	return isAPIData(object) && !flow.InPackage(object, Unstructured) || member.Name == "TypeMeta" || member.Name == "ObjectMeta"
}

// isAPIData reports whether a struct is an API object, or a part of one other than a reference.
func isAPIData(t types.Type) bool {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok || IsReference(t) || fields.NumFields() == 0 {
		return false
	}
	named := goload.NamedOf(t)
	generated, _, _ := types.LookupFieldOrMethod(t, true, nil, "DeepCopy")
	return IsAPIObject(t) || generated != nil || named != nil && project.Inside(named.Obj().Pkg().Path(), "k8s.io/api") || flow.InPackage(t, MetaV1)
}
