package main

import (
	"context"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"os"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"strconv"
)

func run(ctx context.Context, c client.Client) {
	name := os.Getenv("N")
	p := `{"metadata":{"ownerReferences":[{"apiVersion":"apps/v1","kind":"Deployment","name":"` + name + `","blockOwnerDeletion":` + strconv.FormatBool(true) + `}]}}` // want apps/Deployment may-delete:ConfigMap
	c.Patch(ctx, &corev1.ConfigMap{}, client.RawPatch(types.MergePatchType, []byte(p)))
}

func main() {
	c, _ := client.New(nil, client.Options{})
	run(context.Background(), c)
}
