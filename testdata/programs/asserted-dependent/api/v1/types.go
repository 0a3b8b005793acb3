// +groupName=pottery.example.com
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var GroupVersion = schema.GroupVersion{Group: "pottery.example.com", Version: "v1"}

func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &Kiln{})
	return nil
}

type Kiln struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}

func (o *Kiln) DeepCopyObject() runtime.Object { c := *o; return &c }
