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

// contentModel extends the model to the fields that decide how a request is authorized. Writes to other API data are only
// followed within one function. Writes to these fields are also followed through callees, aliases and setters.
type contentModel struct{ platform }

// OwnNamespace is the string that stands for the namespace of the pod. Like any string with a hole, it is no constant.
const OwnNamespace = flow.Hole + "own-namespace" + flow.Hole

const (
	namespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"
	configPackage = ClientGo + "/tools/clientcmd"
)

var (
	// trackedPackages declare types of which every field is tracked.
	trackedPackages = []string{
		"k8s.io/api/rbac", ApplyConfigurations + "/rbac",
		"k8s.io/api/admissionregistration", ApplyConfigurations + "/admissionregistration",
	}
	keyFields          = []string{"Name", "Namespace"}
	unstructuredFields = []string{"Rules", "RoleRef", "AggregationRule"}
)

func isInTrackedPackage(t types.Type) bool {
	named := goload.NamedOf(t)
	return named != nil && named.Obj().Pkg() != nil &&
		slices.ContainsFunc(trackedPackages, func(path string) bool { return project.Inside(named.Obj().Pkg().Path(), path) })
}

func isTracked(object types.Type, member flow.Member) bool {
	switch {
	case object == nil || member.Name == flow.Element || member.Name == "TypeMeta" || member.Name == "ObjectMeta":
		return false
	case slices.Contains(keyFields, member.Name):
		return hasObjectName(object) || isInTrackedPackage(object)
	case flow.IsType(object, MetaV1, "ListOptions"), flow.IsType(object, MetaV1, "DeleteOptions"):
		return true
	case flow.InPackage(object, Unstructured):
		return slices.Contains(unstructuredFields, member.Name)
	}
	return isInTrackedPackage(object)
}

func hasObjectName(t types.Type) bool {
	return IsAPIObject(t) || flow.IsType(t, MetaV1, "ObjectMeta") || flow.IsType(t, ApplyMetaV1, "ObjectMetaApplyConfiguration")
}

func (m contentModel) Setters(object types.Type, member flow.Member) []string {
	if setters := m.platform.Setters(object, member); setters != nil || !isTracked(object, member) {
		return setters
	}
	return []string{member.Name, "Set" + member.Name, "With" + member.Name}
}

func (m contentModel) IsData(object types.Type, member flow.Member) bool {
	if object == nil {
		return false
	}
	if list, ok := object.Underlying().(*types.Slice); ok && isInTrackedPackage(list.Elem()) {
		return false
	}
	return !isTracked(object, member) && m.platform.IsData(object, member)
}

// Selected marks the unknown name of an object, so that it differs from the object's other unknown fields.
func (m contentModel) Selected(at flow.Expr) flow.Set {
	selector := at.Node.(*ast.SelectorExpr)
	field, isField := at.Frame.Info().Uses[selector.Sel].(*types.Var)
	isMetadataName := isField && field.Name() == "Name" && field.Pkg() != nil && field.Pkg().Path() == MetaV1
	if isMetadataName && hasObjectName(at.With(selector.X).Type()) {
		return m.EvalObjectNames(m.Eval(at.With(selector.X)))
	}
	return m.platform.Selected(at)
}

// EvalObjectNames returns the names of objects. Two unknown results are equal if they are the name of the same unknown object.
func (a *Analysis) EvalObjectNames(objects flow.Set) flow.Set {
	names := a.Fields(objects, "Name")
	for i, name := range names {
		if name.Class == flow.Unknown && !name.IsOverrun() && a.isObjectOrigin(objects, name.At) {
			names[i].Identity = flow.Identity{Class: flow.Unknown, At: name.At, Text: "the name of an unknown object"}
		}
	}
	return names
}

func (a *Analysis) isObjectOrigin(objects flow.Set, at flow.Expr) bool {
	return slices.ContainsFunc(objects.FlatMap(a.Origins), func(origin flow.Value) bool { return origin.At.Node == at.Node })
}

func (m contentModel) Result(call flow.Expr, callee flow.Callee, receiver func() flow.Set, index int) (flow.Set, bool) {
	arguments := call.Node.(*ast.CallExpr).Args
	isAccessor := receiver != nil && callee.Platform && len(arguments) == 0
	switch {
	case index > 0:
	case isAccessor && callee.Name == "GetName" && project.Inside(callee.Package, MetaV1):
		return m.EvalObjectNames(receiver()), true
	case isAccessor && callee.Name == "GetNamespace" && project.Inside(callee.Package, MetaV1):
		return m.Fields(receiver(), "Namespace"), true
	case isAccessor && callee.Name == "Namespace" && callee.Package == configPackage && m.isDefaultConfig(receiver()):
		return flow.Literally(OwnNamespace), true
	case len(arguments) != 1:
	case callee.Is(ClientPackage, "ObjectKeyFromObject"):
		return m.Argument(call, 0), true
	case callee.Is("os", "ReadFile") || callee.Is("io/ioutil", "ReadFile"):
		if paths := m.Argument(call, 0); len(paths) == 1 && paths[0].Class == flow.Text && paths[0].Text == namespaceFile {
			return flow.Literally(OwnNamespace), true
		}
	case callee.Is("bytes", "TrimSpace"):
		if values := m.Argument(call, 0).FlatMap(m.Origins); len(values) == 1 && values[0].Text == OwnNamespace {
			return values, true
		}
	}
	return m.platform.Result(call, callee, receiver, index)
}

