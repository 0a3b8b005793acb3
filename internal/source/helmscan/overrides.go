package helmscan

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
)

// overrides are the values that a watch lays over every resource's spec.
type overrides struct {
	values chart.Values
	// paths name them. No resource can change these.
	paths []string
}

// expandOverrides does as helm-operator does: environment, then template, then
// --set-string, so that even `false` is a true value. A hybrid operator uses --set.
// An override that reads the operator's environment is left out: it may be anything.
func expandOverrides(raw map[string]string, hybrid bool) (overrides, error) {
	set := strvals.ParseIntoString
	if hybrid {
		set = strvals.ParseInto
	}
	expanded := overrides{values: chart.Values{}}
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		text, known, err := expandOverride(key, raw[key])
		if err == nil && known {
			err = set(key+"="+text, expanded.values)
			expanded.paths = append(expanded.paths, strings.NewReplacer(`\.`, ".", "[", ".", "]", "").Replace(key))
		}
		if err != nil {
			return overrides{}, fmt.Errorf("overrideValues: %s: %w", key, err)
		}
	}
	return expanded, nil
}

func expandOverride(key, raw string) (text string, known bool, err error) {
	known = true
	raw = os.Expand(raw, func(string) string {
		known = false
		return ""
	})
	if !known || !strings.Contains(raw, "{{") {
		return raw, known, nil
	}
	functions := sprig.HermeticTxtFuncMap()
	for name := range sprig.TxtFuncMap() {
		if functions[name] == nil {
			functions[name] = func(...any) string {
				known = false
				return ""
			}
		}
	}
	parsed, err := template.New(key).Funcs(functions).Parse(raw)
	if err != nil {
		return "", false, err
	}
	var out strings.Builder
	if err := parsed.Execute(&out, nil); err != nil && known {
		return "", false, err
	}
	return out.String(), known, nil
}
