// Command operator runs one reconciler once: operator KUBECONFIG RECONCILER NAMESPACE NAME.
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/operator/api"
	"example.com/operator/controller"
)

var reconcilers = map[string]func(*rest.Config, client.Client) reconcile.Reconciler{
	"widget": func(_ *rest.Config, c client.Client) reconcile.Reconciler {
		return &controller.WidgetReconciler{Client: c}
	},
}

func main() {
	if err := run(os.Args[1], os.Args[2], types.NamespacedName{Namespace: os.Args[3], Name: os.Args[4]}); err != nil {
		log.Fatal(err)
	}
}

func run(kubeconfig, reconciler string, name types.NamespacedName) error {
	scheme := runtime.NewScheme()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err := errors.Join(err, clientgoscheme.AddToScheme(scheme), api.AddToScheme(scheme)); err != nil {
		return err
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	_, err = reconcilers[reconciler](config, c).Reconcile(context.Background(), reconcile.Request{NamespacedName: name})
	return err
}
