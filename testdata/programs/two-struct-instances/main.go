package main

import (
	"context"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type job struct{ obj client.Object }

func run(ctx context.Context, c client.Client) {
	parent := job{obj: &appsv1.Deployment{}}
	child := job{}
	child.obj = &corev1.Service{}
	ctrl.SetControllerReference(parent.obj, child.obj, c.Scheme()) // want apps/Deployment
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
