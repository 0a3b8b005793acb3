// Package kinds tells a kind's resource, scope and versions without a cluster.
package kinds

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/kube/served"

	"github.com/gobuffalo/flect"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// origin is a source of knowledge. The most trusted comes first.
type origin int

const (
	fromConfig origin = iota
	fromKubernetes
	fromCRD
	fromGo
	fromProjectFile
	fromOpenShift
	fromRelease
)

// statement is what one origin says about a kind. It may leave any field empty.
type statement struct {
	origin   origin
	plural   string
	scope    model.Scope
	versions []string
	position model.Position
	// own is set when the project defines the kind, and does not merely hold a copy.
	own bool
}

// Catalog holds what is known about kinds. Lookups may run concurrently, but
// not beside [Catalog.Declare] or [Catalog.Configure].
type Catalog struct {
	statements map[schema.GroupKind][]statement
	// Unread holds the files with a CRD that could not be read.
	Unread []*model.InputError
}

// Info is what is known about one kind.
type Info struct {
	Plural string
	Scope  model.Scope
	// DefaultPlural is set when nothing names the plural, and it is derived as controller-gen does.
	DefaultPlural bool
	// Known is set when anything at all declares the kind.
	Known bool
	// BuiltIn is set for a kind that Kubernetes serves or once served.
	BuiltIn bool
	// Shipped is set when the project holds a CRD of the kind.
	Shipped bool
	// Own is set when the project's Go types or its PROJECT file define the kind.
	Own bool
	// Versions are those of a built-in kind, past ones included, or those that the CRDs serve.
	Versions []string
	// Position is where the project names the plural, or else the kind.
	Position model.Position
}

// Resource returns the kind's resource in a group.
func (i Info) Resource(group string) schema.GroupResource {
	return schema.GroupResource{Group: group, Resource: i.Plural}
}

// New returns a catalog of the kinds of Kubernetes and OpenShift.
func New() *Catalog {
	c := &Catalog{statements: map[schema.GroupKind][]statement{}}
	for kind, api := range served.Catalog() {
		if api.Platform == served.Kubernetes {
			c.add(kind.GroupKind(), statement{origin: fromKubernetes, plural: api.Plural, scope: api.Scope, versions: []string{kind.Version}})
		} else if api.Scope != model.UnknownScope {
			c.add(kind.GroupKind(), statement{origin: fromOpenShift, plural: api.Plural, scope: api.Scope})
		}
	}
	return c
}

// Load returns [New] with the kinds of the project's CRDs and PROJECT file.
func Load(p *project.Project) (*Catalog, error) {
	scaffold, err := p.Scaffold()
	if err != nil {
		return nil, err
	}
	c, at := New(), model.Position{File: project.ScaffoldFile}
	for _, r := range scaffold.Resources {
		c.add(r.Kind, statement{origin: fromProjectFile, plural: r.Plural, scope: r.Scope, own: r.Own, position: at})
	}
	return c, c.addCRDs(p)
}

// Declare adds the kinds that Go source registers.
func (c *Catalog) Declare(declared []model.DeclaredKind) {
	for _, kind := range declared {
		own := kind.Position.File != "" && !kind.Position.External && !strings.HasPrefix(kind.Position.File, "vendor/")
		c.add(kind.Kind.GroupKind(), statement{origin: fromGo, plural: kind.Plural, scope: kind.Scope, position: kind.Position, own: own})
	}
}

// Configure adds a kind that the user describes, which overrides all else.
func (c *Catalog) Configure(kind model.DeclaredKind) {
	c.add(kind.Kind.GroupKind(), statement{origin: fromConfig, plural: kind.Plural, scope: kind.Scope, position: kind.Position})
}

func (c *Catalog) add(kind schema.GroupKind, said statement) {
	c.statements[kind] = append(c.statements[kind], said)
	slices.SortStableFunc(c.statements[kind], func(a, b statement) int { return cmp.Compare(a.origin, b.origin) })
}

// Lookup describes a kind, whatever its version. An unknown one gets the default plural.
func (c *Catalog) Lookup(kind schema.GroupVersionKind) Info {
	var info Info
	for _, said := range c.statements[kind.GroupKind()] {
		if info.Plural == "" && (said.plural != "" || !info.Known) {
			info.Plural, info.Position = said.plural, said.position
		}
		info.Scope = cmp.Or(info.Scope, said.scope)
		info.Known = true
		info.BuiltIn = info.BuiltIn || said.origin == fromKubernetes
		info.Shipped = info.Shipped || said.origin == fromCRD
		info.Own = info.Own || said.own
		info.Versions = append(info.Versions, said.versions...)
	}
	slices.Sort(info.Versions)
	info.Versions = slices.Compact(info.Versions)
	if info.Plural == "" {
		info.Plural, info.DefaultPlural = strings.ToLower(flect.Pluralize(kind.Kind)), true
	}
	return info
}

// Kinds lists every known kind, by group and name.
func (c *Catalog) Kinds() []schema.GroupKind {
	return slices.SortedFunc(maps.Keys(c.statements), func(a, b schema.GroupKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
}

// KnowsAllOf reports whether a kind that the catalog lacks in this group can be
// taken not to exist: the group is built in, no CRD could have its name, or the
// project both defines it and ships its CRDs.
func (c *Catalog) KnowsAllOf(group string) bool {
	if !strings.Contains(group, ".") || served.PlatformOf(group) == served.Kubernetes {
		return true
	}
	return slices.ContainsFunc(c.Kinds(), func(kind schema.GroupKind) bool {
		info := c.Lookup(kind.WithVersion(""))
		return kind.Group == group && info.Own && info.Shipped
	})
}
