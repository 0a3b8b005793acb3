package install

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
)

// Account is a service account of an install, with all that it is granted. Roles
// that nothing binds are listed as an account with no name.
type Account struct {
	Install         *Install
	Name, Namespace string
	Workloads       []*Workload
	Grants          []Grant

	rules      []rbacv1.PolicyRule
	authorizer *rbacrule.Authorizer
}

// Grant is a role that an account holds.
type Grant struct {
	Role *Role
	// Binding is nil for a role that nothing binds.
	Binding     *Binding
	ClusterWide bool
	// Namespace is where a grant that is not cluster-wide holds.
	Namespace string
	// Public is set when the role is not the account's own: it comes to it through a group or a built-in role.
	Public bool
	// Shared is set when others hold the role too.
	Shared bool
	// Foreign is set for a role of another install, which this one binds and does not ship.
	Foreign bool
	// Ineffective is set for a Role that is in another namespace than its RoleBinding, which therefore grants nothing.
	Ineffective bool
}

// Rules returns the rules of all the account's roles. The caller must not change them.
func (a *Account) Rules() []rbacv1.PolicyRule {
	if a.rules == nil {
		for _, grant := range a.Grants {
			a.rules = append(a.rules, grant.Role.Rules...)
		}
	}
	return slices.Clip(a.rules)
}

// Accounts lists the install's accounts, those with a workload first.
func (i *Install) Accounts() []*Account {
	var accounts []*Account
	named := map[string][]*Account{}
	add := func(name, namespace string) {
		account := &Account{Install: i, Name: name, Namespace: namespace}
		accounts, named[name] = append(accounts, account), append(named[name], account)
	}
	for _, workload := range i.Workloads {
		name := workload.Account
		at := slices.IndexFunc(named[name], func(a *Account) bool { return SameNamespace(a.Namespace, workload.Namespace) })
		if at < 0 {
			at = len(named[name])
			add(name, workload.Namespace)
		}
		named[name][at].Workloads = append(named[name][at].Workloads, workload)
	}
	for _, binding := range i.Bindings {
		for _, subject := range binding.accounts() {
			if named[subject.Name] == nil {
				add(subject.Name, subject.Namespace)
			}
		}
	}
	r := newResolver(i)
	for _, account := range accounts {
		r.grantTo(account, len(named[account.Name]) == 1)
	}
	return append(accounts, r.unbound()...)
}

// SameNamespace reports whether two namespaces can be one. An empty one is chosen at install time.
func SameNamespace(a, b string) bool { return a == b || a == "" || b == "" }

// grantTo fills in the grants of an account, which may be the only one of its name.
func (r *resolver) grantTo(account *Account, onlyOne bool) {
	bindings := r.bindingsOf(account.Name)
	names := account.subjectTest(bindings, onlyOne)
	for _, binding := range bindings {
		direct := names(binding)
		if !direct && !binding.includesByGroup(account) {
			continue
		}
		roles, foreign := r.resolveAnywhere(binding)
		for _, role := range roles {
			account.Grants = append(account.Grants, Grant{
				Role: role, Binding: binding, ClusterWide: binding.ClusterWide,
				Namespace:   cmp.Or(binding.Namespace, account.Namespace),
				Public:      !direct || role.isUserFacing() && !binding.refersTo(role) || role.Builtin,
				Shared:      r.isShared(role, account.Name),
				Ineffective: binding.isInOtherNamespace(role),
				Foreign:     foreign,
			})
		}
	}
}

// unbound makes accounts of the roles that no binding grants. A Role and a
// ClusterRole of one name in one file are one account: controller-gen writes such pairs.
func (r *resolver) unbound() []*Account {
	bound := map[*Role]bool{}
	for _, binding := range r.install.Bindings {
		for _, role := range r.resolve(binding) {
			bound[role] = true
		}
	}
	type pair struct{ name, file string }
	var accounts []*Account
	byPair := map[pair]*Account{}
	for _, role := range r.install.Roles {
		if bound[role] || len(role.members) > 0 {
			continue
		}
		key := pair{role.Name, role.Position.File}
		if byPair[key] == nil {
			byPair[key] = &Account{Install: r.install}
			accounts = append(accounts, byPair[key])
		}
		grant := Grant{Role: role, ClusterWide: role.Kind == KindClusterRole, Namespace: role.Namespace, Public: role.isUserFacing()}
		grant.Shared = r.isShared(role, "")
		byPair[key].Grants = append(byPair[key].Grants, grant)
	}
	return accounts
}
