package pipeline

import (
	"fmt"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/checks/silence"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

// Report gives the outcome for what was done with the plan. Open gaps are among
// its findings, and silenced ones are not. Only a check has errors: the other
// actions must never break a build.
func (r *Result) Report(action report.Action) report.Report {
	out := report.Report{
		Action: action, Needs: needs.Distinct(r.Needs), Gaps: r.Gaps, Roles: r.Checked, Findings: r.findings(action), Clean: r.cleanLine(),
		BlockingSites: r.Source.BlockingSites, ResolvedSites: r.Source.ResolvedSites, Calls: r.Calls(),
	}
	for _, edit := range r.Edits {
		out.Files = append(out.Files, edit.Path)
	}
	slices.Sort(out.Files)
	if action != report.Checked {
		out.Findings = asWarnings(out.Findings)
		return out
	}
	out.Findings, out.Coverage = codes.FailOn(out.Findings, r.failOn...), new(r.covered())
	return out
}

func (r *Result) covered() model.Coverage {
	coverage := r.coverage
	coverage.Sites, coverage.SiteNoun = r.Source.BlockingSites, "blocking reference"
	coverage.AddRoles(r.Checked)
	coverage.AddUnread(r.Findings)
	return coverage
}

// Verified returns the findings of a scan together with a cluster's answers. What the scan could not
// settle was not asked, but it is for check to fail on.
func (r *Result) Verified(answers []model.Finding, cluster string) []model.Finding {
	inManifests, _ := silence.InFiles(r.Project, silence.FilesOf(answers)) // A malformed marker hides nothing.
	silencer := silence.New(r.Config.Silence, slices.Concat(r.Source.Silences, inManifests))
	findings := silencer.Filter(append(asWarnings(r.Findings), answers...)...)
	if !r.partial {
		findings = append(findings, silencer.Idle(model.Verify, cluster)...)
	}
	return codes.FailOn(findings, r.failOn...)
}

func asWarnings(findings []model.Finding) []model.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Severity = min(findings[i].Severity, model.Warning)
	}
	return findings
}

func (r *Result) findings(action report.Action) []model.Finding {
	silencer := silence.New(r.Config.Silence, r.Source.Silences)
	var open []model.Gap
	for _, gap := range r.Gaps {
		if gap, left := withoutSilencedSites(gap, silencer); left && (action == report.Checked || !gap.Filled) {
			open = append(open, gap)
		}
	}
	command, findings := model.Check, slices.Concat(needs.Findings(open), r.Findings)
	if action != report.Checked {
		command, findings = model.Fix, append(findings, r.fleeting...)
	} else {
		findings = append(findings, r.excess...)
	}
	findings = silencer.Filter(findings...)
	if r.partial || r.Roles == nil {
		return findings
	}
	return append(findings, silencer.Unused(command, r.Whole)...)
}

func (r *Result) cleanLine() string {
	required := 0
	for _, need := range r.Needs {
		if need.Purpose == needs.BlockOwner {
			required++
		}
	}
	switch {
	case len(r.Gaps) > 0:
		return "No rule is missing but those that are silenced."
	case slices.ContainsFunc(r.Findings, func(finding model.Finding) bool { return finding.Severity > model.Note }):
		return "No rule is known to be missing, but findings are silenced."
	case r.coverage.Packages != nil || len(r.covered().Unread) > 0:
		return "No rule is missing in what was read."
	case r.Whole && slices.ContainsFunc(r.Checked, func(role model.CheckedRole) bool { return role.Verdict == model.Undecided }):
		return "No rule is known to be missing. Some depend on a namespace or name that is chosen at run time: see `ownerrbac explain --all`."
	case r.Whole:
		return "No rule is missing: the roles grant what every call needs."
	case required == 0 && r.Source.BlockingSites > 0:
		return "No rule is missing."
	case required == 0:
		return "No rule is missing: the source sets no blocking owner reference."
	}
	return fmt.Sprintf("No rule is missing: the source needs %s, already granted.", report.Count(required, "finalizers rule"))
}

// Calls is nil unless the whole role was asked for.
func (r *Result) Calls() *model.Calls {
	if !r.Whole {
		return nil
	}
	return &r.Source.Calls
}
