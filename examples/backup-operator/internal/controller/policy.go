// Package controller turns backup policies into cron jobs.
package controller

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	backupv1 "example.com/backup-operator/api/v1"
)

// PolicyReconciler gives each BackupPolicy a CronJob, and that its settings.
type PolicyReconciler struct {
	client.Client
}

// SetupWithManager starts the watches.
func (r *PolicyReconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).For(&backupv1.BackupPolicy{}).Owns(&batchv1.CronJob{}).Complete(r)
}

// Reconcile creates what a policy lacks.
func (r *PolicyReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	policy := &backupv1.BackupPolicy{}
	if err := r.Get(ctx, request.NamespacedName, policy); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.createOwned(ctx, policy, newCronJob(policy)); err != nil {
		return ctrl.Result{}, err
	}
	job := &batchv1.CronJob{}
	if err := r.Get(ctx, request.NamespacedName, job); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{}, client.IgnoreAlreadyExists(r.Create(ctx, newSettings(policy, job)))
}

func (r *PolicyReconciler) createOwned(ctx context.Context, owner, object client.Object) error {
	if err := ctrl.SetControllerReference(owner, object, r.Scheme()); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(r.Create(ctx, object))
}
