// Package secondary tells which further permissions the API server authorizes while it handles a request.
package secondary

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

var getChecks = sync.OnceValue(listChecks)

// Derive returns the checks that the server can make for request, whatever the object contains. They have the evidence of request.
// Those that depend on the object are marked ContentDependent; [DeriveFromContent] tells which of them are required.
func Derive(request model.Request) []model.Request {
	var derived []model.Request
	for _, row := range getChecks() {
		for _, verb := range row.trigger.matchVerbs(request) {
			next := row.buildRequest(request, verb)
			next.ContentDependent = !row.always
			derived = append(derived, next)
		}
	}
	return derived
}

// matchVerbs returns the verbs of request that the trigger selects.
func (t trigger) matchVerbs(request model.Request) []string {
	isSent := request.Cause != model.Delegated && request.Cause != model.Secondary
	if !isSent || request.Subresource != t.subresource || !hasType(request, t.types) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(request.Verbs), func(verb string) bool { return !slices.Contains(t.verbs, verb) })
}

func hasType(request model.Request, types []resourceType) bool {
	return slices.ContainsFunc(types, func(t resourceType) bool {
		return t.group == request.Kind.Group && (t.plural == request.Resource || request.Resource == "" && t.kind == request.Kind.Kind)
	})
}

// buildRequest returns what the row authorizes when the server handles one verb of request.
func (c check) buildRequest(request model.Request, verb string) model.Request {
	derived := newRequest(request, strings.ReplaceAll(c.verb, requestVerb, verb), c.reason)
	if c.resource != "" {
		derived.Kind, derived.Names, derived.Unnamed = schema.GroupVersionKind{Group: c.group}, nil, false
		derived.Resource, derived.Subresource, _ = strings.Cut(c.resource, "/")
	}
	if c.clusterWide {
		derived.Namespace = model.Namespace{Class: model.AllNamespaces}
	}
	if c.alternativeVerb != "" {
		alternative := newAlternative(derived)
		alternative.Verbs = []string{strings.ReplaceAll(c.alternativeVerb, requestVerb, verb)}
		derived.Alternatives = []model.Request{alternative}
	}
	return derived
}

// newRequest returns a check of another verb on the object of request.
func newRequest(request model.Request, verb, reason string) model.Request {
	request.Cause, request.Verbs, request.Reason, request.Alternatives = model.Secondary, []string{verb}, reason, nil
	return request
}

func newAlternative(request model.Request) model.Request {
	request.Evidence, request.Alternatives = model.Evidence{}, nil
	return request
}

// DeriveUnsafeDelete returns the check for a delete with the option IgnoreStoreReadErrorWithClusterBreakingPotential.
func DeriveUnsafeDelete(request model.Request) model.Request {
	return newRequest(request, "unsafe-delete-ignore-read-errors", "a delete that ignores storage errors")
}

// ListAlternatives returns the constrained forms of a request to impersonate, and nil for any other request.
// Each also takes impersonate-on:MODE:VERB for what the impersonating client requests.
func ListAlternatives(request model.Request) []model.Request {
	if !slices.Equal(request.Verbs, []string{"impersonate"}) || request.Cause == model.Delegated {
		return nil
	}
	var alternatives []model.Request
	add := func(mode, resource string) {
		alternative := newAlternative(request)
		alternative.Kind, alternative.Resource = schema.GroupVersionKind{Group: "authentication.k8s.io"}, resource
		alternative.Verbs = []string{"impersonate:" + mode}
		if resource == "nodes" {
			alternative.Names = nil
		}
		alternatives = append(alternatives, alternative)
	}
	switch request.Resource {
	case "serviceaccounts":
		add("serviceaccount", request.Resource)
	case "users":
		add("user-info", request.Resource)
		if len(request.Names) == 0 || strings.HasPrefix(request.Names[0], "system:node:") {
			add("arbitrary-node", "nodes")
			add("associated-node", "nodes")
		}
	default:
		add("user-info", request.Resource)
	}
	return alternatives
}

var sendableVerbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

// IsSendableVerb reports whether verb can be that of a request for a resource. Any other is only ever authorized by a second check.
func IsSendableVerb(verb string) bool { return slices.Contains(sendableVerbs, verb) }
