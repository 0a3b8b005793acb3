package preflight

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/checks/preflight/watches"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/ownerscan"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/watchscan"
	"github.com/ownerrbac/ownerrbac/internal/source/helmscan"
)

// scanCode reads the Go source, which is nil in a project that has none.
func (r *run) scanCode(code *kubeapi.Analysis, awaitInstalls func() error) (watchscan.Result, []model.Silence, error) {
	if code == nil {
		return watchscan.Result{}, nil, nil
	}
	scan := watchscan.Scan(code, func() (invocations [][]model.Invocation) {
		_ = awaitInstalls() // The caller collects it.
		for _, in := range r.installs {
			invocations = append(invocations, in.ListInvocations())
		}
		return invocations
	})
	scan.Findings = append(scan.Findings, unreadCode(code.Universe)...)
	for _, finding := range code.Universe.Findings {
		if finding.Code == codes.NewerGoVersion {
			scan.Findings = append(scan.Findings, finding)
		}
	}
	markers, err := ownerscan.Silences(code.Universe)
	return scan, markers, err
}

// checkWatches judges the watches of the Go source, and those of a Helm or Ansible operator.
func (r *run) checkWatches(scan watchscan.Result) ([]model.Finding, error) {
	listed, err := helmscan.Watched(r.Project)
	if err != nil {
		return nil, err
	}
	for _, entry := range listed {
		scan.Watches = append(scan.Watches, watchscan.Watch{Kind: entry.Kind, Certain: true, Unchecked: true, Unnamed: true, Site: entry.Position})
	}
	r.coverWatches(scan, listed)
	if len(scan.Watches) == 0 {
		return nil, nil
	}
	r.Catalog.Declare(scan.Declared)
	roles, err := r.roles()
	if err != nil {
		return nil, err
	}
	checker := watches.Checker{Cluster: r.Cluster, Catalog: r.Catalog, Provided: r.provided}
	if len(r.Paths) > 0 {
		checker.Named = r.installs[0]
	}
	var unserved []model.Finding
	for _, in := range r.installs {
		unserved = model.AppendFindings(unserved, checker.Unserved(scan.Watches, in)...)
	}
	forbidden, judged, err := checker.Unallowed(r.Project, roles, scan)
	r.coverage.Roles = judged
	return append(unserved, forbidden...), err
}

func unreadCode(code *goload.Universe) []model.Finding {
	at := slices.IndexFunc(code.Findings, func(finding model.Finding) bool { return finding.Code == codes.UnreadDependency })
	if at < 0 {
		return nil
	}
	return []model.Finding{codes.SourceNotRead.At(code.Findings[at].Position,
		"this import could not be read, and perhaps others, "+
			"so the kinds that they define were checked only against the scheme",
		"Make `go list -deps ./...` work here.")}
}
