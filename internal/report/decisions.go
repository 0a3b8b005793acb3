package report

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// decision says how one role stands with a need, and why.
type decision struct {
	Role    jsonRole `json:"role"`
	Install string   `json:"install"`
	Values  string   `json:"values,omitempty"`
	Account string   `json:"account,omitempty"`
	Verdict string   `json:"verdict"`
	// Evidence ties the account to the program, and then the rule to the role.
	Evidence []string `json:"evidence"`

	verdict model.Verdict
}

// decisionsOn lists the roles that were judged for a need. Of the installs that share a role and its verdict, the first stands for all.
func (r Report) decisionsOn(need model.Need) []decision {
	type outcome struct {
		role    model.Position
		verdict model.Verdict
	}
	var decisions []decision
	listed := map[outcome]bool{}
	for _, checked := range r.Roles {
		for _, rule := range checked.Rules {
			same := rule.Need.Purpose == need.Purpose && rule.Need.Resource == need.Resource && rule.Need.String() == need.String()
			key := outcome{checked.Role.Position, rule.Verdict}
			if !same || listed[key] {
				continue
			}
			listed[key] = true
			decisions = append(decisions, decision{
				Role:    toJSONRole(checked.Role),
				Install: checked.Install, Values: checked.Values, Account: checked.Account, Verdict: rule.Verdict.String(), verdict: rule.Verdict,
				Evidence: slices.DeleteFunc([]string{checked.Evidence, rule.Evidence}, func(text string) bool { return text == "" }),
			})
		}
	}
	return decisions
}

func (p *page) decision(d decision) {
	verdict := map[model.Verdict]string{
		model.NotNeeded: p.paint(faint, "not needed in"), model.Granted: "granted to the account of",
		model.Undecided: p.paint(yellow, "undecided for"), model.Missing: p.paint(red, "missing from"),
	}[d.verdict]
	role := model.Role{Kind: d.Role.Kind, Name: d.Role.Name}
	p.linef("  %s %s", verdict, Escape(role.String()+" at "+d.Role.Position.String()+model.With(d.Values)))
	for _, evidence := range d.Evidence {
		p.linef("    %s", Escape(evidence))
	}
}
