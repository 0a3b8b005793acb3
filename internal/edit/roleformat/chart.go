package roleformat

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/chartedit"
	"github.com/ownerrbac/ownerrbac/internal/edit/delta"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// MarkedGenerated is the reason for leaving alone a file that says so.
const MarkedGenerated = "the file says that it is generated"

// helmChart is a chart, in all its renderings.
type helmChart struct{ manifests }

func (helmChart) Read(s *install.Search) { s.ReadCharts() }

// Add makes as few additions as it can.
func (helmChart) Add(d *Draft, gaps rolematch.Gaps) error {
	if gaps = stillOpen(d, gaps); len(gaps) == 0 {
		return nil
	}
	renderings := gaps[0].Subject.Install.Variants
	wanted := chartedit.Wanted{Extend: d.Extend}
	for _, gap := range gaps {
		wanted.Roles, wanted.Resources = append(wanted.Roles, gap.Target.Role), append(wanted.Resources, resourceOf(gap))
	}
	wanted.Resources = slices.Compact(wanted.Resources)
	places, err := chartedit.Find(d.Current, renderings, d.Roles.Generator, wanted)
	if err != nil {
		return err
	}
	served := placement{}
	for _, same := range rolematch.GroupBy(gaps, func(gap *rolematch.Gap) string { return gap.Need.String() }) {
		usable := slices.DeleteFunc(slices.Clone(places), func(place *chartedit.Place) bool { return leaks(d, place, same) })
		served.assign(usable, same).Refuse("no place in the chart puts a rule into this role and into no other")
	}
	for place, group := range served {
		origin := d.Roles.OriginOf(group[0].Subject, place.Position.File)
		for _, gap := range group {
			gap.Role.Position = model.Position{File: place.Position.File, Line: place.Position.Line}
			gap.Regenerate = cmp.Or(origin.Command, gap.Regenerate)
		}
		if origin.MarkedGenerated {
			group.Refuse(MarkedGenerated)
			delete(served, place)
		}
	}
	return served.commit(d)
}

func resourceOf(gap *rolematch.Gap) string {
	resource, _, _ := strings.Cut(gap.Need.Resource, "/")
	return resource
}

// stillOpen fills the gaps that an earlier edit has closed, through a link or a subchart, and returns the others.
func stillOpen(d *Draft, gaps rolematch.Gaps) rolematch.Gaps {
	for _, gap := range gaps {
		if d.grantsAlready(gap.Target.Role, gap) {
			rolematch.Gaps{gap}.Fill(gap.Role.Position)
		}
	}
	return gaps.Where(func(gap *rolematch.Gap) bool { return !gap.Filled })
}

// leaks reports whether a rule at a place would also go to a role that is not the account's own.
func leaks(d *Draft, place *chartedit.Place, gaps rolematch.Gaps) bool {
	for role := range place.Reaches {
		if !slices.ContainsFunc(gaps, func(gap *rolematch.Gap) bool {
			return gap.Target.Role.Name == role.Name || d.Roles.BelongsTo(role, gap.Subject)
		}) {
			return true
		}
	}
	return false
}

// placement holds the gaps that each place is to close.
type placement map[*chartedit.Place]rolematch.Gaps

// assign serves the gaps of one need from the best places, and returns those that none reaches.
func (p placement) assign(places []*chartedit.Place, open rolematch.Gaps) rolematch.Gaps {
	resource := resourceOf(open[0])
	reached := func(place *chartedit.Place) rolematch.Gaps {
		return open.Where(func(gap *rolematch.Gap) bool { return place.Reaches[gap.Target.Role] })
	}
	// A rule that only some values call for stays under their condition. Any other stays out of
	// a role that does not need it, such as the ClusterRole of a rendering whose Role does.
	conditional := !slices.ContainsFunc(open, func(gap *rolematch.Gap) bool { return gap.Values == "" })
	spare := spareRoles(open)
	surplus := func(place *chartedit.Place) (roles int) {
		for role := range place.Reaches {
			if conditional || spare[role] {
				roles++
			}
		}
		return roles
	}
	for len(open) > 0 && len(places) > 0 {
		place := slices.MaxFunc(places, func(a, b *chartedit.Place) int {
			return cmp.Or(cmp.Compare(len(reached(a)), len(reached(b))), cmp.Compare(surplus(b), surplus(a)), chartedit.Compare(a, b, resource))
		})
		if len(reached(place)) == 0 {
			break
		}
		p[place] = append(p[place], reached(place)...)
		open = open.Where(func(gap *rolematch.Gap) bool { return !place.Reaches[gap.Target.Role] })
	}
	return open
}

// spareRoles returns the roles of the gaps' accounts that are to take no rule.
func spareRoles(gaps rolematch.Gaps) map[*install.Role]bool {
	spare := map[*install.Role]bool{}
	for _, gap := range gaps {
		for _, grant := range gap.Subject.Own {
			spare[grant.Role] = true
		}
	}
	for _, gap := range gaps {
		delete(spare, gap.Target.Role)
	}
	return spare
}

// commit keeps the edits only if every rendering then gains its rules and nothing else.
func (p placement) commit(d *Draft) error {
	rules, deltas := map[*chartedit.Place][]rbacv1.PolicyRule{}, map[*install.Role]delta.Delta{}
	for place, group := range p {
		rules[place] = group.Rules()
		for role := range place.Reaches {
			deltas[role] = deltas[role].Merge(getDelta(group))
		}
	}
	edits, err := chartedit.Edits(rules)
	if err == nil {
		err = d.commit(change{edits: edits, deltas: deltas})
	}
	if _, isShared := errors.AsType[*SharedRoleError](err); isShared {
		return err
	}
	for _, group := range p {
		if err != nil {
			group.Refuse("with the rule added, the chart does not render to the same roles and that rule")
		} else {
			group.Fill(group[0].Role.Position)
		}
	}
	return nil
}
