package main

import (
	"context"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func run(ctx context.Context, c client.Client) {
	// A constant index selects one element of a literal, so the dependents do not count as owners.
	objs := []client.Object{&appsv1.Deployment{}, &corev1.Service{}, &corev1.ConfigMap{}}
	for _, k := range objs[1:] {
		ctrl.SetControllerReference(objs[0], k, c.Scheme()) // want apps/Deployment
	}
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
