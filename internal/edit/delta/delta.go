// Package delta states the effect of an edit as sets of permissions, and verifies rules against it.
package delta

import (
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Delta is a change of one role's permissions. Their namespaces are ignored: the role's bindings determine those.
// A wildcard is a permission of its own, so it can be removed only as a whole.
type Delta struct {
	Add, Remove []model.Permission
}

// ForNeeds returns the delta that adds the permissions of needs.
func ForNeeds(needs ...model.Need) Delta {
	var d Delta
	for _, need := range needs {
		d.Add = append(d.Add, need.ListPermissions()...)
	}
	return d
}

// Compute returns the permissions that only after grants, and those that only before grants.
func Compute(before, after []rbacv1.PolicyRule) Delta {
	return Delta{Add: subtractRules(after, before), Remove: subtractRules(before, after)}
}

// Merge returns the union of d and other.
func (d Delta) Merge(other Delta) Delta {
	return Delta{Add: slices.Concat(d.Add, other.Add), Remove: slices.Concat(d.Remove, other.Remove)}
}

// IsEmpty reports whether d changes nothing.
func (d Delta) IsEmpty() bool { return len(d.Add)+len(d.Remove) == 0 }

// Verify returns an error unless after = before + d.Add - d.Remove.
func (d Delta) Verify(before, after []rbacv1.PolicyRule) error {
	if err := d.VerifyContains(Compute(before, after)); err != nil {
		return err
	}
	if missing := ListNotGranted(after, d.Add); len(missing) > 0 {
		return fmt.Errorf("%s would not be added", missing[0])
	}
	authorizer := rbacrule.NewClusterAuthorizer(after)
	for _, permission := range d.Remove {
		if authorizer.Authorize(permission).Decision == rbacrule.Granted {
			return fmt.Errorf("%s would not be removed", permission)
		}
	}
	return nil
}

// VerifyContains returns an error if actual adds or removes a permission that d does not.
func (d Delta) VerifyContains(actual Delta) error {
	if added := ListNotGranted(toRules(d.Add), actual.Add); len(added) > 0 {
		return fmt.Errorf("%s would be added too", added[0])
	}
	if removed := ListNotGranted(toRules(d.Remove), actual.Remove); len(removed) > 0 {
		return fmt.Errorf("%s would be removed", removed[0])
	}
	return nil
}

// ListNotGranted returns the permissions that rules are not known to grant.
func ListNotGranted(rules []rbacv1.PolicyRule, permissions []model.Permission) []model.Permission {
	if len(permissions) == 0 {
		return nil
	}
	authorizer := rbacrule.NewClusterAuthorizer(rules)
	return slices.DeleteFunc(slices.Clone(permissions), func(permission model.Permission) bool {
		return authorizer.Authorize(permission).Decision == rbacrule.Granted
	})
}

// subtractRules returns the permissions of minuend that subtrahend does not grant. It expands only the rules that differ.
func subtractRules(minuend, subtrahend []rbacv1.PolicyRule) []model.Permission {
	keys := sets.New[string]()
	for _, rule := range subtrahend {
		keys.Insert(rbacrule.Key(rule))
	}
	changed := slices.DeleteFunc(slices.Clone(minuend), func(rule rbacv1.PolicyRule) bool { return keys.Has(rbacrule.Key(rule)) })
	return ListNotGranted(subtrahend, rbacrule.Expand(model.Namespace{Class: model.AllNamespaces}, changed...))
}

func toRules(permissions []model.Permission) []rbacv1.PolicyRule {
	rules := make([]rbacv1.PolicyRule, len(permissions))
	for i, permission := range permissions {
		rules[i] = rbacrule.For(permission.ToNeed())
	}
	return rules
}
