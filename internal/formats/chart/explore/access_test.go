package explore_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/chart/explore"
)

func settingsOf(t *testing.T, c *chart.Chart) []explore.Setting {
	t.Helper()
	parts, err := c.Parts(chart.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return explore.Settings(parts, false).Grants
}

func textWith(t *testing.T, c *chart.Chart, setting explore.Setting) string {
	t.Helper()
	options := chart.Options{Values: []chart.Values{setting.Values}, APIVersions: slices.Collect(maps.Keys(setting.Serves))}
	rendering, err := c.Render(options)
	if err != nil || len(rendering.Files) == 0 {
		return ""
	}
	return rendering.Files[0].Text
}

func TestHelmRendersTheRoleWithItsSetting(t *testing.T) {
	for name, c := range map[string]struct{ values, template, want string }{
		"two switches":        {"{a: false, b: true}", "{{ if and .Values.a (not .Values.b) }}ROLE{{ end }}", "a=true, b=false"},
		"nested":              {"{a: {mode: x}}", `{{ with .Values.a }}{{ if eq .mode "y" }}{{ if $.Values.b }}ROLE{{ end }}{{ end }}{{ end }}`, "a.mode=y, b=true"},
		"an empty list":       {"{a: []}", "{{ range .Values.a }}ROLE{{ end }}", "a={sample}"},
		"no default":          {"", "{{ range .Values.a }}ROLE{{ . | trunc 9 }}{{ end }}", "a={sample}"},
		"a list of tables":    {"{a: []}", "{{ range .Values.a }}{{ if .own }}ROLE{{ .to.name | trunc 9 }}{{ toYaml .rules }}{{ end }}{{ end }}", "a[0].own=true, a[0].to.name=sample"},
		"an item of a list":   {"{a: [{name: x, own: false}]}", "{{ range .Values.a }}{{ if .own }}ROLE{{ .name | trunc 9 }}{{ end }}{{ end }}", "a[0].own=true"},
		"an empty table":      {"{a: {}}", "{{ range $k, $v := .Values.a }}{{ if $v.own }}ROLE{{ $k | trunc 9 }}{{ end }}{{ end }}", "a.sample.own=true"},
		"an emptied list":     {"{a: [x]}", "{{ if not .Values.a }}ROLE{{ end }}", "a=[]"},
		"an emptied word":     {"{a: x}", "{{ if empty .Values.a }}ROLE{{ end }}", `a=""`},
		"a word to split":     {`{a: ""}`, `{{ if .Values.a }}{{ range splitList "," .Values.a }}ROLE{{ end }}{{ end }}`, "a=sample"},
		"a length":            {"{a: []}", "{{ if gt (len .Values.a) 0 }}ROLE{{ end }}", "a={sample}"},
		"a greater length":    {"{a: []}", "{{ if gt (len .Values.a) 1 }}ROLE{{ end }}", "a={sample,sample2}"},
		"a word in a list":    {"{a: [x]}", `{{ if has "y" .Values.a }}ROLE{{ end }}`, "a={y}"},
		"a list of words":     {"{a: x}", `{{ if has .Values.a (list "y" "z") }}ROLE{{ end }}`, "a=y"},
		"a number":            {"{a: 1}", "{{ if gt (int .Values.a) 1 }}ROLE{{ end }}", "a=2"},
		"a key":               {"{a: {}}", `{{ if hasKey .Values.a "b" }}ROLE{{ end }}`, "a.b=sample"},
		"a key with a dot":    {"{a.b: false}", `{{ if index .Values "a.b" }}ROLE{{ end }}`, `a\.b=true`},
		"dig":                 {"{a: {}}", `{{ if dig "b" "c" false .Values.a }}ROLE{{ end }}`, "a.b.c=true"},
		"its own namespace":   {`{a: ""}`, "{{ if eq .Values.a .Release.Namespace }}ROLE{{ end }}", "a=release-namespace"},
		"what a helper gives": {"", `{{ define "n" }}{{ .Values.b | default "x" }}{{ end }}{{ if eq .Values.a (include "n" .) }}ROLE{{ end }}`, "a=x"},
		"a helper's answer":   {"{a: false}", `{{ define "on" }}{{ if .Values.a }}yes{{ end }}{{ end }}{{ if eq (include "on" .) "yes" }}ROLE{{ end }}`, "a=true"},
		"a helper's list":     {"{a: []}", `{{ define "l" }}{{ toJson .Values.a }}{{ end }}{{ range include "l" . | fromJsonArray }}ROLE{{ end }}`, "a={sample}"},
		"a kind":              {"{a: ClusterRole}", "kind: {{ .Values.a }}\nrules:\n", "a=Role"},
		"a kind by a helper":  {"{a: false}", `{{ define "k" }}{{ if not .Values.a }}Cluster{{ end }}Role{{ end }}kind: {{ include "k" . }}` + "\n", "a=true"},
		"an API":              {"", `{{ if .Capabilities.APIVersions.Has "x.io/v1" }}ROLE{{ end }}`, "a cluster that serves x.io/v1"},
	} {
		t.Run(name, func(t *testing.T) {
			loaded := load(t, c.values, strings.ReplaceAll(c.template, "ROLE", "\n---\nkind: Role\n# "))
			settings := settingsOf(t, loaded)
			at := slices.IndexFunc(settings, func(s explore.Setting) bool { return strings.Contains(textWith(t, loaded, s), "kind: Role\n") })
			if at < 0 || settings[at].String() != c.want {
				t.Errorf("the role comes with number %d of %q, want it with %q", at, settings, c.want)
			}
		})
	}
}

func TestOnlyWhatAddsAccessIsASetting(t *testing.T) {
	const template = `{{ define "name" }}{{ if .Values.name }}{{ .Values.name }}{{ else }}app{{ end }}{{ end }}
kind: Role
metadata:
  name: {{ include "name" . }}
  {{- if .Values.annotated }}
  annotations: {a: b}
  {{- end }}
rules:
{{- if .Values.usual }}
- resources: [a]
{{- end }}
- resources:
  - b
  {{- if .Values.more }}
  - c
  {{- end }}
{{- with .Values.extra }}
{{ toYaml . }}
{{- end }}
---
kind: RoleBinding
subjects:
- kind: ServiceAccount
  name: {{ include "name" . }}
`
	if got := fmt.Sprint(settingsOf(t, load(t, "{usual: true, extra: []}", template))); got != "[more=true]" {
		t.Errorf("got %s", got)
	}
}

func TestSettingsReachEveryRoleThatAnyValuesDo(t *testing.T) {
	names := regexp.MustCompile(`K\d+`)
	for seed := range uint64(25) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 2))}
		template := strings.ReplaceAll(g.block(3)+g.block(2), "kind: ", "kind: Role\nname: ")
		c := load(t, "{a: false, b: true, c: false, word: x}", template)
		reached := textWith(t, c, explore.Setting{})
		for _, setting := range settingsOf(t, c) {
			reached += textWith(t, c, setting)
		}
		for i := range 24 {
			values := chart.Values{"a": i&1 > 0, "b": i&2 > 0, "c": i&4 > 0, "word": string("xyz"[i/8])}
			for _, name := range names.FindAllString(textWith(t, c, explore.Setting{Values: values}), -1) {
				if !strings.Contains(reached, name+"\n") {
					t.Fatalf("seed %d: no setting reaches %s, as %v does:\n%s", seed, name, values, template)
				}
			}
		}
	}
}
