package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// LeaseMirror names its owner by a TypeMeta that the clientset leaves empty.
type LeaseMirror struct{ Clientset kubernetes.Interface }

func (r *LeaseMirror) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	lease, err := r.Clientset.CoordinationV1().Leases(request.Namespace).Get(ctx, request.Name, metav1.GetOptions{})
	if err != nil {
		return reconcile.Result{}, err
	}
	owner := metav1.OwnerReference{APIVersion: lease.APIVersion, Kind: lease.Kind, Name: lease.Name, UID: lease.UID}
	mirror := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: lease.Name, OwnerReferences: []metav1.OwnerReference{owner}}}
	_, err = r.Clientset.CoreV1().ConfigMaps(request.Namespace).Create(ctx, mirror, metav1.CreateOptions{})
	return reconcile.Result{}, err
}
