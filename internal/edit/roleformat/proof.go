package roleformat

import (
	"errors"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/delta"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// verifyRendering proves after = before + added - removed for every subject of one rendering. The existing bindings
// must not change, so it suffices to compare each role, and to check the holders of each role that gains a permission.
func (d *Draft) verifyRendering(r *rendering, after install.Objects, c change) error {
	keys := listRoleKeys(r.current.Roles)
	existing, added := splitNewObjects(after, keys)
	if !existing.SameButForRules(r.current) {
		return errors.New("other roles or bindings would change")
	}
	var declared delta.Delta
	for _, roleDelta := range c.deltas {
		declared = declared.Merge(roleDelta)
	}
	for i, key := range keys {
		if err := d.verifyRole(r.origins[key], r.current.Roles[i].Rules, existing.Roles[i].Rules, c, declared); err != nil {
			return err
		}
	}
	for role := range c.deltas {
		if d.renderings.getForRole(role) == r && r.findCurrentRole(role) == nil {
			return fmt.Errorf("%s is not in the result", role.Model())
		}
	}
	return d.verifyNewRole(r, added, c)
}

// verifyRole compares the rules of the role that origins stand for. declared is the union of the deltas of c.
func (d *Draft) verifyRole(origins []*install.Role, before, after []rbacv1.PolicyRule, c change, declared delta.Delta) error {
	actual := delta.Compute(before, after)
	if !actual.IsEmpty() {
		if err := declared.VerifyContains(actual); err != nil {
			return err
		}
	}
	for _, origin := range origins {
		if expected, isTarget := c.deltas[origin]; isTarget {
			if err := expected.Verify(before, after); err != nil {
				return err
			}
		}
	}
	for _, origin := range origins {
		if err := d.recipients.verifyHolders(origin, actual.Add); err != nil {
			return err
		}
	}
	return nil
}

// splitNewObjects separates the roles that are not among oldKeys, and their bindings, from the other objects.
func splitNewObjects(objects install.Objects, oldKeys []roleKey) (existing, added install.Objects) {
	isOld := map[roleKey]bool{}
	for _, key := range oldKeys {
		isOld[key] = true
	}
	for i, key := range listRoleKeys(objects.Roles) {
		// A second role of one name would replace the first in a cluster, so it must fail the comparison of existing roles.
		if isOld[key] || key.occurrence > 0 {
			existing.Roles = append(existing.Roles, objects.Roles[i])
		} else {
			added.Roles = append(added.Roles, objects.Roles[i])
		}
	}
	for _, binding := range objects.Bindings {
		if slices.ContainsFunc(added.Roles, func(role *install.Role) bool { return bindsRole(binding, role) }) {
			added.Bindings = append(added.Bindings, binding)
		} else {
			existing.Bindings = append(existing.Bindings, binding)
		}
	}
	return existing, added
}

func bindsRole(binding *install.Binding, role *install.Role) bool {
	return binding.RoleRef.Kind == role.Kind && binding.RoleRef.Name == role.Name &&
		(role.Kind == install.KindClusterRole || binding.Namespace == role.Namespace)
}

// verifyNewRole checks that added is at most one role, which grants the gaps of c to their account and nothing else.
func (d *Draft) verifyNewRole(r *rendering, added install.Objects, c change) error {
	gaps := c.newRoleGaps.Where(func(gap *rolematch.Gap) bool {
		return d.renderings.getForNewRole(gap.Subject.Install, c.edits[0].Path) == r
	})
	if len(added.Roles)+len(gaps) == 0 {
		return nil
	}
	if len(c.newRoleGaps) == 0 || len(added.Roles) != 1 || len(added.Bindings) != 1 || len(added.Bindings[0].Subjects) != 1 {
		return errors.New("the result would not have exactly the expected new role and binding")
	}
	role, binding := added.Roles[0], added.Bindings[0]
	if err := getDelta(c.newRoleGaps).Verify(nil, role.Rules); err != nil {
		return err
	}
	if len(gaps) == 0 && !hasSubjectNamed(r.current, binding.Subjects[0].Name) {
		return fmt.Errorf("the account %s would get the role too", binding.Subjects[0].Name)
	}
	for _, gap := range gaps {
		if err := verifyNewBinding(role, binding, gap); err != nil {
			return err
		}
	}
	return nil
}

func hasSubjectNamed(objects install.Objects, name string) bool {
	return slices.ContainsFunc(objects.Bindings, func(binding *install.Binding) bool {
		return slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool { return subject.Name == name })
	})
}

// verifyNewBinding checks that binding grants role to the account of gap, in the namespace of its target.
func verifyNewBinding(role *install.Role, binding *install.Binding, gap *rolematch.Gap) error {
	hasSameName := func(other *install.Role) bool {
		return other.Kind == role.Kind && other.Name == role.Name && other.Namespace == role.Namespace
	}
	switch {
	case slices.ContainsFunc(gap.Subject.Install.Roles, hasSameName):
		return fmt.Errorf("%s exists already", role.Model())
	case binding.Subjects[0].Name != gap.Subject.Name:
		return fmt.Errorf("it would be bound to the account %s, not %s", binding.Subjects[0].Name, gap.Subject.Name)
	case gap.Target.ClusterWide:
		return nil
	case !install.SameNamespace(binding.Namespace, gap.Target.Namespace):
		return fmt.Errorf("it would be in the namespace %s, not %s", binding.Namespace, gap.Target.Namespace)
	}
	return nil
}
