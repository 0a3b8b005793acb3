package main

import (
	"context"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func run(ctx context.Context, c client.Client) {
	a := &corev1.ConfigMap{}
	ctrl.SetControllerReference(&appsv1.Deployment{}, a, c.Scheme()) // want apps/Deployment
	if err := c.Create(ctx, a); err == nil {
		return
	}
	a.OwnerReferences[0].BlockOwnerDeletion = ptr.To(false)
	c.Create(ctx, a)
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
