package indirect

import (
	"context"
	"embed"
	"iter"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/idioms/api"
)

//go:embed manifests
var manifests embed.FS // want Gadget

func collect(list *[]client.Object, owner client.Object) {
	*list = append(*list, owner)
}

func index(into map[string]client.Object) { into["gizmo"] = &api.Gizmo{} }

func choose(into *client.Object) {
	*into = &api.Gadget{}
}

func ThroughPointers(name string) {
	owners := []client.Object{&api.Widget{}}
	collect(&owners, &api.Gadget{})
	_ = ctrl.SetControllerReference(owners[0], &corev1.Pod{}, nil) // want Widget Gadget

	byName := map[string]client.Object{"widget": &api.Widget{}}
	index(byName)
	_ = ctrl.SetControllerReference(byName[name], &corev1.Pod{}, nil) // want Widget Gizmo

	var chosen client.Object
	choose(&chosen)
	_ = ctrl.SetControllerReference(chosen, &corev1.Pod{}, nil) // want Gadget
}

type linker struct{}

func (linker) link(owner metav1.Object, pod *corev1.Pod) {
	_ = ctrl.SetControllerReference(owner, pod, nil) // want Widget Gadget
}

func MethodValues() {
	linker.link(linker{}, &api.Widget{}, &corev1.Pod{})
	bound := linker{}.link
	defer bound(&api.Gadget{}, &corev1.Pod{})
}

type generic struct {
	prototype client.Object
	typ       reflect.Type
	kind      schema.GroupVersionKind
	scheme    *runtime.Scheme
}

func (g *generic) Reconcile(context.Context, ctrl.Request) (ctrl.Result, error) {
	_ = ctrl.SetControllerReference(g.prototype.DeepCopyObject().(client.Object), &corev1.Pod{}, nil)   // want Widget Gadget
	_ = ctrl.SetControllerReference(reflect.New(g.typ).Interface().(client.Object), &corev1.Pod{}, nil) // want Gizmo
	made, _ := g.scheme.New(g.kind)
	return ctrl.Result{}, ctrl.SetControllerReference(made.(client.Object), &corev1.Pod{}, nil) // want apps/DaemonSet
}

type timed struct{ inner reconcile.Reconciler }

func (t timed) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return t.inner.Reconcile(ctx, request)
}

// One reconciler is called through a wrapper, and the other by the platform alone.
func Setup(manager ctrl.Manager) {
	_ = ctrl.NewControllerManagedBy(manager).Complete(timed{&generic{prototype: &api.Widget{}, typ: reflect.TypeFor[api.Gizmo]()}})
	_ = ctrl.NewControllerManagedBy(manager).Complete(&generic{prototype: &api.Gadget{}, kind: appsv1.SchemeGroupVersion.WithKind("DaemonSet")})
}

func Hardened(ctx context.Context, c client.Client) {
	pod := &corev1.Pod{}
	_ = c.Get(ctx, client.ObjectKey{}, pod)
	for i := range pod.OwnerReferences {
		pod.OwnerReferences[i].BlockOwnerDeletion = new(true) // want unresolved-owner may-delete:Pod
	}
	_ = c.Update(ctx, pod)
}

func Keyed() {
	reference := context.Background().Value("reference").(map[string]any)
	reference["blockOwnerDeletion"] = true // want unresolved-owner
	reference["blockOwnerDeletion"] = false
}

func metaFor(owner metav1.Object, kind schema.GroupVersionKind) metav1.ObjectMeta {
	return metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, kind)}} // want Widget apps/Deployment
}

var table = []struct {
	kind   schema.GroupVersionKind
	blocks bool
}{
	{api.WidgetKind, true},
	{schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}, false},
}

func Tables(pod *corev1.Pod) {
	pod.ObjectMeta = metaFor(pod, api.WidgetKind)
	pod.ObjectMeta = metaFor(pod, appsv1.SchemeGroupVersion.WithKind("Deployment"))
	for _, row := range table {
		apiVersion, kind := row.kind.ToAPIVersionAndKind()
		pod.OwnerReferences = append(pod.OwnerReferences, metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, BlockOwnerDeletion: &row.blocks}) // want Widget
	}
}

