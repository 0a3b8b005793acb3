package served

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// State says whether a cluster serves a kind.
type State int

// The states. A cluster serves a kind that is Current or Deprecated.
const (
	// Foreign is a kind that the cluster has only once something adds it.
	Foreign State = iota
	Current
	Deprecated
	Removed
	// TooNew is a kind that a later release brings.
	TooNew
	// Disabled is an alpha or beta kind that takes a flag of the API server.
	Disabled
	// Unknown is a version or kind that its built-in group does not have.
	Unknown
)

// From this release on, a new beta API is off until the API server is told otherwise.
const betaOffByDefault Release = 24

// StateOf tells whether the cluster serves a kind.
func (c Cluster) StateOf(kind schema.GroupVersionKind) State {
	api := Catalog()[kind]
	switch platform := PlatformOf(kind.Group); {
	case platform == OpenShift && c.Platform == OpenShift && c.adds(kind):
		return Current
	case platform != Kubernetes:
		return Foreign
	case api.Plural == "" && !scheme.Scheme.Recognizes(kind):
		return Unknown
	case api.Removed != 0 && c.Release >= api.Removed:
		return Removed
	case c.Release < api.Introduced:
		return TooNew
	case isOffByDefault(kind, api):
		return Disabled
	case api.Deprecated != 0 && c.Release >= api.Deprecated:
		return Deprecated
	}
	return Current
}

// adds reports whether OpenShift installs a kind in the cluster's release. Where it does not, an add-on still may.
func (c Cluster) adds(kind schema.GroupVersionKind) bool {
	api, listed := Catalog()[kind]
	if !listed {
		api, listed = Catalog()[kind.GroupVersion().WithKind(otherKinds)]
	}
	return listed && c.Release >= api.Introduced && (api.Removed == 0 || c.Release < api.Removed)
}

// Serves reports whether the cluster answers requests for a kind.
func (c Cluster) Serves(kind schema.GroupVersionKind) bool {
	state := c.StateOf(kind)
	return state == Current || state == Deprecated
}

func isOffByDefault(kind schema.GroupVersionKind, api API) bool {
	// A new version of a beta API that was on before the rule came stayed on.
	inherited := kind.Group == "flowcontrol.apiserver.k8s.io" || kind.Kind == "CSIStorageCapacity"
	return strings.Contains(kind.Version, "alpha") ||
		strings.Contains(kind.Version, "beta") && api.Introduced >= betaOffByDefault && !inherited
}
