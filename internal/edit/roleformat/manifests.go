package roleformat

import (
	"bytes"
	"cmp"
	"errors"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/delta"
	"github.com/ownerrbac/ownerrbac/internal/edit/ruleedit"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// manifests is YAML or JSON that is applied as it is written. The other formats embed it for what they share.
type manifests struct{}

func (manifests) Read(s *install.Search) { s.ReadManifests() }

// Add edits a role's own list or, if an overlay replaces that, the patch which does.
func (manifests) Add(d *Draft, gaps rolematch.Gaps) error {
	found, role := gaps[0].Subject.Install, gaps[0].Target.Role
	var reason string
	var sharedRole error
	for _, list := range append([]install.Source{role.Source}, patchedLists(d.Current, found)...) {
		file := list.Position.File
		before, err := d.Current.ReadFile(file)
		if err != nil {
			return err
		}
		at := ruleedit.Target{Document: list.Document, Path: list.Path, ControllerGen: d.Roles.Generator, Extend: d.Extend}
		after, err := ruleedit.Add(file, before, at, gaps.Rules())
		failure, isInput := errors.AsType[*model.InputError](err)
		if isInput && (errors.Is(err, ruleedit.ErrUnsafe) || file != role.Position.File) {
			reason = cmp.Or(reason, "the role "+failure.Cause.Error())
			continue
		} else if err != nil {
			return err
		}
		// An edit for another overlay of the same list was proved in this one too.
		if !bytes.Equal(before, after) || !d.grantsAlready(role, gaps...) {
			edits := []model.Edit{{Path: file, Before: before, After: after}}
			err = d.commit(change{edits: edits, deltas: map[*install.Role]delta.Delta{role: getDelta(gaps)}})
		}
		if err == nil {
			gaps.Fill(list.Position)
			return nil
		}
		if _, isShared := errors.AsType[*SharedRoleError](err); isShared {
			sharedRole = err
		}
		reason = cmp.Or(reason, "an overlay's patches would undo or displace the rule: "+err.Error())
	}
	gaps.Refuse(reason)
	return sharedRole
}

func (manifests) Paste(role *install.Role, rules []rbacv1.PolicyRule) string {
	return ruleedit.Format(rules, ruleedit.Style{Indent: role.Indent})
}

func (manifests) ProposeRole(d *Draft, gap *rolematch.Gap, rules []rbacv1.PolicyRule) Proposal {
	return newBoundRole(gap, rules, nil).proposeBeside(d, gap)
}
