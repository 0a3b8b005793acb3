package helmscan_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/helmscan"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// Each archive is the chart of one watch. Its comment lists the lookups, the delegations, the unresolved requests,
// the verbs of each kind outside RBAC, and the findings.
func TestChartRequests(t *testing.T) {
	names, _ := filepath.Glob(testtool.Fixture("helm/requests/*.txtar"))
	if len(names) == 0 {
		t.Fatal("no charts")
	}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		expected := listExpectedLines(archive)
		for encoding, lineEnd := range map[string]string{"LF": "\n", "CRLF": "\r\n"} {
			t.Run(filepath.Base(name)+"/"+encoding, func(t *testing.T) {
				files := map[string][]byte{
					"watches.yaml": []byte("- {group: a.io, version: v1, kind: App, chart: app}"), "app/Chart.yaml": []byte(chartFile),
				}
				for _, file := range archive.Files {
					files[file.Name] = []byte(strings.ReplaceAll(string(file.Data), "\n", lineEnd))
				}
				if actual := listChartRequests(t, files); !slices.Equal(actual, expected) {
					t.Errorf("actual:\n%s\n\nexpected:\n%s", strings.Join(actual, "\n"), strings.Join(expected, "\n"))
				}
			})
		}
	}
}

// listExpectedLines returns the lines of an archive's comment that are neither empty nor start with #.
func listExpectedLines(archive *txtar.Archive) []string {
	return slices.DeleteFunc(strings.Split(string(archive.Comment), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

func listChartRequests(t *testing.T, files map[string][]byte) (lines []string) {
	t.Helper()
	source, err := helmscan.Scan(project.New(t.TempDir(), files), kinds.New())
	if err != nil {
		t.Fatal(err)
	}
	add := func(site model.Position, fields ...string) {
		line := strings.TrimPrefix(site.String(), "app/templates/") + " " + strings.Join(fields, " ")
		if site.File != "watches.yaml" {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
	}
	for _, request := range source.Requests {
		add(request.Site, formatRequest(request), strings.Replace(request.Condition, "switched on by", "IF", 1))
	}
	for _, open := range source.Open {
		add(open.Site, "unresolved", strings.Join(open.Verbs, ","))
	}
	for _, managed := range source.Managed {
		if !strings.Contains(managed.Kind.Kind, "Role") {
			add(managed.Site, "manage", managed.Kind.Kind, strings.Join(managed.Verbs, ","), managed.Condition)
		}
	}
	for _, finding := range source.Findings {
		add(finding.Position, finding.Code.ID)
	}
	slices.Sort(lines)
	return lines
}

func formatRequest(request model.Request) string {
	namespace := map[model.NamespaceClass]string{model.AllNamespaces: "*", model.UnknownNamespace: "?"}[request.Namespace.Class]
	text := fmt.Sprintf("%s %s in %s%s", request.Verbs[0], request.Kind.Kind, namespace, request.Namespace.Name)
	rules := request.Role
	if request.Binding != nil {
		rules = request.Binding.Written
		text += " named " + strings.ReplaceAll(string(request.Binding.Name), model.AnySubstring, "?")
	} else if len(request.Names) > 0 {
		text += " named " + request.Names[0]
	}
	if rules == nil {
		return text
	}
	for _, rule := range rules.Rules {
		text += fmt.Sprintf(" %v%v", slices.Concat(rule.Resources, rule.NonResourceURLs, rule.ResourceNames), rule.Verbs)
	}
	if rules.NamesUnknown {
		text += " names-unknown"
	}
	if rules.Incomplete {
		text += " incomplete"
	}
	if rules.Aggregated {
		text += " aggregated"
	}
	return text
}
