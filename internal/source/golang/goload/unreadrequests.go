package goload

import (
	"fmt"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// FindUnreadRequests reports the files that some build for Linux includes, that were not read, and that can send requests.
// clientMethods holds the names of the methods that send one.
func (u *Universe) FindUnreadRequests(clientMethods []string) (findings []model.Finding) {
	search := unreadRequestSearch{Universe: u, clientMethods: clientMethods, clientImporters: map[*Package]bool{}}
	for _, pkg := range u.Searched {
		for _, abs := range pkg.ignoredFiles {
			findings = append(findings, search.checkFile(abs, pkg)...)
		}
	}
	for _, name := range u.listUnreadPrograms() {
		findings = append(findings, search.checkFile(u.files.project.Abs(name), nil)...)
	}
	return findings
}

// listUnreadPrograms returns the files of the main packages that build constraints exclude completely.
func (u *Universe) listUnreadPrograms() (files []string) {
	listed := map[string]bool{}
	for _, pkg := range u.packages {
		listed[pkg.Dir] = listed[pkg.Dir] || pkg.Local
	}
	names, _ := u.files.project.Files() // Load has had them.
	for _, name := range names {
		if directory := path.Dir(name); !isSource(name) || listed[directory] || project.AnySide.Holds(directory) {
			continue
		}
		abs := u.files.project.Abs(name)
		if !strings.Contains(u.files.read(abs, true).Text, "package main") {
			continue
		}
		if head := u.openUnread(abs).head; head.Name.Name == "main" && constraintOf(head) != nil {
			files = append(files, name)
		}
	}
	return files
}

type unreadRequestSearch struct {
	*Universe
	clientMethods   []string
	clientImporters map[*Package]bool
}

// checkFile returns at most one finding. pkg is nil for a file of the project whose package was not read.
func (s unreadRequestSearch) checkFile(abs string, pkg *Package) []model.Finding {
	if !isSource(filepath.Base(abs)) {
		return nil
	}
	file := s.openUnread(abs)
	limit, isBuilt := file.buildLimit(filepath.Base(abs))
	if !isBuilt || !limit.onLinux || file.importsAny(isTestLibrary) || s.isReportedAsNewer(file.Name) || !s.maySendRequests(file, pkg) {
		return nil
	}
	at := model.Position{File: file.Name, Line: limit.line}
	if pkg != nil && !pkg.Local {
		at.File, at.External = pkg.Path+"/"+filepath.Base(abs), true
	}
	message := fmt.Sprintf("this file can send requests, but was not read: it is built only for %s", limit.text)
	return []model.Finding{codes.UnreadFile.At(at, message, buildAdvice)}
}

func (s unreadRequestSearch) maySendRequests(file unreadFile, pkg *Package) bool {
	if pkg != nil && !pkg.Local {
		return file.importsAny(IsClientPath)
	}
	if slices.ContainsFunc(file.importPaths(), s.mayHaveClient) {
		return true
	}
	if pkg == nil || !importsClient(pkg, s.clientImporters) {
		return false
	}
	// With no such import, the file can still use a client or a function of its own package.
	return slices.ContainsFunc(file.Decls, func(decl *Decl) bool {
		return slices.ContainsFunc(decl.mentions, func(used mention) bool { return s.mayLeadToRequest(used, file, pkg) })
	})
}

// mayHaveClient also accepts a package that only unread files import, as nothing is known of it.
func (s unreadRequestSearch) mayHaveClient(importPath string) bool {
	if imported := s.packages[importPath]; imported != nil && !imported.standard {
		return importsClient(imported, s.clientImporters)
	}
	host, _, _ := strings.Cut(importPath, "/")
	if IsModelledPath(importPath) || !strings.Contains(host, ".") || host == "golang.org" {
		return IsClientPath(importPath) || importPath == "os/exec" || importPath == "plugin"
	}
	return true
}

// mayLeadToRequest reports whether an identifier is a client's method, or a function of pkg whose file imports a client.
func (s unreadRequestSearch) mayLeadToRequest(used mention, file unreadFile, pkg *Package) bool {
	if file.imports[used.qualifier] != "" {
		return false
	}
	callees := []*Decl{pkg.source.byName[used.name]}
	if used.qualifier != "" {
		if slices.Contains(s.clientMethods, used.name) {
			return true
		}
		callees = s.MethodsNamed(used.name)
	}
	return slices.ContainsFunc(callees, func(callee *Decl) bool {
		return callee != nil && callee.Keyword == token.FUNC && callee.Package() == pkg &&
			slices.ContainsFunc(callee.File.Imports(), func(imported *Package) bool { return importsClient(imported, s.clientImporters) })
	})
}
