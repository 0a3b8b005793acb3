package rbacrule

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// AuthorizeFunc decides one permission. [Authorizer.Authorize] is one, and a review by a cluster is another.
type AuthorizeFunc func(model.Permission) Result

// AuthorizeAll returns the least permissive result of permissions. It is [Granted] if there are none.
func (authorize AuthorizeFunc) AuthorizeAll(permissions []model.Permission) Result {
	worst := Result{Decision: Granted}
	for i, permission := range permissions {
		result := authorize(permission)
		if result.Decision == Denied {
			return result
		}
		if i == 0 || result.Uncertainty > worst.Uncertainty {
			worst = result
		}
	}
	return worst
}

// AuthorizeNeed returns the most permissive result of need and its alternatives.
func (authorize AuthorizeFunc) AuthorizeNeed(need model.Need) Result {
	best := authorize.AuthorizeAll(need.ListPermissions())
	for _, alternative := range need.Alternatives {
		if best.Decision == Granted {
			break
		}
		if result := authorize.AuthorizeNeed(alternative); result.isMorePermissive(best) {
			best = result
		}
	}
	return best
}

// AuthorizeVerb is [AuthorizeFunc.AuthorizeNeed] for one verb of need.
func (authorize AuthorizeFunc) AuthorizeVerb(need model.Need, verb string) Result {
	need.Verbs = []string{verb}
	return authorize.AuthorizeNeed(need)
}

// ListVerbs returns the verbs of need whose decision is one of decisions.
func (authorize AuthorizeFunc) ListVerbs(need model.Need, decisions ...Decision) []string {
	var verbs []string
	for _, verb := range need.Verbs {
		if slices.Contains(decisions, authorize.AuthorizeVerb(need, verb).Decision) {
			verbs = append(verbs, verb)
		}
	}
	return verbs
}

func (r Result) isMorePermissive(other Result) bool {
	return r.Decision > other.Decision || r.Decision == other.Decision && r.Uncertainty < other.Uncertainty
}
