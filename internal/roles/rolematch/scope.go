package rolematch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// requestedTargets returns the roles that should take a need of the whole role, by its purpose and its namespace.
func (r *Roles) requestedTargets(subject *Subject, need model.Need) (targets []target, needsClusterRole bool) {
	if grant, found := subject.findAuxiliaryGrant(need); found {
		return []target{{Grant: grant, evidence: "it is the role that is kept for this"}}, false
	}
	if need.Namespace.IsConfined() && !need.RequiresClusterRole() {
		if targets = r.findNamespacedTargets(subject, need); len(targets) > 0 {
			return targets, false
		}
	}
	return r.targetsOrConfined(subject, need)
}

// findAuxiliaryGrant returns the role for leader election, or that for the reviews of callers, if need has that purpose.
func (s *Subject) findAuxiliaryGrant(need model.Need) (grant install.Grant, found bool) {
	grants := where(s.Grants, func(grant install.Grant) bool {
		isForElection := need.Purpose == needs.Elect && !grant.ClusterWide && s.matchNamespace(grant, need) != rbacrule.Denied
		isForReview := need.Purpose == needs.Review && grant.ClusterWide && !strings.Contains(grant.Role.Name, "elect")
		return (isForElection || isForReview) && !grant.Foreign && !grant.Public && isAuxiliary(grant.Role, s.Account)
	})
	if len(grants) == 0 {
		return install.Grant{}, false
	}
	return prefer(grants, isExclusive)[0], true
}

// isExclusive reports whether a rule that is added to the role of grant reaches its account and no other subject.
func isExclusive(grant install.Grant) bool {
	return !grant.Shared && !grant.Public && !grant.Ineffective
}

func (s *Subject) matchNamespace(grant install.Grant, need model.Need) rbacrule.Decision {
	return s.GetAuthorizer().MatchNamespace(s.GetGrantNamespace(grant), need.Namespace)
}

// isBoundElsewhere reports whether the account holds the ClusterRole of grant in another namespace too, where an added rule would apply.
func (s *Subject) isBoundElsewhere(grant install.Grant) bool {
	return grant.Role.Kind == install.KindClusterRole && slices.ContainsFunc(s.Grants, func(other install.Grant) bool {
		return other.Role == grant.Role && s.GetGrantNamespace(other) != s.GetGrantNamespace(grant)
	})
}

// findNamespacedTargets returns the account's Role in the namespace of need, or else the target of a new one.
// It returns nil where no Role can be added: for a role that is unbound or named by the user, and for some bundles.
func (r *Roles) findNamespacedTargets(subject *Subject, need model.Need) []target {
	local := *subject
	local.Own = where(subject.Own, func(grant install.Grant) bool {
		decision := subject.matchNamespace(grant, need)
		applies := decision == rbacrule.Granted || decision == rbacrule.Unknown && need.Namespace.Class == model.OwnNamespace
		return applies && !grant.ClusterWide && !grant.Public && !grant.Ineffective && !subject.isBoundElsewhere(grant)
	})
	if len(local.Own) > 0 {
		local.Own = best(local.Own, func(grant install.Grant) int { return int(subject.matchNamespace(grant, need)) })
		return r.targets(&local, need)
	}
	main := r.targets(subject, need)[0]
	// The permissions of a bundle apply in the operator's own namespace, unless OLM lifts them to the cluster.
	bundleHasNoRole := main.Role.InCSV() && (need.Namespace.Class != model.OwnNamespace || slices.Contains(main.Role.Path, "permissions"))
	if main.Binding == nil || main.Ineffective || subject.Named || bundleHasNoRole {
		return nil
	}
	main.ClusterWide, main.Namespace, main.isNew = false, cmp.Or(need.Namespace.Name, subject.Namespace), true
	main.evidence = "it is needed only " + need.Namespace.Describe() + ", where the account has no Role of its own"
	return []target{main}
}

// targetsOrConfined reports whether the need takes a ClusterRole and the account has only Roles. The target then stands for a new one.
func (r *Roles) targetsOrConfined(subject *Subject, need model.Need) (targets []target, confined bool) {
	if targets = r.targets(subject, need); len(targets) > 0 {
		return targets, false
	}
	need.Scope, need.Namespace, need.URL = model.Namespaced, model.Namespace{}, ""
	targets = r.targets(subject, need)[:1]
	targets[0].ClusterWide, targets[0].evidence = true, "it is authorized across the cluster, and the account has no ClusterRole of its own"
	return targets, true
}
