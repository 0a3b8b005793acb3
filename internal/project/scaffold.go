package project

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// ScaffoldFile is where kubebuilder and operator-sdk record what they have scaffolded.
const ScaffoldFile = "PROJECT"

// Scaffold is what a PROJECT file of any version says.
type Scaffold struct {
	Name      string
	Resources []Resource
	// Plugins are the keys of the plugins that have settings, such as helm.kubebuilder.io/v2-alpha.
	Plugins []string
}

// Resource is a kind that the project has an API or a controller for.
type Resource struct {
	Kind schema.GroupKind
	// Plural is written only where it is not the default.
	Plural string
	Scope  model.Scope
	// Own is set if the project defines the kind, External if it says that another project does.
	Own, External bool
}

// Scaffold returns the project's PROJECT file, which is empty if there is none.
func (p *Project) Scaffold() (Scaffold, error) { return p.scaffold() }

// ReadScaffold reads a PROJECT file, such as that of an operator in a subfolder.
func (p *Project) ReadScaffold(name string) (Scaffold, error) {
	// Where file names ignore case, a folder named project exists too, but is not listed.
	if files, err := p.Files(); err != nil || !slices.Contains(files, name) {
		return Scaffold{}, err
	}
	data, err := p.ReadFile(name)
	if err != nil {
		return Scaffold{}, err
	}
	var file struct {
		Version, Domain string
		Name            string `yaml:"projectName"`
		Plugins         yaml.Node
		Resources       []struct {
			Group, Domain, Kind, Plural string
			External                    bool
			API                         *struct{ Namespaced bool }
		}
	}
	if err := yaml.Unmarshal(data, &file); err != nil {
		return Scaffold{}, &model.InputError{Position: model.Position{File: name}, Cause: err}
	}
	scaffold := Scaffold{Name: file.Name}
	for pair := range slices.Chunk(file.Plugins.Content, 2) {
		scaffold.Plugins = append(scaffold.Plugins, pair[0].Value)
	}
	for _, entry := range file.Resources {
		resource := Resource{Plural: entry.Plural, Own: entry.API != nil, External: entry.External}
		switch {
		case file.Version != "3":
			// Earlier versions list only the project's own kinds, under one domain.
			entry.Domain, resource.Own = file.Domain, true
		case resource.Own && entry.API.Namespaced:
			resource.Scope = model.Namespaced
		case resource.Own:
			resource.Scope = model.ClusterScoped
		}
		resource.Kind.Kind = entry.Kind
		if group := strings.Trim(entry.Group+"."+entry.Domain, "."); group != "core" {
			resource.Kind.Group = group
		}
		scaffold.Resources = append(scaffold.Resources, resource)
	}
	return scaffold, nil
}
