// Package chart loads and renders Helm charts with Helm's own loader and
// engine. It uses no network and no cluster.
package chart

import (
	"bytes"
	"errors"
	"iter"
	"path"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// The limits on a chart, subcharts and unpacked archives included.
const (
	MaxSize  = 64 << 20
	MaxFiles = 20_000
)

// Chart is a loaded chart. Rendering never changes it.
type Chart struct {
	// Dir is the chart's directory or archive, relative to the project's root.
	Dir string

	loaded      *helmchart.Chart
	helmVersion HelmVersion
	// paths holds the project's path of each file of the chart and its subcharts.
	paths   map[*common.File]string
	missing []MissingDependency
}

// Load reads the chart in a directory or a .tgz archive of the project as Helm 4 does. Its errors are [model.InputError]s.
func Load(p *project.Project, dir string) (*Chart, error) { return LoadFor(Helm4, p, dir) }

// LoadFor is [Load] for a chart that the given version of Helm installs.
func LoadFor(version HelmVersion, p *project.Project, dir string) (*Chart, error) {
	defer silenceHelm()()
	c := &Chart{Dir: path.Clean(dir), helmVersion: version, paths: map[*common.File]string{}}
	l := chartLoader{project: p, budget: archive.NewBudgetedReader(MaxSize, MaxFiles), result: c}
	var err error
	if c.loaded, err = l.loadChart(c.Dir, nil); err != nil {
		return nil, err
	}
	return c, nil
}

// chartLoader loads one chart with its dependencies.
type chartLoader struct {
	project *project.Project
	budget  *archive.BudgetedReader
	result  *Chart
	// localCount is the number of file:// dependencies that were loaded.
	localCount int
}

// loadChart loads the chart at dir. ancestors are the directories of the charts that depend on it.
func (l *chartLoader) loadChart(dir string, ancestors []string) (*helmchart.Chart, error) {
	files, err := l.readFiles(dir)
	if err != nil {
		return nil, err
	}
	loaded, err := loader.LoadFilesWithBudget(files, l.budget)
	if err != nil {
		return nil, loadError(dir, err)
	}
	return loaded, l.resolveSubcharts(loaded, dir, ancestors)
}

func (l *chartLoader) readFiles(dir string) ([]*archive.BufferedFile, error) {
	if !strings.HasSuffix(dir, ".tgz") && !strings.HasSuffix(dir, ".tar.gz") {
		return readDirectory(l.project, dir)
	}
	data, err := l.project.ReadFile(dir)
	if err != nil {
		return nil, err
	}
	files, err := archive.LoadArchiveFilesWithBudget(bytes.NewReader(data), l.budget)
	if err != nil {
		return nil, inputError(dir, err)
	}
	return files, nil
}

// Name is the name in Chart.yaml.
func (c *Chart) Name() string { return c.loaded.Name() }

// Metadata is Chart.yaml. The caller must not change it.
func (c *Chart) Metadata() *helmchart.Metadata { return c.loaded.Metadata }

// Defaults are the chart's own values.yaml. The caller must not change them.
func (c *Chart) Defaults() Values { return c.loaded.Values }

// Templates yields the text of the chart's own templates.
func (c *Chart) Templates() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, template := range c.loaded.Templates {
			if !yield(template.Data) {
				return
			}
		}
	}
}

func inputError(file string, cause error) *model.InputError {
	if known, ok := errors.AsType[*model.InputError](cause); ok {
		return known
	}
	return &model.InputError{Position: model.Position{File: file}, Cause: cause}
}
