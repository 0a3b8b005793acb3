package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/scheme"
)

const Group = "example.com"

var (
	GroupVersion  = schema.GroupVersion{Group: Group, Version: "v1"}
	SchemeBuilder = &scheme.Builder{GroupVersion: GroupVersion}
	WidgetKind    = GroupVersion.WithKind("Widget")
)

func init() { SchemeBuilder.Register(&Widget{}, &Gadget{}, &Gizmo{}) }

type Target struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Block      bool   `json:"block"`
}

type Widget struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	Spec Target `json:"spec"`
}

type Gadget struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}

// +kubebuilder:resource:scope=Cluster,path=gizmata

// Gizmo has an irregular plural.
type Gizmo struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}

func (w *Widget) DeepCopyObject() runtime.Object { return w }
func (g *Gadget) DeepCopyObject() runtime.Object { return g }
func (g *Gizmo) DeepCopyObject() runtime.Object  { return g }

func (w *Widget) OwnerKind() schema.GroupVersionKind { return WidgetKind }
func (g *Gadget) OwnerKind() schema.GroupVersionKind { return GroupVersion.WithKind("Gadget") }
