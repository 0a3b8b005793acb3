package main

import (
	"context"
	"encoding/json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type ref struct {
	APIVersion         string `json:"apiVersion"`
	Kind               string `json:"kind"`
	BlockOwnerDeletion bool   `json:"blockOwnerDeletion,omitempty"`
}
type patch struct {
	Metadata struct {
		OwnerReferences []ref `json:"ownerReferences"`
	} `json:"metadata"`
}

func run(ctx context.Context, c client.Client) {
	var p patch
	p.Metadata.OwnerReferences = []ref{{APIVersion: "apps/v1", Kind: "Deployment", BlockOwnerDeletion: true}} // want apps/Deployment
	b, _ := json.Marshal(p)
	c.Patch(ctx, &corev1.ConfigMap{}, client.RawPatch(types.MergePatchType, b)) // want may-delete:ConfigMap
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
