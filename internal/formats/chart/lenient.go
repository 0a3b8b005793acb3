package chart

import (
	"bytes"
	"path"
	"slices"
	"sort"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

// slot is a place in a chart's list of templates.
type slot struct {
	chart *helmchart.Chart
	index int
}

func (s slot) file() *common.File { return s.chart.Templates[s.index] }

// blank empties a template. It stays in the list, since others may include it by name.
func (s slot) blank() {
	s.chart.Templates[s.index] = &common.File{Name: s.file().Name}
}

func (r *release) slots(wanted func(name string) bool) []slot {
	var slots []slot
	eachChart(r.chart, func(part *helmchart.Chart) {
		part.Templates = slices.Clone(part.Templates)
		for i, file := range part.Templates {
			if len(file.Data) > 0 && wanted(helmName(part, file)) {
				slots = append(slots, slot{part, i})
			}
		}
	})
	return slots
}

func (r *release) blankSubcharts() {
	for _, template := range r.slots(func(name string) bool { return !isPartial(name) }) {
		if template.chart != r.chart && !bytes.Contains(template.file().Data, []byte("define")) {
			template.blank()
		}
	}
}

// leaveOut blanks the template that caused a failure, and reports whether it found one.
func (r *release) leaveOut(named string, failure error) bool {
	culprits := r.slots(func(name string) bool { return name == named })
	if isPartial(named) && !strings.HasPrefix(failure.Error(), "parse error") {
		culprits = r.callerOf(failure)
	}
	for _, culprit := range culprits {
		culprit.blank()
	}
	return len(culprits) > 0
}

// callerOf finds by bisection the template whose `template` action failed:
// the error names only the helper, which the other templates still need.
func (r *release) callerOf(failure error) []slot {
	callers := r.slots(func(name string) bool { return !isPartial(name) })
	first := sort.Search(len(callers), func(last int) bool {
		for _, later := range callers[last+1:] {
			defer func(file *common.File) { later.chart.Templates[later.index] = file }(later.file())
			later.blank()
		}
		_, err := r.run(engine.Engine{LintMode: true})
		return err != nil && err.Error() == failure.Error()
	})
	return callers[first:min(first+1, len(callers))]
}

func isPartial(template string) bool { return strings.HasPrefix(path.Base(template), "_") }
