package flow_test

import (
	"go/ast"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// loadProbes analyses the declarations of a main package, and returns the argument of each call of probe, in source order.
func loadProbes(t *testing.T, declarations string) (*flow.Analysis, []flow.Expr) {
	t.Helper()
	directory, err := filepath.EvalSymlinks(t.TempDir())
	testtool.Must(t, err)
	source := "package main\nfunc probe(any) {}\nfunc main() {}\n" + declarations
	testtool.Must(t, os.WriteFile(filepath.Join(directory, "main.go"), []byte(source), 0o644))
	testtool.Must(t, os.WriteFile(filepath.Join(directory, "go.mod"), []byte("module example.com/probes\ngo 1.27\n"), 0o644))
	universe, err := goload.Load(t.Context(), project.New(directory, nil), goload.Options{})
	testtool.Must(t, err)
	analysis := flow.New(universe, plainGo{})
	var arguments []flow.Expr
	for call := range analysis.Search(universe.Mentioning("probe"), flow.Is[*ast.CallExpr]) {
		if analysis.Callee(call).Name == "probe" {
			arguments = append(arguments, call.With(call.Node.(*ast.CallExpr).Args[0]))
		}
	}
	return analysis, arguments
}

// formatBranches returns an init function that probes a variable with a number of sources, each of which costs one step.
func formatBranches(count int) string {
	branches := strings.Repeat("if unknown { value = source }\n", count)
	return "func init() {\nvar unknown bool\nsource := \"end\"\nvalue := source\n" + branches + "probe(value)\n}\n"
}

func TestOverrunDoesNotAffectLaterQueries(t *testing.T) {
	const budget = 40
	analysis, probes := loadProbes(t, strings.Repeat(formatBranches(2*budget), 4)+formatBranches(budget-5))
	analysis.WithBudget(budget, func() {
		for i, probe := range probes[:4] {
			if values := analysis.Eval(probe); !slices.ContainsFunc(values, flow.Value.IsOverrun) {
				t.Errorf("query %d: got %q, expected an overrun", i, spell(values))
			}
		}
		if actual := spell(analysis.Eval(probes[4])); actual != "end" {
			t.Errorf("a query within the budget, after overruns: got %q", actual)
		}
	})
	if actual := spell(analysis.Eval(probes[0])); actual != "end" {
		t.Errorf("a query that exceeded a smaller budget: got %q", actual)
	}
}

func TestClassesOfAbsentValues(t *testing.T) {
	analysis, probes := loadProbes(t, `
func neverReturns() string { panic("") }
func neverCalled(parameter string) { probe(parameter) }
func init() {
	_ = neverCalled
	probe(nil)
	probe(neverReturns())
}`)
	for i, expected := range []flow.Class{flow.Uncalled, flow.Nil, flow.Dead} {
		if values := analysis.Eval(probes[i]); len(values) != 1 || values[0].Class != expected {
			t.Errorf("probe %d: got %v, expected class %d", i, values, expected)
		}
	}
}
