package kubeapi

import (
	"cmp"
	"go/types"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"

	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

var resourceMarker = markers.Must(markers.MakeDefinition("kubebuilder:resource", markers.DescribesType, crdmarkers.Resource{}))

// Declared returns what a type's declaration says about its kind. The platform's own kinds are known without it.
func (a *Analysis) Declared(named *types.Named) (model.DeclaredKind, bool) {
	gvk, registered := a.TypeKind(named)
	decl := a.Universe.DeclOf(named.Obj())
	if !registered || decl == nil || decl.Package().Platform() || strings.HasSuffix(named.Obj().Name(), "ApplyConfiguration") {
		return model.DeclaredKind{}, false
	}
	kind := model.DeclaredKind{Kind: WithoutHoles(gvk), Position: decl.Position()}
	scope := func(cluster bool) {
		if cluster {
			kind.Scope = model.ClusterScoped
		} else if kind.Scope != model.ClusterScoped {
			kind.Scope = model.Namespaced
		}
	}
	for line := range strings.Lines(decl.Comments()) {
		marker := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "//"))
		switch plural, isPlural := strings.CutPrefix(marker, "+resourceName="); {
		case isPlural:
			kind.Plural = plural
		case strings.HasPrefix(marker, "+"+resourceMarker.Name):
			// What controller-gen would refuse says nothing.
			parsed, _ := resourceMarker.Parse(marker)
			resource, _ := parsed.(crdmarkers.Resource)
			kind.Plural = cmp.Or(resource.Path, kind.Plural)
			scope(resource.Scope == "Cluster")
		case strings.HasPrefix(marker, "+genclient"), strings.HasPrefix(marker, "+kubebuilder:object:root"):
			scope(marker == "+genclient:nonNamespaced")
		}
	}
	return kind, true
}

// WithoutHoles drops a version that is not known.
func WithoutHoles(gvk schema.GroupVersionKind) schema.GroupVersionKind {
	if strings.Contains(gvk.Version, flow.Hole) {
		gvk.Version = ""
	}
	return gvk
}
