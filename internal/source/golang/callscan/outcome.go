package callscan

import (
	"cmp"
	"fmt"
	"go/ast"
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/marks"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/pathcond"
	"github.com/ownerrbac/ownerrbac/markers"
)

// recordOutcomes adds the requests, findings and proofs of a site to the result, and counts the site.
func (s *scanner) recordOutcomes(one *site) {
	calls := &s.source.Calls
	if s.recordMarkerProof(one, nil) {
		calls.Resolved++
		calls.Marked++
		return
	}
	one.ensureOutcome()
	for _, traced := range one.requests {
		if trail := s.Anchored(one.at, traced.trail); !s.recordMarkerProof(one, trail) {
			requests := s.addEvidence(one, traced)
			if len(requests) == 0 {
				one.addProof(model.ProofUnreachable, traced.trail, "no program can satisfy its condition")
			}
			s.source.Requests = append(s.source.Requests, requests...)
		}
	}
	for _, proof := range one.proofs {
		s.recordProof(one, proof)
	}
	isUnresolved := false
	for _, unresolved := range one.unresolved {
		if !s.applyMarkers(one, unresolved) {
			isUnresolved = true
			s.recordUnresolved(one, unresolved)
		}
	}
	switch {
	case isUnresolved:
		calls.Unresolved++
	case len(one.unresolved) > 0:
		calls.Resolved++
		calls.Marked++
	case !one.isUnreachable():
		calls.Resolved++
	case one.at.Frame.Decl().Package().Local:
		calls.Unreachable++
	}
}

// ensureOutcome makes a site unresolved if its analysis ended with nothing.
func (one *site) ensureOutcome() {
	switch {
	case len(one.requests)+len(one.unresolved)+len(one.proofs) > 0:
	case one.hasZeroValue:
		one.addUnresolved(model.Request{}, nil, "its value is never seen to be assigned")
	default:
		one.addUnresolved(model.Request{}, nil, "no value is seen to reach it")
	}
}

func (one *site) isUnreachable() bool {
	isOther := func(proof tracedProof) bool { return proof.kind != model.ProofUnreachable }
	return len(one.requests) == 0 && !slices.ContainsFunc(one.proofs, isOther)
}

// recordUnreachable counts a site of the project in a declaration that no program runs.
func (s *scanner) recordUnreachable(name flow.Expr) {
	if !name.Frame.Decl().Package().Local {
		return
	}
	s.source.Calls.Unreachable++
	s.source.Proofs = append(s.source.Proofs, model.Proof{
		Kind: model.ProofUnreachable, Callee: name.Node.(*ast.Ident).Name,
		Site: s.Position(name), Reason: "no program runs " + name.Frame.Decl().Names[0],
	})
}

func (s *scanner) recordProof(one *site, proof tracedProof) {
	if proof.kind == model.ProofUnreachable && !one.at.Frame.Decl().Package().Local {
		return
	}
	evidence := s.buildEvidence(one, s.Anchored(one.at, proof.trail))
	evidence.Reason = proof.reason
	s.source.Proofs = append(s.source.Proofs, model.Proof{Kind: proof.kind, Callee: one.name, Evidence: evidence})
}

// recordMarkerProof reports whether a needs-nothing marker covers the site or every path of trail, and records that proof.
func (s *scanner) recordMarkerProof(one *site, trail *flow.Trail) bool {
	found := marks.Over[markers.NeedsNothing](s.marks, s.Universe, one.at.Node, trail)
	if len(found) > 0 {
		s.recordProof(one, tracedProof{model.ProofMarker, trail, found[0].Marker.(markers.NeedsNothing).Reason})
	}
	return len(found) > 0
}

// addEvidence completes a request with its position, provenance and condition.
// It returns one request for each group of programs that share a condition.
func (s *scanner) addEvidence(one *site, traced tracedRequest) []model.Request {
	trail := s.Anchored(one.at, traced.trail)
	compute := func(program *pathcond.Program) model.Condition {
		return one.computeCondition(program, trail).And(traced.When)
	}
	var requests []model.Request
	for _, evidence := range s.conditions.SplitEvidence(s.buildEvidence(one, trail), compute) {
		request := traced.Request
		request.Evidence = evidence
		request.OneObject = one.name == "Get" || strings.HasPrefix(one.name, "CreateOr")
		request.Reason, request.Condition = traced.Reason, traced.Condition
		requests = append(requests, request)
	}
	return requests
}

func (s *scanner) recordUnresolved(one *site, unresolved unresolvedRequest) {
	evidence := s.buildEvidence(one, s.Anchored(one.at, unresolved.trail))
	s.source.Open = append(s.source.Open, model.OpenRequest{
		Cause: unresolved.Cause, Verbs: unresolved.Verbs, Subresource: unresolved.Subresource, Evidence: evidence,
	})
	message := fmt.Sprintf("cannot tell what %s needs: %s", s.describeCall(one, evidence), unresolved.reason)
	finding := codes.UnresolvedCall.At(evidence.Site, message,
		"Name each resource with this marker above the statement, or above any statement of the chain. "+
			`If the call takes no permission of this role, write // +ownerrbac:needs-nothing:reason="…" instead.`)
	finding.Chain, finding.Paste = evidence.Chain, "// +ownerrbac:needs:group=GROUP,resource=PLURAL\n"
	if len(unresolved.Verbs) == 0 {
		finding.Paste = "// +ownerrbac:needs:group=GROUP,resource=PLURAL,verbs=VERB;VERB\n"
	}
	if !slices.Contains(one.reported, finding.Position) {
		one.reported = append(one.reported, finding.Position)
		s.source.Unresolved = append(s.source.Unresolved, finding)
	}
}

// describeCall names a site, with its own position if it is shown at another. Findings at one position then stay distinct.
func (s *scanner) describeCall(one *site, evidence model.Evidence) string {
	if own := s.Position(one.at); own != evidence.Site {
		return fmt.Sprintf("%s at %s:%d", one.name, path.Base(own.File), own.Line)
	}
	return one.name
}

// buildEvidence returns the evidence of a site. One in a dependency is shown at the project's statement, and ends its own chain.
func (s *scanner) buildEvidence(one *site, trail *flow.Trail) model.Evidence {
	evidence := s.Evidence(one.at, trail)
	if own := s.Position(one.at); own != evidence.Site {
		evidence.Chain = append(evidence.Chain, model.Step{Position: own, Note: "the call of " + one.name})
	}
	return evidence
}

// sortProofs orders proofs by position, and drops those that repeat another.
func sortProofs(proofs []model.Proof) []model.Proof {
	compare := func(a, b model.Proof) int {
		return cmp.Or(a.Site.Compare(b.Site), cmp.Compare(a.Callee, b.Callee), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Reason, b.Reason))
	}
	slices.SortStableFunc(proofs, compare)
	return slices.CompactFunc(proofs, func(a, b model.Proof) bool { return compare(a, b) == 0 })
}
