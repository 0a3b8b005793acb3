package cluster

import (
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/checks/verify"
	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func TestVerifyUsesNamespacesNamesAndAlternatives(t *testing.T) {
	t.Parallel()
	cluster, catalog := testcluster.Start(t), kinds.New()
	bindIn(t, cluster, "default", "scoped", "{kind: ServiceAccount, name: scoped, namespace: default}", `
  {apiGroups: [""], resources: [pods], verbs: [list]},
  {apiGroups: [""], resources: [services], resourceNames: [web], verbs: [get]},
  {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [escalate]}`)
	listPods := authorizationv1.ResourceAttributes{Namespace: "default", Resource: "pods", Verb: "list"}
	cluster.ServiceAccount(t, "default", "scoped").WaitForAccess(t, listPods, true)
	cluster.Apply(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: scoped}}")

	own, all := model.Namespace{Class: model.OwnNamespace}, model.Namespace{Class: model.AllNamespaces}
	newRequest := func(namespace model.Namespace, verb, kind string, names ...string) model.Request {
		return model.Request{Kind: schema.GroupVersionKind{Version: "v1", Kind: kind}, Verbs: []string{verb}, Namespace: namespace, Names: names}
	}
	getWeb := []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"services"}, ResourceNames: []string{"web"}, Verbs: []string{"get"}},
	}
	deleteNodes := []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"delete"}}}
	for name, c := range map[string]struct {
		request  model.Request
		expected []string
	}{
		"own namespace": {newRequest(own, "list", "Pod"), nil},
		"all namespaces": {
			newRequest(all, "list", "Pod"), []string{"error missing-permission: list on pods in the core group, across the cluster"},
		},
		"constant namespace": {
			newRequest(model.Namespace{Class: model.ConstantNamespace, Name: "other"}, "list", "Pod"),
			[]string{"error missing-permission: in the namespace other"},
		},
		"listed name":   {newRequest(own, "get", "Service", "web"), nil},
		"unlisted name": {newRequest(own, "get", "Service", "api"), []string{"error missing-permission: get on services named api"}},
		"unknown name":  {newRequest(own, "get", "Service"), []string{"warning granted-by-name: web"}},
		"URL":           {model.Request{URL: "/readyz/etcd", Verbs: []string{"get"}}, []string{"error missing-permission: get on /readyz/etcd"}},
		"escalate":      {model.NewRoleWrite("Role", own, "", model.RoleRules{Rules: deleteNodes}), nil},
		"held role":     {model.NewBindingWrite("Role", own, model.RoleReference{Name: "scoped"}), nil},
		"role that is not held": {
			model.NewBindingWrite("ClusterRole", own, model.RoleReference{Name: "cluster-admin"}),
			[]string{"error missing-strong-permission: bind on clusterroles named cluster-admin"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			derived, _ := needs.Derive(model.Source{Requests: []model.Request{c.request}}, catalog, needs.Options{Whole: true})
			account := verify.Account{Name: "scoped", Namespace: "default", Needs: derived, Rules: getWeb}
			options := verify.Options{Installs: []verify.Install{{account}}, Catalog: catalog, Timeout: time.Minute}
			result, err := verify.Run(t.Context(), cluster.Admin.Config, options)
			testtool.Must(t, err)
			var findings []finding
			for _, one := range result.Findings {
				findings = append(findings, finding{Code: one.Code.ID, Severity: one.Severity.String(), Message: one.Message})
			}
			expectFindings(t, findings, c.expected...)
		})
	}
}
