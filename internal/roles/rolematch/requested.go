package rolematch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// outcome is how one subject stands with one verb of an exact need.
type outcome struct {
	verdict model.Verdict
	// reason explains the verdict. It is empty if the account has no related rule.
	reason string
	// isOptional lowers a missing permission to a warning.
	isOptional bool
	// fix is set for a missing permission that no added rule repairs.
	fix string
}

// addRequested records how a subject stands with a need of the whole role, and returns its gaps.
func (m *Match) addRequested(subject *Subject, need model.Need, record func(*Subject, install.Grant, model.Verdict, string)) (gaps Gaps) {
	var worst outcome
	for _, exact := range subject.listRequiredNeeds(need) {
		outcomes := map[string]outcome{}
		for _, verb := range exact.Verbs {
			single := exact
			single.Verbs = []string{verb}
			if outcomes[verb] = m.evaluateVerb(subject, single); outcomes[verb].verdict == model.Missing {
				outcomes[verb] = m.evaluateOmission(subject, single, outcomes[verb])
			}
		}
		for _, verbs := range GroupBy(exact.Verbs, func(verb string) outcome { return outcomes[verb] }) {
			result := outcomes[verbs[0]]
			if result.verdict > worst.verdict {
				worst = result
			}
			if result.verdict != model.Missing {
				continue
			}
			missing := exact
			missing.Verbs = verbs
			found, needsClusterRole := m.buildGaps(subject, missing, result)
			if needsClusterRole {
				m.ClusterGaps = mergeGaps(m.ClusterGaps, found)
				record(subject, found[0].Target, model.Missing, found[0].evidence)
			} else {
				gaps = mergeGaps(gaps, found)
			}
		}
	}
	if worst.verdict == model.Granted || worst.verdict == model.Undecided {
		targets, _ := m.requestedTargets(subject, need)
		record(subject, targets[0].Grant, worst.verdict, worst.reason)
	}
	return gaps
}

// listRequiredNeeds returns the exact needs that the subject must be authorized for, with each roleRef resolved in its install.
func (s *Subject) listRequiredNeeds(need model.Need) (required []model.Need) {
	for _, exact := range needs.SplitExact(need) {
		switch {
		case exact.RulesUnknown && s.GetAuthorizer().AuthorizeNeed(exact).Decision == rbacrule.Denied:
			// The write is reported as an unresolved call.
		case exact.Binding != nil:
			required = append(required, s.resolveBinding(exact).Required...)
		default:
			required = append(required, exact)
		}
	}
	return required
}

func (s *Subject) resolveBinding(bind model.Need) needs.Resolution {
	candidates := s.Install.ResolveRoleReference(bind.Kind.Kind, bind.Binding.Name, bind.Namespace)
	return needs.ResolveBinding(bind, candidates, s.GetAuthorizer().Authorize)
}

func (m *Match) evaluateVerb(subject *Subject, need model.Need) outcome {
	result := subject.GetAuthorizer().AuthorizeNeed(need)
	switch {
	case result.Decision == rbacrule.Granted:
		return outcome{verdict: model.Granted}
	case result.Decision == rbacrule.Denied:
		return subject.explainDenial(need)
	case result.Uncertainty&rbacrule.UncertainNamespace != 0:
		evaluated := subject.evaluateUncertainNamespace(need, result)
		if evaluated.verdict == model.Missing || result.Uncertainty == rbacrule.UncertainNamespace {
			return evaluated
		}
	}
	return m.evaluateUncertainRule(subject, need, subject.Grants)
}

