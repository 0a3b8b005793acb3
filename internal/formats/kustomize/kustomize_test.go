package kustomize_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ownerrbac/ownerrbac/internal/formats/kustomize"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func write(t *testing.T, files map[string]string) *project.Project {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		file := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o750), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return project.New(root, nil)
}

const objects = `apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  template:
    spec:
      containers:
      - {name: main, image: controller, args: [$(ACCOUNT)]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.acme.io}
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: manager}}
`

// oldStyle uses every field that is restated before kustomize sees it.
var oldStyle = map[string]string{
	"base/kustomization.yaml": "resources: [objects.yaml]\n",
	"base/objects.yaml":       objects,
	"top/kustomization.yaml": `bases: [../base]
namePrefix: acme-
commonLabels: {app: widgets}
imageTags: [{name: controller, newTag: v2}]
configMapGenerator: [{name: settings, literals: [home=https://example.com]}]
patchesStrategicMerge: [account.yaml]
patchesJson6902:
- target: {version: v1, kind: ServiceAccount, name: acme-manager}
  patch: '[{"op": "add", "path": "/metadata/annotations", "value": {"a": "b"}}]'
vars:
- {name: ACCOUNT, objref: {apiVersion: v1, kind: ServiceAccount, name: manager}}
`,
	"top/account.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: manager}\nspec: {template: {spec: {serviceAccountName: manager}}}\n",
}

func decode(t *testing.T, documents []yamldoc.Document) []unstructured.Unstructured {
	t.Helper()
	decoded := make([]unstructured.Unstructured, len(documents))
	for i, document := range documents {
		if err := document.Decode(&decoded[i]); err != nil {
			t.Fatal(err)
		}
	}
	return decoded
}

func sources(result kustomize.Result) []string {
	var lines []string
	for _, object := range result.Objects {
		lines = append(lines, fmt.Sprintf("%s %s #%d", object.Kind, object.Position, object.Index))
	}
	slices.Sort(lines)
	return lines
}

func TestBuildAgreesWithKustomize(t *testing.T) {
	p := write(t, oldStyle)
	result, err := kustomize.Build(p, "top")
	if err != nil {
		t.Fatal(err)
	}
	printed, err := yamldoc.Parse("output", []byte(testtool.Shell{Dir: p.Root}.Run(t, testtool.Path(t, "kustomize"), "build", "top").Stdout))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := decode(t, result.Objects), decode(t, printed); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
	want := []string{"ConfigMap top/kustomization.yaml:1 #0", "CustomResourceDefinition base/objects.yaml:10 #1", "Deployment base/objects.yaml:1 #0", "ServiceAccount base/objects.yaml:17 #2"}
	if got := sources(result); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFocus(t *testing.T) {
	field := []string{"spec", "template", "spec", "serviceAccountName"}
	result, err := kustomize.BuildFocused(write(t, oldStyle), "top", kustomize.Focus{
		Kind: func(kind string) bool { return kind == "Deployment" || kind == "ServiceAccount" },
	})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := sources(result), []string{"Deployment base/objects.yaml:1 #0", "ServiceAccount base/objects.yaml:17 #2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if account := yamldoc.Text(result.Objects[1].Node, field...); account != "acme-manager" {
		t.Errorf("the account is %q", account)
	}
}

func TestNothingIsDownloaded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { t.Errorf("%s was asked for", request.URL) }))
	defer server.Close()
	plugin := "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: 'URL'}"
	for _, lines := range []string{
		"bases: [URL]", "components: [URL]", "patches: [{path: URL}]", "patchesStrategicMerge: [URL]", "crds: [URL]", "configurations: [URL]", "openapi: {path: URL}",
		"replacements: [{path: URL}]", "configMapGenerator: [{name: a, files: [key=URL]}]", "transformers: [URL]", `transformers: ["` + plugin + `"]`, "transformers: [plugin.yaml]",
	} {
		fill := strings.NewReplacer("URL", server.URL+"/a.yaml").Replace
		result, err := kustomize.Build(write(t, map[string]string{"kustomization.yaml": "resources: [a.yaml]\n" + fill(lines), "a.yaml": objects, "plugin.yaml": fill(plugin)}), ".")
		if len(result.Unread) == 0 && (err == nil || !strings.Contains(err.Error(), "download")) {
			t.Errorf("%s: nothing says that it was left out: %v", lines, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for lines, want := range map[string]string{
		"resources:\n- a.yaml\n- gone.yaml": "kustomization.yaml:3: gone.yaml does not exist",
		"resources: [bad.yaml]":             "bad.yaml:1: invalid YAML",
		"resourses: [a.yaml]":               `kustomization.yaml:1: invalid Kustomization: json: unknown field "resourses"`,
		"resources: [.]":                    "cycle detected",
		"resources: [a.yaml, a.yaml]":       "already registered",
	} {
		_, err := kustomize.Build(write(t, map[string]string{"kustomization.yaml": lines, "a.yaml": objects, "bad.yaml": "a: b: c"}), ".")
		if _, isInput := errors.AsType[*model.InputError](err); !isInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", lines, err, want)
		}
	}
}
