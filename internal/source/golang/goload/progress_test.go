package goload

import (
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/project"
)

func TestTheListingSaysWhenItDownloads(t *testing.T) {
	for requirements, downloads := range map[string]bool{
		"":                                    false,
		"require example.com/absent v1.0.0\n": true,
		"require example.com/absent v1.0.0\nreplace example.com/absent => ./here\n": false,
	} {
		p := project.New(t.TempDir(), map[string][]byte{"go.mod": []byte("module example.com/operator\n" + requirements)})
		if step := listingStep(t.Context(), p); strings.Contains(step, "downloading") != downloads {
			t.Errorf("%q: %s", requirements, step)
		}
	}
}