// explainDenial finds the rule that would grant a need with one verb, but for its namespace or its resourceNames.
func (s *Subject) explainDenial(need model.Need) outcome {
	denied := outcome{verdict: model.Missing}
	for _, grant := range where(s.Grants, func(grant install.Grant) bool { return grant.Ineffective }) {
		if len(rbacrule.Missing(grant.Role.Rules, need)) == 0 {
			denied.reason = fmt.Sprintf("the Role is in the namespace %s, and its RoleBinding in %s", grant.Role.Namespace, grant.Binding.Namespace)
			denied.fix = "Put the Role and its RoleBinding in the same namespace."
			return denied
		}
	}
	need.Alternatives = nil
	anyNamespace, anyName := need, need
	anyNamespace.Namespace, anyName.Names, anyName.Unnamed = model.Namespace{}, nil, false
	if result := s.GetAuthorizer().AuthorizeNeed(anyNamespace); result.Decision == rbacrule.Unknown && result.RuleSetIndex < len(s.Grants) {
		denied.reason = "the request is authorized " + need.Namespace.Describe() + ", and " + s.describeScope(s.Grants[result.RuleSetIndex])
	} else if result := s.GetAuthorizer().AuthorizeNeed(anyName); result.Decision == rbacrule.Unknown {
		denied.reason = "the rule is limited to the resourceNames " + strings.Join(result.Rule.ResourceNames, ", ")
	}
	return denied
}

func (s *Subject) describeScope(grant install.Grant) string {
	return fmt.Sprintf("%s applies only %s", grant.Role.Model(), s.GetGrantNamespace(grant).Describe())
}

var leases = schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}

// evaluateUncertainNamespace deals with a need that a RoleBinding grants if two namespaces, of which one is unknown, are equal.
func (s *Subject) evaluateUncertainNamespace(need model.Need, result rbacrule.Result) outcome {
	if result.RuleSetIndex >= len(s.Grants) {
		return outcome{verdict: model.Undecided, reason: "OLM grants it, but only in one namespace"}
	}
	grant := s.Grants[result.RuleSetIndex]
	if need.Namespace.Class == model.ConstantNamespace && s.GetGrantNamespace(grant).Class == model.OwnNamespace {
		return outcome{
			verdict: model.Missing, isOptional: true, reason: "unless the operator is installed in the namespace " + need.Namespace.Name,
			fix: "If the operator can be installed elsewhere, add a Role and a RoleBinding in that namespace. Otherwise silence this.",
		}
	}
	// The scaffold lets the Role for leader election manage ConfigMaps and events, which a cluster-wide operator needs elsewhere too.
	isClusterWideOperator := best(s.Own, breadth)[0].ClusterWide
	if isClusterWideOperator && need.Namespace.Class == model.UnknownNamespace && need.Purpose != needs.Elect && resourceOf(need) != leases {
		others := without(s.Grants, s.isElectionGrant)
		if s.NewAuthorizer(others).AuthorizeNeed(need).Decision == rbacrule.Denied {
			reason := "the role for leader election grants it, but only in the operator's own namespace"
			return outcome{verdict: model.Missing, reason: reason, isOptional: need.Purpose != needs.Cache}
		}
	}
	return outcome{verdict: model.Undecided, reason: s.describeScope(grant) + ", which may be that of the request"}
}

func (s *Subject) isElectionGrant(grant install.Grant) bool {
	return !grant.ClusterWide && isAuxiliary(grant.Role, s.Account) && accessTo(grant.Role.Rules, leases) > noAccess
}

// buildGaps returns a gap for each role that must take a missing need. needsClusterRole is set if the account has only Roles for it.
func (m *Match) buildGaps(subject *Subject, need model.Need, result outcome) (gaps Gaps, needsClusterRole bool) {
	if need.Purpose == needs.Delegate && need.Namespace.Class != model.AllNamespaces {
		need.Scope = model.Namespaced
	}
	fix := result.fix
	if len(need.Names) == 0 && !need.Unnamed && len(listReadableNames(subject.GetAuthorizer(), need)) > 0 {
		fix = "The account's other rules for this resource have resourceNames. " +
			"Add the verb to those, or in a rule of its own if any name can occur."
	}
	if len(need.Names) > 0 && !needs.KeepsNames(need) && !hasNamedRule(subject.Rules(), resourceOf(need)) {
		need.Names = nil
	}
	targets, needsClusterRole := m.requestedTargets(m.excludeUnrelatedRoles(subject, need), need)
	for _, target := range targets {
		gap := &Gap{Need: need, Role: target.Role.Model(), Values: subject.Install.Values, Subject: subject, Target: target.Grant}
		gap.evidence, gap.NewRole, gap.Fix = target.evidence, target.isNew, fix
		if gap.Need.Strong == needs.ReadsSecrets && !target.ClusterWide || m.isMarked(gap.Need) || result.fix != "" {
			gap.Need.Strong = ""
		}
		gap.Need.Write = gap.Need.Strong == "" && fix == ""
		if result.isOptional {
			makeOptional(&gap.Need, result.reason)
		} else {
			gap.Detail = cmp.Or(result.reason, subject.describeUncertainty(need))
		}
		gaps = append(gaps, gap)
	}
	return gaps, needsClusterRole
}

