package rolematch

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/workload"
)

// RoleUsage is one role of the programs, with all that its holders need.
type RoleUsage struct {
	Role *install.Role
	// Needs are the exact needs of every program that runs under an account with the role, and their alternatives.
	// A need for a rule of a written role has no Alternatives if the account relies on that rule.
	Needs    []model.Need
	Programs []model.Program
	// Uncertainty names what else may use any grant of the role, such as a container that runs none of the programs.
	Uncertainty string
	// MayDelegate is set if a holder can write a role without escalate or a binding without bind. Such a write can use any grant.
	MayDelegate bool

	roles *Roles
}

type baseUsage struct {
	subject *Subject
	need    model.Need
}

// Locate finds the line that names a resource in the role's source, or else the role's own.
func (u *RoleUsage) Locate(group, resource string) model.Position {
	return u.roles.locate(u.Role, group, resource)
}

// ListRoleUsages lists the project's own roles that its programs run under. Of a chart's renderings of one role it takes the first.
// explanations are further needs, which are never missing.
func (m *Match) ListRoleUsages(explanations []model.Need) (usages []*RoleUsage) {
	byPosition := map[model.Position]*RoleUsage{}
	for _, program := range m.matched() {
		programNeeds := slices.Concat(m.needsOf[program], needs.Of(explanations, program))
		holders := indexByRole(m.subjects[program])
		for _, subject := range m.subjects[program] {
			for _, grant := range without(subject.Grants, func(grant install.Grant) bool { return grant.Public || grant.Role.Builtin }) {
				usage := byPosition[grant.Role.Position]
				if usage == nil {
					usage = &RoleUsage{Role: grant.Role, roles: m.Roles}
					byPosition[grant.Role.Position], usages = usage, append(usages, usage)
				}
				if !slices.Contains(usage.Programs, program) {
					usage.Programs = append(usage.Programs, program)
					usage.addNeeds(subject, listReachableNeeds(programNeeds, holders[grant.Role.Position]...))
				}
				usage.MayDelegate = usage.MayDelegate || mayDelegate(subject.GetAuthorizer())
				usage.Uncertainty = cmp.Or(usage.Uncertainty, m.findOtherContainer(subject))
				if grant.Shared {
					usage.Uncertainty = cmp.Or(usage.Uncertainty, "another holder of the role")
				}
			}
		}
	}
	for _, base := range m.baseUsages {
		for _, grant := range base.subject.Grants {
			if usage := byPosition[grant.Role.Position]; usage != nil {
				usage.addNeeds(base.subject, []model.Need{base.need})
			}
		}
	}
	return usages
}

// indexByRole returns the subjects that hold the role at each position.
func indexByRole(subjects []*Subject) map[model.Position][]*Subject {
	holders := map[model.Position][]*Subject{}
	for _, subject := range subjects {
		for _, grant := range subject.Grants {
			holders[grant.Role.Position] = append(holders[grant.Role.Position], subject)
		}
	}
	return holders
}

func (u *RoleUsage) addNeeds(subject *Subject, added []model.Need) {
	for _, need := range added {
		for _, exact := range needs.SplitExact(need) {
			u.addExactNeed(subject, exact)
			if exact.Binding == nil {
				continue
			}
			resolution := subject.resolveBinding(exact)
			for _, explained := range resolution.Explained {
				u.addExactNeed(subject, explained)
			}
			if resolution.RulesUnknown {
				u.Uncertainty = cmp.Or(u.Uncertainty, "the binding that is written at "+SiteOf(exact).String())
			}
		}
	}
}

func (u *RoleUsage) addExactNeed(subject *Subject, need model.Need) {
	u.Needs = append(u.Needs, need.Alternatives...)
	need.Alternatives = where(need.Alternatives, func(alternative model.Need) bool {
		return subject.GetAuthorizer().AuthorizeNeed(alternative).Decision == rbacrule.Granted
	})
	u.Needs = append(u.Needs, need)
}

func mayDelegate(authorizer *rbacrule.Authorizer) bool {
	authorize := func(verb, resource string) rbacrule.Decision {
		return authorizer.Authorize(model.Permission{Group: rbacv1.GroupName, Resource: resource, Verb: verb, NameUnknown: true}).Decision
	}
	for _, check := range []struct{ written, verb, resource string }{
		{"roles", "escalate", "roles"}, {"clusterroles", "escalate", "clusterroles"},
		{"rolebindings", "bind", "roles"}, {"rolebindings", "bind", "clusterroles"}, {"clusterrolebindings", "bind", "clusterroles"},
	} {
		write := max(authorize("create", check.written), authorize("update", check.written), authorize("patch", check.written))
		if write != rbacrule.Denied && authorize(check.verb, check.resource) != rbacrule.Granted {
			return true
		}
	}
	return false
}

// IsGrantedToAll reports whether an exact need has subjects, and none of them is denied it.
func (m *Match) IsGrantedToAll(need model.Need) bool {
	subjects := m.Subjects(need)
	return len(subjects) > 0 && !slices.ContainsFunc(subjects, func(subject *Subject) bool {
		result := subject.GetAuthorizer().AuthorizeNeed(need)
		return result.Decision == rbacrule.Denied || result.Uncertainty&^rbacrule.UncertainNamespace != 0
	})
}

// findOtherContainer describes a container that uses the subject's account and runs none of the project's programs.
func (m *Match) findOtherContainer(subject *Subject) string {
	for _, pod := range subject.Workloads {
		matches := m.matcher.Matches(pod)
		// A program with no needs was not read, or is not the one that the role is for.
		known := where(matches, func(match workload.Match) bool {
			return len(m.needsOf[match.Program]) > 0 || slices.Contains(m.matcher.Main(), match.Program)
		})
		knownCount := len(firstOfEach(known, func(match workload.Match) string { return match.Container.Name }))
		switch {
		case knownCount == 0 && (len(subject.Workloads) > 1 || len(matches) > 0):
			return "the workload " + pod.Name
		case len(pod.Containers) > max(knownCount, 1):
			return "another container of " + pod.Name
		}
	}
	return ""
}

// locate finds the line that names a resource in a role's source, or else the role's own.
func (r *Roles) locate(role *install.Role, group, resource string) model.Position {
	data, _ := r.Project.ReadFile(role.Position.File) // It has been read before.
	documents, _ := yamldoc.Parse(role.Position.File, data)
	if role.Document < len(documents) {
		document := documents[role.Document]
		for _, rule := range yamldoc.Items(document.Node, role.Path...) {
			var written rbacv1.PolicyRule
			if document.DecodeNode(rule, &written) == nil && slices.Contains(written.APIGroups, group) &&
				slices.Contains(written.Resources, resource) {
				return document.PositionOf(yamldoc.Items(rule, "resources")[slices.Index(written.Resources, resource)])
			}
		}
	}
	for i, line := range strings.Split(string(data), "\n") {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" ,[]{}\"'\r\t", r) })
		if i >= role.Position.Line && slices.Contains(words, resource) {
			return model.Position{File: role.Position.File, Line: i + 1}
		}
	}
	return role.Position
}
