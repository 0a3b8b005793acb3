// Package silence hides the findings that the configuration or a marker names.
package silence

import (
	"fmt"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
)

// Silencer holds a project's silences, and remembers which of them hid a finding.
type Silencer []entry

type entry struct {
	code, form string
	position   model.Position
	covers     func(model.Finding) bool
	used       bool
}

// New joins the entries of the configuration with the markers of Go and YAML files.
func New(configured []config.Silence, markers []model.Silence) Silencer {
	var s Silencer
	for _, one := range configured {
		s = append(s, entry{code: one.Code, form: "entry", position: one.Position, covers: one.Covers})
	}
	for _, one := range markers {
		s = append(s, entry{code: one.Code, form: "marker", position: one.Marker, covers: one.Covers})
	}
	return s
}

// Hides reports whether a silence covers the finding.
func (s Silencer) Hides(finding model.Finding) bool {
	hidden := false
	for i := range s {
		if s[i].covers(finding) {
			s[i].used, hidden = true, true
		}
	}
	return hidden
}

// Filter returns the findings that no silence covers. One with several sites moves to the first that is not silenced.
func (s Silencer) Filter(findings ...model.Finding) []model.Finding {
	var heard []model.Finding
	for _, finding := range findings {
		sites := slices.DeleteFunc(append([]model.Position{finding.Position}, finding.OtherSites...), func(site model.Position) bool {
			there := finding
			there.Position = site
			return s.Hides(there)
		})
		if len(sites) > 0 {
			finding.Position, finding.OtherSites = sites[0], sites[1:]
			heard = append(heard, finding)
		}
	}
	return heard
}

// Unused warns of the silences that hid nothing, though the command can report their code.
func (s Silencer) Unused(command model.Commands, whole bool) []model.Finding {
	return s.leftOver(func(code model.Code) bool { return code.Commands.Has(command) && (whole || !code.Whole) }, func(e entry) model.Finding {
		return codes.UnusedSilence.At(e.position, fmt.Sprintf("this silence of %q hides no finding", e.code),
			"Correct its code or its place, or remove it.")
	})
}

// Idle is [Silencer.Unused] for a command whose findings depend on the cluster. It leaves check's codes to check.
func (s Silencer) Idle(command model.Commands, cluster string) []model.Finding {
	own := func(code model.Code) bool { return code.Commands.Has(command) && !code.Commands.Has(model.Check) }
	return s.leftOver(own, func(e entry) model.Finding {
		return codes.IdleSilence.At(e.position, "there is no "+e.code+" finding here to silence on "+cluster,
			"Correct the code, or delete the "+e.form+" unless another cluster needs it.")
	})
}

// leftOver has every command report an unknown code, and none a silence of these reports themselves.
func (s Silencer) leftOver(judges func(model.Code) bool, report func(entry) model.Finding) []model.Finding {
	var findings []model.Finding
	for _, e := range s {
		code, known := codes.Lookup(e.code)
		if !e.used && (!known || judges(code)) && code != codes.UnusedSilence && code != codes.IdleSilence {
			findings = model.AppendFindings(findings, report(e))
		}
	}
	return s.Filter(findings...)
}
