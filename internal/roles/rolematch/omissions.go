package rolematch

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// listRenderings returns the subject's account in the other renderings of its chart, the default one first.
func (a *attribution) listRenderings(subject *Subject) []*Subject {
	if subject.Install.Variants == nil {
		return nil
	}
	return where(a.subjects[subject.program], func(other *Subject) bool {
		return other != subject && other.Install.Variants != nil && other.Install.Name == subject.Install.Name && other.Name == subject.Name
	})
}

// omitsRule reports whether other has a rule for need that the values of subject leave out. That is false
// if subject has a role in place of the one with the rule, since that role may be out of date.
func omitsRule(subject, other *Subject, need model.Need) bool {
	return len(rbacrule.Missing(subject.Rules(), need)) > 0 && slices.ContainsFunc(other.Grants, func(granting install.Grant) bool {
		return len(rbacrule.Missing(granting.Role.Rules, need)) == 0 && !slices.ContainsFunc(subject.Grants, func(own install.Grant) bool {
			return !hasRole(other, own.Role) && own.Role.StandsInFor(granting.Role)
		})
	})
}

func hasRole(subject *Subject, role *install.Role) bool {
	return slices.ContainsFunc(subject.Grants, func(grant install.Grant) bool { return grant.Role.Position == role.Position })
}

// isOmittedByValues reports whether the chart's defaults grant need, and the values of subject remove the rule.
func (a *attribution) isOmittedByValues(subject *Subject, need model.Need) bool {
	return slices.ContainsFunc(a.listRenderings(subject), func(other *Subject) bool {
		return other.Install.Values == "" && omitsRule(subject, other, need)
	})
}

// isRemovedByPatch reports whether the file of one of the subject's roles grants need, and its overlay does not.
func (a *attribution) isRemovedByPatch(subject *Subject, need model.Need) bool {
	if subject.Install.Loose || subject.Install.Variants != nil || len(rbacrule.Missing(subject.Rules(), need)) == 0 {
		return false
	}
	return slices.ContainsFunc(subject.Own, func(grant install.Grant) bool {
		return slices.ContainsFunc(a.readSourceRoles(grant.Role.Position.File), func(source *install.Role) bool {
			return source.Position == grant.Role.Position && len(rbacrule.Missing(source.Rules, need)) == 0
		})
	})
}

func (a *attribution) readSourceRoles(file string) []*install.Role {
	if _, isCached := a.sourceRoles[file]; !isCached {
		data, _ := a.Project.ReadFile(file) // Discovery has reported any error.
		objects, _ := install.ParseManifest(file, data)
		a.sourceRoles[file] = objects.Roles
	}
	return a.sourceRoles[file]
}

// evaluateOmission adjusts the outcome of a missing need with one verb, if the install leaves its rule out on purpose.
func (a *attribution) evaluateOmission(subject *Subject, need model.Need, missing outcome) outcome {
	const fix = "The rule is left out on purpose, so it is not added. If the code runs in this install, add it. Otherwise silence this."
	omitted := func(reason string) outcome {
		return outcome{verdict: model.Missing, isOptional: true, reason: reason, fix: fix}
	}
	renderings := a.listRenderings(subject)
	granting := slices.IndexFunc(renderings, func(other *Subject) bool { return omitsRule(subject, other, need) })
	switch isPatched := a.isRemovedByPatch(subject, need); {
	case a.isOmittedByValues(subject, need):
		return omitted("the default values grant it")
	case granting >= 0 && !isCertain(need):
		return omitted("the chart grants it" + model.With(renderings[granting].Install.Values))
	case isPatched && !isCertain(need):
		return omitted("a patch of " + subject.Install.Name + " removes the rule")
	case isPatched:
		missing.reason = "a patch of " + subject.Install.Name + " removes the rule"
	}
	return missing
}

// protectDefaults returns the gaps of one subject for need, marked as not to be written if the default rendering has
// the same rules and does not need it. An edit would then grant it to the defaults too.
func (a *attribution) protectDefaults(gaps Gaps, need model.Need) Gaps {
	for _, gap := range gaps {
		isOffByDefault := func(other *Subject) bool {
			if other.Install.Values != "" {
				return false
			}
			_, reason := other.specializeNeed(need)
			return reason != "" && rbacrule.Covers(other.Rules(), gap.Subject.Rules()...)
		}
		if gap.Need.Write && slices.ContainsFunc(a.listRenderings(gap.Subject), isOffByDefault) {
			gap.Need.Write, gap.Fix = false, "Add the rule under the condition of these values, so that the defaults do not get it."
		}
	}
	return gaps
}
