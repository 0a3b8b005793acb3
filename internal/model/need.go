package model

import "k8s.io/apimachinery/pkg/runtime/schema"

// Purpose says why a permission is needed. Package needs declares and describes each.
type Purpose int

// Need is a permission that the source asks for.
type Need struct {
	Purpose Purpose
	// Kind is the kind behind Resource.
	Kind schema.GroupVersionKind
	// Resource is as a rule spells it, such as "widgets/finalizers".
	Resource string
	Verbs    []string
	// Names are the only objects that are meant, and URL a path that stands in place of a resource.
	Names []string
	URL   string
	// Unnamed is set if the request is known to have no name. With neither Names nor Unnamed, the name is chosen at run time.
	Unnamed bool
	// Namespace is the one in which the server authorizes the request.
	Namespace Namespace
	// Alternatives are needs of which each suffices in place of this one. Only an exact need has any: see [Evidence.Exact].
	Alternatives []Need
	// Binding is the roleRef of an exact need for bind. Holding the rules of that role is an alternative.
	Binding *RoleReference
	// RulesUnknown is set on an exact need for escalate whose alternative is to hold rules that the source does not show.
	RulesUnknown bool
	Scope        Scope
	// DefaultPlural is set when nothing named the plural and it was derived from the kind.
	DefaultPlural bool
	// Write is set when a gap is to be filled: always for BlockOwner, else on request.
	Write bool
	// Strong says what makes the permission one that is written only on request. It is empty for any other.
	Strong string
	// Allowed are the privileged permissions that may be written. It is set on an exact need, from which others can be derived.
	Allowed []Grant
	// Severity is that of a gap which is left open.
	Severity Severity
	// Dependents are the resources known to carry the reference.
	Dependents []schema.GroupResource
	Evidence   []Evidence
}

// Role names one copy of a role.
type Role struct {
	Position  Position
	Kind      string
	Name      string
	Namespace string
}

// Gap is a need that one copy of a role does not grant.
type Gap struct {
	Need Need
	Role Role
	// Values are those of a chart under which the gap arises. They are empty if it does under the defaults.
	Values string
	// Subjects are the accounts that lack the need through Role.
	Subjects []Subject
	// Filled is set when the plan's edits grant the need.
	Filled bool
	// Reason says why a gap is not filled.
	Reason string
	// Detail says why a rule that the account has does not grant the need, such as its namespace.
	Detail string
	// Fix replaces the usual advice for a need that is not written.
	Fix string
	// Paste holds the lines that fill it by hand.
	Paste string
	// NewRole is set when no existing role may take the rule. Paste then holds a new role and its binding.
	NewRole bool
	// Regenerate is the command that rewrites a generated copy.
	Regenerate string
}

// Edit replaces one file. Before is nil for a new file.
type Edit struct {
	Path   string
	Before []byte
	After  []byte
}
