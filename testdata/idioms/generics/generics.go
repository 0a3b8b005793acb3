package generics

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/idioms/api"
)

func own[T client.Object](owner T) {
	_ = ctrl.SetControllerReference(owner, &corev1.Pod{}, nil) // want Widget Gadget Gizmo
}

func relay[T client.Object](owner T) { own(owner) }

func name[T client.Object](object T) string { return object.GetName() }

func Functions() {
	own(&api.Widget{})
	relay(&api.Gadget{})
	own[client.Object](&api.Gizmo{})
	name(&corev1.Secret{})
}

type pointerTo[T any] interface {
	*T
	metav1.Object
}

type reconciler[T any, P pointerTo[T]] struct{}

func (r *reconciler[T, P]) Reconcile(context.Context, ctrl.Request) (ctrl.Result, error) {
	var owner T
	return ctrl.Result{}, ctrl.SetControllerReference(P(&owner), &corev1.Pod{}, nil) // want Widget /Node
}

type nodeReconciler struct {
	reconciler[corev1.Node, *corev1.Node]
}

var _, _ = &reconciler[api.Widget, *api.Widget]{}, &nodeReconciler{}
