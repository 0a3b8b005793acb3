package main

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func runRoles(ctx context.Context, config *rest.Config) error {
	c, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	agent := &rbacv1.Role{ObjectMeta: named(fresh), Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"batch"}, Resources: []string{"cronjobs"}, Verbs: []string{"delete", "update"}},
	}}
	own := &rbacv1.RoleBinding{ObjectMeta: named(fresh), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: agent.Name}}
	other := &rbacv1.RoleBinding{ObjectMeta: named(fresh + "-other"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "guest"}}
	return errors.Join(c.Create(ctx, agent), c.Create(ctx, own), c.Create(ctx, other))
}

// runAsOthers sends requests with other credentials, which take nothing of the operator's role.
func runAsOthers(ctx context.Context, config *rest.Config) error {
	secret, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets(namespace).Get(ctx, "remote", metav1.GetOptions{})
	if err != nil {
		return err
	}
	remoteConfig, err := clientcmd.RESTConfigFromKubeConfig(secret.Data["kubeconfig"])
	if err != nil {
		return err
	}
	remote, err := client.New(remoteConfig, client.Options{})
	if err != nil {
		return err
	}
	guestConfig := rest.CopyConfig(config)
	guestConfig.Impersonate = rest.ImpersonationConfig{UserName: "guest"}
	return errors.Join(
		remote.List(ctx, &corev1.NamespaceList{}),
		second(kubernetes.NewForConfigOrDie(guestConfig).CoreV1().LimitRanges(namespace).List(ctx, metav1.ListOptions{})),
	)
}
