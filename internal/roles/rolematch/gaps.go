package rolematch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// Match is the comparison of some needs with what the roles grant.
type Match struct {
	*attribution

	// Gaps name only the verbs that are missing.
	Gaps Gaps
	// ClusterGaps are for cluster-scoped resources, in subjects that have no ClusterRole to take a rule.
	ClusterGaps Gaps
	// Roleless are the gaps of a project in which no role was found.
	Roleless []model.Gap
	Findings []model.Finding
	// Copies are the roles that take the programs' rules, each once.
	Copies []model.Role
	// Checked lists each role of each install, with what decided.
	Checked []model.CheckedRole

	// checkedAt holds the index of each entry of Checked.
	checkedAt map[checkedKey]int
	// baseUsages holds the needs of add-ons, with the account of the install that they add to.
	baseUsages []baseUsage
}

// Gap is a need that a subject lacks, with the grant whose role should take the rule.
type Gap struct {
	model.Gap

	Subject *Subject
	Target  install.Grant

	evidence string
}

// Match finds the gaps. Its errors are [model.InputError]s.
func (r *Roles) Match(needs []model.Need, programs []model.Program) (*Match, error) {
	m := &Match{attribution: r.attribute(needs, programs), checkedAt: map[checkedKey]int{}}
	m.Copies = m.copies()
	if err := m.checkUnread(needs); err != nil {
		return nil, err
	}
	m.reportUnread(needs)
	m.listSubjects()
	for _, need := range needs {
		m.addNeed(need)
	}
	m.Gaps = dropSubsumedGaps(m.Gaps)
	for _, gap := range slices.Concat(m.Gaps, m.ClusterGaps) {
		gap.Subjects = []model.Subject{{
			Account: gap.Subject.Name, Install: gap.Subject.getInstallName(), Values: gap.Values, RoleFile: gap.Role.Position.File,
		}}
	}
	return m, nil
}

func (m *Match) addNeed(need model.Need) {
	programs, placed := m.programsOf(need), false
	var gaps Gaps
	for _, program := range programs {
		gaps = append(gaps, m.addProgram(program, need)...)
		placed = placed || len(m.subjects[program])+len(m.candidates[program]) > 0
	}
	m.Gaps = append(m.Gaps, without(gaps, gaps.comesByAnotherInstall)...)
	switch {
	case placed:
	case len(m.Copies) == 0 && (len(m.candidates) == 0 || !needs.IsRequested(need)):
		m.Roleless = append(m.Roleless, model.Gap{Need: need, Paste: rbacrule.YAML(need)})
	case needs.IsRequested(need):
		m.reportProgramsWithoutRole(programs)
	case need.Write || need.Severity == model.Error:
		// A tool runs with its user's credentials, so what it only may need is not worth a word.
		m.reportRoleless(need, programs)
	}
}

// addProgram records how each of a program's subjects stands with a need, and returns the gaps that a role can close.
func (m *Match) addProgram(program model.Program, need model.Need) (gaps Gaps) {
	required, reasons := m.listRequirements(program, need)
	record := func(subject *Subject, grant install.Grant, verdict model.Verdict, evidence string) {
		m.record(program, subject, grant, model.CheckedRule{Need: need, Verdict: verdict, Evidence: evidence})
	}
	for _, requirement := range required {
		subject := requirement.subject
		if m.subjectOf(program, subject.Account) == nil {
			m.baseUsages = append(m.baseUsages, baseUsage{subject, need})
		}
		if needs.IsRequested(need) {
			gaps = append(gaps, m.protectDefaults(m.addRequested(subject, requirement.need, record), need)...)
			continue
		}
		targets, confined := m.targetsOrConfined(subject, need)
		for _, target := range targets {
			gap := &Gap{model.Gap{Need: need, Role: target.Role.Model(), Values: subject.Install.Values}, subject, target.Grant, target.evidence}
			var result outcome
			gap.Need.Verbs, result = m.evaluateAtTarget(subject, target.Grant, need)
			switch gap.evidence = strings.Trim(gap.evidence+"; "+result.reason, "; "); {
			case result.verdict != model.Missing:
				record(subject, target.Grant, result.verdict, cmp.Or(result.reason, target.evidence))
			case m.isOmittedByValues(subject, gap.Need):
				record(subject, target.Grant, model.NotNeeded, "the default values grant the rule, and these values switch it off")
			case confined:
				m.ClusterGaps = append(m.ClusterGaps, gap)
				record(subject, target.Grant, model.Missing, target.evidence)
			case target.rivals != nil:
				m.reportRivals(need, describeRoles(subject, target.rivals))
				for _, rival := range target.rivals {
					record(subject, rival, model.Undecided, "another of the account's roles allows the same write, and either may be installed alone")
				}
			default:
				gaps = append(gaps, gap)
			}
		}
	}
	shareTargets(gaps)
	for _, gap := range gaps {
		record(gap.Subject, gap.Target, model.Missing, gap.evidence)
	}
	var undecided []*Subject
	for _, account := range m.candidates[program] {
		undecided = append(undecided, &Subject{Account: account, Own: m.ownGrants(account), Evidence: "it is one of several accounts with rules for the program's owners"})
	}
	m.reportAmbiguity(need, undecided)
	for _, subject := range undecided {
		verdict := model.Undecided
		if holds(subject.Account, need) {
			verdict = model.Granted
		}
		record(subject, best(subject.Own, breadth)[0], verdict, "")
	}
	for _, subject := range m.subjects[program] {
		if reason := reasons[subject]; reason != "" {
			record(subject, best(subject.Own, breadth)[0], model.NotNeeded, reason)
		}
	}
	return gaps
}

// comesByAnotherInstall reports whether a gap closes with that of a role which its account binds from elsewhere.
func (g Gaps) comesByAnotherInstall(gap *Gap) bool {
	return slices.ContainsFunc(gap.Subject.Grants, func(grant install.Grant) bool {
		same := func(other *Gap) bool {
			return other.Target.Role == grant.Role && other.Need.String() == gap.Need.String()
		}
		return grant.Foreign && serves(gap.Subject.Account, grant, gap.Target) && slices.ContainsFunc(g, same)
	})
}

func (a *attribution) copies() []model.Role {
	var roles []model.Role
	for _, subject := range a.subjectsOf(a.matched()) {
		for _, grant := range subject.Own {
			if !grant.Role.Builtin {
				roles = append(roles, grant.Role.Model())
			}
		}
		if first := subject.Own[0]; len(roles) == 0 {
			// Only a built-in role is bound, so the binding stands for it.
			roles = append(roles, model.Role{Position: first.Binding.Position, Kind: first.Role.Kind, Name: first.Role.Name})
		}
	}
	return firstOfEach(roles, func(role model.Role) model.Position { return role.Position })
}

func (a *attribution) subjectsOf(programs []model.Program) []*Subject {
	var subjects []*Subject
	for _, program := range programs {
		subjects = append(subjects, a.subjects[program]...)
	}
	return subjects
}

// Subjects lists the subjects of the programs that have a need.
func (m *Match) Subjects(need model.Need) []*Subject { return m.subjectsOf(m.programsOf(need)) }
