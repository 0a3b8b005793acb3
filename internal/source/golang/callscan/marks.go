package callscan

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/marks"
	"github.com/ownerrbac/ownerrbac/markers"
)

// applyMarkers reports whether markers resolve an unresolved request, and records what they name.
func (s *scanner) applyMarkers(one *site, open unresolvedRequest) bool {
	trail := s.Anchored(one.at, open.trail)
	if s.recordMarkerProof(one, trail) {
		return true
	}
	named := marks.Over[markers.Needs](s.marks, s.Universe, one.at.Node, trail)
	settled := len(named) > 0
	for _, mark := range named {
		marker := mark.Marker.(markers.Needs)
		switch {
		case len(marker.Verbs) > 0:
		case len(open.Verbs) == 0:
			settled = false
		default:
			s.recordMarked(mark, open.Request)
		}
	}
	return settled
}

// recordMarked fills in a request with what a marker says.
func (s *scanner) recordMarked(mark *marks.Mark, request model.Request) {
	marker := mark.Marker.(markers.Needs)
	request.Kind = schema.GroupVersionKind{Group: model.GroupNamed(marker.Group)}
	plural, subresource, _ := strings.Cut(marker.Resource, "/")
	request.Resource, request.Subresource = plural, cmp.Or(subresource, request.Subresource)
	request.Evidence = model.Evidence{Site: mark.At, Reason: "what a marker names"}
	if mark.Decl != nil {
		request.Programs = s.ProgramsOf(mark.Decl)
	}
	s.source.Requests = append(s.source.Requests, request)
}

// applyMarks reports the markers that did nothing. One with verbs always counts: it may speak for code that could not be read.
func (s *scanner) applyMarks() {
	for _, mark := range s.marks {
		switch marker := mark.Marker.(type) {
		case markers.Allow:
			s.source.Allowed = append(s.source.Allowed, grantOf(marker))
		case markers.Keep:
			s.source.Kept = append(s.source.Kept, grantOf(markers.Allow(marker)))
		}
		needs, isNeeds := mark.Marker.(markers.Needs)
		_, isNothing := mark.Marker.(markers.NeedsNothing)
		switch {
		case len(needs.Verbs) > 0:
			s.recordMarked(mark, model.Request{Verbs: needs.Verbs})
		case (isNeeds || isNothing) && !mark.Used && (mark.Decl == nil || s.Runs(mark.Decl)):
			s.source.Findings = append(s.source.Findings, mark.Stale())
		}
	}
}

func grantOf(marker markers.Allow) model.Grant {
	return model.Grant{Group: model.GroupNamed(marker.Group), Resource: marker.Resource, Verbs: marker.Verbs, Reason: marker.Reason}
}
