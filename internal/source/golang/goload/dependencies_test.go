package goload_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func TestOnlyUsedHelperLibrariesAreSearched(t *testing.T) {
	t.Parallel()
	const importsClient = "\n\nimport \"k8s.io/client-go/rest\"\n\nvar _ rest.Config\n"
	universe := loadArchive(t, currentModule+`
require (
	k8s.io/client-go v0.0.0
	k8s.io/kubectl v0.0.0
)
replace k8s.io/client-go => ../client-go
replace k8s.io/kubectl => ../kubectl
-- client-go/go.mod --
module k8s.io/client-go
-- client-go/rest/rest.go --
package rest

import "k8s.io/client-go/util/behindmodel"

type Config struct{}

func New() { behindmodel.Run() }
-- client-go/util/behindmodel/run.go --
package behindmodel

func Run() {}
-- client-go/tools/record/record.go --
package record`+importsClient+`
type EventRecorder interface{ Event() }

func NewBroadcaster() {}
-- kubectl/go.mod --
module k8s.io/kubectl
-- kubectl/pkg/drain/drain.go --
package drain

import "k8s.io/kubectl/pkg/evict"

type Helper struct{}

func (Helper) Drain() { evict.Run() }
-- kubectl/pkg/evict/evict.go --
package evict`+importsClient+`
var used func()

var Unused func()

func init() { used = runUsed }

func init() { Unused = runUnused }

func runUsed() {}

func runUnused() {}

func Run() { used() }
-- kubectl/pkg/term/term.go --
package term

func Width() int { return 0 }
-- project/main.go --
package main

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/kubectl/pkg/drain"
	"k8s.io/kubectl/pkg/term"
)

var recorder record.EventRecorder

func main() {
	rest.New()
	drain.Helper{}.Drain()
	term.Width()
}
`)
	var searched []string
	for _, pkg := range universe.Searched {
		searched = append(searched, pkg.Path)
	}
	testtool.SameEntries(t, searched, []string{"example.com/p", "k8s.io/kubectl/pkg/drain", "k8s.io/kubectl/pkg/evict"})
	for name, expected := range map[string]bool{"runUsed": true, "runUnused": false} {
		decl := universe.DeclNamed(universe.Package("k8s.io/kubectl/pkg/evict"), name)
		if reachable := universe.MayReach(nil, decl); reachable != expected {
			t.Errorf("%s: reachable is %t, expected %t", name, reachable, expected)
		}
	}
}

func TestResourceBuilderIsNotSearched(t *testing.T) {
	t.Parallel()
	for constructor, expected := range map[string]bool{"NewHelper": true, "NewBuilder": false} {
		universe := loadArchive(t, currentModule+`
require k8s.io/cli-runtime v0.0.0
require k8s.io/client-go v0.0.0
replace k8s.io/cli-runtime => ../cli-runtime
replace k8s.io/client-go => ../client-go
-- client-go/go.mod --
module k8s.io/client-go
-- client-go/rest/rest.go --
package rest
-- cli-runtime/go.mod --
module k8s.io/cli-runtime
-- cli-runtime/pkg/resource/resource.go --
package resource

import _ "k8s.io/client-go/rest"

func NewBuilder() {}

func NewHelper() {}
-- project/main.go --
package main

import "k8s.io/cli-runtime/pkg/resource"

func main() { resource.`+constructor+`() }
`)
		if searched := universe.Package(goload.ResourceBuilderPath).IsSearched(); searched != expected {
			t.Errorf("with %s, searched is %t, expected %t", constructor, searched, expected)
		}
	}
}

// go/packages gives a missing package the file of an importer, if that is not the first one on the import stack.
func TestMissingPackageWithSeveralImportersIsReported(t *testing.T) {
	t.Parallel()
	universe := loadArchive(t, currentModule+`-- project/main.go --
package main

import (
	_ "example.com/p/codec"
	_ "example.invalid/api"
)

func main() {}
-- project/codec/codec.go --
package codec

import _ "example.invalid/api"
`)
	if !slices.ContainsFunc(universe.Findings, func(finding model.Finding) bool { return finding.Code == codes.UnreadDependency }) {
		t.Errorf("findings are %v, expected unread-dependency", universe.Findings)
	}
}

func TestSyntaxErrorInAnalysedDependencyIsReturned(t *testing.T) {
	t.Parallel()
	universe := loadArchive(t, libraryProgram+`-- library/go.mod --
module example.com/library
-- library/library.go --
package library

func Run() { if := 1 }
-- project/main.go --
package main

import "example.com/library"

func main() { library.Run() }
`)
	testtool.Must(t, universe.SyntaxError())
	universe.Body(universe.DeclNamed(universe.Package("example.com/library"), "Run"))
	if err := universe.SyntaxError(); err == nil || !strings.Contains(err.Error(), "example.com/library/library.go:3") {
		t.Errorf("error is %v, expected one at line 3 of library.go", err)
	}
}
