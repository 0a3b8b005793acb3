package kubeapi

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// getCoreNames returns the kinds of the core group, and its plurals as a [GVK] holds them.
var getCoreNames = sync.OnceValue(func() map[string]bool {
	scheme := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(scheme))
	names := map[string]bool{}
	for kind := range scheme.AllKnownTypes() {
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		names[kind.Kind], names[resourceMark+plural.Resource] = true, true
	}
	return names
})

func setGroup(gvk *schema.GroupVersionKind, group string) { gvk.Group = group }

// withGroup gives each GVK the groups that can occur with it. An unset group is the core group. Beside other groups it
// may only be the value before an assignment, so there it counts for the kinds and resources that the core group has.
func (a *Analysis) withGroup(gvks, groups flow.Set) flow.Set {
	values := a.withPart(gvks, groups, setGroup)
	if len(flow.WithoutUnset(groups)) == len(groups) {
		return values
	}
	groups = slices.Clone(groups)
	for i, group := range groups {
		if group.Class == flow.Unset {
			groups[i].Identity = flow.Identity{Class: flow.Text}
		}
	}
	return slices.Concat(values, a.withPart(gvks, groups, setGroup).Filter(isInCoreGroup)).Merged()
}

func isInCoreGroup(v flow.Identity) bool {
	gvk := GVKOf(v)
	if plural, isResource := ResourceOf(v); isResource {
		plural, _, _ = strings.Cut(plural, "/")
		gvk.Kind = resourceMark + plural
	}
	return gvk.Group == "" && getCoreNames()[gvk.Kind]
}
