package manifests

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/checks/preflight/applyorder"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
)

// sent is an object with its place in the whole install.
type sent struct {
	yamldoc.Document
	step, order int
}

// definition is a CRD, or an APIService, which defines every kind of one group and version.
type definition struct {
	sent
	kinds.CRD
}

// contents is an install, with the first object that brings each namespace and kind.
type contents struct {
	objects    []sent
	namespaces map[string]sent
	crds       map[schema.GroupKind]definition
	aggregated map[schema.GroupVersion]definition
}

func index(steps []applyorder.Step) contents {
	c := contents{namespaces: map[string]sent{}, crds: map[schema.GroupKind]definition{}, aggregated: map[schema.GroupVersion]definition{}}
	for number, step := range steps {
		for _, document := range step {
			c.objects = append(c.objects, sent{Document: document, step: number, order: len(c.objects)})
		}
	}
	for _, object := range slices.Backward(c.objects) {
		switch crd := kinds.ReadCRD(yamldoc.Lookup(object.Node, "spec")); object.GroupVersionKind().GroupKind().String() {
		case "Namespace", "Project.project.openshift.io":
			c.namespaces[object.Name] = object
		case "CustomResourceDefinition.apiextensions.k8s.io":
			c.crds[crd.Kind] = definition{object, crd}
		case "APIService.apiregistration.k8s.io":
			c.aggregated[crd.Kind.WithVersion(cmp.Or(crd.Versions...)).GroupVersion()] = definition{object, kinds.CRD{Versions: crd.Versions}}
		}
	}
	delete(c.namespaces, "")
	return c
}

func (c *contents) definitionOf(kind schema.GroupVersionKind) (definition, bool) {
	if crd, ok := c.crds[kind.GroupKind()]; ok {
		return crd, true
	}
	service, ok := c.aggregated[kind.GroupVersion()]
	return service, ok
}

// CustomKinds returns the kinds whose CRD an install ships.
func CustomKinds(steps []applyorder.Step) []schema.GroupKind {
	return slices.Collect(maps.Keys(index(steps).crds))
}
