package chart_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

type files = map[string]string

func metadata(name string) string { return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n" }

// save writes a chart into the folder app of a new project.
func save(t *testing.T, content files) *project.Project {
	t.Helper()
	root := t.TempDir()
	all := files{"Chart.yaml": metadata("app")}
	maps.Copy(all, content)
	for name, text := range all {
		file := filepath.Join(root, "app", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return project.New(root, nil)
}

func packArchive(t *testing.T, content files) string {
	t.Helper()
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	out := tar.NewWriter(zipped)
	for name, text := range content {
		err := out.WriteHeader(&tar.Header{Name: "top/" + name, Size: int64(len(text)), Mode: 0o644})
		if _, failure := out.Write([]byte(text)); errors.Join(err, failure) != nil {
			t.Fatal(err, failure)
		}
	}
	if err := errors.Join(out.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func load(t *testing.T, p *project.Project) *chart.Chart {
	t.Helper()
	loaded, err := chart.Load(p, "app")
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func expectFiles(t *testing.T, c *chart.Chart, options chart.Options, want ...string) chart.Rendering {
	t.Helper()
	rendering, err := c.Render(options)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, file := range rendering.Files {
		got = append(got, file.Path+" "+strings.TrimSpace(file.Text))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	return rendering
}

func umbrella(t *testing.T) *project.Project {
	t.Helper()
	return save(t, files{
		"Chart.yaml": metadata("app") + `dependencies:
- {name: cache, version: 1.0.0, alias: first}
- {name: cache, version: 1.0.0, alias: second, condition: second.wanted}
- {name: store, version: 1.0.0}
`,
		"values.yaml":                     "size: 1\nfirst: {size: 2}\nsecond: {wanted: false}\n",
		".helmignore":                     "*.bak\n",
		"templates/own.yaml":              "\ufeffsize: {{ .Values.size }}",
		"templates/own.yaml.bak":          "ignored: true",
		"templates/NOTES.txt":             "Enjoy.",
		"charts/renamed/Chart.yaml":       metadata("cache"),
		"charts/renamed/values.yaml":      "size: 3\n",
		"charts/renamed/templates/a.yaml": "{{ .Chart.Name }}: {{ .Values.size }}",
		"charts/store-1.0.0.tgz":          packArchive(t, files{"Chart.yaml": metadata("store"), "templates/b.yaml": "packed: true"}),
	})
}

func TestRenderingLeavesTheChartAsItWas(t *testing.T) {
	c := load(t, umbrella(t))
	for range 2 {
		expectFiles(t, c, chart.Options{},
			"app/charts/renamed/templates/a.yaml first: 2",
			"app/charts/store-1.0.0.tgz/templates/b.yaml packed: true",
			"app/templates/own.yaml size: 1")
		expectFiles(t, c, chart.Options{Values: []chart.Values{{"size": 4, "second": chart.Values{"wanted": true}}, {"size": 5}}},
			"app/charts/renamed/templates/a.yaml first: 2",
			"app/charts/renamed/templates/a.yaml second: 3",
			"app/charts/store-1.0.0.tgz/templates/b.yaml packed: true",
			"app/templates/own.yaml size: 5")
	}
}

func TestRenderingAgreesWithHelmTemplate(t *testing.T) {
	p := umbrella(t)
	printed := testtool.Shell{Dir: p.Root}.Run(t, testtool.Path(t, "helm"), "template", "app").Stdout
	rendering, err := load(t, p).Render(chart.Options{})
	if err != nil || len(rendering.Files) != strings.Count(printed, "# Source:") {
		t.Fatalf("rendered %v, %v; helm printed:\n%s", rendering.Files, err, printed)
	}
	for _, file := range rendering.Files {
		if !strings.Contains(printed, "\n"+file.Text+"\n") {
			t.Errorf("helm did not print %q:\n%s", file.Text, printed)
		}
	}
}

func TestPartsIncludeSubchartsThatAreOff(t *testing.T) {
	parts, err := load(t, umbrella(t)).Parts(chart.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, part := range parts {
		got = append(got, fmt.Sprint(part.Keys, part.Switches, len(part.Templates)))
	}
	if want := []string{"[] [] 2", "[first] [] 1", "[second] [second.wanted] 1", "[store] [] 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPlannedEditsAreRendered(t *testing.T) {
	p := save(t, files{"templates/a.yaml": "old: 1"}).With(
		model.Edit{Path: "app/templates/a.yaml", After: []byte("new: 1")},
		model.Edit{Path: "app/templates/b.yaml", After: []byte("added: 1")},
		model.Edit{Path: "other/templates/c.yaml", After: []byte("elsewhere: 1")},
	)
	expectFiles(t, load(t, p), chart.Options{}, "app/templates/a.yaml new: 1", "app/templates/b.yaml added: 1")
}

func TestLinksAreFollowedButNotForEver(t *testing.T) {
	p := save(t, files{"shared/a.yaml": "linked: true"})
	if err := os.Symlink("shared", p.Abs("app/templates")); err != nil {
		t.Fatal(err)
	}
	expectFiles(t, load(t, p), chart.Options{}, "app/templates/a.yaml linked: true")
	if err := os.Symlink(".", p.Abs("app/again")); err != nil {
		t.Fatal(err)
	}
	if _, err := chart.Load(p, "app"); err == nil {
		t.Error("a cycle of links was loaded")
	}
}

func TestTemplatesAskNoOne(t *testing.T) {
	expectFiles(t, load(t, save(t, files{
		"values.schema.json": `{"$ref": "file:///no/such/schema.json"}`,
		"templates/a.yaml":   `[{{ getHostByName "localhost" }}] {{ lookup "v1" "Secret" "a" "b" | len }}`,
	})), chart.Options{}, "app/templates/a.yaml [] 0")
}

func TestLenientRendersAllThatCanBe(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	c := load(t, save(t, files{
		"Chart.yaml":              metadata("app") + "dependencies: [{name: common, version: 1.0.0}]\n",
		"templates/_helpers.tpl":  "{{ define \"name\" }}app{{ end }}\n{{ define \"bad\" }}{{ .Values.a.b }}{{ end }}",
		"templates/demands.yaml":  `name: {{ template "name" }}{{ required "give a key" .Values.key }}{{ fail "no" }}`,
		"templates/helper.yaml":   `{{ template "bad" . }}`,
		"templates/missing.yaml":  "\n{{ include \"common.labels\" . }}",
		"templates/checksum.yaml": `sum: {{ include (print .Template.BasePath "/missing.yaml") . | len }}`,
	}))
	rendering := expectFiles(t, c, chart.Options{Lenient: true}, "app/templates/checksum.yaml sum: 0", "app/templates/demands.yaml name: app")
	var failed []string
	for _, failure := range rendering.Failures {
		failed = append(failed, failure.Position.String())
	}
	if want := []string{"app/templates/missing.yaml:2", "app/templates/_helpers.tpl:2"}; !slices.Equal(failed, want) {
		t.Errorf("failures: got %q, want %q", failed, want)
	}
	if missing := c.MissingDependencies(); !slices.Equal(missing, []chart.MissingDependency{{Name: "common", Dir: "app"}}) {
		t.Errorf("missing dependencies: %q", missing)
	}
	if log.Print("after"); strings.Count(logged.String(), "\n") != 1 {
		t.Errorf("the log should hold our one line, and none of Helm's:\n%s", &logged)
	}
}

func TestErrorsNameFileAndCause(t *testing.T) {
	filler := strings.Repeat(" ", 4<<20)
	bomb := files{"Chart.yaml": metadata("big")}
	for i := range chart.MaxSize/len(filler) + 1 {
		bomb[fmt.Sprint("files/", i)] = filler
	}
	for _, c := range []struct{ file, text, position, cause string }{
		{"templates/a.yaml", "a: 1\n{{ if }}", "app/templates/a.yaml:2", "missing value for if"},
		{"templates/a.yaml", "\n\n{{ .Values.a.b }}", "app/templates/a.yaml:3", "nil pointer"},
		{"templates/a.yaml", `{{ required "give a key" .Values.key }}`, "app/templates/a.yaml:1", "give a key"},
		{"templates/a.yaml", `{{ define "x" }}{{ include "x" . }}{{ end }}{{ include "x" . }}`, "app/templates/a.yaml:1", "nested reference"},
		{"values.yaml", "a: 1\nb: @", "app/values.yaml:2", "cannot start any token"},
		{"Chart.yaml", "name: app\n", "app/Chart.yaml", "version is required"},
		{"charts/cut.tgz", "no archive at all", "app/charts/cut.tgz", "gzip"},
		{"charts/big.tgz", packArchive(t, bomb), "app/charts/big.tgz", "size"},
	} {
		loaded, err := chart.Load(save(t, files{c.file: c.text}), "app")
		if err == nil {
			_, err = loaded.Render(chart.Options{})
		}
		failure, ok := errors.AsType[*model.InputError](err)
		if !ok || failure.Position.String() != c.position || !strings.Contains(failure.Cause.Error(), c.cause) {
			t.Errorf("got %.300v, want %s with %q", err, c.position, c.cause)
		}
	}
}
