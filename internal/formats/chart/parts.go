package chart

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

// Part is a chart or one of its subcharts, with what Helm's engine would hand
// to its templates.
type Part struct {
	// Keys lead from the top of the values to this part's own.
	Keys []string
	// Switches are the values, as dotted paths, that must be true for a subchart
	// which is off.
	Switches []string
	// Context is the dot of its templates.
	Context   Values
	Schema    []byte
	Templates []Template
	CRDs      []File
	// HasLookupInData is set if its values or its other files, which tpl can run, contain a call of lookup.
	HasLookupInData bool
}

// Template is the source of a template.
type Template struct {
	File
	// Name is Helm's name for it, by which it can be included.
	Name string
	// Manifest is set if Helm installs its output.
	Manifest bool
}

// Parts lists the chart and all its subcharts, whether they are on or off.
func (c *Chart) Parts(options Options) ([]Part, error) {
	defer silenceHelm()()
	usual, err := c.prepare(clone(c.loaded), options)
	if err != nil {
		return nil, err
	}
	on := map[string]bool{}
	eachChart(usual.chart, func(part *helmchart.Chart) { on[part.ChartFullPath()] = true })

	working := clone(c.loaded)
	switches := removeSwitches(working)
	whole, err := c.prepare(working, options)
	if err != nil {
		return nil, err
	}
	parts := whole.parts(whole.chart, Part{}, on, switches)
	if err := whole.captureContexts(parts); err != nil {
		return nil, inputError(c.Dir, err)
	}
	return parts, nil
}

var lookupAction = regexp.MustCompile(`\{\{[^}]*\blookup\b`)

// removeSwitches turns every subchart on, and returns each dependency as it was.
func removeSwitches(c *helmchart.Chart) map[string]helmchart.Dependency {
	declared := map[string]helmchart.Dependency{}
	eachChart(c, func(parent *helmchart.Chart) {
		for _, dependency := range parent.Metadata.Dependencies {
			declared[switchKey(parent, cmp.Or(dependency.Alias, dependency.Name))] = *dependency
			dependency.Condition, dependency.Tags = "", nil
		}
	})
	return declared
}

// switchKey knows the parent by its Chart.yaml, which an alias leaves as it is.
func switchKey(parent *helmchart.Chart, name string) string {
	at := slices.IndexFunc(parent.Raw, func(file *common.File) bool { return file.Name == "Chart.yaml" })
	return string(parent.Raw[at].Data) + name
}

func (r *release) parts(c *helmchart.Chart, part Part, on map[string]bool, switches map[string]helmchart.Dependency) []Part {
	part.Schema = c.Schema
	part.HasLookupInData = slices.ContainsFunc(c.Raw, func(file *common.File) bool {
		isData := !strings.HasPrefix(file.Name, "templates/") && !strings.HasPrefix(file.Name, "charts/")
		return isData && lookupAction.Match(file.Data)
	})
	for _, file := range c.Templates {
		name := helmName(c, file)
		manifest := isManifest(name) && !strings.EqualFold(c.Metadata.Type, "library")
		part.Templates = append(part.Templates, Template{File: r.file(name, string(file.Data)), Name: name, Manifest: manifest})
	}
	for _, crd := range c.CRDObjects() {
		if slices.Contains(c.Files, crd.File) && helmName(c, crd.File) == strings.ReplaceAll(crd.Filename, `\`, "/") {
			part.CRDs = append(part.CRDs, r.file(crd.Filename, string(crd.File.Data)))
		}
	}
	parts := []Part{part}
	for _, subchart := range c.Dependencies() {
		below := Part{Keys: append(slices.Clone(part.Keys), subchart.Name()), Switches: slices.Clone(part.Switches)}
		declared, off := switches[switchKey(c, subchart.Name())], !on[subchart.ChartFullPath()]
		if condition, _, _ := strings.Cut(strings.TrimSpace(declared.Condition), ","); off && condition != "" {
			below.Switches = append(below.Switches, strings.Join(append(slices.Clone(part.Keys), condition), "."))
		} else if off && len(declared.Tags) > 0 {
			below.Switches = append(below.Switches, "tags."+declared.Tags[0])
		}
		parts = append(parts, r.parts(subchart, below, on, switches)...)
	}
	return parts
}

// captureContexts has the engine run one template in each part, which does
// nothing but hand back its dot. The parts are in the order of [eachChart].
func (r *release) captureContexts(parts []Part) error {
	probe := &common.File{Name: "templates/probe", Data: []byte(`{{ call .Release.Capture .Template.Name . }}`)}
	waiting := map[string]*Part{}
	next := 0
	eachChart(r.chart, func(c *helmchart.Chart) {
		c.Templates = []*common.File{probe}
		waiting[helmName(c, probe)] = &parts[next]
		next++
	})
	install := r.values["Release"].(Values)
	install["Capture"] = func(name string, dot Values) string {
		waiting[name].Context = maps.Clone(dot)
		return ""
	}
	defer delete(install, "Capture")
	_, err := r.run(engine.Engine{})
	return err
}
