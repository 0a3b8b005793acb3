// Package testtool installs the real programs that the tests drive, finds them
// again, and runs them.
package testtool

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// tool is one pinned program.
type tool struct {
	name    string
	version string
	// conda is the conda-forge package, preferred because it needs no compiling.
	conda string
	// main is the Go package to build.
	main string
	tags string
	// raised lists requirements to lift above the module's own, which no longer compile.
	raised []string
	// asset marks a part of the control plane, which envtest also supplies.
	asset bool
}

const (
	controllerGen = "sigs.k8s.io/controller-tools/cmd/controller-gen"
	sdkCommands   = "github.com/operator-framework/operator-sdk/cmd/"
	sdkTags       = "containers_image_openpgp"
)

var tools = []tool{
	{name: "kube-apiserver", version: "1.34.3", conda: "kubernetes-server", asset: true},
	{name: "etcd", version: "3.4.16", conda: "etcd", asset: true},
	{name: "kubectl", version: "1.34.3", conda: "kubernetes-client", asset: true},
	{name: "helm", version: "4.3.3", main: "helm.sh/helm/v4/cmd/helm"},
	{name: "kustomize", version: "5.8.3", main: "sigs.k8s.io/kustomize/kustomize/v5"},
	{name: "actionlint", version: "1.7.12", conda: "actionlint", main: "github.com/rhysd/actionlint/cmd/actionlint"},
	{name: "golangci-lint", version: "2.16.0", main: "github.com/golangci/golangci-lint/v2/cmd/golangci-lint"},
	{name: "kubebuilder", version: "4.16.0", main: "sigs.k8s.io/kubebuilder/v4"},
	{name: "controller-gen", version: "0.23.0", main: controllerGen},
	// Releases from 0.16 on merge rules; this one writes a rule a resource.
	{name: "controller-gen-old", version: "0.14.0", main: controllerGen, raised: []string{"golang.org/x/tools@v0.54.0"}},
	{name: "operator-sdk", version: "1.42.0", main: sdkCommands + "operator-sdk", tags: sdkTags},
	{name: "helm-operator", version: "1.42.0", main: sdkCommands + "helm-operator", tags: sdkTags},
}

// cacheRoot is read at start-up, before a test can move HOME.
var cacheRoot = cmp.Or(os.Getenv("OWNERRBAC_TOOLS"), defaultCacheRoot())

func defaultCacheRoot() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	return filepath.Join(cache, "ownerrbac", "tools")
}

func lookup(name string) (tool, error) {
	at := slices.IndexFunc(tools, func(known tool) bool { return known.name == name })
	if at < 0 {
		return tool{}, fmt.Errorf("no tool is named %q", name)
	}
	return tools[at], nil
}

// prefix is keyed by version, so that every checkout can share it.
func (t tool) prefix() string { return filepath.Join(cacheRoot, t.name+"-"+t.version) }

func (t tool) suppliedByUser() bool { return t.asset && os.Getenv("KUBEBUILDER_ASSETS") != "" }

func (t tool) path() string {
	if t.suppliedByUser() {
		return filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), t.name)
	}
	return filepath.Join(t.prefix(), "bin", t.name)
}

// Path returns the file of a pinned tool. If it is not installed, the test
// fails when CI is set and is skipped otherwise.
func Path(t testing.TB, name string) string {
	t.Helper()
	found, err := lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(found.path()); err != nil {
		stop := t.Skipf
		if os.Getenv("CI") != "" {
			stop = t.Fatalf
		}
		stop("%s is missing, run `make tools`: %v", name, err)
	}
	return found.path()
}
