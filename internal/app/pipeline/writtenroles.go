package pipeline

import (
	"bytes"
	"context"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// planRoles plans the edits of the roles. The server lets a program write a role only if it holds the role's rules,
// so a manifest that a program writes gains a rule only together with that program's role.
func (r *Result) planRoles(ctx context.Context, options Options, limits roleplan.Options) (roleplan.Plan, error) {
	var refused []model.Gap
	var findings []model.Finding
	for {
		plan, err := r.Roles.Plan(needs.ByProgram(r.Needs, r.Source.Programs), r.Source.Programs, limits)
		if err != nil {
			return plan, err
		}
		followUp, err := r.planFollowUp(ctx, options, plan)
		if err != nil {
			return plan, err
		}
		open := slices.DeleteFunc(slices.Concat(followUp.Gaps, followUp.Confined), func(gap model.Gap) bool { return gap.Filled })
		if len(open) == 0 || limits.Refuse != nil {
			plan.Gaps = slices.Concat(plan.Gaps, followUp.Gaps, refused)
			plan.Generated = append(plan.Generated, followUp.Generated...)
			plan.Edits = write.Merge(plan.Edits, followUp.Edits...)
			plan.Findings = model.AppendFindings(plan.Findings, slices.Concat(followUp.Findings, findings)...)
			return plan, nil
		}
		refused, findings = slices.DeleteFunc(followUp.Gaps, func(gap model.Gap) bool { return gap.Filled }), followUp.Findings
		limits.Refuse = func(gap model.Gap) string {
			hasSameResource := func(other model.Gap) bool { return other.Need.Target() == gap.Need.Target() }
			if slices.Contains(r.writtenRoleFiles, gap.Role.Position.File) && slices.ContainsFunc(open, hasSameResource) {
				return "a program writes this role, and would be refused unless it holds the rule too"
			}
			return ""
		}
	}
}

// planFollowUp scans the project as plan leaves it, and returns what is new. It is empty unless plan edits a role that a program writes.
func (r *Result) planFollowUp(ctx context.Context, options Options, plan roleplan.Plan) (roleplan.Plan, error) {
	if !slices.ContainsFunc(plan.Edits, func(edit model.Edit) bool { return slices.Contains(r.writtenRoleFiles, edit.Path) }) {
		return roleplan.Plan{}, nil
	}
	options.Overlay, options.Markers = r.Project.With(plan.Edits...).Overlay, false
	rescan, err := Run(ctx, options)
	if err != nil {
		return roleplan.Plan{}, err
	}
	followUp := rescan.rolePlan
	isKnown := func(gap model.Gap) bool {
		return slices.ContainsFunc(slices.Concat(plan.Gaps, plan.Confined), func(known model.Gap) bool {
			isSameRole := known.Role.Name == gap.Role.Name && known.Role.Position.File == gap.Role.Position.File
			return isSameRole && known.Need.String() == gap.Need.String()
		})
	}
	followUp.Gaps, followUp.Confined = slices.DeleteFunc(followUp.Gaps, isKnown), slices.DeleteFunc(followUp.Confined, isKnown)
	followUp.Findings = slices.DeleteFunc(followUp.Findings, func(finding model.Finding) bool {
		return slices.ContainsFunc(plan.Findings, func(known model.Finding) bool { return known.Message == finding.Message })
	})
	return followUp, nil
}

// listWrittenRoleFiles returns the embedded files from which a program of source can write a role.
func listWrittenRoleFiles(code *goload.Universe, source model.Source) []string {
	if !slices.ContainsFunc(source.Requests, func(request model.Request) bool { return request.Cause == model.Delegated }) {
		return nil
	}
	var files []string
	hasRules := func(data []byte) bool {
		return bytes.Contains(data, []byte("rules")) || bytes.Contains(data, []byte("verbs"))
	}
	for _, file := range code.EmbeddedFiles(hasRules) {
		files = append(files, file.Name)
	}
	return files
}
