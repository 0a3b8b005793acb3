// Package roleplan plans the edits that make every copy of a program's role grant what is needed.
package roleplan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleformat"
	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// Roles holds the installs of a project.
type Roles struct{ *rolematch.Roles }

// Discover is [rolematch.Discover] for every format.
func Discover(p *project.Project, cfg config.Config, explicit []string) (*Roles, error) {
	found, err := rolematch.Discover(p, cfg, explicit, roleformat.All)
	return &Roles{found}, err
}

// Options say how far a plan may go.
type Options struct {
	// ClusterRole allows a new ClusterRole and its binding, for a cluster-scoped resource.
	ClusterRole bool
	// Whole has a verb join the rule that its resource has already.
	Whole bool
	// Silenced, unless nil, reports whether the user has hidden a finding. What is hidden gets no edit.
	Silenced func(model.Finding) bool
	// Refuse, unless nil, returns a reason to leave a gap open, or "".
	Refuse func(model.Gap) string
}

func (o Options) hides(finding model.Finding) bool { return o.Silenced != nil && o.Silenced(finding) }

// HidesGap reports whether the finding of a gap is silenced at every one of its sites.
func (o Options) HidesGap(gap model.Gap) bool {
	sites := gap.Need.Evidence
	return len(sites) > 0 && !slices.ContainsFunc(sites, func(evidence model.Evidence) bool {
		gap.Need.Evidence = []model.Evidence{evidence}
		return !o.hides(needs.Findings([]model.Gap{gap})[0])
	})
}

// Plan is what must change for every subject to be granted every need.
type Plan struct {
	// Gaps name only the verbs that are missing. Where the project has no role at all, their Role is zero.
	Gaps []model.Gap
	// Confined are the open gaps of cluster-scoped resources, in accounts that have only Roles. Findings report them too.
	Confined []model.Gap
	Edits    []model.Edit
	Findings []model.Finding
	// Roles are the copies of the programs' roles, and Generated those of them that controller-gen writes.
	Roles, Generated []model.Role
	Checked          []model.CheckedRole
	// Match answers further questions about the same roles.
	Match *rolematch.Match
}

// ListGeneratedFiles returns the files of p.Generated, sorted.
func (p Plan) ListGeneratedFiles() []string {
	files := sets.New[string]()
	for _, role := range p.Generated {
		files.Insert(role.Position.File)
	}
	return sets.List(files)
}

// planner builds one plan.
type planner struct {
	*rolematch.Match

	options Options
	draft   *roleformat.Draft
}

// Plan works out the gaps and the edits. It writes nothing. Its errors are [model.InputError]s.
func (r *Roles) Plan(needs []model.Need, programs []model.Program, options Options) (Plan, error) {
	match, err := r.Match(needs, programs)
	if err != nil {
		return Plan{}, err
	}
	p := &planner{match, options, roleformat.NewDraft(r.Roles, match, options.Whole)}
	if err := p.fill(); err != nil {
		return Plan{}, err
	}
	confined := p.widen()
	p.reportIncomplete(needs)
	plan := Plan{
		Gaps: p.distinctGaps(), Confined: confined, Edits: p.draft.Edits, Findings: p.Findings,
		Roles: p.Copies, Checked: p.Checked, Match: match,
	}
	roles := slices.Clone(plan.Roles)
	for _, gap := range plan.Gaps {
		// A chart may read its rules from the generated file.
		roles = append(roles, gap.Role)
	}
	for _, role := range roles {
		if slices.Contains(r.GeneratedFiles(), role.Position.File) && !slices.Contains(plan.Generated, role) {
			plan.Generated = append(plan.Generated, role)
		}
	}
	return plan, nil
}

func (p *planner) report(finding model.Finding) {
	p.Findings = model.AppendFindings(p.Findings, finding)
}

// distinctGaps lists each gap once, however many installs share its role.
func (p *planner) distinctGaps() []model.Gap {
	type identity struct {
		role     model.Position
		kind     schema.GroupVersionKind
		resource string
		purpose  model.Purpose
		// request tells apart the needs of the whole role.
		request string
	}
	gaps, listed := p.Roleless, map[identity]int{}
	for _, gap := range p.Gaps {
		gap.Role.Position.File = write.Target(p.Project, gap.Role.Position.File)
		key := identity{gap.Role.Position, gap.Need.Kind, gap.Need.Resource, gap.Need.Purpose, ""}
		if needs.IsRequested(gap.Need) {
			key.request = fmt.Sprint(gap.Need, gap.Need.Severity, gap.Need.Write)
		}
		index, isListed := listed[key]
		if !isListed {
			listed[key], gaps = len(gaps), append(gaps, gap.Gap)
			continue
		}
		subjects := model.MergeSubjects(gaps[index].Subjects, gap.Subjects)
		if p.isMoreUrgent(gap.Gap, gaps[index]) {
			gaps[index] = gap.Gap
		}
		gaps[index].Subjects = subjects
	}
	return needs.ByResource(gaps)
}

// isMoreUrgent reports whether gap should stand for other, which has the same role and need: it stays open, or arises by default.
func (p *planner) isMoreUrgent(gap, other model.Gap) bool {
	switch {
	case gap.Filled == other.Filled:
		return gap.Values == "" && other.Values != ""
	case gap.Filled:
		return p.options.HidesGap(other)
	}
	return !p.options.HidesGap(gap)
}

// reportIncomplete reports an install that was read in part, if the rest may close a gap or remove a needed rule.
func (p *planner) reportIncomplete(needs []model.Need) {
	report := func(found *install.Install) {
		p.report(codes.UnreadableInstall.At(found.Incomplete.Position, found.Name+" was judged in part: "+found.Incomplete.Note,
			"Check that what was not read does not grant the rules already, or take them away."))
	}
	for _, gap := range p.Gaps {
		if gap.Subject.Install.Incomplete != nil && gap.Need.Write {
			report(gap.Subject.Install)
		}
	}
	for _, need := range needs {
		for _, subject := range p.Subjects(need) {
			if subject.Install.MayGrantLess() {
				report(subject.Install)
			}
		}
	}
}
