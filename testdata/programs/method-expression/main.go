package main

import (
	"context"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type o struct{ owner client.Object }

func (x o) own(c client.Client) error {
	return ctrl.SetControllerReference(x.owner, &corev1.ConfigMap{}, c.Scheme()) // want /Secret apps/Deployment
}
func run(ctx context.Context, c client.Client) {
	o{&appsv1.Deployment{}}.own(c)
	g := o.own
	g(o{&corev1.Secret{}}, c)
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
