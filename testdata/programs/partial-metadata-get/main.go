package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {
	var c client.Client
	o := &metav1.PartialObjectMetadata{}
	o.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("StatefulSet"))
	_ = c.Get(context.Background(), client.ObjectKey{}, o)
	cm := &corev1.ConfigMap{}
	_, _ = ctrl.CreateOrPatch(context.Background(), c, cm, func() error { return ctrl.SetControllerReference(o, cm, c.Scheme()) }) // want apps/StatefulSet may-delete:ConfigMap
}
