package kubeapi

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// Setter is a function of controller-runtime's that takes an owner, a dependent, a scheme and options.
type Setter struct{ Blocks, Removes bool }

var setters = map[string]Setter{
	"SetControllerReference":    {Blocks: true},
	"SetOwnerReference":         {},
	"RemoveOwnerReference":      {Removes: true},
	"RemoveControllerReference": {Removes: true},
}

// SetterNames lists the names that [SetterOf] knows.
func SetterNames() []string { return slices.Collect(maps.Keys(setters)) }

// SetterOf recognises a setter of owners.
func SetterOf(callee flow.Callee) (Setter, bool) {
	setter, ok := setters[callee.Name]
	return setter, ok && (callee.Is(ControllerUtil, callee.Name) || callee.Is(ControllerRuntime, callee.Name))
}

// Access is a call that reads or writes an object of the cluster.
type Access struct {
	Verb Verb
	// Object is the argument that is written or read into. A clientset's read or patch has none.
	Object flow.Expr
	// Clientset is set for a generated or dynamic client, which returns the object.
	Clientset bool
	// Callee is the client's method or function, also where the call goes through a variable.
	Callee      flow.Callee
	Subresource bool
}

// ClientCall recognises a call of controller-runtime's client or of a clientset.
func (a *Analysis) ClientCall(at flow.Expr) (Access, bool) {
	callee := a.clientCallee(at)
	known := operations[callee.Name]
	access := Access{Verb: known.Effect, Callee: callee, Clientset: isClientset(callee)}
	if !access.Clientset && !IsRuntimeCall(callee) {
		return Access{}, false
	}
	access.Subresource = strings.HasPrefix(callee.Receiver, "Status") || strings.HasPrefix(callee.Receiver, "SubResource")
	access.Subresource = access.Subresource && callee.Package == ClientPackage
	if access.Object = ObjectArgument(at); access.Object.Node == nil && !access.Clientset && known.object < len(at.Node.(*ast.CallExpr).Args) {
		access.Object = at.With(at.Node.(*ast.CallExpr).Args[known.object])
	}
	return access, access.Clientset || access.Object.Node != nil
}

// ObjectArgument returns the first argument of a call that can be a Kubernetes object, if there is one.
func ObjectArgument(call flow.Expr) flow.Expr {
	for _, node := range call.Node.(*ast.CallExpr).Args {
		if MayBeObject(call.With(node).Type()) {
			return call.With(node)
		}
	}
	return flow.Expr{}
}

// IsRuntimeCall recognises the methods of controller-runtime's client, and its functions that take one.
func IsRuntimeCall(callee flow.Callee) bool {
	clients := operations[callee.Name].Clients
	return clients&Helper != 0 && !callee.Method && callee.Platform || clients&Runtime != 0 && callee.Method && takesObjects(callee)
}

// clientCallee sees through a function value that holds one of a client's methods.
func (a *Analysis) clientCallee(at flow.Expr) flow.Callee {
	callee := a.Callee(at)
	call, _ := at.Node.(*ast.CallExpr)
	if _, isVariable := callee.Object.(*types.Var); call == nil || callee.Platform || callee.Object != nil && !isVariable {
		return callee
	}
	signature, _ := at.With(call.Fun).Type().Underlying().(*types.Signature)
	if signature == nil || signature.Params().Len() < 3 || !flow.IsType(signature.Params().At(0).Type(), "context", "Context") {
		return callee
	}
	options := signature.Params().At(signature.Params().Len() - 1).Type()
	if list, ok := options.(*types.Slice); ok && flow.InPackage(list.Elem(), ClientPackage) || flow.InPackage(options, MetaV1) {
		for _, target := range a.Eval(at.With(call.Fun)) {
			if method, ok := target.At.Node.(*ast.SelectorExpr); ok && (target.Class == flow.Func || target.Class == flow.Unknown) {
				return a.Named(target.At.With(method.Sel))
			}
		}
	}
	return callee
}

// ClusterAccess recognises the client calls that read or write an object's metadata.
func (a *Analysis) ClusterAccess(at flow.Expr) (Access, bool) {
	access, ok := a.ClientCall(at)
	return access, ok && !access.Subresource && access.Verb <= Upsert
}

func (platform) Declares(method string) bool {
	return operations[method].Clients&(Runtime|Helper) != 0
}

// takesObjects recognises controller-runtime's client, also behind an interface that copies its methods.
func takesObjects(callee flow.Callee) bool {
	return callee.Package == ClientPackage || project.Inside(callee.Package, CachePackage) || callee.Name == "IndexField" && hasPlatformTypes(callee) || slices.ContainsFunc(interfaceParameters(callee), func(parameter *types.Var) bool {
		options, ok := parameter.Type().(*types.Slice)
		return ok && flow.InPackage(options.Elem(), ClientPackage) && !MayBeObject(options.Elem())
	})
}

