package pipeline

import (
	"errors"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/checks/silence"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

// readYAMLMarkers must run before any edit moves a line. A malformed marker only warns: a comment in a
// manifest must not keep a rule from being added.
func (r *Result) readYAMLMarkers() {
	files := silence.FilesOf(r.Findings)
	for _, need := range r.Needs {
		for _, evidence := range need.Evidence {
			files = append(files, evidence.Site.File)
		}
	}
	markers, err := silence.InFiles(r.Project, files)
	r.Source.Silences = append(r.Source.Silences, markers...)
	if input, ok := errors.AsType[*model.InputError](err); ok {
		r.Findings = append(r.Findings, codes.StaleMarker.At(input.Position, input.Cause.Error(), "Correct it."))
	}
}

// withoutSilencedSites also reports whether anything of the gap is left.
func withoutSilencedSites(gap model.Gap, silencer silence.Silencer) (model.Gap, bool) {
	if len(silencer) > 0 && len(gap.Subjects) > 1 {
		remaining := slices.DeleteFunc(slices.Clone(gap.Subjects), func(subject model.Subject) bool {
			alone := gap
			alone.Subjects = []model.Subject{subject}
			_, isLeft := withoutSilencedSites(alone, silencer)
			return !isLeft
		})
		if len(remaining) == 0 {
			return gap, false
		}
		gap.Subjects, gap.Values = remaining, remaining[0].Values
	}
	heard := slices.DeleteFunc(slices.Clone(gap.Need.Evidence), func(evidence model.Evidence) bool {
		alone := gap
		alone.Need.Evidence = []model.Evidence{evidence}
		return len(silencer) > 0 && silencer.Hides(needs.Findings([]model.Gap{alone})[0])
	})
	switch len(heard) {
	case len(gap.Need.Evidence):
		return gap, true
	case 0:
		return gap, false
	}
	gap.Need = needs.Narrow(gap.Need, heard)
	return gap, true
}
