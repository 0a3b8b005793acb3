package goload

import (
	"bytes"
	"errors"
	"go/ast"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// reportUnimported names the project's packages that lead to an owner reference and that no program imports.
// One that only serves tests cannot be part of the operator, and a generated client sets no owner of its own.
func (u *Universe) reportUnimported(allLeads func() leads) {
	read := map[string]bool{}
	for _, pkg := range u.Searched {
		read[pkg.Dir] = read[pkg.Dir] || pkg.Local
	}
	names, _ := u.files.project.Files() // Load has had them.
	found, reconciles, tests := map[string]model.Position{}, map[string]bool{}, map[string]bool{}
	var ofPrograms []string
	for _, name := range names {
		dir := path.Dir(name)
		if !isSource(name) || read[dir] || (project.Tests | project.Tools | project.ThirdParty).Holds(dir) {
			continue
		}
		file := u.openUnread(u.files.project.Abs(name))
		if file.err != nil && file.Text == "" {
			u.reportUnopened(name, file.err)
			continue
		}
		_, isBuilt := file.buildLimit(path.Base(name))
		if isBuilt && file.head.Name.Name == "main" {
			ofPrograms = append(ofPrograms, file.importPaths()...)
		}
		tests[dir] = tests[dir] || file.importsAny(isTestLibrary)
		reconciles[dir] = reconciles[dir] || slices.ContainsFunc(file.Decls, func(decl *Decl) bool {
			return decl.Receiver != "" && decl.Names[0] == "Reconcile"
		})
		if _, known := found[dir]; known || ast.IsGenerated(file.head) {
			continue
		}
		decl := file.firstReference()
		if decl == nil {
			decl, _ = file.firstCall(nil, allLeads())
		}
		if decl != nil && isBuilt {
			found[dir] = model.Position{File: name, Line: 1 + strings.Count(file.Text[:decl.start], "\n")}
		}
	}
	maps.DeleteFunc(found, func(dir string, _ model.Position) bool { return tests[dir] })
	byTests := u.importedByTests(names, found, tests)
	for _, dir := range slices.Sorted(maps.Keys(found)) {
		inProgram := slices.ContainsFunc(ofPrograms, func(imported string) bool { return strings.HasSuffix(imported, "/"+dir) })
		// A controller that its tests import may be all that the project has to check.
		if !byTests[dir] || inProgram || reconciles[dir] && len(allLeads()) == 0 {
			u.Findings = append(u.Findings, codes.UnreadPackage.At(found[dir],
				"this package works with owner references, but was not read: no program of this build imports it",
				"If it runs under the operator's role, give the --tags that bring it in, or check it by name: "+u.commandFor(dir)+"."))
		}
	}
}

func (u *Universe) reportUnopened(name string, err error) {
	if input, ok := errors.AsType[*model.InputError](err); ok {
		err = input.Cause
	}
	note := codes.UnreadFile.At(model.Position{File: name}, "this Go file, which no program imports, was not read: "+err.Error(), "")
	note.Severity = model.Note
	u.Findings = append(u.Findings, note)
}

// commandFor says how to check a folder. The go command knows a package only from within its module.
func (u *Universe) commandFor(dir string) string {
	for module := dir; module != "."; module = path.Dir(module) {
		if u.files.project.Exists(module + "/go.mod") {
			return "`ownerrbac -C " + module + " check`"
		}
	}
	return "`ownerrbac check ./FOLDER`"
}

func isTestLibrary(importPath string) bool {
	return slices.ContainsFunc([]string{"testing", "github.com/onsi", "github.com/stretchr/testify"},
		func(library string) bool { return project.Inside(importPath, library) })
}

// importedByTests tells which of some folders the tests of another folder import.
func (u *Universe) importedByTests(names []string, folders map[string]model.Position, testSupport map[string]bool) map[string]bool {
	imported := map[string]bool{}
	for _, name := range names {
		from := path.Dir(name)
		isTest := strings.HasSuffix(name, "_test.go") || isSource(name) && (testSupport[from] || project.Tests.Holds(from))
		if !isTest || len(imported) == len(folders) {
			continue
		}
		text, _ := u.files.project.ReadFile(name) // A test that cannot be read imports nothing.
		for dir := range folders {
			if dir != from && bytes.Contains(text, []byte("/"+dir+`"`)) {
				imported[dir] = true
			}
		}
	}
	return imported
}
