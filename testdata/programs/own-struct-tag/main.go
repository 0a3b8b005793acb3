package main

import (
	"context"
	"encoding/json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Block      bool   `json:"blockOwnerDeletion,omitempty"`
}
type patch struct {
	Metadata struct {
		Refs []ref `json:"ownerReferences"`
	} `json:"metadata"`
}

func run(ctx context.Context, c client.Client) {
	var p patch
	p.Metadata.Refs = []ref{{APIVersion: "apps/v1", Kind: "Deployment", Block: true}} // want apps/Deployment
	b, _ := json.Marshal(p)
	c.Patch(ctx, &corev1.ConfigMap{}, client.RawPatch(types.MergePatchType, b)) // want may-delete:ConfigMap
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
