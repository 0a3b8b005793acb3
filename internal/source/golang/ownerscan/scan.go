// Package ownerscan finds the owner references that Go source builds: whose they
// are, whether they block, and whether they are put on objects that exist.
package ownerscan

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"sync"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/callscan"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/marks"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/pathcond"
)

type scanner struct {
	*kubeapi.Analysis
	conditions *pathcond.Analysis
	// requests resolves the client calls that the owners' objects reach.
	requests *callscan.Resolver
	marks    marks.Marks
	source   model.Source
	// blocking tells, for each place that builds a blocking reference, whether its every owner is known.
	blocking map[ast.Node]bool
	// kinds holds the Go types of the owners and dependents, in the order in which they were met.
	kinds          []*types.Named
	attached       []attachment
	flagWrites     []flagWrite
	metadataCopies func() []attachment
	// serialisedCopies are the copies of references into metadata that no client is seen to send as an object.
	serialisedCopies []serialisedCopy
	// covered holds the places that a recorded reference, or its flag, is seen to come from.
	covered map[ast.Node]bool
	// holding lists the declarations whose constants can hold a word.
	holding map[string][]*goload.Decl
}

// Scan reads the owner references out of the Go source.
func Scan(analysis *kubeapi.Analysis) (model.Source, error) {
	universe := analysis.Universe
	found, err := marks.Read(universe)
	if err != nil {
		return model.Source{}, cmp.Or(universe.SyntaxError(), err)
	}
	s := &scanner{Analysis: analysis, marks: found, blocking: map[ast.Node]bool{}, covered: map[ast.Node]bool{}, holding: map[string][]*goload.Decl{}}
	s.conditions, s.requests = pathcond.New(analysis), callscan.NewResolver(analysis)
	s.metadataCopies = sync.OnceValue(s.findMetadataCopies)
	s.source.Findings = slices.Clone(universe.Findings)
	s.source.Silences = found.Silences()
	for _, main := range universe.Programs {
		s.source.Programs = append(s.source.Programs, model.Program{Dir: main.Dir})
	}
	if len(universe.Programs) == 0 {
		s.source.Programs = []model.Program{{}}
	}

	// Reading these needs no analysis, so it runs beside it.
	embedded := make(chan []goload.Embedded, 1)
	go func() { embedded <- universe.EmbeddedFiles(flagText.Match) }()

	var changes []change
	s.attached, s.flagWrites = s.attachments(), s.findFlagWrites()
	for _, attached := range s.attached {
		changes = append(changes, s.examine(attached))
	}
	s.examineUnattached()
	s.examineTexts()
	s.examineFlagPatches()
	all := s.findAdoptions(append(changes, s.examineFlagWrites()...))
	s.examineReplicas(all)
	files := <-embedded
	s.reportSerialisedCopies(s.findRawPatches(all, files))
	s.examineEmbedded(files)
	s.applyMarks()
	s.source.Declared = s.declaredKinds()
	s.finish()
	if err := universe.SyntaxError(); err != nil {
		return model.Source{}, err
	}
	return s.source, nil
}

// Silences returns the +ownerrbac:silence markers of the Go source, or its syntax errors.
func Silences(universe *goload.Universe) ([]model.Silence, error) {
	found, err := marks.Read(universe)
	return found.Silences(), cmp.Or(universe.SyntaxError(), err)
}

func (s *scanner) report(finding model.Finding, evidence model.Evidence) {
	finding.Chain = evidence.Chain
	s.source.Findings = model.AppendFindings(s.source.Findings, finding)
}

func (s *scanner) finish() {
	for _, resolved := range s.blocking {
		s.source.BlockingSites++
		if resolved {
			s.source.ResolvedSites++
		}
	}
	slices.SortStableFunc(s.source.Findings, func(a, b model.Finding) int {
		return cmp.Or(a.Position.Compare(b.Position), cmp.Compare(a.Code.ID, b.Code.ID))
	})
	slices.SortStableFunc(s.source.Adoptions, func(a, b model.Adoption) int {
		return cmp.Or(a.Site.Compare(b.Site), cmp.Compare(a.Dependent.String(), b.Dependent.String()), trueFirst(a.Certain, b.Certain))
	})
	s.source.Adoptions = slices.CompactFunc(s.source.Adoptions, func(a, b model.Adoption) bool { return a.Site == b.Site && a.Dependent == b.Dependent })
	s.source.Ownerships = mergeOwnerships(s.source.Ownerships)
}

// mergeOwnerships leaves one ownership for each owner at each site, with its shortest chain.
func mergeOwnerships(all []model.Ownership) []model.Ownership {
	compare := func(a, b model.Ownership) int {
		return cmp.Or(a.Site.Compare(b.Site), cmp.Compare(a.Owner.String(), b.Owner.String()), trueFirst(a.Blocking, b.Blocking))
	}
	slices.SortStableFunc(all, func(a, b model.Ownership) int { return cmp.Or(compare(a, b), cmp.Compare(len(a.Chain), len(b.Chain))) })
	var merged []model.Ownership
	for _, next := range all {
		if len(merged) == 0 || compare(merged[len(merged)-1], next) != 0 {
			merged = append(merged, next)
			continue
		}
		last := &merged[len(merged)-1]
		last.Dependents, last.Programs = union(last.Dependents, next.Dependents), union(last.Programs, next.Programs)
		last.When = last.When.Or(next.When)
	}
	return merged
}

func union[T comparable](a, b []T) []T {
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(slices.Clip(a), item)
		}
	}
	return a
}

func trueFirst(a, b bool) int { return cmp.Compare(strconv.FormatBool(b), strconv.FormatBool(a)) }
