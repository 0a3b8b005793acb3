package frameworks

import (
	"context"

	"example.org/library/meta"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/idioms/api"
)

func Own(w *api.Widget, g *api.Gadget) {
	pod := &corev1.Pod{}
	pod.OwnerReferences = []metav1.OwnerReference{*meta.ControllerRef(w)} // want Widget
	meta.Add(pod, meta.Controlling(meta.LinkTo(g, g.OwnerKind())))        // want Gadget
	meta.Add(pod, meta.Plain(meta.LinkTo(g, api.GroupVersion.WithKind("Gizmo"))))
	_ = meta.Expose(context.TODO(), nil, &appsv1.DaemonSet{}) // want apps/DaemonSet
}
