// Package manifests finds the objects of an install that a new cluster refuses.
package manifests

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/checks/preflight/applyorder"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/kube/provided"
	"github.com/ownerrbac/ownerrbac/internal/kube/served"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Checker holds what manifests are judged against.
type Checker struct {
	Cluster  served.Cluster
	Catalog  *kinds.Catalog
	Provided *provided.Kinds
}

// Check returns the findings about an install.
func (c Checker) Check(read applyorder.Install) []model.Finding {
	shipped := index(read.Steps)
	var findings []model.Finding
	for _, object := range shipped.objects {
		if finding, found := c.checkKind(object, shipped, read); found {
			findings = append(findings, finding)
		}
		if finding, found := c.checkNamespace(object, shipped); found {
			findings = append(findings, finding)
		}
	}
	for i, finding := range findings {
		if read.Unordered && (finding.Code == codes.BeforeCRD || finding.Code == codes.BeforeNamespace) {
			findings[i].Severity = model.Warning
			findings[i].Message += ", if " + read.Name + " is applied with one command"
		}
	}
	return findings
}

// checkKind takes any kind to be shipped by a part of the install that was not read.
func (c Checker) checkKind(object sent, shipped contents, read applyorder.Install) (model.Finding, bool) {
	if object.APIVersion == "" || object.Kind == "" {
		return notAManifest(object), true
	}
	kind := object.GroupVersionKind()
	state := c.Cluster.StateOf(kind)
	definition, defined := shipped.definitionOf(kind)
	switch {
	case state == served.Current:
		return model.Finding{}, false
	case defined:
		return checkDefinition(object, definition)
	case state == served.Foreign:
		return c.unshipped(object, read), !read.Partial && !c.isThereBefore(kind, read)
	}
	finding, found := c.Cluster.Objection(kind)
	finding.Position = object.Position
	return finding, found
}

// isThereBefore takes the project's CRDs to be installed before an install that was found, as a chart of them would be.
func (c Checker) isThereBefore(kind schema.GroupVersionKind, read applyorder.Install) bool {
	info := c.Catalog.Lookup(kind)
	return c.Provided.Required(kind.GroupKind()) || read.ByOLM && kind.Group == applyorder.OLMGroup ||
		read.Found && info.Shipped && (info.Own || !(project.Tests|project.Tools).Holds(info.Position.File))
}

func notAManifest(object sent) model.Finding {
	missing := "kind not set"
	if object.APIVersion == "" {
		missing = "apiVersion not set"
	}
	return model.Finding{
		Code: codes.NotAManifest, Severity: model.Error, Position: object.Position,
		Message:      "this document is applied, but is no Kubernetes object",
		ClusterError: missing,
		Fix:          "Give it an apiVersion and a kind, or move it out of the install.",
	}
}

func checkDefinition(object sent, by definition) (model.Finding, bool) {
	kind := object.GroupVersionKind()
	finding := model.Finding{
		Severity: model.Error, Position: object.Position, ClusterError: served.NoMatch(kind),
		Fix:   "Apply the CRDs with a command of their own, and wait until they are established.",
		Chain: []model.Step{{Position: by.Position, Note: "the kind is defined here"}},
	}
	switch {
	case !slices.Contains(by.Versions, kind.Version):
		finding.Code = codes.UnshippedKind
		finding.Message = fmt.Sprintf("%s: its CRD does not serve version %s", describe(object.Document), kind.Version)
		finding.Fix = "Use a version that the CRD serves."
	case by.step < object.step:
		return model.Finding{}, false
	case object.order < by.order:
		finding.Code = codes.BeforeCRD
		finding.Message = describe(object.Document) + " is applied before its CRD"
	default:
		// The order is right, so a tool that applies one file at a time gets through.
		finding.Code, finding.Severity = codes.BesideCRD, model.Warning
		finding.Message = describe(object.Document) + " is applied together with its CRD, and kubectl apply looks up every kind before it sends anything"
	}
	return finding, true
}

func (c Checker) unshipped(object sent, read applyorder.Install) model.Finding {
	kind := object.GroupVersionKind()
	finding := model.Finding{
		Code: codes.UnshippedKind, Severity: model.Error, Position: object.Position, ClusterError: served.NoMatch(kind),
		Message: fmt.Sprintf("%s: %s does not serve %s, and the install does not ship it", describe(object.Document), c.Cluster, kind.GroupVersion()),
		Fix:     "Move it to an optional overlay or behind a chart's condition, ship its CRD, or declare the CRD as required.",
	}
	if served.PlatformOf(kind.Group) == c.Cluster.Platform {
		finding.Message = fmt.Sprintf("%s: %s does not serve %s, and the install does not ship it", describe(object.Document), c.Cluster, served.Name(kind))
	}
	if info := c.Catalog.Lookup(kind); info.Shipped && info.Own {
		finding.Fix = "Apply its CRD first, with a command of its own."
		finding.Chain = []model.Step{{Position: info.Position, Note: "this CRD is no part of the install"}}
	}
	if read.Variant {
		finding.Severity = model.Warning
		finding.Fix += " If " + read.Name + " is only for clusters that have the kind, silence this."
	}
	// kubebuilder's webhook scaffold asks for cert-manager to be installed first.
	if kind.Group == "cert-manager.io" {
		finding.Severity = model.Warning
		finding.Fix = "Have cert-manager installed first, and declare or silence it as a prerequisite."
	}
	return finding
}

func (c Checker) checkNamespace(object sent, shipped contents) (model.Finding, bool) {
	namespace, ok := shipped.namespaces[object.Namespace]
	if !ok || namespace.order < object.order || c.Cluster.HasNamespace(object.Namespace) || !c.isNamespaced(object.GroupVersionKind(), shipped) {
		return model.Finding{}, false
	}
	return model.Finding{
		Code: codes.BeforeNamespace, Severity: model.Error, Position: object.Position,
		Message:      fmt.Sprintf("%s is applied before its Namespace %s", describe(object.Document), object.Namespace),
		ClusterError: fmt.Sprintf("namespaces %q not found", object.Namespace),
		Fix:          "Put the Namespace first (kubectl reads a folder by file name), or apply what `ownerrbac preflight --ordered` prints.",
		Chain:        []model.Step{{Position: namespace.Position, Note: "the Namespace comes here"}},
	}, true
}

// isNamespaced is false for an unknown kind, since the server ignores the namespace of a cluster-scoped object.
func (c Checker) isNamespaced(kind schema.GroupVersionKind, shipped contents) bool {
	if definition, ok := shipped.definitionOf(kind); ok {
		return definition.Scope == model.Namespaced
	}
	return c.Cluster.Serves(kind) && c.Catalog.Lookup(kind).Scope == model.Namespaced
}

func describe(object yamldoc.Document) string {
	if object.Name == "" {
		return object.Kind
	}
	return object.Kind + " " + object.Name
}
