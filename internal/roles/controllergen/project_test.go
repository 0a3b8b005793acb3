package controllergen_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
)

type files map[string]string

func find(t *testing.T, all files) *controllergen.Project {
	t.Helper()
	overlay := map[string][]byte{}
	for name, content := range all {
		overlay[name] = []byte(content)
	}
	return controllergen.Find(project.New(t.TempDir(), overlay))
}

func TestRuns(t *testing.T) {
	for want, all := range map[string]files{
		"Makefile:2 manager-role [...] config/rbac/role.yaml": {
			"Makefile": "manifests:\n\t\"$(CONTROLLER_GEN)\" rbac:roleName=manager-role crd paths=\"./...\" output:crd:artifacts:config=config/crd/bases\n",
		},
		"Makefile:5 op [api/... internal/controller] deploy/base/role.yaml": {
			"Makefile": "NAME ?= op\r\nOUT := $(CURDIR)/deploy\r\n# gen rbac:roleName=old\r\nall:\r\n\tgen \\\r\n\t rbac:roleName=$(NAME) output:rbac:dir=${OUT}/base\\\r\n\t paths=\"{./api/..., ./internal/controller}\"\r\n",
		},
		"make/gen.mk:1 a [x y/... z] out/a.yaml": {
			"go.mod":      "module example.com/op\n",
			"make/gen.mk": "\tgen rbac:roleName=a,fileName=a.yaml paths='./x;example.com/op/y/...' paths=z/doc.go output:dir=out\n",
		},
		"op/Makefile:1 a [op/apis/...] op/config/rbac/role.yaml": {
			"op/Makefile": "\tcd apis && gen rbac:roleName=a paths=$(shell list) output:rbac:artifacts:config=../config/rbac\n",
		},
		"Makefile:3 a [api/...] config/rbac/role.yaml": {
			"Makefile": "RBAC = rbac:headerFile=h,roleName=a\nall:\n\tcd api && gen $(RBAC) paths=./... output:dir=$(CURDIR)/config/rbac\n",
		},
		"Taskfile.yml:3 a [...] config/rbac/role.yaml": {
			"Taskfile.yml": "tasks:\n  gen:\n    cmd: '{{.GEN}} rbac:roleName=a paths=\"./...\"'\n",
		},
		"Makefile:1 a [.] deploy/manager.yaml": {"Makefile": "\tgen rbac:fileName=manager.yaml,roleName=a output:rbac:dir=deploy\n"},
		"Makefile:1 a [.] deploy/role.yaml":    {"Makefile": "\tgen '+rbac:roleName=`a`' +output:rbac:artifacts:code=x,config=deploy output:stdout\n"},
		"Makefile:1 a [.] last/role.yaml":      {"Makefile": "\tgen rbac:roleName=a output:rbac:artifacts:config=first output:rbac:dir=last\n"},
		"Makefile:1 a [.] ":                    {"Makefile": "\tgen rbac:roleName=a output:rbac:none output:dir=crds\n"},
		"hack/gen.sh:1 a [.] ":                 {"hack/gen.sh": "controller-gen rbac:roleName=a output:rbac:stdout | filter\n"},
	} {
		var got []string
		for _, run := range find(t, all).Runs() {
			got = append(got, fmt.Sprintf("%s %s %v %s", run.Position, run.RoleName, run.Paths, run.Output))
		}
		if !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAProjectWithoutTheGeneratorIsNotFound(t *testing.T) {
	if found := find(t, files{"Makefile": "crds:\n\tcontroller-gen crd paths=./...\n", "main.go": "package main\n"}); found != nil {
		t.Errorf("found %v", found.Runs())
	}
}

func TestVersion(t *testing.T) {
	const crd = "metadata:\n  annotations:\n    controller-gen.kubebuilder.io/version: "
	for want, all := range map[string]files{
		"v0.18.0": {"Makefile": "# CONTROLLER_TOOLS_VERSION ?= v0.1.0\nCONTROLLER_TOOLS_VERSION ?= v0.18.0\n", "go.mod": "require sigs.k8s.io/controller-tools v0.3.0\n"},
		"v0.2.5":  {"Makefile": "CONTROLLER_GEN_VERSION := 0.2.5\n"},
		"v0.4.1":  {"Makefile": "V = v0.4.1\n\tgo get sigs.k8s.io/controller-tools/cmd/controller-gen@$(V)\n"},
		"v0.10.0": {"hack/tools/go.mod": "require sigs.k8s.io/controller-tools v0.10.0\n", "crd/a.yaml": crd + "v0.9.0\n"},
		"v0.11.3": {"config/crd/a.yaml": crd + "v0.9.2\n", "config/crd/b.yaml": crd + "v0.11.3\n", "config/crd/c.yaml": crd + "(devel)\n"},
		"":        {},
	} {
		all["gen.mk"] = "\tgen rbac:roleName=a\n"
		if got := find(t, all).Version(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// In source, @name stands for a marker on the resource of that name.
func TestOnlyHonouredMarkersCount(t *testing.T) {
	all := files{
		"Makefile": "\tgen rbac:roleName=a paths=./in/...\n",
		"in/a.go": `// @package-doc
package in

// @before-type

// @type-doc
type T struct {
	// @field
	F int
}

// @file-level

// @function-doc
func F() {
	// @in-function
}

/* @block */

// @last
`,
		"in/a_test.go":  "package in\n\n// @test\n",
		"in/ignored.go": "//go:build ignore\n\npackage in\n\n// @ignored\n",
		"in/_old/a.go":  "package old\n\n// @underscore\n",
		"inner/a.go":    "package inner\n\n// @outside\n",
	}
	for name, source := range all {
		all[name] = strings.ReplaceAll(source, "@", "+kubebuilder:rbac:groups=a,verbs=get,resources=")
	}
	var got []string
	for _, role := range find(t, all).Roles() {
		for _, marker := range role.Markers {
			got = append(got, fmt.Sprint(marker.Position, marker.Rule.Resources))
		}
	}
	if want := []string{"in/a.go:1 [package-doc]", "in/a.go:4 [before-type]", "in/a.go:12 [file-level]", "in/a.go:21 [last]"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
