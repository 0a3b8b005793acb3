package rolematch

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// byName replaces the subjects by the roles that the user named. What discovery
// found still tells which of them goes with which program.
func (a *attribution) byName() {
	discovered := a.pairs
	a.subjects, a.pairs, a.candidates = map[model.Program][]*Subject{}, map[pair]*Subject{}, map[model.Program][]*install.Account{}
	runs := func(program model.Program, account *install.Account) bool {
		return discovered[pair{program, account}] != nil
	}
	for _, named := range a.named {
		holders := a.holdersOf(named)
		for _, program := range a.programsUnder(named, holders, runs) {
			own := best(holders, func(holder *Subject) int {
				return count(runs(program, holder.Account), !a.assigned[holder.Account] || runs(program, holder.Account))
			})
			for _, holder := range own {
				a.add(program, new(*holder))
			}
		}
	}
}

// holdersOf returns the accounts that hold a named role. Side roles count only if there is no other.
func (a *attribution) holdersOf(named config.Role) []*Subject {
	var all, main []*Subject
	evidence := "--role or .ownerrbac.yaml names " + named.Path
	for _, account := range a.accounts {
		grants := a.namedGrants(named, account)
		if len(grants) == 0 {
			continue
		}
		all = append(all, &Subject{Account: account, Own: grants, Named: true, Evidence: evidence})
		if grants = where(grants, among(a.ownGrants(account))); len(grants) > 0 {
			main = append(main, &Subject{Account: account, Own: grants, Named: true, Evidence: evidence})
		}
	}
	if len(main) > 0 {
		return main
	}
	return all
}

// programsUnder returns the programs that run under a named role: those that the
// user lists, else those that workloads show, else all that no other named role lists.
func (a *attribution) programsUnder(named config.Role, holders []*Subject, runs func(model.Program, *install.Account) bool) []model.Program {
	var programs []model.Program
	for _, dir := range named.Programs {
		programs = append(programs, model.Program{Dir: dir})
	}
	if len(programs) > 0 {
		return programs
	}
	all := sortedPrograms(slices.Concat(a.programs, a.withNeeds()))
	shown := where(all, func(program model.Program) bool {
		return slices.ContainsFunc(holders, func(holder *Subject) bool { return runs(program, holder.Account) })
	})
	if len(shown) > 0 && (len(a.named) > 1 || slices.ContainsFunc(shown, func(program model.Program) bool { return len(a.needsOf[program]) > 0 })) {
		return shown
	}
	if len(a.withNeeds()) == 1 {
		return all
	}
	return slices.DeleteFunc(all, func(program model.Program) bool {
		return slices.ContainsFunc(a.named, func(other config.Role) bool { return slices.Contains(other.Programs, program.Dir) })
	})
}
