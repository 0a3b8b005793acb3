// Package markeredit plans the +kubebuilder:rbac markers that make rules outlive controller-gen.
package markeredit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/delta"
	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
	"github.com/ownerrbac/ownerrbac/markers"
)

// Result is a plan: nothing has been written.
type Result struct {
	Edits    []model.Edit
	Findings []model.Finding
}

// Plan writes the markers for the additions that the markers which controller-gen honours do not grant yet.
// p is the project after the edits of its roles.
func Plan(p *project.Project, generator *controllergen.Project, additions []Addition) (Result, error) {
	if generator == nil {
		return Result{}, nil
	}
	plan := newPlanner(p, generator, additions)
	for _, task := range plan.listTasks() {
		if err := plan.addMarker(task); err != nil {
			return Result{}, err
		}
	}
	return plan.result, nil
}

// ListUnmarked returns the needs for which [Plan] would write a marker.
func ListUnmarked(p *project.Project, generator *controllergen.Project, additions []Addition) []model.Need {
	return newPlanner(p, generator, additions).listUnmarked()
}

// LacksMarkers reports whether [Plan] would write a marker, or report one that it cannot write.
func LacksMarkers(p *project.Project, generator *controllergen.Project, additions []Addition) bool {
	plan := newPlanner(p, generator, additions)
	return len(plan.listUnmarked()) > 0 || len(plan.result.Findings) > 0
}

func (p *planner) listUnmarked() []model.Need {
	var unmarked []model.Need
	for _, task := range p.listTasks() {
		if len(rbacrule.Missing(p.grantsOf(task.role), task.need)) > 0 {
			unmarked = append(unmarked, task.need)
		}
	}
	return unmarked
}

type planner struct {
	// project and generator include the edits so far.
	project   *project.Project
	generator *controllergen.Project
	additions []Addition
	// deltas holds all that each role may gain.
	deltas map[roleID]delta.Delta
	// marked caches the rules of each role's markers.
	marked      map[roleID][]rbacv1.PolicyRule
	pinnedFiles map[string]bool
	result      Result
}

func newPlanner(p *project.Project, generator *controllergen.Project, additions []Addition) *planner {
	return &planner{
		project: p, generator: generator, additions: additions,
		deltas: map[roleID]delta.Delta{}, marked: map[roleID][]rbacv1.PolicyRule{}, pinnedFiles: map[string]bool{},
	}
}

// task is a need for the markers of one role. evidence determines the file that is preferred for the marker.
type task struct {
	need     model.Need
	evidence model.Evidence
	role     controllergen.Role
}

// listTasks assigns each addition to roles, and reports those that it cannot assign.
func (p *planner) listTasks() []task {
	var tasks []task
	for _, addition := range p.additions {
		for _, evidence := range addition.Need.Evidence {
			roles, obstacle := p.rolesFor(addition, evidence)
			if obstacle != "" {
				p.report(addition.Need, evidence, obstacle)
			}
			for _, role := range roles {
				tasks = append(tasks, task{addition.Need, evidence, role})
				p.deltas[idOf(role)] = p.deltas[idOf(role)].Merge(delta.ForNeeds(addition.Need))
			}
		}
	}
	return tasks
}

// addMarker commits the first candidate edit that passes the proof.
func (p *planner) addMarker(t task) error {
	if t.need.Verbs = rbacrule.Missing(p.grantsOf(t.role), t.need); len(t.need.Verbs) == 0 {
		return nil
	}
	t.role.Markers = p.markersOf(t.role, t.role.Namespace)
	var firstFailure error
	for _, candidate := range listCandidates(t) {
		before, err := p.project.ReadFile(candidate.file)
		if err != nil {
			return err
		}
		if !p.pinnedFiles[candidate.file] {
			p.pinFile(candidate.file, before)
			return p.addMarker(t)
		}
		after, isEditable := candidate.edit(before)
		if !isEditable {
			continue
		}
		edit := model.Edit{Path: candidate.file, Before: before, After: after}
		if err := p.verifyMarkers(p.generator.With(edit), t.role, t.need); err != nil {
			firstFailure = cmp.Or(firstFailure, err)
			continue
		}
		p.result.Edits = write.Merge(p.result.Edits, edit)
		p.pinFile(edit.Path, edit.After)
		return nil
	}
	p.report(t.need, t.evidence, cmp.Or(firstFailure, errors.New("no file that controller-gen reads can take it")).Error())
	return nil
}

// pinFile makes content the state of file for the rest of the plan, and parses its markers again. A concurrent run can
// have changed the file since discovery; [write.Apply] detects any later change.
func (p *planner) pinFile(file string, content []byte) {
	edit := model.Edit{Path: file, After: content}
	p.project, p.generator, p.pinnedFiles[file] = p.project.With(edit), p.generator.With(edit), true
	clear(p.marked)
}

// candidate is one way to write a task into a Go file.
type candidate struct {
	file string
	edit func(source []byte) (edited []byte, ok bool)
}

// listCandidates returns the ways to write t, best first. A verb for a request joins a marker that differs in
// nothing else, preferably in the file of the call. Anything else gets a new marker.
func listCandidates(t task) []candidate {
	var candidates []candidate
	sameTarget := filter(t.role.Markers, func(marker controllergen.Marker) bool {
		marked := controllergen.Grants([]controllergen.Marker{marker})[0]
		return needs.IsRequested(t.need) && rbacrule.SameTarget(marked, rbacrule.For(t.need))
	})
	isNearCall := func(marker controllergen.Marker) bool {
		return slices.Contains(filesOf(t.evidence), marker.Position.File)
	}
	for _, marker := range narrow(sameTarget, isNearCall) {
		extend := func(source []byte) ([]byte, bool) { return extendMarker(marker.Position, source, t.need.Verbs) }
		candidates = append(candidates, candidate{marker.Position.File, extend})
	}
	rule := controllergen.RuleFor(t.need)
	rule.Namespace = t.role.Namespace
	if t.role.Name != t.role.Run.RoleName {
		rule.RoleName = t.role.Name
	}
	for _, position := range placesFor(t.need, t.evidence, t.role) {
		insert := func(source []byte) ([]byte, bool) { return insertMarker(position, source, markers.FormatRBAC(rule)) }
		candidates = append(candidates, candidate{position.File, insert})
	}
	return candidates
}

func (p *planner) report(need model.Need, evidence model.Evidence, obstacle string) {
	message := fmt.Sprintf("the marker for %s is not written: %s", cmp.Or(need.Resource, need.URL), obstacle)
	finding := codes.MarkerNotWritten.At(evidence.Site, message, "Put it beside the other markers of the operator's role, at file level.")
	finding.Paste = controllergen.MarkerFor(need)
	if !slices.ContainsFunc(p.result.Findings, func(other model.Finding) bool { return other.Paste == finding.Paste }) {
		p.result.Findings = append(p.result.Findings, finding)
	}
}
