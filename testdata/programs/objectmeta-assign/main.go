package main

import (
	"context"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func run(ctx context.Context, c client.Client) {
	d := &appsv1.Deployment{}
	c.Get(ctx, client.ObjectKey{Name: "a"}, d)
	cm := &corev1.ConfigMap{ObjectMeta: d.ObjectMeta}
	cm.ResourceVersion = ""
	c.Create(ctx, cm) // want unresolved-owner
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
