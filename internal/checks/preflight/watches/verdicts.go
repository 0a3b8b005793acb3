package watches

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// withVerdictsOf makes the roles' verdicts agree with the findings: a rule is missing only if its gap was reported.
func withVerdictsOf(reported []model.Gap, roles []model.CheckedRole) []model.CheckedRole {
	for i := range roles {
		role := &roles[i]
		role.Verdict = model.NotNeeded
		for j := range role.Rules {
			rule := &role.Rules[j]
			if slices.ContainsFunc(reported, func(gap model.Gap) bool {
				return gap.Role.Position == role.Role.Position && gap.Need.Kind.GroupKind() == rule.Need.Kind.GroupKind()
			}) {
				rule.Verdict = model.Missing
			} else if rule.Verdict == model.Missing {
				rule.Verdict, rule.Evidence = model.Undecided, "another account, a rule by name or a marker may grant it"
			}
			role.Verdict = max(role.Verdict, rule.Verdict)
		}
	}
	return roles
}
