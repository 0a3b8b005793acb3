package main

import (
	"context"
	"encoding/json"
	"log"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

var (
	ctx = context.TODO()
	key client.ObjectKey
)

func newJobReference() *metav1.OwnerReference {
	return metav1.NewControllerRef(&batchv1.Job{}, batchv1.SchemeGroupVersion.WithKind("Job"))
}

func isSameReference(a, b *metav1.OwnerReference) bool { return a.UID == b.UID }

func compare(object client.Object) []bool {
	deployment := metav1.NewControllerRef(&appsv1.Deployment{}, appsv1.SchemeGroupVersion.WithKind("Deployment"))
	log.Print(deployment)
	list := []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", BlockOwnerDeletion: new(true)}}
	byValue := metav1.OwnerReference{APIVersion: "v1", Kind: "Node", BlockOwnerDeletion: new(true)}
	return []bool{
		reflect.DeepEqual(metav1.GetControllerOf(object), deployment),
		equality.Semantic.DeepEqual(object.GetOwnerReferences(), list),
		slices.Contains(object.GetOwnerReferences(), byValue),
		isSameReference(metav1.GetControllerOf(object), newJobReference()),
	}
}

func compareAndEncode(object client.Object) ([]byte, error) {
	reference := metav1.NewControllerRef(&appsv1.StatefulSet{}, appsv1.SchemeGroupVersion.WithKind("StatefulSet")) // want apps/StatefulSet
	if reflect.DeepEqual(metav1.GetControllerOf(object), reference) {
		return nil, nil
	}
	return json.Marshal(reference)
}

func compareAndEncodeHolders(object client.Object) bool {
	inList := metav1.OwnerReference{APIVersion: "v1", Kind: "Secret", BlockOwnerDeletion: new(true)}   // want /Secret
	inField := metav1.OwnerReference{APIVersion: "v1", Kind: "Service", BlockOwnerDeletion: new(true)} // want /Service
	_, _ = json.Marshal([]metav1.OwnerReference{inList})
	_, _ = json.Marshal(struct{ Reference metav1.OwnerReference }{inField})
	return slices.Contains(object.GetOwnerReferences(), inList) || slices.Contains(object.GetOwnerReferences(), inField)
}

func patchEarlierCopy(c client.Client, desired *corev1.Service) {
	live := desired.DeepCopy()
	_ = c.Get(ctx, key, live)
	_ = controllerutil.SetOwnerReference(&corev1.Pod{}, desired, nil)
	live.Labels = desired.Labels
	_ = c.Update(ctx, live)
}

func patchEarlierInterfaceCopy(c client.Client, desired client.Object) {
	live := desired.DeepCopyObject().(client.Object)
	_ = c.Get(ctx, key, live)
	_ = controllerutil.SetOwnerReference(&corev1.Pod{}, desired, nil)
	_ = c.Update(ctx, live)
}

func patchLaterCopy(c client.Client, desired *corev1.Secret) {
	_ = controllerutil.SetOwnerReference(&corev1.Pod{}, desired, nil) // want may-delete:Secret
	_ = c.Update(ctx, desired.DeepCopy())
}

func patchCopyWithReferences(c client.Client, desired *corev1.ConfigMap) {
	live := desired.DeepCopy()
	_ = controllerutil.SetOwnerReference(&corev1.Pod{}, desired, nil) // want may-delete:ConfigMap
	live.OwnerReferences = desired.OwnerReferences
	_ = c.Update(ctx, live)
}

func patchCopyWithMetadata(c client.Client, desired *corev1.ServiceAccount) {
	live := desired.DeepCopy()
	_ = controllerutil.SetOwnerReference(&corev1.Pod{}, desired, nil) // want may-delete:ServiceAccount
	live.ObjectMeta = desired.ObjectMeta                              // want may-delete:ServiceAccount
	_ = c.Update(ctx, live)
}

func clearTemplate(decoder runtime.Decoder, input []byte) ([]byte, error) {
	object, _ := runtime.Decode(decoder, input)
	deployment := object.(*appsv1.Deployment)
	deployment.Spec.Template.OwnerReferences = nil
	return json.Marshal(deployment)
}

func main() {
	c, _ := client.New(nil, client.Options{})
	_ = compare(&corev1.Pod{})
	_, _ = compareAndEncode(&corev1.Pod{})
	_ = compareAndEncodeHolders(&corev1.Pod{})
	patchEarlierInterfaceCopy(c, &corev1.Node{})
	patchEarlierCopy(c, &corev1.Service{})
	patchLaterCopy(c, &corev1.Secret{})
	patchCopyWithReferences(c, &corev1.ConfigMap{})
	patchCopyWithMetadata(c, &corev1.ServiceAccount{})
	_, _ = clearTemplate(nil, nil)
}
