package main

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Widget is in no scheme. Only a function that never runs states its API version.
type Widget struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}

func stampWidget(widget *Widget) { widget.APIVersion = "example.com/v1" }

func main() {
	_ = controllerutil.SetControllerReference(&Widget{}, &corev1.Pod{}, nil) // want Widget
}
