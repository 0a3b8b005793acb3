package roleplan

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleformat"
	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// fill edits the roles that people keep, and then the copies that commands make of them.
func (p *planner) fill() error {
	var originals, copies rolematch.Gaps
	for _, gap := range p.Gaps {
		role := gap.Target.Role
		origin := p.OriginOf(gap.Subject, getEditedFile(gap))
		gap.Regenerate, gap.Paste = origin.Command, roleformat.Of(role).Paste(role, rolematch.Gaps{gap}.Rules())
		switch {
		case p.refuseTarget(gap, origin):
		case !gap.Need.Write || p.options.HidesGap(gap.Gap):
		case origin.Command != "":
			copies = append(copies, gap)
		default:
			originals = append(originals, gap)
		}
	}
	if err := p.add(originals); err != nil {
		return err
	}
	// A gap that is filled loses its reason.
	copies.Refuse("the file is generated, from a source that does not have the rule yet")
	if err := p.add(copies.Where(p.outlastsRegeneration)); err != nil {
		return err
	}
	p.proposeNewRoles()
	return nil
}

func getEditedFile(gap *rolematch.Gap) string {
	if gap.NewRole && gap.Target.Binding != nil {
		return gap.Target.Binding.Position.File
	}
	return gap.Target.Role.Position.File
}

// refuseTarget reports whether the target of gap must not be edited, and records the reason in gap.
func (p *planner) refuseTarget(gap *rolematch.Gap, origin script.Origin) bool {
	role := gap.Target.Role
	if gap.NewRole {
		return false
	}
	if role.Builtin {
		gap.Reason, gap.NewRole, gap.Role.Position = role.ReadOnly, true, gap.Target.Binding.Position
		return true
	}
	scope := gap.Subject.GetGrantNamespace(gap.Target)
	if gap.Subject.GetAuthorizer().MatchNamespace(scope, gap.Need.Namespace) == rbacrule.Denied && gap.Need.Namespace.IsConfined() {
		gap.Reason, gap.NewRole = "the rule belongs in a Role "+gap.Need.Namespace.Describe(), true
		gap.Target.Namespace = cmp.Or(gap.Need.Namespace.Name, gap.Subject.Namespace)
		return true
	}
	switch sharedRole := p.draft.CheckHolders(gap); {
	case sharedRole != nil:
		gap.Reason, gap.NewRole = sharedRole.Error(), true
	case origin.MarkedGenerated:
		gap.Reason = roleformat.MarkedGenerated
	case role.ReadOnly != "" && (!role.Forceable || !gap.Subject.Named):
		gap.Reason = role.ReadOnly
	case p.options.Refuse != nil:
		gap.Reason = p.options.Refuse(gap.Gap)
		return gap.Reason != ""
	default:
		return false
	}
	return true
}

// add edits role by role, then each source that has variants as a whole, since it may read the others' files.
// New roles come last, since the search for positions in a chart expects the roles that were discovered.
func (p *planner) add(gaps rolematch.Gaps) error {
	newRoles := gaps.Where(func(gap *rolematch.Gap) bool { return gap.NewRole })
	fixed := gaps.Where(func(gap *rolematch.Gap) bool { return !gap.NewRole && gap.Subject.Install.Variants == nil })
	varied := gaps.Where(func(gap *rolematch.Gap) bool { return !gap.NewRole && gap.Subject.Install.Variants != nil })
	for _, group := range slices.Concat(
		rolematch.GroupBy(fixed, func(gap *rolematch.Gap) *install.Role { return gap.Target.Role }),
		rolematch.GroupBy(varied, func(gap *rolematch.Gap) string { return gap.Subject.Install.Name }),
	) {
		if err := p.addToExistingRoles(group); err != nil {
			return err
		}
	}
	for _, group := range roleformat.GroupByNewRole(newRoles) {
		if _, err := p.draft.AddRole(group); err != nil {
			group.Refuse("the rule belongs in a new Role, which was not written: " + err.Error())
		}
	}
	return nil
}

// addToExistingRoles retries without the gaps whose permissions would reach another subject.
func (p *planner) addToExistingRoles(gaps rolematch.Gaps) error {
	for len(gaps) > 0 {
		err := roleformat.Of(gaps[0].Target.Role).Add(p.draft, gaps)
		sharedRole, isShared := errors.AsType[*roleformat.SharedRoleError](err)
		if !isShared {
			return err
		}
		refused := gaps.Where(func(gap *rolematch.Gap) bool { return !gap.Filled && sharedRole.Affects(gap) })
		if len(refused) == 0 {
			return err
		}
		for _, gap := range refused {
			gap.Reason, gap.NewRole = sharedRole.Error(), true
		}
		gaps = gaps.Where(func(gap *rolematch.Gap) bool { return !gap.Filled && !gap.NewRole })
	}
	return nil
}

// proposeNewRoles gives each open gap that needs a new role the manifests to paste: one role for all that an account may be granted.
func (p *planner) proposeNewRoles() {
	open := p.Gaps.Where(func(gap *rolematch.Gap) bool { return gap.NewRole && !gap.Filled })
	for _, group := range roleformat.GroupByNewRole(open) {
		writable := group.Where(func(gap *rolematch.Gap) bool { return gap.Need.Write && !p.options.HidesGap(gap.Gap) })
		propose := func(gap *rolematch.Gap, included rolematch.Gaps) string {
			return roleformat.Of(gap.Target.Role).ProposeRole(p.draft, group[0], included.Rules()).Paste
		}
		// The writable gaps of a group share one proposal for each role that they target.
		proposals := map[*install.Role]string{}
		for _, gap := range group {
			if gap.Regenerate != "" {
				// The new role belongs in the source of the generated file.
				gap.NewRole = false
				continue
			}
			if !slices.Contains(writable, gap) {
				gap.Paste = propose(gap, rolematch.Gaps{gap})
				continue
			}
			if proposals[gap.Target.Role] == "" {
				proposals[gap.Target.Role] = propose(gap, writable)
			}
			gap.Paste = proposals[gap.Target.Role]
		}
	}
}

// outlastsRegeneration reports whether some role that people keep grants a need, and none lacks it.
func (p *planner) outlastsRegeneration(copied *rolematch.Gap) bool {
	isKept := func(subject *rolematch.Subject, grant install.Grant) bool {
		return p.OriginOf(subject, grant.Role.Position.File) == script.Origin{}
	}
	return !slices.ContainsFunc(p.Gaps, func(gap *rolematch.Gap) bool {
		return gap.Need.Resource == copied.Need.Resource && gap.Need.Kind == copied.Need.Kind && !gap.Filled &&
			isKept(gap.Subject, gap.Target) && gap.Target.Role.ReadOnly != ""
	}) && slices.ContainsFunc(p.Subjects(copied.Need), func(subject *rolematch.Subject) bool {
		return slices.ContainsFunc(subject.Own, func(grant install.Grant) bool { return isKept(subject, grant) })
	})
}
