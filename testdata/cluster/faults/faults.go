package main

import (
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/operator/controller"
)

func init() {
	reconcilers["adopt"] = func(_ *rest.Config, c client.Client) reconcile.Reconciler {
		return &controller.LeaseAdopter{Client: c}
	}
	reconcilers["mirror"] = func(config *rest.Config, _ client.Client) reconcile.Reconciler {
		return &controller.LeaseMirror{Clientset: kubernetes.NewForConfigOrDie(config)}
	}
}
