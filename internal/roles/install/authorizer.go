package install

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// GetAuthorizer returns the authorizer of all the account's grants.
func (a *Account) GetAuthorizer() *rbacrule.Authorizer {
	if a.authorizer == nil {
		a.authorizer = a.NewAuthorizer(a.Grants)
	}
	return a.authorizer
}

// NewAuthorizer returns the authorizer of the account with only the given grants, and those that need no manifest.
// The RuleSetIndex of a result is an index into grants, or at least len(grants) for one of the latter.
func (a *Account) NewAuthorizer(grants []Grant) *rbacrule.Authorizer {
	ruleSets := make([]rbacrule.RuleSet, len(grants))
	for i, grant := range grants {
		if !grant.Ineffective {
			ruleSets[i] = rbacrule.RuleSet{Rules: grant.Role.Rules, Namespace: a.GetGrantNamespace(grant)}
		}
	}
	ruleSets = append(ruleSets, rbacrule.RuleSet{Rules: rbacrule.GetDefaultRules(), Namespace: model.Namespace{Class: model.AllNamespaces}})
	for _, workload := range a.Workloads {
		ruleSets = append(ruleSets, workload.ImplicitRules...)
	}
	return rbacrule.NewAuthorizer(a.GetConstantNamespace(), ruleSets...)
}

// GetConstantNamespace returns the account's namespace, or the empty string if it is chosen at install time.
func (a *Account) GetConstantNamespace() string {
	if a.Namespace == chart.DefaultNamespace || a.Install.Loose && isPlaceholderNamespace(a.Namespace) {
		return ""
	}
	return a.Namespace
}

// GetGrantNamespace returns the namespace in which one of the account's grants applies.
func (a *Account) GetGrantNamespace(grant Grant) model.Namespace {
	switch {
	case grant.ClusterWide:
		return model.Namespace{Class: model.AllNamespaces}
	case grant.Namespace == "" || grant.Namespace == a.Namespace || a.isSubjectNamespace(grant):
		return model.Namespace{Class: model.OwnNamespace}
	case len(validation.IsDNS1123Label(grant.Namespace)) > 0:
		return model.Namespace{Class: model.UnknownNamespace}
	}
	return model.Namespace{Class: model.ConstantNamespace, Name: grant.Namespace}
}

// isSubjectNamespace reports whether the binding of grant puts the account in the namespace of the grant.
// That holds also where the manifests have different placeholders for that namespace.
func (a *Account) isSubjectNamespace(grant Grant) bool {
	if grant.Binding == nil {
		return false
	}
	subjects := slices.DeleteFunc(grant.Binding.accounts(), func(subject rbacv1.Subject) bool { return subject.Name != a.Name })
	return len(subjects) == 1 && grant.Binding.namespaceOf(subjects[0]) == grant.Namespace
}

// isPlaceholderNamespace reports whether an install step is likely to replace namespace.
func isPlaceholderNamespace(namespace string) bool {
	return slices.Contains([]string{"system", "default", "placeholder"}, namespace) || len(validation.IsDNS1123Label(namespace)) > 0
}

func (b *Binding) isInOtherNamespace(role *Role) bool {
	return role.Kind == KindRole && role.Namespace != b.Namespace &&
		!isPlaceholderNamespace(role.Namespace) && !isPlaceholderNamespace(b.Namespace)
}

// ResolveRoleReference returns the roles of the install, or else the built-in role, that a roleRef can name.
// namespace is that of the binding.
func (i *Install) ResolveRoleReference(kind string, name model.NamePattern, namespace model.Namespace) []model.RoleRules {
	var candidates []model.RoleRules
	for _, role := range i.Roles {
		isElsewhere := kind == KindRole && namespace.Class == model.ConstantNamespace && role.Namespace != namespace.Name &&
			role.Namespace != chart.DefaultNamespace && !isPlaceholderNamespace(role.Namespace)
		if role.Kind != kind || isElsewhere || name == model.AnySubstring || !name.Matches(role.Name) {
			continue
		}
		// The rules of an aggregated role come from its members, to which any install can add.
		candidate := model.RoleRules{Incomplete: len(role.members) > 0}
		for _, member := range newResolver(i).withoutAggregates([]*Role{role}, &Binding{}) {
			candidate.Rules = append(candidate.Rules, member.Rules...)
		}
		candidates = append(candidates, candidate)
	}
	if builtin, found := rbacrule.ResolveBuiltinRole(kind, string(name)); found && len(candidates) == 0 {
		return []model.RoleRules{builtin}
	}
	return candidates
}
