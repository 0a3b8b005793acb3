package rolematch

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// IsEmpty reports whether no manifest holds a role.
func (r *Roles) IsEmpty() bool {
	return !slices.ContainsFunc(r.found.Installs, func(found *install.Install) bool { return len(found.Roles) > 0 })
}

// IsNamespacedMode reports whether a gap's Role is one way to install what is otherwise a ClusterRole.
func (r *Roles) IsNamespacedMode(gap *Gap) bool {
	mine := gap.Subject.Install
	return slices.ContainsFunc(r.accounts, func(account *install.Account) bool {
		isVariant := mine.Values != "" && slices.Contains(mine.Variants, account.Install) && account.Name == gap.Subject.Name
		return account.Install != mine && slices.ContainsFunc(r.ownGrants(account), func(grant install.Grant) bool {
			sameRole := mine.Variants == nil && grant.Role.Position == gap.Role.Position
			return grant.ClusterWide && grant.Binding != nil && (isVariant || sameRole)
		})
	})
}

// BelongsTo reports whether a role is the own of an account with a subject's name, in any install.
func (r *Roles) BelongsTo(role *install.Role, subject *Subject) bool {
	isOwn := func(grant install.Grant) bool { return grant.Role == role && !grant.Public }
	return subject.Name != "" && slices.ContainsFunc(r.accounts, func(account *install.Account) bool {
		return account.Name == subject.Name && slices.ContainsFunc(r.ownGrants(account), isOwn)
	})
}

// OriginOf says what generates a file of a subject's. The role that controller-gen
// writes counts as an original, as does one that the user named.
func (r *Roles) OriginOf(subject *Subject, file string) script.Origin {
	if subject.Named || file == "" || slices.Contains(r.standard, file) {
		return script.Origin{}
	}
	if _, known := r.origins[file]; !known {
		r.origins[file] = r.commands.OriginOf(file)
	}
	return r.origins[file]
}
