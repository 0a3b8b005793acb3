// Package hosts tests the ways in with the real hosts, as a user would take them.
package hosts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const roleFile = "config/rbac/role.yaml"

// user has a shell in an empty project folder, programs and a plugin folder of their own, and no cluster.
type user struct {
	*testing.T
	shell testtool.Shell
	bin   string
}

func newUser(t *testing.T) *user {
	t.Helper()
	home := t.TempDir()
	u := &user{T: t, bin: filepath.Join(home, "bin"), shell: testtool.Shell{Dir: filepath.Join(home, "operator")}}
	plugins := filepath.Join(home, "plugins")
	for _, folder := range []string{u.bin, u.shell.Dir, plugins} {
		u.must(os.Mkdir(folder, 0o755))
	}
	u.export("PATH="+u.bin+string(os.PathListSeparator)+os.Getenv("PATH"), "EXTERNAL_PLUGINS_PATH="+plugins,
		"KUBECONFIG="+filepath.Join(home, "no-kubeconfig"), "KUBERNETES_SERVICE_HOST=", "KUBECACHEDIR="+filepath.Join(home, "cache"),
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com", "MAKEFLAGS=", "MAKELEVEL=")
	return u
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) export(variables ...string) { u.shell.Env = append(u.shell.Env, variables...) }

// has puts ownerrbac and the named tools on the PATH.
func (u *user) has(tools ...string) {
	u.Helper()
	for _, name := range tools {
		u.must(os.Symlink(testtool.Path(u, name), filepath.Join(u.bin, name)))
	}
	u.must(os.Symlink(testtool.Binary(u), filepath.Join(u.bin, "ownerrbac")))
}

// run runs a script that must succeed, and returns all that it printed.
func (u *user) run(script string) string {
	u.Helper()
	return u.shell.Run(u, "sh", "-ec", script).Output()
}

func (u *user) try(script string) testtool.Result {
	u.Helper()
	return u.shell.Try(u, "sh", "-ec", script)
}

// fails runs a script that must end with the status and print the text.
func (u *user) fails(script string, status int, text string) {
	u.Helper()
	if result := u.try(script); result.ExitCode != status || !strings.Contains(result.Output(), text) {
		u.Fatalf("%s: exit %d, want %d and %q:\n%s", script, result.ExitCode, status, text, result.Output())
	}
}

func (u *user) read(name string) string {
	u.Helper()
	data, err := os.ReadFile(filepath.Join(u.shell.Dir, name))
	u.must(err)
	return string(data)
}

func (u *user) write(name, text string) {
	u.Helper()
	file := filepath.Join(u.shell.Dir, name)
	u.must(os.MkdirAll(filepath.Dir(file), 0o755))
	u.must(os.WriteFile(file, []byte(text), 0o644))
}

func (u *user) shows(text string, wanted ...string) {
	u.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			u.Fatalf("no %q in:\n%s", want, text)
		}
	}
}

func (u *user) lacks(text, unwanted string) {
	u.Helper()
	if strings.Contains(text, unwanted) {
		u.Fatalf("%q in:\n%s", unwanted, text)
	}
}

func (u *user) commit() {
	u.Helper()
	u.run("git init -q && git add -A && git commit -q --allow-empty -m work")
}

// changed compares the files that differ from the last commit with the wanted ones.
func (u *user) changed(want ...string) {
	u.Helper()
	if got := strings.Fields(u.run("git status --porcelain | cut -c4-")); strings.Join(got, " ") != strings.Join(want, " ") {
		u.Fatalf("changed %q, want %q:\n%s", got, want, u.run("git diff"))
	}
}
