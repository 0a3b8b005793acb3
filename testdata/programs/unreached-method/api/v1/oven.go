// +groupName=kiln.example.com
package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var GroupVersion = schema.GroupVersion{Group: "kiln.example.com", Version: "v1"}

type Oven struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}

func (o *Oven) Validate() error { return nil }

func (o *Oven) Settings() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(o, GroupVersion.WithKind("Oven"))}, // want kiln.example.com/Oven
	}}
}
