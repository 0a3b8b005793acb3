package needs

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/kube/served"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// asServed returns the kind that the server's RESTMapper takes a name for. It knows each kind in lower case too.
func (d *derivation) asServed(kind schema.GroupVersionKind) schema.GroupVersionKind {
	if kind.Kind != strings.ToLower(kind.Kind) {
		return kind
	}
	for _, known := range d.catalog.Kinds() {
		if known.Group == kind.Group && strings.ToLower(known.Kind) == kind.Kind {
			return known.WithVersion(kind.Version)
		}
	}
	return kind
}

// checkOwnerExists reports a blocking reference that the server cannot map, and returns false for it.
func (d *derivation) checkOwnerExists(ownership model.Ownership, owner kinds.Info) bool {
	kind := ownership.Owner
	switch {
	case kind.Kind == "":
		d.report(ownership.Evidence, model.Finding{
			Code: codes.UnknownOwnerKind, Severity: model.Error,
			Message:      "a blocking reference has no kind",
			ClusterError: "metadata.ownerReferences.kind: Invalid value",
			Fix:          "Set Kind and APIVersion to the owner's.",
		})
		return false
	case ownership.Spelled && !owner.Known:
		return d.checkUndeclaredKind(ownership)
	case ownership.Spelled && isUnserved(kind.Version, owner):
		d.reportUnmapped(ownership, "Use a version that is served: "+strings.Join(owner.Versions, ", ")+".")
		return false
	}
	if release := served.Catalog()[kind].Removed; release != 0 {
		d.report(ownership.Evidence, model.Finding{
			Code: codes.RemovedOwnerVersion, Severity: model.Warning,
			Message:      fmt.Sprintf("a blocking reference names %s, which is not served from Kubernetes %s on", describe(kind), release),
			ClusterError: noMapping(kind),
			Fix:          "Name the owner by a version that your clusters serve.",
		})
	}
	return true
}

// isUnserved does not trust the copy of another project's CRD, which may be older than the one installed.
func isUnserved(version string, owner kinds.Info) bool {
	return version != "" && (owner.BuiltIn || owner.Own) && len(owner.Versions) > 0 && !slices.Contains(owner.Versions, version)
}

func (d *derivation) checkUndeclaredKind(ownership model.Ownership) bool {
	kind := ownership.Owner
	known := d.catalog.Kinds()
	if i := slices.IndexFunc(known, func(meant schema.GroupKind) bool { return d.isMisspelling(kind, meant) }); i >= 0 {
		d.reportUnmapped(ownership, d.suggest(kind, known[i]))
		return false
	}
	if !d.catalog.KnowsAllOf(kind.Group) {
		return true
	}
	fix := `Name a kind that exists. If another project serves this one, list it under "kinds" in .ownerrbac.yaml.`
	// The project's own kind is the likelier one to be meant.
	elsewhere := slices.DeleteFunc(known, func(meant schema.GroupKind) bool { return !strings.EqualFold(meant.Kind, kind.Kind) })
	if len(elsewhere) > 0 {
		own := slices.IndexFunc(elsewhere, func(meant schema.GroupKind) bool { return d.catalog.Lookup(meant.WithVersion("")).Own })
		fix = d.suggest(kind, elsewhere[max(own, 0)])
	}
	d.reportUnmapped(ownership, fix)
	return false
}

// isMisspelling reports whether a name differs from a known kind only in case, or is its plural.
func (d *derivation) isMisspelling(written schema.GroupVersionKind, meant schema.GroupKind) bool {
	return strings.EqualFold(written.Group, meant.Group) &&
		(strings.EqualFold(written.Kind, meant.Kind) || strings.EqualFold(written.Kind, d.catalog.Lookup(meant.WithVersion("")).Plural))
}

func (d *derivation) suggest(written schema.GroupVersionKind, meant schema.GroupKind) string {
	if written.Group == meant.Group {
		return fmt.Sprintf("Write the kind as %q.", meant.Kind)
	}
	version := written.Version
	if known := d.catalog.Lookup(meant.WithVersion("")).Versions; len(known) > 0 && !slices.Contains(known, version) {
		version = known[0]
	}
	return fmt.Sprintf("Write APIVersion %q and Kind %q.", meant.WithVersion(version).GroupVersion(), meant.Kind)
}

func (d *derivation) reportUnmapped(ownership model.Ownership, fix string) {
	d.report(ownership.Evidence, model.Finding{
		Code: codes.UnknownOwnerKind, Severity: model.Error,
		Message:      fmt.Sprintf("a blocking reference names %s, which does not exist", describe(ownership.Owner)),
		ClusterError: noMapping(ownership.Owner),
		Fix:          fix,
	})
}

func noMapping(kind schema.GroupVersionKind) string {
	return fmt.Sprintf("cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion %s Kind %s", kind.GroupVersion(), kind.Kind)
}

// checkNames keeps a wildcard, or any other text that no server could serve, out of the rules.
func (d *derivation) checkNames(need model.Need) bool {
	plural, group := strings.TrimSuffix(need.Resource, "/finalizers"), need.Kind.Group
	if IsRequested(need) {
		plural, _, _ = strings.Cut(plural, "/")
	}
	if len(validation.IsDNS1035Label(plural)) == 0 && (group == "" || len(validation.IsDNS1123Subdomain(group)) == 0) {
		return true
	}
	d.report(need.Evidence[0], model.Finding{
		Code: codes.InvalidResource, Severity: need.Severity,
		Message: fmt.Sprintf("no cluster can serve %s as the resource %q in the group %q", need.Kind.Kind, plural, group),
		Fix:     "Write the group and the plural in lower-case letters, digits and hyphens, with dots only in the group.",
	})
	return false
}

// checkScopes only warns: the server admits such a reference.
func (d *derivation) checkScopes(ownership model.Ownership, owner kinds.Info) {
	if owner.Scope != model.Namespaced {
		return
	}
	for _, dependent := range ownership.Dependents {
		if d.catalog.Lookup(dependent).Scope != model.ClusterScoped {
			continue
		}
		d.report(ownership.Evidence, model.Finding{
			Code: codes.NamespacedOwner, Severity: model.Warning,
			Message: fmt.Sprintf("the namespaced %s owns a cluster-scoped %s: controller-runtime refuses such a reference, and the garbage collector cannot resolve it",
				ownership.Owner.Kind, dependent.Kind),
			Fix: fmt.Sprintf("Give the %s a cluster-scoped owner, or label it and delete it in a finalizer.", dependent.Kind),
		})
	}
}

func (d *derivation) report(at model.Evidence, finding model.Finding) {
	finding.Position, finding.Chain = at.Site, at.Chain
	d.findings = model.AppendFindings(d.findings, finding)
}

func describe(kind schema.GroupVersionKind) string {
	return strings.TrimSpace(strings.TrimSuffix(kind.GroupVersion().String(), "/") + " " + kind.Kind)
}
