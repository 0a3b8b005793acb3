package rolematch

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/workload"
)

// Subject is a service account that a program runs under.
type Subject struct {
	*install.Account

	// Own are the grants whose roles may take a rule.
	Own []install.Grant
	// Named is set when the user named the roles.
	Named bool
	// Evidence says why the account is taken to be the program's.
	Evidence string

	program model.Program
	// invocations are the ways in which the account starts program. It is empty if no workload says so.
	invocations []model.Invocation
}

// attribution pairs programs with their subjects. What a project states comes first: the program that a workload
// runs, and the packages that a role is generated from. A program of which it states nothing is looked for by the
// grants that its writes need. Last come the copies of those accounts in other installs.
type attribution struct {
	*Roles

	// accounts leaves out those of the charts that the operator installs.
	accounts []*install.Account
	matcher  *workload.Matcher
	programs []model.Program
	needsOf  map[model.Program][]model.Need
	subjects map[model.Program][]*Subject
	// pairs holds the same subjects by their accounts.
	pairs map[pair]*Subject
	// assigned holds the accounts that are known to run some program.
	assigned map[*install.Account]bool
	// candidates holds, for a program with no subject, the accounts between which nothing decides.
	candidates map[model.Program][]*install.Account
	// invocations holds those of each container that seems to run a program, whatever else ties its account to that.
	invocations    map[pair][]model.Invocation
	accountsByName map[string][]*install.Account
	// sourceRoles caches the roles of a file before any patch.
	sourceRoles map[string][]*install.Role
}

type pair struct {
	program model.Program
	account *install.Account
}

func (r *Roles) attribute(needs []model.Need, programs []model.Program) *attribution {
	a := &attribution{
		Roles: r, programs: slices.Clone(programs), needsOf: map[model.Program][]model.Need{},
		subjects: map[model.Program][]*Subject{}, pairs: map[pair]*Subject{}, assigned: map[*install.Account]bool{},
		candidates: map[model.Program][]*install.Account{}, invocations: map[pair][]model.Invocation{},
		sourceRoles: map[string][]*install.Role{},
	}
	for _, need := range needs {
		a.programs = append(a.programs, namedPrograms(need)...)
	}
	a.programs = sortedPrograms(a.programs)
	if len(a.programs) == 0 {
		a.programs = []model.Program{{}}
	}
	for _, need := range needs {
		for _, program := range a.programsOf(need) {
			a.needsOf[program] = append(a.needsOf[program], need)
		}
	}
	a.accounts = r.withoutOperands(needs)
	a.matcher = workload.NewMatcher(r.Project, r.commands, a.allPrograms(), a.withNeeds())
	a.accountsByName = indexBy(a.accounts, func(account *install.Account) string { return account.Name })
	a.assignConfiguredWorkloads()
	guesses := a.byWorkload()
	a.byLayout()
	a.byGrants(guesses)
	a.addCopies()
	a.assignBySubcommand()
	if len(r.named) > 0 {
		a.byName()
	} else {
		a.byFallback()
	}
	for _, program := range a.matched() {
		for _, subject := range a.subjects[program] {
			subject.invocations = a.listInvocations(program, subject.Account)
		}
		a.dropPartialSubjects(program)
		a.chooseAmongRoles(program)
	}
	return a
}

// withoutOperands knows an operand's chart by the needs that its templates raise, wherever the operator's image puts it.
func (r *Roles) withoutOperands(all []model.Need) []*install.Account {
	templates := map[string]bool{}
	for _, need := range all {
		for _, evidence := range need.Evidence {
			if need.Purpose == needs.ManageRendered {
				templates[evidence.Site.File] = true
			}
		}
	}
	return without(r.accounts, func(account *install.Account) bool {
		return len(r.named) == 0 && slices.ContainsFunc(account.Install.Roles, func(role *install.Role) bool { return templates[role.Position.File] })
	})
}

func namedPrograms(need model.Need) []model.Program {
	var programs []model.Program
	for _, evidence := range need.Evidence {
		programs = append(programs, evidence.Programs...)
	}
	return sortedPrograms(programs)
}

func sortedPrograms(programs []model.Program) []model.Program {
	slices.SortFunc(programs, func(a, b model.Program) int { return cmp.Compare(a.Dir, b.Dir) })
	return slices.Compact(programs)
}

// programsOf returns the programs that have a need. One that names none is the whole project's.
func (a *attribution) programsOf(need model.Need) []model.Program {
	if programs := namedPrograms(need); len(programs) > 0 {
		return programs
	}
	if len(a.programs) == 1 {
		return a.programs
	}
	return []model.Program{{}}
}

// allPrograms adds the programs that the scan left out, so that none is given the workload of
// another. The nameless one stands for the main one where there is any, as a hybrid operator's charts do.
func (a *attribution) allPrograms() []model.Program {
	programs := without(a.programs, func(program model.Program) bool { return program.Dir == "" })
	files, _ := a.Project.Files() // Discovery has listed them before.
	for _, file := range files {
		if path.Base(file) == "main.go" {
			programs = append(programs, model.Program{Dir: path.Dir(file)})
		}
	}
	if len(programs) == 0 {
		return a.programs
	}
	return sortedPrograms(programs)
}

// withNeeds lists the programs that have needs.
func (a *attribution) withNeeds() []model.Program {
	return sortedPrograms(slices.Collect(maps.Keys(a.needsOf)))
}

