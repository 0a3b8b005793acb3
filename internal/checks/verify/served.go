package verify

import (
	"context"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

// asServed returns a need with the plural and scope that the cluster gives its
// kind, since admission goes by those, and reports an owner that it could not map.
func (v *verifier) asServed(ctx context.Context, need model.Need) (model.Need, error) {
	if need.Kind.Kind == "" {
		return need, nil // The source spells the resource.
	}
	kind, err := v.cluster.lookUp(ctx, need.Kind.GroupKind())
	if err != nil {
		return need, err
	}
	// Admission maps each reference by the version that it names.
	for _, named := range needs.ByVersion(need) {
		version := named.Kind.Version
		isServed := slices.Contains(kind.versions, version) || version == "" && len(kind.versions) > 0
		if !isServed && need.Purpose == needs.BlockOwner {
			v.add(unservedOwner(named, kind.versions, v.Catalog.Lookup(need.Kind)))
		}
	}
	if len(kind.versions) == 0 {
		return need, nil
	}
	if plural, _, _ := strings.Cut(need.Resource, "/"); plural != kind.resource.Name {
		v.add(otherPlural(need, plural, kind.resource.Name))
		need.Resource = kind.resource.Name + strings.TrimPrefix(need.Resource, plural)
	}
	need.Scope, need.DefaultPlural = model.ClusterScoped, false
	if kind.resource.Namespaced {
		need.Scope = model.Namespaced
	}
	return need, nil
}
