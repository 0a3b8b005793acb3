package kubeapi

import (
	"go/types"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// gvkSeparator parts group, version and kind in a value's text.
const gvkSeparator = "\x01"

func gvkValue(gvk schema.GroupVersionKind, of *flow.Identity) flow.Identity {
	return flow.Identity{Class: GVK, Text: gvk.Group + gvkSeparator + gvk.Version + gvkSeparator + gvk.Kind, Of: of}
}

// GVKOf reads a value of class [GVK]. Any other value has the empty one.
func GVKOf(v flow.Identity) (gvk schema.GroupVersionKind) {
	if v.Class == GVK {
		group, rest, _ := strings.Cut(v.Text, gvkSeparator)
		gvk.Group = group
		gvk.Version, gvk.Kind, _ = strings.Cut(rest, gvkSeparator)
	}
	return gvk
}

// The Kind of a GVK that was read from a GroupVersionResource is its plural after resourceMark.
// The plural of a mapped kind is spelled as that kind after pluralMark, so that it can go from one resource to another.
const (
	resourceMark = "/"
	pluralMark   = "\x02"
)

// ResourceOf returns the plural that a value of class [GVK] has in place of a kind.
func ResourceOf(v flow.Identity) (plural string, ok bool) {
	return strings.CutPrefix(GVKOf(v).Kind, resourceMark)
}

// ResourceValue returns a resource as a value of class [GVK].
func ResourceValue(resource schema.GroupResource) flow.Identity {
	return gvkValue(schema.GroupVersionKind{Group: resource.Group, Kind: resourceMark + resource.Resource}, nil)
}

// KindValue returns a kind as a value of class [GVK]. Its type may be nil.
func (a *Analysis) KindValue(gvk schema.GroupVersionKind, t types.Type) flow.Identity {
	return gvkValue(gvk, a.Intern(flow.Identity{Class: flow.Unknown, Type: t}))
}

func setResource(gvk *schema.GroupVersionKind, plural string) {
	if kind, mapped := strings.CutPrefix(plural, pluralMark); mapped {
		gvk.Kind = kind
	} else if plural != "" {
		gvk.Kind = resourceMark + plural
	}
}

// WithResource gives each group the plurals that can occur with it.
func (a *Analysis) WithResource(groups, plurals flow.Set) flow.Set {
	return a.withPart(groups, plurals, setResource)
}

// Resolved reports whether a value is a GVK with a known group and kind.
func Resolved(v flow.Identity) bool {
	return v.Class == GVK && !strings.Contains(GVKOf(v).Group+GVKOf(v).Kind, flow.Hole)
}

func (platform) Spell(v flow.Identity) flow.Identity {
	if v.Class == GVK {
		return gvkField(v, "APIVersion")[0].Identity
	}
	return v
}

func gvkField(v flow.Identity, name string) flow.Set {
	gvk, text := GVKOf(v), flow.Hole
	switch name {
	case "Group":
		text = gvk.Group
	case "Version":
		text = gvk.Version
	case "Kind":
		text = gvk.Kind
	case "Resource":
		text = strings.TrimPrefix(pluralMark+gvk.Kind, pluralMark+resourceMark)
	case "APIVersion":
		text = gvk.GroupVersion().String()
	case flow.Element, "TypeMeta":
		return flow.Single(v)
	}
	return flow.Single(flow.Identity{Class: flow.Text, Text: text, Of: v.Of})
}

// withPart sets one part of each GVK to each text that can occur with it.
func (a *Analysis) withPart(gvks, texts flow.Set, set func(*schema.GroupVersionKind, string)) flow.Set {
	var values flow.Set
	flow.Pair(gvks, flow.WithoutUnset(texts), func(whole, part flow.Value) {
		v, gvk := a.AsText(part.Identity), GVKOf(whole.Identity)
		kind := gvk.Kind
		switch {
		case whole.Class != GVK:
			v = whole.Identity
		case v.Class == flow.Text:
			if set(&gvk, v.Text); gvk.Kind == kind {
				v.Of = whole.Of
			}
			v = gvkValue(gvk, v.Of)
		}
		// The evidence is the kind's, unless it is this part that is not known.
		trail := whole.Trail.Given(part.Trail)
		if v.Class != GVK || gvk.Kind != kind || Resolved(whole.Identity) && !Resolved(v) {
			trail = part.Trail.Given(whole.Trail)
		}
		values = append(values, flow.Value{Identity: v, Trail: trail})
	})
	return values.Merged()
}

var emptyGVK = flow.Single(gvkValue(schema.GroupVersionKind{}, nil))

func setVersion(gvk *schema.GroupVersionKind, version string) { gvk.Version = version }

func setKind(gvk *schema.GroupVersionKind, kind string) { gvk.Kind = kind }

// FromTexts makes GVKs of the API versions and kinds that can occur together.
func (a *Analysis) FromTexts(apiVersions, kinds flow.Set) flow.Set {
	return a.withPart(a.withPart(emptyGVK, kinds, setKind), apiVersions, func(gvk *schema.GroupVersionKind, apiVersion string) {
		group, version, found := strings.Cut(apiVersion, "/")
		if !found && !strings.Contains(apiVersion, flow.Hole) {
			group, version = "", apiVersion
		}
		gvk.Group, gvk.Version = group, version
	})
}

// AsGVK reads a value of one of the schema package's types.
func (a *Analysis) AsGVK(v flow.Identity) flow.Set {
	if !v.IsObject() {
		return flow.Single(v)
	}
	return a.Derive(v, func() flow.Set {
		name, set := "Kind", setKind
		if flow.IsType(v.Type, schemaPackage, "GroupVersionResource") || flow.IsType(v.Type, schemaPackage, "GroupResource") {
			name, set = "Resource", setResource
		}
		if sources, ok := a.unfolded(v, "Group", "Version", name); ok {
			return withoutEmpty(sources.FlatMap(a.AsGVK))
		}
		part := func(name string) flow.Set { return a.Field(v, flow.Member{Name: name}) }
		values := emptyGVK
		if !flow.IsType(v.Type, schemaPackage, "GroupVersion") {
			values = a.withPart(values, part(name), set)
		}
		values = a.withGroup(values, part("Group"))
		if flow.IsType(v.Type, schemaPackage, "GroupKind") || flow.IsType(v.Type, schemaPackage, "GroupResource") {
			return values
		}
		return a.withPart(values, part("Version"), setVersion)
	})
}

// unfolded returns what Unfold leads to, if that is not the value itself.
func (a *Analysis) unfolded(v flow.Identity, members ...string) (flow.Set, bool) {
	sources := a.Unfold(v, members...)
	return sources, len(sources) != 1 || sources[0].Identity != v
}

// withoutEmpty drops the zero value of a GVK that is also given real values.
func withoutEmpty(gvks flow.Set) flow.Set {
	if set := gvks.Filter(func(v flow.Identity) bool { return v.Class != flow.Unset && (v.Class != GVK || !GVKOf(v).Empty()) }); set.Has(GVK, flow.Unknown, ExistingRefs) {
		return set
	}
	return gvks
}
