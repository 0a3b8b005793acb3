// Package baseline records a project's findings, so that a check fails only on new ones.
package baseline

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// version is the one that is written. An entry of version 1 names no subject, and so accepts the fact for all.
const version = 2

// file is the stored form. Nothing in it names a line, so that it outlasts edits.
type file struct {
	Version  int     `json:"version"`
	Findings []entry `json:"findings"`
}

type entry struct {
	Code    string `json:"code"`
	Fact    string `json:"fact"`
	Account string `json:"account,omitempty"`
	Install string `json:"install,omitempty"`
	Values  string `json:"values,omitempty"`
	// Count is how many findings say the same, if more than one does.
	Count int `json:"count,omitempty"`
}

// Baseline counts the known facts.
type Baseline map[entry]int

var lineNumber = regexp.MustCompile(`(\.\w+):\d+`)

func entriesOf(finding model.Finding) (entries []entry) {
	facts := finding.Facts
	if facts == nil {
		facts = []string{finding.Position.File + ": " + lineNumber.ReplaceAllString(finding.Message, "$1")}
	}
	for _, fact := range slices.Compact(slices.Sorted(slices.Values(facts))) {
		for _, subject := range listSubjects(finding, fact) {
			one := entry{Code: finding.Code.ID, Fact: fact, Account: subject.Account, Install: subject.Install, Values: subject.Values}
			if !slices.Contains(entries, one) {
				entries = append(entries, one)
			}
		}
	}
	return entries
}

// listSubjects returns the subjects whose role file fact starts with, or else all those of finding. There is at least one.
func listSubjects(finding model.Finding, fact string) []model.Subject {
	named := slices.DeleteFunc(slices.Clone(finding.Subjects), func(subject model.Subject) bool {
		return !strings.HasPrefix(fact, subject.RoleFile+" ")
	})
	switch {
	case len(named) > 0:
		return named
	case len(finding.Subjects) > 0:
		return finding.Subjects
	}
	return []model.Subject{{}}
}

// findAccepting returns the recorded entry that accepts one: itself, that for the chart's defaults, or that with no subject.
func (b Baseline) findAccepting(one entry) entry {
	defaults := one
	defaults.Values = ""
	for _, candidate := range []entry{one, defaults} {
		if b[candidate] > 0 {
			return candidate
		}
	}
	return entry{Code: one.Code, Fact: one.Fact}
}

// Encode returns the file that records the findings.
func Encode(findings []model.Finding) []byte {
	counts := Baseline{}
	for _, finding := range findings {
		for _, one := range entriesOf(finding) {
			counts[one]++
		}
	}
	stored := file{Version: version, Findings: []entry{}}
	for one, count := range counts {
		if count > 1 {
			one.Count = count
		}
		stored.Findings = append(stored.Findings, one)
	}
	slices.SortFunc(stored.Findings, func(a, b entry) int {
		return slices.Compare(getSortKey(a), getSortKey(b))
	})
	data, _ := json.MarshalIndent(stored, "", "  ") // Texts and numbers always encode.
	return append(data, '\n')
}

func getSortKey(e entry) []string { return []string{e.Code, e.Fact, e.Install, e.Account, e.Values} }

// Decode reads a file. Its errors are [model.InputError]s.
func Decode(name string, data []byte) (Baseline, error) {
	documents, err := yamldoc.Parse(name, data)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 || !slices.Contains([]string{"1", strconv.Itoa(version)}, yamldoc.Text(documents[0].Node, "version")) {
		cause := fmt.Errorf("this release reads only a baseline of version 1 or %d", version)
		return nil, &model.InputError{Position: model.Position{File: name, Line: 1}, Cause: cause}
	}
	var stored file
	if err := documents[0].Decode(&stored); err != nil {
		return nil, err
	}
	known := Baseline{}
	for _, one := range stored.Findings {
		count := max(1, one.Count)
		one.Count = 0
		known[one] += count
	}
	return known, nil
}

// New returns the findings that say anything which the baseline does not know.
func (b Baseline) New(findings []model.Finding) []model.Finding {
	left := maps.Clone(b)
	return slices.DeleteFunc(slices.Clone(findings), func(finding model.Finding) bool {
		known, accepting := true, map[entry]bool{}
		for _, one := range entriesOf(finding) {
			accepting[b.findAccepting(one)] = true
		}
		for one := range accepting {
			left[one]--
			known = known && left[one] >= 0
		}
		return known
	})
}
