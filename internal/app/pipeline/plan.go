package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/ownerrbac/ownerrbac/internal/checks/silence"
	"github.com/ownerrbac/ownerrbac/internal/edit/makeinit"
	"github.com/ownerrbac/ownerrbac/internal/edit/markeredit"
	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

func (r *Result) plan(ctx context.Context, options Options) error {
	limits := roleplan.Options{ClusterRole: options.ClusterRole, Silenced: r.isSilenced, Whole: r.Whole}
	plan, err := r.planRoles(ctx, options, limits)
	if err != nil {
		return err
	}
	r.Gaps, r.Edits, r.Findings = plan.Gaps, plan.Edits, append(r.Findings, plan.Findings...)
	r.Checked, r.rolePlan = plan.Checked, plan
	if r.Whole {
		r.reviewRoles(plan.Match)
		defer r.plantSeed()
	}
	if options.Markers {
		return r.planMarkers(plan, limits)
	}
	return r.reportUnmarked(plan)
}

func (r *Result) isSilenced(finding model.Finding) bool {
	markers, _ := silence.InFiles(r.Project, []string{finding.Position.File}) // A malformed marker hides nothing.
	return silence.New(r.Config.Silence, slices.Concat(r.Source.Silences, markers)).Hides(finding)
}

// planMarkers writes markers only for what a role grants after the edits, so that controller-gen widens none.
func (r *Result) planMarkers(plan roleplan.Plan, limits roleplan.Options) error {
	if r.Roles.Generator == nil {
		return nil
	}
	isExcluded := func(need model.Need) bool {
		return !need.Write || r.isAmbiguous(need) || limits.HidesGap(model.Gap{Need: need})
	}
	edited, files := r.Project.With(r.Edits...), plan.ListGeneratedFiles()
	needed := slices.DeleteFunc(listCheckedNeeds(r.Needs, plan.Checked), isExcluded)
	additions, err := markeredit.ListAdditions(edited, r.Roles.Generator, files, listFilledIn(r.Gaps, files), needed)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		// The output of controller-gen is unknown, so only what was reported gets a marker.
		for _, gap := range r.Gaps {
			isRoleless := gap.Role == model.Role{} && gap.Need.Strong == ""
			if (gap.Filled && !gap.NewRole || isRoleless) && !isExcluded(gap.Need) {
				additions = append(additions, markeredit.Addition{Need: gap.Need, Role: gap.Role})
			}
		}
	}
	marked, err := markeredit.Plan(edited, r.Roles.Generator, additions)
	r.Edits, r.Findings = write.Merge(r.Edits, marked.Edits...), append(r.Findings, marked.Findings...)
	return err
}

// listCheckedNeeds returns sourceNeeds, and the needs that only the comparison with a role adds, such as the rules of a bound role.
func listCheckedNeeds(sourceNeeds []model.Need, checked []model.CheckedRole) []model.Need {
	all, isListed := slices.Clone(sourceNeeds), map[string]bool{}
	for _, need := range sourceNeeds {
		isListed[need.String()] = true
	}
	for _, role := range checked {
		for _, rule := range role.Rules {
			if key := rule.Need.String(); rule.Verdict == model.Granted && !isListed[key] {
				all, isListed[key] = append(all, rule.Need), true
			}
		}
	}
	return all
}

func listFilledIn(gaps []model.Gap, files []string) []model.Gap {
	return slices.DeleteFunc(slices.Clone(gaps), func(gap model.Gap) bool {
		return !gap.Filled || !slices.Contains(files, gap.Role.Position.File)
	})
}

func (r *Result) isAmbiguous(need model.Need) bool {
	return slices.ContainsFunc(r.Findings, func(finding model.Finding) bool {
		return finding.Code == codes.AmbiguousRole && slices.Contains(need.Sites(), finding.Position)
	})
}

// reportUnmarked notes the needed rules that controller-gen's next run would drop: those of the edits, and those that a role has now.
func (r *Result) reportUnmarked(plan roleplan.Plan) error {
	isWired := sync.OnceValue(func() bool { return makeinit.Wired(r.Project) })
	needed := slices.DeleteFunc(listCheckedNeeds(r.Needs, plan.Checked), func(need model.Need) bool { return !need.Write })
	for _, file := range plan.ListGeneratedFiles() {
		position, files := model.Position{File: file}, []string{file}
		existing, err := markeredit.ListAdditions(r.Project, r.Roles.Generator, files, nil, needed)
		if err != nil {
			return err
		}
		for _, need := range markeredit.ListUnmarked(r.Project, r.Roles.Generator, existing) {
			if !isWired() {
				message := fmt.Sprintf("controller-gen's next run will drop %s, since no marker grants it", need)
				note := codes.RuleWillNotLast.At(position, message, "Run `ownerrbac --markers` or `ownerrbac init`.")
				r.Findings = model.AppendFindings(r.Findings, note)
			}
		}
		filled := listFilledIn(r.Gaps, files)
		if len(filled) == 0 || isWired() {
			continue
		}
		edited := r.Project.With(r.Edits...)
		added, err := markeredit.ListAdditions(edited, r.Roles.Generator, files, filled, nil)
		if err != nil {
			return err
		}
		if markeredit.LacksMarkers(edited, r.Roles.Generator, added) {
			r.fleeting = []model.Finding{codes.RuleWillNotLast.At(position,
				"controller-gen's next run will drop the addition; to make it last, run `ownerrbac --markers` or `ownerrbac init`", "")}
		}
	}
	return nil
}
