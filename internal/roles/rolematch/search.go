package rolematch

import (
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/workload"
)

// byGrants gives each program that has no subject the account whose grants allow its writes or, failing that, a guess.
func (a *attribution) byGrants(guesses []guess) {
	matched, waiting := a.matched(), a.unmatched()
	free := without(a.unassigned(), func(account *install.Account) bool {
		return slices.ContainsFunc(matched, func(program model.Program) bool { return len(waiting) > 0 && a.copyEvidence(account, program) != "" })
	})
	for _, program := range waiting {
		fitting := where(free, func(account *install.Account) bool {
			fits := func(other model.Program) int { return relevance(account.Rules(), a.needsOf[other]) }
			switch {
			case a.assigned[account] || fits(program) == 0 || !a.mayBeOwn(account, program):
				return false
			case a.isNamedAfter(account, program):
				return true
			case isForUsers(account) || !slices.Contains(best(prefer(waiting, a.looksLikeOperator), fits), program):
				return false
			}
			return !a.isBesideOperator(program, matched) || a.seemsToRun(account, program)
		})
		if fitting = a.likeliest(fitting, program); !areCopies(fitting) {
			a.candidates[program] = fitting
			continue
		}
		for _, account := range fitting {
			a.assign(account, program, "no workload is known to run the program, and this account has the rules for its owners")
		}
	}
	for _, guess := range without(guesses, func(g guess) bool { return len(a.subjects[g.Program])+len(a.candidates[g.Program]) > 0 }) {
		a.assign(guess.account, guess.Program, guess.Evidence)
	}
}

// looksLikeOperator is false for a program that only sends requests, as a command-line tool does.
func (a *attribution) looksLikeOperator(program model.Program) bool {
	return slices.ContainsFunc(a.needsOf[program], func(need model.Need) bool {
		return need.Purpose != needs.Send && need.Purpose < needs.Delegate
	})
}

// isBesideOperator reports whether a program with a known role works with another's owners, or may. That other
// is then more likely a tool than the user of a stray role.
func (a *attribution) isBesideOperator(program model.Program, matched []model.Program) bool {
	owners := where(a.needsOf[program], isForCustomKind)
	return slices.ContainsFunc(a.subjectsOf(matched), func(known *Subject) bool {
		return len(owners) == 0 || slices.ContainsFunc(owners, func(need model.Need) bool { return accessTo(known.Rules(), resourceOf(need)) > noAccess })
	})
}

// seemsToRun reports whether an account has a workload with the project's image, or
// one that manages the owners of a program which may be the project's main one.
func (a *attribution) seemsToRun(account *install.Account, program model.Program) bool {
	mayBeMain := len(a.matcher.Main()) == 0 || slices.Contains(a.matcher.Main(), program)
	return slices.ContainsFunc(account.Workloads, a.matcher.IsOwn) || mayBeMain && len(account.Workloads) > 0 && a.managesOwners(account, program)
}

func (a *attribution) isNamedAfter(account *install.Account, program model.Program) bool {
	return a.matcher.Names(program, account.Name) || account.Name == "" && a.matcher.Names(program, account.Grants[0].Role.Name) ||
		slices.ContainsFunc(account.Workloads, func(pod *install.Workload) bool {
			return a.matcher.Names(program, pod.Name) || a.matcher.Starts(pod, program)
		})
}

// mayBeOwn is false for a stranger's workload that shares no more with a program than the use of built-in kinds.
func (a *attribution) mayBeOwn(account *install.Account, program model.Program) bool {
	return len(account.Workloads) == 0 || slices.ContainsFunc(a.needsOf[program], isForCustomKind) ||
		slices.ContainsFunc(account.Workloads, a.matcher.IsOwn) ||
		slices.ContainsFunc(account.Workloads, a.matcher.SharesMaker)
}

// isForUsers reports whether an account with no workload holds custom resources alone, as an editor's or a viewer's role does.
func isForUsers(account *install.Account) bool {
	for _, rule := range account.Rules() {
		if slices.ContainsFunc(rule.APIGroups, func(group string) bool { return !isCustom(group) }) {
			return false
		}
	}
	return len(account.Workloads) == 0 && slices.ContainsFunc(account.Grants, func(grant install.Grant) bool {
		return containsAny(grant.Role.Name, "edit", "view", "admin", "read", "user")
	})
}

// likeliest narrows accounts by what speaks for them besides their rules, the strongest sign first.
func (a *attribution) likeliest(accounts []*install.Account, program model.Program) []*install.Account {
	accounts = prefer(accounts, func(c *install.Account) bool { return slices.ContainsFunc(c.Workloads, a.matcher.IsOwn) })
	accounts = prefer(accounts, func(c *install.Account) bool { return len(a.programs) > 1 && a.isNamedAfter(c, program) })
	accounts = prefer(accounts, func(c *install.Account) bool { return len(c.Workloads) > 0 })
	return prefer(accounts, func(c *install.Account) bool { return c.Name != "" })
}

// areCopies reports whether accounts are one and the same in several installs. Roles that nothing binds never count as that.
func areCopies(accounts []*install.Account) bool {
	return len(accounts) < 2 || !slices.ContainsFunc(accounts[1:], func(other *install.Account) bool {
		sameImage := len(other.Workloads) > 0 && slices.EqualFunc(other.Workloads, accounts[0].Workloads, workload.SameImage)
		return !sameImage && !isRelated(other.Name, accounts[0].Name)
	})
}

// byFallback looks among the roles that are costly to find for those of the programs that are still without one.
func (a *attribution) byFallback() {
	waiting := slices.DeleteFunc(a.unmatched(), func(program model.Program) bool { return len(a.candidates[program]) > 0 })
	if len(waiting) == 0 {
		return
	}
	var installs []*install.Install
	for _, search := range a.found.Fallbacks {
		installs = append(installs, search()...)
	}
	matched := a.matched()
	for _, program := range waiting {
		var fitting, named []*install.Account
		for _, code := range installs {
			account := code.Accounts()[0]
			if relevance(account.Rules(), a.needsOf[program]) == 0 {
				continue
			}
			fitting = append(fitting, account)
			if a.matcher.EndsLike(program, strings.TrimSuffix(path.Base(code.Name), path.Ext(code.Name))+" "+code.Roles[0].Name) {
				named = append(named, account)
			}
		}
		if len(named) > 0 || a.isBesideOperator(program, matched) || len(waiting) > 1 {
			fitting = named
		}
		for _, account := range best(fitting, func(account *install.Account) int { return len(resourcesIn(account.Rules())) }) {
			a.assign(account, program, "no manifest holds the program's role, and this code builds the rules for its owners")
		}
	}
}
