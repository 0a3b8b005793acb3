// Package model holds the values that pass between the stages.
package model

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Position is a place in a file. File is slash-separated and relative to the
// project's root; a file of a dependency is named by its import path instead.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// External is set for a file of a dependency outside the project.
	External bool `json:"external,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Compare orders positions by file, line and column.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Line, other.Line), cmp.Compare(p.Column, other.Column))
}

// Step is one link in a chain of evidence.
type Step struct {
	Position Position `json:"position,omitzero"`
	Note     string   `json:"note"`
}

// Severity says what a finding does to the exit status of a check.
type Severity int

// The severities, mildest first. Only Error fails a check.
const (
	Note Severity = iota
	Warning
	Error
)

func (s Severity) String() string {
	return [...]string{"note", "warning", "error"}[s]
}

// Finding is something that the user should know and that no edit settles.
type Finding struct {
	Code     Code
	Severity Severity
	Position Position
	Message  string
	// ClusterError is what the cluster would answer, where that is known.
	ClusterError string
	// Fix says in words what to do.
	Fix string
	// Paste holds lines for the user to copy.
	Paste string
	Chain []Step
	// OtherSites are further lines with the same fault.
	OtherSites []Position
	// Subjects are the accounts that lack a permission.
	Subjects []Subject
	// About is the resource of a grant that is judged.
	About schema.GroupResource
	// Facts are what a baseline knows it by, if not by its message. Rank orders findings of one severity, the least first.
	Facts []string
	Rank  int
}

// AppendFindings appends those that are not in the list yet. Of two that repeat each other, the graver stays.
func AppendFindings(list []Finding, more ...Finding) []Finding {
	for _, finding := range more {
		switch at := slices.IndexFunc(list, finding.repeats); {
		case at < 0:
			list = append(list, finding)
		case finding.Severity > list[at].Severity:
			list[at] = finding
		}
	}
	return list
}

func (f Finding) repeats(other Finding) bool {
	return f.Position == other.Position && f.Code.ID == other.Code.ID &&
		(f.Code.OncePerPosition || f.Message == other.Message && f.Fix == other.Fix)
}

// InputError is bad input: the run stops and no file changes.
type InputError struct {
	Position Position
	Cause    error
}

func (e *InputError) Error() string { return fmt.Sprintf("%s: %v", e.Position, e.Cause) }

func (e *InputError) Unwrap() error { return e.Cause }
