package report

import (
	"io"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

const (
	// maxSteps is the length of the longest chain that text shows whole.
	maxSteps = 10
	// maxRepeats is how many findings that say the same are each shown whole.
	maxRepeats = 3
	// maxBrief is how many of a numerous kind of finding are named.
	maxBrief = 8
)

func printText(w io.Writer, r Report, options Options) error {
	p := newPage(options)
	p.additions(r)
	// A command that reads no role has room for all.
	isBrief := func(f model.Finding) bool { return f.Code.Numerous && !options.Verbose && r.Command != "rules" }
	p.findings(slices.DeleteFunc(slices.Clone(r.Findings), isBrief))
	p.briefly(slices.DeleteFunc(slices.Clone(r.Findings), func(f model.Finding) bool { return !isBrief(f) }), maxBrief)
	if r.Coverage != nil && options.Verbose {
		p.coverageInFull(*r.Coverage)
	}
	p.closing(r)
	return p.flush(w)
}

// filled returns the gaps that the command closed, or would close.
func (r Report) filled() []model.Gap {
	if r.Action == Checked {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Gaps), func(gap model.Gap) bool { return !gap.Filled })
}

func (r Report) tense(written, previewed string) string {
	if r.Action == Written {
		return written
	}
	return previewed
}

// additions lists the new rules by role. A rule's reason is given once.
func (p *page) additions(r Report) {
	gaps := r.filled()
	slices.SortStableFunc(gaps, func(a, b model.Gap) int { return a.Role.Position.Compare(b.Role.Position) })
	explained := map[string]bool{}
	for i, gap := range gaps {
		if i == 0 || gap.Role != gaps[i-1].Role {
			p.linef("%s %s %s", p.paint(bold, gap.Role.Position.File+":"), r.tense("added to", "would add to"), Escape(gap.Role.String()))
		}
		p.linef("  %s %s", p.paint(green, "+"), Escape(gap.Need.String()))
		if !explained[gap.Need.String()] {
			explained[gap.Need.String()] = true
			p.reason(gap.Need)
		}
	}
	if r.Action == Checked {
		return
	}
	for _, file := range r.Files {
		if !slices.ContainsFunc(gaps, func(gap model.Gap) bool { return gap.Role.Position.File == file }) {
			p.linef("%s %s", p.paint(bold, file+":"), r.tense("updated", "would update"))
		}
	}
	for _, gap := range gaps {
		if gap.Regenerate == "" {
			continue
		}
		if line := gap.Role.Position.File + " is a generated copy: `" + gap.Regenerate + "` regenerates it."; !explained[line] {
			explained[line] = true
			p.linef("%s", Escape(line))
		}
	}
}

func (p *page) reason(need model.Need) {
	if sites := need.Sites(); len(sites) > 0 {
		p.linef("      %s", p.paint(faint, "needed by "+model.ListSites(sites)))
	}
	if need.DefaultPlural {
		p.linef("      %s", p.paint(yellow, need.DefaultPluralNote()))
	}
}

// findings gives each answer of the cluster once, and folds a finding that repeats.
func (p *page) findings(findings []model.Finding) {
	type wording struct {
		severity            model.Severity
		message, fix, paste string
	}
	wordingOf := func(f model.Finding) wording { return wording{f.Severity, f.Message, f.Fix, f.Paste} }
	places := map[wording][]model.Position{}
	for _, finding := range findings {
		places[wordingOf(finding)] = append(places[wordingOf(finding)], finding.Position)
	}
	answered := map[string]bool{}
	for _, finding := range findings {
		alike, pending := places[wordingOf(finding)]
		if !pending {
			continue
		}
		if answer := finding.ClusterError; answered[answer] {
			finding.ClusterError = ""
		} else {
			answered[answer] = true
		}
		p.finding(finding)
		if len(alike) > maxRepeats {
			delete(places, wordingOf(finding))
			p.linef("  %s", p.paint(bold, "the same at:"))
			for _, place := range alike[1:] {
				p.linef("    %s", Escape(place.String()))
			}
		}
	}
}

// briefly gives one line to each of the first findings of a code, and their advice once.
func (p *page) briefly(findings []model.Finding, most int) {
	for len(findings) > 0 {
		code := findings[0].Code
		alike := slices.DeleteFunc(slices.Clone(findings), func(f model.Finding) bool { return f.Code != code })
		findings = slices.DeleteFunc(findings, func(f model.Finding) bool { return f.Code == code })
		p.paragraph()
		for _, finding := range alike[:min(most, len(alike))] {
			p.headline(finding)
		}
		if len(alike) > most {
			p.linef("  … and %d more, which `ownerrbac check --all --verbose` lists", len(alike)-most)
		}
		p.advice(alike[0])
	}
}

func (p *page) headline(finding model.Finding) {
	severity := p.paint([...]style{model.Note: cyan, model.Warning: yellow, model.Error: red}[finding.Severity], finding.Severity.String()+":")
	if finding.Position.File != "" {
		severity = p.paint(bold, finding.Position.String()+":") + " " + severity
	}
	headline, rest, _ := strings.Cut(finding.Message, "\n")
	p.linef("%s %s %s", severity, Escape(headline), p.paint(faint, "["+finding.Code.ID+"]"))
	for _, line := range escapedLines(rest) {
		p.linef("  %s", line)
	}
}

func (p *page) finding(finding model.Finding) {
	p.paragraph()
	p.headline(finding)
	// A note is one line and its advice.
	if finding.Severity != model.Note {
		p.quote("  ", finding.Position)
	}
	p.chain(finding.Chain)
	p.field("cluster", finding.ClusterError)
	p.advice(finding)
}

func (p *page) advice(finding model.Finding) {
	p.field("fix", finding.Fix)
	for _, line := range escapedLines(finding.Paste) {
		p.linef("    %s", line)
	}
}

func (p *page) chain(steps []model.Step) {
	if hidden := len(steps) - maxSteps; hidden > 1 {
		gap := model.Step{Note: "… " + Count(hidden, "more step") + " …"}
		steps = slices.Concat(steps[:maxSteps/2], []model.Step{gap}, steps[len(steps)-maxSteps/2:])
	}
	for _, step := range steps {
		p.step("  ", step)
	}
}

func (p *page) closing(r Report) {
	var sentences, counts []string
	if r.Action != Checked && len(r.Files) > 0 {
		sentences = append(sentences, r.changes()+".")
	}
	for _, severity := range []model.Severity{model.Error, model.Warning} {
		if n := r.count(severity); n > 0 {
			counts = append(counts, Count(n, severity.String()))
		}
	}
	if len(counts) > 0 {
		sentences = append(sentences, strings.Join(counts, ", ")+".")
	}
	switch {
	case len(sentences) > 0:
		p.paragraph()
		p.linef("%s", p.paint(bold, strings.Join(sentences, " ")))
	case r.Clean != "":
		p.paragraph()
		p.linef("%s", p.paint(green, r.Clean))
	}
	if r.Known > 0 {
		p.linef("The baseline hides %s.", Count(r.Known, "finding"))
	}
	if r.Calls != nil {
		p.calls(*r.Calls)
	}
	if r.Coverage != nil {
		p.coverage(*r.Coverage)
	}
}

func (r Report) changes() string {
	rules := map[string]bool{}
	for _, gap := range r.filled() {
		rules[gap.Need.String()] = true
	}
	changed := r.tense("Changed ", "Would change ") + Count(len(r.Files), "file")
	if len(rules) == 0 {
		return changed
	}
	return changed + " to add " + Count(len(rules), "rule")
}
