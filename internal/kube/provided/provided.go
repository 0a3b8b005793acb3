// Package provided tells which kinds from outside Kubernetes a project may count on.
package provided

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Kinds answers from the project's files, which it reads at the first question.
type Kinds struct {
	required func() []schema.GroupKind
	embedded func() [][]byte
}

// In returns the answers for a project.
func In(p *project.Project) *Kinds {
	return &Kinds{
		required: sync.OnceValue(func() []schema.GroupKind { return requiredKinds(p) }),
		embedded: sync.OnceValue(func() [][]byte { return goFilesWithCRDs(p) }),
	}
}

// Required reports whether the project declares that the kind is installed before it:
// in a ClusterServiceVersion, in a bundle's metadata, or as external in PROJECT.
func (k *Kinds) Required(kind schema.GroupKind) bool {
	return slices.Contains(k.required(), kind)
}

// Embedded reports whether Go source holds the kind's CRD as text, for a program to install.
func (k *Kinds) Embedded(kind schema.GroupKind) bool {
	return slices.ContainsFunc(k.embedded(), func(source []byte) bool {
		return bytes.Contains(source, []byte("group: "+kind.Group)) && bytes.Contains(source, []byte("kind: "+kind.Kind))
	})
}

func goFilesWithCRDs(p *project.Project) [][]byte {
	var sources [][]byte
	for _, data := range p.Contents(func(name string) bool { return path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") }) {
		if bytes.Contains(data, []byte("kind: CustomResourceDefinition")) {
			sources = append(sources, data)
		}
	}
	return sources
}

var bundleFile = regexp.MustCompile(`(?i)((clusterserviceversion|csv)[^/]*|(^|/)(dependencies|properties))\.ya?ml$`)

// requiredKinds takes a file that is broken, or is a template, to declare nothing.
func requiredKinds(p *project.Project) []schema.GroupKind {
	var kinds []schema.GroupKind
	for name := range p.Contents(func(name string) bool { return path.Base(name) == project.ScaffoldFile }) {
		scaffold, _ := p.ReadScaffold(name)
		for _, resource := range scaffold.Resources {
			if resource.External {
				kinds = append(kinds, resource.Kind)
			}
		}
	}
	for name, data := range p.Contents(bundleFile.MatchString) {
		roots, _ := yamldoc.Roots(name, data)
		for _, root := range roots {
			kinds = append(kinds, requiredByBundle(root)...)
		}
	}
	return kinds
}

// requiredByBundle reads a ClusterServiceVersion, or a bundle's metadata.
func requiredByBundle(root *yaml.Node) (kinds []schema.GroupKind) {
	apis := slices.Concat(yamldoc.Items(root, "spec", "apiservicedefinitions", "required"), yamldoc.Items(root, "spec", "nativeAPIs"))
	for list, entryType := range map[string]string{"dependencies": "olm.gvk", "properties": "olm.gvk.required"} {
		for _, entry := range yamldoc.Items(root, list) {
			if yamldoc.Text(entry, "type") == entryType {
				apis = append(apis, yamldoc.Lookup(entry, "value"))
			}
		}
	}
	for _, api := range apis {
		kinds = append(kinds, schema.GroupKind{Group: yamldoc.Text(api, "group"), Kind: yamldoc.Text(api, "kind")})
	}
	for _, crd := range yamldoc.Items(root, "spec", "customresourcedefinitions", "required") {
		group := schema.ParseGroupResource(yamldoc.Text(crd, "name")).Group
		kinds = append(kinds, schema.GroupKind{Group: group, Kind: yamldoc.Text(crd, "kind")})
	}
	return kinds
}
