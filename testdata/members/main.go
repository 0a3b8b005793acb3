// Command members states, beside each object, the values that a path of its members can have.
package main

import (
	"context"
	"encoding/json"
	"os"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func expect(object any, path, expected string) {}

var (
	ctx   = context.TODO()
	input = []byte(os.Getenv("INPUT"))
)

func main() {
	c, _ := client.New(ctrl.GetConfigOrDie(), client.Options{})
	checkOptions()
	checkDecoders(c)
	checkMetadata()
	checkSpecs()
	checkRoles(c)
	checkLists()
}

func cacheThroughPointer(options *ctrl.Options) {
	options.Client.Cache = &client.CacheOptions{Unstructured: true}
}

func cacheThroughPart(options *client.Options) {
	options.Cache = &client.CacheOptions{Unstructured: true}
}

func cacheTwoCallsDown(options *ctrl.Options) { cacheThroughPointer(options) }

func cacheOnCopy(options ctrl.Options) ctrl.Options {
	options.Client.Cache = &client.CacheOptions{Unstructured: true}
	return options
}

func cacheAfterReassignment(options *ctrl.Options) {
	if len(input) > 0 {
		options = &ctrl.Options{}
	}
	options.Client.Cache = &client.CacheOptions{Unstructured: true}
}

func checkOptions() {
	var local, pointer, part, deep, copied, reassigned, untouched, conditional, whole ctrl.Options
	local.Client.Cache = &client.CacheOptions{}
	local.Client.Cache.Unstructured = true
	expect(local, "Client.Cache.Unstructured", "true")
	cacheThroughPointer(&pointer)
	expect(pointer, "Client.Cache.Unstructured", "true")
	cacheThroughPart(&part.Client)
	expect(part, "Client.Cache.Unstructured", "true")
	cacheTwoCallsDown(&deep)
	expect(deep, "Client.Cache.Unstructured", "true")
	expect(cacheOnCopy(copied), "Client.Cache.Unstructured", "true")
	cacheAfterReassignment(&reassigned)
	expect(reassigned, "Client.Cache.Unstructured", "true zero")
	expect(untouched, "Client.Cache.Unstructured", "zero")
	if len(input) > 0 {
		cacheThroughPointer(&conditional)
	}
	expect(conditional, "Client.Cache.Unstructured", "true zero")
	whole.Client = client.Options{Cache: &client.CacheOptions{Unstructured: true}}
	expect(whole, "Client.Cache.Unstructured", "true")

	expect(cacheThroughPointer, "Client.Cache.Unstructured", "true")
	expect(cacheTwoCallsDown, "Client.Cache.Unstructured", "true")
	expect(func(o *ctrl.Options) { cacheThroughPart(&o.Client) }, "Client.Cache.Unstructured", "true")
	expect(func(o *ctrl.Options) { o.LeaderElection = true }, "Client.Cache.Unstructured", "zero")

	_ = ctrl.Options{NewClient: func(config *rest.Config, supplied client.Options) (client.Client, error) {
		supplied.Cache.Unstructured = true
		expect(supplied, "Cache.Unstructured", "true")
		return client.New(config, supplied)
	}}

	var scoped ctrl.Options
	scoped.Cache.DefaultNamespaces = map[string]cache.Config{"a": {}}
	scoped.Cache.DefaultNamespaces["b"] = cache.Config{}
	expect(scoped, "Cache.DefaultNamespaces.[key]", "a b")
}

func decodeInto(target any) { _ = json.Unmarshal(input, target) }

func checkDecoders(c client.Client) {
	options := ctrl.Options{}
	options.Metrics.BindAddress = "0"
	_ = json.Unmarshal(input, &options)
	expect(options, "Metrics.BindAddress", "0 ? zero")

	content, object, helper, reset, read := newConfigMap(), newConfigMap(), newConfigMap(), newConfigMap(), newConfigMap()
	content.SetKind("Secret")
	_ = json.Unmarshal(input, &content.Object)
	expect(content, "Kind", "? ConfigMap Secret")
	object.SetKind("Secret")
	_ = json.Unmarshal(input, object)
	expect(object, "Kind", "? ConfigMap Secret")
	helper.SetKind("Secret")
	decodeInto(helper)
	expect(helper, "Kind", "? Secret")
	_ = json.Unmarshal(input, &reset.Object)
	reset.SetKind("Secret")
	expect(reset, "Kind", "Secret")
	read.SetKind("Secret")
	_ = c.Get(ctx, client.ObjectKey{}, read)
	expect(read, "Kind", "Secret")
}

func newConfigMap() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"kind": "ConfigMap"}}
}

