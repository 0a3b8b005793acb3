package unimported

import (
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
)

func Own() { _ = ctrl.SetControllerReference(&corev1.Secret{}, &corev1.Pod{}, nil) } // want unread-package
