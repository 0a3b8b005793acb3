package controller

import (
	"context"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/operator/api"
)

// LeaseAdopter makes a widget the owner of a lease that someone else made.
type LeaseAdopter struct{ client.Client }

func (r *LeaseAdopter) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	widget, lease := &api.Widget{}, &coordinationv1.Lease{}
	if err := r.Get(ctx, request.NamespacedName, widget); err != nil {
		return reconcile.Result{}, err
	}
	if err := r.Get(ctx, request.NamespacedName, lease); err != nil {
		return reconcile.Result{}, err
	}
	if err := controllerutil.SetControllerReference(widget, lease, r.Scheme()); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, r.Update(ctx, lease)
}
