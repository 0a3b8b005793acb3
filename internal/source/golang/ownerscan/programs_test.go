package ownerscan_test

import (
	"os"
	"slices"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// scanProgram scans a folder of testdata/programs alone, so that no other code can supply or hide a value.
func scanProgram(t *testing.T, name string) model.Source {
	t.Helper()
	dir := t.TempDir()
	testtool.Must(t, os.CopyFS(dir, os.DirFS(testtool.Fixture("programs/"+name))))
	testtool.WriteModule(t, dir, "module example.com/program\n")
	return scanIdioms(t, dir, goload.Options{})
}

func TestPrograms(t *testing.T) {
	folders, err := os.ReadDir(testtool.Fixture("programs"))
	testtool.Must(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			source := scanProgram(t, folder.Name())
			// A fixture's dependency is a bare vendor folder, which the go command refuses.
			source.Findings = slices.DeleteFunc(source.Findings, func(f model.Finding) bool { return f.Code == codes.UnlistedModule })
			expect(t, source, wanted(t, testtool.Fixture("programs/"+folder.Name())))
		})
	}
}

func TestAMethodCountsOnlyForTheProgramThatCallsIt(t *testing.T) {
	ownerships := scanProgram(t, "unreached-method").Ownerships
	if len(ownerships) != 1 || !slices.Equal(ownerships[0].Programs, []model.Program{{Dir: "cmd/controller"}}) {
		t.Errorf("got %v", ownerships)
	}
}

func TestOnlyAnExplicitCopyOfReferencesIsAnError(t *testing.T) {
	for name, want := range map[string]model.Severity{
		"assign-references": model.Error, "copy-references": model.Warning,
		"patched-metadata": model.Error, "serialised-metadata": model.Warning,
		"objectmeta-assign": model.Warning, "objectmeta-copy": model.Warning, "recreate": model.Warning,
	} {
		if findings := scanProgram(t, name).Findings; len(findings) != 1 || findings[0].Severity != want {
			t.Errorf("%s: got %v, want one %v", name, findings, want)
		}
	}
}
