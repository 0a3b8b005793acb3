package main

import (
	"context"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type Stack[T any] struct{ items []T }

func (s *Stack[T]) Push(t T) { s.items = append(s.items, t) }
func run(ctx context.Context, c client.Client) {
	s := &Stack[client.Object]{items: []client.Object{&appsv1.Deployment{}}}
	s.Push(&corev1.Secret{})
	k := &Stack[client.Object]{}
	k.Push(&corev1.Service{})
	for _, o := range s.items {
		for _, kid := range k.items {
			ctrl.SetControllerReference(o, kid, c.Scheme()) // want /Secret apps/Deployment
		}
	}
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
