package setup

import (
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
)

func TestWholeRoleKeepsTheRestOfTheConfiguration(t *testing.T) {
	for before, want := range map[string]string{
		"version: 1": "version: 1\nall: true\n",
		"\uFEFFversion: 1 # ours\r\ntags: [a]\r\n": "\uFEFFversion: 1 # ours\r\nall: true\r\ntags: [a]\r\n",
		"---\n  tags: [a]\n  version: 1\n...\n":    "---\n  tags: [a]\n  version: 1\n  all: true\n...\n",
		"{tags: [a], version: 1}\n":                "{tags: [a], all: true, version: 1}\n",
		"version: 1\nall: false # not yet\n":       "version: 1\nall: true # not yet\n",
		"version: 1\nall: true\n":                  "version: 1\nall: true\n",
	} {
		p := project.New(t.TempDir(), map[string][]byte{config.File: []byte(before)})
		edits, err := WholeRole(p)
		if got := string(p.With(edits...).Overlay[config.File]); err != nil || got != want {
			t.Errorf("%q: got %q, %v, want %q", before, got, err, want)
		}
	}
}
