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
	"github.com/ownerrbac/ownerrbac/internal/project"
)

var kindLine = regexp.MustCompile(`(?m)^kind: *(\S+)`)

func load(t *testing.T, values, template string) *chart.Chart {
	t.Helper()
	loaded, err := chart.Load(project.New(t.TempDir(), map[string][]byte{
		"Chart.yaml":         []byte("apiVersion: v2\nname: app\nversion: 1.0.0\n"),
		"values.yaml":        []byte(values),
		"values.schema.json": []byte(`{"properties": {"listed": {"enum": ["A", "B"]}}}`),
		"files/extra.yaml":   []byte("kind: FromFile\n"),
		"templates/t.yaml":   []byte(template),
	}), ".")
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func run(t *testing.T, c *chart.Chart, fixed ...string) explore.Result {
	t.Helper()
	parts, err := c.Parts(chart.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return explore.Chart(parts, fixed)
}

// kindsOf gives each kind with its plainest conditions. One that is up to the user is "<value>".
func kindsOf(result explore.Result) map[string]string {
	slices.SortStableFunc(result.Variants, func(a, b explore.Variant) int { return b.Distance - a.Distance })
	kinds := map[string]string{}
	for _, variant := range result.Variants {
		for _, match := range kindLine.FindAllStringSubmatch(variant.Text, -1) {
			if name, open := explore.OpenValue(match[1]); open {
				kinds["<"+name+">"] = ""
			} else {
				kinds[match[1]] = strings.Join(variant.Conditions, ", ")
			}
		}
	}
	return kinds
}

func TestKindsAndTheirConditions(t *testing.T) {
	type kinds = map[string]string
	for name, c := range map[string]struct {
		values, template string
		want             kinds
	}{
		"off by default":  {"a: {enabled: false}", "{{ if .Values.a.enabled }}kind: A{{ end }}", kinds{"A": "a.enabled=true"}},
		"absent table":    {"", "{{ if and .Values.a .Values.a.b }}kind: A{{ end }}", kinds{"A": "a value for a.b"}},
		"else":            {"a: true", "{{ if .Values.a }}kind: A{{ else }}kind: B{{ end }}", kinds{"A": "", "B": "a=false"}},
		"with":            {"a: {}", "{{ with .Values.a }}{{ if eq .mode \"x\" }}kind: A{{ end }}{{ end }}", kinds{"A": "a.mode=x"}},
		"empty range":     {"a: []", "{{ range $i, $x := .Values.a }}---\nkind: A\nname: {{ $x.b.c }}\n{{ end }}", kinds{"A": "a value for a"}},
		"item of a range": {"a: {x: {b: false}}", "{{ range .Values.a }}{{ if not .b }}{{ continue }}{{ end }}kind: A{{ end }}", kinds{"A": "a.x.b=true"}},
		"piece of a name": {"a: false", "kind: {{ if .Values.a }}Cluster{{ end }}Role", kinds{"Role": "", "ClusterRole": "a=true"}},
		"ternary":         {"a: false", `kind: {{ ternary "A" "B" .Values.a }}`, kinds{"A": "a=true", "B": ""}},
		"variable":        {"a: false", "{{ $k := \"A\" }}{{ if .Values.a }}{{ $k = \"B\" }}{{ end }}\nkind: {{ $k }}", kinds{"A": "", "B": "a=true"}},
		"flag in a dict":  {"a: false", `{{ $d := dict "x" false }}{{ if .Values.a }}{{ $_ := set $d "x" true }}{{ end }}{{ if $d.x }}kind: A{{ end }}`, kinds{"A": "a=true"}},
		"helper's answer": {"a: false", `{{ define "on" }}{{ if .Values.a }}yes{{ end }}{{ end }}{{ if include "on" . }}kind: A{{ end }}`, kinds{"A": "a=true"}},
		"helper's object": {"a: false", `{{ define "o" }}{{ if .on }}kind: {{ .kind }}{{ end }}{{ end }}{{ include "o" (dict "on" .Values.a "kind" "A") }}`, kinds{"A": "a=true"}},
		"compared words":  {"k: A", "kind: {{ .Values.k }}\n{{ if eq .Values.k \"B\" }}b: 1{{ end }}", kinds{"A": "", "B": "k=B", "<k>": ""}},
		"schema's words":  {"listed: A", "kind: {{ .Values.listed }}", kinds{"A": "", "B": "listed=B"}},
		"lower, default":  {"", `{{ if eq (.Values.k | default "a" | lower) "b" }}kind: B{{ end }}`, kinds{"B": "k=b"}},
		"number":          {"count: 1", "{{ if gt (int .Values.count) 1 }}kind: A{{ end }}", kinds{"A": "`gt (int .Values.count) 1` being true"}},
		"served API":      {"", `{{ if .Capabilities.APIVersions.Has "x.io/v1" }}kind: A{{ end }}`, kinds{"A": "a cluster that serves x.io/v1"}},
		"upgrade":         {"", "{{ if .Release.IsUpgrade }}kind: A{{ end }}", kinds{"A": ".Release.IsUpgrade=true"}},
		"lookup":          {"", `{{ if lookup "v1" "Secret" "a" "b" }}kind: A{{ end }}`, kinds{"A": "`lookup \"v1\" \"Secret\" \"a\" \"b\"` being true"}},
		"file":            {"a: false", `{{ if .Values.a }}{{ tpl (.Files.Get "files/extra.yaml") . }}{{ end }}`, kinds{"FromFile": "a=true"}},
		"past errors":     {"a: false", "{{ if .Values.a }}{{ fail \"no\" }}{{ div 1 0 }}{{ .Values.x.y.z | b64enc }}\nkind: A{{ end }}", kinds{"A": "a=true"}},
		"missing helper":  {"", `kind: {{ include "nowhere" . }}`, kinds{"<>": ""}},
		"key of the top":  {"", `{{ if hasKey .Values "a" }}kind: A{{ end }}`, kinds{"A": "a value for a"}},
		"dig":             {"", `{{ if dig "a" "b" false .Values.AsMap }}kind: A{{ end }}`, kinds{"A": "a.b=true"}},
		"copied values":   {"a: false", `{{ $v := deepCopy .Values }}{{ if $v.a }}kind: A{{ end }}`, kinds{"A": "`$v.a` being true"}},
		"copied context":  {"a: false", `{{ with deepCopy . }}{{ if .Values.a }}kind: A{{ end }}{{ end }}`, kinds{"A": "`.Values.a` being true"}},
		"set in a dict":   {"a: false", `{{ $d := dict }}{{ $_ := set $d "x" .Values.a }}{{ if $d.x }}kind: A{{ end }}`, kinds{"A": "`$d.x` being true"}},
		"merged table":    {"a: {}", `{{ $d := dict }}{{ $_ := merge $d .Values.a }}{{ range $d }}kind: A{{ end }}`, kinds{"A": "`$d` being true"}},
		"never":           {"", "{{ if false }}kind: A{{ end }}{{ if eq .Chart.Name \"other\" }}kind: B{{ end }}{{/*\nkind: C\n*/}}", kinds{}},
		"contradiction":   {"a: true", "{{ if .Values.a }}{{ if not .Values.a }}kind: A{{ end }}{{ end }}", kinds{}},
		"old cluster":     {"", `{{ if semverCompare "<1.25" .Capabilities.KubeVersion.GitVersion }}kind: A{{ else }}kind: B{{ end }}`, kinds{"B": ""}},
		"fixed":           {"pinned: ''", "{{ if and .Values.a .Values.pinned }}kind: A{{ end }}", kinds{}},
	} {
		t.Run(name, func(t *testing.T) {
			result := run(t, load(t, c.values, c.template), "pinned")
			if got := kindsOf(result); !maps.Equal(got, c.want) || len(result.Failures) > 0 {
				t.Errorf("got %q and %v, want %q", got, result.Failures, c.want)
			}
		})
	}
}

func TestFailuresArePlaced(t *testing.T) {
	for template, want := range map[string]string{
		"kind: A\n{{ end }}": "templates/t.yaml:2: unexpected {{end}}",
		`{{ define "x" }}{{ template "x" }}{{ template "x" }}{{ end }}{{ template "x" }}`: "templates/t.yaml: it loops or includes itself without end",
	} {
		if got := fmt.Sprint(run(t, load(t, "", template)).Failures); got != "["+want+"]" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestIndependentSwitchesAreNotMultiplied(t *testing.T) {
	const switches = 100
	var template strings.Builder
	for i := range switches {
		fmt.Fprintf(&template, "{{ if .Values.v%d }}\n---\nkind: K%d\nspec: {{ if .Values.w%d }}1{{ end }}\n{{ end }}", i, i, i)
	}
	result := run(t, load(t, "", template.String()))
	if len(kindsOf(result)) != switches || len(result.Variants) > 2*switches {
		t.Errorf("%d kinds in %d variants", len(kindsOf(result)), len(result.Variants))
	}
}

// generator writes templates over three switches and one word.
type generator struct {
	*rand.Rand
	kinds int
}

func (g *generator) condition(depth int) string {
	switch choice := g.IntN(3 + 3*min(depth, 1)); choice {
	case 0, 1:
		return ".Values." + string("abc"[g.IntN(3)])
	case 2:
		return fmt.Sprintf("(%s .Values.word %q)", []string{"eq", "ne"}[g.IntN(2)], string("xy"[g.IntN(2)]))
	case 3:
		return "(not " + g.condition(depth-1) + ")"
	default:
		return fmt.Sprintf("(%s %s %s)", []string{"and", "or"}[choice-4], g.condition(depth-1), g.condition(depth-1))
	}
}

func (g *generator) block(depth int) string {
	if depth == 0 || g.IntN(4) == 0 {
		g.kinds++
		return fmt.Sprintf("\n---\nkind: K%d\n", g.kinds)
	}
	return fmt.Sprintf("{{ if %s }}%s{{ else }}%s{{ end }}", g.condition(2), g.block(depth-1), g.block(depth-1))
}

func TestExploringFindsWhatHelmRendersUnderEveryValue(t *testing.T) {
	for seed := range uint64(150) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 1))}
		template := g.block(3) + g.block(2)
		c := load(t, "{a: false, b: true, c: false, word: x}", template)
		rendered := map[string]bool{}
		for i := range 24 {
			values := chart.Values{"a": i&1 > 0, "b": i&2 > 0, "c": i&4 > 0, "word": string("xyz"[i/8])}
			rendering, err := c.Render(chart.Options{Values: []chart.Values{values}})
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range kindLine.FindAllStringSubmatch(rendering.Files[0].Text, -1) {
				rendered[match[1]] = true
			}
		}
		got, want := slices.Sorted(maps.Keys(kindsOf(run(t, c)))), slices.Sorted(maps.Keys(rendered))
		if !slices.Equal(got, want) {
			t.Errorf("seed %d: explored %v, Helm renders %v:\n%s", seed, got, want, template)
		}
	}
}

func FuzzExploreNeverPanics(f *testing.F) {
	f.Add(`{{ range $k, $v := .Values }}{{ index $v 1 "a" | quote }}{{ break }}{{ else }}{{ . }}{{ end }}`)
	f.Add(`{{ with $x := (dict "a").a.b }}{{ $x = 1 }}{{ end }}{{ and }}{{ eq }}{{ ternary }}{{ tpl "{{" . }}{{ len 1 }}`)
	f.Add(`{{ .Files.Glob 1 }}{{ .Chart.Nope }}{{ index .Files .Values }}{{ range 3 }}{{ . }}{{ end }}{{ nil }}`)
	f.Fuzz(func(t *testing.T, template string) {
		for _, variant := range run(t, load(t, "a: [1, {b: c}]", template)).Variants {
			if variant.Path != "templates/t.yaml" {
				t.Errorf("a variant of %s", variant.Path)
			}
		}
	})
}
