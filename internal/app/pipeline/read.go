package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/callscan"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/ownerscan"
	"github.com/ownerrbac/ownerrbac/internal/source/helmscan"
	"github.com/ownerrbac/ownerrbac/internal/source/unread"
)

// read fills in the source and its needs, and meanwhile finds the roles if they are wanted.
func (r *Result) read(ctx context.Context, options Options, withRoles bool) error {
	var ofGo, ofHelm model.Source
	var code *goload.Universe
	var foreign []unread.File
	jobs, jobsCtx := errgroup.WithContext(ctx)
	jobs.Go(func() (err error) {
		ofGo, code, err = r.scanGo(jobsCtx, options)
		return tolerate(err, options, &ofGo)
	})
	if r.coverage.Packages == nil {
		jobs.Go(func() (err error) {
			foreign, err = unread.Files(r.Project, r.Config.Excludes)
			return err
		})
	}
	jobs.Go(func() (err error) {
		if err := r.LoadCatalog(); err != nil {
			return err
		}
		ofHelm, err = helmscan.Scan(r.Project, r.Catalog)
		return tolerate(err, options, &ofHelm)
	})
	if withRoles {
		jobs.Go(func() error { return r.discover(options) })
	}
	if err := errors.Join(jobs.Wait(), ctx.Err()); err != nil {
		return err
	}
	if code == nil && !options.Tolerant && !r.Project.Exists("watches.yaml") && len(ofHelm.Programs)+len(ofHelm.Findings) == 0 {
		return fmt.Errorf("no operator in %s: it has no Go package and no watches.yaml", r.Project.Root)
	}
	r.writtenRoleFiles = listWrittenRoleFiles(code, ofGo)
	watched, _ := helmscan.Watched(r.Project) // The scan has reported any error.
	r.coverage.AddPrograms(ofGo.Programs, watched)
	ofGo.Findings = append(ofGo.Findings, leftUnread(foreign, code, len(watched) > 0)...)
	r.derive(join(helmscan.SettleHybrid(ofGo, ofHelm), ofHelm), options)
	return nil
}

// leftUnread drops the manifests that are another scan's: those that Go embeds, and a Helm or Ansible operator's.
func leftUnread(files []unread.File, code *goload.Universe, hasWatches bool) []model.Finding {
	var findings []model.Finding
	for _, file := range files {
		// An embedded one is read unless it is too large. A loose one of that size is for the search for roles.
		if !file.Manifest || code != nil && !hasWatches && code.Embeds(file.Finding.Position.File) == file.Oversize {
			findings = append(findings, file.Finding)
		}
	}
	return findings
}

func (r *Result) scanGo(ctx context.Context, options Options) (source model.Source, code *goload.Universe, err error) {
	patterns, err := patternsFromRoot(r.Project, options)
	if err != nil {
		return source, nil, err
	}
	universe, err := r.LoadGo(ctx, goload.Options{Patterns: patterns, Tags: options.Tags, Progress: options.Progress})
	if err != nil || universe == nil {
		return source, nil, err
	}
	analysis := kubeapi.New(universe)
	if source, err = ownerscan.Scan(analysis); err != nil || !options.All {
		return source, universe, err
	}
	calls, err := callscan.Scan(analysis)
	return join(source, calls), universe, err
}

// tolerate puts a warning in the place of a source that could not be scanned, if that is wanted.
func tolerate(err error, options Options, source *model.Source) error {
	if err == nil || !options.Tolerant {
		return err
	}
	var at model.Position
	if input, ok := errors.AsType[*model.InputError](err); ok {
		at, err = input.Position, input.Cause
	}
	finding := codes.ScanFailed.At(at, "the source was not scanned: "+err.Error(), "Correct that, then run `ownerrbac`.")
	*source = model.Source{Findings: []model.Finding{finding}}
	return nil
}

func join(a, b model.Source) model.Source {
	return model.Source{
		Programs:      slices.Concat(a.Programs, slices.DeleteFunc(b.Programs, func(p model.Program) bool { return slices.Contains(a.Programs, p) })),
		Ownerships:    slices.Concat(a.Ownerships, b.Ownerships),
		Adoptions:     slices.Concat(a.Adoptions, b.Adoptions),
		Managed:       slices.Concat(a.Managed, b.Managed),
		Requests:      slices.Concat(a.Requests, b.Requests),
		Unresolved:    slices.Concat(a.Unresolved, b.Unresolved),
		Allowed:       slices.Concat(a.Allowed, b.Allowed),
		Kept:          slices.Concat(a.Kept, b.Kept),
		Open:          slices.Concat(a.Open, b.Open),
		Proofs:        slices.Concat(a.Proofs, b.Proofs),
		Calls:         a.Calls.Plus(b.Calls),
		Declared:      slices.Concat(a.Declared, b.Declared),
		Findings:      slices.Concat(a.Findings, b.Findings),
		Silences:      slices.Concat(a.Silences, b.Silences),
		BlockingSites: a.BlockingSites + b.BlockingSites,
		ResolvedSites: a.ResolvedSites + b.ResolvedSites,
	}
}

func (r *Result) derive(source model.Source, options Options) {
	if options.All {
		source.Findings = slices.Concat(source.Findings, source.Unresolved)
	} else {
		source.Requests = nil
	}
	r.Source = source
	r.Catalog.Declare(source.Declared)
	derived, faults := needs.Derive(source, r.Catalog, needs.Options{
		Delete: options.Delete, ChartKinds: options.ChartKinds, Whole: options.All,
		Allowed: slices.Concat(source.Allowed, config.Grants(r.Config.Allow)),
	})
	r.Needs, r.Findings = derived, model.AppendFindings(nil, slices.Concat(source.Findings, faults)...)
	for i, finding := range r.Findings {
		if options.AllowUnresolved && finding.Code == codes.UnresolvedOwner {
			r.Findings[i].Severity = min(finding.Severity, model.Warning)
		}
	}
	if !slices.ContainsFunc(r.Needs, func(need model.Need) bool { return need.DefaultPlural }) {
		return
	}
	for _, unread := range r.Catalog.Unread {
		r.Findings = append(r.Findings, codes.UnreadCRD.At(unread.Position,
			"this document seems to hold a CRD, and is not valid: its plural was not used",
			`Correct it, or give the plural under "kinds" in .ownerrbac.yaml.`))
	}
}

func (r *Result) discover(options Options) error {
	roles, err := rolesFromRoot(r.Project, options)
	if err != nil {
		return err
	}
	if r.Roles, err = roleplan.Discover(r.Project, r.Config, roles); err == nil && r.Roles.Generator != nil {
		// The plan will want the markers, and now they can be read beside the scan.
		r.Roles.Generator.Roles()
	}
	return err
}
