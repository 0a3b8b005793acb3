package helmscan

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/chart/explore"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/kube/served"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// chartScan is the scan of one watch's chart.
type chartScan struct {
	*scan
	watch watch
	chart *chart.Chart
	// sources holds the text of each template, by path.
	sources   map[string]string
	sightings []sighting
	documents map[documentKey]documentResult
	// lookups and delegations hold the requests that were added, so that each is added with its fewest conditions only.
	lookups     []explore.Lookup
	delegations map[string]bool
}

// documentKey identifies a rendered document.
type documentKey struct{ file, text string }

// documentResult holds the lowest rank at which a document was read, and its syntax error.
type documentResult struct {
	rank int
	err  error
}

// sighting is an object that the chart renders under some conditions.
type sighting struct {
	object
	file       string
	conditions []string
	// rank orders the sightings: the plainest way to switch an object on comes first.
	rank int
	// verbatim is set for a file of crds/.
	verbatim bool
}

// sampleRank puts a sample, which sets many values, after any list of the few that matter.
const sampleRank = 1000

func (s *scan) scanChart(w watch) {
	dir, found := s.findChart(w)
	if !found {
		// Only a warning, since many projects download their chart when they build.
		s.report(model.Finding{
			Code: codes.UnreadableChart, Severity: model.Warning, Position: w.chartPosition,
			Message: fmt.Sprintf("no one chart in the project matches %s, so the kinds that it renders were not checked", w.Chart),
			Fix:     "Correct the path, or put the chart there before this runs.",
		})
		return
	}
	c := &chartScan{
		scan: s, watch: w, sources: map[string]string{}, documents: map[documentKey]documentResult{}, delegations: map[string]bool{},
	}
	if err := c.read(dir); err != nil {
		failure, _ := errors.AsType[*model.InputError](err)
		s.reportUnreadable(failure, model.Error, "the kinds that the chart renders were not checked")
		return
	}
	slices.SortStableFunc(c.sightings, func(a, b sighting) int { return cmp.Compare(a.rank, b.rank) })
	for _, seen := range c.sightings {
		c.judge(seen)
	}
}

// read fails with a [model.InputError].
func (c *chartScan) read(dir string) (err error) {
	if c.chart, err = chart.LoadFor(c.helmVersion, c.project, dir); err != nil {
		return err
	}
	for _, missing := range c.chart.MissingDependencies() {
		c.report(codes.MissingChartDependency.At(model.Position{File: path.Join(missing.Dir, "Chart.yaml")},
			fmt.Sprintf("the dependency %s is not in charts/, so the kinds that it renders were not checked", missing.Name),
			"Run `helm dependency build "+missing.Dir+"`."))
	}
	if err := c.explore(); err != nil {
		return err
	}
	return c.render()
}

func (c *chartScan) options(from sample) chart.Options {
	return chart.Options{
		Values:      []chart.Values{from.spec, c.watch.overrides.values},
		APIVersions: served.Latest.APIVersions(), Lenient: true,
	}
}

// explore finds what the chart renders under any values.
func (c *chartScan) explore() error {
	parts, err := c.chart.Parts(c.options(sample{}))
	if err != nil {
		return err
	}
	for _, part := range parts {
		for _, template := range part.Templates {
			c.sources[template.Path] = template.Text
			c.reportUndefinedFunction(template.File)
		}
	}
	explored := explore.Chart(parts, c.watch.overrides.paths)
	for _, failure := range explored.Failures {
		c.reportUnreadable(failure, model.Error, "the kinds that the template renders were not all checked")
	}
	for _, variant := range explored.Variants {
		// An assumption may well lead to text that is no YAML. Helm's own output may not.
		_ = c.see(variant.File, sighting{conditions: variant.Conditions, rank: variant.Distance})
	}
	for _, lookup := range explored.Lookups {
		c.addLookup(lookup)
	}
	if len(explored.UserTemplates) > 0 {
		c.addUnresolved(model.OpenRequest{Verbs: lookupVerbs, Site: explored.UserTemplates[0]},
			"cannot tell what this template looks up: it passes a value to tpl, and a custom resource can put any lookup there")
	}
	for _, crd := range explored.CRDs {
		c.sources[crd.Path] = crd.Text
		if err := c.see(crd.File, sighting{conditions: crd.Conditions, rank: crd.Distance, verbatim: true}); err != nil {
			c.reportUnreadable(err, model.Error, "its kinds were not checked")
		}
	}
	return nil
}

