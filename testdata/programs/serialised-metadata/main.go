package main

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {
	c, _ := client.New(nil, client.Options{})
	source := &corev1.Secret{}
	_ = c.Get(context.TODO(), client.ObjectKey{}, source)
	encoded, _ := json.Marshal(metav1.ObjectMeta{OwnerReferences: source.OwnerReferences}) // want unresolved-owner
	fmt.Println(string(encoded))
}
