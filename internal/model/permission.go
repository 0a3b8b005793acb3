package model

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Permission holds the attributes of one authorization check. A wildcard is literal: only a wildcard rule grants it.
type Permission struct {
	Group, Resource, Subresource string
	// URL is a non-resource path. It replaces Group, Resource, Subresource and Name.
	URL  string
	Verb string
	// Namespace is [AllNamespaces] for a request that has none, such as one for a cluster-scoped resource.
	Namespace Namespace
	// Name is empty if the request has none, or if NameUnknown is set.
	Name string
	// NameUnknown is set if the name is chosen at run time.
	NameUnknown bool
}

// FormatResource returns the resource as a rule spells it, such as "pods/log".
func (p Permission) FormatResource() string {
	if p.Subresource == "" {
		return p.Resource
	}
	return p.Resource + "/" + p.Subresource
}

// ToNeed returns the need for exactly this permission.
func (p Permission) ToNeed() Need {
	need := Need{
		Kind: schema.GroupVersionKind{Group: p.Group}, Resource: p.FormatResource(), URL: p.URL, Verbs: []string{p.Verb},
		Namespace: p.Namespace, Unnamed: p.Name == "" && !p.NameUnknown,
	}
	if p.Name != "" {
		need.Names = []string{p.Name}
	}
	return need
}

func (p Permission) String() string { return p.ToNeed().String() }

// ListPermissions returns one permission for each of the need's verbs and names.
func (n Need) ListPermissions() []Permission {
	resource, subresource, _ := strings.Cut(n.Resource, "/")
	names := n.Names
	if len(names) == 0 {
		names = []string{""}
	}
	var permissions []Permission
	for _, verb := range n.Verbs {
		for _, name := range names {
			permissions = append(permissions, Permission{
				Group: n.Kind.Group, Resource: resource, Subresource: subresource, URL: n.URL, Verb: verb,
				Namespace: n.Namespace, Name: name, NameUnknown: name == "" && !n.Unnamed && n.URL == "",
			})
		}
	}
	return permissions
}

// IsConfined reports whether the source limits the request to one known namespace.
func (n Namespace) IsConfined() bool { return n.Class == OwnNamespace || n.Class == ConstantNamespace }

// Describe returns an adverbial phrase, such as "in the namespace kube-system".
func (n Namespace) Describe() string {
	return [...]string{
		UnknownNamespace: "in a namespace that is chosen at run time", AllNamespaces: "across the cluster",
		OwnNamespace: "in the operator's own namespace", ConstantNamespace: "in the namespace " + n.Name,
	}[n.Class]
}

// RequiresClusterRole reports whether a rule for the need belongs in a ClusterRole with a ClusterRoleBinding.
func (n Need) RequiresClusterRole() bool {
	return n.Namespace.Class == AllNamespaces || n.Scope == ClusterScoped || n.URL != ""
}