func makeOptional(need *model.Need, condition string) {
	need.Severity, need.Evidence = model.Warning, slices.Clone(need.Evidence)
	for index := range need.Evidence {
		need.Evidence[index].Condition, need.Evidence[index].Severity = condition, model.Warning
	}
}

// mergeGaps appends to gaps those of added that take another rule. Of the others, it adds the evidence.
func mergeGaps(gaps, added Gaps) Gaps {
	for _, gap := range added {
		i := slices.IndexFunc(gaps, func(other *Gap) bool {
			return other.Subject == gap.Subject && other.Target == gap.Target && other.Need.Purpose == gap.Need.Purpose &&
				other.Need.Resource == gap.Need.Resource && other.Need.Severity == gap.Need.Severity &&
				other.Need.Write == gap.Need.Write && other.Need.Strong == gap.Need.Strong && other.Need.String() == gap.Need.String()
		})
		if i < 0 {
			gaps = append(gaps, gap)
		} else {
			gaps[i].Need = needs.Narrow(gaps[i].Need, slices.Concat(gaps[i].Need.Evidence, gap.Need.Evidence))
		}
	}
	return gaps
}

// dropSubsumedGaps removes from each gap in one namespace the verbs that the same subject is to get across the cluster.
func dropSubsumedGaps(gaps Gaps) Gaps {
	type key struct {
		subject  *Subject
		resource string
	}
	getKey := func(gap *Gap) key { return key{gap.Subject, gap.Need.Resource} }
	clusterGaps := indexBy(gaps.Where(func(gap *Gap) bool { return gap.Target.ClusterWide && gap.Need.Write }), getKey)
	return without(gaps, func(gap *Gap) bool {
		if gap.Target.ClusterWide || !gap.Need.Namespace.IsConfined() {
			return false
		}
		wider := Gaps(clusterGaps[getKey(gap)]).Where(func(other *Gap) bool { return other.Need.Severity >= gap.Need.Severity })
		gap.Need.Verbs = rbacrule.Missing(wider.Rules(), gap.Need)
		return len(gap.Need.Verbs) == 0
	})
}

// isMarked reports whether the project's own +kubebuilder:rbac markers ask for a need, so that the copies of its role may follow.
func (r *Roles) isMarked(need model.Need) bool {
	if need.Strong == "" || need.Strong == needs.IsWildcard || r.Generator == nil {
		return false
	}
	need.Alternatives = nil
	return slices.ContainsFunc(r.Generator.Roles(), func(role controllergen.Role) bool {
		return role.Namespace == "" && len(rbacrule.Missing(controllergen.Grants(role.Markers), need)) == 0
	})
}

// reportProgramsWithoutRole says once for each program that its calls were not checked. Most are tools that run with their user's rights.
func (m *Match) reportProgramsWithoutRole(programs []model.Program) {
	for _, program := range programs {
		m.Findings = model.AppendFindings(m.Findings, model.Finding{
			Code: codes.ProgramWithoutRole, Severity: model.Note, Position: model.Position{File: program.Dir},
			Message: "no role was found for " + nameOf(program) + ", so its calls were not checked",
			Fix:     `If it has a role in this project, name that under "roles" in .ownerrbac.yaml.`,
		})
	}
}
