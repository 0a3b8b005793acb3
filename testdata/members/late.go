package main

import (
	"context"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func newObjectInOptionalGroup(kind string) *unstructured.Unstructured {
	gvk := schema.GroupVersionKind{Version: "v1", Kind: kind}
	if len(input) > 0 {
		gvk.Group = "example.com"
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(gvk)
	return object
}

func buildWithDeferredLiteral() (role *rbacv1.Role) {
	defer func() { role.Name = "deferred" }()
	return &rbacv1.Role{Name: "returned"}
}

func buildWithDeferredCall() (binding rbacv1.RoleBinding) {
	defer bindView(&binding)
	return rbacv1.RoleBinding{RoleRef: rbacv1.RoleRef{Name: "returned"}}
}

func buildWithDeferredRead() (role *rbacv1.Role) {
	defer func() { println(role.Name) }()
	return &rbacv1.Role{Name: "returned"}
}

var getSharedRole = sync.OnceValue(func() *rbacv1.Role { return &rbacv1.Role{Name: "initial"} })

type decorator struct{ client.Client }

func (d decorator) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if role, ok := object.(*rbacv1.ClusterRole); ok {
		role.Name = "decorated"
	}
	expect(object, "Name", "decorated initial")
	return d.Client.Create(ctx, object, options...)
}

func init() {
	expect(newObjectInOptionalGroup("Pod"), "APIVersion", "example.com/v1 v1")
	expect(newObjectInOptionalGroup("Widget"), "APIVersion", "example.com/v1")

	expect(buildWithDeferredLiteral(), "Name", "? returned")
	expect(buildWithDeferredCall(), "RoleRef.Name", "? returned")
	expect(buildWithDeferredRead(), "Name", "returned")

	getSharedRole().Name = "assigned"
	expect(getSharedRole(), "Name", "? initial")

	var decorated client.Client = decorator{}
	_ = decorated.Create(ctx, &rbacv1.ClusterRole{Name: "initial"})
}
