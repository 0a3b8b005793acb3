package kubeapi

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// helperMethods lists, for each function that takes a client and an object, the methods of the client that it calls.
var helperMethods = map[string][]string{
	"CreateOrUpdate": {"Get", "Create", "Update"},
	"CreateOrPatch":  {"Get", "Create", "Patch"},
	"AsReconciler":   {"Get"},
}

// ListHelperMethods returns the methods of its client that the [Helper] with this name calls.
func ListHelperMethods(helper string) []string { return helperMethods[helper] }

// EvalHelperClients returns the clients that a call of a [Helper] is given.
func (a *Analysis) EvalHelperClients(call flow.Expr) flow.Set {
	if client := findHelperClient(call); client.Node != nil {
		return a.Eval(client)
	}
	return flow.Lost(call, "in an argument that is not followed")
}

// findHelperClient returns the client argument, which comes before the object or the reconciler.
func findHelperClient(call flow.Expr) flow.Expr {
	switch arguments := call.Node.(*ast.CallExpr).Args; len(arguments) {
	case 2:
		return call.With(arguments[0])
	case 4:
		return call.With(arguments[1])
	}
	return flow.Expr{}
}

// EvalObjects returns the objects that a call of controller-runtime's client, or of a [Helper], reads or writes.
func (a *Analysis) EvalObjects(call flow.Expr) flow.Set {
	if object := ObjectArgument(call); object.Node != nil {
		return a.Eval(object)
	}
	if access, ok := a.ClientCall(call); ok && access.Object.Node != nil {
		return a.Eval(access.Object)
	}
	if arguments := call.Node.(*ast.CallExpr).Args; len(arguments) == 2 {
		if method := lookupMethod(call.With(arguments[1]).Type(), "Reconcile"); method != nil && method.Signature().Params().Len() == 2 {
			return a.OfType(call, method.Signature().Params().At(1).Type())
		}
	}
	return flow.Lost(call, "in an argument that is not followed")
}

func lookupMethod(t types.Type, name string) *types.Func {
	found, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	method, _ := found.(*types.Func)
	return method
}

// Supplies returns the receivers and the objects with which helpers, such as CreateOrUpdate, call a method of a client wrapper.
func (p platform) Supplies(method *flow.Function, index int) (values flow.Set) {
	name := method.Name()
	var helpers []string
	for helper, methods := range helperMethods {
		if slices.Contains(methods, name) {
			helpers = append(helpers, helper)
		}
	}
	if helpers == nil || method.Body.Decl.Receiver == "" || !takesClientOptions(method) {
		return nil
	}
	if index != flow.Receiver && index != operations[name].object {
		return nil
	}
	for helper := range p.SearchNames(helpers...) {
		call := flow.EnclosingCall(flow.Qualified(helper))
		if call.Node == nil || !IsRuntimeCall(p.Callee(call)) {
			continue
		}
		switch receivers := p.findHelperReceivers(call, method); {
		case index == flow.Receiver:
			values = append(values, receivers...)
		case len(receivers) > 0:
			values = append(values, p.EvalObjects(call).Via(call, "passed to "+name+" by", p.Callee(call).Name)...)
		}
	}
	return values
}

func takesClientOptions(method *flow.Function) bool {
	parameters := method.Node.(*ast.FuncDecl).Type.Params.List
	if len(parameters) == 0 {
		return false
	}
	options, isVariadic := parameters[len(parameters)-1].Type.(*ast.Ellipsis)
	return !isVariadic && method.Name() == "Get" && len(parameters) == 3 || // Get had no options before controller-runtime v0.13.
		isVariadic && flow.InPackage(method.Body.Info.TypeOf(options.Elt), ClientPackage)
}

// findHelperReceivers returns the receivers on which one call of a helper runs method.
func (a *Analysis) findHelperReceivers(call flow.Expr, method *flow.Function) flow.Set {
	client := findHelperClient(call)
	signature, _ := call.With(call.Node.(*ast.CallExpr).Fun).Type().Underlying().(*types.Signature)
	if client.Node == nil || signature == nil {
		return nil
	}
	parameter := signature.Params().At(slices.Index(call.Node.(*ast.CallExpr).Args, client.Node))
	interfaceMethod := lookupMethod(parameter.Type(), method.Name())
	if interfaceMethod == nil {
		return nil
	}
	return a.FindReceivers(method, interfaceMethod, a.Eval(client), call)
}
