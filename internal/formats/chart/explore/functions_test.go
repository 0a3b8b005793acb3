package explore_test

import (
	"maps"
	"testing"
)

func TestHelm4FunctionsAreEvaluated(t *testing.T) {
	const template = `{{ if gt (durationMinutes .Values.timeout) 60.0 }}kind: Slow{{ end }}
---
{{ mustToYaml .Values.object }}
---
kind: {{ (mustToToml (dict "kind" "Toml") | fromToml).kind }}
`
	expected := map[string]string{"Slow": "", "Object": "", "Toml": ""}
	if actual := kindsOf(run(t, load(t, "timeout: 2h\nobject: {kind: Object}", template))); !maps.Equal(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}
