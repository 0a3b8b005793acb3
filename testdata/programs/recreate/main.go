package main

import (
	"context"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func run(ctx context.Context, c client.Client) {
	s := &appsv1.StatefulSet{}
	c.Get(ctx, client.ObjectKey{Name: "a"}, s)
	c.Delete(ctx, s)
	s.ResourceVersion, s.UID = "", ""
	c.Create(ctx, s) // want unresolved-owner
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
