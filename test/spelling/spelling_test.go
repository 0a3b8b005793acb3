// Package spelling_test holds that names, layout and comments decide nothing in the analysis of Go.
package spelling_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/txtar"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/callscan"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/ownerscan"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/watchscan"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

type result struct {
	at   model.Position
	what string
}

func scan(t *testing.T, dir string, options goload.Options) []result {
	t.Helper()
	universe, err := goload.Load(t.Context(), project.New(dir, nil), options)
	testtool.Must(t, err)
	analysis := kubeapi.New(universe)
	source, err := ownerscan.Scan(analysis)
	testtool.Must(t, err)
	calls, err := callscan.Scan(analysis)
	testtool.Must(t, err)
	watched := watchscan.Scan(analysis, func() [][]model.Invocation { return nil })
	var results []result
	for _, found := range source.Ownerships {
		results = append(results, result{found.Site, fmt.Sprint("owner ", found.Owner, found.Blocking)})
	}
	for _, found := range source.Adoptions {
		results = append(results, result{found.Site, fmt.Sprint("adoption ", found.Dependent, found.Certain)})
	}
	for _, found := range calls.Requests {
		results = append(results, result{found.Site, fmt.Sprint("request ", found.Verbs, found.Kind, found.Resource, found.Subresource, found.DescribeCondition() != "")})
	}
	for _, found := range watched.Watches {
		results = append(results, result{found.Site, fmt.Sprint("watch ", found.Kind, found.Certain, found.Unchecked)})
	}
	for _, found := range slices.Concat(source.Findings, watched.Findings) {
		results = append(results, result{found.Position, found.Code.ID})
	}
	return results
}

func spell(results []result, withLines bool) string {
	var lines []string
	for _, found := range results {
		if !withLines {
			found.at.Line = 0
		}
		lines = append(lines, fmt.Sprintln(found.at, found.what))
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "")
}

func disguiseAll(t *testing.T, top string, join bool) {
	t.Helper()
	testtool.Must(t, filepath.WalkDir(top, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".go" {
			return err
		}
		source, err := os.ReadFile(name)
		testtool.Must(t, err)
		return os.WriteFile(name, []byte(disguise(t, string(source), join)), 0o600)
	}))
}

func holdsStill(t *testing.T, top, dir string) {
	t.Helper()
	plain := scan(t, dir, goload.Options{})
	if len(plain) == 0 {
		t.Fatal("the fixture gives no result")
	}
	for _, join := range []bool{false, true} {
		disguiseAll(t, top, join)
		if diff := udiff.Unified("plain", "disguised", spell(plain, !join), spell(scan(t, dir, goload.Options{}), !join)); diff != "" {
			t.Errorf("with each function on one line: %t\n%s", join, diff)
		}
	}
}

func tempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testtool.Must(t, err)
	return dir
}

func TestOwners(t *testing.T) {
	t.Parallel()
	top := tempDir(t)
	for _, name := range []string{"idioms", "library"} {
		testtool.Must(t, os.CopyFS(filepath.Join(top, name), os.DirFS(testtool.Fixture(name))))
	}
	dir := filepath.Join(top, "idioms")
	testtool.WriteModule(t, dir, "module example.com/idioms\nrequire example.org/library v0.0.0\nreplace example.org/library => ../library\n")
	holdsStill(t, top, dir)
}

func TestWatches(t *testing.T) {
	for _, name := range []string{"optional", "scheme", "registries"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			top := tempDir(t)
			dir := filepath.Join(top, "operator")
			for archive, into := range map[string]string{"common.txt": top, name + ".txtar": dir} {
				parsed, err := txtar.ParseFile(testtool.Fixture("preflight/source/" + archive))
				testtool.Must(t, err)
				files, err := txtar.FS(parsed)
				testtool.Must(t, err)
				testtool.Must(t, os.CopyFS(into, files))
			}
			testtool.WriteModule(t, dir, "module operator.test\nrequire example.org/foreign v0.0.0\nreplace example.org/foreign => ../foreign\n")
			lean, full := scan(t, dir, goload.Options{}), scan(t, dir, goload.Options{Full: true})
			if diff := udiff.Unified("lean", "with no prefilter", spell(lean, true), spell(full, true)); diff != "" {
				t.Error(diff)
			}
			holdsStill(t, top, dir)
		})
	}
}
