package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var ctx = context.Background()

func main() {
	c, _ := client.New(ctrl.GetConfigOrDie(), client.Options{})
	d := &appsv1.Deployment{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}}
	_ = c.Create(ctx, d)
	cm := &corev1.ConfigMap{}
	cm.OwnerReferences = []metav1.OwnerReference{{APIVersion: d.APIVersion, Kind: d.Kind, Name: d.Name, UID: d.UID, Controller: ptr.To(true)}} // want empty-owner-kind
	_ = c.Create(ctx, cm)
}
