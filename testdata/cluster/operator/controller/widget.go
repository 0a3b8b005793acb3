package controller

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/operator/api"
)

// WidgetReconciler builds a chain: a widget owns a revision, that a config map,
// and that, without blocking, a secret.
type WidgetReconciler struct{ client.Client }

func (r *WidgetReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	widget := &api.Widget{}
	if err := r.Get(ctx, request.NamespacedName, widget); err != nil {
		return reconcile.Result{}, err
	}
	meta := metav1.ObjectMeta{GenerateName: widget.Name + "-", Namespace: widget.Namespace}

	revision := &appsv1.ControllerRevision{ObjectMeta: meta}
	revision.Data.Raw = []byte("{}")
	if err := controllerutil.SetControllerReference(widget, revision, r.Scheme()); err != nil {
		return reconcile.Result{}, err
	}
	if err := r.Create(ctx, revision); err != nil {
		return reconcile.Result{}, err
	}

	settings := &corev1.ConfigMap{ObjectMeta: meta}
	settings.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(revision, appsv1.SchemeGroupVersion.WithKind("ControllerRevision"))}
	if err := r.Create(ctx, settings); err != nil {
		return reconcile.Result{}, err
	}

	secret := &corev1.Secret{ObjectMeta: meta}
	if err := controllerutil.SetOwnerReference(settings, secret, r.Scheme()); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, r.Create(ctx, secret)
}
