// Package preflight finds the reasons, other than owner references, that an
// operator fails on its first install.
package preflight

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ownerrbac/ownerrbac/internal/checks/preflight/applyorder"
	"github.com/ownerrbac/ownerrbac/internal/checks/preflight/manifests"
	"github.com/ownerrbac/ownerrbac/internal/checks/silence"
	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/kube/provided"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/loader"
)

// Options say what to check, and against which cluster.
type Options struct {
	applyorder.Options
	// Tags are Go build tags, besides those of the configuration.
	Tags []string
	// FailOn names the warnings and notes that are errors, besides those of the configuration.
	FailOn []codes.Selector
	// Progress, if set, is told of each slow step.
	Progress func(string)
}

// run is what every check starts from.
type run struct {
	Options
	loader.Inputs
	provided *provided.Kinds
	roles    func() (*roleplan.Roles, error)
	// installs are the one that the user named, or else all that were found.
	installs []applyorder.Install
	coverage model.Coverage
}

// Check returns the findings that nothing silences, and what was checked.
func Check(ctx context.Context, p *project.Project, options Options) ([]model.Finding, model.Coverage, error) {
	r, err := start(p, options)
	if err != nil {
		return nil, model.Coverage{}, err
	}
	findings, err := r.check(ctx)
	return codes.FailOn(findings, slices.Concat(r.FailOn, r.Config.FailOn)...), r.coverage, err
}

func (r *run) check(ctx context.Context) ([]model.Finding, error) {
	var code *kubeapi.Analysis
	loading, ctx := errgroup.WithContext(ctx)
	loading.Go(func() error {
		if len(r.Paths) > 0 {
			return r.readManifests()
		}
		_, err := r.roles()
		return cmp.Or(r.LoadCatalog(), err)
	})
	loading.Go(func() error {
		universe, err := r.LoadGo(ctx, goload.Options{Tags: r.Tags, Progress: r.Progress})
		if universe != nil {
			code = kubeapi.New(universe)
		}
		return err
	})
	if err := loading.Wait(); err != nil {
		return nil, err
	}
	awaitInstalls := func() error { return nil }
	if len(r.Paths) == 0 {
		awaitInstalls = r.readFound(code)
	}
	scan, markers, err := r.scanCode(code, awaitInstalls)
	if err := cmp.Or(awaitInstalls(), err); err != nil {
		return nil, err
	}
	ofWatches, err := r.checkWatches(scan)
	if err != nil {
		return nil, err
	}
	// A watch of a Helm operator lies in watches.yaml, which is no part of the install.
	inWatches, err := silence.InFiles(r.Project, silence.FilesOf(ofWatches))
	markers = append(markers, inWatches...)
	for _, in := range r.installs {
		// Installs may share a file.
		markers = append(markers, slices.DeleteFunc(in.Silences, func(marker model.Silence) bool { return slices.Contains(markers, marker) })...)
	}
	silencer := silence.New(r.Config.Silence, markers)
	findings := model.AppendFindings(r.checkManifests(), slices.Concat(scan.Findings, ofWatches)...)
	r.coverInstall(findings)
	return append(silencer.Filter(findings...), silencer.Idle(model.Preflight, r.Cluster.String())...), err
}

// Ordered returns the install as one stream, and the findings that no order
// cures. The stream is empty if the install does not build.
func Ordered(p *project.Project, options Options) ([]byte, []model.Finding, error) {
	r, err := start(p, options)
	if err != nil {
		return nil, nil, err
	}
	if err := r.readManifests(); err != nil {
		return nil, nil, err
	}
	in := &r.installs[0]
	if in.Partial {
		// Half an install would apply without complaint.
		return nil, in.Findings, nil
	}
	ordered := manifests.Order(in.Steps)
	in.Steps = []applyorder.Step{ordered}
	stream, err := manifests.Stream(ordered)
	return stream, silence.New(r.Config.Silence, in.Silences).Filter(r.checkManifests()...), err
}

func start(p *project.Project, options Options) (*run, error) {
	inputs, err := loader.Open(p)
	roles := sync.OnceValues(func() (*roleplan.Roles, error) { return roleplan.Discover(p, inputs.Config, nil) })
	return &run{Options: options, Inputs: inputs, provided: provided.In(p), roles: roles}, err
}

func (r *run) readManifests() error {
	if err := r.LoadCatalog(); err != nil {
		return err
	}
	in, err := applyorder.Read(r.Project, r.Options.Options)
	r.installs = []applyorder.Install{in}
	return err
}

func (r *run) checkManifests() (findings []model.Finding) {
	checker := manifests.Checker{Cluster: r.Cluster, Catalog: r.Catalog, Provided: r.provided}
	for _, in := range r.installs {
		for _, finding := range append(checker.Check(in), in.Findings...) {
			if len(r.installs) > 1 && !project.Inside(finding.Position.File, in.Name) {
				finding.Chain = append(finding.Chain, model.Step{Position: model.Position{File: in.Name}, Note: "in this install"})
			}
			findings = model.AppendFindings(findings, finding)
		}
	}
	return findings
}
