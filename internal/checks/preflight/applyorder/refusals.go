package applyorder

import (
	"fmt"
	"path"
	"regexp"
	"slices"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/kube/served"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// refusedByMetadata finds what makes Helm refuse a chart before it renders anything.
func (r reader) refusedByMetadata(loaded *chart.Chart) []model.Finding {
	metadata, at := loaded.Metadata(), model.Position{File: path.Join(loaded.Dir, "Chart.yaml"), Line: 1}
	// The cluster may have any patch release.
	fits := func(patch string) bool {
		return chartutil.IsCompatibleRange(metadata.KubeVersion, r.Cluster.Release.String()+patch)
	}
	var finding model.Finding
	switch {
	case metadata.APIVersion != helmchart.APIVersionV1 && metadata.APIVersion != helmchart.APIVersionV2:
		finding = codes.InstallDoesNotBuild.At(at, "Helm 4 does not install a chart with apiVersion "+metadata.APIVersion,
			"Set apiVersion to v2.")
		finding.ClusterError = "unsupported chart version"
		if metadata.APIVersion == "v3" {
			finding.ClusterError = "invalid chart apiVersion"
		}
	case metadata.Type == "library":
		finding = codes.InstallDoesNotBuild.At(at, loaded.Dir+" is a library chart", "Name a chart that depends on it.")
		finding.ClusterError = "library charts are not installable"
	case metadata.KubeVersion != "" && !fits(".0") && !fits(".99"):
		finding = codes.InstallDoesNotBuild.At(at, fmt.Sprintf("Helm refuses %s on %s", loaded.Dir, r.Cluster),
			"Correct kubeVersion, or pass a version that the chart supports to --kube-version.")
		finding.ClusterError = fmt.Sprintf("chart requires kubeVersion: %s which is incompatible with Kubernetes v%s.0", metadata.KubeVersion, r.Cluster.Release)
	default:
		return nil
	}
	return []model.Finding{finding}
}

var apiName = regexp.MustCompile(`\b[a-z][a-z0-9.-]*/v\d\w*(/[A-Z]\w*)?`)

// refusedByTemplate finds a `fail` that the default values reach, which a lenient rendering passes over. It is
// an error if a cluster with more to offer gets past it. Otherwise a value that the user supplies may.
func (r reader) refusedByTemplate(loaded *chart.Chart, options chart.Options) []model.Finding {
	parts, _ := loaded.Parts(options) // The chart has rendered.
	richer := chart.Options{APIVersions: slices.Concat(options.APIVersions, served.Latest.APIVersions())}
	var edits []model.Edit
	mayFail := false
	for _, part := range parts {
		for _, template := range part.Templates {
			text, fails := withoutRequired(template.Text)
			if mayFail = mayFail || fails; r.project.Exists(template.Path) {
				edits = append(edits, model.Edit{Path: template.Path, After: text})
			}
			richer.APIVersions = append(richer.APIVersions, apiName.FindAllString(template.Text, -1)...)
		}
	}
	if !mayFail {
		return nil
	}
	strict, err := chart.Load(r.project.With(edits...), loaded.Dir)
	if err != nil {
		return nil
	}
	options.Lenient = false
	if _, err = strict.Render(options); err == nil {
		return nil
	}
	finding := failure("helm template", loaded.Dir, err)
	if _, still := strict.Render(richer); still == nil || still.Error() != err.Error() {
		finding.Message = fmt.Sprintf("%s refuses to be installed on %s", loaded.Dir, r.Cluster)
		finding.Fix = "Choose the cluster that the chart is for with --platform or --kube-version, or let it do without what it asks for."
		return []model.Finding{finding}
	}
	return []model.Finding{codes.InstallNotRead.At(finding.Position,
		"`helm install` stops here with the default values, and the values that get past it were not checked: "+finding.ClusterError,
		"Pipe `helm template` with your values to `ownerrbac preflight -`.")}
}

// withoutRequired has each `required` give its message in the place of a missing value. It also tells whether the template calls `fail`.
func withoutRequired(template string) (text []byte, fails bool) {
	text = []byte(template)
	for _, action := range chart.Actions(text) {
		for _, operand := range action.Operands {
			switch operand.String() {
			case "required":
				copy(text[operand.Position():], "default ")
			case "fail":
				fails = true
			}
		}
	}
	return text, fails
}
