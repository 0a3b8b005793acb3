package watches

import (
	"fmt"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/kube/served"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/watchscan"
)

// Unallowed returns a finding for each watched kind and each copy of the role that does not grant it,
// and the roles that it judged.
func (c Checker) Unallowed(p *project.Project, roles *roleplan.Roles, scan watchscan.Result) ([]model.Finding, []model.CheckedRole, error) {
	needs := c.listNeeds(scan.Watches)
	plan, err := roles.Plan(needs, scan.Programs, roleplan.Options{})
	if err != nil {
		return nil, nil, err
	}
	// With no copy of the role in the install, any may be the one that is used.
	inInstall := slices.ContainsFunc(plan.Roles, c.installs)
	allIgnored := sync.OnceValue(func() []controllergen.Ignored { return roles.Generator.Ignored(p, func(string) bool { return true }) })
	var findings []model.Finding
	var reported []model.Gap
	for _, gap := range append(plan.Gaps, plan.Confined...) {
		if gap.Role.Position.File == "" || inInstall && !c.installs(gap.Role) {
			continue
		}
		finding := forbidden(gap)
		if slices.Contains(plan.Generated, gap.Role) {
			switch marked, ignored := markersGrant(roles.Generator, gap.Need), ignoredMarker(allIgnored(), gap.Need); {
			case !marked && ignored.File != "":
				finding.Fix, finding.Paste = fmt.Sprintf("controller-gen does not read the marker at %s. Move it to file level, or widen paths= to its package, and run `make manifests`.", ignored), ""
			case !marked:
				finding.Fix, finding.Paste = "Add this marker, and run `make manifests`.", controllergen.MarkerFor(gap.Need)
			case c.awaitsGeneration(p, gap.Need):
				continue
			default:
				finding.Fix, finding.Paste = "Run `make manifests`: the markers grant it already.", ""
			}
		}
		findings, reported = append(findings, finding), append(reported, gap)
	}
	judged := slices.DeleteFunc(plan.Checked, func(checked model.CheckedRole) bool { return inInstall && !c.installs(checked.Role) })
	return findings, withVerdictsOf(reported, judged), nil
}

func (c Checker) installs(role model.Role) bool {
	return slices.ContainsFunc(slices.Concat(c.Named.Steps...), func(object yamldoc.Document) bool { return object.Position.File == role.Position.File })
}

// listNeeds gives one need a kind and program, whose first evidence is a certain watch if there is one.
func (c Checker) listNeeds(watches []watchscan.Watch) []model.Need {
	var needed []model.Need
	for _, watch := range watches {
		info := c.Catalog.Lookup(watch.Kind)
		// A built-in kind is always there, so its condition is a setting, which may come with its own role.
		if !watch.Certain && !watch.OnDemand && (info.BuiltIn || info.Own) {
			continue
		}
		need := model.Need{
			Purpose: needs.Watch, Kind: watch.Kind, Resource: info.Plural, Verbs: []string{"list", "watch"}, Unnamed: watch.Unnamed,
			Scope: info.Scope, DefaultPlural: info.DefaultPlural, Severity: model.Warning, Evidence: []model.Evidence{watch.Evidence},
		}
		if watch.Certain {
			need.Severity = model.Error
		}
		switch at := slices.IndexFunc(needed, func(other model.Need) bool {
			return other.Kind.GroupKind() == need.Kind.GroupKind() && other.Unnamed == need.Unnamed &&
				slices.Equal(other.Evidence[0].Programs, watch.Programs)
		}); {
		case at < 0:
			needed = append(needed, need)
		case needed[at].Severity < need.Severity:
			needed[at] = need
		}
	}
	return needed
}

func forbidden(gap model.Gap) model.Finding {
	need, evidence := gap.Need, gap.Need.Evidence[0]
	watched := "is watched"
	if need.Severity < model.Error {
		watched = "is watched under a condition"
	}
	if evidence.Reason != "" {
		watched = "is listed and watched for " + evidence.Reason
	}
	finding := model.Finding{
		Code: codes.WatchForbidden, Severity: need.Severity, Position: evidence.Site, Paste: gap.Paste,
		Message:      fmt.Sprintf("%s %s, but %s lacks %s", served.Name(need.Kind), watched, gap.Role, need),
		ClusterError: fmt.Sprintf("cannot %s resource %q in API group %q", need.Verbs[0], need.Resource, need.Kind.Group),
		Fix:          fmt.Sprintf("Grant it in %s.", gap.Role.Position.File),
		Chain:        append(slices.Clone(evidence.Chain), model.Step{Position: gap.Role.Position, Note: "the role"}),
	}
	if gap.Reason == roleplan.NeedsClusterRole {
		finding.Fix = gap.Reason
	}
	if need.DefaultPlural {
		finding.Severity = model.Warning
		finding.Fix += ` The plural is derived from the kind: if it is wrong, give it under "kinds" in .ownerrbac.yaml.`
	}
	return finding
}

func markersGrant(generator *controllergen.Project, need model.Need) bool {
	var granted []rbacv1.PolicyRule
	for _, role := range generator.Roles() {
		granted = append(granted, controllergen.Grants(role.Markers)...)
	}
	return len(rbacrule.Missing(granted, need)) == 0
}

func ignoredMarker(all []controllergen.Ignored, need model.Need) model.Position {
	for _, ignored := range all {
		if len(rbacrule.Missing(controllergen.Grants([]controllergen.Marker{ignored.Marker}), need)) == 0 {
			return ignored.Position
		}
	}
	return model.Position{}
}

// awaitsGeneration recognises a new API, which has neither its CRD nor its rules until `make deploy` generates both.
func (c Checker) awaitsGeneration(p *project.Project, need model.Need) bool {
	info := c.Catalog.Lookup(need.Kind)
	return info.Own && !info.Shipped || p.Exists(project.ScaffoldFile) && !p.Exists("config/crd/bases")
}
