package goload

import (
	"go/token"
	"maps"
	"slices"
	"strings"
)

// Counts reports whether a declaration can be part of the operator, as far as names tell. The generated deep copies are modelled, not read.
func (u *Universe) Counts(decl *Decl) bool {
	return u.MayReach(nil, decl) && (decl.Receiver == "" || !strings.HasPrefix(decl.Names[0], "DeepCopy"))
}

// MayReach reports whether a program can reach a declaration, as far as names tell. With a nil main, any program may.
func (u *Universe) MayReach(main *Package, decl *Decl) bool {
	return decl.Package().searched && u.liveIn(main).decls[decl.order]
}

// Links reports whether a program imports a package, directly or not.
func (u *Universe) Links(main, pkg *Package) bool { return u.liveIn(main).imported[pkg] }

func (u *Universe) liveIn(main *Package) *liveSet {
	if u.fromProgram[main] == nil {
		u.fromProgram[main] = u.grow(main, u.IsRoot, true)
	}
	return u.fromProgram[main]
}

// IsRoot reports whether a declaration runs with no use of it: main, init, the project's variables, and all of a library.
func (u *Universe) IsRoot(decl *Decl) bool {
	return runsAtStart(decl) || decl.Package().Local && (decl.Keyword == token.VAR || len(u.Programs) == 0)
}

// MethodsNamed returns the methods of one name in the searched packages.
func (u *Universe) MethodsNamed(name string) []*Decl {
	if u.methods == nil {
		u.methods = map[string][]*Decl{}
		for _, decl := range u.decls {
			if decl.Receiver != "" {
				u.methods[decl.Names[0]] = append(u.methods[decl.Names[0]], decl)
			}
		}
	}
	return u.methods[name]
}

// Reached returns, in order, the declarations that a program can reach from its start and from those that alsoRoot accepts.
func (u *Universe) Reached(main *Package, alsoRoot func(*Decl) bool) []*Decl {
	live := u.grow(main, alsoRoot, false)
	return slices.DeleteFunc(slices.Clone(u.decls), func(decl *Decl) bool { return !live.decls[decl.order] })
}

// Imported is a name of another package.
type Imported struct {
	Package *Package
	Name    string
}

// ImportedNames returns the wanted names that the declaration's text can take from other packages.
func (d *Decl) ImportedNames(wanted func(name string) bool) []Imported {
	var names []Imported
	d.File.readImports()
	for _, found := range d.mentions {
		if !wanted(found.name) {
			continue
		}
		if pkg := d.File.imports[found.qualifier]; pkg != nil {
			names = append(names, Imported{pkg, found.name})
		} else if found.qualifier == "" {
			for _, pkg := range d.File.dotImports {
				names = append(names, Imported{pkg, found.name})
			}
		}
	}
	return names
}

// Package returns the package with an import path, or nil if nothing imports it.
func (u *Universe) Package(path string) *Package { return u.packages[path] }

// Imports returns the packages that a file imports by name.
func (f *File) Imports() []*Package {
	f.readImports()
	return append(slices.Collect(maps.Values(f.imports)), f.dotImports...)
}
