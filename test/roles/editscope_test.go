package roles_test

import (
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

func TestRuntimeNamespaceSelectsTarget(t *testing.T) {
	listAll, deleteService := newRequest(everyNamespace, "core pods list -"), newRequest(anyNamespace, "core services delete")
	getOwnService, localRole := newRequest(ownNamespace, "core services get"), formatGrant("mill", "local", "core services get")
	mainRole := formatGrant("", "mill", "core pods list")
	runAuthorizationCases(t, map[string]authorizationCase{
		"a Role that only confined requests use": {
			manifest: mainRole + localRole,
			requests: []model.Request{listAll, getOwnService, deleteService},
			expected: []string{"add delete on services .* to ClusterRole mill"},
		},
		"the same beside a shared ClusterRole": {
			manifest: mainRole + "- {kind: Group, name: developers}\n" + localRole,
			requests: []model.Request{listAll, getOwnService, deleteService},
			expected: []string{"error missing-permission: the operator lacks delete on services.*Group developers"},
		},
		"a Role that another request in an unknown namespace uses": {
			manifest: mainRole + localRole,
			requests: []model.Request{listAll, newRequest(anyNamespace, "core services get"), deleteService},
			expected: []string{"add delete on services .* to Role local in mill"},
		},
		"a Role in a constant namespace that only reads a ConfigMap": {
			manifest: formatGrant("mill", "mill", "core events create") + formatGrant("tenant", "remote", "core configmaps get"),
			requests: []model.Request{newRequest(ownNamespace, "core events create -"), newRequest(tenant, "core configmaps get"), deleteService},
			expected: []string{"add delete on services .* to Role mill in mill"},
		},
		"a Role in a constant namespace that only confined requests use": {
			manifest: formatGrant("mill", "mill", "core pods get") + formatGrant("tenant", "remote", "core services get"),
			requests: []model.Request{newRequest(anyNamespace, "core pods get"), newRequest(tenant, "core services get"), deleteService},
			expected: []string{"add delete on services .* to Role mill in mill"},
		},
	})
}

func TestEditReachesNoOtherNamespaceOrSubject(t *testing.T) {
	bindClusterRole := func(namespace string) string {
		return strings.Replace(formatBinding(namespace, "mill"), "kind: Role,", "kind: ClusterRole,", 1)
	}
	listPods := newRequest(anyNamespace, "core pods list -")
	createBinding := newRequest(tenant, "rbac rolebindings create -")
	runAuthorizationCases(t, map[string]authorizationCase{
		"a ClusterRole with RoleBindings in two namespaces": {
			manifest: formatRole("", "mill", "core pods list") + bindClusterRole("tenant") + bindClusterRole("staging"),
			requests: []model.Request{listPods, newRequest(tenant, "core secrets get")},
			expected: []string{"add get on secrets .* to Role mill-in-tenant in tenant"},
		},
		"a ClusterRole with one RoleBinding": {
			manifest: formatRole("", "mill", "core pods list") + bindClusterRole("tenant"),
			requests: []model.Request{listPods, newRequest(tenant, "core secrets get")},
			expected: []string{"add get on secrets .* to ClusterRole mill"},
		},
		"a role that the program binds": {
			manifest: formatGrant("", "mill", "rbac rolebindings create"),
			requests: []model.Request{createBinding, newBindingWrite("mill"), listPods},
			expected: []string{"error missing-permission: the operator lacks list on pods.*by the binding that is written at cmd/mill/main.go:2"},
		},
		"a program that binds another role": {
			manifest: formatGrant("", "mill", "rbac rolebindings create", "rbac clusterroles bind view"),
			requests: []model.Request{createBinding, newBindingWrite("view"), listPods},
			expected: []string{"add list on pods .* to ClusterRole mill"},
		},
	})
}

func TestFindingCitesNoLineOfPlannedRole(t *testing.T) {
	role := model.Role{Position: model.Position{File: "deploy/mill.yaml", Line: 30}, Kind: "Role", Name: "mill-in-tenant"}
	need := model.Need{Purpose: needs.Send, Resource: "pods", Verbs: []string{"get"}, Namespace: tenant, Write: true}
	chain := needs.Findings([]model.Gap{{Need: need, Role: role, NewRole: true, Filled: true}})[0].Chain
	expected := model.Step{Note: "a new Role mill-in-tenant would grant it"}
	expected.Position.File = role.Position.File
	if len(chain) != 1 || chain[0] != expected {
		t.Errorf("chain is %v, expected %v", chain, expected)
	}
}
