// Package served tells which APIs a new cluster serves.
package served

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Release is the minor number of a Kubernetes 1.x release.
type Release int

// Newest is the release of the k8s.io/api module that this tool is built with.
const Newest Release = model.KubernetesMinor

func (r Release) String() string { return fmt.Sprintf("1.%d", int(r)) }

// ParseRelease reads a version such as 1.30, v1.30.2 or v1.30.2+k3s1.
func ParseRelease(text string) (Release, error) {
	parsed, err := version.ParseGeneric(text)
	if err != nil || parsed.Major() != 1 {
		return 0, fmt.Errorf("%q is no Kubernetes version: want one such as %s", text, Newest)
	}
	if parsed.Minor() > uint(Newest) {
		return 0, fmt.Errorf("the newest Kubernetes version that this build knows is %s, not %s", Newest, text)
	}
	return Release(parsed.Minor()), nil
}

// Platform is a distribution of Kubernetes.
type Platform string

// The platforms.
const (
	Kubernetes Platform = "kubernetes"
	OpenShift  Platform = "openshift"
)

// ParsePlatform reads a platform's name.
func ParsePlatform(text string) (Platform, error) {
	if platform := Platform(text); platform == Kubernetes || platform == OpenShift {
		return platform, nil
	}
	return "", fmt.Errorf("unknown platform %q: want %s or %s", text, Kubernetes, OpenShift)
}

// Cluster is a cluster with default settings and nothing installed.
type Cluster struct {
	Platform Platform
	Release  Release
}

// Latest is the cluster that is assumed where the user names none.
var Latest = Cluster{Platform: Kubernetes, Release: Newest}

func (c Cluster) String() string {
	if c.Platform == OpenShift {
		return "OpenShift (Kubernetes " + c.Release.String() + ")"
	}
	return "Kubernetes " + c.Release.String()
}

// HasNamespace reports whether the namespace exists before anything is installed.
func (c Cluster) HasNamespace(name string) bool {
	return slices.Contains(initialNamespaces, name) || c.Platform == OpenShift && slices.Contains(openShiftNamespaces, name)
}

var (
	initialNamespaces   = []string{"default", "kube-node-lease", "kube-public", "kube-system"}
	openShiftNamespaces = []string{
		"openshift", "openshift-config", "openshift-config-managed", "openshift-marketplace",
		"openshift-monitoring", "openshift-operators",
	}
)

// NoMatch is what a client says of a kind that the cluster does not serve.
func NoMatch(kind schema.GroupVersionKind) string {
	return fmt.Sprintf("no matches for kind %q in version %q", kind.Kind, kind.GroupVersion())
}

// Name spells a kind as findings do, such as "apps/v1 Deployment".
func Name(kind schema.GroupVersionKind) string {
	return kind.GroupVersion().String() + " " + kind.Kind
}
