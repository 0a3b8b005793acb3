package kubeapi_test

import (
	"go/ast"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// formatValues lists the distinct values of a set: "?" is an unknown value, and "zero" a nil or unset one.
func formatValues(values flow.Set) string {
	var formatted []string
	for _, v := range values {
		switch v.Class {
		case flow.Text:
			formatted = append(formatted, strings.ReplaceAll(v.Text, flow.Hole, "?"))
		case flow.Bool:
			formatted = append(formatted, strconv.FormatBool(v.Truth))
		case flow.Nil, flow.Unset:
			formatted = append(formatted, "zero")
		case kubeapi.GVK:
			formatted = append(formatted, kubeapi.GVKOf(v.Identity).Kind)
		default:
			formatted = append(formatted, "?")
		}
	}
	slices.Sort(formatted)
	return strings.Join(slices.Compact(formatted), " ")
}

// The fixture calls expect(object, "path.of.members", "expected values"). The member "kind()" stands for the object's kind.
// If object is a function, the path starts at its argument, which is a zero value before the call.
func TestMembersOfModelledTypes(t *testing.T) {
	directory, err := filepath.EvalSymlinks(t.TempDir())
	testtool.Must(t, err)
	testtool.Must(t, os.CopyFS(directory, os.DirFS(testtool.Fixture("members"))))
	testtool.WriteModule(t, directory, "module example.com/members\n")
	universe, err := goload.Load(t.Context(), project.New(directory, nil), goload.Options{})
	testtool.Must(t, err)
	analysis := kubeapi.New(universe)
	calls := slices.Collect(analysis.SearchWhere(universe.Mentioning("expect"), func(at flow.Expr) bool {
		return analysis.Callee(at).Name == "expect"
	}))
	if len(calls) < 25 {
		t.Errorf("only %d calls of expect were found", len(calls))
	}
	for _, call := range calls {
		arguments := call.Node.(*ast.CallExpr).Args
		values, path := analysis.Argument(call, 0), call.With(arguments[1]).Constant()
		if values.Has(flow.Func) {
			zero := flow.Single(flow.Identity{Class: flow.Unset})
			values, path = analysis.EvalPathAfter(values[0].Identity, zero, strings.Split(path, ".")...), ""
		}
		for member := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
			if member == "kind()" {
				values = values.FlatMap(analysis.KindOf)
			} else {
				values = analysis.Fields(values, member)
			}
		}
		if actual, expected := formatValues(values), call.With(arguments[2]).Constant(); actual != expected {
			t.Errorf("%s: got %q, expected %q", universe.Position(call.Node.Pos()), actual, expected)
		}
	}
}
