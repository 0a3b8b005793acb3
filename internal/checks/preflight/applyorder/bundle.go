package applyorder

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
)

// OLMGroup is the API group of the Operator Lifecycle Manager.
const OLMGroup = "operators.coreos.com"

// bundleMetadata marks the folder above a bundle's manifests.
const bundleMetadata = "metadata/annotations.yaml"

// bundleOverlay is the kustomization that operator-sdk generates a bundle from.
const bundleOverlay = "config/manifests"

func isForBundle(object yamldoc.Document) bool {
	return isCSV(object) || object.GroupVersionKind().Group == "scorecard.operatorframework.io"
}

func isCSV(object yamldoc.Document) bool {
	return object.Kind == "ClusterServiceVersion" && object.GroupVersionKind().Group == OLMGroup
}

func runsPods(object yamldoc.Document) bool {
	return yamldoc.Lookup(object.Node, "spec", "template", "spec", "containers") != nil
}

// isBundle reports whether nothing but OLM could start the operator from the objects.
func isBundle(objects Step) bool {
	return slices.ContainsFunc(objects, isCSV) && !slices.ContainsFunc(objects, runsPods)
}

// asBundle gives the steps of OLM, which goes by kinds and not by file names.
func asBundle(objects Step) Install {
	var crds, rest Step
	for _, object := range objects {
		if object.Kind == "CustomResourceDefinition" {
			crds = append(crds, object)
		} else if object.Kind != "" {
			rest = append(rest, object)
		}
	}
	return Install{Steps: []Step{crds, rest}, ByOLM: true}
}
