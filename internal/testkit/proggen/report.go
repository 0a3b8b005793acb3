package proggen

import (
	"path"
	"slices"
	"strings"
)

// Report is the part of the output of `ownerrbac rules --all --format json` that is evaluated.
type Report struct {
	Needs    []Need
	Findings []Finding
	// Gaps are printed only by `check`.
	Gaps []MissingPermission
}

// MissingPermission is a need that a role does not grant.
type MissingPermission struct {
	Resource string
	Role     struct{ Name string }
}

// Need is a permission in a Report.
type Need struct {
	Kind, Resource, Purpose string
	Verbs, ResourceNames    []string
	Evidence                []Evidence
}

// The purposes of the needs that owner references cause. Every other need is that of a request.
const (
	blockOwnerPurpose       = "block-owner"
	changeReferencesPurpose = "change-references"
)

// Evidence is a call site that has a Need, with the commands that run it.
type Evidence struct {
	Position Position
	Programs []string
}

// Finding is a finding in a Report.
type Finding struct {
	Code, Message string
	Position      Position
}

// Position is a line of a file. The base name of the file identifies it.
type Position struct {
	File string
	Line int
}

func (at Position) isIn(p Program) bool {
	name := path.Base(at.File)
	return name == p.Name+".go" || strings.HasPrefix(name, p.Name+"_")
}

func (at Position) isSameLine(other Position) bool {
	return at.Line == other.Line && path.Base(at.File) == path.Base(other.File)
}

// selectProgram returns the needs, evidence and findings that lie in the files of p.
func (r Report) selectProgram(p Program) (selected Report) {
	for _, need := range r.Needs {
		var evidence []Evidence
		for _, site := range need.Evidence {
			if site.Position.isIn(p) {
				evidence = append(evidence, site)
			}
		}
		if need.Evidence = evidence; len(evidence) > 0 {
			selected.Needs = append(selected.Needs, need)
		}
	}
	for _, finding := range r.Findings {
		if finding.Position.isIn(p) {
			selected.Findings = append(selected.Findings, finding)
		}
	}
	return selected
}

func (n Need) isCreditedTo(command string) bool {
	return slices.ContainsFunc(n.Evidence, func(evidence Evidence) bool { return slices.Contains(evidence.Programs, command) })
}

func (n Need) isRequest() bool {
	return n.Purpose != blockOwnerPurpose && n.Purpose != changeReferencesPurpose
}

// covers reports whether a role with this need would let the request's command send it.
func (n Need) covers(request Request) bool {
	matchesName := len(n.ResourceNames) == 0 || slices.Contains(n.ResourceNames, request.Name)
	return n.isRequest() && n.Resource == request.Resource && slices.Contains(n.Verbs, request.Verb) &&
		matchesName && n.isCreditedTo(request.Command)
}

// listKinds returns the kinds that every one of the commands is said to need for a purpose.
func (r Report) listKinds(purpose string, commands []string) (kinds []string) {
	for _, need := range r.Needs {
		isUncredited := func(command string) bool { return !need.isCreditedTo(command) }
		if need.Purpose == purpose && !slices.ContainsFunc(commands, isUncredited) {
			kinds = append(kinds, need.Kind)
		}
	}
	return kinds
}