// isDefaultConfig reports whether every one of configs is loaded with no overrides, so that in a pod it has the pod's namespace.
func (a *Analysis) isDefaultConfig(configs flow.Set) bool {
	return len(configs) > 0 && !slices.ContainsFunc(configs, func(config flow.Value) bool {
		if !a.Callee(config.At).Is(configPackage, "NewNonInteractiveDeferredLoadingClientConfig") {
			return true
		}
		arguments := config.At.Node.(*ast.CallExpr).Args
		last := arguments[len(arguments)-1]
		if address, ok := last.(*ast.UnaryExpr); ok {
			literal, isLiteral := address.X.(*ast.CompositeLit)
			return !isLiteral || len(literal.Elts) > 0
		}
		return !config.At.Frame.Info().Types[last].IsNil()
	})
}

// Member reads the tracked fields of the apply configurations of client-go, which are built by chains of With methods.
func (m contentModel) Member(v flow.Identity, member flow.Member) flow.Set {
	call, isCall := v.At.Node.(*ast.CallExpr)
	if !isCall || !v.IsObject() {
		return m.platform.Member(v, member)
	}
	switch callee := m.Callee(v.At); {
	case !project.Inside(callee.Package, ApplyConfigurations):
	case v.Class == flow.Allocation && member.Name == flow.Element:
		return m.Arguments(v.At, 0)
	case v.Class != flow.Object || !isTracked(v.Type, member):
	case callee.Method && callee.Name == "With"+member.Name:
		values, appends := m.evalBuilderArgument(v.At)
		if appends {
			values = append(values, m.Fields(m.Eval(v.At.With(flow.CalledSelector(v.At).X)), member.Name)...)
		}
		return values
	case !callee.Method && !slices.ContainsFunc(call.Args, func(node ast.Expr) bool { return !flow.IsBasic(v.At.With(node).Type()) }):
		// A constructor takes the name, and the namespace if the kind has one.
		if index := slices.Index(keyFields, member.Name); index >= 0 && index < len(call.Args) {
			return m.Argument(v.At, index)
		}
		return flow.Single(flow.Identity{Class: flow.Unset})
	}
	return m.platform.Member(v, member)
}

// evalBuilderArgument returns what a With method stores, and whether it appends that to a list.
func (a *Analysis) evalBuilderArgument(call flow.Expr) (values flow.Set, appends bool) {
	method, ok := a.Callee(call).Object.(*types.Func)
	if ok && method.Signature().Variadic() {
		return flow.Allocated(call, method.Signature().Params().At(0).Type()), true
	}
	return a.Arguments(call, 0), false
}

func (m contentModel) Change(call flow.Expr, index int, member flow.Member) (flow.Change, bool) {
	callee, arguments := m.Callee(call), call.Node.(*ast.CallExpr).Args
	switch {
	case m.platform.Setters(nil, member) != nil:
	case project.Inside(callee.Package, ApplyConfigurations) && index == flow.Receiver && callee.Name == "With"+member.Name:
		method, ok := callee.Object.(*types.Func)
		return flow.Change{Replaces: ok && !method.Signature().Variadic(), Values: func() flow.Set {
			values, _ := m.evalBuilderArgument(call)
			return values
		}}, true
	case callee.Package == Unstructured && strings.HasPrefix(callee.Name, "SetNested") && index == 0 && len(arguments) > 2:
		return m.changeNestedField(call, member)
	}
	return m.platform.Change(call, index, member)
}

// changeNestedField returns what one of the SetNested functions does to a tracked member.
func (a *Analysis) changeNestedField(call flow.Expr, member flow.Member) (flow.Change, bool) {
	path := []string{member.Name}
	if slices.Contains(keyFields, member.Name) {
		path = []string{"metadata", member.Name}
	}
	keys := call.Node.(*ast.CallExpr).Args[2:]
	isExact := len(keys) == len(path)
	for i := range min(len(keys), len(path)) {
		key := call.With(keys[i]).Constant()
		if key != "" && !strings.EqualFold(key, path[i]) {
			return flow.Change{}, false
		}
		isExact = isExact && key != ""
	}
	return flow.Change{Replaces: isExact, Values: func() flow.Set {
		if isExact {
			return a.Argument(call, 1).Via(call, "set by", a.Callee(call).Name)
		}
		return flow.Lost(call, "set in part by "+a.Callee(call).Name)
	}}, true
}

// mergePackages copy fields into their first argument by reflection.
var mergePackages = []string{"dario.cat/mergo", "github.com/imdario/mergo", "github.com/jinzhu/copier"}

func (m contentModel) Overwrites(call, argument flow.Expr) (overwrites, known bool) {
	if isInTrackedPackage(argument.Type()) && slices.Contains(mergePackages, m.Callee(call).Package) {
		return call.Node.(*ast.CallExpr).Args[0] == argument.Node, true
	}
	return m.platform.Overwrites(call, argument)
}
