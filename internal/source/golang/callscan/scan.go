// Package callscan finds every request that Go source can send to the API server.
// Each call that can send one yields requests, is unresolved, or has a proof that it needs no permission.
package callscan

import (
	"bytes"
	"go/types"
	"slices"
	"sync"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/marks"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/pathcond"
)

type scanner struct {
	*kubeapi.Analysis
	marks  marks.Marks
	sites  []*site
	source model.Source
	// onlyInformers leaves out the sites that start none.
	onlyInformers bool

	// skipsScopes leaves the namespaces and names of direct requests unknown.
	skipsScopes bool

	managers, clientSources func() []flow.Expr
	subresourceNames        func() []string
	managerOptions          map[optionKey]flow.Set
	assignedOptions         map[string]bool
	clientConfigs           map[flow.Identity]*clientConfig
	cacheScopes             map[cacheQuery][]scope

	manifests         map[flow.Expr][]manifest
	conditions        *pathcond.Analysis
	hasForeign        func() bool
	ownership         map[flow.Identity]flow.Set
	embedded          func() []goload.Embedded
	declared          map[types.Type]bool
	groups            map[*goload.Package]flow.Set
	generatedRequests map[generatedMethod]generatedRequest
}

func newScanner(analysis *kubeapi.Analysis) *scanner {
	s := &scanner{
		Analysis: analysis, manifests: map[flow.Expr][]manifest{},
		managerOptions: map[optionKey]flow.Set{}, assignedOptions: map[string]bool{},
		clientConfigs: map[flow.Identity]*clientConfig{}, cacheScopes: map[cacheQuery][]scope{},
		conditions: pathcond.New(analysis), ownership: map[flow.Identity]flow.Set{},
		declared: map[types.Type]bool{}, groups: map[*goload.Package]flow.Set{},
		generatedRequests: map[generatedMethod]generatedRequest{},
	}
	s.hasForeign = sync.OnceValue(s.findForeign)
	s.managers, s.clientSources = sync.OnceValue(s.findManagers), sync.OnceValue(s.findClientSources)
	s.subresourceNames = sync.OnceValue(s.findSubresourceNames)
	s.embedded = sync.OnceValue(func() []goload.Embedded {
		return s.Universe.EmbeddedFiles(func(data []byte) bool { return bytes.Contains(data, []byte("kind")) })
	})
	return s
}

// Scan reads the requests out of the Go source.
func Scan(analysis *kubeapi.Analysis) (model.Source, error) {
	s := newScanner(analysis)
	var err error
	if s.marks, err = marks.Read(analysis.Universe); err != nil {
		return model.Source{}, err
	}
	s.findSites()
	s.deriveFromWrites()
	for _, one := range s.sites {
		s.recordOutcomes(one)
	}
	s.applyMarks()
	slices.SortStableFunc(s.source.Unresolved, func(a, b model.Finding) int { return a.Position.Compare(b.Position) })
	s.source.Proofs = sortProofs(s.source.Proofs)
	return s.source, analysis.Universe.SyntaxError()
}