// matched lists the programs that have a subject.
func (a *attribution) matched() []model.Program {
	programs := sortedPrograms(slices.Collect(maps.Keys(a.subjects)))
	return slices.DeleteFunc(programs, func(program model.Program) bool { return len(a.subjects[program]) == 0 })
}

func (a *attribution) unmatched() []model.Program {
	return slices.DeleteFunc(a.withNeeds(), func(program model.Program) bool { return len(a.subjects[program]) > 0 })
}

func (a *attribution) unassigned() []*install.Account {
	return without(a.accounts, func(account *install.Account) bool { return a.assigned[account] || len(a.ownGrants(account)) == 0 })
}

func (r *Roles) ownGrants(account *install.Account) []install.Grant {
	own := without(account.Grants, func(grant install.Grant) bool {
		return grant.Foreign || isAuxiliary(grant.Role, account) && !r.isStandard(grant) ||
			grant.Public && grant.Binding == nil || grant.Role.Builtin && isSystemRole(grant.Role.Name)
	})
	// A role of Kubernetes takes no rule, so it stands for an account only if there is no other.
	return prefer(own, func(grant install.Grant) bool { return !grant.Role.Builtin })
}

// isSystemRole reports whether the name of a built-in role is that of one with a narrow purpose, which is never an account's main role.
func isSystemRole(name string) bool {
	return strings.HasPrefix(name, "system:") || name == rbacrule.AuthenticationReader
}

// isStandard reports whether a role is the one that the layout names.
func (r *Roles) isStandard(grant install.Grant) bool {
	return slices.Contains(r.standard, grant.Role.Position.File) && !strings.Contains(grant.Role.Name, "election")
}

// assign makes an account a subject of a program. The nameless program shares the subjects of the main one.
func (a *attribution) assign(account *install.Account, program model.Program, evidence string) {
	a.assigned[account] = true
	if own := a.ownGrants(account); len(own) > 0 && a.subjectOf(program, account) == nil {
		a.add(program, &Subject{Account: account, Own: own, Evidence: evidence})
	}
	if program.Dir != "" && slices.Contains(a.matcher.Main(), program) && project.Inside(program.Dir, a.homeOf(model.Program{})) {
		a.assign(account, model.Program{}, evidence)
	}
}

func (a *attribution) add(program model.Program, subject *Subject) {
	subject.program = program
	a.subjects[program] = append(a.subjects[program], subject)
	a.pairs[pair{program, subject.Account}] = subject
}

func (a *attribution) subjectOf(program model.Program, account *install.Account) *Subject {
	return a.pairs[pair{program, account}]
}

// guess is an account for which nothing speaks but a placeholder for its workload's image.
type guess struct {
	workload.Match

	account *install.Account
}

// byWorkload follows the workloads that run a program to their accounts. It returns those that are only guesses.
func (a *attribution) byWorkload() (guesses []guess) {
	for _, account := range a.accounts {
		for _, pod := range account.Workloads {
			for _, match := range prefer(a.matcher.Matches(pod), func(match workload.Match) bool { return match.Sure }) {
				if match.MayBeOtherManager && a.isDeployedByInstall(match.Program, account.Install) {
					continue
				}
				invocations := a.matcher.ListInvocations(match.Program, match.Container)
				runs := strings.Join(append([]string{nameOf(match.Program)}, workload.ListSubcommandWords(invocations[0])...), " ")
				match.Evidence = fmt.Sprintf("the workload %s (%s) runs %s: %s", pod.Name, pod.Position, runs, match.Evidence)
				for _, holder := range append(a.meantFor(pod, account), account) {
					key := pair{match.Program, holder}
					a.invocations[key] = append(a.invocations[key], invocations...)
					if match.Sure || a.managesOwners(holder, match.Program) || slices.ContainsFunc(holder.Grants, a.isStandard) {
						a.assign(holder, match.Program, match.Evidence)
					} else {
						guesses = append(guesses, guess{match, holder})
					}
				}
			}
		}
	}
	return guesses
}

// isDeployedByInstall reports whether a workload of an install is known to run program.
// Another image of that install which also starts /manager then belongs to another project.
func (a *attribution) isDeployedByInstall(program model.Program, within *install.Install) bool {
	runsProgram := func(pod *install.Workload) bool {
		return slices.ContainsFunc(a.matcher.Matches(pod), func(match workload.Match) bool { return match.Sure && match.Program == program })
	}
	return slices.ContainsFunc(a.accounts, func(account *install.Account) bool {
		return account.Install == within && slices.ContainsFunc(account.Workloads, runsProgram)
	})
}

func nameOf(program model.Program) string {
	if program.Dir == "" || program.Dir == "." {
		return "the operator"
	}
	return program.Dir
}

// meantFor returns the accounts that are set up for a workload which has no role: an
// example often leaves it to the reader to name the account.
func (a *attribution) meantFor(pod *install.Workload, account *install.Account) []*install.Account {
	if len(account.Grants) > 0 {
		return nil
	}
	return where(a.accounts, func(idle *install.Account) bool {
		return idle.Install == account.Install && len(idle.Workloads) == 0 && isRelated(idle.Name, pod.Name)
	})
}

// managesOwners reports whether an account writes a custom resource that one of a program's needs is about.
func (a *attribution) managesOwners(account *install.Account, program model.Program) bool {
	return slices.ContainsFunc(a.needsOf[program], func(need model.Need) bool {
		return isCustom(need.Kind.Group) && accessTo(account.Rules(), resourceOf(need)) == writes
	})
}
