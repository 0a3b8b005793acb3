package codes

import (
	"fmt"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Selector names findings: by their code, or as one of the classes below.
type Selector string

// The classes of findings.
const (
	Warnings Selector = "warning"
	Unread   Selector = "unread"
)

// Check returns an error for a selector that names nothing, which would let a check pass for ever.
func (s Selector) Check() error {
	if _, known := Lookup(string(s)); known || s == Warnings || s == Unread {
		return nil
	}
	return fmt.Errorf("%q is not %s, %s or the code of a finding", s, Warnings, Unread)
}

func (s Selector) selects(finding model.Finding) bool {
	return string(s) == finding.Code.ID || s == Warnings && finding.Severity == model.Warning || s == Unread && finding.Code.Unread
}

// FailOn returns the findings, with the selected ones made errors.
func FailOn(findings []model.Finding, selectors ...Selector) []model.Finding {
	findings = slices.Clone(findings)
	for i, finding := range findings {
		at := slices.IndexFunc(selectors, func(s Selector) bool { return s.selects(finding) })
		if at >= 0 && finding.Severity < model.Error {
			why := model.Step{Note: fmt.Sprintf("this %s is an error because the run fails on %q", finding.Severity, selectors[at])}
			findings[i].Severity, findings[i].Chain = model.Error, append(slices.Clip(finding.Chain), why)
		}
	}
	return findings
}
