package rolematch

import (
	"fmt"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// requirement is a need, with only the sites that subject must be granted.
type requirement struct {
	subject *Subject
	need    model.Need
}

// listRequirements returns the subjects of program that must be granted need, and for each of the others the reason why not.
func (a *attribution) listRequirements(program model.Program, need model.Need) (required []requirement, reasons map[*Subject]string) {
	reasons = map[*Subject]string{}
	for _, subject := range a.subjects[program] {
		specialized, reason := subject.specializeNeed(need)
		if reason != "" {
			reasons[subject] = reason
			continue
		}
		bases := a.listBases(subject, need)
		if len(bases) == 0 {
			required = append(required, requirement{subject, specialized})
			continue
		}
		file := best(a.ownGrants(bases[0]), breadth)[0].Role.Position.File
		reasons[subject] = fmt.Sprintf("it only adds to the account %s, which has its main role in %s", subject.Name, file)
		for _, base := range bases {
			isListed := slices.ContainsFunc(required, func(other requirement) bool { return other.subject.Account == base })
			if a.subjectOf(program, base) == nil && !isListed {
				replacement := *subject
				replacement.Account, replacement.Own = base, a.ownGrants(base)
				required = append(required, requirement{&replacement, specialized})
			}
		}
	}
	return required, reasons
}

// involves returns a predicate for the grants that can at least read the resource of need.
func involves(need model.Need) func(install.Grant) bool {
	return func(grant install.Grant) bool { return accessTo(grant.Role.Rules, resourceOf(need)) >= reads }
}

// listBases returns the same account in the installs on top of which that of subject is applied, if they have the role for need.
func (a *attribution) listBases(subject *Subject, need model.Need) []*install.Account {
	if subject.Named || subject.Name == "" || subject.Name == "default" || subject.Install.Variants != nil ||
		slices.ContainsFunc(subject.Own, a.isStandard) ||
		shipsWorkload(subject.Account) && slices.ContainsFunc(subject.Own, involves(need)) {
		return nil
	}
	return where(a.accountsByName[subject.Name], func(base *install.Account) bool {
		return base.Install.Variants == nil && base.Install != subject.Install && a.addsTo(subject, base, need)
	})
}

// addsTo reports whether the install of subject is applied on top of that of base, and is no alternative to it.
func (a *attribution) addsTo(subject *Subject, base *install.Account, need model.Need) bool {
	reading, theirs := slices.IndexFunc(subject.Own, involves(need)), where(a.ownGrants(base), involves(need))
	if len(theirs) == 0 || !install.SameNamespace(subject.Namespace, base.Namespace) || reading >= 0 && !shipsWorkload(base) {
		return false
	}
	repeats := slices.ContainsFunc(subject.Own, func(own install.Grant) bool {
		return slices.ContainsFunc(theirs, func(other install.Grant) bool { return isRelated(own.Role.Name, other.Role.Name) })
	})
	switch {
	case repeats:
		return false
	case shipsWorkload(subject.Account):
		return a.subjectOf(subject.program, base) == nil
	case reading < 0:
		return true
	}
	return allowsWrite(base.Rules(), need) && subject.Own[reading].ClusterWide == theirs[0].ClusterWide &&
		!resourcesIn(subject.Rules()).includes(resourcesIn(best(theirs, breadth)[0].Role.Rules))
}
