// Package watches finds the watches that a new cluster does not serve, or does not allow.
package watches

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/checks/preflight/applyorder"
	"github.com/ownerrbac/ownerrbac/internal/checks/preflight/manifests"
	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/kube/provided"
	"github.com/ownerrbac/ownerrbac/internal/kube/served"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/watchscan"
)

// testCluster are the folders where another project's CRD is a copy for tests, and is not installed.
const testCluster = project.Tests | project.Tools

// Checker holds what watches are judged against.
type Checker struct {
	Cluster  served.Cluster
	Catalog  *kinds.Catalog
	Provided *provided.Kinds
	// Named is the install that the user named, whose roles alone are judged. It is empty if there is none.
	Named applyorder.Install
}

// Unserved returns a finding for each watch that always starts, on a kind that may not be there.
func (c Checker) Unserved(watches []watchscan.Watch, in applyorder.Install) []model.Finding {
	installed := manifests.CustomKinds(in.Steps)
	var findings []model.Finding
	for _, watch := range watches {
		if !watch.Unchecked || slices.Contains(installed, watch.Kind.GroupKind()) {
			continue
		}
		finding, found := c.Cluster.Objection(watch.Kind)
		if c.Cluster.StateOf(watch.Kind) == served.Foreign {
			finding, found = c.foreign(watch, in, installed)
		}
		if found {
			finding.Position, finding.Chain = watch.Site, append(slices.Clone(watch.Chain), finding.Chain...)
			findings = append(findings, finding)
		}
	}
	return findings
}

func (c Checker) foreign(watch watchscan.Watch, in applyorder.Install, installed []schema.GroupKind) (model.Finding, bool) {
	kind, info := watch.Kind, c.Catalog.Lookup(watch.Kind)
	finding := model.Finding{
		Code: codes.OptionalAPIWatch, Severity: model.Error, ClusterError: served.NoMatch(kind),
		Message: fmt.Sprintf("%s is watched with no discovery check, and %s does not serve it", served.Name(kind), c.Cluster),
		Fix:     "Start the watch only if the RESTMapper or discovery knows the kind. Or ship its CRD, or declare it as required.",
	}
	if (served.Cluster{Platform: served.OpenShift, Release: c.Cluster.Release}).Serves(kind) {
		finding.Fix += " For an operator that runs on OpenShift alone, pass --platform openshift."
	}
	switch {
	case c.Provided.Required(kind.GroupKind()) || in.ByOLM && kind.Group == applyorder.OLMGroup:
		return finding, false
	case info.Shipped && info.Own && leavesOut(in, kind.Group, installed):
		finding.Message = served.Name(kind) + " is watched, and the install leaves out its CRD"
		if in.Found {
			finding.Message = served.Name(kind) + " is watched, and " + in.Name + " leaves out its CRD"
		}
		finding.Fix = "Add the CRD to the install, beside the others of its group."
		finding.Chain = []model.Step{{Position: info.Position, Note: "this CRD is no part of the install"}}
	case info.Own || info.Shipped && !testCluster.Holds(info.Position.File):
		return finding, false
	}
	return finding, !c.Provided.Embedded(kind.GroupKind())
}

// leavesOut reports whether the install is evidently the one that brings a group's CRDs.
func leavesOut(in applyorder.Install, group string, installed []schema.GroupKind) bool {
	return !in.Partial && !in.Unordered && slices.ContainsFunc(installed, func(kind schema.GroupKind) bool { return kind.Group == group })
}
