package rolematch

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/workload"
)

// addCopies finds the copies of known subjects among the accounts that nothing else explains.
func (a *attribution) addCopies() {
	accounts := a.unassigned()
	for _, program := range a.matched() {
		// All are judged before any is assigned, so that their order decides nothing.
		evidence := make([]string, len(accounts))
		for i, account := range accounts {
			evidence[i] = a.copyEvidence(account, program)
		}
		for i, account := range accounts {
			if evidence[i] != "" {
				a.assign(account, program, evidence[i])
			}
		}
	}
	if len(a.unassigned()) < len(accounts) {
		// A copy has copies in turn, such as a chart's other renderings.
		a.addCopies()
	}
}

// copyEvidence says why an account is a program's subject over again, in another install, or is empty if it is not.
func (a *attribution) copyEvidence(account *install.Account, program model.Program) string {
	// One install has no two copies: the other is an operand's role, or a user's.
	if slices.ContainsFunc(a.subjects[program], func(known *Subject) bool { return known.Install == account.Install && known.Name != "" }) {
		return ""
	}
	for _, original := range a.subjects[program] {
		if kinship := a.kinship(account, original, program); kinship != "" && a.worksLike(account, original, program) {
			return "it grants the same writes as " + original.Own[0].Role.Model().String() + " in " + original.getInstallName() + ", and " + kinship
		}
	}
	return ""
}

// kinship says what, besides their rules, an account has in common with a subject.
func (a *attribution) kinship(account *install.Account, original *Subject, program model.Program) string {
	for _, pod := range account.Workloads {
		switch {
		case pod.Finite:
			// A migration or a hook may share the operator's image and rules.
		case slices.ContainsFunc(original.Workloads, func(other *install.Workload) bool { return workload.SameImage(pod, other) }):
			return "its workload has the same image"
		case a.matcher.IsOwn(pod), a.matcher.Starts(pod, program) && a.matcher.SharesMaker(pod):
			return "its workload has an image of the project"
		case a.matcher.NamesProject(pod.Name):
			return "its workload is named after the project"
		}
	}
	if shipsWorkload(account) {
		return ""
	}
	if account.Name != "default" && isRelated(account.Name, original.Name) {
		return "its account has the same name"
	}
	for _, grant := range a.ownGrants(account) {
		if slices.ContainsFunc(original.Own, func(other install.Grant) bool { return isRelated(grant.Role.Name, other.Role.Name) }) {
			return "has the same name"
		} else if a.matcher.IsProjectName(grant.Role.Name) {
			return "is named after the project"
		}
	}
	return ""
}

// worksLike reports whether an account can do a subject's work. It can if it has all the subject's resources, or writes
// one of its custom ones and creates their dependents. With no custom resource, it must allow every write that the subject does.
func (a *attribution) worksLike(account *install.Account, original *Subject, program model.Program) bool {
	mine, theirs := account.Rules(), original.Rules()
	if known := resourcesIn(theirs); len(known) > 0 && resourcesIn(mine).includes(known) {
		return true
	}
	writable := func(resource schema.GroupResource) bool { return accessTo(mine, resource) == writes }
	created := without(resourcesWith(theirs, "create"), isCustomResource)
	createsAlike := len(created) == 0 || slices.ContainsFunc(created, writable)
	allowed := where(a.needsOf[program], func(need model.Need) bool { return allowsWrite(theirs, need) })
	if owners := where(allowed, isForCustomOwner); len(owners) > 0 {
		return createsAlike && slices.ContainsFunc(owners, func(need model.Need) bool {
			return accessTo(mine, resourceOf(need)) >= accessTo(theirs, resourceOf(need)) &&
				!slices.ContainsFunc(need.Dependents, func(dependent schema.GroupResource) bool {
					return accessTo(theirs, dependent) == writes && accessTo(mine, dependent) < wildcard
				})
		})
	}
	managed := where(resourcesWith(theirs, "watch"), func(resource schema.GroupResource) bool {
		return isCustomResource(resource) && accessTo(theirs, resource) == writes
	})
	if len(managed) > 0 {
		return createsAlike && slices.ContainsFunc(managed, writable)
	}
	return len(allowed) > 0 && !slices.ContainsFunc(allowed, func(need model.Need) bool { return !allowsWrite(mine, need) })
}

// isRelated reports whether one name is the other with a prefix, as an overlay or a release adds one.
func isRelated(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	prefix, ends := strings.CutSuffix(a, b)
	return b != "" && ends && (prefix == "" || strings.HasSuffix(prefix, "-"))
}

func shipsWorkload(account *install.Account) bool {
	return slices.ContainsFunc(account.Workloads, func(pod *install.Workload) bool { return !pod.Borrowed })
}
