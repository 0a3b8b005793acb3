package roleplan

import (
	"fmt"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleformat"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// NeedsClusterRole is the reason of a confined gap.
const NeedsClusterRole = "The kind is cluster-scoped: add a ClusterRole and its binding."

// widen deals with the cluster-scoped resources that an account holds only Roles for.
// A ClusterRole widens the operator's reach, so it is written only on request.
func (p *planner) widen() (confined []model.Gap) {
	for _, group := range roleformat.GroupByNewRole(p.ClusterGaps) {
		paste := roleformat.Of(group[0].Target.Role).ProposeRole(p.draft, group[0], group.Rules()).Paste
		optional := p.IsNamespacedMode(group[0])
		writable := group.Where(func(gap *rolematch.Gap) bool {
			return gap.Need.Write && !p.options.HidesGap(gap.Gap) && !p.options.hides(p.clusterFinding(gap, paste, group[0]))
		})
		if p.options.ClusterRole && !optional && len(writable) > 0 {
			p.writeClusterRole(writable)
		}
		for _, gap := range group.Where(func(gap *rolematch.Gap) bool { return !gap.Filled }) {
			p.report(p.clusterFinding(gap, paste, group[0]))
			if role := (model.Role{Position: gap.Role.Position, Kind: "the Role"}); !optional {
				confined = append(confined, model.Gap{Need: gap.Need, Role: role, Paste: paste, Reason: NeedsClusterRole})
			}
		}
	}
	return confined
}

// clusterFinding reports a gap, of which first is the plainest rendering's in the same role.
func (p *planner) clusterFinding(gap *rolematch.Gap, paste string, first *rolematch.Gap) model.Finding {
	need, found := gap.Need, gap.Subject.Install
	finding := model.Finding{
		Code: codes.ClusterOwnerInRole, Severity: need.Severity, Position: gap.Role.Position, Paste: paste,
		Message: fmt.Sprintf("%s is cluster-scoped, so no Role can grant %s", need.Kind.Kind, need),
		Fix:     "Add a ClusterRole and its binding, which widens the operator's reach.",
		Chain:   []model.Step{{Position: rolematch.SiteOf(need), Note: "needs it"}},
	}
	if needs.IsRequested(need) {
		finding.Code, finding.Paste = codes.MissingPermission, ""
		finding.Message = fmt.Sprintf("the operator lacks %s, which is cluster-scoped, so no Role can grant it", need)
		if need.Scope != model.ClusterScoped {
			finding.Message = fmt.Sprintf("the operator lacks %s across the cluster, which no Role can grant", need)
		}
	}
	if need.Purpose == needs.BlockOwner {
		finding.ClusterError = "cannot set blockOwnerDeletion if an ownerReference refers to a resource " +
			"you can't set finalizers on"
	}
	optional := p.IsNamespacedMode(first)
	if optional || first.Values != "" {
		finding.Message += " in " + found.Name + model.With(found.Values)
	}
	if optional {
		finding.Severity = min(finding.Severity, model.Warning)
	} else if need.Write && !p.options.ClusterRole {
		finding.Fix += " --cluster-role writes them."
	}
	return finding
}

// writeClusterRole leaves the gaps open if no file can take the role. Their findings have the lines to paste.
func (p *planner) writeClusterRole(gaps rolematch.Gaps) {
	proposal, err := p.draft.AddRole(gaps)
	if err != nil {
		return
	}
	p.Gaps = append(p.Gaps, gaps...)
	if proposal.AssumedNamespace {
		p.report(codes.AssumedNamespace.At(gaps[0].Role.Position,
			`the manifests name no namespace, so the new ClusterRoleBinding looks for the service account in "default"`,
			"If the operator runs in another namespace, write that in the binding's subject."))
	}
}
