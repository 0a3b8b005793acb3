package served

import (
	_ "embed"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// API is one version of a kind that a platform has, or once had, with nothing installed.
type API struct {
	Platform Platform
	Plural   string
	Scope    model.Scope
	// Zero means never, or not known.
	Introduced, Deprecated, Removed Release
	// successor is the one that k8s.io/api records, which may have been removed in turn.
	successor schema.GroupVersionKind
}

var (
	//go:embed kubernetes.txt
	kubernetesTable string
	//go:embed openshift.txt
	openShiftTable string
)

// otherKinds stands in a table for the kinds of a group and version that have no row.
const otherKinds = "-"

// Catalog returns every API: those of client-go's clients, and those of the two tables.
var Catalog = sync.OnceValue(func() apis {
	all := apis{}
	all.addTable(Kubernetes, kubernetesTable)
	all.addTable(OpenShift, openShiftTable)
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		for getter := range group.Type.Out(0).Methods() {
			all.addClient(getter)
		}
	}
	return all
})

type apis map[schema.GroupVersionKind]API

func (all apis) addTable(platform Platform, table string) {
	scopes := map[string]model.Scope{"Namespaced": model.Namespaced, "Cluster": model.ClusterScoped}
	for row := range strings.Lines(table) {
		var apiVersion, kind, scope string
		api := API{Platform: platform}
		// A comment does not scan.
		if _, err := fmt.Sscan(row, &apiVersion, &kind, &api.Plural, &scope, &api.Introduced, &api.Deprecated, &api.Removed); err == nil {
			api.Scope = scopes[scope]
			all[schema.FromAPIVersionAndKind(apiVersion, kind)] = api
		}
	}
}

// addClient reads a method such as Pods(namespace): it bears the resource's name, and its client creates the kind.
func (all apis) addClient(getter reflect.Method) {
	create, ok := getter.Type.Out(0).MethodByName("Create")
	if !ok {
		return
	}
	object := reflect.New(create.Type.Out(0).Elem()).Interface().(runtime.Object)
	api := API{Platform: Kubernetes, Plural: strings.ToLower(getter.Name), Scope: model.ClusterScoped}
	if getter.Type.NumIn() > 0 {
		api.Scope = model.Namespaced
	}
	if dated, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		api.Introduced = release(dated.APILifecycleIntroduced())
	}
	if dated, ok := object.(prerelease); ok {
		api.Deprecated, api.Removed = release(dated.APILifecycleDeprecated()), release(dated.APILifecycleRemoved())
	}
	if replaced, ok := object.(replaceable); ok {
		api.successor = replaced.APILifecycleReplacement()
	}
	kinds, _, _ := scheme.Scheme.ObjectKinds(object) // Each client's type is registered.
	all[kinds[0]] = api
}

type prerelease interface {
	APILifecycleDeprecated() (int, int)
	APILifecycleRemoved() (int, int)
}

type replaceable interface {
	APILifecycleReplacement() schema.GroupVersionKind
}

func release(_, minor int) Release { return Release(minor) }

var platforms = sync.OnceValue(func() map[string]Platform {
	byGroup := map[string]Platform{}
	for kind, api := range Catalog() {
		byGroup[kind.Group] = api.Platform
	}
	return byGroup
})

// PlatformOf returns the platform that brings an API group, or "" for one that comes with an add-on.
func PlatformOf(group string) Platform { return platforms()[group] }

// Replacement returns the stable version of a kind, else its recorded successor, else the zero value.
func Replacement(kind schema.GroupVersionKind) schema.GroupVersionKind {
	for _, version := range []string{"v2", "v1"} {
		if stable := kind.GroupKind().WithVersion(version); Catalog()[stable].Plural != "" {
			return stable
		}
	}
	return Catalog()[kind].successor
}

// APIVersions lists what the cluster serves as Helm's .Capabilities spells it:
// each group/version, and each group/version/Kind.
func (c Cluster) APIVersions() []string {
	var names []string
	for kind := range Catalog() {
		if c.Serves(kind) {
			name := kind.GroupVersion().String()
			names = append(names, name, strings.TrimSuffix(name+"/"+kind.Kind, "/"+otherKinds))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