func all() iter.Seq[client.Object] {
	return func(yield func(client.Object) bool) { yield(&api.Gizmo{}) }
}

func Iterators() {
	for owner := range all() {
		_ = ctrl.SetControllerReference(owner, &corev1.Pod{}, nil) // want Gizmo
	}
	for owner := range slices.Values([]client.Object{&api.Gadget{}}) {
		_ = ctrl.SetControllerReference(owner, &corev1.Pod{}, nil) // want Gadget
	}
}

func together() (metav1.Object, metav1.Object, *runtime.Scheme) { return &api.Widget{}, nil, nil }

const legacy = false

func Chosen(controls bool) {
	set := controllerutil.SetOwnerReference
	if controls {
		set = controllerutil.SetControllerReference
	}
	_ = set(&api.Widget{}, &corev1.Pod{}, nil)  // want Widget
	_ = ctrl.SetControllerReference(together()) // want unresolved-owner
	if legacy {
		_ = ctrl.SetControllerReference(&api.Gadget{}, &corev1.Pod{}, nil)
	}
	owners := map[string]client.Object{"widget": &api.Widget{}, "gadget": &api.Gadget{}}
	_ = ctrl.SetControllerReference(owners["gadget"], &corev1.Pod{}, nil) // want Gadget
}

func Upgraded(w *api.Widget, pod *corev1.Pod) {
	_ = controllerutil.SetOwnerReference(w, pod, nil) // want Widget
	first := &pod.OwnerReferences[0]
	first.Controller, first.BlockOwnerDeletion = new(true), new(true)
}

func NotUpgraded(w *api.Widget, pod *corev1.Pod) {
	_ = controllerutil.SetOwnerReference(w, pod, nil)
	copied := pod.OwnerReferences[0]
	copied.BlockOwnerDeletion = new(true)
}

type holder struct{ owner, optional client.Object }

func Aliased() {
	var h holder
	place := &h.owner
	*place = &api.Widget{}
	_ = ctrl.SetControllerReference(h.owner, &corev1.Pod{}, nil) // want Widget
	if h.optional != nil {
		_ = ctrl.SetControllerReference(h.optional, &corev1.Pod{}, nil)
	}
}

type wireReference struct {
	APIVersion         string `json:"apiVersion"`
	Kind               string `json:"kind"`
	BlockOwnerDeletion bool   `json:"blockOwnerDeletion"`
}

var _ = wireReference{APIVersion: "v1", Kind: "Node", BlockOwnerDeletion: true} // want /Node

func Unversioned(pod *corev1.Pod) {
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: "Node", BlockOwnerDeletion: new(true)}} // want empty-owner-kind
}

func Replicated(ctx context.Context, c client.Client) {
	original := &corev1.Secret{}
	_ = c.Get(ctx, client.ObjectKey{}, original)
	replica := original.DeepCopy()
	replica.Namespace = "other"
	_ = c.Create(ctx, replica) // want unresolved-owner
}

func ReplicatedBare(ctx context.Context, c client.Client) {
	original := &corev1.Secret{}
	_ = c.Get(ctx, client.ObjectKey{}, original)
	replica := &corev1.Secret{Data: original.DeepCopy().Data}
	replica.Namespace = "other"
	_ = c.Create(ctx, replica)
}

type defaulter struct{}

var _ = defaulter{}

func (defaulter) Default(_ context.Context, object client.Object) error {
	return ctrl.SetControllerReference(object, &corev1.Pod{}, nil) // want unresolved-owner
}

func LostFlag(pod *corev1.Pod) {
	flags := map[string]*bool{}
	alias := flags
	alias["block"] = new(true)
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", BlockOwnerDeletion: flags["block"]}} // want /Node
}
