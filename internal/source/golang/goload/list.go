package goload

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/packages"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// list builds the import graph. What the go command cannot list, a project
// with no go.mod included, is looked up by folder.
func (u *Universe) list(ctx context.Context, p *project.Project, names []string, options Options) error {
	if _, err := exec.LookPath("go"); err != nil {
		return fmt.Errorf("reading Go source needs the go command: %w", err)
	}
	modules := []string{"."}
	patterns := options.Patterns
	if len(patterns) == 0 {
		modules, patterns = operatorModules(p, names), []string{"./..."}
	}
	u.moduleDirectories = modules
	for _, dir := range modules {
		folders := &folderLoader{universe: u, project: p, names: names, dir: dir, tags: options.Tags}
		var listed []*packages.Package
		var listErr error
		if p.Exists(path.Join(dir, "go.mod")) || p.Exists("go.work") {
			listed, listErr = folders.goList(listConfig(ctx, p, dir, options.Tags), options.Patterns)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if !u.adopt(listed, dir) {
			if err := folders.loadRoots(ctx, patterns, listErr); err != nil {
				return err
			}
		}
		if err := folders.fillHoles(ctx); err != nil {
			return err
		}
	}
	if len(u.roots) == 0 && len(options.Patterns) > 0 {
		return &model.InputError{Position: model.Position{File: strings.Join(patterns, " ")}, Cause: errNoPackages}
	}
	slices.SortFunc(u.roots, comparePackages)
	u.roots = slices.Compact(u.roots)
	return nil
}

// goList lists the patterns. With none it lists the module's programs, or else all its packages.
func (l *folderLoader) goList(config *packages.Config, patterns []string) ([]*packages.Package, error) {
	// The go command is the longest wait, so both steps before it run at once.
	mains := make(chan []string, 1)
	if len(patterns) == 0 {
		go func() { mains <- l.mainPatterns() }()
	}
	cleanUp, err := keepFromWriting(config)
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	if len(patterns) > 0 {
		return packages.Load(config, patterns...)
	}
	if programs := <-mains; len(programs) > 0 {
		listed, err := packages.Load(config, programs...)
		if err != nil || slices.ContainsFunc(listed, mayBeOperator) {
			return listed, err
		}
	}
	// Given ./..., the go command would walk a module cache that lies in the project.
	for _, dir := range l.sourceDirs() {
		patterns = append(patterns, "./"+dir)
	}
	return packages.Load(config, patterns...)
}

// mayBeOperator reports whether a package is a program that imports Kubernetes, or something that could not be had.
func mayBeOperator(main *packages.Package) bool {
	if main.Name != "main" || len(main.GoFiles) == 0 {
		return false
	}
	for pkg := range packages.Postorder([]*packages.Package{main}) {
		if isKubernetesPath(pkg.ID) || describeMissingSource(pkg) != "" {
			return true
		}
	}
	return false
}

func listConfig(ctx context.Context, p *project.Project, dir string, tags []string) *packages.Config {
	config := &packages.Config{
		Context: ctx,
		Mode:    packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps,
		Dir:     p.Abs(dir),
		// An operator runs on Linux, wherever it is developed. Collecting less garbage saves the go command a fifth of its time.
		Env:     slices.Concat([]string{"GOGC=400"}, os.Environ(), []string{"GOOS=linux"}),
		Overlay: map[string][]byte{},
	}
	if len(tags) > 0 {
		config.BuildFlags = []string{"-tags=" + strings.Join(tags, ",")}
	}
	for name, data := range p.Overlay {
		if isSource(name) {
			config.Overlay[p.Abs(name)] = data
		}
	}
	return config
}

// operatorModules returns the root's module, and those below it that can hold an operator of their own.
func operatorModules(p *project.Project, names []string) []string {
	var nested []string
	for _, name := range names {
		if dir := path.Dir(name); path.Base(name) == "go.mod" && dir != "." && !project.AnySide.Holds(dir) && isSource(dir+"/x.go") {
			nested = append(nested, dir)
		}
	}
	if !p.Exists("go.mod") && len(nested) > 0 {
		return nested
	}
	return append([]string{"."}, slices.DeleteFunc(nested, func(dir string) bool { return !holdsOperator(p, names, dir) })...)
}

func holdsOperator(p *project.Project, names []string, dir string) bool {
	data, err := p.ReadFile(dir + "/go.mod")
	if err != nil || modfile.ModulePath(data) == "" || !strings.Contains(string(data), "k8s.io/") {
		return false
	}
	mains, _ := mainFolders(p, names, dir)
	return slices.Contains(slices.Collect(maps.Values(mains)), true)
}

// adopt adds listed packages to the graph, and reports whether any has source.
// Where modules disagree on a dependency's version, the first one stands.
func (u *Universe) adopt(listed []*packages.Package, module string) bool {
	for from := range packages.Postorder(listed) {
		if describeMissingSource(from) != "" {
			from.GoFiles = nil
		}
		if known := u.packages[from.PkgPath]; known != nil && len(known.goFiles) > 0 && len(from.GoFiles) > 0 && known.goFiles[0] != from.GoFiles[0] {
			known.otherCopies = append(known.otherCopies, otherCopy{module, from.GoFiles})
		}
	}
	var convert func(*packages.Package) *Package
	convert = func(from *packages.Package) *Package {
		importPath := from.PkgPath
		if importPath == "" {
			importPath = from.ID
		}
		if known := u.packages[importPath]; known != nil {
			return known
		}
		pkg := u.add(importPath, from.Name, from.GoFiles)
		pkg.ignoredFiles = from.IgnoredFiles
		pkg.Missing = describeMissingSource(from)
		for spelled, imported := range from.Imports {
			pkg.imports[spelled] = convert(imported)
		}
		return pkg
	}
	found := false
	for _, root := range listed {
		if len(root.GoFiles) == 0 {
			continue
		}
		// A dependency's program can be named, but the standard library holds no operator.
		if pkg := convert(root); !pkg.standard {
			u.roots, found = append(u.roots, pkg), true
		}
	}
	return found
}

// describeMissingSource says why a listed package has no source, and is empty if it has some.
// go/packages gives a package that it cannot find the file of the importer at which the error is reported.
func describeMissingSource(pkg *packages.Package) string {
	switch {
	case len(pkg.GoFiles) > 0 && (pkg.Dir != "" || len(pkg.Errors) == 0) || pkg.ID == "unsafe" || pkg.ID == "C":
		return ""
	case len(pkg.Errors) > 0:
		return pkg.Errors[0].Msg
	}
	return "the go command found no source for it"
}

// assumedName guesses the name of a package whose source is missing.
func assumedName(importPath string) string {
	name := path.Base(importPath)
	if name == "controller-runtime" {
		return "controllerruntime"
	}
	return strings.TrimPrefix(strings.TrimSuffix(name, path.Ext(name)), "go-")
}
