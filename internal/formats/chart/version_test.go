package chart_test

import (
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

var versionedChart = files{
	"values.yaml":               "first: 1\nempty: null\ntable: {empty: null, removed: null}\nstore: {size: null}\n---\nsecond: 2\n",
	"charts/store/Chart.yaml":   metadata("store"),
	"charts/store/values.yaml":  "size: 3\nempty: null\n",
	"templates/values.yaml":     `values: {{ omit .Values "store" | toJson }}`,
	"templates/subchart.yaml":   `store: {{ omit .Values.store "global" "size" | toJson }}`,
	"templates/capability.yaml": `major: {{ (semver .Capabilities.HelmVersion.Version).Major }}`,
}

func TestValuesFollowTheHelmVersion(t *testing.T) {
	p := save(t, versionedChart)
	for version, expected := range map[chart.HelmVersion][]string{
		chart.Helm3: {"major: 3", `store: {"empty":null}`, `values: {"empty":null,"first":1,"table":{"empty":null,"removed":null}}`},
		chart.Helm4: {"major: 4", `store: {}`, `values: {"first":1,"second":2,"table":{}}`},
	} {
		loaded, err := chart.LoadFor(version, p, "app")
		if err != nil {
			t.Fatal(err)
		}
		expectFiles(t, loaded, chart.Options{},
			"app/templates/capability.yaml "+expected[0],
			"app/templates/subchart.yaml "+expected[1],
			"app/templates/values.yaml "+expected[2])
	}
}

func TestHelm4ValuesAgreeWithTheCommand(t *testing.T) {
	p := save(t, versionedChart)
	printed := testtool.Shell{Dir: p.Root}.Run(t, testtool.Path(t, "helm"), "template", "app").Stdout
	rendering, err := load(t, p).Render(chart.Options{})
	if err != nil || len(rendering.Files) != 3 {
		t.Fatalf("rendered %v, %v", rendering.Files, err)
	}
	for _, file := range rendering.Files {
		if !strings.Contains(printed, "\n"+file.Text+"\n") {
			t.Errorf("helm did not print %q:\n%s", file.Text, printed)
		}
	}
}

func TestEveryHelm4FunctionCanBeCalled(t *testing.T) {
	for _, name := range chart.Helm4Functions {
		args := []any{"90m"}
		switch {
		case strings.HasSuffix(name, "To"):
			args = append(args, "1h")
		case name == "mustToToml":
			args = []any{chart.Values{"a": 1}}
		}
		if result, err := chart.CallFunction(name, args); result == nil || err != nil {
			t.Errorf("%s: result %v, error %v", name, result, err)
		}
	}
}

func TestTextAfterASeparatorStartsADocument(t *testing.T) {
	p := save(t, files{"templates/a.yaml": "a: 1\n---\n{{- if true -}}\nb: 2{{ end }}"})
	expectFiles(t, load(t, p), chart.Options{}, "app/templates/a.yaml a: 1\n---\nb: 2")
}

func TestLocalDependencies(t *testing.T) {
	dependency := func(name, repository string) string {
		return "dependencies: [{name: " + name + ", version: 1.0.0, repository: 'file://" + repository + "'}]\n"
	}
	content := files{
		"Chart.yaml":                   metadata("app") + dependency("outer", "../outer"),
		"../outer/Chart.yaml":          metadata("outer") + dependency("inner", "../inner"),
		"../inner/Chart.yaml":          metadata("inner"),
		"../inner/templates/name.yaml": "name: {{ .Chart.Name }}",
	}
	expectFiles(t, load(t, save(t, content)), chart.Options{}, "inner/templates/name.yaml name: inner")

	content["../inner/Chart.yaml"] += dependency("app", "../app")
	const expected = "inner/Chart.yaml: the dependency app forms a cycle through app"
	if _, err := chart.Load(save(t, content), "app"); err == nil || err.Error() != expected {
		t.Errorf("error is %v, expected %s", err, expected)
	}

	// Helm installs the copy in charts/, even if it is out of date.
	content["charts/outer/Chart.yaml"], content["charts/outer/templates/a.yaml"] = metadata("outer"), "vendored: true"
	expectFiles(t, load(t, save(t, content)), chart.Options{}, "app/charts/outer/templates/a.yaml vendored: true")
}
