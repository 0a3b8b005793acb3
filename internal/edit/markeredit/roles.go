package markeredit

import (
	"cmp"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// rolesFor returns the roles whose markers must grant an addition, or what keeps it from choosing.
func (p *planner) rolesFor(addition Addition, evidence model.Evidence) (chosen []controllergen.Role, obstacle string) {
	roles, need, written := p.generator.Roles(), addition.Need, addition.Role
	if len(roles) == 0 {
		return p.firstRole(evidence)
	}
	if addition.IsGenerated {
		if exact := filter(roles, func(role controllergen.Role) bool {
			return role.MayBeWrittenAs(written) && role.Namespace == written.Namespace
		}); len(exact) > 0 {
			return exact, ""
		}
		// The file is older than the markers, so its role may be one that it does not have under that name yet.
		roles = filter(roles, func(role controllergen.Role) bool { return p.isMissingFromOutput(role, written.Position.File) })
		if len(roles) == 0 {
			return nil, "no marker generates " + written.String()
		}
	}
	roles = narrow(roles, func(role controllergen.Role) bool { return strings.HasSuffix("-"+written.Name, "-"+role.Name) })
	switch {
	case need.Scope == model.ClusterScoped || need.URL != "" || need.Namespace.Class == model.AllNamespaces:
		// A first marker without a namespace would make a ClusterRole, which only the user may ask for.
		roles = filter(roles, func(role controllergen.Role) bool { return role.Namespace == "" })
	case written.Kind == install.KindRole:
		// A marker without a namespace would grant in every namespace what the role grants in one.
		roles = filter(roles, func(role controllergen.Role) bool { return role.Namespace != "" })
		roles = narrow(roles, func(role controllergen.Role) bool { return role.Namespace == written.Namespace })
	}
	if len(roles) <= 1 {
		return roles, ""
	}
	roles = narrow(roles, func(role controllergen.Role) bool { return readsAny(role.Run, evidence) })
	roles = narrow(roles, func(role controllergen.Role) bool { return namesAny(role, subjectOf(need)) })
	roles = narrow(roles, func(role controllergen.Role) bool { return namesAny(role, need.Dependents...) })
	roles = narrow(roles, func(role controllergen.Role) bool {
		return slices.ContainsFunc(role.Markers, func(marker controllergen.Marker) bool {
			return path.Dir(marker.Position.File) == path.Dir(evidence.Site.File)
		})
	})
	roles = narrow(roles, func(role controllergen.Role) bool { return role.Name == role.Run.RoleName })
	roles = narrow(roles, func(role controllergen.Role) bool { return role.Namespace == "" })
	// One role in several namespaces, or several that work with the resource, all need it.
	sameName := !slices.ContainsFunc(roles, func(role controllergen.Role) bool { return role.Name != roles[0].Name })
	if sameName || namesAny(roles[0], subjectOf(need)) {
		return roles, ""
	}
	if slices.ContainsFunc(roles, func(role controllergen.Role) bool { return rbacrule.Covers(p.grantsOf(role), rbacrule.For(need)) }) {
		return nil, ""
	}
	return nil, "controller-gen writes several roles, and none of them works with the resource"
}

// firstRole serves a project with no marker that controller-gen honours. Until it has
// one, controller-gen writes no role; after that it replaces the one that is there.
func (p *planner) firstRole(evidence model.Evidence) (chosen []controllergen.Role, obstacle string) {
	for _, run := range p.generator.Runs() {
		if !readsAny(run, evidence) {
			continue
		}
		var marked []rbacv1.PolicyRule
		for _, addition := range p.additions {
			marked = append(marked, rbacrule.For(addition.Need))
		}
		// The markers would generate a ClusterRole.
		if slices.ContainsFunc(p.readRoles(run.Output), func(role *install.Role) bool {
			return role.Kind == install.KindRole || !rbacrule.Covers(marked, role.Rules...)
		}) {
			return nil, "as the project's first marker it would make controller-gen replace " + run.Output
		}
		return []controllergen.Role{{Run: run, Name: run.RoleName}}, ""
	}
	return nil, ""
}

// markersOf returns, where they are after the edits so far, the markers of a role's name in some namespaces.
func (p *planner) markersOf(role controllergen.Role, namespaces ...string) (markers []controllergen.Marker) {
	for _, other := range p.generator.Roles() {
		if other.Run.Position == role.Run.Position && other.Name == role.Name && slices.Contains(namespaces, other.Namespace) {
			markers = append(markers, other.Markers...)
		}
	}
	return markers
}

// grantsOf returns what the markers grant wherever a role applies.
func (p *planner) grantsOf(role controllergen.Role) []rbacv1.PolicyRule {
	if _, known := p.marked[idOf(role)]; !known {
		p.marked[idOf(role)] = controllergen.Grants(p.markersOf(role, role.Namespace, ""))
	}
	return p.marked[idOf(role)]
}

type roleID struct {
	run             model.Position
	name, namespace string
}

func idOf(role controllergen.Role) roleID {
	return roleID{role.Run.Position, role.Name, role.Namespace}
}

// readRoles returns the roles in a file that controller-gen writes. Discovery reports a file that is broken.
func (p *planner) readRoles(file string) []*install.Role {
	data, _ := p.project.ReadFile(file)
	objects, _ := install.ParseManifest(file, data)
	return objects.Roles
}

// isMissingFromOutput reports whether the run of role writes file, which does not have role yet.
func (p *planner) isMissingFromOutput(role controllergen.Role, file string) bool {
	return cmp.Or(role.Run.Output, file) == file && !slices.ContainsFunc(p.readRoles(file), func(written *install.Role) bool {
		return role.MayBeWrittenAs(written.Model()) && role.Namespace == written.Namespace
	})
}

// filesOf returns the project's files that lead to a site, the site's own first.
func filesOf(evidence model.Evidence) []string {
	var files []string
	positions := []model.Position{evidence.Site}
	for _, step := range slices.Backward(evidence.Chain) {
		positions = append(positions, step.Position)
	}
	for _, position := range positions {
		if !position.External && path.Ext(position.File) == ".go" && !slices.Contains(files, position.File) {
			files = append(files, position.File)
		}
	}
	return files
}

func readsAny(run controllergen.Run, evidence model.Evidence) bool {
	return !evidence.Site.External && run.Reads(path.Dir(evidence.Site.File)) ||
		slices.ContainsFunc(evidence.Programs, func(program model.Program) bool { return program.Dir != "" && run.Reads(program.Dir) })
}

// subjectOf returns a need's resource without its subresource.
func subjectOf(need model.Need) schema.GroupResource {
	resource, _, _ := strings.Cut(need.Resource, "/")
	return schema.GroupResource{Group: need.Kind.Group, Resource: resource}
}

// names reports whether a marker is about a resource or one of its subresources.
func names(marker controllergen.Marker, subject schema.GroupResource) bool {
	rule := controllergen.Grants([]controllergen.Marker{marker})[0]
	return slices.Contains(rule.APIGroups, subject.Group) &&
		slices.ContainsFunc(rule.Resources, func(resource string) bool { return strings.HasPrefix(resource+"/", subject.Resource+"/") })
}

func namesAny(role controllergen.Role, subjects ...schema.GroupResource) bool {
	return slices.ContainsFunc(role.Markers, func(marker controllergen.Marker) bool {
		return slices.ContainsFunc(subjects, func(subject schema.GroupResource) bool { return names(marker, subject) })
	})
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !keep(one) })
}

// narrow keeps the preferred ones, or all if none is.
func narrow[T any](all []T, preferred func(T) bool) []T {
	if kept := filter(all, preferred); len(kept) > 0 {
		return kept
	}
	return all
}
