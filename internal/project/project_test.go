package project_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	contents := fstest.MapFS{}
	for name, text := range files {
		contents[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, contents); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFindRoot(t *testing.T) {
	dir := tree(t, map[string]string{
		".git/HEAD": "", "go.mod": "module example.com/op\nrequire example.com/op/api v0.0.0\n",
		"internal/controller/x.go": "",
		"api/go.mod":               "module example.com/op/api\n", "api/v1/x.go": "",
		"second/go.mod": "module example.com/second\n", "second/PROJECT": "", "second/pkg/x.go": "",
		"unrelated/go.mod": "module example.com/unrelated\n",
	})
	for from, want := range map[string]string{"internal/controller": ".", "api/v1": ".", "second/pkg": "second", "unrelated": "unrelated"} {
		if got, err := project.FindRoot(filepath.Join(dir, from)); err != nil || got != filepath.Join(dir, want) {
			t.Errorf("from %s: got %s, %v; want %s", from, got, err, want)
		}
	}
}

func TestFilesIncludeEditsAndLeaveForeignFoldersOut(t *testing.T) {
	p := project.New(tree(t, map[string]string{"b.yaml": "old", "vendor/c.yaml": "", ".cache/d.yaml": "", "x/testdata/e.yaml": ""}), nil)
	edited := p.With(model.Edit{Path: "a.yaml"}, model.Edit{Path: "b.yaml", After: []byte("new")})
	if got, err := edited.Files(); err != nil || !slices.Equal(got, []string{"a.yaml", "b.yaml"}) {
		t.Errorf("got %v, %v", got, err)
	}
	before, _ := p.ReadFile("b.yaml")
	after, _ := edited.ReadFile("b.yaml")
	if string(before) != "old" || string(after) != "new" {
		t.Errorf("got %q and %q", before, after)
	}
}

func TestAFileOverTheLimitIsRefused(t *testing.T) {
	dir := tree(t, map[string]string{"big.yaml": ""})
	if err := os.Truncate(filepath.Join(dir, "big.yaml"), project.MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	if _, err := project.New(dir, nil).ReadFile("big.yaml"); err == nil || !strings.HasPrefix(err.Error(), "big.yaml: larger than the limit") {
		t.Errorf("got %v", err)
	}
}

func TestModuleCachesAreLeftOut(t *testing.T) {
	p := project.New(tree(t, map[string]string{
		"gomod/cache/download/k8s.io/api/@v/list": "", "gomod/cache/download/sumdb/latest": "", "gomod/cache/vcs/1/HEAD": "",
		"go/pkg/mod/k8s.io/api@v0.30.0/go.mod": "", "copied/old@v2.0.0+incompatible/a.go": "",
		"pkg/cache/download/download.go": "", "ui/@vue/a.js": "", "charts/op@v1/Chart.yaml": "",
	}), nil)
	want := []string{"charts/op@v1/Chart.yaml", "pkg/cache/download/download.go", "ui/@vue/a.js"}
	if got, err := p.Files(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestLocateLeadsToARegularFile(t *testing.T) {
	dir := tree(t, map[string]string{"go.mod": "", "a/role.yaml": "", "chart/Chart.yaml": "", "chart/charts/db.tgz": ""})
	if err := os.Symlink("a", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	for from, want := range map[string]string{
		"a/role.yaml": "a/role.yaml:7", "link/role.yaml": "a/role.yaml:7", "a": "a/role.yaml", "chart": "chart/Chart.yaml",
		"chart/charts/db.tgz/templates/x.yaml": "chart/charts/db.tgz", "": "go.mod", "../x.yaml": "go.mod", "<stdin>": "go.mod",
	} {
		if got := project.New(dir, nil).Locate(model.Position{File: from, Line: 7}); got.String() != want {
			t.Errorf("%q leads to %s, want %s", from, got, want)
		}
	}
}
