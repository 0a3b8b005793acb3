package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/checks/silence"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

// Explain reports the needs and the unneeded rules of one resource, or of all if it is empty.
func (r *Result) Explain(resource string) report.Report {
	isOther := func(need model.Need) bool { return !names(resource, need.Kind.Group, need.Resource, need.Kind.Kind) }
	out := report.Report{
		Needs: slices.DeleteFunc(needs.Distinct(r.Needs), isOther),
		Gaps:  slices.DeleteFunc(slices.Clone(r.Gaps), func(gap model.Gap) bool { return isOther(gap.Need) }),
	}
	out.Roles, out.Calls = r.Checked, r.Calls()
	if r.Whole {
		return r.explainWhole(out, resource)
	}
	// What the scan could not read bears on every rule that it calls unneeded.
	var doubt string
	if slices.ContainsFunc(r.Source.Findings, func(f model.Finding) bool { return f.Severity > model.Note }) {
		doubt = ", unless it is code that `ownerrbac check` cannot follow"
	}
	for _, grant := range r.listUnusedFinalizerGrants() {
		rule := grant.Resource
		if names(resource, rule.Group, rule.Resource, r.kindOf(rule.Group, rule.Resource, resource)) {
			message := fmt.Sprintf("no code needs %s in %s, which %s grants%s",
				rule.Resource, cmp.Or(rule.Group, "the core group"), grant.Role, doubt)
			out.Findings = append(out.Findings, codes.UnneededRule.At(grant.Position, message, ""))
		}
	}
	markers, _ := silence.InFiles(r.Project, silence.FilesOf(out.Findings)) // A malformed marker hides nothing.
	out.Findings = silence.New(r.Config.Silence, markers).Filter(append(out.Findings, r.listVersionFindings()...)...)
	return out
}

// listVersionFindings returns the warnings that the source is of a newer Go than this build reads, which bear on every explanation.
func (r *Result) listVersionFindings() []model.Finding {
	isOther := func(finding model.Finding) bool { return finding.Code != codes.NewerGoVersion }
	return slices.DeleteFunc(slices.Clone(r.Source.Findings), isOther)
}

func (r *Result) explainWhole(out report.Report, resource string) report.Report {
	findings := slices.DeleteFunc(slices.Concat(r.Source.Unresolved, r.excess), func(finding model.Finding) bool {
		return finding.Code != codes.UnresolvedCall && !names(resource, finding.About.Group, finding.About.Resource, r.kindOf(finding.About.Group, finding.About.Resource, resource))
	})
	findings = append(findings, r.listVersionFindings()...)
	markers, _ := silence.InFiles(r.Project, silence.FilesOf(findings)) // A malformed marker hides nothing.
	out.Findings, out.Ownerships = silence.New(r.Config.Silence, slices.Concat(r.Source.Silences, markers)).Filter(findings...), r.Source.Ownerships
	if resource == "" {
		out.Proofs = r.Source.Proofs
	}
	return out
}

// kindOf returns the kind behind a rule's resource. If the project knows none, a user's word may be that kind.
func (r *Result) kindOf(group, resource, word string) string {
	plural, _, _ := strings.Cut(resource, "/")
	candidates := r.Catalog.Kinds()
	for _, part := range strings.FieldsFunc(word, func(c rune) bool { return c == '.' || c == '/' }) {
		candidates = append(candidates, schema.GroupKind{Group: group, Kind: part})
	}
	for _, kind := range candidates {
		if kind.Group == group && r.Catalog.Lookup(kind.WithVersion("")).Plural == plural {
			return kind.Kind
		}
	}
	return ""
}

// names reports whether a user's word stands for a rule's resource. It may be a
// plural or a kind, with "/finalizers", and with a group before or behind it.
func names(word, group, resource, kind string) bool {
	word = strings.ToLower(strings.Replace(word, "/finalizers", "", 1))
	plural, _, _ := strings.Cut(resource, "/")
	group = cmp.Or(group, "core")
	return word == "" || slices.ContainsFunc([]string{plural, strings.ToLower(kind)}, func(name string) bool {
		return word == name || word == resource || word == name+"."+group || word == group+"/"+name
	})
}
