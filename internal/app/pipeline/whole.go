package pipeline

import (
	"fmt"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/checks/excess"
	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/formats/kustomize"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// reviewRoles adds what only a run for the whole role says of the roles and their markers.
func (r *Result) reviewRoles(match *rolematch.Match) {
	r.Findings = slices.Concat(r.Findings, excess.Drifts(match.Drifts()), r.ignoredMarkers())
	explanations := needs.ListExplanations(r.Source, r.Catalog)
	r.resolveEscalatedWrites(match, explanations)
	source := excess.Source{Open: slices.Clone(r.Source.Open), Kept: slices.Concat(r.Source.Kept, config.Grants(r.Config.Keep))}
	for _, finding := range r.Source.Findings {
		if finding.Code.Unread && finding.Severity > model.Note && !project.AnySide.Holds(finding.Position.File) || finding.Code == codes.OpenChartKind {
			source.Unread = "what was not read at " + finding.Position.String()
		}
		if finding.Code == codes.UnresolvedOwner {
			source.Open = append(source.Open, model.OpenRequest{Verbs: []string{"update"}, Subresource: "finalizers", Site: finding.Position})
		}
		if finding.Code == codes.UnresolvedDependent {
			source.Open = append(source.Open, model.OpenRequest{Verbs: []string{"delete"}, Site: finding.Position})
		}
	}
	if r.coverage.Packages != nil {
		source.Unread = "a package that was not named"
	}
	r.excess = excess.Find(match.ListRoleUsages(explanations), source)
}

// resolveEscalatedWrites counts as resolved each write of a role with unknown rules, if every account that sends it holds escalate.
func (r *Result) resolveEscalatedWrites(match *rolematch.Match, explanations []model.Need) {
	isEscalated := map[model.Position]bool{}
	for _, need := range explanations {
		if need.Purpose == needs.Delegate && slices.Equal(need.Verbs, []string{"escalate"}) {
			site := rolematch.SiteOf(need)
			soFar, seen := isEscalated[site]
			isEscalated[site] = (soFar || !seen) && match.IsGrantedToAll(need)
		}
	}
	resolvedSites := map[model.Position]bool{}
	r.Source.Open = slices.DeleteFunc(r.Source.Open, func(open model.OpenRequest) bool {
		isResolved := open.Cause == model.Delegated && isEscalated[open.Site]
		if isResolved {
			resolvedSites[open.Site] = true
		}
		return isResolved
	})
	for _, open := range r.Source.Open {
		delete(resolvedSites, open.Site)
	}
	isResolved := func(finding model.Finding) bool {
		return finding.Code == codes.UnresolvedCall && resolvedSites[finding.Position]
	}
	r.Findings, r.Source.Unresolved = slices.DeleteFunc(r.Findings, isResolved), slices.DeleteFunc(r.Source.Unresolved, isResolved)
	count := min(len(resolvedSites), r.Source.Calls.Unresolved)
	r.Source.Calls = r.Source.Calls.Plus(model.Calls{Resolved: count, Unresolved: -count})
}

// listUnusedFinalizerGrants returns the grants on a finalizers subresource that no blocking reference needs.
func (r *Result) listUnusedFinalizerGrants() []excess.Grant {
	match, err := r.Roles.Match(r.Needs, r.Source.Programs)
	if err != nil {
		return nil // The plan has failed with the same error.
	}
	return slices.DeleteFunc(excess.ListUnusedGrants(match.ListRoleUsages(nil), excess.Source{}), func(grant excess.Grant) bool {
		return !strings.HasSuffix(grant.Resource.Resource, "/finalizers") || !grant.IsResourceUnused()
	})
}

func (r *Result) ignoredMarkers() (findings []model.Finding) {
	if r.Roles.Generator == nil {
		return nil
	}
	for _, ignored := range r.Roles.Generator.Ignored(r.Project, func(file string) bool { return !project.AnySide.Holds(file) && !r.Config.Excludes(file) }) {
		finding := codes.IgnoredMarker.At(ignored.Position, "controller-gen ignores this marker, which is in a declaration or in its doc comment",
			"Move it to file level, with an empty line below it.")
		if ignored.OutsidePaths {
			finding.Message, finding.Fix = "controller-gen ignores this marker, whose package is outside its paths=", "Widen paths=, or move the marker."
		}
		findings = append(findings, finding)
	}
	return findings
}

// seedRole lays an empty role over a project whose generator has not written one yet, so that there is one to fill.
func (r *Result) seedRole() {
	generator := controllergen.Find(r.Project)
	if generator == nil || len(generator.Runs()) != 1 || generator.Runs()[0].Output == "" {
		return
	}
	run := generator.Runs()[0]
	before, _ := r.Project.ReadFile(run.Output) // A missing file is what is looked for.
	if documents, err := yamldoc.Parse(run.Output, before); err != nil || len(documents) > 0 || before == nil && r.Project.Exists(run.Output) {
		return
	}
	if before == nil && !r.awaitsRole(run.Output) {
		return
	}
	role := fmt.Sprintf("---\napiVersion: %s\nkind: ClusterRole\nmetadata:\n  name: %s\n", rbacv1.SchemeGroupVersion, roleName(run))
	r.seed = &model.Edit{Path: run.Output, Before: before, After: slices.Concat(before, []byte("\n"[:min(1, len(before))]+role))}
	r.bare, r.Project = r.Project, r.Project.With(*r.seed)
}

// awaitsRole is false for a project that keeps its roles elsewhere, and only has the scaffold's option left in its Makefile.
func (r *Result) awaitsRole(file string) bool {
	if beside, err := kustomize.Read(r.Project, path.Dir(file)); err == nil && slices.Contains(beside.Resources, file) {
		return true
	}
	roles, err := roleplan.Discover(r.Project, r.Config, nil)
	return err == nil && roles.IsEmpty()
}

// plantSeed has the edit of a seeded role start from what is on disk.
func (r *Result) plantSeed() {
	if r.seed == nil {
		return
	}
	r.Project = r.bare
	for i, edit := range r.Edits {
		if edit.Path == r.seed.Path {
			r.Edits[i].Before = r.seed.Before
		}
	}
}

func roleName(run controllergen.Run) string {
	if yamldoc.IsString(run.RoleName) {
		return run.RoleName
	}
	return yamldoc.Quote(run.RoleName)
}
