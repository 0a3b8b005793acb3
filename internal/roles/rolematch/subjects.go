package rolematch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/workload"
)

// assignConfiguredWorkloads assigns the accounts that the configuration states.
func (a *attribution) assignConfiguredWorkloads() {
	for _, configured := range a.workloads {
		programs := []model.Program{{Dir: configured.Program}}
		if configured.Program == "" {
			programs = prefer(a.programs, among(a.matcher.Main()))
		}
		for _, account := range listConfiguredAccounts(a.accounts, configured) {
			for _, program := range programs {
				key := pair{program, account}
				a.invocations[key] = append(a.invocations[key], configured.BuildInvocation())
				a.assign(account, program, fmt.Sprintf("%s says that it runs %s", configured.Position, nameOf(program)))
			}
		}
	}
}

// listConfiguredAccounts returns the accounts that configured names, with or without the prefix that an overlay or a release adds.
func listConfiguredAccounts(accounts []*install.Account, configured config.Workload) (named []*install.Account) {
	for _, siblings := range GroupBy(accounts, func(account *install.Account) *install.Install { return account.Install }) {
		siblings = where(siblings, func(account *install.Account) bool {
			return strings.HasSuffix("-"+account.Name, "-"+configured.Account)
		})
		named = append(named, best(siblings, func(account *install.Account) int { return -len(account.Name) })...)
	}
	return named
}

// assignBySubcommand assigns the accounts under which an install runs the image of a subject with another subcommand.
func (a *attribution) assignBySubcommand() {
	unassigned := a.unassigned()
	for _, subject := range a.subjectsOf(a.matched()) {
		for _, other := range unassigned {
			if other.Install != subject.Install || !slices.EqualFunc(other.Workloads, subject.Workloads, workload.SameImage) {
				continue
			}
			words := a.formatSubcommand(subject.program, other)
			if words != "" && a.formatSubcommand(subject.program, subject.Account) != "" {
				a.assign(other, subject.program, "it runs the same image as "+subject.Name+", with the subcommand "+words)
			}
		}
	}
}

func (a *attribution) formatSubcommand(program model.Program, account *install.Account) string {
	if invocations := a.listInvocations(program, account); len(invocations) > 0 {
		return strings.Join(workload.ListSubcommandWords(invocations[0]), " ")
	}
	return ""
}

// listInvocations returns how account starts program. If no container is known to, it takes each one that may.
func (a *attribution) listInvocations(program model.Program, account *install.Account) (invocations []model.Invocation) {
	if known := a.invocations[pair{program, account}]; len(known) > 0 {
		return known
	}
	for _, pod := range prefer(account.Workloads, a.matcher.IsOwn) {
		for _, container := range prefer(pod.Containers, a.matcher.IsOwnContainer) {
			invocations = append(invocations, a.matcher.ListInvocations(program, container)...)
		}
	}
	return invocations
}

// dropPartialSubjects removes the subjects that have only a side role of an account whose main role is elsewhere:
// an optional grant in a directory of its own, or a chart whose values leave the main role to the user.
func (a *attribution) dropPartialSubjects(program model.Program) {
	subjects := a.subjects[program]
	complete := where(subjects, func(subject *Subject) bool { return subject.Install.Values == "" && shipsWorkload(subject.Account) })
	a.subjects[program] = without(subjects, func(subject *Subject) bool {
		isPartial := !subject.Named && !slices.ContainsFunc(subject.Own, a.isStandard) &&
			slices.ContainsFunc(complete, func(other *Subject) bool { return lacksMainRole(subject, other) })
		if isPartial {
			delete(a.pairs, pair{program, subject.Account})
		}
		return isPartial
	})
}

func lacksMainRole(subject, other *Subject) bool {
	isRendering := subject.Install.Values != "" && other.Install.Name == subject.Install.Name
	if subject.Name != other.Name || !isRendering && (shipsWorkload(subject.Account) || subject.Install.Variants != nil) {
		return false
	}
	main := best(other.Own, breadth)[0].Role
	return !slices.ContainsFunc(subject.Grants, func(grant install.Grant) bool {
		return isRelated(grant.Role.Name, main.Name) || grant.Role.StandsInFor(main) || isRendering && !hasRole(other, grant.Role)
	})
}

// chooseAmongRoles keeps, of the roles in one file that no workload leads to, the one that fits the program's needs best.
// If several fit equally, they become candidates.
func (a *attribution) chooseAmongRoles(program model.Program) {
	type source struct {
		install *install.Install
		file    string
	}
	programNeeds := a.needsOf[program]
	undeployed := where(a.subjects[program], func(subject *Subject) bool { return len(subject.invocations) == 0 })
	for _, group := range GroupBy(undeployed, func(s *Subject) source { return source{s.Install, s.Own[0].Role.Position.File} }) {
		chosen := best(group, func(subject *Subject) int { return relevance(subject.Rules(), programNeeds) })
		chosen = best(chosen, func(subject *Subject) int {
			return len(where(programNeeds, func(need model.Need) bool { return allowsWrite(subject.Rules(), need) }))
		})
		if len(programNeeds) > 0 && len(firstOfEach(chosen, func(subject *Subject) *install.Role { return subject.Own[0].Role })) > 1 {
			for _, subject := range chosen {
				a.candidates[program] = append(a.candidates[program], subject.Account)
			}
			chosen = nil
		}
		for _, subject := range without(group, among(chosen)) {
			a.subjects[program] = without(a.subjects[program], among([]*Subject{subject}))
			delete(a.pairs, pair{program, subject.Account})
		}
	}
}

// getInstallName returns the name of the subject's install. Plain manifests have none but the file of the role.
func (s *Subject) getInstallName() string {
	if s.Install.Loose {
		return cmp.Or(s.Own[0].Role.Position.File, s.Install.Name)
	}
	return s.Install.Name
}
