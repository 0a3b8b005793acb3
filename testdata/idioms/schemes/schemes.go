package schemes

import (
	"example.org/library/apis"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"

	"example.com/idioms/api"
	marked "example.com/idioms/schemes/v3"
)

type internalName struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}

func (n *internalName) DeepCopyObject() runtime.Object { return n }

type Stamped struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}

type Stray struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}

func Decode() *Stamped {
	var decoded Stamped
	decoded.TypeMeta.APIVersion = "stamped.example.com/v1"
	return &decoded
}

func Own(s *runtime.Scheme, pod *corev1.Pod, stamped *Stamped, stray *Stray) {
	s.AddKnownTypeWithName(schema.GroupVersionKind{Group: "named.example.com", Version: "v1", Kind: "Renamed"}, &internalName{})
	_ = ctrl.SetControllerReference(&internalName{}, pod, s)         // want named.example.com/Renamed
	_ = ctrl.SetControllerReference(&apis.Octopus{}, pod, s)         // want foreign.example.org/Octopus
	_ = ctrl.SetControllerReference(&marked.Thing{}, pod, s)         // want marked.example.com/Thing
	_ = ctrl.SetControllerReference(&networkingv1.Ingress{}, pod, s) // want networking.k8s.io/Ingress
	_ = ctrl.SetControllerReference(&corev1.Node{}, pod, s)          // want /Node
	_ = ctrl.SetControllerReference(&api.Gizmo{}, pod, s)            // want Gizmo
	_ = ctrl.SetControllerReference(stamped, pod, s)                 // want stamped.example.com/Stamped
	_ = ctrl.SetControllerReference(&marked.View{}, pod, s)          // want unresolved-owner
	_ = ctrl.SetControllerReference(&Stray{}, pod, s)                // want unresolved-owner
}
