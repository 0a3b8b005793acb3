package goload

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

func (u *Universe) reportUnlisted(goMod string, cause error) {
	_, reason, _ := strings.Cut(cause.Error(), "stderr: ")
	if reason == "" {
		reason = cause.Error()
	}
	lines := slices.DeleteFunc(strings.Split(reason, "\n"), func(line string) bool { return strings.HasPrefix(line, "go: downloading") })
	u.Findings = append(u.Findings, model.Finding{
		Code: codes.UnlistedModule, Severity: model.Warning, Position: model.Position{File: goMod},
		Message: "the go command cannot list this module, so its packages were looked up by folder: " + firstLine(strings.Join(lines, "\n")),
		Fix:     "Make `go list ./...` work here.",
	})
}

// reportUnread names the Go that could hold a reference and was not read.
func (u *Universe) reportUnread(named bool) {
	u.reportMissing()
	u.reportOtherCopies()
	leads := sync.OnceValue(u.findLeads)
	u.reportConstrained(leads)
	if !named {
		u.reportUnimported(leads)
	}
}

// otherCopy is a package as a later module of the project has it.
type otherCopy struct {
	module  string
	goFiles []string
}

// reportOtherCopies names, for each module, the first searched package of which it has another text than the one that was read.
func (u *Universe) reportOtherCopies() {
	sameText := func(a, b string) bool { return u.files.open(a).Text == u.files.open(b).Text }
	reported := map[string]bool{}
	for _, pkg := range u.Searched {
		for _, other := range pkg.otherCopies {
			if reported[other.module] || slices.EqualFunc(pkg.goFiles, other.goFiles, sameText) {
				continue
			}
			reported[other.module] = true
			note := codes.UnreadFile.At(model.Position{File: path.Join(other.module, "go.mod"), Line: 1},
				"this module's version of "+pkg.Path+" was not read: another module of the project has a different one",
				"Check this module by itself, with "+u.commandFor(other.module)+".")
			note.Severity = model.Note
			u.Findings = append(u.Findings, note)
		}
	}
}

// reportMissing gives one finding for each module that could not be had.
func (u *Universe) reportMissing() {
	importers := slices.DeleteFunc(slices.Clone(u.Searched), func(pkg *Package) bool { return !pkg.Local })
	// A dependency may only seem to have nothing to do with Kubernetes, for lack of what it imports.
	for _, own := range importers {
		importers = append(importers, slices.DeleteFunc(own.sortedImports(), (*Package).Platform)...)
	}
	var modules []string
	missing, firstImporter := map[string][]*Package{}, map[string]*Package{}
	for _, importer := range append(importers, u.Searched...) {
		for _, imported := range importer.sortedImports() {
			module := cmp.Or(imported.module, imported.Path)
			if imported.Missing == "" || slices.Contains(missing[module], imported) || !importer.Local && imported.Platform() {
				continue
			}
			if missing[module] == nil {
				modules, firstImporter[module] = append(modules, module), importer
			}
			missing[module] = append(missing[module], imported)
		}
	}
	for _, module := range modules {
		u.Findings = append(u.Findings, u.unreadDependency(firstImporter[module], missing[module]))
	}
}

func (u *Universe) unreadDependency(importer *Package, missing []*Package) model.Finding {
	first := missing[0]
	message := first.Path + " was not read, so any references that it builds are unknown: "
	if len(missing) > 1 {
		var paths []string
		for _, pkg := range missing {
			paths = append(paths, pkg.Path)
		}
		message = fmt.Sprintf("the module %s was not read, so any references that %s build are unknown: ",
			first.module, strings.Join(paths, ", "))
	}
	return codes.UnreadDependency.At(u.importOf(importer, first), message+firstLine(first.Missing),
		"Make the package available, with `go mod download` or in vendor/. "+
			"If it builds a blocking reference, name the owner with a +ownerrbac:owner marker.")
}

// importOf returns the line at which one package imports another.
func (u *Universe) importOf(importer, imported *Package) model.Position {
	for _, file := range u.Files(importer) {
		if offset := strings.Index(file.Text, `"`+imported.Path+`"`); offset >= 0 {
			return file.PositionAt(offset)
		}
	}
	return model.Position{}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	// The go command announces the advice on its next line.
	line, _, _ = strings.Cut(line, "; to ")
	return line
}
