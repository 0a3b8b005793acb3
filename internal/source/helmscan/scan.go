// Package helmscan finds what a Helm operator owns and what it must be allowed
// to manage, from its watches.yaml and its charts. It hands Ansible's watches to package ansible.
package helmscan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/ansible"
)

var secretKind = schema.GroupVersionKind{Version: "v1", Kind: "Secret"}

// scan gathers the result for one watches file.
type scan struct {
	project *project.Project
	catalog *kinds.Catalog
	// hybrid is set for a Go program that runs charts with helm-operator-plugins.
	hybrid bool
	// helmVersion is the version of Helm that the operator embeds.
	helmVersion chart.HelmVersion
	source      model.Source
}

// Scan reads the project's watches file. Without one the result is empty.
// A chart that cannot be read is a finding, since its watch needs its rule all the same.
func Scan(p *project.Project, catalog *kinds.Catalog) (model.Source, error) {
	s := &scan{project: p, catalog: catalog, hybrid: isHybrid(p), helmVersion: findHelmVersion(p)}
	watches, err := s.readAllWatches()
	if err != nil {
		return model.Source{}, err
	}
	var ofAnsible []ansible.Watch
	for _, w := range watches {
		if w.IsAnsible() {
			ofAnsible = append(ofAnsible, ansible.Watch{Kind: w.GroupVersionKind, Position: w.position, Node: w.node})
		}
	}
	ofFiles := s.source.Findings
	if s.source, err = ansible.Scan(p, ofAnsible); err != nil {
		return model.Source{}, err
	}
	s.source.Findings = append(ofFiles, s.source.Findings...)
	for _, w := range ofAnsible {
		s.addUnresolved(model.OpenRequest{Site: w.Position},
			"cannot tell what the tasks for "+w.Kind.Kind+" need: Ansible is read only for owner references")
	}
	for _, w := range slices.DeleteFunc(watches, watch.IsAnsible) {
		s.source.Programs = []model.Program{{}}
		s.addRelease(w)
		s.addOwnRequests(w)
		s.scanChart(w)
	}
	return s.source, nil
}

// Watched returns the kinds of the project's watches file, each at its entry, but for those that
// the environment names. It reads no chart.
func Watched(p *project.Project) (watched []model.DeclaredKind, err error) {
	s := &scan{project: p, hybrid: isHybrid(p)}
	watches, err := s.readAllWatches()
	for _, w := range watches {
		if !project.MaskedVariable.MatchString(w.Group + w.Version + w.Kind) {
			watched = append(watched, model.DeclaredKind{Kind: w.GroupVersionKind, Position: w.position})
		}
	}
	return watched, err
}

// addRelease adds what a watch needs whatever its chart holds: Helm keeps each
// release in a Secret, which the watched resource owns.
func (s *scan) addRelease(w watch) {
	s.own(model.Ownership{
		Owner: w.GroupVersionKind, Blocking: true, Dependents: []schema.GroupVersionKind{secretKind},
		Evidence: evidence(w.position, fmt.Sprintf("each %s gets a blocking reference from its release's Secret and objects", w.Kind)),
	})
	s.manage(model.ManagedKind{
		Kind: secretKind, Verbs: releaseVerbs(s.hybrid),
		Evidence: evidence(w.position, "Helm stores each release in a Secret"),
	})
}

// own adds a blocking reference once.
func (s *scan) own(added model.Ownership) {
	if !slices.ContainsFunc(s.source.Ownerships, func(o model.Ownership) bool { return o.Owner == added.Owner && o.Site == added.Site }) {
		s.source.BlockingSites++
		s.source.ResolvedSites++
		s.source.Ownerships = append(s.source.Ownerships, added)
	}
}

// manage adds a kind unless an earlier entry, no harder to switch on, asks for as much.
func (s *scan) manage(kind model.ManagedKind) {
	covered := slices.ContainsFunc(s.source.Managed, func(earlier model.ManagedKind) bool {
		return earlier.Kind.GroupKind() == kind.Kind.GroupKind() && (earlier.Condition == "" || kind.Condition != "") &&
			!slices.ContainsFunc(kind.Verbs, func(verb string) bool { return !slices.Contains(earlier.Verbs, verb) })
	})
	if !covered {
		s.source.Managed = append(s.source.Managed, kind)
	}
}

func (s *scan) report(finding model.Finding) {
	s.source.Findings = model.AppendFindings(s.source.Findings, finding)
}

func evidence(site model.Position, note string, earlier ...model.Step) model.Evidence {
	return model.Evidence{Site: site, Chain: append(earlier, model.Step{Position: site, Note: note}), Programs: []model.Program{{}}}
}
