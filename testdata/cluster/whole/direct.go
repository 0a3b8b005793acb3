package main

import (
	"context"
	_ "embed"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	networkingapply "k8s.io/client-go/applyconfigurations/networking/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"
)

//go:embed endpoints.yaml
var endpoints []byte

func runDirect(ctx context.Context, config *rest.Config) error {
	c, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	embedded := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(endpoints, embedded); err != nil {
		return err
	}
	embedded.SetName(fresh)
	account, nothing := &corev1.ServiceAccount{ObjectMeta: named(fresh)}, client.RawPatch(types.MergePatchType, []byte("{}"))
	return errors.Join(
		authorized(c.Get(ctx, client.ObjectKey{Name: "none"}, &corev1.PersistentVolume{})), c.List(ctx, &corev1.NodeList{}),
		c.Create(ctx, account), c.Update(ctx, account), c.Delete(ctx, account),
		c.DeleteAllOf(ctx, &corev1.PersistentVolumeClaim{}, client.InNamespace(namespace)),
		c.Apply(ctx, networkingapply.NetworkPolicy(fresh, namespace), client.FieldOwner("whole")),
		c.Patch(ctx, embedded, client.Apply, client.FieldOwner("whole")),
		authorized(c.Patch(ctx, &networkingv1.Ingress{ObjectMeta: named("none")}, nothing)),
		authorized(c.Status().Patch(ctx, &batchv1.Job{ObjectMeta: named("none")}, nothing)),
		authorized(c.SubResource("scale").Update(ctx, &appsv1.StatefulSet{ObjectMeta: named("none")}, client.WithSubResourceBody(&autoscalingv1.Scale{ObjectMeta: named("none")}))),
		patchQuota(ctx, c, "1"), patchQuota(ctx, c, "2"),
	)
}

func patchQuota(ctx context.Context, c client.Client, limit string) error {
	quota := &corev1.ResourceQuota{ObjectMeta: named(fresh)}
	_, err := controllerutil.CreateOrPatch(ctx, c, quota, func() error {
		quota.Labels = map[string]string{"limit": limit}
		quota.Status.Hard = corev1.ResourceList{"count/widgets.example.com": resource.MustParse(limit)}
		return nil
	})
	return err
}
