package applyorder

import (
	"cmp"
	"path"
	"slices"
	"strconv"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// renderChart gives the steps of `helm install` with default values: crds/, then the templates, then the last hooks.
func (r reader) renderChart(dir string) (Install, error) {
	loaded, err := chart.Load(r.project, dir)
	if err != nil {
		return Install{}, err
	}
	// Lenient, since a value that the user must supply is no fault of the chart.
	options := chart.Options{Lenient: true, KubeMinor: int(r.Cluster.Release), APIVersions: r.Cluster.APIVersions()}
	rendering, err := loaded.Render(options)
	if err != nil {
		return Install{Partial: true, Findings: []model.Finding{failure("helm template", dir, err)}}, nil
	}
	var read Install
	for _, missing := range loaded.MissingDependencies() {
		read.Findings = append(read.Findings, notRead(model.Position{File: path.Join(missing.Dir, "Chart.yaml")}, "the chart "+missing.Name))
	}
	for _, failed := range rendering.Failures {
		read.Findings = append(read.Findings, notRendered(failed.Position, failed.Cause))
	}
	crds, templates := read.parse(rendering.CRDs), read.parse(rendering.Files)
	slices.SortStableFunc(templates, func(a, b yamldoc.Document) int { return installRank(a) - installRank(b) })
	before, after := hooksAt("pre-install", templates), hooksAt("post-install", templates)
	// Helm looks up the kinds of the release before it runs a hook, so only the later hooks are a step of their own.
	read.Steps = []Step{crds, append(before, slices.DeleteFunc(templates, isHook)...), after}
	if read.Partial = len(read.Findings) > 0; !read.Partial {
		read.Findings = r.refusedByTemplate(loaded, options)
	}
	read.Findings = append(read.Findings, r.refusedByMetadata(loaded)...)
	return read, nil
}

func isHook(object yamldoc.Document) bool {
	return yamldoc.Lookup(object.Node, "metadata", "annotations", chart.HookAnnotation) != nil
}

// hooksAt returns the hooks of an event in the order in which they run.
func hooksAt(event string, objects Step) Step {
	hooks := slices.DeleteFunc(slices.Clone(objects), func(object yamldoc.Document) bool {
		return !slices.Contains(chart.HookEvents(yamldoc.Text(object.Node, "metadata", "annotations", chart.HookAnnotation)), event)
	})
	weight := func(hook yamldoc.Document) int {
		number, _ := strconv.Atoi(yamldoc.Text(hook.Node, "metadata", "annotations", "helm.sh/hook-weight")) // Helm too takes 0 for the rest.
		return number
	}
	slices.SortStableFunc(hooks, func(a, b yamldoc.Document) int { return cmp.Or(weight(a)-weight(b), cmp.Compare(a.Name, b.Name)) })
	return hooks
}

// installRank is an object's place in Helm's order, where the kinds that it does not know come last.
func installRank(object yamldoc.Document) int {
	if at := slices.Index(releaseutil.InstallOrder, object.Kind); at >= 0 {
		return at
	}
	return len(releaseutil.InstallOrder)
}

func (in *Install) parse(files []chart.File) Step {
	var objects Step
	for _, file := range files {
		// The lines of the output are not those of the template.
		top := model.Position{File: file.Path, Line: 1}
		documents, err := yamldoc.Parse(file.Path, []byte(file.Text))
		if err != nil {
			in.Findings = append(in.Findings, notRendered(top, err))
		}
		for _, document := range documents {
			document.Position = top
			objects = append(objects, document)
		}
	}
	return objects
}

func notRendered(at model.Position, cause error) model.Finding {
	return model.Finding{
		Code: codes.InstallNotRead, Severity: model.Warning, Position: at,
		Message: "this template does not render with the default values, and was not checked: " + cause.Error(),
		Fix:     "Pipe `helm template` with your values to `ownerrbac preflight -`.",
	}
}
