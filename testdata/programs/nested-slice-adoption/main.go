package main

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {
	var c client.Client
	u := &unstructured.Unstructured{}
	u.SetAPIVersion("v1")
	u.SetKind("ConfigMap")
	_ = c.Get(context.Background(), client.ObjectKey{}, u)
	ref := map[string]any{"apiVersion": "apps/v1", "kind": "Deployment", "blockOwnerDeletion": true} // want apps/Deployment
	_ = unstructured.SetNestedSlice(u.Object, []any{ref}, "metadata", "ownerReferences")             // want must-delete:ConfigMap
	_ = c.Update(context.Background(), u)
}
