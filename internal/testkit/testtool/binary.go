package testtool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Root returns the top folder of this checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// startEnvironment keeps the build cache in reach of tests that move HOME.
var startEnvironment = os.Environ()

// The binary stays in the checkout, where the go command sees that it is
// current, so that only the first test package pays for linking it.
var buildBinary = sync.OnceValues(func() (binary string, err error) {
	binary = filepath.Join(Root(), "bin", "test", "ownerrbac")
	if err := os.MkdirAll(filepath.Dir(binary), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(binary + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	build := exec.CommandContext(context.Background(), "go", "build", "-o", binary, "./cmd/ownerrbac")
	build.Dir, build.Env = Root(), startEnvironment
	if printed, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building ownerrbac: %w\n%s", err, printed)
	}
	return binary, nil
})

// Binary returns ownerrbac, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := buildBinary()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}
