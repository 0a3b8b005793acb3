package callscan

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/marks"
)

// WatchSite is a site that starts informers.
type WatchSite struct {
	// Name is the name of the called method or function, or of the literal's type.
	Name flow.Expr
	// Controller is set for a watch that a controller is built with. The others start on demand, as with a cached read.
	Controller []ControllerWatch
	Informers  []Informer
}

// ControllerWatch is a call of a builder or of source.Kind, or a source.Kind literal, with the expression of its object.
type ControllerWatch struct{ At, Object flow.Expr }

// Informer is the list and the watch of one kind in one namespace.
type Informer struct {
	// Request has evidence only if the informer starts on demand.
	model.Request
	// Trail is the provenance of its kind.
	Trail *flow.Trail
	// Object is the watched object, for a [ControllerWatch].
	Object flow.Value
}

// FindWatches returns the part of the result of [Scan] that informers send, without examining the other sites.
// It leaves out the reads that may be uncached.
func FindWatches(analysis *kubeapi.Analysis) (watches []WatchSite, declared []model.DeclaredKind) {
	s := newScanner(analysis)
	s.marks, _ = marks.Read(analysis.Universe) // The scan for suppressions reports a faulty marker.
	s.onlyInformers, s.skipsScopes = true, true
	s.findSites()
	for _, one := range s.sites {
		watch := WatchSite{Name: one.at, Controller: one.watches}
		for _, traced := range one.requests {
			if traced.Cause != model.Cached || one.mayBeUncached || s.recordMarkerProof(one, s.Anchored(one.at, traced.trail)) {
				continue
			}
			requests := []model.Request{traced.Request}
			if one.watches == nil {
				requests = s.addEvidence(one, traced)
			}
			for _, request := range requests {
				watch.Informers = append(watch.Informers, Informer{request, traced.trail, traced.object})
			}
		}
		if watch.Controller != nil || watch.Informers != nil {
			watches = append(watches, watch)
		}
	}
	return watches, s.source.Declared
}

// mayStartInformer reports, by its name alone, whether a site can start an informer.
func (s *scanner) mayStartInformer(name flow.Expr) bool {
	callee := s.Named(name)
	if service, ok := kubeapi.ServiceOf(callee); ok {
		return service.Cause == model.Cached
	}
	operation, inTable := kubeapi.OperationOf(callee.Name)
	if !inTable {
		return true
	}
	isRead := operation.Effect == kubeapi.Read || operation.Informs || operation.Clients == kubeapi.Helper
	return kubeapi.IsRuntimeCall(callee) && (isRead || s.isOptionAssigned("EnableReadYourWritesConsistency"))
}

// isBuilderCall reports whether a site is a method of a controller's builder, also where controller-runtime's source is missing.
func isBuilderCall(one *site) bool { return slices.Contains(watchMethods, one.name) }
