package preflight

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/watchscan"
)

// coverInstall notes the installs that were read, and what was not.
func (r *run) coverInstall(findings []model.Finding) {
	for _, in := range r.installs {
		if len(slices.Concat(in.Steps...)) > 0 {
			r.coverage.Installs = append(r.coverage.Installs, in.Name)
		}
	}
	r.coverage.AddUnread(findings)
}

func (r *run) coverWatches(scan watchscan.Result, listed []model.DeclaredKind) {
	r.coverage.AddPrograms(scan.Programs, listed)
	sites := map[model.Position]bool{}
	for _, watch := range scan.Watches {
		sites[watch.Site] = true
	}
	r.coverage.Sites, r.coverage.SiteNoun = len(sites), "watch"
}
