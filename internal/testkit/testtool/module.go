package testtool

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// WriteModule makes dir a Go module with this one's requirements, which are
// downloaded and compiled already. Its go.mod starts with head.
func WriteModule(t testing.TB, dir, head string) {
	t.Helper()
	if err := os.MkdirAll(dir, 0o750); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(Root(), name))
		if err != nil {
			t.Fatal(err)
		}
		if name == "go.mod" {
			_, requirements, _ := strings.Cut(string(data), "\n")
			data = []byte(head + requirements)
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
