package main

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

type handler interface{ login() *corev1.Secret }

type sets struct{}
type jobs struct{}

func (sets) login() *corev1.Secret { return &corev1.Secret{} }
func (jobs) login() *corev1.Secret { return nil }

func sync(h handler, owner client.Object) {
	if s := h.login(); s != nil {
		_ = controllerutil.SetControllerReference(owner, s, scheme.Scheme) // want apps/StatefulSet
	}
}

func main() {
	sync(sets{}, &appsv1.StatefulSet{})
	sync(jobs{}, &batchv1.Job{})
}
