package rolematch

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// SiteOf returns the first place in the code that has a need.
func SiteOf(need model.Need) model.Position {
	if len(need.Evidence) == 0 {
		return model.Position{}
	}
	return need.Evidence[0].Site
}

// holds reports whether the account is granted a need. For a need of the whole role, it suffices that no site is denied.
func holds(account *install.Account, need model.Need) bool {
	if !needs.IsRequested(need) {
		return len(rbacrule.Missing(account.Rules(), need)) == 0
	}
	return !slices.ContainsFunc(needs.SplitExact(need), func(exact model.Need) bool {
		return account.GetAuthorizer().AuthorizeNeed(exact).Decision == rbacrule.Denied
	})
}

// reportAmbiguity lists the candidates for a need, unless it is granted whichever is meant.
func (m *Match) reportAmbiguity(need model.Need, candidates []*Subject) {
	if !slices.ContainsFunc(candidates, func(subject *Subject) bool { return !holds(subject.Account, need) }) {
		return
	}
	var roles []describedRole
	for _, subject := range candidates {
		roles = append(roles, describeRoles(subject, subject.Own)...)
	}
	m.reportRivals(need, roles)
}

// describedRole is a role's name and place, and the values of the first rendering that has it.
type describedRole struct{ name, values string }

func describeRoles(subject *Subject, grants []install.Grant) []describedRole {
	var roles []describedRole
	for _, grant := range grants {
		roles = append(roles, describedRole{fmt.Sprintf("%s (%s)", grant.Role.Name, grant.Role.Position), subject.Install.Values})
	}
	return roles
}

func (m *Match) reportRivals(need model.Need, roles []describedRole) {
	var names []string
	for _, role := range firstOfEach(roles, func(role describedRole) string { return role.name }) {
		names = append(names, role.name+model.With(role.values))
	}
	m.Findings = model.AppendFindings(m.Findings, model.Finding{
		Code: codes.AmbiguousRole, Severity: need.Severity, Position: SiteOf(need), Paste: rbacrule.YAML(need),
		Message: fmt.Sprintf("%s is needed by one of these roles, and nothing tells which: %s", need, strings.Join(names, ", ")),
		Fix:     `Name the role with --role FILE or --role FILE#NAME, or under "roles" in .ownerrbac.yaml.`,
	})
}

func (m *Match) reportRoleless(need model.Need, programs []model.Program) {
	var dirs []string
	for _, program := range programs {
		dirs = append(dirs, cmp.Or(program.Dir, "the project"))
	}
	m.Findings = model.AppendFindings(m.Findings, model.Finding{
		Code: codes.ProgramWithoutRole, Severity: min(need.Severity, model.Warning), Position: SiteOf(need), Paste: rbacrule.YAML(need),
		Message: fmt.Sprintf("%s is needed by %s, for which no role was found", need, strings.Join(dirs, " and ")),
		Fix:     `Whoever runs it needs the rule. If it has a role in this project, name that under "roles" in .ownerrbac.yaml.`,
	})
}

// checkUnread stops at a file that is evidently the role and cannot be used, and reports one that may be a copy.
func (m *Match) checkUnread(needs []model.Need) error {
	if len(needs) == 0 || len(m.named) > 0 {
		return nil
	}
	roles := m.Copies
	for _, file := range m.standard {
		if slices.ContainsFunc(m.accounts, func(account *install.Account) bool { return holdsFile(account, file) }) {
			continue
		}
		data, _ := m.Project.ReadFile(file) // Discovery has read it.
		objects, err := install.ParseManifest(file, data)
		if err == nil && len(objects.Roles) == 0 && (len(roles) == 0 || file == scaffoldRoles[0]) {
			return noRoleIn(config.Role{Path: file})
		}
	}
	for _, broken := range m.found.Broken {
		concerned := where(needs, func(need model.Need) bool {
			return isCustom(need.Kind.Group) && mentions(broken, need.Kind.Group) && mentions(broken, resourceOf(need).Resource)
		})
		beside := slices.ContainsFunc(roles, func(role model.Role) bool {
			return path.Dir(role.Position.File) == path.Dir(broken.Err.Position.File)
		})
		if len(roles) == 0 || len(concerned) > 0 && !broken.Chart && (beside || broken.HasWorkload()) {
			return broken.Err
		}
		if len(concerned) > 0 {
			m.reportBroken(broken, concerned)
		} else if (broken.Chart || mentions(broken, "verbs")) && !project.AnySide.Holds(broken.Err.Position.File) {
			m.reportUnreadRole(install.Unread{Position: broken.Err.Position, Cause: broken.Err.Cause.Error(), Text: broken.Text}, needs)
		}
	}
	return nil
}

func mentions(broken install.Broken, word string) bool {
	return bytes.Contains(broken.Text, []byte(word))
}

// reportBroken fails a check for a chart whose text does not so much as name a needed rule.
func (m *Match) reportBroken(broken install.Broken, needs []model.Need) {
	severity := model.Warning
	for _, need := range needs {
		if broken.Chart && !mentions(broken, need.Resource) {
			severity = max(severity, need.Severity)
		}
	}
	m.Findings = model.AppendFindings(m.Findings, model.Finding{
		Code: codes.UnreadableInstall, Severity: severity, Position: broken.Err.Position,
		Message: "this may be a copy of the role, and it was not checked: " + broken.Err.Cause.Error(),
		Fix:     `Repair it, or list it under "exclude" in .ownerrbac.yaml.`,
	})
}
