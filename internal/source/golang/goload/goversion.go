package goload

import (
	"fmt"
	"go/build"
	"go/build/constraint"
	"go/version"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// supportedGoVersion is the language version of the go/parser and go/types that this program was built with.
var supportedGoVersion = build.Default.ReleaseTags[len(build.Default.ReleaseTags)-1]

// goDirective matches the go line of a go.mod or go.work file. Package modfile would reject a file that has directives of a newer Go.
var goDirective = regexp.MustCompile(`(?m)^(?:\x{FEFF})?[ \t]*go[ \t]+(\d\S*?)[ \t]*(?://.*)?\r?$`)

// vendoredModule matches a module of vendor/modules.txt that has a go version.
var vendoredModule = regexp.MustCompile(`(?m)^# (\S+).*\n## .*\bgo (\d[\w.]*)`)

func isNewerGoVersion(required string) bool {
	return version.Compare(version.Lang(required), supportedGoVersion) > 0
}

// reportNewerGoVersions adds a finding for each module, workspace and file that requires a newer Go than supportedGoVersion.
func (u *Universe) reportNewerGoVersions(names []string) {
	for _, name := range u.listVersionFiles() {
		u.checkGoDirective(name)
	}
	u.checkDependencyVersions()
	for _, name := range names {
		if isSource(name) && !project.AnySide.Holds(path.Dir(name)) {
			u.checkBuildConstraint(u.files.read(u.files.project.Abs(name), true).Text, model.Position{File: name})
		}
	}
}

// requiresNewerGo reports whether the source may have syntax that go/parser does not know.
func (u *Universe) requiresNewerGo() bool {
	return slices.ContainsFunc(u.Findings, func(finding model.Finding) bool { return finding.Code == codes.NewerGoVersion })
}

func (u *Universe) isReportedAsNewer(name string) bool {
	return slices.ContainsFunc(u.Findings, func(finding model.Finding) bool {
		return finding.Code == codes.NewerGoVersion && finding.Position.File == name
	})
}

// listVersionFiles returns go.work and the go.mod of each module that was listed or that holds a searched package, relative to the root.
func (u *Universe) listVersionFiles() []string {
	names := []string{"go.work"}
	for _, directory := range u.moduleDirectories {
		names = appendNew(names, path.Join(directory, "go.mod"))
	}
	for _, pkg := range u.Searched {
		for directory := pkg.Dir; pkg.Local && directory != "."; directory = path.Dir(directory) {
			if u.files.project.Exists(directory + "/go.mod") {
				names = appendNew(names, directory+"/go.mod")
				break
			}
		}
	}
	return names
}

func (u *Universe) checkGoDirective(name string) {
	data, _ := u.files.project.ReadFile(name) // A missing file requires nothing.
	text := string(data)
	if match := goDirective.FindStringSubmatchIndex(text); match != nil {
		line := 1 + strings.Count(text[:match[2]], "\n")
		u.checkGoVersion("this "+path.Base(name), "go"+text[match[2]:match[3]], model.Position{File: name, Line: line})
	}
}

// checkDependencyVersions checks the searched dependencies, once for each module, and the files of theirs that are built.
func (u *Universe) checkDependencyVersions() {
	requiredVersions := map[string]string{}
	reported := map[string]bool{}
	for _, pkg := range u.Searched {
		if pkg.Local || len(pkg.goFiles) == 0 {
			continue
		}
		for _, file := range u.Files(pkg) {
			u.checkBuildConstraint(file.Text, model.Position{File: file.Name, External: true})
		}
		root, required := u.findRequiredVersion(pkg, requiredVersions)
		if isNewerGoVersion(required) && !reported[root] {
			reported[root] = true
			u.checkGoVersion("the module of "+pkg.Path, required, u.findImportPosition(pkg))
		}
	}
}

// findRequiredVersion returns a key for the module of a dependency's package, and its Go version. texts caches the files that it reads.
func (u *Universe) findRequiredVersion(pkg *Package, texts map[string]string) (module, required string) {
	readFile := func(abs string) string {
		if _, known := texts[abs]; !known {
			texts[abs] = u.files.open(abs).Text
		}
		return texts[abs]
	}
	for directory := filepath.Dir(pkg.goFiles[0]); directory != filepath.Dir(directory); directory = filepath.Dir(directory) {
		if filepath.Base(directory) == "vendor" {
			for _, match := range vendoredModule.FindAllStringSubmatch(readFile(filepath.Join(directory, "modules.txt")), -1) {
				if project.Inside(pkg.Path, match[1]) && len(match[1]) > len(module) {
					module, required = match[1], "go"+match[2]
				}
			}
			return module, required
		}
		text := readFile(filepath.Join(directory, "go.mod"))
		if match := goDirective.FindStringSubmatch(text); match != nil {
			return directory, "go" + match[1]
		}
		if text != "" || strings.Contains(filepath.Base(directory), "@v") {
			break
		}
	}
	return "", ""
}

// findImportPosition returns the project's import through which a searched package is linked.
func (u *Universe) findImportPosition(pkg *Package) model.Position {
	for queue := []*Package{pkg}; len(queue) > 0; queue = queue[1:] {
		for _, importer := range queue[0].importers {
			if importer.Local {
				return u.importOf(importer, queue[0])
			}
			queue = append(queue, importer)
		}
	}
	return model.Position{File: "go.mod"}
}

// checkBuildConstraint checks the go:build line before the package clause of a Go file.
func (u *Universe) checkBuildConstraint(text string, at model.Position) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		at.Line++
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "package ") {
			return
		}
		if !constraint.IsGoBuild(line) {
			continue
		}
		if expr, err := constraint.Parse(line); err == nil && canHold(expr, true, isIgnoreTag) {
			u.checkGoVersion("this file", constraint.GoVersion(expr), at)
		}
	}
}

func isIgnoreTag(tag string) (value, fixed bool) { return false, tag == "ignore" }

func (u *Universe) checkGoVersion(subject, required string, at model.Position) {
	if !isNewerGoVersion(required) {
		return
	}
	message := fmt.Sprintf("%s requires %s, and ownerrbac was built with %s, so it may miss calls and owners",
		subject, required, supportedGoVersion)
	u.Findings = append(u.Findings, codes.NewerGoVersion.At(at, message, "Build ownerrbac with "+version.Lang(required)+" or later."))
}
