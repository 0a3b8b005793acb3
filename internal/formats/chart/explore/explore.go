// Package explore finds every manifest that a chart can yield, whatever its values.
//
// Helm's engine runs a template for one set of values and stops at the first
// error. Here a template is run by an interpreter that knows where each value
// came from and that carries on past errors. At each condition that can change
// which objects come out, it works out what would turn the condition the other
// way, and runs the template again under that assumption.
package explore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Variant is the output of a template under some assumptions. Only what tells
// its objects apart is reliable: the rest need not even be valid YAML.
type Variant struct {
	chart.File
	// Conditions are the assumptions in words. The given values need none.
	Conditions []string
	// Distance is smaller for the variant whose conditions are plainer, and 0 for none.
	Distance int
}

func newVariant(file chart.File, assumed world) Variant {
	return Variant{File: file, Conditions: assumed.conditions(), Distance: assumed.distance()}
}

// Result is what a chart can yield.
type Result struct {
	Variants []Variant
	// CRDs are the files of crds/.
	CRDs []Variant
	// Lookups are the calls of lookup with each set of arguments, those with the fewest conditions first.
	Lookups []Lookup
	// UserTemplates are the calls of tpl on text that a value supplies, which can contain any lookup.
	UserTemplates []model.Position
	// Failures are the templates that could not be read, or not to the end.
	Failures []*model.InputError
}

// Chart explores the parts of a chart, and changes their contexts as their
// templates do. Fixed lists the values, as dotted paths, that no user can set.
func Chart(parts []chart.Part, fixed []string) Result {
	library, failures := newLibrary(parts, fixed)
	result := Result{Failures: failures}
	for _, part := range parts {
		for _, crd := range part.CRDs {
			result.CRDs = append(result.CRDs, newVariant(crd, switchedOn(part)))
		}
	}
	searches, unfinished := library.explore(parts)
	result.Failures = append(result.Failures, unfinished...)
	for _, s := range searches {
		result.Variants = append(result.Variants, s.variants...)
	}
	result.Lookups, result.UserTemplates = library.collectLookups(parts)
	return result
}

// explore searches each manifest of some parts, and returns the errors of the searches that did not end.
func (l *library) explore(parts []chart.Part) (searches []*search, failures []*model.InputError) {
	for _, part := range parts {
		for _, template := range part.Templates {
			if (template.Manifest || isNotes(template) && !l.forAccess) && l.trees[template.Name] != nil {
				searches = append(searches, newSearch(l, part, template))
			}
		}
	}
	// A template may set values for those that Helm runs after it.
	slices.SortStableFunc(searches, func(a, b *search) int { return helmOrder(a.template, b.template) })
	for _, s := range searches {
		s.start()
	}
	slices.Reverse(searches)
	for _, s := range searches {
		if err := s.finish(); err != nil {
			failures = append(failures, &model.InputError{Position: model.Position{File: s.template.Path}, Cause: err})
		}
	}
	return searches, failures
}

// isNotes reports whether Helm runs template for its notes, which install nothing but can call lookup.
func isNotes(template chart.Template) bool { return strings.HasSuffix(template.Name, "NOTES.txt") }

// helmOrder is the order in which Helm parses and runs templates: a chart's
// definitions come last and so replace those of its subcharts.
func helmOrder(a, b chart.Template) int {
	return cmp.Or(cmp.Compare(strings.Count(b.Name, "/"), strings.Count(a.Name, "/")), cmp.Compare(b.Name, a.Name))
}

func switchedOn(part chart.Part) world {
	var on world
	for _, name := range part.Switches {
		on = append(on, setValue(valuesRoot+"."+name, true))
	}
	return on
}
