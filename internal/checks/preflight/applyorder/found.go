package applyorder

import (
	"errors"
	"path"
	"slices"
	"sync"

	"github.com/ownerrbac/ownerrbac/internal/formats/kustomize"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// ReadFound reads the default overlay, and the installs that the search for roles found: each a
// kustomization, a chart, or the file of a loose role. One that cannot be read is a finding.
// It asks for their names as late as it can, so that they may be looked for meanwhile.
func ReadFound(p *project.Project, foundNames func() ([]string, error), options Options) ([]Install, error) {
	r := reader{p, options}
	readDefault := sync.OnceValues(r.readDefault)
	hasDefault := kustomize.File(p, project.DefaultOverlay) != ""
	if hasDefault {
		_, _ = readDefault() // Its error is taken below.
	}
	names, err := foundNames()
	if err != nil {
		return nil, err
	}
	var installs []Install
	if hasDefault || len(names) == 0 {
		standard, err := readDefault()
		if err != nil {
			return nil, err
		}
		installs = append(installs, standard)
	}
	for _, name := range names {
		if slices.ContainsFunc(installs, func(read Install) bool { return read.Name == name }) {
			continue
		}
		found := r.readFound(name)
		// No one applies the overlay that a bundle is generated from.
		forBundle := kustomize.File(p, name) != "" && (name == bundleOverlay || slices.ContainsFunc(slices.Concat(found.Steps...), isForBundle))
		if !forBundle && !slices.ContainsFunc(installs, func(read Install) bool { return read.Name == found.Name }) {
			installs = append(installs, found)
		}
	}
	for i, in := range installs {
		// A chart has its conditions for that.
		installs[i].Variant = in.Found && len(installs) > 1 && !p.Exists(path.Join(in.Name, "Chart.yaml"))
	}
	return installs, nil
}

func (r reader) readFound(name string) Install {
	found, err := r.read(name)
	if dir := path.Dir(name); err == nil && isManifestFile(name) && kustomize.File(r.project, dir) == "" &&
		!slices.ContainsFunc(slices.Concat(found.Steps...), runsPods) {
		// A file with no workload is applied with those beside it.
		name = dir
		found, err = r.read(dir)
		found.Unordered = true
		for i, step := range found.Steps {
			found.Steps[i] = slices.DeleteFunc(step, func(object yamldoc.Document) bool { return object.Kind == "" })
		}
	}
	if err != nil {
		at := model.Position{File: name}
		if bad, ok := errors.AsType[*model.InputError](err); ok {
			at, err = bad.Position, bad.Cause
		}
		found = Install{Partial: true, Findings: []model.Finding{codes.InstallNotRead.At(at,
			name+" was not checked, since it cannot be applied as it is: "+err.Error(),
			"Render the whole install yourself, and pipe it to `ownerrbac preflight -`.")}}
	}
	if kustomize.File(r.project, name) != "" {
		// A build step may write what an overlay lacks.
		for i := range found.Findings {
			found.Findings[i].Severity = min(found.Findings[i].Severity, model.Warning)
		}
	}
	found.Name, found.Found = name, true
	return found
}
