package chart

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// release is a private copy of a chart with its values, ready for the engine.
type release struct {
	dir    string
	chart  *helmchart.Chart
	values common.Values
	// paths gives the project's path for each of Helm's names of a file.
	paths map[string]string
}

func (c *Chart) prepare(working *helmchart.Chart, options Options) (*release, error) {
	values := Values{}
	for _, layer := range options.Values {
		values = Merge(values, layer)
	}
	if err := chartutil.ProcessDependencies(working, values); err != nil {
		return nil, inputError(c.Dir, err)
	}
	install := common.ReleaseOptions{
		Name: cmp.Or(options.Release, DefaultRelease), Namespace: cmp.Or(options.Namespace, DefaultNamespace),
		Revision: 1, IsInstall: true,
	}
	// Validating against values.schema.json could follow a $ref to the network.
	const skipSchema = true
	top, err := commonutil.ToRenderValuesWithSchemaValidation(working, values, install, c.newCapabilities(options), skipSchema)
	if err != nil {
		return nil, inputError(c.Dir, err)
	}
	if c.helmVersion == Helm3 {
		restoreNullDefaults(working, top["Values"].(common.Values), values)
	}
	// The copy gives each alias of a chart subcharts of its own, so that every chart has one parent and so one name.
	r := &release{dir: c.Dir, chart: clone(working), values: top, paths: map[string]string{}}
	eachChart(r.chart, func(part *helmchart.Chart) {
		for _, file := range slices.Concat(part.Templates, part.Files) {
			r.paths[helmName(part, file)] = c.paths[file]
		}
	})
	return r, nil
}

func (c *Chart) newCapabilities(options Options) *common.Capabilities {
	cluster := common.DefaultCapabilities.Copy()
	minor := strconv.Itoa(cmp.Or(options.KubeMinor, model.KubernetesMinor))
	cluster.KubeVersion = common.KubeVersion{Version: "v1." + minor + ".0", Major: "1", Minor: minor}
	cluster.APIVersions = options.APIVersions
	cluster.HelmVersion.Version = string(c.helmVersion)
	return cluster
}

// Merge lays over on base, as a later values file is laid on an earlier one.
func Merge(base, over Values) Values {
	merged := make(Values, len(base)+len(over))
	maps.Copy(merged, base)
	for key, value := range over {
		if table, ok := value.(Values); ok {
			below, _ := merged[key].(Values)
			value = Merge(below, table)
		}
		merged[key] = value
	}
	return merged
}

// clone copies all that Helm changes when it processes dependencies.
func clone(original *helmchart.Chart) *helmchart.Chart {
	copied, metadata := *original, *original.Metadata
	copied.Metadata = &metadata
	metadata.Dependencies = slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*dependency)
	}
	copied.SetDependencies()
	for _, subchart := range original.Dependencies() {
		copied.AddDependency(clone(subchart))
	}
	return &copied
}

func eachChart(c *helmchart.Chart, visit func(*helmchart.Chart)) {
	visit(c)
	for _, subchart := range c.Dependencies() {
		eachChart(subchart, visit)
	}
}

func helmName(c *helmchart.Chart, file *common.File) string {
	return path.Join(c.ChartFullPath(), file.Name)
}
