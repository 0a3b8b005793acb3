package main

import (
	"context"
	"os"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "example.com/program/api/v1"
)

func shape(c client.Client, o client.Object) {
	cm := o.(*corev1.ConfigMap)
	_ = ctrl.SetControllerReference(&v1.Kiln{}, cm, c.Scheme()) // want must-delete:ConfigMap pottery.example.com/Kiln
}

func main() {
	c, _ := client.New(ctrl.GetConfigOrDie(), client.Options{})
	_ = v1.AddToScheme(c.Scheme())
	t := c.Scheme().KnownTypes(corev1.SchemeGroupVersion)[os.Args[1]]
	o := reflect.New(t).Interface().(client.Object)
	_ = c.Get(context.TODO(), client.ObjectKey{Name: "firing"}, o)
	shape(c, o)
	_ = c.Update(context.TODO(), o)
}
