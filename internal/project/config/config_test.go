package config_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
)

func load(t *testing.T, text string) (config.Config, error) {
	t.Helper()
	return config.Load(project.New(t.TempDir(), map[string][]byte{config.File: []byte(text)}))
}

// whole has every key of version 1, which is released: it must load for ever.
const whole = `version: 1
roles:
- path: ./deploy//role.yaml
  name: main
  programs: [./cmd/agent/]
exclude: [old, "**/samples/*.yaml"]
tags: [enterprise]
kinds:
- {group: core, kind: Mouse, plural: mice, scope: Cluster}
silence:
- {code: unresolved-owner, file: pkg/legacy, match: Widget, reason: It is never called.}
`

func TestLoad(t *testing.T) {
	t.Parallel()
	at := func(line int) model.Position { return model.Position{File: config.File, Line: line, Column: 3} }
	for name, text := range map[string]string{
		"plain": whole, "Windows": "\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n"), "no last line end": strings.TrimSpace(whole), "an empty last document": whole + "---\n",
	} {
		cfg, err := load(t, text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if want := []config.Role{{Path: "deploy/role.yaml", Name: "main", Programs: []string{"cmd/agent"}, Position: at(3)}}; !reflect.DeepEqual(cfg.Roles, want) {
			t.Errorf("%s: the roles are %+v", name, cfg.Roles)
		}
		want := []model.DeclaredKind{{Kind: schema.GroupVersionKind{Kind: "Mouse"}, Plural: "mice", Scope: model.ClusterScoped, Position: at(9)}}
		if !reflect.DeepEqual(cfg.Declared(), want) || !reflect.DeepEqual(cfg.Tags, []string{"enterprise"}) {
			t.Errorf("%s: got %+v", name, cfg)
		}
	}
}

func TestNoFile(t *testing.T) {
	t.Parallel()
	if cfg, err := config.Load(project.New(t.TempDir(), nil)); err != nil || !reflect.DeepEqual(cfg, config.Config{}) {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

func TestDoubleStarMatchesAnyNumberOfDirectories(t *testing.T) {
	for file, expected := range map[string]bool{"a/b.yaml": true, "a/x/b.yaml": true, "a/x/y/b.yaml": true, "a/xb.yaml": false} {
		if config.Pattern("a/**/b.yaml").Matches(file) != expected {
			t.Errorf("Matches(%q) is not %t", file, expected)
		}
	}
}

func TestExcludesAndSilences(t *testing.T) {
	t.Parallel()
	cfg, err := load(t, whole)
	if err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]bool{
		"old": true, "old/a/b.yaml": true, "older/a.yaml": false, "a/old/b.yaml": false, "samples/a.yaml": true, "a/b/samples/a.yaml": true, "samples/a/b.yaml": false,
	} {
		if cfg.Excludes(file) != want {
			t.Errorf("Excludes(%q) is not %t", file, want)
		}
	}
	for text, want := range map[string]bool{
		"unresolved-owner pkg/legacy/a.go a Widget": true, "other pkg/legacy/a.go a Widget": false, "unresolved-owner pkg/a.go a Widget": false, "unresolved-owner pkg/legacy/a.go a Gadget": false,
	} {
		fields := strings.SplitN(text, " ", 3)
		if cfg.Silence[0].Covers(model.Finding{Code: model.Code{ID: fields[0]}, Position: model.Position{File: fields[1]}, Message: fields[2]}) != want {
			t.Errorf("Covers(%q) is not %t", text, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"":                                             `: this release reads only "version: 1"`,
		"version: 2\nnew: true":                        `:1: this release reads only "version: 1"`,
		"version: 1\nrole: []":                         `:2: unknown key "role"`,
		"version: 1\nroles:\n- file: a":                `:3: unknown key "file"`,
		"version: 1\nroles:\n- name: a":                `:3: a role needs a "path"`,
		"version: 1\nroles:\n- path: ../a":             `:3: "../a" is not a path inside the project`,
		"version: 1\nroles:\n-\n- path: a":             `:3: an entry is empty`,
		"version: 1\nroles:\n- a.yaml":                 ":3: found `a.yaml` where keys belong",
		"version: 1\ntags: a":                          ":2: found `a` where a list belongs",
		"version: 1\nroles: {path: a}":                 ":2: found keys where a list belongs",
		"version: 1\nroles: [{path: [a]}]":             ":2: found a list where text belongs",
		"version: 1\nexclude: ['[']":                   `:2: "[" is not a pattern`,
		"version: 1\nsilence:\n- code: a":              `:3: a silence needs a "code" and a "reason"`,
		"version: 1\nkinds:\n- {kind: A}":              `:3: a kind needs a "kind" and a "plural"`,
		"version: 1\nkinds:\n- {scope: all}":           `:3: the scope is Namespaced or Cluster`,
		"version: 1\n---\ntags: [a]":                   `:2: the settings must be in one document`,
		"version: 1\ntags: [a]\ntags: [b]":             `:3: mapping key "tags" already defined`,
		"version: 1\ntags: a: b":                       `:2: mapping values are not allowed`,
		"version: 1\nkinds:\n- {kind: A, plural: '*'}": `:3: "*" is not a plural`,
	} {
		_, err := load(t, text)
		if _, isInput := errors.AsType[*model.InputError](err); !isInput || !strings.HasPrefix(err.Error(), config.File+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestMisnamedFileIsNotPassedOver(t *testing.T) {
	t.Parallel()
	_, err := config.Load(project.New(t.TempDir(), map[string][]byte{".ownerrbac.yml": []byte("version: 1")}))
	if want := ".ownerrbac.yml: rename it to .ownerrbac.yaml"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
