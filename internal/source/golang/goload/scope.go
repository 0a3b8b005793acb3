package goload

import (
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
)

// IsSearched reports whether the package is among [Universe.Searched].
func (p *Package) IsSearched() bool { return p.searched }

// choosePrograms settles which packages count.
func (u *Universe) choosePrograms(named bool) {
	for _, root := range u.roots {
		if root.Name == "main" {
			u.Programs = append(u.Programs, root)
		}
	}
	if !named {
		u.Programs = slices.DeleteFunc(u.Programs, func(main *Package) bool { return project.AnySide.Holds(main.Dir) })
	}
	usesKubernetes := map[*Package]bool{}
	mayOperate := func(pkg *Package) bool { return reachesKubernetes(pkg, usesKubernetes) }
	isLibrary := func(pkg *Package) bool {
		return pkg.Name != "main" && !project.AnySide.Holds(pkg.Dir) && mayOperate(pkg)
	}
	// A library's generator or other tool does not make the library dead code.
	if !slices.ContainsFunc(u.Programs, mayOperate) && slices.ContainsFunc(u.roots, isLibrary) &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(closure(u.Programs...))), func(pkg *Package) bool { return pkg.Missing != "" }) {
		u.Programs = nil
	}
	entries := u.Programs
	if len(entries) == 0 {
		entries = u.roots
	}
	u.selectSearched(entries, mayOperate)
}

// selectSearched fills in Searched, one level of imports at a time: whether a helper library counts depends on its importers' text.
func (u *Universe) selectSearched(entries []*Package, usesKubernetes func(*Package) bool) {
	visited, clientImporters := map[*Package]bool{}, map[*Package]bool{}
	if resource := u.packages[ResourceBuilderPath]; resource != nil && u.usesResourceBuilder(resource) {
		visited[resource] = true
	}
	for level := entries; len(level) > 0; {
		var searched, next []*Package
		for _, pkg := range level {
			if visited[pkg] || pkg.standard || pkg.IsModelled() {
				continue
			}
			visited[pkg] = true
			if pkg.Missing == "" && (pkg.Local || usesKubernetes(pkg)) {
				pkg.searched, searched = true, append(searched, pkg)
			} else {
				next = append(next, pkg.sortedImports()...)
			}
		}
		u.files.readAll(searched...)
		for _, pkg := range searched {
			next = append(next, slices.DeleteFunc(pkg.sortedImports(), func(imported *Package) bool {
				isLazy := !imported.Local && (pkg.kubernetes || imported.kubernetes)
				return visited[imported] || imported.standard || imported.IsModelled() ||
					isLazy && (!importsClient(imported, clientImporters) || !u.usesCode(pkg, imported))
			})...)
		}
		u.Searched, level = append(u.Searched, searched...), next
	}
	slices.SortFunc(u.Searched, comparePackages)
}

// ResourceBuilderPath is the package of cli-runtime that turns manifests into requests.
const ResourceBuilderPath = "k8s.io/cli-runtime/pkg/resource"

// usesResourceBuilder reports whether the project or a dependency may use resource.Builder. Its resources are known only at run time,
// and following values through its visitors takes minutes, so the package is then not searched and its uses are unresolved.
func (u *Universe) usesResourceBuilder(resource *Package) bool {
	for _, pkg := range u.packages {
		if !pkg.kubernetes && pkg.Imports(resource) && slices.ContainsFunc(pkg.goFiles, func(abs string) bool {
			return strings.Contains(u.files.read(abs, true).Text, "NewBuilder")
		}) {
			return true
		}
	}
	return false
}

// usesCode reports whether a package names a function or a variable of library, or one of its types that can have methods.
func (u *Universe) usesCode(pkg, library *Package) bool {
	codeNames := map[string]bool{}
	for _, abs := range library.wantedFiles() {
		for _, decl := range u.files.read(abs, true).Decls {
			switch {
			case decl.Receiver != "":
				codeNames[decl.Receiver] = true
			case decl.Keyword == token.FUNC || decl.Keyword == token.VAR || decl.Keyword == token.TYPE && !decl.Mentions("interface"):
				for _, name := range decl.Names {
					codeNames[name] = true
				}
			}
		}
	}
	isCode := func(name string) bool { return codeNames[name] }
	return slices.ContainsFunc(u.Files(pkg), func(file *File) bool {
		return slices.Contains(file.Imports(), library) && slices.ContainsFunc(file.Decls, func(decl *Decl) bool {
			return slices.ContainsFunc(decl.ImportedNames(isCode), func(name Imported) bool { return name.Package == library })
		})
	})
}

func reachesKubernetes(pkg *Package, known map[*Package]bool) bool {
	if pkg.standard || pkg.kubernetes {
		return pkg.kubernetes
	}
	if answer, ok := known[pkg]; ok {
		return answer
	}
	known[pkg] = false
	for _, imported := range pkg.imports {
		if reachesKubernetes(imported, known) {
			known[pkg] = true
			break
		}
	}
	return known[pkg]
}
