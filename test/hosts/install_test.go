package hosts

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// fixesExample checks that an action does the main job on the example operator, and spares its go.mod.
func (u *user) fixesExample(action func()) {
	u.Helper()
	u.must(os.CopyFS(u.shell.Dir, os.DirFS(filepath.Join(testtool.Root(), "examples", "backup-operator"))))
	u.commit()
	check := "'" + testtool.Binary(u) + "' check"
	u.fails(check, 1, "/finalizers")
	action()
	u.shows(u.run("git diff "+roleFile), "/finalizers")
	u.run(check + " && git diff --exit-code go.mod go.sum")
}

func generateWithInstalledProgram(u *user, code section) {
	u.has()
	u.fixesExample(func() {
		u.write("hack/deep/down/generate.go", "package down\n\n"+code.goCode)
		u.run(code.shell)
	})
}

func generateWithGoTool(u *user, code section) {
	u.export("CHECKOUT=" + testtool.Root())
	u.fixesExample(func() {
		u.write("hack/generate.go", "package hack\n\n"+code.goCode)
		u.run(code.shell)
	})
	u.write("Makefile", "OWNERRBAC = go tool -modfile=tools.mod ownerrbac\nmanifests:\n\t: rbac:roleName=manager\n")
	u.run("go tool -modfile=tools.mod ownerrbac init && git checkout -q " + roleFile)
	u.shows(u.run("make manifests && git diff "+roleFile), "/finalizers")
}

// keepsScaffoldsRole takes the program on the PATH from a new scaffold to a role with an owner's rule and a call's.
func (u *user) keepsScaffoldsRole() {
	u.Helper()
	u.must(os.Symlink(testtool.Path(u, "kubebuilder"), filepath.Join(u.bin, "kubebuilder")))
	u.scaffold()
	u.run("ownerrbac init --all && make manifests")
	for _, wanted := range []string{"guestbooks/finalizers", "deletecollection"} {
		u.lacks(u.read(roleFile), wanted)
	}
	u.write(controllerFile, u.tenCalls())
	u.run("make manifests")
	u.shows(u.read(roleFile), "guestbooks/finalizers", "deletecollection")
	u.run("ownerrbac check")
}

func installFromGit(u *user, code section) {
	// A repository of its own takes in changes that are not committed yet.
	repository := u.TempDir()
	u.export("URL=file://"+repository, "GOBIN="+u.bin, "GOFLAGS=-buildvcs=false")
	u.run("export GIT_DIR='" + repository + "' && git init -q --bare && export GIT_WORK_TREE='" + testtool.Root() + `'
		git add -A && git commit -qm release && git tag v1.2.3`)

	u.shows(u.run("cd ..\n"+code.shell+"rm -rf ownerrbac"), "ownerrbac v1.2.3 go")
	u.keepsScaffoldsRole()
}

func installFromArchive(u *user, code section) {
	// Without DIST_ENV the build cache serves: the release's flags would compile every dependency again.
	dist, platform := u.TempDir(), runtime.GOOS+"/"+runtime.GOARCH
	u.shell.Run(u, "make", "-C", testtool.Root(), "dist", "DIST="+dist, "PLATFORMS="+platform, "VERSION=v4.5.6", "DIST_ENV=")
	u.run("cd '" + dist + "' && shasum -a 256 -c SHA256SUMS")
	u.export("BIN="+u.bin, "ARCHIVE="+filepath.Join(dist, "ownerrbac_v4.5.6_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"))

	u.shows(u.run(code.shell), "ownerrbac v4.5.6 go", platform)
	u.keepsScaffoldsRole()
}

func removePlugin(u *user, code section) {
	u.has("kubebuilder")
	u.run("ownerrbac plugin install && ownerrbac plugin install")
	u.shows(u.run("kubebuilder init --help"), "ownerrbac/v1")

	u.shows(u.run(code.shell), "Removed")
	u.lacks(u.run(`kubebuilder init --help && ls "$EXTERNAL_PLUGINS_PATH"`), "ownerrbac")
	u.shows(u.run(code.shell), "Nothing to remove")
}

func TestKubebuilderFindsThePluginInEachFolder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.has("kubebuilder")
	u.export("EXTERNAL_PLUGINS_PATH=", "XDG_CONFIG_HOME=")
	// Each hides those before it.
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "EXTERNAL_PLUGINS_PATH"} {
		folder := t.TempDir()
		u.export(variable + "=" + folder)
		u.lacks(u.run("kubebuilder init --help"), "ownerrbac/v1")
		u.shows(u.run("ownerrbac plugin install"), folder)
		u.shows(u.run("kubebuilder init --plugins go/v4,ownerrbac/v1 --help"), "owner references need")
	}

	for _, stray := range []string{"ownerrbac.old", ".DS_Store"} {
		file := `"$EXTERNAL_PLUGINS_PATH/ownerrbac/v1/` + stray + `"`
		u.fails("touch "+file+" && ownerrbac plugin install", 2, stray+": kubebuilder cannot load")
		u.run("ownerrbac plugin uninstall && rm " + file)
	}
	u.fails(`cd "$EXTERNAL_PLUGINS_PATH" && mv ownerrbac real && ln -s real ownerrbac && ownerrbac plugin install`, 2, "does not follow a link")
}
