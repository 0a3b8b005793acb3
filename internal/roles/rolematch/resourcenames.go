package rolematch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// evaluateUncertainRule deals with a need that grants allow only through resourceNames, for a name that is chosen at run time,
// or through a rule that was read in part. Such a role is never widened.
func (m *Match) evaluateUncertainRule(subject *Subject, need model.Need, grants []install.Grant) outcome {
	authorizer := subject.NewAuthorizer(grants)
	result := authorizer.AuthorizeNeed(need)
	position := grants[0].Role.Position
	if result.RuleSetIndex < len(grants) {
		position = cmp.Or(grants[result.RuleSetIndex].Role.Position, position)
	}
	if result.Uncertainty&rbacrule.UncertainName == 0 {
		m.Findings = model.AppendFindings(m.Findings, codes.UnreadRole.At(position,
			"the role was checked only in part: some of its rules have values that are not constants",
			"See that it has what `ownerrbac rules` prints, or silence this."))
		return outcome{verdict: model.Undecided, reason: "a rule with a value that is not a constant may grant it"}
	}
	names := authorizer.ListResourceNames(need)
	reason := "resourceNames grant it for " + strings.Join(names, ", ")
	// An account changes only the objects that it can read.
	if readable := listReadableNames(subject.GetAuthorizer(), need); len(readable) > 0 && !slices.ContainsFunc(need.Verbs, isNotChange) {
		switch granted := where(readable, among(names)); len(granted) {
		case len(readable):
			return outcome{verdict: model.Granted, reason: reason + ", and the account can read no other"}
		case 0:
			return outcome{verdict: model.Missing, reason: reason + ", which the account cannot read"}
		}
	}
	m.reportGrantedByName(need, NewGrantedByNameFinding(need, names, position, subject.Install.Values))
	return outcome{verdict: model.Undecided, reason: reason + ", and the name in use is not known"}
}

// reportGrantedByName adds finding. For a need of the whole role, one finding stands for all copies and renderings of the role.
func (m *Match) reportGrantedByName(need model.Need, finding model.Finding) {
	i := slices.IndexFunc(m.Findings, func(other model.Finding) bool {
		return other.Code == codes.GrantedByName && other.Paste == finding.Paste && other.Severity == finding.Severity
	})
	if i < 0 || !needs.IsRequested(need) {
		m.Findings = model.AppendFindings(m.Findings, finding)
		return
	}
	first, step := &m.Findings[i], model.Step{Position: finding.Position, Note: "has resourceNames too"}
	if first.Position != finding.Position && !slices.Contains(first.Chain, step) {
		first.Chain = append(first.Chain, step)
	}
}

func isNotChange(verb string) bool { return verb != "update" && verb != "patch" && verb != "delete" }

// NewGrantedByNameFinding reports that the role at position grants need only for names. values are those of a chart.
func NewGrantedByNameFinding(need model.Need, names []string, position model.Position, values string) model.Finding {
	return model.Finding{
		Code: codes.GrantedByName, Severity: min(need.Severity, model.Warning), Position: position, Paste: rbacrule.YAML(need),
		Message: fmt.Sprintf("%s is granted only for the resourceNames %s%s", need, strings.Join(names, ", "), model.With(values)),
		Chain:   []model.Step{{Position: SiteOf(need), Note: "needs it, for a name that was not checked"}},
		Fix:     fmt.Sprintf("If the %s can have another name, add the lines below. Otherwise silence this.", cmp.Or(need.Kind.Kind, "object")),
	}
}

// listReadableNames returns the names of the objects of need's resource that the account can read, or nil if it can read any or none.
func listReadableNames(authorizer *rbacrule.Authorizer, need model.Need) []string {
	read := model.Need{Kind: need.Kind, Resource: resourceOf(need).Resource, Namespace: need.Namespace}
	read.Verbs = []string{"get", "list", "watch"}
	for _, permission := range read.ListPermissions() {
		permission.NameUnknown = false
		if authorizer.Authorize(permission).Decision != rbacrule.Denied {
			return nil
		}
	}
	return authorizer.ListResourceNames(read)
}

// hasNamedRule reports whether one of rules limits resource by resourceNames.
func hasNamedRule(rules []rbacv1.PolicyRule, resource schema.GroupResource) bool {
	return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
		return len(rule.ResourceNames) > 0 && slices.Contains(rule.APIGroups, resource.Group) &&
			slices.Contains(rule.Resources, resource.Resource)
	})
}

// evaluateAtTarget decides a need whose namespace is any in which target applies. It returns the verbs that are not granted.
func (m *Match) evaluateAtTarget(subject *Subject, target install.Grant, need model.Need) ([]string, outcome) {
	grants := where(subject.Grants, func(grant install.Grant) bool { return serves(subject.Account, grant, target) })
	for i := range grants {
		grants[i].ClusterWide = true
	}
	authorizer := subject.NewAuthorizer(grants)
	if denied := authorizer.ListVerbs(need, rbacrule.Denied); len(denied) > 0 {
		return denied, outcome{verdict: model.Missing}
	}
	if need.Verbs = authorizer.ListVerbs(need, rbacrule.Unknown); len(need.Verbs) == 0 {
		return nil, outcome{verdict: model.Granted}
	}
	return need.Verbs, m.evaluateUncertainRule(subject, need, grants)
}
