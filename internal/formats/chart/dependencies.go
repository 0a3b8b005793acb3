package chart

import (
	"fmt"
	"path"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"
)

// maxLocalDependencies bounds the file:// dependencies of one chart, which are loaded once for each path that leads to them.
const maxLocalDependencies = 500

// MissingDependency is a dependency that is neither in charts/ nor at a file:// repository.
type MissingDependency struct {
	Name string
	// Dir is the directory or archive of the chart that declares it.
	Dir string
}

// MissingDependencies lists those of the chart and of its subcharts. Rendering continues without them.
func (c *Chart) MissingDependencies() []MissingDependency { return c.missing }

// resolveSubcharts records the paths of the files of c and its subcharts, and adds their file:// dependencies.
func (l *chartLoader) resolveSubcharts(c *helmchart.Chart, dir string, ancestors []string) error {
	for _, file := range slices.Concat(c.Templates, c.Files) {
		l.result.paths[file] = path.Join(dir, file.Name)
	}
	if l.result.helmVersion == Helm3 {
		if err := reloadFirstValuesDocument(c); err != nil {
			return inputError(path.Join(dir, "values.yaml"), err)
		}
	}
	ancestors = append(slices.Clip(ancestors), dir)
	sortSubcharts(c) // Helm adds them in a map's order.
	for _, subchart := range c.Dependencies() {
		if err := l.resolveSubcharts(subchart, path.Join(dir, findSubchartPath(c, subchart)), ancestors); err != nil {
			return err
		}
	}
	return l.addLocalDependencies(c, dir, ancestors)
}

// addLocalDependencies does what `helm dependency build` does for a file:// repository.
func (l *chartLoader) addLocalDependencies(c *helmchart.Chart, dir string, ancestors []string) error {
	vendored := slices.Clone(c.Dependencies())
	added := map[string]bool{}
	for _, dependency := range c.Metadata.Dependencies {
		localDir, isLocal := l.findLocalChart(dir, dependency.Repository)
		switch {
		case slices.ContainsFunc(vendored, func(subchart *helmchart.Chart) bool { return subchart.Name() == dependency.Name }):
		case !isLocal:
			if missing := (MissingDependency{Name: dependency.Name, Dir: dir}); !slices.Contains(l.result.missing, missing) {
				l.result.missing = append(l.result.missing, missing)
			}
		case slices.Contains(ancestors, localDir):
			cause := fmt.Errorf("the dependency %s forms a cycle through %s", dependency.Name, localDir)
			return inputError(path.Join(dir, "Chart.yaml"), cause)
		case l.localCount == maxLocalDependencies:
			return inputError(l.result.Dir, fmt.Errorf("more than the limit of %d file:// dependencies", maxLocalDependencies))
		case !added[localDir]: // Aliases share one subchart.
			added[localDir] = true
			l.localCount++
			subchart, err := l.loadChart(localDir, ancestors)
			if err != nil {
				return err
			}
			c.AddDependency(subchart)
		}
	}
	sortSubcharts(c)
	return nil
}

// findLocalChart returns the chart that a file:// repository names, relative to dir.
func (l *chartLoader) findLocalChart(dir, repository string) (localDir string, found bool) {
	relative, isLocal := strings.CutPrefix(repository, "file://")
	localDir = path.Join(dir, relative)
	return localDir, isLocal && !path.IsAbs(relative) && l.project.Exists(path.Join(localDir, "Chart.yaml"))
}

func sortSubcharts(c *helmchart.Chart) {
	slices.SortFunc(c.Dependencies(), func(a, b *helmchart.Chart) int {
		return strings.Compare(a.Name()+" "+a.Metadata.Version, b.Name()+" "+b.Metadata.Version)
	})
}

// findSubchartPath returns a subchart's directory or archive, which Helm does not keep
// and which need not have the subchart's name.
func findSubchartPath(parent, subchart *helmchart.Chart) string {
	dir := path.Join("charts", subchart.Name())
	for _, file := range parent.Raw {
		if file.Name == dir+"-"+subchart.Metadata.Version+".tgz" || file.Name == dir+".tgz" {
			return file.Name
		}
		if !strings.HasSuffix(file.Name, "/Chart.yaml") || path.Dir(path.Dir(file.Name)) != "charts" {
			continue
		}
		var found helmchart.Metadata
		if yaml.Unmarshal(file.Data, &found) == nil && found.Name == subchart.Name() && found.Version == subchart.Metadata.Version {
			return path.Dir(file.Name)
		}
	}
	return dir
}
