package main

import (
	"context"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func feed(ch chan<- client.Object) { ch <- &corev1.Secret{} }
func run(ctx context.Context, c client.Client) {
	ch := make(chan client.Object, 2)
	ch <- &appsv1.Deployment{}
	feed(ch)
	for o := range ch {
		ctrl.SetControllerReference(o, &corev1.ConfigMap{}, c.Scheme()) // want /Secret apps/Deployment
	}
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
