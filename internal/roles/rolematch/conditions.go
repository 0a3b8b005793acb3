package rolematch

import (
	"cmp"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

// noWorkload explains a missing permission whose condition no manifest decides.
const noWorkload = `no workload says how the program is started: state its arguments under "workloads" in .ownerrbac.yaml`

// evaluateCondition returns the highest outcome of condition in the subject's containers, and the atoms that explain it.
func (s *Subject) evaluateCondition(condition model.Condition) (model.Outcome, model.Condition) {
	if len(s.invocations) == 0 {
		// Only a workload can show that a flag is left off.
		return max(condition.Evaluate(model.Invocation{}), model.Optional), condition.SelectDecisive(model.Invocation{})
	}
	invocation := best(s.invocations, func(invocation model.Invocation) int { return int(condition.Evaluate(invocation)) })[0]
	return condition.Evaluate(invocation), condition.SelectDecisive(invocation)
}

// evaluateNeed returns the highest outcome among the sites of need in the subject's program.
func (s *Subject) evaluateNeed(need model.Need) (highest model.Outcome, decisive model.Condition) {
	if len(need.Evidence) == 0 {
		return model.Enabled, decisive
	}
	for _, evidence := range need.Evidence {
		if len(evidence.Programs) > 0 && !slices.Contains(evidence.Programs, s.program) {
			continue
		}
		if outcome, atoms := s.evaluateCondition(evidence.When); outcome >= highest {
			highest, decisive = outcome, atoms
		}
	}
	return highest, decisive
}

// specializeNeed returns need with the sites that the subject must be granted, each with the severity of its outcome.
// If there is none, it returns the reason.
func (s *Subject) specializeNeed(need model.Need) (specialized model.Need, reason string) {
	highest, decisive := s.evaluateNeed(need)
	switch {
	case highest == model.Unreachable:
		return need, "it does not reach " + SiteOf(need).String() + ", which is " + decisive.Describe()
	case highest == model.Disabled && need.Purpose == needs.Watch && s.Install.Variants == nil:
		// preflight checks a chart with the user's values, which may switch the watch on.
		return need, describeDisabled(decisive)
	case !needs.IsRequested(need):
		// What owner references need is cheap to grant, and a user can switch its code on.
		return need, ""
	}
	var sites []model.Evidence
	for _, evidence := range need.Evidence {
		outcome, atoms := s.evaluateCondition(evidence.When)
		if outcome == model.Disabled {
			evidence.Exact = selectAllowedVerbs(evidence.Exact)
		}
		if outcome == model.Unreachable || outcome == model.Disabled && evidence.Exact == nil {
			continue
		}
		switch evidence.When = atoms; outcome {
		case model.Enabled:
			evidence.When = model.Always()
		case model.Indeterminate:
			evidence.When, evidence.Reason = model.DependsOn(model.UnknownSource), evidence.Reason+" "+atoms.Describe()
		default:
			evidence.Condition = cmp.Or(evidence.Condition, atoms.Describe())
		}
		if evidence.Severity = model.Error; evidence.Condition != "" {
			evidence.Severity = model.Warning
		}
		sites = append(sites, evidence)
	}
	if len(sites) == 0 {
		return need, describeDisabled(decisive)
	}
	return needs.Narrow(need, sites), ""
}

func describeDisabled(condition model.Condition) string {
	return "it is off in this install: the code is " + condition.Describe()
}

// selectAllowedVerbs returns exact with the verbs that the user asks for with allow, or nil if there is none.
func selectAllowedVerbs(exact *model.Need) *model.Need {
	if exact == nil {
		return nil
	}
	allowed := *exact
	allowed.Verbs = where(exact.Verbs, func(verb string) bool { return needs.IsAllowed(*exact, verb, exact.Allowed) })
	if len(allowed.Verbs) == 0 {
		return nil
	}
	return &allowed
}

// isCertain reports whether a specialized need has a site that its subject is known to run.
func isCertain(need model.Need) bool {
	return slices.ContainsFunc(need.Evidence, func(evidence model.Evidence) bool {
		return evidence.When.IsAlways() && evidence.Severity == model.Error
	})
}

// describeUncertainty says why it is not known whether the subject sends the requests of a specialized need, or returns "".
func (s *Subject) describeUncertainty(need model.Need) string {
	isSetting := func(atom model.Atom) bool {
		return atom.Source != model.DiscoverySource && atom.Source != model.RefusalSource
	}
	switch {
	case isCertain(need) || !slices.ContainsFunc(need.Evidence[0].When.ListAtoms(), isSetting):
	case len(s.invocations) == 0:
		return noWorkload
	case need.Severity == model.Error:
		return "the manifests do not decide whether the code runs"
	}
	return ""
}

// listReachableNeeds returns those of all that at least one of subjects can reach, with any flags.
func listReachableNeeds(all []model.Need, subjects ...*Subject) []model.Need {
	return where(all, func(need model.Need) bool {
		return slices.ContainsFunc(subjects, func(subject *Subject) bool {
			outcome, _ := subject.evaluateNeed(need)
			return outcome > model.Unreachable
		})
	})
}
