package excess

import (
	"cmp"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/kube/secondary"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// modelledSubresources are those of any resource for which every request, or the owner reference, is visible in the source.
var modelledSubresources = []string{"", "finalizers", "scale", "status"}

// modelledBuiltinSubresources are the further subresources that Kubernetes serves to clients.
var modelledBuiltinSubresources = []string{
	"certificatesigningrequests/approval", "deployments/rollback", "namespaces/finalize", "serviceaccounts/token",
	"pods/attach", "pods/binding", "pods/ephemeralcontainers", "pods/eviction", "pods/exec", "pods/log", "pods/portforward", "pods/resize",
}

// findUncertainty names what may need an unexplained grant. It returns the empty string if nothing can.
func (e evaluator) findUncertainty(grant model.Permission) string {
	switch {
	case grant.Subresource == "proxy":
		return "a plain HTTP request through the API server"
	case slices.Contains([]string{grant.Group, grant.Resource, grant.Verb}, rbacrule.UnknownValue):
		return "a value of the rule is not a constant, and any call"
	case !isModelledVerb(grant), !isModelledSubresource(grant):
		return "no client request has it, but a check by the server or another component"
	}
	if need, isGuessed := e.guessedPlurals[grant.Group]; isGuessed {
		return fmt.Sprintf("the plural of %s is a guess, so the call at %s", need.Kind.Kind, need.Evidence[0].Site)
	}
	for _, open := range e.Open {
		isOwnProgram := len(open.Programs) == 0 || slices.ContainsFunc(open.Programs, func(program model.Program) bool {
			return slices.Contains(e.Programs, program)
		})
		if isOwnProgram && e.mayNeed(open, grant) {
			return "the unresolved call at " + open.Site.String()
		}
	}
	return cmp.Or(e.Uncertainty, e.Unread)
}

func isModelledVerb(grant model.Permission) bool {
	return secondary.IsSendableVerb(grant.Verb) || grant.Verb == rbacv1.VerbAll || grant.Verb == "impersonate" || isDelegationVerb(grant)
}

func isDelegationVerb(grant model.Permission) bool {
	return grant.Group == rbacv1.GroupName && (grant.Verb == "escalate" || grant.Verb == "bind")
}

func isModelledSubresource(grant model.Permission) bool {
	return slices.Contains(modelledSubresources, grant.Subresource) || slices.Contains(modelledBuiltinSubresources, grant.FormatResource())
}

// mayNeed reports whether an unresolved call can need grant.
func (e evaluator) mayNeed(open model.OpenRequest, grant model.Permission) bool {
	// An object of unknown kind can be a role or a binding.
	isWrite := open.Subresource == "" && slices.ContainsFunc(open.Verbs, func(verb string) bool {
		return verb == "create" || verb == "update" || verb == "patch"
	})
	switch {
	case len(open.Verbs) == 0, isWrite && (e.MayDelegate || isDelegationVerb(grant)):
		return true
	case open.Subresource == "" && grant.Verb == "delete" && (slices.Contains(open.Verbs, "update") || slices.Contains(open.Verbs, "patch")):
		// The write may change the object's owner references.
		return true
	case open.Subresource != grant.Subresource && grant.Group != rbacv1.APIGroupAll && grant.Resource != rbacv1.ResourceAll:
		return false
	}
	return grant.Verb == rbacv1.VerbAll || slices.ContainsFunc(open.Verbs, func(verb string) bool {
		return verb == grant.Verb || slices.ContainsFunc(conventions, func(verbs []string) bool {
			return slices.Contains(verbs, verb) && slices.Contains(verbs, grant.Verb)
		})
	})
}
