package roleformat

import (
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/delta"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// SharedRoleError means that an edit would grant permissions to a subject that was not reported to lack them.
type SharedRoleError struct {
	// Holder describes the first such subject.
	Holder      string
	Permissions []model.Permission
}

func (e *SharedRoleError) Error() string {
	return "others hold the role too (" + e.Holder + "), so the account needs one of its own"
}

// Affects reports whether the edit that closes gap would add one of the error's permissions.
func (e *SharedRoleError) Affects(gap *rolematch.Gap) bool {
	return slices.ContainsFunc(e.Permissions, func(permission model.Permission) bool { return includesPermission(gap.Need, permission) })
}

// includesPermission reports whether the rule for need grants permission.
func includesPermission(need model.Need, permission model.Permission) bool {
	return need.Resource == permission.FormatResource() &&
		len(delta.ListNotGranted([]rbacv1.PolicyRule{rbacrule.For(need)}, []model.Permission{permission})) == 0
}

// CheckHolders returns a [SharedRoleError] if the target role of gap has a holder that must not gain its permissions.
func (d *Draft) CheckHolders(gap *rolematch.Gap) error {
	return d.recipients.verifyHolders(gap.Target.Role, gap.Need.ListPermissions(), gap)
}

// recipients decides which subjects may gain a permission.
type recipients struct {
	gaps       rolematch.Gaps
	checked    []model.CheckedRole
	getHolders func() map[*install.Role][]install.Holder
	// gapsByPermission caches [recipients.listGaps], which every holder of every role queries.
	gapsByPermission map[model.Permission]rolematch.Gaps
}

func newRecipients(installs []*install.Install, gaps rolematch.Gaps, match *rolematch.Match) *recipients {
	listHolders := func() map[*install.Role][]install.Holder {
		holders := install.ListHolders(installs)
		for role, holder := range match.ListRuntimeHolders() {
			holders[role] = append(holders[role], holder)
		}
		return holders
	}
	return &recipients{gaps, match.Checked, sync.OnceValue(listHolders), map[model.Permission]rolematch.Gaps{}}
}

// listGaps returns the gaps whose rules would grant permission.
func (r *recipients) listGaps(permission model.Permission) rolematch.Gaps {
	gaps, isCached := r.gapsByPermission[permission]
	if !isCached {
		gaps = r.gaps.Where(func(gap *rolematch.Gap) bool { return includesPermission(gap.Need, permission) })
		r.gapsByPermission[permission] = gaps
	}
	return gaps
}

// verifyHolders returns a [SharedRoleError] unless every holder of role, but for the accounts of exempt, may gain added.
func (r *recipients) verifyHolders(role *install.Role, added []model.Permission, exempt ...*rolematch.Gap) error {
	if len(added) == 0 {
		return nil
	}
	for _, holder := range r.getHolders()[role] {
		if slices.ContainsFunc(exempt, func(gap *rolematch.Gap) bool { return isSameAccount(holder.Account, gap.Subject.Account) }) {
			continue
		}
		refused := slices.DeleteFunc(slices.Clone(added), func(permission model.Permission) bool { return r.mayGain(holder, permission) })
		if len(refused) > 0 {
			return &SharedRoleError{Holder: holder.Description, Permissions: refused}
		}
	}
	return nil
}

// mayGain reports whether holder has permission already, was reported to lack it, or is another rendering of an account that was.
func (r *recipients) mayGain(holder install.Holder, permission model.Permission) bool {
	account := holder.Account
	if account == nil {
		return false
	}
	gaps := r.listGaps(permission)
	if own := gaps.Where(func(gap *rolematch.Gap) bool { return isSameAccount(account, gap.Subject.Account) }); len(own) > 0 {
		// A gap can be writable in one rendering only: a read of Secrets is privileged in a ClusterRole, and not in a Role.
		return slices.ContainsFunc(own, func(gap *rolematch.Gap) bool { return gap.Need.Write })
	}
	// An account that binds the role of another install has no gap of its own: that install's gap stands for it.
	if holder.Grant.Foreign && r.isReportedMissing(account, permission) {
		return true
	}
	permission.Namespace = account.GetGrantNamespace(holder.Grant)
	if account.GetAuthorizer().Authorize(permission).Decision == rbacrule.Granted {
		return true
	}
	return !slices.ContainsFunc(gaps, func(gap *rolematch.Gap) bool { return gap.Subject.Install == account.Install }) &&
		slices.ContainsFunc(gaps, func(gap *rolematch.Gap) bool { return isRenderingOf(holder, gap) })
}

func (r *recipients) isReportedMissing(account *install.Account, permission model.Permission) bool {
	return slices.ContainsFunc(r.checked, func(role model.CheckedRole) bool {
		return role.Account == account.Name && slices.ContainsFunc(role.Rules, func(rule model.CheckedRule) bool {
			return rule.Verdict == model.Missing && includesPermission(rule.Need, permission)
		})
	})
}

func isSameAccount(a, b *install.Account) bool {
	return a != nil && a.Install == b.Install && a.Name == b.Name && a.Namespace == b.Namespace
}

// isRenderingOf reports whether holder is the account of gap in another install: both come from one binding that has
// a single subject, or their names differ only by a prefix, as an overlay or a release adds one.
func isRenderingOf(holder install.Holder, gap *rolematch.Gap) bool {
	mine, theirs := holder.Grant.Binding, gap.Target.Binding
	if theirs != nil && mine.Position == theirs.Position && len(mine.Subjects) == 1 {
		return true
	}
	a, b := "-"+holder.Account.Name, "-"+gap.Subject.Name
	return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
}
