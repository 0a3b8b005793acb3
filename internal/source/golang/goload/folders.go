package goload

import (
	"bytes"
	"context"
	"errors"
	"go/build"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

var errNoPackages = errors.New("matches no Go package")

// folderLoader finds packages without the go command's module graph, which a
// single unobtainable module, a stale vendor folder or a missing go.mod breaks.
type folderLoader struct {
	universe *Universe
	project  *project.Project
	names    []string
	dir      string
	tags     []string
	locator  *locator
}

func (l *folderLoader) prepare(ctx context.Context) (err error) {
	if l.locator == nil {
		l.locator, err = newLocator(ctx, l.project, l.dir, l.guessImportPath)
	}
	return err
}

// loadRoots loads the module's packages that match the patterns.
func (l *folderLoader) loadRoots(ctx context.Context, patterns []string, listErr error) error {
	if err := l.prepare(ctx); err != nil {
		return err
	}
	if listErr != nil {
		l.universe.reportUnlisted(path.Join(l.dir, "go.mod"), listErr)
	}
	for _, dir := range l.sourceDirs() {
		importPath := path.Join(l.locator.modulePath, dir)
		if slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, dir) || matches(pattern, importPath) }) {
			if pkg := l.load(ctx, importPath); len(pkg.goFiles) > 0 {
				l.universe.roots = append(l.universe.roots, pkg)
			}
		}
	}
	return nil
}

func matches(pattern, name string) bool {
	pattern = path.Clean(pattern)
	parent, recursive := strings.CutSuffix(pattern, "/...")
	return pattern == "..." || name == pattern || recursive && project.Inside(name, parent)
}

// sourceDirs lists the module's folders of Go source, relative to the module.
func (l *folderLoader) sourceDirs() []string {
	dirs := map[string]bool{}
	var nested []string
	for _, name := range l.names {
		if !project.Inside(name, l.dir) {
			continue
		}
		name = strings.TrimPrefix(name, l.dir+"/")
		if isSource(name) {
			dirs[path.Dir(name)] = true
		} else if strings.HasSuffix(name, "/go.mod") {
			nested = append(nested, path.Dir(name))
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(dirs)), func(dir string) bool {
		return slices.ContainsFunc(nested, func(module string) bool { return project.Inside(dir, module) })
	})
}

// fillHoles looks by folder for the packages that the go command could not find.
func (l *folderLoader) fillHoles(ctx context.Context) error {
	for _, hole := range slices.SortedFunc(maps.Values(l.universe.packages), comparePackages) {
		if hole.Missing == "" || hole.standard {
			continue
		}
		if err := l.prepare(ctx); err != nil {
			return err
		}
		l.fill(ctx, hole)
	}
	return ctx.Err()
}

func (l *folderLoader) load(ctx context.Context, importPath string) *Package {
	if known := l.universe.packages[importPath]; known != nil {
		return known
	}
	pkg := l.universe.add(importPath, "", nil)
	pkg.Missing = "no folder holds its source"
	l.fill(ctx, pkg)
	return pkg
}

func (l *folderLoader) fill(ctx context.Context, pkg *Package) {
	dir, err := l.locator.find(ctx, pkg.Path)
	if err != nil {
		pkg.Missing = err.Error()
	}
	if dir == "" {
		pkg.module = l.locator.moduleOf(pkg.Path)
		return
	}
	// A folder with a broken file still lists the rest, and the reader reports the break.
	found, _ := l.buildContext().ImportDir(dir, 0)
	files := slices.Concat(found.GoFiles, found.CgoFiles, found.InvalidGoFiles)
	slices.Sort(files)
	pkg.Missing, pkg.goFiles, pkg.ignoredFiles = "", joinAll(dir, slices.Compact(files)), joinAll(dir, found.IgnoredGoFiles)
	pkg.Dir, pkg.Local = l.universe.files.inProject(dir)
	pkg.standard, pkg.kubernetes = pkg.standard && !pkg.Local, pkg.kubernetes && !pkg.Local
	if found.Name != "" {
		pkg.Name = found.Name
		pkg.Types.SetName(found.Name)
	}
	for _, imported := range found.Imports {
		if imported != "C" {
			pkg.imports[imported] = l.load(ctx, imported)
		}
	}
}

func (l *folderLoader) buildContext() *build.Context {
	context := build.Default
	context.GOOS, context.BuildTags = "linux", l.tags
	context.ReadDir = sourceEntries
	context.OpenFile = func(name string) (io.ReadCloser, error) {
		if relative, ok := l.universe.files.inProject(name); ok {
			data, err := l.project.ReadFile(relative)
			return io.NopCloser(bytes.NewReader(data)), err
		}
		return os.Open(name) //nolint:gosec // A dependency's source.
	}
	return &context
}

func sourceEntries(dir string) ([]os.FileInfo, error) {
	entries, err := os.ReadDir(dir)
	var infos []os.FileInfo
	for _, entry := range entries {
		if !isSource(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos, err
}

func joinAll(dir string, names []string) []string {
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

// guessImportPath finds the import path of a project with no go.mod: the
// prefix under which it most often imports its own folders.
func (l *folderLoader) guessImportPath() string {
	dirs := l.sourceDirs()
	votes := map[string]int{}
	for _, dir := range dirs {
		found, _ := l.buildContext().ImportDir(l.project.Abs(dir), 0)
		for _, imported := range found.Imports {
			if l.project.Exists("vendor/" + imported) {
				continue
			}
			for _, own := range dirs {
				if prefix, ok := strings.CutSuffix(imported, "/"+own); ok && strings.Contains(prefix, ".") && !isKubernetesPath(prefix) {
					votes[prefix]++
				}
			}
		}
	}
	best := "project.invalid"
	for _, prefix := range slices.Sorted(maps.Keys(votes)) {
		if votes[prefix] > votes[best] {
			best = prefix
		}
	}
	return best
}

func inputError(file string, cause error) error {
	return &model.InputError{Position: model.Position{File: file}, Cause: cause}
}
