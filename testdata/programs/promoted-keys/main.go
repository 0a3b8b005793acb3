package main

import (
	"context"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

var ctx = context.TODO()

type scope struct{ owner client.Object }

func (s *scope) own(object client.Object) {
	if s.owner != nil {
		_ = controllerutil.SetControllerReference(s.owner, object, nil) // want apps/Deployment
	}
}

func (s *scope) ownBy[T any, P interface {
	*T
	client.Object
}](object client.Object) {
	_ = controllerutil.SetControllerReference(P(new(T)), object, nil) // want batch/Job
}

type reconciler struct{ scope }

type annotatedReference struct {
	metav1.OwnerReference
	note string
}

type wrappedSecret struct{ corev1.Secret }

func main() {
	c, _ := client.New(nil, client.Options{})
	r := &reconciler{owner: &appsv1.Deployment{}}
	r.own(&corev1.Pod{})
	r.ownBy[batchv1.Job](&corev1.Pod{})

	annotated := annotatedReference{APIVersion: "apps/v1", Kind: "DaemonSet", BlockOwnerDeletion: new(true)} // want apps/DaemonSet
	references := []metav1.OwnerReference{annotated.OwnerReference}
	_ = c.Update(ctx, &corev1.ConfigMap{Name: "a", OwnerReferences: references}) // want may-delete:ConfigMap

	_, _ = json.Marshal(annotatedReference{APIVersion: "v1", Kind: "Node", BlockOwnerDeletion: new(true)}) // want /Node

	parent := &appsv1.ReplicaSet{}
	_ = c.Get(ctx, client.ObjectKey{}, parent)
	_ = c.Create(ctx, &corev1.Service{OwnerReferences: parent.OwnerReferences}) // want unresolved-owner
	wrapped := wrappedSecret{OwnerReferences: parent.OwnerReferences}           // want unresolved-owner
	_ = c.Create(ctx, &wrapped.Secret)

	partial := &metav1.PartialObjectMetadata{APIVersion: "apps/v1", Kind: "StatefulSet"}
	_ = controllerutil.SetControllerReference(partial, &corev1.Pod{}, nil) // want apps/StatefulSet
}
