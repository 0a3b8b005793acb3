package chart

import (
	"slices"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"
)

// HelmVersion is the version of Helm that installs a chart, as .Capabilities.HelmVersion.Version gives it.
type HelmVersion string

// The versions. Helm 4's engine renders for both, and this file restores what Helm 3 does differently with values.
const (
	Helm4 HelmVersion = "v4.3.3"
	// Helm3 is the version that helm-operator 1.42 embeds.
	Helm3 HelmVersion = "v3.18.6"
)

// Helm4Functions are the template functions that Helm 3 does not define.
var Helm4Functions = []string{
	"mustToYaml", "mustToToml", "mustToDuration", "durationRoundTo", "durationTruncateTo",
	"durationNanoseconds", "durationMicroseconds", "durationMilliseconds", "durationSeconds",
	"durationMinutes", "durationHours", "durationDays", "durationWeeks",
}

// reloadFirstValuesDocument sets the defaults of c to the first document of its values.yaml. Helm 4 merges all documents.
func reloadFirstValuesDocument(c *helmchart.Chart) error {
	for _, file := range c.Raw {
		if file.Name == "values.yaml" {
			c.Values = Values{}
			return yaml.Unmarshal(file.Data, &c.Values)
		}
	}
	return nil
}

// restoreNullDefaults adds the keys whose default is null to the coalesced values of c and its subcharts, unless
// overrides has them. Helm 4 removes these keys, which changes the results of hasKey, range and toYaml.
func restoreNullDefaults(c *helmchart.Chart, coalesced, overrides Values) {
	for key, value := range c.Values {
		// A null below a subchart's key removes that subchart's default in both versions.
		if !slices.ContainsFunc(c.Dependencies(), func(subchart *helmchart.Chart) bool { return subchart.Name() == key }) {
			restoreNullKey(key, value, coalesced, overrides)
		}
	}
	for _, subchart := range c.Dependencies() {
		if nested, ok := coalesced[subchart.Name()].(Values); ok {
			nestedOverrides, _ := overrides[subchart.Name()].(Values)
			restoreNullDefaults(subchart, nested, nestedOverrides)
		}
	}
}

func restoreNullKey(key string, defaultValue any, coalesced, overrides Values) {
	_, isPresent := coalesced[key]
	_, isOverridden := overrides[key]
	if defaultValue == nil && !isPresent && !isOverridden {
		coalesced[key] = nil
	}
	defaults, _ := defaultValue.(Values)
	nestedOverrides, _ := overrides[key].(Values)
	if nested, ok := coalesced[key].(Values); ok && nested != nil {
		for nestedKey, value := range defaults {
			restoreNullKey(nestedKey, value, nested, nestedOverrides)
		}
	}
}
