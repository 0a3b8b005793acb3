package rolematch

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// Drift is what a copy that is kept by hand lacks of the generated role.
type Drift struct {
	Copy, Generated model.Role
	// Lacking holds a rule for each resource.
	Lacking []rbacv1.PolicyRule
}

// Drifts compares each install under its default values with the generated roles of the same program. It leaves out the gaps.
func (m *Match) Drifts() (drifts []Drift) {
	isGenerated := func(grant install.Grant) bool {
		// The scaffold's role is the original even where no command is seen to generate it.
		return grant.Role.Generated || grant.Role.Position.File == scaffoldRoles[0]
	}
	for _, program := range m.matched() {
		originals := where(m.subjects[program], func(subject *Subject) bool { return slices.ContainsFunc(subject.Own, isGenerated) })
		for _, subject := range without(m.subjects[program], among(originals)) {
			main := best(subject.Own, breadth)[0].Role
			at := slices.IndexFunc(originals, func(original *Subject) bool {
				return original.Install != subject.Install && m.runsSameCode(subject, original)
			})
			if at < 0 || subject.Install.Values != "" || m.OriginOf(subject, main.Position.File) != (script.Origin{}) ||
				slices.ContainsFunc(drifts, func(drift Drift) bool { return drift.Copy == main.Model() }) {
				continue
			}
			granted := slices.Concat(subject.Rules(), m.Gaps.Where(func(gap *Gap) bool { return gap.Subject == subject }).Rules())
			generated := where(originals[at].Own, isGenerated)[0].Role
			if lacking := lackingOf(generated.Rules, granted, slices.ContainsFunc(subject.Grants, isClusterWide)); len(lacking) > 0 {
				drifts = append(drifts, Drift{main.Model(), generated.Model(), lacking})
			}
		}
	}
	return drifts
}

// runsSameCode reports whether subject can reach all that the account of original can, in every program. A Job is no copy of a service.
func (m *Match) runsSameCode(subject, original *Subject) bool {
	isService := func(pod *install.Workload) bool { return !pod.Finite }
	if len(subject.Workloads) > 0 && !slices.ContainsFunc(subject.Workloads, isService) {
		return false
	}
	return !slices.ContainsFunc(m.matched(), func(program model.Program) bool {
		theirs, own := m.subjectOf(program, original.Account), m.subjectOf(program, subject.Account)
		if theirs == nil {
			return false
		}
		reached := listReachableNeeds(m.needsOf[program], theirs)
		return len(reached) > 0 && (own == nil || len(listReachableNeeds(reached, own)) < len(reached))
	})
}

func lackingOf(required, granted []rbacv1.PolicyRule, clusterWide bool) (lacking []rbacv1.PolicyRule) {
	authorizer := rbacrule.NewClusterAuthorizer(granted)
	for _, rule := range required {
		// A copy may narrow a rule by resourceNames, or use other names.
		rule.NonResourceURLs = nil
		for _, need := range rbacrule.SplitRule(rule) {
			need.Names, need.Unnamed = nil, false
			// A copy for one namespace leaves out on purpose the resources that it cannot hold.
			need.Verbs = authorizer.ListVerbs(need, rbacrule.Denied)
			if len(need.Verbs) > 0 && (clusterWide || accessTo(granted, resourceOf(need)) >= reads) {
				lacking = append(lacking, rbacrule.For(need))
			}
		}
	}
	return lacking
}
