package report

import (
	"io"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

// PrintExplanation writes why each need of a report exists, then its findings.
// It gives the chain of every site, or else of the first one alone.
func PrintExplanation(w io.Writer, r Report, everySite bool, options Options) error {
	p := newPage(options)
	for _, need := range r.Needs {
		p.paragraph()
		p.linef("%s", p.paint(bold, need.String()))
		p.linef("  %s.", Escape(needs.Reason(need)))
		if need.DefaultPlural {
			p.linef("  %s", p.paint(yellow, need.DefaultPluralNote()))
		}
		p.evidence(need, everySite)
		for _, decided := range r.decisionsOn(need) {
			p.decision(decided)
		}
	}
	p.printProofs(r.Proofs)
	p.findings(slices.DeleteFunc(slices.Clone(r.Findings), isBriefNote))
	p.briefly(slices.DeleteFunc(sorted(r.Findings), func(f model.Finding) bool { return !isBriefNote(f) }), len(r.Findings))
	p.closing(r)
	return p.flush(w)
}

func isBriefNote(f model.Finding) bool { return f.Code.Numerous && f.Severity == model.Note }

func (p *page) evidence(need model.Need, everySite bool) {
	shown := need.Evidence
	if !everySite {
		shown = shown[:min(1, len(shown))]
	}
	for _, evidence := range shown {
		p.linef("  %s%s", p.paint(cyan, evidence.Site.String()), Escape(runBy(evidence.Programs)))
		p.quote("  ", evidence.Site)
		if evidence.Reason != "" {
			p.linef("    %s", Escape(evidence.Because()))
		}
		for _, step := range evidence.Chain {
			p.step("    ", step)
		}
	}
	if sites := need.Sites(); !everySite && len(sites) > 1 {
		p.linef("  %s", p.paint(faint, "also needed by "+model.ListSites(sites[1:])))
	}
}

func runBy(programs []model.Program) string {
	folders := convert(programs, func(program model.Program) string { return program.Dir })
	folders = slices.DeleteFunc(folders, func(folder string) bool { return folder == "" || folder == "." })
	if len(folders) == 0 {
		return ""
	}
	return " (run by " + strings.Join(folders, ", ") + ")"
}
