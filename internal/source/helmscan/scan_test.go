package helmscan_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/helmscan"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const chartFile = "apiVersion: v2\nname: app\nversion: 1.0.0\n"

// describe scans a project held in memory, and gives a line for all that was found.
func describe(t *testing.T, files map[string][]byte) []string {
	t.Helper()
	p := project.New(t.TempDir(), files)
	catalog, err := kinds.Load(p)
	if err != nil {
		t.Fatal(err)
	}
	source, err := helmscan.Scan(p, catalog)
	if err != nil {
		return []string{"refused " + err.Error()}
	}
	var lines []string
	for _, ownership := range source.Ownerships {
		lines = append(lines, fmt.Sprintf("owner %s %s", ownership.Owner.GroupKind(), ownership.Site))
	}
	for _, managed := range source.Managed {
		line := fmt.Sprintf("manage %s %s %s %s", managed.Kind.GroupKind(), strings.Join(managed.Verbs, ","), managed.Site, managed.Condition)
		lines = append(lines, strings.TrimSpace(strings.Replace(line, "create,delete,get,list,patch,update,watch", "all", 1)))
	}
	for _, finding := range source.Findings {
		lines = append(lines, fmt.Sprintf("%s %s %s", finding.Severity, finding.Code.ID, finding.Position))
	}
	return lines
}

// Each archive is a project, and its comment is all that the scan must find, in
// any of the ways in which people save files.
func TestProjects(t *testing.T) {
	names, _ := filepath.Glob(testtool.Fixture("helm/*.txtar"))
	if len(names) == 0 {
		t.Fatal("no projects")
	}
	savers := map[string]func(string) string{
		"plain":        func(text string) string { return text },
		"windows":      func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"unterminated": func(text string) string { return strings.TrimSuffix(text, "\n") },
	}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		want := listExpectedLines(archive)
		for way, save := range savers {
			t.Run(filepath.Base(name)+"/"+way, func(t *testing.T) {
				files := map[string][]byte{}
				for _, file := range archive.Files {
					files[file.Name] = []byte(save(string(file.Data)))
				}
				if got := describe(t, files); !slices.Equal(got, want) {
					t.Errorf("got:\n%s\n\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
				}
			})
		}
	}
}

func TestWatchesAreReadAsHelmOperatorReadsThem(t *testing.T) {
	const watch = "- {group: a.io, version: v1, kind: App, chart: app"
	for watches, want := range map[string]string{
		watch + ", selector: {}, unknown: 1}":                              "owner App.a.io watches.yaml:1",
		"---\n" + watch + "}\n---\n- {kind: Ignored}":                      "owner App.a.io watches.yaml:2",
		`[{"Version": "v1", "Kind": "App", "Chart": "app"}]`:               "owner App watches.yaml:1",
		watch + ", overrideValues: {a: 1, b: true}}":                       "owner App.a.io watches.yaml:1",
		watch + `, overrideValues: {a: '{{ env "A" | default "b" }}'}}`:    "owner App.a.io watches.yaml:1",
		"# Use the 'create api' subcommand.\n#+kubebuilder:scaffold:watch": "warning empty-watches watches.yaml",
		"[]":                       "warning empty-watches watches.yaml",
		"---\n---\n" + watch + "}": "warning empty-watches watches.yaml",
		"- {version: v1, kind: App, role: $ROLE, watchDependentResources: ${WATCH}}": "note ansible-operator watches.yaml:1",
		"- {version: v1, kind: App, role: app}\n- {version: v1, kind: B}":            "refused watches.yaml:2: the watch has no chart",
		watch + ",\n watchDependentResources: $WATCH}":                               "refused watches.yaml:2: watchDependentResources: want bool",
		"films: [{title: Alien}]":                                                    "",
		"- {version: v1, kind: App, role: app}":                                      "note ansible-operator watches.yaml:1",
		watch + "}\n" + watch + "}":                                                  "refused watches.yaml:2: a.io/v1 App is watched twice",
		"- {kind: App, chart: app}":                                                  "refused watches.yaml:1: the watch has no version",
		"- {version: v1, chart: app}":                                                "refused watches.yaml:1: the watch has no kind",
		"- {version: v1, kind: App}":                                                 "refused watches.yaml:1: the watch has no chart",
		"kind: App":                                                                  "refused watches.yaml:1: not a list of watches",
		watch + ",\n overrideValues: {image: {tag: a}}}":                             "refused watches.yaml:2: overrideValues: image: want a string",
		watch + ",\n watchDependentResources: 'no'}":                                 "refused watches.yaml:2: watchDependentResources: want bool",
		watch + "}\n- text":                                                          "refused watches.yaml:2: want a mapping",
		"- kind: App\n  chart: @":                                                    "refused watches.yaml:2: ",
		watch + ", overrideValues: {a: '{{ nope }}'}}":                               "refused watches.yaml:1: overrideValues: a: ",
	} {
		got := strings.Join(describe(t, map[string][]byte{"watches.yaml": []byte(watches), "app/Chart.yaml": []byte(chartFile)}), "\n")
		if !strings.HasPrefix(got, want) || (got == "") != (want == "") {
			t.Errorf("%s\ngot  %s\nwant %s", watches, got, want)
		}
	}
}

func TestChartIsFoundByItsPathInTheImage(t *testing.T) {
	for _, c := range []struct{ watches, path, dockerfile, want string }{
		{"watches.yaml", "helm-charts/app", "", "helm-charts/app"},
		{"watches.yaml", "./helm-charts/app/", "", "helm-charts/app"},
		{"watches.yaml", "/opt/helm/helm-charts/app", "", "helm-charts/app"},
		{"watches.yaml", "/srv/web", "", "deploy/charts/web"},
		{"watches.yaml", "/opt/helm/helm-charts/app", "COPY --chown=1:0 other ${HOME}/helm-charts/", "other/app"},
		{"watches.yaml", "main", `COPY ["deploy/charts/web", "/opt/helm/main"]`, "deploy/charts/web"},
		{"operator/watches.yaml", "../other/app", "", "other/app"},
		{"config/helm.yaml", "helm-charts/app", "COPY config/helm.yaml $HOME/watches.yaml", "helm-charts/app"},
		{"watches.yaml", "/srv/app", "", ""},
		{"watches.yaml", "../outside", "", ""},
	} {
		files := map[string][]byte{c.watches: []byte("- {version: v1, kind: App, chart: " + c.path + "}"), "Dockerfile": []byte(c.dockerfile)}
		for _, dir := range []string{"helm-charts/app", "other/app", "deploy/charts/web"} {
			files[dir+"/Chart.yaml"], files[dir+"/templates/a.yaml"] = []byte(chartFile), []byte("apiVersion: v1\nkind: Pod")
		}
		want := "manage Pod all " + c.want + "/templates/a.yaml:2"
		if c.want == "" {
			want = "warning unreadable-chart watches.yaml:1"
		}
		if got := describe(t, files); len(got) != 3 || got[2] != want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
