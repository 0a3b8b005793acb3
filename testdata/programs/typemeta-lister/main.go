package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
)

func main() {
	cs := kubernetes.NewForConfigOrDie(nil)
	lister := informers.NewSharedInformerFactory(cs, 0).Apps().V1().Deployments().Lister()
	d, _ := lister.Deployments("ns").Get("x")
	cm := &corev1.ConfigMap{}
	cm.OwnerReferences = []metav1.OwnerReference{{APIVersion: d.APIVersion, Kind: d.Kind, Name: d.Name, UID: d.UID}} // want empty-owner-kind
	_, _ = cs.CoreV1().ConfigMaps("ns").Create(context.Background(), cm, metav1.CreateOptions{})
}
