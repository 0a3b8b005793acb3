// Package roleformat holds the formats in which projects write roles. Each is one type, which reads and edits them.
package roleformat

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// Format is one way to write roles.
type Format interface {
	install.Reader
	// Add closes gaps by edits of the draft, and calls Fill or Refuse for each. They are the gaps of one role or,
	// where an install has variants, of all the roles in those. After a [SharedRoleError] the draft is unchanged.
	Add(*Draft, rolematch.Gaps) error
	// Paste spells rules as the user would add them to a role.
	Paste(*install.Role, []rbacv1.PolicyRule) string
	// ProposeRole returns a new role with some rules, bound to the gap's account in the scope of the gap's target.
	ProposeRole(*Draft, *rolematch.Gap, []rbacv1.PolicyRule) Proposal
}

// Proposal is a new role and its binding.
type Proposal struct {
	// Paste is for the user to add. Edit adds it, unless it is zero.
	Paste string
	Edit  model.Edit
	// AssumedNamespace is set when a ClusterRoleBinding needs the account's namespace, and nothing gave it.
	AssumedNamespace bool
}

// All lists the formats in the order of reading: those that take files for themselves, then the overlays
// that are built from files.
var All = []install.Reader{goCode{}, helmChart{}, embedded{}, manifests{}, kustomization{}}

// Of returns the format of a role that one of [All] has read.
func Of(role *install.Role) Format {
	if role.InCSV() {
		return csv{role.Format.(Format)}
	}
	return role.Format.(Format)
}
