package ownerscan_test

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// layout unpacks an archive of testdata/layouts. A go.mod that ends in "// with requirements" gets this module's.
func layout(t *testing.T, name string) string {
	t.Helper()
	if name == "unobtainable" {
		t.Setenv("GOPROXY", "off")
	}
	archive, err := txtar.ParseFile(testtool.Fixture("layouts/" + name + ".txtar"))
	testtool.Must(t, err)
	dir := t.TempDir()
	for _, file := range archive.Files {
		path := filepath.Join(dir, file.Name)
		if head, ok := strings.CutSuffix(string(file.Data), "// with requirements\n"); ok {
			testtool.WriteModule(t, filepath.Dir(path), head)
		} else {
			writeFile(t, path, string(file.Data))
		}
	}
	return dir
}

func TestLayouts(t *testing.T) {
	for _, name := range []string{"dep", "unobtainable", "workspace", "modules", "versions", "broken", "library", "tags", "programs"} {
		t.Run(name, func(t *testing.T) {
			dir := layout(t, name)
			expect(t, scanIdioms(t, dir, goload.Options{}), wanted(t, dir))
		})
	}
}

func TestTagsBringAFileIn(t *testing.T) {
	source := scanIdioms(t, layout(t, "tags"), goload.Options{Tags: []string{"openshift"}})
	expect(t, source, []string{"openshift.go:10 /Node"})
}

func TestEachProgramGetsItsOwnOwners(t *testing.T) {
	got := map[string]string{}
	for _, ownership := range scanIdioms(t, layout(t, "programs"), goload.Options{}).Ownerships {
		for _, program := range ownership.Programs {
			got[ownership.Owner.Kind] += program.Dir
		}
	}
	if want := map[string]string{"Node": "cmd/agent", "Secret": "cmd/manager", "Service": "cmd/manager"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPatternsChooseTheProgram(t *testing.T) {
	dir := layout(t, "programs")
	source := scanIdioms(t, dir, goload.Options{Patterns: []string{"./cmd/agent"}})
	if got := results(source); !slices.Contains(got, "shared/shared.go:10 /Node") || slices.Contains(got, "shared/shared.go:10 /Secret") {
		t.Errorf("got %v", got)
	}
	if _, err := scan(t, dir, goload.Options{Patterns: []string{"./nowhere/..."}}); err == nil || !strings.Contains(err.Error(), "matches no Go package") {
		t.Errorf("got %v", err)
	}
}

func TestBadInputNamesItsLine(t *testing.T) {
	for body, cause := range map[string]string{
		"func f( {}":                                "expected",
		"// +ownerrbac:onwer:kind=A":                "unknown marker",
		"// +ownerrbac owner:kind=A":                "unknown marker",
		"// +ownerrbac:owner:group=a,knid=A":        "knid",
		"// +ownerbac:allow-delete":                 "unknown marker",
		"// ownerrbac:allow-delete":                 "unknown marker",
		"// +ownerrbac:owner:group=a,kind=A // why": "is no kind",
		"func f() int { return 1) }":                "expected",
		"// +ownerrbac:ignore":                      "reason",
		`// +ownerrbac:ignore:reason=""`:            "reason is empty",
		"// +ownerrbac:owner:kind=Deployment":       "group",
	} {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, "go.mod"), "module example.com/bad\n")
		writeFile(t, filepath.Join(dir, "main.go"), "package main\n\n"+body+"\nfunc main() {}\n")
		_, err := scan(t, dir, goload.Options{})
		input, ok := errors.AsType[*model.InputError](err)
		if !ok || input.Position.String() != "main.go:3" || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want main.go:3 and %q", body, err, cause)
		}
	}
}
