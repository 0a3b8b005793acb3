package testtool

import (
	"os"
	"path/filepath"
	"testing"
)

// verdict records how a test would have been stopped.
type verdict struct {
	testing.TB
	stopped string
}

func (v *verdict) Skipf(string, ...any)  { v.stopped = "skipped" }
func (v *verdict) Fatalf(string, ...any) { v.stopped = "failed" }

func TestMissingToolFailsOnlyInCI(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", t.TempDir())
	for ci, want := range map[string]string{"true": "failed", "": "skipped"} {
		t.Setenv("CI", ci)
		got := &verdict{TB: t}
		if Path(got, "etcd"); got.stopped != want {
			t.Errorf("CI=%s: %q, want %q", ci, got.stopped, want)
		}
	}
}

func TestAssetsOfTheUserWin(t *testing.T) {
	assets := t.TempDir()
	t.Setenv("KUBEBUILDER_ASSETS", assets)
	if file, err := Install(t.Context(), "etcd"); err == nil {
		t.Errorf("got %s, though the user's folder has none", file)
	}
	want := filepath.Join(assets, "etcd")
	if err := os.WriteFile(want, nil, 0o755); err != nil {
		t.Fatal(err)
	}
	if file, err := Install(t.Context(), "etcd"); err != nil || file != want || Path(t, "etcd") != want {
		t.Errorf("got %s, %v, want %s", file, err, want)
	}
}
