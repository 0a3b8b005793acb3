package main

import (
	"context"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func run(ctx context.Context, c client.Client) {
	u := &unstructured.Unstructured{}
	ref := map[string]any{"apiVersion": "apps/v1", "kind": "Deployment"} // want apps/Deployment
	unstructured.SetNestedField(ref, true, "blockOwnerDeletion")
	unstructured.SetNestedSlice(u.Object, []any{ref}, "metadata", "ownerReferences")
	c.Create(ctx, u)
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
