package testcluster_test

import (
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
)

const install = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
# An empty document.
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: first}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: manager}
rules: [{apiGroups: [""], resources: [secrets], verbs: [create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: manager}
subjects: [{kind: ServiceAccount, name: manager}]
`

const dependent = `
apiVersion: v1
kind: Secret
metadata:
  name: owned
  ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: first, uid: first, blockOwnerDeletion: true}]
`

func TestEnforcementIsOn(t *testing.T) {
	cluster := testcluster.Start(t)
	cluster.Apply(t, install)
	cluster.WaitForOwner(t, schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"})
	manager := cluster.ServiceAccount(t, "default", "manager")
	manager.WaitForAccess(t, authorizationv1.ResourceAttributes{Namespace: "default", Resource: "secrets", Verb: "create"}, true)

	if refused := manager.Kubectl(t, dependent, "create", "-f", "-"); !strings.Contains(refused.Stderr, testcluster.FinalizersRefusal) {
		t.Errorf("the service account was not refused: %s", refused.Output())
	}
	if admitted := cluster.Admin.Kubectl(t, dependent, "create", "-f", "-"); admitted.ExitCode != 0 {
		t.Errorf("the administrator was refused: %s", admitted.Output())
	}
}
