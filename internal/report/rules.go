package report

import (
	"io"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

// PrintRules writes needs as a YAML list of RBAC rules, each below its reason.
// A need that is granted only on request, and was not asked for, is a comment.
func PrintRules(w io.Writer, all []model.Need) error {
	p := newPage(Options{})
	for _, need := range all {
		if !need.Write {
			continue
		}
		p.comment(needs.Reason(need) + ": " + model.ListSites(need.Sites()))
		p.ruleNotes(need)
		p.text.WriteString(rbacrule.YAML(need))
	}
	if p.text.Len() == 0 {
		p.linef("[]")
	}
	for _, need := range all {
		if !need.Write {
			p.onlyWithFlag(need)
		}
	}
	return p.flush(w)
}

func (p *page) comment(text string) {
	p.linef("# %s", Escape(text))
}

func (p *page) ruleNotes(need model.Need) {
	if need.DefaultPlural {
		p.comment(need.DefaultPluralNote())
	}
	if need.Scope == model.ClusterScoped {
		p.comment(need.Kind.Kind + " is cluster-scoped, so this rule takes a ClusterRole")
	} else if need.Namespace.IsConfined() {
		p.comment("needed only " + need.Namespace.Describe() + ", so a Role suffices")
	}
}

func (p *page) onlyWithFlag(need model.Need) {
	flag := needs.Describe(need).Flag
	p.comment("Only with " + flag + ": " + need.String() + ", for " + model.ListSites(need.Sites()))
}
