package callscan_test

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// TestRequestContent compares every line of a program that has an "// expect" comment with what the scan reports for it.
//
//	verb:resource@namespace=names  a request; "@*" is all namespaces, "=-" no name, and a missing part is unknown
//	rule:verb:resource             a permission of a written role; "rule:?" stands for unknown rules
//	bind:Kind=name+written         a binding, with "+written" if the program writes its role
//	unresolved                     an unresolved call
//
// After "// expect derived" only the requests that the server derives from the content are compared.
func TestRequestContent(t *testing.T) {
	fileNames, err := filepath.Glob(testtool.Fixture("content/*.txtar"))
	testtool.Must(t, err)
	for _, fileName := range fileNames {
		t.Run(filepath.Base(fileName), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(fileName)
			testtool.Must(t, err)
			source := scan(t, archive)
			for _, file := range archive.Files {
				for index, line := range strings.Split(string(file.Data), "\n") {
					compareLine(t, source, fmt.Sprintf("%s:%d", file.Name, index+1), line)
				}
			}
		})
	}
}

func compareLine(t *testing.T, source model.Source, position, line string) {
	t.Helper()
	code, comment, hasExpectation := strings.Cut(line, "// expect")
	comment, onlyDerived := strings.CutPrefix(comment, " derived")
	var actual []string
	for _, request := range source.Requests {
		isDerived := request.Cause == model.Delegated || request.Cause == model.Secondary
		if request.Site.String() == position && (isDerived || hasExpectation && !onlyDerived) {
			actual = append(actual, formatRequest(request)...)
		}
	}
	if slices.ContainsFunc(source.Unresolved, func(finding model.Finding) bool { return finding.Position.String() == position }) {
		actual = append(actual, "unresolved")
	}
	actual = slices.Compact(slices.Sorted(slices.Values(actual)))
	if expected := slices.Sorted(strings.FieldsSeq(comment)); !slices.Equal(actual, expected) {
		t.Errorf("%s: %s\n  actual   %v\n  expected %v", position, strings.TrimSpace(code), actual, expected)
	}
}

func formatRequest(request model.Request) (entries []string) {
	if request.Role != nil {
		return formatRoleRules(*request.Role)
	}
	subject := path.Join(cmp.Or(request.URL, request.Resource, request.Kind.Kind), request.Subresource)
	switch request.Namespace.Class {
	case model.AllNamespaces:
		subject += "@*"
	case model.OwnNamespace:
		subject += "@own"
	case model.ConstantNamespace:
		subject += "@" + request.Namespace.Name
	default:
	}
	if request.Unnamed {
		subject += "=-"
	} else if len(request.Names) > 0 {
		subject += "=" + strings.Join(request.Names, ",")
	}
	if request.Binding != nil && request.Binding.Written != nil {
		subject += "+written"
	}
	for _, verb := range request.Verbs {
		entries = append(entries, verb+":"+subject)
	}
	return entries
}

func formatRoleRules(role model.RoleRules) (entries []string) {
	if role.Incomplete {
		entries = append(entries, "rule:?")
	}
	if role.Aggregated {
		entries = append(entries, "aggregated")
	}
	for _, rule := range role.Rules {
		for _, verb := range rule.Verbs {
			for _, resource := range slices.Concat(rule.Resources, rule.NonResourceURLs) {
				entries = append(entries, "rule:"+verb+":"+resource)
			}
		}
	}
	return entries
}
