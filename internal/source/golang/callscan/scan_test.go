package callscan_test

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"k8s.io/client-go/kubernetes"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/callscan"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// TestPrograms holds each program against its comments. "// want get:Pod list:pods/log?" names every verb that a line
// needs, with "?" if it is optional, and every finding's code. The archive's first line gives the counts.
func TestPrograms(t *testing.T) {
	names, err := filepath.Glob(testtool.Fixture("calls/*.txtar"))
	testtool.Must(t, err)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(name)
			testtool.Must(t, err)
			source := scan(t, archive)
			t.Run("a full load with no prefilter finds the same", func(t *testing.T) {
				if testing.Short() {
					t.Skip("a full load type-checks all of client-go")
				}
				testtool.SameEntries(t, found(scanWithOptions(t, archive, goload.Options{Full: true})), found(source))
			})
			testtool.SameEntries(t, found(source), wanted(archive))
			if counts, _, _ := strings.Cut(string(archive.Comment), "\n"); counts != fmt.Sprintf("%+v", source.Calls) {
				t.Errorf("the counts are %+v, want %s", source.Calls, counts)
			}
		})
	}
}

func TestKindKeepsItsGroup(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile(testtool.Fixture("calls/lists.txtar"))
	testtool.Must(t, err)
	var got []string
	for _, request := range scan(t, archive).Requests {
		got = append(got, request.Kind.GroupKind().String())
	}
	slices.Sort(got)
	if want := []string{"Ant.a.example.com", "Bee.b.example.com", "ConfigMap", "Deployment.apps", "Job.batch"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func scan(t *testing.T, archive *txtar.Archive) model.Source {
	t.Helper()
	return scanWithOptions(t, archive, goload.Options{})
}

func scanWithOptions(t *testing.T, archive *txtar.Archive, options goload.Options) model.Source {
	t.Helper()
	dir := t.TempDir()
	files, err := txtar.FS(archive)
	testtool.Must(t, err)
	testtool.Must(t, os.CopyFS(dir, files))
	testtool.WriteModule(t, dir, "module example.com/program\n")
	universe, err := goload.Load(t.Context(), project.New(dir, nil), options)
	testtool.Must(t, err)
	source, err := callscan.Scan(kubeapi.New(universe))
	testtool.Must(t, err)
	return source
}

func found(source model.Source) (entries []string) {
	for _, request := range source.Requests {
		subject := path.Join(cmp.Or(request.URL, request.Resource, request.Kind.Kind), request.Subresource)
		if request.Resource != "" && request.Kind.Group != "" {
			subject += "." + request.Kind.Group
		}
		if len(request.Names) > 0 && request.Cause == model.Delegated {
			subject += "=" + strings.Join(request.Names, ",")
		}
		if request.DescribeCondition() != "" {
			subject += "?"
		}
		for _, verb := range request.Verbs {
			entries = append(entries, fmt.Sprintf("%s %s:%s", request.Site, verb, subject))
		}
	}
	for _, finding := range slices.Concat(source.Findings, source.Unresolved) {
		entries = append(entries, fmt.Sprintf("%s %s", finding.Position, finding.Code.ID))
	}
	return entries
}

func wanted(archive *txtar.Archive) (entries []string) {
	for _, file := range archive.Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			_, wants, _ := strings.Cut(line, "// want ")
			at := i + 1
			if above, ok := strings.CutPrefix(wants, "above "); ok {
				wants, at = above, i
			}
			for want := range strings.FieldsSeq(wants) {
				entries = append(entries, fmt.Sprintf("%s:%d %s", file.Name, at, want))
			}
		}
	}
	return entries
}

// A method that a newer client-go adds must join the table, or its calls would go unseen.
func TestTheTableHasEveryMethodOfTheClientset(t *testing.T) {
	checked := 0
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		if strings.HasPrefix(group.Name, "Discovery") && !strings.Contains(group.Name, "V1") {
			continue
		}
		for resource := range group.Type.Out(0).Methods() {
			for method := range resource.Type.Out(0).Methods() {
				_, known := kubeapi.OperationOf(method.Name)
				if checked++; !known && resource.Name != "RESTClient" && method.Name != "GetFieldSelector" {
					t.Errorf("%s.%s.%s is not in the table", group.Name, resource.Name, method.Name)
				}
			}
		}
	}
	if checked < 1000 {
		t.Errorf("only %d methods were checked", checked)
	}
}
