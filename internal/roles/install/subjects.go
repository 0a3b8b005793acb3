package install

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// OpenShift's own bindings have further kinds for the names that start with "system:".
func isUser(subject rbacv1.Subject) bool {
	return subject.Kind == rbacv1.UserKind || subject.Kind == "SystemUser"
}

func isGroup(subject rbacv1.Subject) bool {
	return subject.Kind == rbacv1.GroupKind || subject.Kind == "SystemGroup"
}

// accounts lists the service accounts that a binding names, as such or by their user names.
func (b *Binding) accounts() []rbacv1.Subject {
	var accounts []rbacv1.Subject
	for _, subject := range b.Subjects {
		if user, ok := strings.CutPrefix(subject.Name, "system:serviceaccount:"); ok && isUser(subject) {
			subject.Namespace, subject.Name, _ = strings.Cut(user, ":")
		} else if subject.Kind != rbacv1.ServiceAccountKind {
			continue
		}
		accounts = append(accounts, subject)
	}
	return accounts
}

func (b *Binding) includesByGroup(account *Account) bool {
	return slices.ContainsFunc(b.Subjects, func(subject rbacv1.Subject) bool {
		namespace, namespaced := strings.CutPrefix(subject.Name, "system:serviceaccounts:")
		everyone := subject.Name == "system:serviceaccounts" || subject.Name == "system:authenticated"
		return isGroup(subject) && (everyone || namespaced && SameNamespace(namespace, account.Namespace))
	})
}

// namespaceOf returns the namespace of a subject. A RoleBinding lends its own to one that has none.
func (b *Binding) namespaceOf(subject rbacv1.Subject) string {
	if b.ClusterWide {
		return subject.Namespace
	}
	return cmp.Or(subject.Namespace, b.Namespace)
}

// subjectTest returns a test for the bindings that name the account. Manifests often hold a placeholder for the
// namespace, which an install step replaces. So another namespace counts only if some binding shows the true one.
func (a *Account) subjectTest(bindings []*Binding, onlyOne bool) func(*Binding) bool {
	has := func(fits func(*Binding, rbacv1.Subject) bool) func(*Binding) bool {
		return func(binding *Binding) bool {
			return slices.ContainsFunc(binding.accounts(), func(s rbacv1.Subject) bool { return s.Name == a.Name && fits(binding, s) })
		}
	}
	agrees := func(namespace string) bool { return namespace != "" && SameNamespace(namespace, a.Namespace) }
	written := slices.ContainsFunc(bindings, has(func(_ *Binding, s rbacv1.Subject) bool { return agrees(s.Namespace) }))
	implied := slices.ContainsFunc(bindings, has(func(b *Binding, s rbacv1.Subject) bool { return agrees(b.namespaceOf(s)) }))
	return has(func(binding *Binding, subject rbacv1.Subject) bool {
		isPlaceholder := onlyOne && !written && (subject.Namespace != "" || !implied)
		return isPlaceholder || SameNamespace(binding.namespaceOf(subject), a.Namespace) ||
			subject.Namespace == "" && len(a.Workloads) == 0
	})
}
