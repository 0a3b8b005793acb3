// Package install finds the ways in which a project ships RBAC objects, renders
// each, and works out which roles each service account holds in it.
package install

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// The kinds of role.
const (
	KindRole        = "Role"
	KindClusterRole = "ClusterRole"
)

// Install is a set of objects that reach a cluster together.
type Install struct {
	Objects

	// Name is the folder that a tool renders, or the first of the loose files.
	Name string
	// Loose is set for files that are applied as they are written. Nothing says that they go together.
	Loose bool
	// Variants are all the renderings of a source that takes values, this one included.
	Variants []*Install
	// Values says how this variant differs from the defaults, as in "rbac.namespaced=true".
	Values string
	// Patches are the files that may replace a role's rules, innermost first.
	Patches []string
	// Incomplete says why the objects may not be all that the install holds.
	Incomplete *model.Step
	// Render returns the objects as they are in an edited project, roles in the same order.
	// It is nil for loose files, and for what cannot be edited.
	Render func(*project.Project) (Objects, error)
	// Contains, unless nil, reports whether a path is part of the install's source.
	Contains func(name string) bool

	// unpatched is set for a kustomization that builds only without its patches.
	unpatched bool
	// neighbours are all the installs of the project.
	neighbours []*Install
	// unjoinedBindings are the bindings of the project that belong to no install.
	unjoinedBindings []*Binding
}

// Objects are the parts of an install that decide who may do what.
type Objects struct {
	Roles     []*Role
	Bindings  []*Binding
	Workloads []*Workload
}

// Add adds the objects of another file or document.
func (o *Objects) Add(other Objects) {
	o.Roles = append(o.Roles, other.Roles...)
	o.Bindings = append(o.Bindings, other.Bindings...)
	o.Workloads = append(o.Workloads, other.Workloads...)
}

// grants reports whether the objects give an account something of their own accord, and so can make an install.
func (o Objects) grants() bool {
	return len(o.Roles) > 0 || slices.ContainsFunc(o.Bindings, func(b *Binding) bool {
		name := b.RoleRef.Name
		return b.grantsBuiltin() && (name == rbacrule.ClusterAdmin || len(o.Workloads) > 0 && slices.Contains(rbacrule.AggregatedRoles, name))
	})
}

func (o Objects) eachPosition(visit func(*model.Position)) {
	for _, role := range o.Roles {
		visit(&role.Position)
	}
	for _, binding := range o.Bindings {
		visit(&binding.Position)
	}
	for _, workload := range o.Workloads {
		visit(&workload.Position)
	}
}

func (o Objects) isEmpty() bool { return len(o.Roles)+len(o.Bindings)+len(o.Workloads) == 0 }

// Source is where an object is written.
type Source struct {
	Position model.Position
	// Format is the reader that found the object.
	Format Reader
	// ReadOnly says why the object is not edited. It is empty for one that can be.
	ReadOnly string
	// Forceable is set if a read-only role is edited all the same when the user names it.
	Forceable bool
	// Document and Path lead to a role's rules.
	Document int
	Path     []string
	// Indent is the number of spaces before the dash of a rule.
	Indent int
}

// Role is a Role, a ClusterRole, or an entry of a ClusterServiceVersion's permissions.
type Role struct {
	Source

	Kind, Name, Namespace string
	Rules                 []rbacv1.PolicyRule

	// Builtin is set for a role of Kubernetes itself.
	Builtin bool
	// Generated is set, after the search, for a role that controller-gen writes.
	Generated bool

	// declared is where a chart starts the role, which may be in a named template.
	declared model.Position
	labels   labels.Set
	// members select the ClusterRoles whose rules replace this one's own.
	members []labels.Selector
}

// Model names the role for a report.
func (r *Role) Model() model.Role {
	return model.Role{Position: r.Position, Kind: r.Kind, Name: r.Name, Namespace: r.Namespace}
}

// InCSV reports whether the role is part of a ClusterServiceVersion.
func (r *Role) InCSV() bool { return slices.Contains(r.Path, "install") }

// Binding is a RoleBinding or a ClusterRoleBinding.
type Binding struct {
	Source

	ClusterWide bool
	Namespace   string
	RoleRef     rbacv1.RoleRef
	Subjects    []rbacv1.Subject

	// lifted is set for the permissions of a CSV that OLM grants in every namespace.
	lifted bool
}

// Workload is anything that starts pods.
type Workload struct {
	Position        model.Position
	Name, Namespace string
	Account         string
	Containers      []Container
	// Finite is set if its pods run once, as a Job's do.
	Finite bool
	// Borrowed is set if the install does not ship the workload, and only grants something to its account.
	Borrowed bool
	// ImplicitRules are those that the installer grants to the workload's account without a manifest.
	ImplicitRules []rbacrule.RuleSet
}

// SameButForRules reports whether two renderings have the same roles and bindings, whatever their rules.
func (o Objects) SameButForRules(other Objects) bool {
	return slices.EqualFunc(o.Roles, other.Roles, func(a, b *Role) bool {
		return a.Kind == b.Kind && a.Name == b.Name && a.Namespace == b.Namespace && len(a.members) == len(b.members)
	}) && slices.EqualFunc(o.Bindings, other.Bindings, func(a, b *Binding) bool {
		return a.ClusterWide == b.ClusterWide && a.Namespace == b.Namespace && a.RoleRef == b.RoleRef &&
			slices.Equal(a.Subjects, b.Subjects)
	})
}
