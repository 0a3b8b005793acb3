package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"
)

const manifest = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: operand\n"

func main() {
	ctx := context.TODO()
	c, _ := client.New(ctrl.GetConfigOrDie(), client.Options{})
	object := &unstructured.Unstructured{}
	_ = yaml.Unmarshal([]byte(manifest), object)
	_ = controllerutil.SetOwnerReference(&corev1.Pod{}, object, nil) // want may-delete:ServiceAccount
	_ = c.Patch(ctx, object, client.Apply)

	secret := &corev1.Secret{}
	_ = c.Get(ctx, client.ObjectKey{}, secret)
	config, _ := clientcmd.RESTConfigFromKubeConfig(secret.Data["kubeconfig"])
	remote, _ := client.New(config, client.Options{})
	service := &corev1.Service{}
	_ = controllerutil.SetOwnerReference(&corev1.Pod{}, service, nil)
	_ = remote.Update(ctx, service)
}
