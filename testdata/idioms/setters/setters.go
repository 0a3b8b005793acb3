package setters

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	util "sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"example.com/idioms/api"
)

func SetControllerReference(owner, dependent metav1.Object, s *runtime.Scheme) error { return nil }

func Direct(w *api.Widget, pod *corev1.Pod, s *runtime.Scheme) {
	_ = util.SetControllerReference(w, pod, s) // want Widget
	_ = ctrl.SetControllerReference(w, pod, s) // want Widget
	_ = SetControllerReference(w, pod, s)
	_ = util.SetOwnerReference(w, pod, s)
	_ = util.SetOwnerReference(w, pod, s, util.WithBlockOwnerDeletion(true)) // want Widget
	_ = util.SetControllerReference(w, pod, s, util.WithBlockOwnerDeletion(false))
	_ = util.SetOwnerReference(w, pod, s, util.WithBlockOwnerDeletion(true), util.WithBlockOwnerDeletion(false))
	_ = util.SetControllerReference(w, pod, s, func(ref *metav1.OwnerReference) { ref.BlockOwnerDeletion = ptr.To(false) })
	_ = util.SetControllerReference(w, pod, s, func(ref *metav1.OwnerReference) { ref.Name = "other" }) // want Widget
}

func withOptions(owner metav1.Object, options ...util.OwnerReferenceOption) {
	_ = util.SetControllerReference(owner, &corev1.Pod{}, nil, options...) // want Widget
}

func Options() {
	withOptions(&api.Widget{})
	withOptions(&api.Gadget{}, util.WithBlockOwnerDeletion(false))
}

type injected struct {
	own func(owner, dependent metav1.Object, s *runtime.Scheme, options ...util.OwnerReferenceOption) error
}

func NewInjected() *injected { return &injected{own: util.SetControllerReference} }

func (i *injected) Run(g *api.Gadget) {
	_ = i.own(g, &corev1.Pod{}, nil) // want Gadget
}

func ClearedAfterwards(w *api.Widget, pod *corev1.Pod) {
	_ = ctrl.SetControllerReference(w, pod, nil)
	for i := range pod.ObjectMeta.OwnerReferences {
		pod.ObjectMeta.OwnerReferences[i].BlockOwnerDeletion = ptr.To(false)
	}
}

func ClearedSometimes(w *api.Widget, pod *corev1.Pod) {
	_ = ctrl.SetControllerReference(w, pod, nil) // want Widget
	if w.Spec.Block {
		for i := range pod.OwnerReferences {
			pod.OwnerReferences[i].BlockOwnerDeletion = ptr.To(false)
		}
	}
}

func unblock(object metav1.Object) {
	refs := object.GetOwnerReferences()
	for i := range refs {
		refs[i].BlockOwnerDeletion = ptr.To(false)
	}
	object.SetOwnerReferences(refs)
}

func ClearedByHelper(w *api.Widget) {
	pod := &corev1.Pod{}
	_ = ctrl.SetControllerReference(w, pod, nil)
	unblock(pod)
}

func SetAfterwards(w *api.Widget) {
	pod := &corev1.Pod{}
	_ = util.SetOwnerReference(w, pod, nil) // want Widget
	pod.OwnerReferences[0].BlockOwnerDeletion = ptr.To(true)
}
