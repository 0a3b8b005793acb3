package rbacrule

import (
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// The built-in ClusterRoles for users. Each includes the ones before it.
const (
	View         = "view"
	Edit         = "edit"
	Admin        = "admin"
	ClusterAdmin = "cluster-admin"
)

const (
	// AuthDelegator is the ClusterRole of programs that have the server authenticate and authorize their callers.
	AuthDelegator = "system:auth-delegator"
	// AuthenticationReader is the Role in kube-system that reads the server's client CA configuration.
	AuthenticationReader = "extension-apiserver-authentication-reader"
)

// AggregatedRoles lists the built-in roles that have an aggregationRule. Each includes those after it.
var AggregatedRoles = []string{Admin, Edit, View}

// accountRoles are the ClusterRoles that Kubernetes binds to every service account.
var accountRoles = []string{
	"system:discovery", "system:basic-user", "system:public-info-viewer",
	"system:service-account-issuer-discovery", "system:cluster-trust-bundle-discovery",
}

// GetBuiltinRules returns the rules of a built-in Role or ClusterRole, without those of the roles that it aggregates.
// It returns nil for any other name. The caller must not modify the result.
func GetBuiltinRules(kind, name string) []rbacv1.PolicyRule {
	if (kind == "Role") != (name == AuthenticationReader) {
		return nil
	}
	return getBuiltinRoles()[name]
}

// ResolveBuiltinRole returns all known rules of a built-in role. An aggregated one is incomplete, since any install can add to it.
func ResolveBuiltinRole(kind, name string) (role model.RoleRules, found bool) {
	role.Rules = GetBuiltinRules(kind, name)
	if i := slices.Index(AggregatedRoles, name); i >= 0 && role.Rules != nil {
		role.Incomplete = true
		for _, included := range AggregatedRoles[i+1:] {
			role.Rules = slices.Concat(role.Rules, GetBuiltinRules(kind, included))
		}
	}
	return role, role.Rules != nil
}

// GetDefaultRules returns the rules that every service account has in every namespace. The caller must not modify the result.
var GetDefaultRules = sync.OnceValue(func() (rules []rbacv1.PolicyRule) {
	for _, name := range accountRoles {
		rules = append(rules, getBuiltinRoles()[name]...)
	}
	return rules
})

const (
	read  = "get list watch"
	write = "create update patch delete deletecollection"
	core  = ""
)

// getBuiltinRoles follows the bootstrap policy of Kubernetes 1.38 with default feature gates. It omits the roles of the control plane.
var getBuiltinRoles = sync.OnceValue(func() map[string][]rbacv1.PolicyRule {
	const publicURLs = "/healthz /livez /readyz /version /version/"
	readAuthentication := newRule(read, core, "configmaps")
	readAuthentication.ResourceNames = []string{"extension-apiserver-authentication"}
	return map[string][]rbacv1.PolicyRule{
		View: listViewRules(),
		Edit: listEditRules(),
		Admin: {
			newRule(read+" "+write, rbacv1.GroupName, "rolebindings roles"),
			newRule("create", "authorization.k8s.io", "localsubjectaccessreviews"),
		},
		ClusterAdmin: {newRule(rbacv1.VerbAll, rbacv1.APIGroupAll, rbacv1.ResourceAll), newURLRule(rbacv1.VerbAll, rbacv1.NonResourceAll)},
		AuthDelegator: {
			newRule("create", "authentication.k8s.io", "tokenreviews"),
			newRule("create", "authorization.k8s.io", "subjectaccessreviews"),
		},
		AuthenticationReader: {readAuthentication},
		"system:basic-user": {
			newRule("create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews"),
			newRule("create", "authentication.k8s.io", "selfsubjectreviews"),
		},
		"system:discovery":                      {newURLRule("get", publicURLs+" /api /api/* /apis /apis/* /openapi /openapi/*")},
		"system:public-info-viewer":             {newURLRule("get", publicURLs)},
		"system:cluster-trust-bundle-discovery": {newRule(read, "certificates.k8s.io", "clustertrustbundles")},
		"system:service-account-issuer-discovery": {
			newURLRule("get", "/.well-known/openid-configuration /.well-known/openid-configuration/ /openid/v1/jwks /openid/v1/jwks/"),
		},
		"system:monitoring": {
			newURLRule("get", "/flagz /healthz /healthz/* /livez /livez/* /metrics /metrics/slis /readyz /readyz/* /statusz"),
			newRule("get", core, "nodes/metrics"),
		},
		"system:kubelet-api-admin": {
			newRule(read+" proxy", core, "nodes"),
			newRule(rbacv1.VerbAll, core, "nodes/configz nodes/healthz nodes/log nodes/metrics nodes/pods nodes/proxy nodes/stats"),
		},
	}
})

func newRule(verbs, group, resources string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Fields(resources), Verbs: strings.Fields(verbs)}
}

func newURLRule(verb, urls string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{NonResourceURLs: strings.Fields(urls), Verbs: []string{verb}}
}

// listWorkloadRules returns the rules that view has for reading and edit for writing.
func listWorkloadRules(verbs string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		newRule(verbs, core, "configmaps events persistentvolumeclaims pods serviceaccounts services"),
		newRule(verbs, core, "replicationcontrollers replicationcontrollers/scale"),
		newRule(verbs, "apps", "daemonsets deployments deployments/scale replicasets replicasets/scale statefulsets statefulsets/scale"),
		newRule(verbs, "autoscaling", "horizontalpodautoscalers"),
		newRule(verbs, "batch", "cronjobs jobs"),
		newRule(verbs, "events.k8s.io", "events"),
		newRule(verbs, "extensions", "daemonsets deployments ingresses networkpolicies replicasets"),
		newRule(verbs, "extensions", "deployments/scale replicasets/scale replicationcontrollers/scale"),
		newRule(verbs, "networking.k8s.io", "ingresses networkpolicies"),
		newRule(verbs, "policy", "poddisruptionbudgets"),
		newRule(verbs, "resource.k8s.io", "resourceclaims resourceclaimtemplates"),
	}
}

func listViewRules() []rbacv1.PolicyRule {
	return append(listWorkloadRules(read),
		newRule(read, core, "bindings endpoints limitranges namespaces resourcequotas"),
		newRule(read, core, "namespaces/status persistentvolumeclaims/status pods/log pods/status"),
		newRule(read, core, "replicationcontrollers/status resourcequotas/status services/status"),
		newRule(read, "apps", "controllerrevisions daemonsets/status deployments/status replicasets/status statefulsets/status"),
		newRule(read, "autoscaling", "horizontalpodautoscalers/status"),
		newRule(read, "batch", "cronjobs/status jobs/status"),
		newRule(read, "discovery.k8s.io", "endpointslices"),
		newRule(read, "extensions", "daemonsets/status deployments/status ingresses/status replicasets/status"),
		newRule(read, "networking.k8s.io", "ingresses/status"),
		newRule(read, "policy", "poddisruptionbudgets/status"),
		newRule(read, "resource.k8s.io", "resourceclaims/status"),
	)
}

func listEditRules() []rbacv1.PolicyRule {
	return append(listWorkloadRules(write),
		newRule(read+" "+write, core, "pods/attach pods/exec pods/portforward pods/proxy secrets services/proxy"),
		newRule(read+" "+write, "coordination.k8s.io", "leases"),
		newRule("impersonate", core, "serviceaccounts"),
		newRule("create", core, "pods/eviction serviceaccounts/token"),
		newRule(write, "apps", "deployments/rollback"),
		newRule(write, "extensions", "deployments/rollback"),
	)
}
