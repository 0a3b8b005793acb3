package pathcond_test

import (
	"cmp"
	"go/ast"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/pathcond"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// In a fixture, println("TEXT") expects the description TEXT of its condition in the only program that links it, with "behind"
// and "the flag" left out, or "always". println("DIRECTORY", "TEXT") names the program. print("handled", err) after a call
// expects that the call's refusal is handled, and print("fatal", err) that it is not.
func TestConditions(t *testing.T) {
	names, err := filepath.Glob(testtool.Fixture("conditions/*.txtar"))
	testtool.Must(t, err)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			api := loadFixture(t, name)
			analysis, checkCount := pathcond.New(api), 0
			for _, decl := range api.Universe.Mentioning("println", "print") {
				body := api.Universe.Body(decl)
				for node := range ast.Preorder(body.Syntax) {
					if call, ok := node.(*ast.CallExpr); ok && decl.Package().Local && flow.IsNamed(call.Fun, "println", "print") {
						checkExpectation(t, api, analysis, api.ExprAt(body, call))
						checkCount++
					}
				}
			}
			if checkCount == 0 {
				t.Error("the fixture has no expectation")
			}
		})
	}
}

func checkExpectation(t *testing.T, api *kubeapi.Analysis, analysis *pathcond.Analysis, at flow.Expr) {
	t.Helper()
	call := at.Node.(*ast.CallExpr)
	first, last := at.With(call.Args[0]).Constant(), at.With(call.Args[len(call.Args)-1])
	program := analysis.ForProgram(model.Program{Dir: at.Frame.Decl().Package().Dir})
	if flow.IsNamed(call.Fun, "print") {
		if actual := program.HandlesRefusal(api.Eval(last)[0].At); actual != (first == "handled") {
			t.Errorf("%s: HandlesRefusal() = %t, expected %s", api.Position(at), actual, first)
		}
		return
	}
	if len(call.Args) == 2 {
		program = analysis.ForProgram(model.Program{Dir: first})
	}
	abbreviate := strings.NewReplacer("behind ", "", "the flag ", "", "a setting that cannot be read", "unknown")
	if actual := cmp.Or(abbreviate.Replace(program.ComputeCondition(at, nil).Describe()), "always"); actual != last.Constant() {
		t.Errorf("%s: the condition is %q, expected %q", api.Position(at), actual, last.Constant())
	}
}

func loadFixture(t *testing.T, name string) *kubeapi.Analysis {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	testtool.Must(t, err)
	files, err := txtar.FS(archive)
	testtool.Must(t, err)
	directory := t.TempDir()
	testtool.Must(t, os.CopyFS(directory, files))
	testtool.WriteModule(t, directory, "module example.com/program\n")
	universe, err := goload.Load(t.Context(), project.New(directory, nil), goload.Options{})
	testtool.Must(t, err)
	return kubeapi.New(universe)
}
