package rolematch

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

type checkedKey struct {
	program model.Program
	account *install.Account
	role    *install.Role
}

// listSubjects lists the roles of the programs that were scanned, whether or not anything is needed of them.
func (m *Match) listSubjects() {
	for _, program := range sortedPrograms(slices.Concat(m.programs, m.withNeeds())) {
		for _, subject := range m.subjects[program] {
			for _, grant := range subject.Own {
				m.record(program, subject, grant)
			}
		}
	}
}

func (m *Match) record(program model.Program, subject *Subject, grant install.Grant, rules ...model.CheckedRule) {
	key := checkedKey{program, subject.Account, grant.Role}
	at, listed := m.checkedAt[key]
	if !listed {
		role := grant.Role.Model()
		if grant.Role.Builtin {
			role.Position = grant.Binding.Position
		}
		at, m.checkedAt[key] = len(m.Checked), len(m.Checked)
		m.Checked = append(m.Checked, model.CheckedRole{
			Role: role, Program: program, Install: subject.getInstallName(), Values: subject.Install.Values,
			Account: subject.Name, Evidence: subject.Evidence,
		})
	}
	for _, rule := range rules {
		m.Checked[at].Rules = append(m.Checked[at].Rules, rule)
		m.Checked[at].Verdict = max(m.Checked[at].Verdict, rule.Verdict)
	}
}