// render runs Helm's engine on the defaults and on each sample. A chart may
// count on values that every resource sets, so where there are samples, only
// their failures are reported.
func (c *chartScan) render() error {
	samples := c.samplesOf(c.watch)
	for i, from := range slices.Concat([]sample{{}}, samples) {
		rendering, err := c.chart.Render(c.options(from))
		if err != nil {
			return err
		}
		seen, values := sighting{}, "the default values"
		if i > 0 {
			values = "the values of " + from.position.String()
			seen = sighting{conditions: []string{values}, rank: sampleRank}
		}
		for _, call := range rendering.Lookups {
			site := cmp.Or(from.position, c.watch.chartPosition)
			c.addRenderedLookup(explore.Lookup{LookupCall: call, Position: site, Conditions: seen.conditions})
		}
		for _, file := range rendering.Files {
			if err := c.see(file, seen); err != nil {
				rendering.Failures = append(rendering.Failures, err)
			}
		}
		if i > 0 || len(samples) == 0 {
			for _, failure := range rendering.Failures {
				c.reportUnreadable(failure, model.Warning, "Helm cannot render the template with "+values)
			}
		}
	}
	return nil
}

func (c *chartScan) see(file chart.File, seen sighting) *model.InputError {
	var err error
	for _, document := range yamldoc.Split([]byte(file.Text)) {
		// Most documents of a variant are the same as in another one.
		key := documentKey{file: file.Path, text: string(document)}
		earlier, isRead := c.documents[key]
		if isRead && earlier.rank <= seen.rank {
			err = cmp.Or(earlier.err, err)
			continue
		}
		objects, failure := readObjects(key.text)
		c.documents[key], err = documentResult{rank: seen.rank, err: failure}, cmp.Or(failure, err)
		for _, o := range objects {
			seen.object, seen.file = o, file.Path
			c.sightings = append(c.sightings, seen)
		}
	}
	if failure, ok := errors.AsType[*model.InputError](err); ok {
		return &model.InputError{Position: model.Position{File: file.Path}, Cause: fmt.Errorf("its output is not YAML: %w", failure.Cause)}
	}
	return nil
}

// reportUndefinedFunction reports the first call in template of a function that the operator's Helm lacks.
func (c *chartScan) reportUndefinedFunction(template chart.File) {
	isMentioned := func(function string) bool { return strings.Contains(template.Text, function) }
	if c.helmVersion != chart.Helm3 || !slices.ContainsFunc(chart.Helm4Functions, isMentioned) {
		return
	}
	for _, action := range chart.Actions([]byte(template.Text)) {
		for _, operand := range action.Operands {
			if slices.Contains(chart.Helm4Functions, operand.String()) {
				position := model.Position{File: template.Path, Line: 1 + strings.Count(template.Text[:operand.Position()], "\n")}
				failure := &model.InputError{Position: position, Cause: fmt.Errorf("the function %s requires Helm 4", operand)}
				c.reportUnreadable(failure, model.Warning, "helm-operator 1.42 embeds Helm 3 and cannot parse the template")
				return
			}
		}
	}
}

func (s *scan) reportUnreadable(failure *model.InputError, severity model.Severity, consequence string) {
	cause, _, _ := strings.Cut(failure.Cause.Error(), "\n")
	s.report(model.Finding{
		Code: codes.UnreadableChart, Severity: severity, Position: failure.Position,
		Message: consequence + ": " + cause,
	})
}
