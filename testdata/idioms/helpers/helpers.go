package helpers

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"example.com/idioms/api"
)

func inner(owner metav1.Object) {
	if owner != nil {
		_ = ctrl.SetControllerReference(owner, &corev1.Pod{}, nil) // want Widget apps/Deployment
	}
}

func outer(owner client.Object, again bool) {
	inner(owner)
	if again {
		around(owner)
	}
}

func around(owner client.Object) { outer(owner, false) }

func Wrappers() {
	outer(&api.Widget{}, true)
	around(&appsv1.Deployment{})
	inner(nil)
}

func uncalled(owner metav1.Object) { _ = ctrl.SetControllerReference(owner, &corev1.Pod{}, nil) }

func either(owner metav1.Object, controls bool) {
	if controls {
		_ = ctrl.SetControllerReference(owner, &corev1.Pod{}, nil) // want Gadget
	} else {
		_ = controllerutil.SetOwnerReference(owner, &corev1.Pod{}, nil)
	}
}

func Either() {
	either(&api.Gadget{}, true)
	either(&api.Widget{}, false)
}

type builder struct{ owner client.Object }

func newBuilder(owner client.Object) *builder { return &builder{owner: owner} }

func (b *builder) owned() {
	_ = ctrl.SetControllerReference(b.owner, &corev1.Pod{}, nil) // want Widget
}

func (b *builder) named() string { return b.owner.GetName() }

func Builders() {
	newBuilder(&api.Widget{}).owned()
	newBuilder(&api.Gadget{}).named()
}

type reconciler struct {
	client.Client
	parent   metav1.Object
	newOwner func() client.Object
}

func (r *reconciler) adoptParent(parent metav1.Object) { r.parent = parent }

func Setup() ctrl.Result {
	r := &reconciler{newOwner: func() client.Object { return &api.Gizmo{} }}
	r.adoptParent(&corev1.Namespace{})
	_ = ctrl.NewControllerManagedBy(nil).Complete(r)
	return ctrl.Result{}
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	owner := r.newOwner()
	if err := r.Get(ctx, request.NamespacedName, owner); err != nil {
		return ctrl.Result{}, err
	}
	_ = ctrl.SetControllerReference(r.parent, &corev1.Pod{}, nil)                // want /Namespace
	return ctrl.Result{}, ctrl.SetControllerReference(owner, &corev1.Pod{}, nil) // want Gizmo
}

type adapter interface{ Object() client.Object }

type widgetAdapter api.Widget

func (w *widgetAdapter) Object() client.Object { return (*api.Widget)(w) }

type gadgetAdapter struct{ gadget api.Gadget }

func (g *gadgetAdapter) Object() client.Object { return &g.gadget }

type idleAdapter struct{}

func (idleAdapter) Object() client.Object { return &corev1.Secret{} }

var adapters = map[string]adapter{}

func init() {
	adapters["widget"] = &widgetAdapter{}
	register("gadget", &gadgetAdapter{})
}

func register(name string, a adapter) { adapters[name] = a }

func Registry() {
	for _, a := range adapters {
		_ = ctrl.SetControllerReference(a.Object(), &corev1.Pod{}, nil) // want Widget Gadget
	}
}

func each(visit func(metav1.Object), owners ...metav1.Object) {
	for _, owner := range owners {
		visit(owner)
	}
}

func Closures() {
	each(func(owner metav1.Object) {
		_ = ctrl.SetControllerReference(owner, &corev1.Pod{}, nil) // want Widget Gizmo
	}, &api.Widget{}, &api.Gizmo{})
}

func switched(object client.Object) {
	switch typed := object.(type) {
	case *api.Widget:
		_ = ctrl.SetControllerReference(typed, &corev1.Pod{}, nil) // want Widget
	case *api.Gizmo:
		_ = ctrl.SetControllerReference(typed, &corev1.Pod{}, nil)
	default:
		_ = ctrl.SetControllerReference(typed, &corev1.Pod{}, nil) // want Gadget
	}
}

func kindBySwitch(object client.Object, pod *corev1.Pod) {
	var apiVersion, kind string
	switch object.(type) {
	case *appsv1.Deployment:
		apiVersion, kind = "apps/v1", "Deployment"
	case *corev1.Node:
		apiVersion, kind = "v1", "Node"
	case *corev1.Secret:
		apiVersion, kind = "v1", "Secret"
	}
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, BlockOwnerDeletion: new(true)}} // want apps/Deployment /Node
}

func Switches() {
	switched(&api.Widget{})
	switched(&api.Gadget{})
	kindBySwitch(&appsv1.Deployment{}, nil)
	kindBySwitch(&corev1.Node{}, nil)
}

func Reassigned() {
	var owner metav1.Object = &api.Gadget{}
	_ = owner.GetName()
	owner = &api.Widget{}
	_ = ctrl.SetControllerReference(owner, &corev1.Pod{}, nil) // want Widget
	owner = &api.Gizmo{}
}

func pick() (owner metav1.Object, err error) {
	owner = &api.Gadget{}
	return
}

func Queued() {
	queue := make(chan metav1.Object, 1)
	picked, _ := pick()
	queue <- picked
	_ = ctrl.SetControllerReference(<-queue, &corev1.Pod{}, nil) // want Gadget
}

type wrapper struct {
	*api.Widget
	note string
}

func (w wrapper) AsOwner() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: w.APIVersion, Kind: w.Kind, BlockOwnerDeletion: new(true)} // want Widget
}

var _ = wrapper{}.AsOwner()

type step interface{ run(owner metav1.Object) }

type owningStep struct{}

func (owningStep) run(owner metav1.Object) {
	_ = ctrl.SetControllerReference(owner, &corev1.Pod{}, nil) // want Gizmo
}

type loggingStep struct{}

func (loggingStep) run(metav1.Object) {}

func Steps() {
	var owning, logging step = owningStep{}, loggingStep{}
	owning.run(&api.Gizmo{})
	logging.run(&api.Widget{})
}

type option func(*options)

type options struct{ owner metav1.Object }

func withOwner(owner metav1.Object) option { return func(o *options) { o.owner = owner } }

func configure(list ...option) {
	var o options
	for _, apply := range list {
		apply(&o)
	}
	_ = ctrl.SetControllerReference(o.owner, &corev1.Pod{}, nil) // want Gadget
}

func FunctionalOptions() { configure(withOwner(&api.Gadget{})) }
