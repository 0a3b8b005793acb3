package needs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Reasons that make a permission privileged, and that rolematch treats specially.
const (
	// ReadsSecrets applies only to a role that is bound across the cluster.
	ReadsSecrets = "it reads every Secret of the cluster"
	// IsWildcard applies even if a marker of the project has the permission.
	IsWildcard = "it is a wildcard"
)

var (
	readVerbs          = []string{"get", "list", "watch"}
	streamSubresources = []string{"pods/exec", "pods/attach", "pods/portforward", "pods/ephemeralcontainers", "nodes/proxy"}
	escalationVerbs    = []string{"escalate", "bind", "impersonate", "impersonate-on", "approve", "sign", "attest"}
)

// DescribePrivilege returns the reason why a permission allows privilege escalation, or the empty string if it does not.
func DescribePrivilege(permission model.Permission) string {
	group, resource := permission.Group, permission.FormatResource()
	verb, _, _ := strings.Cut(permission.Verb, ":")
	reads := slices.Contains(readVerbs, verb)
	switch {
	case rbacrule.HasWildcard(permission):
		return IsWildcard
	case slices.Contains(escalationVerbs, verb), verb == "use" && resource == "securitycontextconstraints":
		return "with " + verb + " the operator can act beyond its role"
	case group == "" && resource == "serviceaccounts/token":
		return "it makes tokens of service accounts"
	case group == "" && slices.Contains(streamSubresources, resource):
		return "it reaches into running containers"
	case group == rbacv1.GroupName && !reads:
		return "it changes who may do what"
	case group == "admissionregistration.k8s.io" && !reads:
		return "it changes what admits every request"
	case group == "" && resource == "secrets" && reads:
		return ReadsSecrets
	}
	return ""
}

// FindPrivilege returns the most serious reason among the permissions of need that allowed does not list.
func FindPrivilege(need model.Need, allowed []model.Grant) (reason string) {
	for _, permission := range need.ListPermissions() {
		candidate := DescribePrivilege(permission)
		isAllowed := IsAllowed(need, permission.Verb, allowed)
		if candidate != "" && !isAllowed && reason != IsWildcard && (reason == "" || candidate != ReadsSecrets) {
			reason = candidate
		}
	}
	return reason
}

// IsAllowed reports whether allowed names verb on the resource of need.
func IsAllowed(need model.Need, verb string, allowed []model.Grant) bool {
	return slices.ContainsFunc(allowed, func(grant model.Grant) bool {
		return grant.Names(need.Kind.Group, cmp.Or(need.URL, need.Resource), verb)
	})
}

// strongAdvice says how to ask for a strong permission, or how to do with less.
func strongAdvice(need model.Need) (fix, paste string) {
	fix = "It is not added unasked, since " + need.Strong + ". To allow it, put this marker in the source, " +
		"or the same under \"allow\" in .ownerrbac.yaml, and run `ownerrbac --all`."
	readsMany := slices.ContainsFunc(need.Evidence, func(evidence model.Evidence) bool { return !evidence.OneObject })
	if need.Strong == ReadsSecrets && !readsMany && slices.Contains(need.Verbs, "list") {
		fix = "A Get through the cache lists and watches every Secret. " +
			"An uncached read, through the API reader or DisableFor, would need only get. " + fix
	}
	group, resource := cmp.Or(need.Kind.Group, "core"), cmp.Or(need.URL, need.Resource)
	return fix, fmt.Sprintf("// +ownerrbac:allow:group=%s,resource=%q,reason=\"…\"\n", group, resource)
}
