package runtime

import (
	"context"
	"encoding/json"
	"flag"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"example.com/idioms/api"
)

func Unstructured(ctx context.Context, c client.Client) {
	known := &unstructured.Unstructured{}
	known.SetGroupVersionKind(schema.GroupVersionKind{Group: "route.example.org", Version: "v1", Kind: "Route"})
	_ = c.Get(ctx, client.ObjectKey{}, known)
	_ = ctrl.SetControllerReference(known, &corev1.Pod{}, nil) // want route.example.org/Route

	spelled := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "batch/v1", "kind": "Job"}}
	_ = c.Get(ctx, client.ObjectKey{}, spelled)
	_ = ctrl.SetControllerReference(spelled, &corev1.Pod{}, nil) // want batch/Job

	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("apps/v1")
	list.SetKind("DaemonSetList")
	_ = c.List(ctx, list)
	_ = ctrl.SetControllerReference(&list.Items[0], &corev1.Pod{}, nil) // want apps/DaemonSet

	partial := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
	_ = ctrl.SetControllerReference(partial, &corev1.Pod{}, nil) // want /Node

	w := &api.Widget{}
	_ = c.Get(ctx, client.ObjectKey{}, w)
	chosen := &unstructured.Unstructured{}
	chosen.SetAPIVersion(w.Spec.APIVersion)
	chosen.SetKind(w.Spec.Kind)
	_ = ctrl.SetControllerReference(chosen, &corev1.Pod{}, nil) // want unresolved-owner
}

func Outside(data []byte, pod *corev1.Pod) {
	kind := "Widget"
	flag.StringVar(&kind, "kind", kind, "")
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: kind, BlockOwnerDeletion: new(true)}} // want Widget unresolved-owner
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: kind}}

	var decoded []metav1.OwnerReference
	_ = json.Unmarshal(data, &decoded)
	pod.OwnerReferences = decoded // want unresolved-owner

	handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		_ = ctrl.SetControllerReference(object, pod, nil) // want unresolved-owner
		return nil
	})
}

func Copies(ctx context.Context, c client.Client, w *api.Widget) {
	first := &corev1.Secret{}
	_ = ctrl.SetControllerReference(w, first, nil) // want Widget
	_ = c.Create(ctx, &corev1.Service{ObjectMeta: metav1.ObjectMeta{OwnerReferences: first.OwnerReferences}})

	read := &corev1.Pod{}
	_ = c.Get(ctx, client.ObjectKey{}, read)
	sibling := &corev1.ConfigMap{}
	sibling.SetOwnerReferences(read.GetOwnerReferences()) // want unresolved-owner
	_ = c.Create(ctx, sibling)

	replacement := &corev1.Pod{}
	replacement.OwnerReferences = read.OwnerReferences
	_ = c.Update(ctx, replacement)
}

func controllerOrSelf(pod *corev1.Pod) *metav1.OwnerReference {
	if controller := metav1.GetControllerOf(pod); controller != nil { // want unresolved-owner
		return controller
	}
	return metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind("Pod"))
}

func OwnWorkload(ctx context.Context, c client.Client) {
	pod := &corev1.Pod{}
	_ = c.Get(ctx, client.ObjectKey{}, pod)
	_ = c.Create(ctx, &corev1.Service{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{*controllerOrSelf(pod)}}})
}

func Marked(ctx context.Context, c client.Client, data []byte) {
	owner := &unstructured.Unstructured{}
	_ = json.Unmarshal(data, owner)
	// +ownerrbac:owner:group=core,kind=Node
	// +ownerrbac:owner:group=apps,kind=Deployment
	_ = ctrl.SetControllerReference(owner, &corev1.Pod{}, nil) // want -2:/Node -1:apps/Deployment

	// +ownerrbac:ignore:reason="only printed"
	if err := ctrl.SetControllerReference(&api.Gizmo{}, &corev1.Pod{}, nil); err != nil {
		return
	}
	// +ownerrbac:ignore:reason="nothing here"
	_ = data // want -1:stale-marker

	shared(&api.Widget{})
	shared(owner) // +ownerrbac:ignore:reason="a dry run"
}

func shared(owner metav1.Object) {
	_ = ctrl.SetControllerReference(owner, &corev1.Pod{}, nil) // want Widget
}
