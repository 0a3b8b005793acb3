package apis

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const group = "foreign.example.org"

// +genclient
// +genclient:nonNamespaced
// +resourceName=octopodes

type Octopus struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}

func (o *Octopus) DeepCopyObject() runtime.Object { return o }

func Install(scheme *runtime.Scheme) {
	scheme.AddKnownTypes(schema.GroupVersion{Group: group, Version: "v2"}, &Octopus{})
}
