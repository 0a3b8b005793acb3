package plugin_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/afero"
	"sigs.k8s.io/kubebuilder/v4/pkg/machinery"
	"sigs.k8s.io/kubebuilder/v4/pkg/plugin/external"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
	"github.com/ownerrbac/ownerrbac/plugin"
)

const (
	makefile = "manifests:\n\tcontroller-gen rbac:roleName=manager-role paths=./...\n"
	wiring   = makefile + "\t$(call run-ownerrbac,--markers)\n"
	roleFile = "config/rbac/role.yaml"
)

// v3Request has the fields that a kubebuilder v3 host sends: no pluginChain and no config.
type v3Request struct {
	APIVersion string            `json:"apiVersion"`
	Args       []string          `json:"args"`
	Command    string            `json:"command"`
	Universe   map[string]string `json:"universe"`
}

func serve(t *testing.T, request io.Reader) (response external.PluginResponse, log string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	testtool.Must(t, plugin.Serve(t.Context(), request, &stdout, &stderr))
	testtool.Must(t, json.Unmarshal(stdout.Bytes(), &response))
	return response, stderr.String()
}

// ask sends a request that must succeed.
func ask(t *testing.T, command string, universe map[string]string, args ...string) (response external.PluginResponse, log string) {
	t.Helper()
	request, err := json.Marshal(v3Request{APIVersion: "v1alpha1", Command: command, Args: args, Universe: universe})
	testtool.Must(t, err)
	response, log = serve(t, bytes.NewReader(request))
	if response.Error || response.APIVersion != "v1alpha1" || response.Command != command {
		t.Fatalf("%s: got %+v", command, response)
	}
	return response, log
}

// onDisk returns the working folder as a host would send it.
func onDisk(t *testing.T) map[string]string {
	t.Helper()
	universe := map[string]string{}
	testtool.Must(t, filepath.WalkDir(".", func(name string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(name)
		universe[name] = string(content)
		return err
	}))
	return universe
}

func enterExample(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	testtool.Must(t, os.CopyFS(".", os.DirFS(filepath.Join(testtool.Root(), "examples", "backup-operator"))))
}

func TestQuestionsBeforeEachCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, argument := range []string{"--init", "--api", "--edit", "--webhook"} {
		if response, _ := ask(t, "flags", nil, argument); len(response.Flags) > 0 {
			t.Errorf("%s: flags %v", argument, response.Flags)
		}
		response, _ := ask(t, "metadata", map[string]string{}, argument)
		if described := response.Metadata.Description != ""; described == (argument == "--webhook") {
			t.Errorf("%s: description %q", argument, response.Metadata.Description)
		}
	}
}

func TestOnlyTheMakefileGoesBack(t *testing.T) {
	t.Chdir(t.TempDir())
	universe := map[string]string{"Makefile": makefile, "README.md": "text", "bin/tool": "\x00", ".git/HEAD": "ref", "../outside": ""}
	for _, command := range []string{"init", "edit"} {
		response, _ := ask(t, command, universe, "--domain", "example.com")
		if len(response.Universe) != 1 || !strings.HasPrefix(response.Universe["Makefile"], wiring) {
			t.Errorf("%s: got %q", command, response.Universe)
		}
		if again, _ := ask(t, command, response.Universe); len(again.Universe) > 0 {
			t.Errorf("%s: a second run gave %q", command, again.Universe)
		}
	}
	if response, _ := ask(t, "create webhook", universe); len(response.Universe)+len(onDisk(t)) > 0 {
		t.Errorf("returned %q and wrote %q", response.Universe, onDisk(t))
	}
}

func TestMissingMakefileGetsTheLines(t *testing.T) {
	t.Chdir(t.TempDir())
	if response, log := ask(t, "init", nil); len(response.Universe) > 0 || !strings.Contains(log, "//go:generate ownerrbac") {
		t.Errorf("got %q and %q", response.Universe, log)
	}
}

func TestTextThatJSONCannotCarryIsKept(t *testing.T) {
	t.Chdir(t.TempDir())
	const latin1 = "# caf\xe9\n"
	testtool.Must(t, os.WriteFile("Makefile", []byte(latin1+makefile), 0o644))
	response, _ := ask(t, "edit", onDisk(t))
	if got := onDisk(t)["Makefile"]; len(response.Universe) > 0 || !strings.HasPrefix(got, latin1+wiring) {
		t.Errorf("returned %q and wrote %q", response.Universe, got)
	}
}

