package testcluster

import (
	"fmt"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Eventually repeats check until it returns nil, and fails with its last error if it never does.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", patience, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// WaitForAccess waits until the authorizer, which learns of roles a moment
// after they are written, gives this user the wanted answer.
func (i Identity) WaitForAccess(t testing.TB, request authorizationv1.ResourceAttributes, allowed bool) {
	t.Helper()
	Eventually(t, func() error {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &request}}
		must(t, i.Client.Create(t.Context(), review))
		if review.Status.Allowed != allowed {
			return fmt.Errorf("%+v: allowed is %t", request, review.Status.Allowed)
		}
		return nil
	})
}

const probeAccess = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: owner-probe}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: owner-probe}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: owner-probe}
subjects: [{kind: User, name: owner-probe}]
`

// WaitForOwner waits until admission knows a kind as an owner. It refreshes
// its list of kinds only every 30 seconds, so apply every
// CustomResourceDefinition before the first blocking reference is sent.
func (c *Cluster) WaitForOwner(t testing.TB, owner schema.GroupVersionKind) {
	t.Helper()
	c.Apply(t, probeAccess)
	probe := c.User(t, "owner-probe")
	dependent := &corev1.ConfigMap{Namespace: "default", Name: "owner-probe"}
	dependent.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(&metav1.ObjectMeta{Name: "probe", UID: "probe"}, owner)}
	Eventually(t, func() error {
		err := probe.Client.Create(t.Context(), dependent, client.DryRunAll)
		if err == nil {
			t.Fatal("the server does not enforce permissions on owner references")
		}
		if strings.Contains(err.Error(), FinalizersRefusal) {
			return nil
		}
		return err
	})
}

// FinalizersRefusal is in the server's answer when a finalizers rule is missing.
const FinalizersRefusal = "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on"
