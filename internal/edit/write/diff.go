package write

import (
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Diff returns the edits as a unified diff that `git apply` takes in the project's root.
// It has no "diff --git" lines, whose paths would start at the top of the repository.
func Diff(p *project.Project, edits []model.Edit) string {
	var diff strings.Builder
	shown := map[[2]string]bool{}
	for _, edit := range edits {
		// git patches no file through a link. One that leads out keeps its name, for git to refuse.
		edit.Path = Target(p, edit.Path)
		change := [2]string{edit.Path, string(edit.After)}
		if shown[change] {
			continue
		}
		shown[change] = true
		old := label("a/" + edit.Path)
		if edit.Before == nil {
			old = "/dev/null"
		}
		diff.WriteString(udiff.Unified(old, label("b/"+edit.Path), string(edit.Before), string(edit.After)))
	}
	return diff.String()
}

// label spells a file's name as git does.
func label(name string) string {
	switch {
	case strings.ContainsAny(name, "\"\\\t\r\n"):
		return strconv.Quote(name)
	case strings.Contains(name, " "):
		return name + "\t"
	}
	return name
}
