package preflight

import (
	"slices"
	"sync"

	"github.com/ownerrbac/ownerrbac/internal/checks/preflight/applyorder"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/ownerscan"
	"github.com/ownerrbac/ownerrbac/internal/source/helmscan"
)

// readFound starts to read the installs, which goes on beside the scans of the Go source, and returns the wait for its end.
func (r *run) readFound(code *kubeapi.Analysis) (wait func() error) {
	names := sync.OnceValues(func() ([]string, error) { return r.findInstalls(code) })
	wait = sync.OnceValue(func() (err error) {
		r.installs, err = applyorder.ReadFound(r.Project, names, r.Options.Options)
		return err
	})
	go wait() //nolint:errcheck // The caller collects it.
	// Only one scan can use the analysis at a time. An error is also that of wait.
	_, _ = names()
	return wait
}

// findInstalls names the installs in which check finds a role of the operator. Which
// roles those are can depend on the owners of its references, so it scans for them too.
func (r *run) findInstalls(code *kubeapi.Analysis) ([]string, error) {
	source, err := helmscan.Scan(r.Project, r.Catalog)
	if err != nil {
		return nil, err
	}
	if code != nil {
		ofGo, err := ownerscan.Scan(code)
		if err != nil {
			return nil, err
		}
		r.Catalog.Declare(ofGo.Declared)
		source.Programs = append(ofGo.Programs, source.Programs...)
		source.Ownerships, source.Adoptions = append(ofGo.Ownerships, source.Ownerships...), ofGo.Adoptions
	}
	roles, err := r.roles()
	if err != nil {
		return nil, err
	}
	needed, _ := needs.Derive(source, r.Catalog, needs.Options{}) // Faulty references are for check to report.
	match, err := roles.Match(needed, source.Programs)
	if err != nil {
		return nil, err
	}
	var found model.Coverage
	found.AddRoles(match.Checked)
	return slices.Sorted(slices.Values(found.Installs)), nil
}