func renameObject(object client.Object)          { object.SetName("setter") }
func renameMetadata(metadata *metav1.ObjectMeta) { metadata.Name = "metadata" }
func renameExplicitly(secret *corev1.Secret)     { secret.ObjectMeta.Name = "explicit" }
func renameIndirectly(secret *corev1.Secret)     { renameExplicitly(secret) }

func checkMetadata() {
	bySetter, byMetadata, indirect := &corev1.Secret{Name: "a"}, &corev1.Secret{Name: "a"}, &corev1.Secret{Name: "a"}
	renameObject(bySetter)
	expect(bySetter, "Name", "setter")
	renameMetadata(&byMetadata.ObjectMeta)
	expect(byMetadata, "Name", "metadata")
	renameIndirectly(indirect)
	expect(indirect, "Name", "a explicit")

	source, target := &corev1.Secret{Namespace: "source"}, &corev1.Secret{Namespace: "target"}
	target.Namespace = "assigned"
	source.DeepCopyInto(target)
	expect(target, "Namespace", "assigned source target")
	expect(source, "Namespace", "source")

	var original client.Object = &corev1.Secret{Name: "original"}
	duplicate := original.DeepCopyObject().(client.Object)
	duplicate.SetName("duplicate")
	expect(duplicate, "Name", "duplicate original")
	expect(original, "Name", "original")
}

func setAccount(deployment *appsv1.Deployment) { setPodAccount(&deployment.Spec.Template.Spec) }
func setPodAccount(spec *corev1.PodSpec)       { spec.ServiceAccountName = "operand" }
func markFailed(pod *corev1.Pod)               { pod.Status.Reason = "failed" }
func setImage(containers []corev1.Container)   { containers[0].Image = "new" }

func checkSpecs() {
	deployment := &appsv1.Deployment{}
	setAccount(deployment)
	expect(deployment, "Spec.Template.Spec.ServiceAccountName", "operand zero")

	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: "old"}}}}
	markFailed(pod)
	expect(pod, "Status.Reason", "failed")
	setImage(pod.Spec.Containers)
	expect(pod, "Spec.Containers.[].Image", "new old")
}

func addRule(role *rbacv1.Role) {
	role.Rules = append(role.Rules, rbacv1.PolicyRule{Verbs: []string{"list"}})
}
func addRuleIndirectly(role *rbacv1.Role)  { addRule(role) }
func bindView(binding *rbacv1.RoleBinding) { binding.RoleRef.Name = "view" }

func checkRoles(c client.Client) {
	stored := &rbacv1.Role{}
	_ = c.Get(ctx, client.ObjectKey{}, stored)
	addRuleIndirectly(stored)
	expect(stored, "Rules.[].Verbs.[]", "? list zero")

	edited := &rbacv1.Role{Rules: []rbacv1.PolicyRule{{Verbs: []string{"get"}}}}
	edited.Rules[0].Verbs = append(edited.Rules[0].Verbs, "watch")
	expect(edited, "Rules.[].Verbs.[]", "get watch")

	binding := &rbacv1.RoleBinding{RoleRef: rbacv1.RoleRef{Name: "edit"}}
	bindView(binding)
	expect(binding, "RoleRef.Name", "view")

	roles := []rbacv1.ClusterRole{{}}
	var target any = &roles[0]
	decodeInto(target)
	expect(roles, "[].Rules", "? zero")
}

func checkLists() {
	_ = meta.EachListItem(&corev1.PodList{}, func(item runtime.Object) error {
		expect(item, "kind()", "Pod")
		return nil
	})
	items, _ := meta.ExtractList(&corev1.ServiceList{})
	expect(items, "[].kind()", "Service")

	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NodeList"))
	_ = meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
		expect(item, "kind()", "Node")
		return nil
	})
}
