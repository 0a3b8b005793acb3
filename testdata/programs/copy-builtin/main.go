package main

import (
	"context"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func run(ctx context.Context, c client.Client) {
	owners := make([]client.Object, 2)
	owners[0] = &appsv1.Deployment{}
	copy(owners[1:], []client.Object{&corev1.Secret{}})
	for _, o := range owners {
		ctrl.SetControllerReference(o, &corev1.ConfigMap{}, c.Scheme()) // want /Secret apps/Deployment
	}
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
