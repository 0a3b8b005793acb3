package literals

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/utils/pointer"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"example.com/idioms/api"
)

const apiVersion = api.Group + "/v1"

func flag(value bool) *bool { return &value }

func Flags() *corev1.Pod {
	yes, no := true, false
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{
		{APIVersion: apiVersion, Kind: "Widget", BlockOwnerDeletion: ptr.To(true)},       // want Widget
		{APIVersion: apiVersion, Kind: "Gadget", BlockOwnerDeletion: pointer.Bool(true)}, // want Gadget
		{APIVersion: apiVersion, Kind: "Gizmo", BlockOwnerDeletion: &yes},                // want Gizmo
		{APIVersion: "v1", Kind: "Pod", BlockOwnerDeletion: new(true)},                   // want /Pod
		{APIVersion: "v1", Kind: "Node", BlockOwnerDeletion: flag(true)},                 // want /Node
		{APIVersion: "v1", Kind: "Service", BlockOwnerDeletion: &[]bool{true}[0]},        // want /Service
		{APIVersion: "v1", Kind: "Secret", BlockOwnerDeletion: flag(false)},
		{APIVersion: "v1", Kind: "Secret", BlockOwnerDeletion: &no},
		{APIVersion: "v1", Kind: "Secret", BlockOwnerDeletion: new(bool)},
		{APIVersion: "v1", Kind: "Secret", Controller: &yes},
	}}}
}

type settings struct{ kind schema.GroupVersionKind }

var configured = settings{kind: schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}}

func Kinds(w *api.Widget, g *api.Gadget, s *runtime.Scheme, pod *corev1.Pod) {
	gvk, _ := apiutil.GVKForObject(g, s)
	pod.SetOwnerReferences([]metav1.OwnerReference{
		*metav1.NewControllerRef(w, api.WidgetKind),                                                                       // want Widget
		*metav1.NewControllerRef(w, configured.kind),                                                                      // want batch/Job
		*metav1.NewControllerRef(g, gvk),                                                                                  // want Gadget
		*metav1.NewControllerRef(g, g.GroupVersionKind()),                                                                 // want Gadget
		*metav1.NewControllerRef(w, w.GetObjectKind().GroupVersionKind()),                                                 // want Widget
		*metav1.NewControllerRef(w, schema.FromAPIVersionAndKind("apps/v1", "StatefulSet")),                               // want apps/StatefulSet
		{APIVersion: fmt.Sprintf("%s/%s", api.Group, os.Getenv("VERSION")), Kind: "Gizmo", BlockOwnerDeletion: new(true)}, // want Gizmo
		{APIVersion: api.GroupVersion.String(), Kind: reflect.TypeOf(g).Elem().Name(), BlockOwnerDeletion: new(true)},     // want Gadget
		{APIVersion: w.APIVersion, Kind: w.Kind, BlockOwnerDeletion: &w.Spec.Block},                                       // want Widget
	})
}

func ByValue(t metav1.TypeMeta, block bool) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: t.APIVersion, Kind: t.Kind, BlockOwnerDeletion: &block}} // want Widget
}

func byParts(apiVersion, kind string) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, BlockOwnerDeletion: new(true)} // want apps/Deployment apps/DaemonSet batch/Job
}

func Correlated(w *api.Widget, g *api.Gadget, pod *corev1.Pod) {
	pod.OwnerReferences = ByValue(w.TypeMeta, true)
	pod.OwnerReferences = ByValue(g.TypeMeta, false)
	pod.OwnerReferences = append(pod.OwnerReferences, byParts("apps/v1", "Deployment"), byParts("batch/v1", "Job"), byParts("apps/v1", "DaemonSet"))
}

func attachParts(pod *corev1.Pod, apiVersion, kind string, block bool) {
	ref := metav1.OwnerReference{APIVersion: apiVersion, Kind: kind} // want apps/Deployment batch/Job
	if block {
		ref.BlockOwnerDeletion = &block
	}
	pod.OwnerReferences = append(pod.OwnerReferences, ref)
}

func Parts(pod *corev1.Pod) {
	attachParts(pod, "apps/v1", "Deployment", true)
	attachParts(pod, "batch/v1", "Job", true)
	attachParts(pod, "apps/v1", "StatefulSet", false)
}

func Assigned(w *api.Widget, pod *corev1.Pod) {
	cleared := metav1.NewControllerRef(w, api.WidgetKind)
	cleared.BlockOwnerDeletion = ptr.To(false)
	var built metav1.OwnerReference // want Gadget
	built.APIVersion, built.Kind = apiVersion, "Gadget"
	built.BlockOwnerDeletion = ptr.To(true)
	pod.OwnerReferences = []metav1.OwnerReference{*cleared, built}
}

func relax(ref *metav1.OwnerReference) { ref.BlockOwnerDeletion = nil }

func Relaxed(w *api.Widget, pod *corev1.Pod) {
	ref := metav1.NewControllerRef(w, api.WidgetKind)
	relax(ref)
	pod.OwnerReferences = []metav1.OwnerReference{*ref}
}

func Applied() {
	applycorev1.Pod("name", "namespace").WithOwnerReferences(
		applymetav1.OwnerReference().WithAPIVersion(apiVersion).WithKind("Widget").WithBlockOwnerDeletion(true), // want Widget
		applymetav1.OwnerReference().WithAPIVersion(apiVersion).WithKind("Gadget").WithController(true),
	)
	stepwise := applymetav1.OwnerReference() // want Gizmo
	stepwise.WithAPIVersion(apiVersion).WithKind("Gizmo")
	stepwise.WithBlockOwnerDeletion(true)
	applycorev1.Pod("name", "namespace").WithOwnerReferences(stepwise)
}

func Serialised(w *api.Widget) {
	_, _ = json.Marshal(metav1.NewControllerRef(w, api.WidgetKind)) // want Widget
	cleared := metav1.NewControllerRef(w, api.WidgetKind)
	cleared.BlockOwnerDeletion = nil
	_, _ = json.Marshal(cleared)
	_, _ = json.Marshal(map[string]any{"apiVersion": "v1", "kind": "Node", "blockOwnerDeletion": true}) // want /Node
	_, _ = json.Marshal(map[string]any{"apiVersion": "v1", "kind": "Node", "blockOwnerDeletion": false})
	_ = fmt.Sprintf(`{"ownerReferences":[{"apiVersion":"%s","kind":%q,"name":"%s","blockOwnerDeletion":true}]}`, api.GroupVersion, "Gadget", w.Name) // want Gadget
	_ = fmt.Sprintf(`{"ownerReferences":[{"apiVersion":"v1","kind":"Pod","blockOwnerDeletion":%t}]}`, false)
	_ = "ownerReferences:\n- apiVersion: {{.Version}}\n  kind: {{.Kind}}\n  blockOwnerDeletion: true" // want unresolved-owner
}

// lookup names an owner without ever being sent.
func lookup() *metav1.OwnerReference {
	return &metav1.OwnerReference{Kind: "Widget", BlockOwnerDeletion: new(true)}
}
