package pathcond

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// discoveryCalls are the functions of client-go and apimachinery that ask which APIs a cluster serves.
var discoveryCalls = []string{
	"RESTMapping", "RESTMappings", "KindFor", "KindsFor", "ResourceFor", "ResourcesFor", "ServerGroups", "ServerGroupsAndResources",
	"ServerPreferredResources", "ServerPreferredNamespacedResources", "ServerResources", "ServerResourcesForGroupVersion",
	"ServerSupportsVersion", "IsResourceEnabled",
}

// discoveryTypes are the types of metav1 in which discovery answers.
var discoveryTypes = []string{"APIGroup", "APIGroupList", "APIResource", "APIResourceList", "GroupVersionForDiscovery"}

const crdKind = "CustomResourceDefinition"

func isDiscoveryType(typeName *types.TypeName) bool {
	return typeName.Pkg().Path() == kubeapi.MetaV1 && slices.Contains(discoveryTypes, typeName.Name())
}

func isDiscoveryCallee(callee flow.Callee) bool {
	return callee.Platform && slices.Contains(discoveryCalls, callee.Name)
}

// testDiscoveryCall models discovery, a read of a CustomResourceDefinition, and the error of a function that does either.
func (p *Program) testDiscoveryCall(call expression, callee flow.Callee, t predicate) (model.Condition, bool) {
	discovery := model.DependsOn(model.DiscoverySource)
	isErrorTest := callee.Platform && strings.HasPrefix(callee.Name, "Is") && len(call.listArguments()) == 1 &&
		isError(call.listArguments()[0].getType())
	switch {
	case isDiscoveryCallee(callee):
		return discovery, true
	case isErrorTest && t.operator == model.IsTrue && t.negated:
		// That an error is not of some class includes that there is none.
		if callee.Name == "IsNotFound" || callee.Name == "IsNoMatchError" {
			return p.testErrorOrigin(call.listArguments()[0], isNil), true
		}
		return runtimeData(), true
	case isErrorTest:
		return p.testErrorOrigin(call.listArguments()[0], isNil.negate()), true
	case !isError(call.getType()):
		return model.Condition{}, false
	case p.AsksDiscovery(p.toFlow(call)) && p.isProbe(callee):
		return discovery, true
	}
	// Code that runs where a definition is absent often installs it, so only its presence counts.
	return discovery, t == isNil && p.readsDefinition(call, callee)
}

// testErrorOrigin returns the discovery atom if the test t of err depends on discovery. Any other error is run-time data.
func (p *Program) testErrorOrigin(err expression, t predicate) model.Condition {
	if discovery := model.DependsOn(model.DiscoverySource); p.test(err, t).Implies(discovery) && !p.test(err, t).IsNever() {
		return discovery
	}
	return runtimeData()
}

// isProbe reports whether callee, which asks discovery, sends no request for an object.
func (p *Program) isProbe(callee flow.Callee) bool {
	return len(p.listCalls([]*goload.Decl{p.api.Source(callee)}, func(call expression) bool {
		_, isRequest := p.api.ClusterAccess(p.toFlow(call))
		return isRequest
	})) == 0
}

// AsksDiscovery reports whether call asks which APIs are served, itself or in the body of its callee.
func (a *Analysis) AsksDiscovery(call flow.Expr) bool {
	callee := a.api.Callee(call)
	isDiscovery := func(call flow.Expr) bool { return isDiscoveryCallee(a.api.Callee(call)) }
	return isDiscovery(call) || slices.ContainsFunc(a.api.CallsIn(a.api.Source(callee), discoveryCalls...), isDiscovery)
}

// readsDefinition reports whether call gets a CustomResourceDefinition.
func (p *Program) readsDefinition(call expression, callee flow.Callee) bool {
	if !callee.Platform || callee.Name != "Get" || !is[*ast.CallExpr](call.node) {
		return false
	}
	return slices.ContainsFunc(append(call.listArguments(), expression{position: call.position}), func(operand expression) bool {
		named := goload.NamedOf(operand.getType())
		return named != nil && named.Obj().Name() == crdKind && !p.isSearched(named.Obj())
	})
}
