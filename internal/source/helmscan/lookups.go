package helmscan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/chart/explore"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

var lookupVerbs = []string{"get", "list"}

// addLookup adds the read of a template's lookup. Helm fails the release on any error but "not found".
func (c *chartScan) addLookup(lookup explore.Lookup) {
	request := model.Request{Verbs: []string{"get"}, Namespace: model.Namespace{Class: model.AllNamespaces}}
	if lookup.Name == "" {
		request.Verbs, request.Unnamed = []string{"list"}, true
	} else if isConstant(lookup.Name) {
		request.Names = []string{lookup.Name}
	}
	if !isNamed(lookup.APIVersion, lookup.Kind) || isOpen(lookup.APIVersion) {
		c.addUnresolved(model.OpenRequest{Verbs: lookupVerbs, Site: lookup.Position}, "cannot tell which kind this template looks up")
		return
	}
	request.Kind = schema.FromAPIVersionAndKind(lookup.APIVersion, lookup.Kind)
	if lookup.Namespace != "" {
		request.Namespace = parseNamespace(lookup.Namespace)
	}
	request.Evidence = evidence(lookup.Position, "the chart looks up the kind "+lookup.Kind, c.watchStep())
	request.Reason, request.Condition = "a template's lookup", formatCondition(lookup.Conditions)
	if !slices.ContainsFunc(c.source.Requests, func(other model.Request) bool { return other.Site == lookup.Position }) {
		c.source.Calls.Resolved++
	}
	c.lookups = append(c.lookups, lookup)
	c.source.Requests = append(c.source.Requests, request)
}

// addRenderedLookup adds a call that Helm's engine made, unless the interpreter found it. A sample can pass one to tpl.
func (c *chartScan) addRenderedLookup(lookup explore.Lookup) {
	isKnown := slices.ContainsFunc(c.lookups, func(known explore.Lookup) bool {
		return known.APIVersion == lookup.APIVersion && known.Kind == lookup.Kind && (known.Name == "") == (lookup.Name == "") &&
			(len(known.Conditions) == 0 || len(lookup.Conditions) > 0)
	})
	// The interpreter reports a kind that is missing from the values.
	if !isKnown && isNamed(lookup.APIVersion, lookup.Kind) {
		c.addLookup(lookup)
	}
}

// isConstant reports whether rendered text depends neither on an unknown value nor on the custom resource's name or namespace.
func isConstant(text string) bool {
	const missingValue = "<nil>"
	markers := []string{chart.DefaultRelease, chart.DefaultNamespace, missingValue}
	return !isOpen(text) && !slices.ContainsFunc(markers, func(marker string) bool { return strings.Contains(text, marker) })
}

// parseNamespace classifies a rendered namespace. An empty one is the release's, which is that of the custom resource.
func parseNamespace(namespace string) model.Namespace {
	if namespace == "" || !isConstant(namespace) {
		return model.Namespace{Class: model.UnknownNamespace}
	}
	return model.Namespace{Class: model.ConstantNamespace, Name: namespace}
}
