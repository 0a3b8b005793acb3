package goload

import (
	"go/ast"
	"go/parser"
)

// checkWhole type-checks every declaration of a package and of all that it
// imports, from go/parser's reading of whole files.
func (u *Universe) checkWhole(pkg *Package) {
	if pkg.checkedWhole || pkg.Path == "unsafe" {
		return
	}
	pkg.checkedWhole = true
	for _, imported := range pkg.sortedImports() {
		u.checkWhole(imported)
	}
	var files []*ast.File
	for _, abs := range pkg.goFiles {
		if file, _ := parser.ParseFile(u.fset, abs, nil, parser.SkipObjectResolution); file != nil {
			files = append(files, file)
		}
	}
	u.typeCheck(pkg, files, nil)
}
