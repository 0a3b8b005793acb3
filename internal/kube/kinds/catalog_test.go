package kinds_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

var cactus = schema.GroupVersionKind{Group: "plants.example.com", Version: "v1", Kind: "Cactus"}

// The schema holds look-alikes of every field that is read.
const cactusCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cactuses.plants.example.com
spec:
  group: plants.example.com
  names:
    kind: Cactus
    plural: cactuses
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: |-
          Opens with {{ and never closes.

          plural: wrong
# A comment at the margin.
        properties:
          scope: {type: string}
    served: true
  - name: v1alpha1
    served: false
  scope: Cluster
`

const templatedCRD = `{{- if .Values.crds.enabled }}
{{- /*
  Kept: on uninstall.
*/}}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    {{- include "labels" . | nindent 4 }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "name" . }}
spec:
  {{- if .Values.webhook }}
  conversion: {strategy: Webhook}
  {{- else }}
  conversion: {strategy: None}
  {{- end }}
  group: plants.example.com
  names: {kind: Cactus, plural: cactuses}
  scope: Cluster
  versions:
    - name: v1
      served: {{ .Values.served }}
{{- end }}
`

const jsonCRD = `{"kind": "CustomResourceDefinition", "spec": {"group": "plants.example.com", "scope": "Cluster",
	"names": {"kind": "Cactus", "plural": "cactuses"}, "versions": [{"name": "v1", "served": true}, {"name": "v0", "served": false}]}}`

func load(t testing.TB, files map[string]string) *kinds.Catalog {
	t.Helper()
	overlay := map[string][]byte{}
	for name, text := range files {
		overlay[name] = []byte(text)
	}
	catalog, err := kinds.Load(project.New(t.TempDir(), overlay))
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func summary(info kinds.Info) string {
	scope := [...]string{model.UnknownScope: "unknown", model.Namespaced: "namespaced", model.ClusterScoped: "cluster"}[info.Scope]
	return fmt.Sprintf("%s %s %v default=%t", info.Plural, scope, info.Versions, info.DefaultPlural)
}

func TestCRDForms(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cactusCRD)
	if err != nil {
		t.Fatal(err)
	}
	indented := strings.ReplaceAll(strings.TrimPrefix(cactusCRD, "---\n"), "\n", "\n  ")
	for name, text := range map[string]string{
		"plain.yaml":    cactusCRD,
		"windows.yml":   "\ufeff" + strings.ReplaceAll(strings.TrimSpace(cactusCRD), "\n", "\r\n"),
		"wide.yaml":     wide,
		"install.yaml":  "kind: Namespace\n--- # the first\nkind: Role\nrules: [\n" + cactusCRD + "---\n",
		"list.yaml":     "kind: List\nitems:\n- {kind: Service, spec: {names: 3}}\n- " + indented,
		"template.yaml": templatedCRD,
		"crd.json":      jsonCRD,
		"flow.yaml":     strings.ReplaceAll(jsonCRD, "\t", " "),
		"beta.yaml":     "kind: CustomResourceDefinition\nspec:\n  group: plants.example.com\n  version: v1\n  scope: Cluster\n  names:\n    kind: Cactus\n    plural: cactuses\n",
	} {
		t.Run(name, func(t *testing.T) {
			catalog := load(t, map[string]string{name: text})
			info := catalog.Lookup(cactus)
			if got, want := summary(info), "cactuses cluster [v1] default=false"; got != want || !info.Shipped || len(catalog.Unread) > 0 {
				t.Errorf("got %s, shipped %t, unread %v; want %s", got, info.Shipped, catalog.Unread, want)
			}
		})
	}
}

func TestOrderOfTrust(t *testing.T) {
	files := map[string]string{}
	expect := func(catalog *kinds.Catalog, want string) {
		t.Helper()
		if got := summary(catalog.Lookup(cactus)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	declared := func() *kinds.Catalog {
		catalog := load(t, files)
		catalog.Declare([]model.DeclaredKind{{Kind: cactus, Plural: "marked"}})
		return catalog
	}
	expect(load(t, files), "cacti unknown [] default=true")

	files["releases/1.9.0.yaml"] = strings.ReplaceAll(cactusCRD, "cactuses", "past")
	files["releases/1.10.0-rc1.yaml"] = strings.ReplaceAll(cactusCRD, "cactuses", "candidate")
	files["releases/1.10.0.yaml"] = strings.ReplaceAll(cactusCRD, "cactuses", "released")
	files["olm/0.1/crd.yaml"] = strings.ReplaceAll(cactusCRD, "cactuses", "first")
	expect(load(t, files), "released cluster [] default=false")

	files["PROJECT"] = "version: \"3\"\nresources:\n- {group: plants, domain: example.com, kind: Cactus, plural: listed, api: {namespaced: true}}\n"
	expect(load(t, files), "listed namespaced [] default=false")
	expect(declared(), "marked namespaced [] default=false")

	files["a/test/crd.yaml.tmpl"] = strings.ReplaceAll(cactusCRD, "cactuses", "tested")
	expect(declared(), "tested cluster [v1] default=false")

	files["config/crd/bases/cactus.yaml"] = cactusCRD
	catalog := declared()
	expect(catalog, "cactuses cluster [v1] default=false")

	catalog.Configure(model.DeclaredKind{Kind: cactus, Plural: "configured"})
	expect(catalog, "configured cluster [v1] default=false")
}

func TestProjectFile(t *testing.T) {
	for text, want := range map[string]string{
		"version: \"2\"\ndomain: example.com\nresources:\n- {group: plants, kind: Cactus, version: v1}":          "cacti unknown [] default=true own=true",
		"version: 3\nresources:\n- {group: plants, domain: example.com, kind: Cactus, api: {crdVersion: v1}}":    "cacti cluster [] default=true own=true",
		"version: 3\nresources:\n- {domain: plants.example.com, kind: Cactus, external: true, plural: cactuses}": "cactuses unknown [] default=false own=false",
	} {
		info := load(t, map[string]string{"PROJECT": text}).Lookup(cactus)
		if got := fmt.Sprintf("%s own=%t", summary(info), info.Own); got != want {
			t.Errorf("%s\ngot %s, want %s", text, got, want)
		}
	}
}

func TestInvalidProjectFileIsNamed(t *testing.T) {
	_, err := kinds.Load(project.New(t.TempDir(), map[string][]byte{"PROJECT": []byte("resources: [")}))
	if input, ok := errors.AsType[*model.InputError](err); !ok || input.Position.File != "PROJECT" {
		t.Errorf("got %v, want an error that names PROJECT", err)
	}
}

func TestBrokenCRDIsRecorded(t *testing.T) {
	catalog := load(t, map[string]string{"crd.yaml": cactusCRD + "  bad: [\n"})
	if len(catalog.Unread) != 1 || catalog.Unread[0].Position.File != "crd.yaml" || catalog.Lookup(cactus).Known {
		t.Errorf("unread %v, info %+v", catalog.Unread, catalog.Lookup(cactus))
	}
}

func TestIrregularBuiltInPlurals(t *testing.T) {
	for kind, want := range map[string]string{"Endpoints": "endpoints", "SecurityContextConstraints.security.openshift.io": "securitycontextconstraints"} {
		if info := kinds.New().Lookup(schema.ParseGroupKind(kind).WithVersion("v1")); info.Plural != want || info.DefaultPlural {
			t.Errorf("%s: got %+v, want %s", kind, info, want)
		}
	}
}

func FuzzCRDFile(f *testing.F) {
	for _, seed := range []string{cactusCRD, templatedCRD, jsonCRD} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		catalog := load(t, map[string]string{"a.yaml": text, "b.json": text})
		for _, kind := range catalog.Kinds() {
			if info := catalog.Lookup(kind.WithVersion("")); kind.Kind == "" || !info.Known {
				t.Errorf("%v: %+v", kind, info)
			}
		}
	})
}
