package goload_test

import (
	"go/ast"
	"go/types"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// loadArchive writes a txtar archive to a temporary directory, and loads its subdirectory "project".
func loadArchive(t *testing.T, archive string) *goload.Universe {
	t.Helper()
	directory := t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	testtool.Must(t, err)
	testtool.Must(t, os.CopyFS(directory, files))
	universe, err := goload.Load(t.Context(), project.New(filepath.Join(directory, "project"), nil), goload.Options{})
	testtool.Must(t, err)
	return universe
}

const (
	emptyProgram  = "-- project/main.go --\npackage main\n\nfunc main() {}\n"
	currentModule = "-- project/go.mod --\nmodule example.com/p\n\ngo 1.27\n"
	// libraryProgram imports example.com/library, which is searched because it imports a stub of k8s.io/api.
	libraryProgram = currentModule + `
require (
	example.com/library v0.0.0
	k8s.io/api v0.0.0
)
replace example.com/library => ../library
replace k8s.io/api => ../api
-- api/go.mod --
module k8s.io/api
-- api/core/core.go --
package core
-- library/imports.go --
package library

import _ "k8s.io/api/core"
`
)

func TestNewerGoVersionIsReported(t *testing.T) {
	t.Parallel()
	const importsLibrary = "-- project/main.go --\npackage main\n\nimport _ \"example.com/library\"\n\nfunc main() {}\n"
	cases := map[string]struct {
		archive  string
		expected []string
	}{
		"current":       {currentModule + emptyProgram, nil},
		"patch release": {"-- project/go.mod --\nmodule example.com/p\n\ngo 1.27.999\n" + emptyProgram, nil},
		"go.mod":        {"-- project/go.mod --\nmodule example.com/p\r\n\r\ngo 1.99.0 // next\r\n" + emptyProgram, []string{"go.mod:3"}},
		"unknown directive and syntax": {
			"-- project/go.mod --\nmodule example.com/p\ngo 1.99rc1\nfuture x\n" + emptyProgram + "func f() { x := y? }\n",
			[]string{"go.mod:2"},
		},
		"go.work": {currentModule + emptyProgram + "-- project/go.work --\ngo 1.99\n\nuse .\n", []string{"go.work:1"}},
		"constraint": {
			currentModule + emptyProgram + "-- project/a.go --\n//go:build linux && go1.99\n\npackage main\n", []string{"a.go:1"},
		},
		"negated":      {currentModule + emptyProgram + "-- project/a.go --\n//go:build !go1.99\n\npackage main\n", nil},
		"ignored file": {currentModule + emptyProgram + "-- project/a.go --\n//go:build ignore && go1.99\n\npackage main\n", nil},
		"dependency": {
			libraryProgram + importsLibrary + "-- library/go.mod --\nmodule example.com/library\ngo 1.99\n", []string{"main.go:3"},
		},
		"current in vendor": {vendoredProgram("1.27") + importsLibrary, nil},
		"newer in vendor":   {vendoredProgram("1.99") + importsLibrary, []string{"main.go:3"}},
	}
	for name, testCase := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			universe := loadArchive(t, testCase.archive)
			testtool.Must(t, universe.SyntaxError())
			var positions []string
			for _, finding := range universe.Findings {
				if finding.Code == codes.NewerGoVersion {
					positions = append(positions, finding.Position.String())
				}
			}
			testtool.SameEntries(t, positions, testCase.expected)
		})
	}
}

func vendoredProgram(goVersion string) string {
	return currentModule + `
require example.com/library v1.0.0
require k8s.io/api v0.1.0
-- project/vendor/modules.txt --
# example.com/library v1.0.0
## explicit; go ` + goVersion + `
example.com/library
# k8s.io/api v0.1.0
## explicit; go 1.27
k8s.io/api/core
-- project/vendor/k8s.io/api/core/core.go --
package core
-- project/vendor/example.com/library/imports.go --
package library

import _ "k8s.io/api/core"
`
}

func TestGenericMethodsAndPromotedKeysHaveTypes(t *testing.T) {
	t.Parallel()
	universe := loadArchive(t, libraryProgram+`-- library/go.mod --
module example.com/library
go 1.27
-- library/base/base.go --
package base

type Named struct{ Name string }
-- library/library.go --
package library

import "example.com/library/base"

type inner struct{ base.Named }

type Options struct{ inner }

type Store[K comparable] struct{}

func (*Store[K]) Load[V interface{ ~string | ~int }](key K, fallback V) V { return fallback }
-- project/main.go --
package main

import "example.com/library"

type reader struct{ store library.Store[int] }

func (r *reader) read[T ~string](value T) T { return r.store.Load[T](1, value) }

func main() {
	options := library.Options{Name: "a"}
	read := (&reader{}).read[string]
	_ = read(options.Name)
}
`)
	main := universe.Programs[0]
	library := universe.Package("example.com/library")
	decls := []*goload.Decl{
		universe.DeclNamed(main, "main"), universe.MethodNamed(main, "reader", "read"), universe.MethodNamed(library, "Store", "Load"),
	}
	for _, decl := range decls {
		if !universe.MayReach(main, decl) {
			t.Errorf("%s is not reachable", decl.Names[0])
		}
		body := universe.Body(decl)
		for node := range ast.Preorder(body.Syntax) {
			name, ok := node.(*ast.Ident)
			if !ok || name.Name == "_" {
				continue
			}
			if object := body.Info.ObjectOf(name); object == nil {
				t.Errorf("%s in %s has no object", name.Name, decl.Names[0])
			} else if _, isPackage := object.(*types.PkgName); !isPackage && object.Type() == types.Typ[types.Invalid] {
				t.Errorf("%s in %s has no type", name.Name, decl.Names[0])
			}
		}
	}
}
