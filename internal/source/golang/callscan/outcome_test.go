package callscan_test

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// TestOutcomes compares the outcomes of each line with its "// expect" comment. An archive whose first line is "scopes" also lists
// namespaces and names, and one whose first line is "proofs" also lists proofs.
func TestOutcomes(t *testing.T) {
	names, err := filepath.Glob(testtool.Fixture("outcomes/*.txtar"))
	testtool.Must(t, err)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(name)
			testtool.Must(t, err)
			mode, _, _ := strings.Cut(string(archive.Comment), "\n")
			testtool.SameEntries(t, listOutcomes(scan(t, archive), mode), listExpectedOutcomes(archive))
		})
	}
}

func listOutcomes(source model.Source, mode string) (entries []string) {
	for _, request := range source.Requests {
		subject := path.Join(cmp.Or(request.Resource, request.Kind.Kind), request.Subresource)
		if mode == "scopes" {
			subject += formatRequestScope(request)
		} else if request.Cause == model.Elected && !request.When.IsAlways() {
			subject += "?"
		}
		for _, verb := range request.Verbs {
			entries = append(entries, fmt.Sprintf("%s %s:%s", request.Site, verb, subject))
		}
	}
	for _, finding := range source.Unresolved {
		entries = append(entries, fmt.Sprintf("%s %s", finding.Position, finding.Code.ID))
	}
	for _, proof := range source.Proofs {
		if mode == "proofs" {
			entries = append(entries, fmt.Sprintf("%s proof:%s", proof.Site, proof.Kind))
		}
	}
	return entries
}

func formatRequestScope(request model.Request) string {
	formatted := map[model.NamespaceClass]string{
		model.AllNamespaces: "@*", model.OwnNamespace: "@own", model.ConstantNamespace: "@" + request.Namespace.Name,
	}[request.Namespace.Class]
	switch {
	case request.Unnamed:
		return formatted + "=-"
	case len(request.Names) > 0:
		return formatted + "=" + strings.Join(request.Names, ",")
	}
	return formatted
}

func listExpectedOutcomes(archive *txtar.Archive) (entries []string) {
	for _, file := range archive.Files {
		for index, line := range strings.Split(string(file.Data), "\n") {
			_, expected, _ := strings.Cut(line, "// expect ")
			for entry := range strings.FieldsSeq(expected) {
				entries = append(entries, fmt.Sprintf("%s:%d %s", file.Name, index+1, entry))
			}
		}
	}
	return entries
}
