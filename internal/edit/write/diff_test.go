//go:build unix

package write

import (
	"os"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func TestGitAppliesTheDiff(t *testing.T) {
	long := strings.Repeat("- same\n", 20)
	changes := map[string][2]string{
		"two hunks.yaml":  {"a\n" + long + "z\n", "a\nb\n" + long + "y\nz\n"},
		"crlf.yaml":       {"a\r\nb\r\n", "a\r\nx\r\nb\r\nc\r\n"},
		"open-end.yaml":   {"a\nb", "a\nb\nc"},
		"crlf-open.yaml":  {"a\r\nb", "a\r\nb\r\nc"},
		"bom.yaml":        {"\ufeffa\n", "\ufeffa\nb\n"},
		"empty.yaml":      {"", "a\n"},
		"dashes.yaml":     {"---\n-- a\n", "---\n++ b\n"},
		`é "quoted".yaml`: {"a\n", "b\n"},
	}
	before, after := map[string]string{}, map[string]string{"operator/new/file.yaml": "a\n"}
	edits := []model.Edit{{Path: "new/file.yaml", After: []byte("a\n")}}
	for name, change := range changes {
		before["operator/"+name], after["operator/"+name] = change[0], change[1]
		edits = append(edits, model.Edit{Path: name, Before: []byte(change[0]), After: []byte(change[1])})
	}
	want := snapshot(t, newProject(t, after).Abs("operator"))
	// The project may be a whole repository, a folder in one, or in none.
	for _, repository := range []string{"operator", ".", ""} {
		p := newProject(t, before)
		shell := testtool.Shell{Dir: p.Abs("operator"), Env: []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CEILING_DIRECTORIES=" + p.Abs("..")}}
		if repository != "" {
			shell.Run(t, "git", "init", "--separate-git-dir", t.TempDir(), p.Abs(repository))
		}
		shell.Stdin = Diff(project.New(shell.Dir, nil), edits)
		shell.Run(t, "git", "apply")
		shell.Run(t, "rm", "-f", ".git")
		expect(t, shell.Dir, want)
	}
}

func TestDiffNamesTheFileBehindALinkOnce(t *testing.T) {
	p := newProject(t, map[string]string{"real/role.yaml": "a\n"})
	testtool.Must(t, os.Symlink("real/role.yaml", p.Abs("role.yaml")))
	testtool.Must(t, os.Symlink("real", p.Abs("folder")))
	var edits []model.Edit
	for _, name := range []string{"role.yaml", "folder/role.yaml"} {
		edits = append(edits, model.Edit{Path: name, Before: []byte("a\n"), After: []byte("a\nb\n")})
	}
	testtool.Shell{Dir: p.Root, Env: []string{"GIT_CEILING_DIRECTORIES=" + p.Abs("..")}, Stdin: Diff(p, edits)}.Run(t, "git", "apply")
	if got, err := p.ReadFile("role.yaml"); string(got) != "a\nb\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
