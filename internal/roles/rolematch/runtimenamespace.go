package rolematch

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// excludeUnrelatedRoles returns subject without the Roles that must not take a need whose namespace is chosen at run time.
// A rule in any Role turns that need from denied into unknown, so a wrong target would hide the missing permission.
func (m *Match) excludeUnrelatedRoles(subject *Subject, need model.Need) *Subject {
	if need.Namespace.Class != model.UnknownNamespace || need.RequiresClusterRole() || len(subject.Own) < 2 {
		return subject
	}
	requests := subject.listUncertainNamespaceNeeds(m.listSubjectNeeds(subject))
	sameResource := where(requests, func(other model.Need) bool { return resourceOf(other) == resourceOf(need) })
	mainClusterRoles := where(best(subject.Own, breadth), isClusterWide)
	isInUse := func(grant install.Grant) bool { return mayGrantAny(grant, requests) }

	narrowed := *subject
	narrowed.Own = prefer(subject.Own, func(grant install.Grant) bool {
		switch {
		case grant.ClusterWide:
			return true
		case slices.ContainsFunc(mainClusterRoles, func(main install.Grant) bool { return serves(subject.Account, main, grant) }):
			return mayGrantAny(grant, sameResource)
		case subject.GetGrantNamespace(grant).Class != model.ConstantNamespace:
			return true
		case slices.ContainsFunc(subject.Own, isInUse):
			return isInUse(grant)
		}
		return accessTo(grant.Role.Rules, resourceOf(need)) >= reads || breadth(grant) > 0
	})
	return &narrowed
}

// listSubjectNeeds returns the exact needs of the programs that run under the account of subject.
func (m *Match) listSubjectNeeds(subject *Subject) (exact []model.Need) {
	for _, program := range m.matched() {
		if m.subjectOf(program, subject.Account) == nil {
			continue
		}
		for _, need := range where(m.needsOf[program], needs.IsRequested) {
			exact = append(exact, needs.SplitExact(need)...)
		}
	}
	return exact
}

// listUncertainNamespaceNeeds returns those of exact that have an unknown namespace, with the verbs that only a RoleBinding grants.
func (s *Subject) listUncertainNamespaceNeeds(exact []model.Need) (uncertain []model.Need) {
	for _, need := range exact {
		if need.Namespace.Class != model.UnknownNamespace || need.Purpose == needs.Elect {
			continue
		}
		if need.Verbs = s.GetAuthorizer().ListVerbs(need, rbacrule.Unknown); len(need.Verbs) > 0 {
			uncertain = append(uncertain, need)
		}
	}
	return uncertain
}

// mayGrantAny reports whether grant alone may authorize a verb of one of requests.
func mayGrantAny(grant install.Grant, requests []model.Need) bool {
	authorizer := rbacrule.NewClusterAuthorizer(grant.Role.Rules)
	return slices.ContainsFunc(requests, func(need model.Need) bool {
		return len(authorizer.ListVerbs(need, rbacrule.Granted, rbacrule.Unknown)) > 0
	})
}
