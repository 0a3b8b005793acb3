package main

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func main() {
	_ = controllerutil.SetControllerReference(&appsv1.Deployment{}, &corev1.ConfigMap{}, nil) // want unresolved-owner
}
