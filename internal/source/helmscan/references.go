package helmscan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// addOwnReferences counts the blocking references that a template writes, if they reach the cluster.
func (c *chartScan) addOwnReferences(seen sighting) {
	if len(seen.blocking) == 0 {
		return
	}
	site := c.position(seen.file, `blockOwnerDeletion`, `ownerReferences`, `\{\{`)
	reason, known := c.whyReferencesStay(seen)
	if !known {
		c.report(codes.UnknownDependentScope.At(site,
			fmt.Sprintf("helm-operator keeps this blocking reference only if %s is cluster-scoped, and nothing says whether it is", seen.kind.Kind),
			"Give the kind's scope in .ownerrbac.yaml, or add its CRD to the project."))
	}
	if reason == "" {
		return
	}
	why := evidence(site, "the chart's own reference is kept, since "+reason, c.watchStep())
	for _, named := range seen.blocking {
		if !isNamed(named.apiVersion, named.kind) {
			c.reportUnresolved(seen, named, why)
			continue
		}
		kind := schema.FromAPIVersionAndKind(named.apiVersion, named.kind)
		c.own(model.Ownership{Owner: kind, Spelled: true, Blocking: true, Dependents: []schema.GroupVersionKind{seen.kind}, Evidence: why})
	}
}

// reportUnresolved is an error unless the defaults or a sample name an owner there.
func (c *chartScan) reportUnresolved(seen sighting, named owner, why model.Evidence) {
	settled := slices.ContainsFunc(c.sightings, func(other sighting) bool {
		return other.file == seen.file && other.kind == seen.kind && slices.ContainsFunc(other.blocking, func(o owner) bool {
			return isNamed(o.apiVersion, o.kind) && (o.kind == named.kind || !kindName.MatchString(named.kind) || isOpen(named.kind))
		})
	})
	if settled {
		return
	}
	before := len(c.source.Findings)
	c.report(model.Finding{
		Code: codes.UnresolvedOwner, Severity: model.Error, Position: why.Site, Chain: why.Chain,
		Message: "the owner of this blocking reference is not named by the chart or its values",
		Fix:     "Put a resource whose values name the owner in config/samples, or write the owner's apiVersion and kind in the template.",
	})
	c.source.BlockingSites += len(c.source.Findings) - before
}

// whyReferencesStay is empty where helm-operator replaces an object's references with its own.
func (c *chartScan) whyReferencesStay(seen sighting) (reason string, known bool) {
	scope := c.catalog.Lookup(seen.kind).Scope
	switch {
	case c.hybrid:
		return "helm-operator-plugins only adds to it", true
	case seen.keep:
		return "the object's resource policy is keep", true
	case c.catalog.Lookup(c.watch.GroupVersionKind).Scope == model.ClusterScoped:
		return "", true
	case scope == model.ClusterScoped:
		return "the object is cluster-scoped", true
	case seen.namespace != "" && seen.namespace != chart.DefaultNamespace:
		return "the object is in another namespace", true
	}
	return "", scope == model.Namespaced
}
