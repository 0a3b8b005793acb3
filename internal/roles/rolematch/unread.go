package rolematch

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// reportUnread names the places that may hold a program's role, and were not read.
func (m *Match) reportUnread(needs []model.Need) {
	for _, place := range m.found.Unread {
		isNamed := func(role config.Role) bool { return project.Inside(place.Position.File, role.Path) }
		if len(m.named) == 0 || slices.ContainsFunc(m.named, isNamed) {
			m.reportUnreadRole(place, needs)
		}
	}
}

// reportUnreadRole passes over a role that spells out its rules and has none for the operator's kinds.
// One that names all that is needed of it gets only a note.
func (m *Match) reportUnreadRole(place install.Unread, needs []model.Need) {
	has := func(word string) bool { return bytes.Contains(place.Text, []byte(word)) }
	concerned := prefer(needs, isForCustomKind)
	if has("verbs") || has("Verbs") || has("--verb") {
		concerned = where(concerned, func(need model.Need) bool { return hasRuleFor(place.Text, need) })
	}
	if len(concerned) == 0 {
		return
	}
	finding := codes.UnreadRole.At(place.Position, "a role here was not checked: "+place.Cause,
		"If the operator runs under it, see that it has what `ownerrbac rules` prints. "+
			`If not, list the file under "exclude" in .ownerrbac.yaml, or silence this.`)
	switch {
	case place.InPart:
		finding.Message = "the roles here were checked only in part: " + place.Cause
	case place.Text == nil:
		finding.Message = "this file may hold a role, and was not checked: " + place.Cause
	case !slices.ContainsFunc(concerned, func(need model.Need) bool { return need.Write && !has(need.Resource) }):
		finding.Severity = model.Note
	}
	m.Findings = model.AppendFindings(m.Findings, finding)
}

// hasRuleFor reports whether a text lists a need's resource or its custom group, other than as part of a longer name.
func hasRuleFor(text []byte, need model.Need) bool {
	words := regexp.QuoteMeta(resourceOf(need).Resource) + `(/\w+)?`
	if isForCustomKind(need) {
		words += "|" + regexp.QuoteMeta(need.Kind.Group)
	}
	return regexp.MustCompile(`(^|[^\w./-])(` + words + `)($|[^\w/:-])`).Match(text)
}
