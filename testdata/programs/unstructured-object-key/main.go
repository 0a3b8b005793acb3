package main

import (
	"context"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"os"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func run(ctx context.Context, c client.Client) {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("Deployment"))
	if os.Getenv("A") != "" {
		u.Object["kind"] = "Secret"
		u.Object["apiVersion"] = "v1"
	}
	ctrl.SetControllerReference(u, &corev1.ConfigMap{}, c.Scheme()) // want /Secret apps/Deployment
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
