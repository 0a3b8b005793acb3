package rolematch

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Account is a service account that a program runs under in one install.
type Account struct {
	Program model.Program
	Name    string
	// Namespace is empty if it is chosen at install time.
	Namespace string
	// Install is the folder or file that sets the account up.
	Install  string
	Position model.Position
	// Needs are those that this account must hold: workloads that share a program do not share its needs.
	Needs []model.Need
	// Rules are those that the manifests grant it, in any namespace.
	Rules []rbacv1.PolicyRule
}

// Accounts lists the service accounts of the programs, those of the default overlay first. For a
// chart they are those of its default values, in a release named [chart.DefaultRelease].
func (r *Roles) Accounts(needs []model.Need, programs []model.Program) []Account {
	a := r.attribute(needs, programs)
	var accounts []Account
	for _, found := range r.accounts {
		for _, program := range a.matched() {
			at := slices.IndexFunc(a.subjects[program], func(holder *Subject) bool { return holder.Account == found })
			alias := !slices.Contains(a.programs, program) && len(a.needsOf[program]) == 0
			if at >= 0 && !alias && found.Name != "" && found.Install.Values == "" {
				accounts = append(accounts, a.describeAccount(program, a.subjects[program][at]))
			}
		}
	}
	return accounts
}

func (a *attribution) describeAccount(program model.Program, holder *Subject) Account {
	account := Account{
		Program: program, Name: holder.Name, Namespace: holder.Namespace,
		Install: holder.Install.Name, Position: holder.Own[0].Binding.Position,
	}
	if len(holder.Workloads) > 0 {
		account.Position = holder.Workloads[0].Position
	}
	if account.Rules = holder.Rules(); account.Namespace == chart.DefaultNamespace {
		account.Namespace = ""
	}
	for _, need := range a.needsOf[program] {
		required, _ := a.listRequirements(program, need)
		index := slices.IndexFunc(required, func(r requirement) bool {
			// An add-on has the account of its base.
			return r.subject == holder || r.subject.Name == holder.Name && a.subjectOf(program, r.subject.Account) == nil
		})
		if index >= 0 {
			account.Needs = append(account.Needs, required[index].need)
		}
	}
	return account
}
