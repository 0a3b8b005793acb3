package model

import (
	"regexp"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// RoleRules are rules of a role that a program writes. One write can yield several, each in a request with its own evidence.
type RoleRules struct {
	// Rules are fully known. Where ResourceNames are known only at run time, they are left out and NamesUnknown is set.
	Rules        []rbacv1.PolicyRule
	NamesUnknown bool
	// Incomplete is set if the role can have further rules, which are known only at run time.
	Incomplete bool
	// Aggregated is set if the role has an aggregationRule, which requires escalate or every permission.
	Aggregated bool
}

// RoleReference is the roleRef of a binding that a program writes. Its kind is that of the request.
type RoleReference struct {
	Name NamePattern
	// Written holds the rules of the roles that the same source writes under that name. If it is nil, the role is one of
	// the install, a built-in one, or unknown.
	Written *RoleRules
}

// NamePattern is a name in which each [AnySubstring] stands for a part that is known only at run time.
type NamePattern string

// AnySubstring is the placeholder of a [NamePattern], and by itself the pattern of an unknown name.
const AnySubstring = "\x00"

// IsConstant reports whether the pattern has no placeholder.
func (p NamePattern) IsConstant() bool { return !strings.Contains(string(p), AnySubstring) }

// Matches reports whether the pattern can evaluate to name.
func (p NamePattern) Matches(name string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(string(p)), AnySubstring, ".*")
	matched, _ := regexp.MatchString("^"+expression+"$", name) // A quoted expression compiles unless it is invalid UTF-8.
	return matched
}

// NewRoleWrite returns the request for a write of a role. kind is Role or ClusterRole, and namespace is that of a Role.
// name is empty for a create by POST, for which the server authorizes escalate with no name.
func NewRoleWrite(kind string, namespace Namespace, name NamePattern, rules RoleRules) Request {
	request := newDelegatedRequest("escalate", kind, namespace, name)
	request.Role = &rules
	if kind == "ClusterRole" {
		request.Namespace = Namespace{Class: AllNamespaces}
	}
	return request
}

// NewBindingWrite returns the request for a write of a binding. roleKind is Role or ClusterRole. namespace is that of a
// RoleBinding, in which the server authorizes bind also on a ClusterRole, or [AllNamespaces] for a ClusterRoleBinding.
func NewBindingWrite(roleKind string, namespace Namespace, reference RoleReference) Request {
	request := newDelegatedRequest("bind", roleKind, namespace, reference.Name)
	request.Binding = &reference
	return request
}

func newDelegatedRequest(verb, kind string, namespace Namespace, name NamePattern) Request {
	request := Request{
		Cause: Delegated, Kind: rbacv1.SchemeGroupVersion.WithKind(kind), Verbs: []string{verb}, Namespace: namespace, Unnamed: name == "",
	}
	if name != "" && name.IsConstant() {
		request.Names = []string{string(name)}
	}
	return request
}
