// Package ansible finds the blocking references that the tasks of an Ansible operator write.
// ansible-operator adds a reference of its own, which does not block, and keeps theirs.
package ansible

import (
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Watch is an entry of a watches file, as [project.MaskEnvironment] leaves it.
type Watch struct {
	Kind     schema.GroupVersionKind
	Position model.Position
	Node     *yaml.Node
}

// scan gathers the result of all watches.
type scan struct {
	project *project.Project
	// files are all of the project, and roles the folders that may be one.
	files, roles []string
	source       model.Source
	// resolved tells, for each blocking reference, whether all its owners are known.
	resolved map[model.Position]bool
}

// run is what one watch can run.
type run struct {
	*scan
	watch Watch
	// reached holds the files that have been read, searched the patterns that were tried,
	// and playbookDirs the folders in which Ansible looks for more.
	reached      map[string]bool
	searched     map[string]bool
	playbookDirs []string
	variables    variables
	sites        []site
}

// Scan reads what the watches run. What is missing or broken is a finding.
func Scan(p *project.Project, watches []Watch) (model.Source, error) {
	files, err := p.Files()
	if err != nil || len(watches) == 0 {
		return model.Source{}, err
	}
	s := &scan{project: p, files: files, resolved: map[model.Position]bool{}}
	for _, file := range files {
		if dir := roleAround(file); dir != "" && !slices.Contains(s.roles, dir) {
			s.roles = append(s.roles, dir)
		}
	}
	s.source.Programs = []model.Program{{}}
	s.report(codes.AnsibleOperator.At(watches[0].Position,
		"this is an Ansible operator: only a blocking reference that one of its tasks writes needs a finalizers rule", ""))
	reached := map[string]bool{}
	for _, watch := range watches {
		r := &run{scan: s, watch: watch, reached: map[string]bool{}, searched: map[string]bool{}, variables: variables{}}
		r.start()
		// A variable may be defined in a file that is read after its use.
		for _, at := range r.sites {
			r.judge(at)
		}
		maps.Copy(reached, r.reached)
	}
	s.reportUnreached(reached)
	s.source.BlockingSites = len(s.resolved)
	maps.DeleteFunc(s.resolved, func(_ model.Position, resolved bool) bool { return !resolved })
	s.source.ResolvedSites = len(s.resolved)
	return s.source, nil
}

func (s *scan) report(finding model.Finding) {
	s.source.Findings = model.AppendFindings(s.source.Findings, finding)
}

func (r *run) own(at site, owner schema.GroupVersionKind) {
	if _, seen := r.resolved[at.position]; !seen {
		r.resolved[at.position] = true
	}
	if slices.ContainsFunc(r.source.Ownerships, func(o model.Ownership) bool { return o.Owner == owner && o.Site == at.position }) {
		return
	}
	r.source.Ownerships = append(r.source.Ownerships, model.Ownership{
		Owner: owner, Spelled: true, Blocking: true, Dependents: r.variables.kinds(at.object),
		Site: at.position, Chain: r.chain(at, "a task writes a blocking reference to a "+owner.Kind), Programs: r.source.Programs,
	})
}

func (r *run) reportUnresolved(at site, message string) {
	r.resolved[at.position] = false
	finding := codes.UnresolvedOwner.At(at.position, message,
		"Write the owner's apiVersion and kind in the reference. Or grant the rule by hand, and silence this finding.")
	finding.Chain = r.chain(at, "a task writes the reference")
	r.report(finding)
}

func (r *run) chain(at site, note string) []model.Step {
	return []model.Step{
		{Position: r.watch.Position, Note: fmt.Sprintf("each %s is reconciled by Ansible", r.watch.Kind.Kind)},
		{Position: at.position, Note: note},
	}
}

func (r *run) reportUnread(at model.Position, what, fix string) {
	r.report(codes.UnreadTasks.At(at, what+", so the references that it writes were not checked", fix))
}
