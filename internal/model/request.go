package model

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Cause sorts requests by what makes them, which also tells where their rules belong.
type Cause int

// The causes.
const (
	// Sent is a request that a call sends.
	Sent Cause = iota
	// Cached is the list and the watch of an informer, which a cached read starts too.
	Cached
	// Elected is leader election, which works in the operator's own namespace.
	Elected
	// Recorded is an event that a recorder writes.
	Recorded
	// Reviewed is a check of who calls the operator's own endpoints.
	Reviewed
	// Delegated is never sent: the server authorizes it for whoever writes a role or a binding.
	// See [Request.Role] and [Request.Binding].
	Delegated
	// Secondary is never sent: the server authorizes it while it handles another request, such as approve on signers.
	Secondary
)

// Request is a permission that the API server will ask of a program.
type Request struct {
	Cause Cause
	// Kind holds the group. Its Kind may be empty if Resource is not.
	Kind schema.GroupVersionKind
	// Resource is the plural, where the source spells it. Otherwise it is looked up by Kind.
	Resource    string
	Subresource string
	// URL stands in place of all the above for a path that is no resource.
	URL   string
	Verbs []string
	// Names are the only objects that are meant, as the authorizer sees them. With none, see Unnamed.
	Names []string
	// Unnamed is set if the authorizer is known to see no name, so that no rule with resourceNames allows the request:
	// a create by POST, a deletecollection, or a list or watch with no field selector on metadata.name.
	// With neither Names nor Unnamed, the name is known only at run time.
	Unnamed bool
	// Namespace has no meaning for a cluster-scoped resource or a URL.
	Namespace Namespace
	// Role is set on the request for escalate that stands for a write of a role. Holding its rules in Namespace is the alternative.
	Role *RoleRules
	// Binding is set on the request for bind that stands for a write of a binding. Holding the rules of the
	// referenced role in Namespace is the alternative.
	Binding *RoleReference
	// Alternatives are permissions of which each suffices in place of this one, such as the constrained forms of impersonate.
	// They have no evidence of their own.
	Alternatives []Request
	// ContentDependent is set if the server authorizes the request only for some content or state of the object, which
	// the source does not show. Such a request explains a grant, but is never reported as missing or written.
	ContentDependent bool
	Evidence
}

// OpenRequest is what is known of an unresolved call. It may explain any grant that it fits.
type OpenRequest struct {
	// Cause is [Delegated] for the unknown rules of a written role, which do not concern an account that holds escalate.
	Cause Cause
	// Verbs is empty if they are not known either.
	Verbs       []string
	Subresource string
	Evidence
}

// Calls is the account of the places that can send a request. Each is counted once.
type Calls struct {
	Resolved   int `json:"resolved"`
	Unresolved int `json:"unresolved"`
	// Unreachable counts those in the project that no program runs.
	Unreachable int `json:"unreachable"`
	// Marked counts those among the resolved that took a marker.
	Marked int `json:"marked"`
}

// Plus returns the sum of two accounts.
func (c Calls) Plus(other Calls) Calls {
	return Calls{c.Resolved + other.Resolved, c.Unresolved + other.Unresolved, c.Unreachable + other.Unreachable, c.Marked + other.Marked}
}

// Grant names permissions that a marker or the configuration allows or keeps, for a reason.
type Grant struct {
	Group, Resource string
	// Verbs is empty for all.
	Verbs  []string
	Reason string
}

// Names reports whether the grant is about one verb on one resource.
func (g Grant) Names(group, resource, verb string) bool {
	return g.Group == group && g.Resource == resource && (len(g.Verbs) == 0 || slices.Contains(g.Verbs, verb))
}
