package main

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {
	c, _ := client.New(nil, client.Options{})
	source := &corev1.Secret{}
	_ = c.Get(context.TODO(), client.ObjectKey{}, source)
	metadata := metav1.ObjectMeta{OwnerReferences: source.OwnerReferences} // want unresolved-owner
	encoded, _ := json.Marshal(map[string]any{"metadata": metadata})
	_ = c.Patch(context.TODO(), &corev1.Pod{}, client.RawPatch(types.MergePatchType, encoded)) // want may-delete:Pod
}
