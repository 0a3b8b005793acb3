package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

// PrintRoles writes a YAML list of rules for each program that needs any: one rule a resource, below a reason for each verb.
func PrintRoles(w io.Writer, all []model.Need, programs []model.Program) error {
	p := newPage(Options{})
	for _, program := range programs {
		own := needs.Of(all, program)
		if len(own) == 0 {
			continue
		}
		if p.text.Len() > 0 {
			p.linef("---")
		}
		if len(programs) > 1 {
			p.comment("Program: " + cmp.Or(program.Dir, "watches.yaml"))
		}
		p.role(own)
	}
	if p.text.Len() == 0 {
		p.linef("[]")
	}
	return p.flush(w)
}

// AccountRole is what one service account needs in one install.
type AccountRole struct {
	Subject model.Subject
	Needs   []model.Need
}

// PrintAccountRoles writes a YAML list of rules for each account and each namespace in which it needs any, with constant names.
func PrintAccountRoles(w io.Writer, accounts []AccountRole) error {
	p := newPage(Options{})
	for _, account := range accounts {
		byScope := map[string][]model.Need{}
		for _, need := range account.Needs {
			for _, exact := range needs.SplitExact(need) {
				scope := "ClusterRole"
				if exact.Namespace.IsConfined() && !exact.RequiresClusterRole() {
					scope = "Role " + exact.Namespace.Describe()
				}
				byScope[scope] = append(byScope[scope], exact)
			}
		}
		for _, scope := range slices.Sorted(maps.Keys(byScope)) {
			if p.text.Len() > 0 {
				p.linef("---")
			}
			p.comment(scope + ", for " + model.DescribeSubjects([]model.Subject{account.Subject}))
			p.role(byScope[scope])
		}
	}
	if p.text.Len() == 0 {
		p.linef("[]")
	}
	return p.flush(w)
}

func (p *page) role(own []model.Need) {
	// A rule that is written only on request belongs to the whole role if the server is sure to ask for it.
	onRequest := func(need model.Need) bool { return !need.Write && need.Severity < model.Error }
	granted := slices.DeleteFunc(slices.Clone(own), onRequest)
	slices.SortStableFunc(granted, compareTargets)
	if len(granted) == 0 {
		p.linef("[]")
	}
	for len(granted) > 0 {
		end := slices.IndexFunc(granted, func(need model.Need) bool { return compareTargets(granted[0], need) != 0 })
		if end < 0 {
			end = len(granted)
		}
		p.rule(granted[:end])
		granted = granted[end:]
	}
	for _, need := range own {
		if onRequest(need) {
			p.onlyWithFlag(need)
		}
	}
}

// compareTargets is 0 for needs that one rule can hold.
func compareTargets(a, b model.Need) int {
	return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.Kind.Group, b.Kind.Group), cmp.Compare(a.Resource, b.Resource), slices.Compare(a.Names, b.Names))
}

// rule gives each verb one reason, and a certain one if there is any.
func (p *page) rule(parts []model.Need) {
	slices.SortStableFunc(parts, func(a, b model.Need) int { return cmp.Compare(b.Severity, a.Severity) })
	whole := parts[0]
	whole.Verbs = nil
	for _, need := range parts {
		if need.Namespace != whole.Namespace {
			whole.Namespace = model.Namespace{}
		}
		verbs := slices.DeleteFunc(slices.Clone(need.Verbs), func(verb string) bool { return slices.Contains(whole.Verbs, verb) })
		whole.Verbs, whole.DefaultPlural = append(whole.Verbs, verbs...), whole.DefaultPlural && need.DefaultPlural
		if len(verbs) == 0 {
			continue
		}
		first := need.Evidence[0]
		first.Reason = cmp.Or(first.Reason, needs.Reason(need))
		site := first.Site.String()
		if more := len(need.Sites()) - 1; more > 0 {
			site += fmt.Sprintf(" and %d more", more)
		}
		p.comment(fmt.Sprintf("%s: %s: %s", strings.Join(verbs, ", "), first.Because(), site))
	}
	whole.Verbs = needs.SortVerbs(whole.Verbs)
	p.ruleNotes(whole)
	p.text.WriteString(rbacrule.YAML(whole))
}

func (p *page) calls(calls model.Calls) {
	resolved := fmt.Sprintf("%d resolved", calls.Resolved)
	if calls.Marked > 0 {
		resolved += fmt.Sprintf(" (%d by a marker)", calls.Marked)
	}
	p.paragraph()
	p.linef("Calls: %s, %d unresolved, %d unreachable.", resolved, calls.Unresolved, calls.Unreachable)
	if calls.Unresolved > 0 {
		p.linef("The result is not complete: a role may lack what an unresolved call needs.")
	}
}
