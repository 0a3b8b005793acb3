package rolematch

import (
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// ListRuntimeHolders returns a holder for each role that a program both holds and names in a binding that it writes.
// The subjects of that binding are in no manifest. Only the subjects of gaps are examined.
func (m *Match) ListRuntimeHolders() map[*install.Role]install.Holder {
	holders := map[*install.Role]install.Holder{}
	for _, gap := range firstOfEach(m.Gaps, func(gap *Gap) *install.Account { return gap.Subject.Account }) {
		for _, bind := range m.listSubjectNeeds(gap.Subject) {
			if bind.Binding == nil || bind.Binding.Name == model.AnySubstring {
				continue
			}
			for _, grant := range gap.Subject.Grants {
				if grant.Role.Kind == bind.Kind.Kind && bind.Binding.Name.Matches(grant.Role.Name) {
					holders[grant.Role] = install.Holder{Description: "by the binding that is written at " + SiteOf(bind).String()}
				}
			}
		}
	}
	return holders
}
