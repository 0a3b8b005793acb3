// +groupName=marked.example.com
package v3

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +genduck

type View struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}

type Thing struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}