// interfaceParameters returns the parameters of an interface's method, and none for any other callee.
func interfaceParameters(callee flow.Callee) []*types.Var {
	method, ok := callee.Object.(*types.Func)
	if !ok || !callee.Method || !types.IsInterface(method.Signature().Recv().Type()) {
		return nil
	}
	return slices.Collect(method.Signature().Params().Variables())
}

// isClientset recognises a generated client by its shape: an interface that
// returns the object, and that takes the API's options or can watch.
func isClientset(callee flow.Callee) bool {
	parameters := interfaceParameters(callee)
	if known := operations[callee.Name]; known.Clients&Runtime == 0 || known.Effect > Delete || parameters == nil {
		return false
	}
	signature := callee.Object.(*types.Func).Signature()
	watch, _, _ := types.LookupFieldOrMethod(signature.Recv().Type(), true, nil, "Watch")
	return signature.Results().Len() == 2 && IsAPIObject(signature.Results().At(0).Type()) &&
		(watch != nil || slices.ContainsFunc(parameters, func(p *types.Var) bool { return flow.IsType(p.Type(), MetaV1, callee.Name+"Options") }))
}

// MayBeObject reports whether a value of a static type can be a Kubernetes object.
func MayBeObject(t types.Type) bool {
	if !types.IsInterface(t) && !flow.IsTypeParameter(t) {
		return IsAPIObject(t)
	}
	method, _, _ := types.LookupFieldOrMethod(t, true, nil, "GetObjectKind")
	return method != nil || flow.IsTypeParameter(t) || flow.InPackage(t, MetaV1) || flow.IsType(t, "k8s.io/apimachinery/pkg/runtime", "ApplyConfiguration")
}

// Applies reports whether a call is given a patch for server-side apply, which may create the object.
func (a *Analysis) Applies(call flow.Expr) bool {
	return slices.ContainsFunc(call.Node.(*ast.CallExpr).Args, func(node ast.Expr) bool { return a.isApply(call.With(node)) })
}

// isApply reports whether a patch, or the type of one, may be that of an apply.
func (a *Analysis) isApply(patch flow.Expr) bool {
	if a.isOwnApply(patch.Type()) {
		return true
	}
	if !flow.IsType(patch.Type(), ClientPackage, "Patch") && !flow.IsType(patch.Type(), ClientPackage, "applyPatch") &&
		!flow.IsType(patch.Type(), "k8s.io/apimachinery/pkg/types", "PatchType") {
		return false
	}
	if defined := a.Definition(patch); flow.Is[*ast.CallExpr](defined.Node) {
		if method := flow.CalledSelector(defined); method != nil && method.Sel.Name == "Type" && a.isApply(defined.With(method.X)) {
			return true
		}
	}
	return slices.ContainsFunc(a.Eval(patch), func(v flow.Value) bool {
		return flow.IsType(v.Type, ClientPackage, "applyPatch") || isApplyType(v) ||
			a.Callee(v.At).Is(ClientPackage, "RawPatch") && a.Applies(v.At) || a.isOwnApply(v.Type)
	})
}

// isOwnApply reports whether a patch of a type that the program defines says that it is an apply.
func (a *Analysis) isOwnApply(patch types.Type) bool {
	named := goload.NamedOf(patch)
	if named == nil {
		return false
	}
	var method *goload.Decl
	if pkg := a.Universe.PackageOf(named.Obj()); pkg != nil && pkg.IsSearched() {
		method = a.Universe.MethodNamed(pkg, named.Obj().Name(), "Type")
	}
	if method == nil {
		return false
	}
	for at := range a.Search([]*goload.Decl{method}, func(ast.Expr) bool { return true }) {
		if _, returned := at.Frame.Parent(at.Node).(*ast.ReturnStmt); returned && slices.ContainsFunc(a.Eval(at), isApplyType) {
			return true
		}
	}
	return false
}

func isApplyType(v flow.Value) bool { return strings.HasPrefix(v.Text, "application/apply-patch+") }

// RemovesOwner reports whether the setter of this name takes a reference off.
func RemovesOwner(name string) bool { return setters[name].Removes }

// IsOwn knows the clients that controller-runtime makes. A manager's may be the project's, if that says how to make one.
func (p platform) IsOwn(v flow.Identity) bool {
	callee := p.Callee(v.At)
	return callee.Is(ClientPackage, "New") || callee.Is(ClientPackage, "NewWithWatch") ||
		callee.Package == ClusterPackage && (callee.Name == "GetAPIReader" || callee.Name == "GetClient" && !p.ReplacesClient())
}

func (a *Analysis) findClientOption() bool {
	return slices.ContainsFunc(a.Universe.Mentioning("NewClient"), func(decl *goload.Decl) bool { return decl.MayWrite("NewClient") || decl.MayConstruct("NewClient") })
}
