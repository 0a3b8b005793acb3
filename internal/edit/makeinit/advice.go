package makeinit

import (
	"cmp"
	"path"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
)

// UnrecognisedError says that no Makefile could be changed.
type UnrecognisedError struct {
	Reason string
	// Lines are for the user to paste.
	Lines string
}

func (e *UnrecognisedError) Error() string {
	return e.Reason + ", so nothing runs ownerrbac yet. Add these lines by hand."
}

// refusal returns the advice for a project whose Makefile cannot be changed, or else nil.
func (b *build) refusal() error {
	switch {
	case len(b.files) == 0 && b.isHelm():
		return &UnrecognisedError{"the project has no Makefile", "# In the script that ships the role, before it does:\n" + program + "\n"}
	case len(b.files) == 0:
		place := "In any Go file, for `go generate ./...` to run"
		for _, run := range b.runs {
			if path.Ext(run.Position.File) == ".go" {
				place = "After " + run.Position.String()
			}
		}
		return &UnrecognisedError{"the project has no Makefile", "// " + place + ":\n" + strings.TrimSpace("//go:generate "+program+" "+b.flags()) + "\n"}
	case b.defines(".RECIPEPREFIX"):
		return b.adviseCall("recipes do not start with a tab", b.defined[".RECIPEPREFIX"])
	}
	return nil
}

func (b *build) adviseCall(why, prefix string) error {
	place, flags := "In the recipe that ships the role, before it does", b.flags()
	for _, file := range b.files {
		for _, line := range makefile.Lines(file.Text) {
			if controllergen.GeneratesRole(script.Command{Words: strings.Fields(line.Text)}) {
				place, flags = "After the command that starts at "+model.Position{File: file.Name, Line: line.Number}.String(), "--markers"
			}
		}
	}
	called := strings.Replace(callWith(flags), "\t", cmp.Or(prefix, "\t"), 1)
	return &UnrecognisedError{b.files[0].Name + ": " + why, "# " + place + ":\n" + called + "\n# At the end of the Makefile:" + macroDefinition}
}
