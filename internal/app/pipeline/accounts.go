package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

// ListAccountRoles returns what the service account name needs in each install that has it. A chart counts with its default values.
func (r *Result) ListAccountRoles(name string) ([]report.AccountRole, error) {
	roles, err := roleplan.Discover(r.Project, r.Config, nil)
	if err != nil {
		return nil, err
	}
	var found []report.AccountRole
	var names []string
	for _, account := range roles.Accounts(needs.ByProgram(r.Needs, r.Source.Programs), r.Source.Programs) {
		if names = append(names, account.Name); account.Name != name {
			continue
		}
		subject := model.Subject{Account: name, Install: account.Install}
		index := slices.IndexFunc(found, func(role report.AccountRole) bool { return role.Subject == subject })
		if index < 0 {
			index, found = len(found), append(found, report.AccountRole{Subject: subject})
		}
		found[index].Needs = append(found[index].Needs, account.Needs...)
	}
	if len(found) == 0 {
		slices.Sort(names)
		list := strings.Join(slices.Compact(names), ", ")
		return nil, fmt.Errorf("no program runs under the account %q; the accounts are [%s]", name, list)
	}
	return found, nil
}
