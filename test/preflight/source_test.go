package preflight_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// operator returns the fixture, which has every fault fixed as the findings advise.
func operator(t *testing.T) tree {
	t.Helper()
	archive, err := txtar.ParseFile(testtool.Fixture("cluster/preflight.txtar"))
	testtool.Must(t, err)
	files := tree{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	// With this module's requirements the fixture needs no download.
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(testtool.Root(), name))
		testtool.Must(t, err)
		files[name] = string(data)
	}
	return files
}

// with returns a copy in which each old text of a file is replaced by the one after it.
func (files tree) with(t *testing.T, name string, oldAndNew ...string) tree {
	t.Helper()
	edited := maps.Clone(files)
	for i := 0; i < len(oldAndNew); i += 2 {
		if !strings.Contains(edited[name], oldAndNew[i]) {
			t.Fatalf("%s does not hold %q", name, oldAndNew[i])
		}
		edited[name] = strings.Replace(edited[name], oldAndNew[i], oldAndNew[i+1], 1)
	}
	return edited
}

func build(t *testing.T, dir string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "operator")
	testtool.Shell{Dir: dir}.Run(t, "go", "build", "-ldflags=-s -w", "-o", binary, ".")
	return binary
}

const register = "\tutilruntime.Must(apiextensionsv1.AddToScheme(scheme))\n"

func (s server) stopsOperators(t *testing.T) {
	fixed := operator(t)
	manager := s.ServiceAccount(t, "operator", "manager")
	listSecrets := authorizationv1.ResourceAttributes{Verb: "list", Resource: "secrets"}
	start := func(t *testing.T, binary string, syncTimeout string) testtool.Result {
		return testtool.Shell{Env: []string{"KUBECONFIG=" + manager.Kubeconfig}}.Try(t, binary, "-sync-timeout", syncTimeout)
	}
	wantFailure := func(t *testing.T, code, dir, binary string) {
		predicted := s.prediction(t, code, dir, "deploy")
		got := start(t, binary, "5s")
		// The mapper words an absent group differently when its watch is the first to ask for discovery.
		otherwise := regexp.MustCompile(`^no matches for kind ".*" in version "(.*)"$`).ReplaceAllString(predicted, "no matches for $1, Resource=")
		if said := strings.ReplaceAll(got.Stderr, `\"`, `"`); got.ExitCode == 0 || !strings.Contains(said, predicted) && !strings.Contains(said, otherwise) {
			t.Fatalf("predicted %q, and the operator exited %d:\n%s", predicted, got.ExitCode, said)
		}
	}

	dir := fixed.write(t)
	binary := build(t, dir)
	t.Run("watch-forbidden", func(t *testing.T) {
		faulty := fixed.with(t, "deploy/install.yaml", "[secrets], verbs: [get, list, watch]", "[secrets], verbs: [get]")
		s.Apply(t, faulty["deploy/install.yaml"])
		wantFailure(t, "watch-forbidden", faulty.write(t), binary)
	})

	s.Apply(t, fixed["deploy/install.yaml"])
	manager.WaitForAccess(t, listSecrets, true)
	t.Run("fixed", func(t *testing.T) {
		s.wantClean(t, dir, "deploy")
		wantSuccess(t, start(t, binary, "2m"))
	})

	for code, faulty := range map[string]tree{
		"not-in-scheme":      fixed.with(t, "main.go", register, ""),
		"scheme-too-late":    fixed.with(t, "main.go", register, "", "\tr.stop()\n", register+"\tr.stop()\n"),
		"optional-api-watch": fixed.with(t, "main.go", "if servesRoutes(mgr) {", "if *withRoutes {"),
	} {
		t.Run(code, func(t *testing.T) {
			dir := faulty.write(t)
			wantFailure(t, code, dir, build(t, dir))
		})
	}
}
