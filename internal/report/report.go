// Package report prints the outcome of a command, for people and for machines.
package report

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Report is the outcome of a command. Findings alone make a report.
type Report struct {
	Command  string
	Findings []model.Finding
	// Clean is the closing line of a text report with no error and no warning.
	Clean string

	Needs []model.Need
	Gaps  []model.Gap
	// Roles are those that were checked.
	Roles []model.CheckedRole
	// Files are those that the plan changes.
	Files []string
	// Action says what became of the plan.
	Action Action
	// Diff holds the plan as a unified diff, where one was asked for.
	Diff string
	// BlockingSites and ResolvedSites are those of [model.Source].
	BlockingSites, ResolvedSites int
	// Calls is set for a report of the whole role.
	Calls *model.Calls
	// Proofs are set for an explanation of the whole role.
	Proofs []model.Proof
	// Ownerships are for the diagram of the Markdown format.
	Ownerships []model.Ownership
	// Known counts the findings that a baseline hides.
	Known int
	// Coverage is set for a command that says what it checked.
	Coverage *model.Coverage
}

// Action is what a command did with its plan.
type Action int

// The actions.
const (
	// Checked leaves every gap open, and so among the findings.
	Checked Action = iota
	// Previewed shows the edits as a diff.
	Previewed
	// Written has changed the files.
	Written
)

// Failed reports whether a finding is an error.
func (r Report) Failed() bool { return r.count(model.Error) > 0 }

func (r Report) count(severity model.Severity) int {
	return len(slices.DeleteFunc(slices.Clone(r.Findings), func(f model.Finding) bool { return f.Severity != severity }))
}

// Format names a way to print a report.
type Format string

// The formats.
const (
	Text   Format = "text"
	JSON   Format = "json"
	SARIF  Format = "sarif"
	GitHub Format = "github"
	// Markdown is for explain alone.
	Markdown Format = "markdown"
)

// Options says how to print.
type Options struct {
	Format Format
	Color  bool
	// Verbose has text list each role, and all that was not read.
	Verbose bool
	// Version names the build that prints.
	Version string
	// ReadFile gives the source that text quotes. With none, nothing is quoted.
	ReadFile func(name string) ([]byte, error)
	// Locate, if set, moves a position to a regular file: GitHub shows nothing at a link or a folder.
	Locate func(model.Position) model.Position
	// InRepository is the project's folder within its repository, by which GitHub names files.
	InRepository string
}

func (o Options) repositoryPath(at model.Position) string {
	return path.Join(o.InRepository, at.File)
}

// Print writes the report. The same report always gives the same bytes.
func Print(w io.Writer, r Report, options Options) error {
	r.Findings = sorted(r.Findings)
	switch options.Format {
	case Markdown:
		return printMarkdown(w, r)
	case JSON:
		return printJSON(w, r)
	case SARIF:
		return printSARIF(w, r, options)
	case GitHub:
		return printGitHub(w, r, options)
	default:
		return printText(w, r, options)
	}
}

func sorted(findings []model.Finding) []model.Finding {
	return slices.SortedStableFunc(slices.Values(findings), func(a, b model.Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.Rank, b.Rank), a.Position.Compare(b.Position))
	})
}

// fullText is all that a finding says, for the formats that have one field for it.
func fullText(finding model.Finding) string {
	lines := []string{finding.Message}
	if finding.ClusterError != "" {
		lines = append(lines, "The cluster answers: "+finding.ClusterError)
	}
	if finding.Fix != "" {
		lines = append(lines, "Fix: "+finding.Fix)
	}
	if finding.Paste != "" {
		lines = append(lines, strings.TrimRight(finding.Paste, "\r\n"))
	}
	return strings.Join(lines, "\n")
}

// Count writes a number with its noun: "1 rule", "2 rules".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
