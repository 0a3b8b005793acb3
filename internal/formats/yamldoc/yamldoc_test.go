package yamldoc_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

const stream = `---
# nothing
---
apiVersion: v1
kind: Namespace
metadata: {name: system}
---
apiVersion: v1
kind: List
items:
- &role {apiVersion: rbac/v1, kind: Role, metadata: {name: a, namespace: system}}
- <<: *role
  metadata: {name: b}
- {apiVersion: rbac/v1, kind: ClusterRoleList, items: [{metadata: {name: c}}]}
---
- a bare list
---
kind: AllowList
`

func describe(t *testing.T, text string) []string {
	t.Helper()
	documents, err := yamldoc.Parse("all.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, d := range documents {
		lines = append(lines, fmt.Sprintf("%d %s %s %s %s/%s", d.Index, d.Position, d.APIVersion, d.Kind, d.Namespace, d.Name))
	}
	return lines
}

func TestParse(t *testing.T) {
	want := []string{
		"0 all.yaml:4 v1 Namespace /system",
		"1 all.yaml:11 rbac/v1 Role system/a",
		"2 all.yaml:12 rbac/v1 Role /b",
		"3 all.yaml:14 rbac/v1 ClusterRole /c",
		"4 all.yaml:16   /",
		"5 all.yaml:18  AllowList /",
	}
	for _, text := range []string{stream, "\ufeff" + stream, strings.ReplaceAll(stream, "\n", "\r\n"), strings.TrimSpace(stream)} {
		if got := describe(t, text); !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func TestParseKnowsTheEscapesOfJSON(t *testing.T) {
	got := describe(t, `{"apiVersion":"rbac\/v1","kind":"Role","metadata":{"name":"\ud83d\ude00\u00e9\\/"}}`)
	if want := []string{`0 all.yaml:1 rbac/v1 Role /😀é\/`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := range 60 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return text
}

func TestParseRefuses(t *testing.T) {
	for want, text := range map[string]string{
		"bad.yaml:2: invalid YAML: mapping values are not allowed":   "a: b\nc: d: e\n",
		"bad.yaml:3: invalid YAML: did not find expected key":        "a:\n  b: [c]\n   d: e\n",
		"bad.yaml:2: invalid YAML: did not find expected ',' or ']'": "a: b\nc: [d, e\nf: g\n",
		"bad.yaml:1: invalid YAML: mapping values are not allowed":   "a: b: c\n",
		"bad.yaml:1001: invalid YAML: did not find expected key":     strings.Repeat("a: [b]\n", 1000) + " c: d\n" + strings.Repeat("a: b\n", 1000),
		"bad.yaml:1: invalid YAML: unknown anchor 'b'":               "a: *b\n",
		`bad.yaml:1: the anchor "a" contains itself`:                 "&a [*a]\n",
		"YAML aliases expand past the limit of 4 MiB":                aliasBomb(),
		"bad.yaml:2: invalid YAML: a tab indents this line":          "a:\n\tb: c\n",
		"exceeded max depth":                        strings.Repeat("[", 20000),
		"bad.yaml: larger than the limit of 32 MiB": strings.Repeat("a", project.MaxFileSize+1),
	} {
		_, err := yamldoc.Parse("bad.yaml", []byte(text))
		if _, located := errors.AsType[*model.InputError](err); !located || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

const values = `base: &base {a: 1, b: [yes, "no", off, ~, 0x10, 1.5e3, 1.10, 2020-01-01, "1", '', é]}
more: &more {a: 2, c: !!str 3}
merged: {<<: [*base, *more], c: 4}
twice: {a: {x: 1}, a: {z: 2}}
7: |
  two
  lines
`

func TestDecodeAgreesWithKubernetes(t *testing.T) {
	documents, err := yamldoc.Parse("values.yaml", []byte(values))
	if err != nil {
		t.Fatal(err)
	}
	var got, want any
	if err := errors.Join(documents[0].Decode(&got), yaml.Unmarshal([]byte(values), &want)); err != nil {
		t.Fatal(err)
	}
	gotText, _ := yaml.Marshal(got)
	wantText, _ := yaml.Marshal(want)
	if !reflect.DeepEqual(gotText, wantText) {
		t.Errorf("got\n%s\nwant\n%s", gotText, wantText)
	}
	if text := yamldoc.Text(documents[0].Node, "merged", "b", "1"); text != "no" {
		t.Errorf("through a merge key: got %q", text)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{stream, values, aliasBomb(), `{"kind":"List","items":[{}]}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		documents, err := yamldoc.Parse("any.yaml", data)
		if _, located := errors.AsType[*model.InputError](err); err != nil && !located {
			t.Fatal(err)
		}
		for _, document := range documents {
			var value any
			if err := document.Decode(&value); err != nil {
				t.Fatal(err)
			}
		}
	})
}
