package goload

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"path"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/project"
)

// mainPatterns names the module's folders that hold a program. Listing only
// those spares the go command the tests' helpers and all that they import.
func (l *folderLoader) mainPatterns() []string {
	isMain, complete := mainFolders(l.project, l.names, l.dir)
	var patterns []string
	for _, dir := range l.sourceDirs() {
		if complete && isMain[path.Join(l.dir, dir)] {
			patterns = append(patterns, "./"+dir)
		}
	}
	return patterns
}

// mainFolders tells which folders below top hold a package main, and whether each package clause could be read.
func mainFolders(p *project.Project, names []string, top string) (isMain map[string]bool, complete bool) {
	isMain, complete = map[string]bool{}, true
	settled := map[string]bool{}
	for _, name := range names {
		dir := path.Dir(name)
		if !isSource(name) || settled[dir] || !project.Inside(dir, top) || project.AnySide.Holds(dir) {
			continue
		}
		data, _ := p.ReadFile(name) // With no text there is no clause.
		file, err := parser.ParseFile(token.NewFileSet(), name, string(data), parser.PackageClauseOnly|parser.ParseComments)
		if err != nil {
			complete = false
			continue
		}
		// A file under a constraint, such as a generator's, may be of another package than its folder.
		settled[dir] = constraintOf(file) == nil
		isMain[dir] = file.Name.Name == "main" || isMain[dir] && !settled[dir]
	}
	return isMain, complete
}

// constraintOf returns a file's build constraint, if it has one.
func constraintOf(file *ast.File) *ast.Comment {
	for _, group := range file.Comments {
		at := slices.IndexFunc(group.List, func(line *ast.Comment) bool {
			return constraint.IsGoBuild(line.Text) || constraint.IsPlusBuild(line.Text)
		})
		if at >= 0 && group.Pos() < file.Package {
			return group.List[at]
		}
	}
	return nil
}
