package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// coverage says in one line what was checked, and in another what was not.
func (p *page) coverage(c model.Coverage) {
	source := Count(len(c.Programs), "program") + someOf(c.Programs)
	if c.Packages != nil {
		source = "only " + strings.Join(c.Packages, " ") + ": " + source
	}
	// A chart's role counts once, under whatever values it was rendered.
	roles := map[model.Position]bool{}
	for _, checked := range c.Roles {
		roles[checked.Role.Position] = true
	}
	p.linef("%s", p.paint(faint, Escape(fmt.Sprintf("Checked %s, %s, %s and %s%s.", source, Count(c.Sites, c.SiteNoun+" site"),
		Count(len(roles), "role"), Count(len(c.Installs), "install"), someOf(c.Installs)))))
	counts := map[string]int{}
	for _, finding := range c.Unread {
		counts[finding.Code.ID]++
	}
	var unread []string
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		unread = append(unread, fmt.Sprint(counts[id], " ", id))
	}
	if unread != nil {
		p.linef("%s", p.paint(yellow, "Not everything was read: "+strings.Join(unread, ", ")+"."))
	}
}

func someOf(names []string) string {
	const most = 3
	switch {
	case len(names) == 0:
		return ""
	case len(names) > most:
		return fmt.Sprintf(" (%s and %d more)", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return " (" + strings.Join(names, ", ") + ")"
}

func (p *page) coverageInFull(c model.Coverage) {
	p.list("Programs", c.Programs)
	p.list("Installs", c.Installs)
	if len(c.Roles) > 0 {
		p.paragraph()
		p.linef("%s", p.paint(bold, "Roles:"))
	}
	for _, checked := range c.Roles {
		p.linef("  %s", Escape(fmt.Sprintf("%s: %s%s: %s", checked.Role.Position, checked.Role, model.With(checked.Values), checked.Verdict)))
		p.linef("    %s", Escape(fmt.Sprintf("in %s, for %s", checked.Install, holder(checked))))
		for _, rule := range checked.Rules {
			p.linef("    %s", Escape(strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", rule.Need, rule.Verdict, rule.Evidence), ": ")))
		}
	}
	p.list("Not read", convert(c.Unread, func(finding model.Finding) string {
		return strings.TrimSpace(finding.Position.String() + " [" + finding.Code.ID + "]")
	}))
}

// holder says whose a role is, and what tells that.
func holder(checked model.CheckedRole) string {
	text := cmp.Or(checked.Program.Dir, "the operator")
	if checked.Program.Dir == "." {
		text = "the program in the project's root"
	}
	if checked.Account != "" {
		text += " as " + checked.Account
	}
	return strings.TrimSuffix(text+": "+checked.Evidence, ": ")
}

func (p *page) list(title string, items []string) {
	if len(items) == 0 {
		return
	}
	p.paragraph()
	p.linef("%s", p.paint(bold, title+":"))
	for _, item := range items {
		p.linef("  %s", Escape(item))
	}
}

type jsonScope struct {
	Programs []string          `json:"programs"`
	Packages []string          `json:"packages,omitempty"`
	Sites    int               `json:"sites"`
	Installs []string          `json:"installs"`
	Roles    []jsonCheckedRole `json:"roles"`
	Unread   []jsonUnread      `json:"unread"`
}

type jsonCheckedRole struct {
	jsonRole
	Install  string            `json:"install"`
	Values   string            `json:"values,omitempty"`
	Program  string            `json:"program,omitempty"`
	Account  string            `json:"account,omitempty"`
	Evidence string            `json:"evidence,omitempty"`
	Verdict  string            `json:"verdict"`
	Rules    []jsonCheckedRule `json:"rules"`
}

type jsonCheckedRule struct {
	jsonPermission
	Verdict  string `json:"verdict"`
	Evidence string `json:"evidence,omitempty"`
}

type jsonUnread struct {
	Code     string         `json:"code"`
	Position model.Position `json:"position,omitzero"`
}

func toJSONScope(c *model.Coverage) *jsonScope {
	if c == nil {
		return nil
	}
	return &jsonScope{
		Programs: append([]string{}, c.Programs...), Packages: c.Packages, Sites: c.Sites, Installs: append([]string{}, c.Installs...),
		Roles:  convert(c.Roles, toJSONCheckedRole),
		Unread: convert(c.Unread, func(f model.Finding) jsonUnread { return jsonUnread{f.Code.ID, f.Position} }),
	}
}

func toJSONCheckedRole(checked model.CheckedRole) jsonCheckedRole {
	return jsonCheckedRole{
		jsonRole: toJSONRole(checked.Role), Install: checked.Install, Values: checked.Values, Program: checked.Program.Dir,
		Account: checked.Account, Evidence: checked.Evidence, Verdict: checked.Verdict.String(),
		Rules: convert(checked.Rules, func(rule model.CheckedRule) jsonCheckedRule {
			return jsonCheckedRule{toJSONPermission(rule.Need), rule.Verdict.String(), rule.Evidence}
		}),
	}
}
