package testtool

import (
	"path/filepath"
	"slices"
	"testing"
)

// Fixture returns the file or folder with a slash-separated name below the top-level testdata.
func Fixture(name string) string { return filepath.Join(Root(), "testdata", filepath.FromSlash(name)) }

// Must ends the test if err is set.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// SameEntries fails for a surplus entry as it does for a missing one. Order and repeats do not count.
func SameEntries(t testing.TB, got, want []string) {
	t.Helper()
	for _, entry := range want {
		if !slices.Contains(got, entry) {
			t.Error("missing:", entry)
		}
	}
	for _, entry := range got {
		if !slices.Contains(want, entry) {
			t.Error("surplus:", entry)
		}
	}
}
