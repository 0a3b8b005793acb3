package main

import (
	"context"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const m = `
metadata:
  ownerReferences:
  - apiVersion: apps/v1
    kind: Deployment
    name: x
    blockOwnerDeletion: True
`

func run(ctx context.Context, c client.Client) {
	u := &corev1.ConfigMap{}
	yaml.Unmarshal([]byte(m), u) // want apps/Deployment
	c.Create(ctx, u)
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
