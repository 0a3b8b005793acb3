package ownerscan

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/marks"
	"github.com/ownerrbac/ownerrbac/markers"
)

// marked reports whether a marker of type M stands over the site, or over some step of each way to it.
func marked[M markers.Marker](s *scanner, site flow.Expr, trail *flow.Trail) bool {
	return marks.Over[M](s.marks, s.Universe, site.Node, trail) != nil
}

// applyMarks adds the owners that markers name, and reports the markers that did nothing.
// An owner's marker always counts: it may speak for code that could not be read.
func (s *scanner) applyMarks() {
	for _, one := range s.marks {
		switch marker := one.Marker.(type) {
		case markers.Owner:
			s.source.Ownerships = append(s.source.Ownerships, s.namedOwner(one, marker))
		case markers.Ignore, markers.AllowDelete:
			if !one.Used && (one.Decl == nil || s.Runs(one.Decl)) {
				s.report(one.Stale(), model.Evidence{})
			}
		}
	}
}

func (s *scanner) namedOwner(one *marks.Mark, marker markers.Owner) model.Ownership {
	owner := schema.GroupVersionKind{Group: model.GroupNamed(marker.Group), Version: marker.Version, Kind: marker.Kind}
	evidence := model.Evidence{Site: one.At, Chain: []model.Step{{Position: one.At, Note: "named by a marker"}}, Programs: s.source.Programs}
	if one.Decl != nil {
		evidence.Programs = s.ProgramsOf(one.Decl)
	}
	return model.Ownership{Owner: owner, Resource: marker.Resource, Spelled: true, Blocking: true, Evidence: evidence}
}
