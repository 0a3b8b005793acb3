package markeredit

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// Addition is a need that the markers of one role must grant, exactly as it is stated.
type Addition struct {
	Need model.Need
	// Role is the role that has the need's rule, or is zero in a project that has none.
	Role model.Role
	// IsGenerated is set if controller-gen writes Role. Its name and namespace are then those of the markers.
	IsGenerated bool
}

// ListAdditions returns the additions that keep controller-gen from dropping what the roles in its output files grant.
// gaps are those that the edits in p have filled, and needs are all those of the source. An addition never exceeds its role.
func ListAdditions(
	p *project.Project, generator *controllergen.Project, files []string, gaps []model.Gap, needs []model.Need,
) ([]Addition, error) {
	var additions []Addition
	for _, file := range files {
		data, err := p.ReadFile(file)
		if err != nil {
			return nil, err
		}
		objects, err := install.ParseManifest(file, data)
		if err != nil {
			return nil, err
		}
		for _, role := range objects.Roles {
			authorizer := rbacrule.NewClusterAuthorizer(role.Rules)
			add := func(needs ...model.Need) {
				for _, need := range needs {
					additions = append(additions, Addition{Need: need, Role: role.Model(), IsGenerated: true})
				}
			}
			for _, gap := range gaps {
				if authorizer.AuthorizeAll(gap.Need.ListPermissions()).Decision == rbacrule.Granted {
					add(gap.Need)
				}
			}
			marked := newMarkerAuthorizer(generator, role)
			for _, need := range needs {
				// The role may be older than a marker that the user has restricted to a namespace or to names.
				need.Verbs = marked.ListVerbs(need, rbacrule.Denied)
				add(restrictToRules(need, authorizer)...)
			}
		}
	}
	return additions, nil
}

// newMarkerAuthorizer returns the authorizer of the markers for the name of role, in each of their namespaces.
// The markers of another namespace do not count for a Role.
func newMarkerAuthorizer(generator *controllergen.Project, role *install.Role) *rbacrule.Authorizer {
	var ruleSets []rbacrule.RuleSet
	for _, marked := range generator.Roles() {
		if !marked.MayBeWrittenAs(role.Model()) || role.Namespace != "" && !install.SameNamespace(role.Namespace, marked.Namespace) {
			continue
		}
		// A marker's namespace is often a placeholder, which kustomize replaces.
		ruleSet := rbacrule.RuleSet{Rules: controllergen.Grants(marked.Markers)}
		if marked.Namespace == "" {
			ruleSet.Namespace.Class = model.AllNamespaces
		}
		ruleSets = append(ruleSets, ruleSet)
	}
	return rbacrule.NewAuthorizer("", ruleSets...)
}

// restrictToRules returns the parts of need that the rules of authorizer grant, each with the resourceNames of its rules.
// It omits a wildcard that was not allowed.
func restrictToRules(need model.Need, authorizer *rbacrule.Authorizer) []model.Need {
	var parts []model.Need
	for _, verb := range need.Verbs {
		part := need
		part.Verbs = []string{verb}
		names, isGranted := listGrantedNames(part, authorizer)
		if !isGranted || need.Strong != "" && slices.ContainsFunc(part.ListPermissions(), rbacrule.HasWildcard) {
			continue
		}
		part.Names = names
		if index := slices.IndexFunc(parts, func(other model.Need) bool { return slices.Equal(other.Names, names) }); index >= 0 {
			parts[index].Verbs = append(parts[index].Verbs, verb)
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}

// listGrantedNames returns the names for which authorizer grants need, which has one verb. No names stand for all.
func listGrantedNames(need model.Need, authorizer *rbacrule.Authorizer) (names []string, isGranted bool) {
	for _, permission := range need.ListPermissions() {
		for result := range authorizer.MatchRules(permission) {
			switch {
			case permission.Name != "":
				names = append(names, permission.Name)
			case result.Decision == rbacrule.Granted:
				return nil, true
			default:
				names = append(names, result.Rule.ResourceNames...)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), len(names) > 0
}
