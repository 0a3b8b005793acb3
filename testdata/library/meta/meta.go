// Package meta stands for a framework's helpers.
package meta

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type Ownable interface {
	metav1.ObjectMetaAccessor
	OwnerKind() schema.GroupVersionKind
}

func ControllerRef(owner Ownable) *metav1.OwnerReference {
	return metav1.NewControllerRef(owner.GetObjectMeta(), owner.OwnerKind())
}

type Link struct{ APIVersion, Kind, Name string }

func LinkTo(object metav1.Object, kind schema.GroupVersionKind) *Link {
	apiVersion, name := kind.ToAPIVersionAndKind()
	return &Link{APIVersion: apiVersion, Kind: name, Name: object.GetName()}
}

func Plain(link *Link) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: link.APIVersion, Kind: link.Kind, Name: link.Name}
}

func Controlling(link *Link) metav1.OwnerReference {
	yes := true
	ref := Plain(link)
	ref.BlockOwnerDeletion = &yes
	return ref
}

func Add(object metav1.Object, ref metav1.OwnerReference) {
	object.SetOwnerReferences(append(object.GetOwnerReferences(), ref))
}

func Expose(ctx context.Context, c client.Client, set *appsv1.DaemonSet) error {
	service := &corev1.Service{}
	service.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
	return c.Create(ctx, service)
}

// NeverCalled is out of the program's reach.
func NeverCalled(set *appsv1.ReplicaSet, pod *corev1.Pod) {
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
}
