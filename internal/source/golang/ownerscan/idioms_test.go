package ownerscan_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func idioms(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	testtool.Must(t, os.CopyFS(filepath.Join(dir, "idioms"), os.DirFS(testtool.Fixture("idioms"))))
	testtool.Must(t, os.CopyFS(filepath.Join(dir, "library"), os.DirFS(testtool.Fixture("library"))))
	dir = filepath.Join(dir, "idioms")
	testtool.WriteModule(t, dir, "module example.com/idioms\nrequire example.org/library v0.0.0\nreplace example.org/library => ../library\n")
	return dir
}

func scanIdioms(t *testing.T, dir string, options goload.Options) model.Source {
	t.Helper()
	source, err := scan(t, dir, options)
	testtool.Must(t, err)
	return source
}

func TestIdioms(t *testing.T) {
	dir := idioms(t)
	source := scanIdioms(t, dir, goload.Options{})
	expect(t, source, wanted(t, dir))

	t.Run("the fixture is valid Go", func(t *testing.T) {
		build := exec.CommandContext(t.Context(), "go", "list", "-export", "./...")
		build.Dir = dir
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	})
	t.Run("a full load with no prefilter finds the same", func(t *testing.T) {
		lean, err := json.MarshalIndent(source, "", " ")
		testtool.Must(t, err)
		full, err := json.MarshalIndent(scanIdioms(t, dir, goload.Options{Full: true}), "", " ")
		testtool.Must(t, err)
		if diff := udiff.Unified("lean", "full", string(lean), string(full)); diff != "" {
			t.Error(diff)
		}
	})
	t.Run("plural and scope come from the declaration", func(t *testing.T) {
		for kind, plural := range map[string]string{"Gizmo": "gizmata", "Octopus": "octopodes"} {
			if !slices.ContainsFunc(source.Declared, func(declared model.DeclaredKind) bool {
				return declared.Kind.Kind == kind && declared.Plural == plural && declared.Scope == model.ClusterScoped
			}) {
				t.Errorf("%s is not declared as the cluster-scoped %s in %v", kind, plural, source.Declared)
			}
		}
	})
	t.Run("the chain leads from the type through each call", func(t *testing.T) {
		i := slices.IndexFunc(source.Ownerships, func(o model.Ownership) bool {
			return o.Site.File == "helpers/helpers.go" && o.Owner.Kind == "Deployment"
		})
		var notes []string
		for _, step := range source.Ownerships[i].Chain {
			notes = append(notes, step.Note)
		}
		want := []string{"the owner's type, Deployment", "a v1.Deployment, passed to around", "passed to outer", "passed to inner", "made the owner by SetControllerReference"}
		if !slices.Equal(notes, want) {
			t.Errorf("got %q\nwant %q", notes, want)
		}
	})
}

func TestSourceAsEditorsSaveIt(t *testing.T) {
	dir := idioms(t)
	files, err := filepath.Glob(filepath.Join(dir, "*", "*.go"))
	testtool.Must(t, err)
	for _, name := range files {
		text := strings.ReplaceAll(strings.TrimSpace(readFile(t, name)), "\n", "\r\n")
		writeFile(t, name, "\ufeff"+strings.ReplaceAll(text, "\nfunc ", "\n  func  "))
	}
	expect(t, scanIdioms(t, dir, goload.Options{}), wanted(t, dir))
}
