package setters

import (
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
)

var _ = ctrl.SetControllerReference(&corev1.Secret{}, &corev1.Pod{}, nil)