func TestCreateAPIReturnsRoleAndMarkers(t *testing.T) {
	enterExample(t)
	before := onDisk(t)
	universe := maps.Clone(before)
	universe[roleFile] += "# Left by an earlier plugin.\n"
	const unfinished = "cmd/unfinished.go"
	universe[unfinished] = "package main\n\n// +kubebuilder:rbac:groups=batch,resources=cronjobs,verbs=get\n\nvar _ = notWrittenYet()\n"

	response, log := ask(t, "create api", universe, "--group", "backup", "--version", "v1", "--kind", "Restore")
	if got := slices.Sorted(maps.Keys(response.Universe)); !slices.Equal(got, []string{unfinished, roleFile}) {
		t.Fatalf("returned %q; log: %s", got, log)
	}
	if role := response.Universe[roleFile]; !strings.Contains(role, "backuppolicies/finalizers") || !strings.Contains(role, "earlier plugin") {
		t.Errorf("the role is %s", role)
	}
	if source := response.Universe[unfinished]; !strings.Contains(source, "resources=backuppolicies/finalizers,verbs=update") {
		t.Errorf("no marker in %s", source)
	}
	if !maps.Equal(onDisk(t), before) {
		t.Error("the plugin wrote to the disk")
	}
}

func TestCreateAPIOnlyWarns(t *testing.T) {
	for name, broken := range map[string]string{roleFile: "kind: ClusterRole\nrules: [", "cmd/broken.go": "package main\nfunc {", ".ownerrbac.yaml": "typo: 1"} {
		t.Run(name, func(t *testing.T) {
			enterExample(t)
			testtool.Must(t, os.WriteFile(name, []byte(broken), 0o644))
			response, log := ask(t, "create api", onDisk(t))
			if len(response.Universe) > 0 || !strings.Contains(log, "warning") || !strings.Contains(log, name) {
				t.Errorf("returned %q; log: %s", slices.Collect(maps.Keys(response.Universe)), log)
			}
		})
	}
}

func TestBadRequestGetsAnErrorResponse(t *testing.T) {
	t.Chdir(t.TempDir())
	for request, want := range map[string]string{
		``:   "not valid: it ends early",
		`[]`: "want a JSON object",
		`{"apiVersion":"v1alpha1","command":"edit","universe":{"a":"cut`: "it ends early",
		`{"apiVersion":"v1alpha1","command":"edit","universe":{"a":1}}`:  `"universe": "a": json: cannot unmarshal`,
		`{"apiVersion":"v2","command":"edit"}`:                           `apiVersion "v2"`,
		`{"apiVersion":"v1alpha1","command":"delete","new":{"a":[1]}}`:   `unknown command "delete"`,
	} {
		if response, _ := serve(t, strings.NewReader(request)); !response.Error || !strings.Contains(strings.Join(response.ErrorMsgs, ""), want) {
			t.Errorf("%s: got %+v, want %q", request, response, want)
		}
	}
}

func TestHugeRequestIsStreamed(t *testing.T) {
	t.Chdir(t.TempDir())
	const mebibyte = 1 << 20
	filler := strings.Repeat(`\u0000\"`, mebibyte/8)
	parts := []io.Reader{strings.NewReader(`{"universe":{"manager":"`)}
	for range 300 {
		parts = append(parts, strings.NewReader(filler))
	}
	for range 50 {
		parts = append(parts, strings.NewReader(`",".git/objects/pack":"`), strings.NewReader(filler))
	}
	parts = append(parts, strings.NewReader(`","Makefile":"manifests:\n\tgen rbac:roleName=m\n"},"apiVersion":"v1alpha1","command":"edit"}`))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	response, _ := serve(t, io.MultiReader(parts...))
	runtime.ReadMemStats(&after)
	if !strings.Contains(response.Universe["Makefile"], "run-ownerrbac") {
		t.Errorf("got %+v", response)
	}
	if allocated := (after.TotalAlloc - before.TotalAlloc) / mebibyte; allocated > 40 {
		t.Errorf("allocated %d MiB for a request of 350", allocated)
	}
}

func TestBundledPluginOnFilesInMemory(t *testing.T) {
	t.Chdir(t.TempDir())
	files := afero.NewMemMapFs()
	testtool.Must(t, afero.WriteFile(files, "Makefile", []byte(makefile), 0o644))
	testtool.Must(t, plugin.Plugin{}.GetEditSubcommand().Scaffold(machinery.Filesystem{FS: files}))
	got, err := afero.ReadFile(files, "Makefile")
	if err != nil || !strings.HasPrefix(string(got), wiring) || len(onDisk(t)) > 0 {
		t.Errorf("got %q, %v, and on disk %q", got, err, onDisk(t))
	}
}
