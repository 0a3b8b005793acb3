package install

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
)

// resolver leads from an install's accounts to its bindings, and from those to roles.
type resolver struct {
	install *Install
	// roles and granting, the bindings of roles, are by the role's name.
	roles    map[string][]*Role
	granting map[string][]*Binding
	// naming holds positions in the install's bindings by the name of an account, and forGroups those with a group.
	naming    map[string][]int
	forGroups []int
	// builtin are the roles of Kubernetes, made for the first binding that may reach them.
	builtin    []*Role
	neighbours []*resolver
	// aggregators are the roles with an aggregationRule.
	aggregators []*Role
}

func newResolver(i *Install) *resolver {
	r := &resolver{install: i, roles: map[string][]*Role{}, granting: map[string][]*Binding{}, naming: map[string][]int{}}
	for _, role := range i.Roles {
		r.roles[role.Name] = append(r.roles[role.Name], role)
		if len(role.members) > 0 {
			r.aggregators = append(r.aggregators, role)
		}
	}
	for at, binding := range i.Bindings {
		r.granting[binding.RoleRef.Name] = append(r.granting[binding.RoleRef.Name], binding)
		for _, subject := range binding.accounts() {
			r.naming[subject.Name] = append(r.naming[subject.Name], at)
		}
		if slices.ContainsFunc(binding.Subjects, isGroup) {
			r.forGroups = append(r.forGroups, at)
		}
	}
	return r
}

// bindingsOf returns, in order, the bindings that may include an account of some name.
func (r *resolver) bindingsOf(account string) []*Binding {
	var bindings []*Binding
	for _, at := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.naming[account], r.forGroups)))) {
		bindings = append(bindings, r.install.Bindings[at])
	}
	return bindings
}

// resolveAnywhere also looks in the other installs: an add-on may bind the role of the main one.
func (r *resolver) resolveAnywhere(binding *Binding) (roles []*Role, foreign bool) {
	if roles = r.resolve(binding); len(roles) > 0 || slices.ContainsFunc(r.roles[binding.RoleRef.Name], binding.misses) {
		return roles, false
	}
	for at, other := range r.install.neighbours {
		if at == len(r.neighbours) {
			r.neighbours = append(r.neighbours, newResolver(other))
		}
		if roles = r.neighbours[at].resolve(binding); len(roles) > 0 {
			break
		}
	}
	return roles, true
}

// resolve returns the roles whose rules a binding grants.
func (r *resolver) resolve(binding *Binding) []*Role {
	var named, here []*Role
	for _, role := range r.roles[binding.RoleRef.Name] {
		if !binding.refersTo(role) || binding.misses(role) {
			continue
		}
		named = append(named, role)
		if role.Kind == KindClusterRole || SameNamespace(role.Namespace, binding.Namespace) {
			here = append(here, role)
		}
	}
	if len(here) > 0 {
		named = here
	}
	if len(named) == 0 && binding.grantsBuiltin() {
		named = []*Role{builtinAggregate(binding)}
	}
	if binding.lifted {
		named = append(named, namespaceReader(binding))
	}
	return r.withoutAggregates(named, binding)
}

func (b *Binding) refersTo(role *Role) bool {
	// OpenShift's own bindings name no kind.
	return role.Name == b.RoleRef.Name && (role.Kind == b.RoleRef.Kind || b.RoleRef.Kind == "")
}

// misses reports whether a Role is out of a binding's reach: a ClusterRoleBinding takes none, and a RoleBinding only
// those of its namespace. In another file, that namespace may be a placeholder.
func (b *Binding) misses(role *Role) bool {
	return role.Kind == KindRole && b.RoleRef.Kind == KindRole &&
		(b.ClusterWide || !SameNamespace(role.Namespace, b.Namespace) && role.Position.File == b.Position.File)
}

func (r *Role) aggregates(member *Role) bool {
	selects := func(selector labels.Selector) bool { return selector.Matches(member.labels) }
	return member.Kind == KindClusterRole && slices.ContainsFunc(r.members, selects)
}

// withoutAggregates replaces each aggregated role by its members, as the controller
// manager overwrites whatever rules it has itself.
func (r *resolver) withoutAggregates(roles []*Role, binding *Binding) []*Role {
	isAggregate := func(role *Role) bool { return len(role.members) > 0 }
	if !slices.ContainsFunc(roles, isAggregate) {
		return roles
	}
	if r.builtin == nil {
		r.builtin = builtinMembers(binding)
	}
	taken := map[*Role]bool{}
	for _, role := range roles {
		taken[role] = true
	}
	for i := 0; i < len(roles); i++ {
		if !isAggregate(roles[i]) {
			continue
		}
		for _, member := range slices.Concat(r.install.Roles, r.builtin) {
			if !taken[member] && roles[i].aggregates(member) {
				roles, taken[member] = append(roles, member), true
			}
		}
	}
	return slices.DeleteFunc(roles, isAggregate)
}

const aggregatePrefix = "rbac.authorization.k8s.io/aggregate-to-"

func (r *Role) isUserFacing() bool {
	return slices.ContainsFunc(rbacrule.AggregatedRoles, func(name string) bool { return r.labels[aggregatePrefix+name] == "true" })
}

func (b *Binding) grantsBuiltin() bool {
	return rbacrule.GetBuiltinRules(b.RoleRef.Kind, b.RoleRef.Name) != nil
}

func builtinRole(name string, binding *Binding, rules []rbacv1.PolicyRule) *Role {
	source := Source{Format: binding.Format, ReadOnly: "the role is one of Kubernetes' own, so the account needs another"}
	return &Role{Source: source, Kind: KindClusterRole, Name: name, Rules: rules, Builtin: true}
}

// builtinAggregate returns the role of Kubernetes that a binding names.
func builtinAggregate(binding *Binding) *Role {
	name := binding.RoleRef.Name
	role := builtinRole(name, binding, rbacrule.GetBuiltinRules(binding.RoleRef.Kind, name))
	role.Kind = binding.RoleRef.Kind
	if at := slices.Index(rbacrule.AggregatedRoles, name); at >= 0 {
		for _, below := range rbacrule.AggregatedRoles[at:] {
			role.members = append(role.members, labels.Set{aggregatePrefix + below: "true"}.AsSelector())
		}
	}
	return role
}

// builtinMembers returns what Kubernetes itself aggregates into each of its aggregated roles, under that role's name.
func builtinMembers(binding *Binding) []*Role {
	var members []*Role
	for _, name := range rbacrule.AggregatedRoles {
		member := builtinRole(name, binding, rbacrule.GetBuiltinRules(KindClusterRole, name))
		member.labels = labels.Set{aggregatePrefix + name: "true"}
		members = append(members, member)
	}
	return members
}

// namespaceReader holds the rule that OLM adds to the permissions that it lifts.
func namespaceReader(binding *Binding) *Role {
	rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"get", "list", "watch"}}
	return builtinRole(binding.RoleRef.Name, binding, []rbacv1.PolicyRule{rule})
}
