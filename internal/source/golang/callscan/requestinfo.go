package callscan

import (
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// requestInfo is what the API server derives from the method and the path of a request, as its RequestInfoFactory does.
// Every part may have holes.
type requestInfo struct {
	// isResource is false for a non-resource URL, of which only verb and path are set.
	isResource                                    bool
	verb, path                                    string
	group, namespace, resource, name, subresource string
}

var resourceVerbs = map[string]string{"POST": "create", "GET": "get", "HEAD": "get", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}

// parseRequestInfo returns the attributes of a request. The verb of a GET without a name is list, which a parameter can make watch.
func parseRequestInfo(method, path string) requestInfo {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	info := requestInfo{verb: strings.ToLower(method), path: "/" + strings.Join(parts, "/")}
	switch {
	case len(parts) >= 3 && parts[0] == "api":
		parts = parts[2:]
	case len(parts) >= 4 && parts[0] == "apis":
		info.group, parts = parts[1], parts[3:]
	default:
		return info
	}
	info.isResource, info.verb = true, resourceVerbs[method]
	if len(parts) > 1 && (parts[0] == "watch" || parts[0] == "proxy") {
		info.verb, parts = parts[0], parts[1:]
	}
	if len(parts) > 1 && parts[0] == "namespaces" {
		info.namespace = parts[1]
		if len(parts) > 2 && parts[2] != "status" && parts[2] != "finalize" {
			parts = parts[2:]
		}
	}
	parts = append(parts, "", "")
	info.resource, info.name = parts[0], parts[1]
	if info.verb != "proxy" {
		info.subresource = parts[2]
	}
	switch {
	case info.name == "" && info.verb == "get":
		info.verb = "list"
	case info.name == "" && info.verb == "delete":
		info.verb = "deletecollection"
	}
	return info
}

// isPublic reports whether the role system:discovery, which every authenticated account has, allows a non-resource request.
func (info requestInfo) isPublic() bool {
	first, rest, _ := strings.Cut(strings.TrimPrefix(info.path, "/"), "/")
	switch {
	case info.verb != "get":
		return false
	case first == "api" || first == "apis":
		// A hole can hold the further segments of a resource's path.
		return !strings.Contains(rest, flow.Hole)
	}
	return first == "openapi" || rest == "" && slices.Contains([]string{"version", "healthz", "livez", "readyz"}, first)
}
