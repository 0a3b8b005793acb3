package project

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
)

// rootFiles mark the top of an operator.
var rootFiles = []string{".ownerrbac.yaml", ScaffoldFile, "go.mod", "go.work", "Gopkg.toml", "watches.yaml"}

// IsOperator reports whether a folder is the top of an operator, and not merely of a checkout.
func IsOperator(dir string) bool { return holdsAny(dir, rootFiles...) }

// FindRoot returns the nearest folder at or above dir that looks like the top
// of an operator, or dir itself if there is none.
func FindRoot(dir string) (string, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	// The go command reports paths with links resolved.
	if start, err = filepath.EvalSymlinks(start); err != nil {
		return "", err
	}
	for at := start; ; at = filepath.Dir(at) {
		if IsOperator(at) || holdsAny(at, ".git") {
			return enclosingRoot(at), nil
		}
		if at == filepath.Dir(at) {
			return start, nil
		}
	}
}

// enclosingRoot goes on from a module that only serves the operator above it, as one of API types does.
func enclosingRoot(dir string) string {
	own, err := os.ReadFile(filepath.Join(dir, "go.mod")) //nolint:gosec // The user's project.
	if err != nil || holdsAny(dir, ".ownerrbac.yaml", ScaffoldFile, "watches.yaml", "main.go", "cmd") {
		return dir
	}
	for at := dir; !holdsAny(at, ".git") && at != filepath.Dir(at); {
		at = filepath.Dir(at)
		if holdsAny(at, ".ownerrbac.yaml", ScaffoldFile, "go.work") || requires(at, modfile.ModulePath(own)) {
			return at
		}
	}
	return dir
}

func holdsAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

func requires(dir, module string) bool {
	data, _ := os.ReadFile(filepath.Join(dir, "go.mod")) //nolint:gosec // The user's project.
	file, err := modfile.ParseLax("go.mod", data, nil)
	return err == nil && slices.ContainsFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == module })
}
