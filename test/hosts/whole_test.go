package hosts

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/edit/makeinit"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const controllerFile = "internal/controller/guestbook_controller.go"

// scaffold makes a project with one API, and takes away the markers that the scaffold guesses.
func (u *user) scaffold() {
	u.Helper()
	u.run(`kubebuilder init --domain example.com --repo example.com/whole
		kubebuilder create api --group webapp --version v1 --kind Guestbook --resource --controller
		go mod edit -go=1.27.0
		rm internal/controller/*_test.go ` + roleFile + ` -f`)
	u.write(controllerFile, strings.ReplaceAll(u.read(controllerFile), "+kubebuilder:rbac", ""))
}

// tenCalls is a reconciler for the scaffold that sets owners and makes ten kinds of call, in Go 1.27's syntax.
func (u *user) tenCalls() string {
	u.Helper()
	reconciler, err := os.ReadFile("testdata/reconciler.go.txt")
	u.must(err)
	return string(reconciler)
}

// keepWholeRole gives a scaffold ten kinds of call and no marker, and lets the server judge the generated role.
func keepWholeRole(u *user, code section) {
	u.has("kubebuilder", "kubectl")
	u.scaffold()
	u.write(controllerFile, u.tenCalls())

	u.run(code.shell)
	u.commit()
	u.run("make manifests")
	u.changed()
	u.run("make manifests OWNERRBAC=absent")
	u.changed()
	u.lacks(u.run("ownerrbac check"), "warning")

	cluster := testcluster.Start(u)
	u.export("KUBECONFIG="+cluster.Admin.Kubeconfig, "OPERATOR="+cluster.ServiceAccount(u, "default", "operator").Kubeconfig)
	u.run("kubectl apply -f config/crd/bases -f " + roleFile + `
		kubectl create clusterrolebinding operator --clusterrole manager-role --serviceaccount default:operator`)
	cluster.WaitForOwner(u, schema.GroupVersionKind{Group: "webapp.example.com", Version: "v1", Kind: "Guestbook"})
	cluster.Apply(u, "{apiVersion: webapp.example.com/v1, kind: Guestbook, metadata: {name: first}, spec: {}}")
	u.lacks(u.run(`go build -o bin/manager ./cmd
		KUBECONFIG="$OPERATOR" bin/manager --health-probe-bind-address=0 &
		trap "kill $!" EXIT
		kubectl wait --for=condition=Ready --timeout=120s guestbook/first`), "forbidden")
}

// publish makes a module proxy in a folder, with the checkout as a version that no cache has seen.
func (u *user) publish() (version string) {
	u.Helper()
	released := module.Version{Path: "github.com/" + makeinit.Repository, Version: "v0.0.1-test" + strconv.FormatInt(time.Now().UnixNano(), 10)}
	proxy := u.TempDir()
	folder := filepath.Join(proxy, released.Path, "@v")
	u.must(os.MkdirAll(folder, 0o755))
	archive, err := os.Create(filepath.Join(folder, released.Version+".zip"))
	u.must(err)
	u.must(zip.CreateFromDir(archive, released, testtool.Root()))
	u.must(archive.Close())
	u.export("PROXY="+folder, "VERSION="+released.Version, "CHECKOUT="+testtool.Root(), "GOSUMDB=off", "GOFLAGS=-modcacherw",
		"GOPROXY=file://"+proxy+","+strings.TrimSpace(u.run("go env GOPROXY")))
	u.run(`cd "$PROXY" && cp "$CHECKOUT/go.mod" "$VERSION.mod" && echo "$VERSION" >list && printf '{"Version":"%s"}' "$VERSION" >"$VERSION.info"`)
	cache := strings.TrimSpace(u.run("go env GOMODCACHE"))
	u.Cleanup(func() {
		downloads, _ := filepath.Glob(filepath.Join(cache, "cache", "download", released.Path, "@v", released.Version+".*"))
		for _, name := range append(downloads, filepath.Join(cache, released.String())) {
			u.must(os.RemoveAll(name))
		}
	})
	return released.Version
}

func pinVersion(u *user, code section) {
	u.has()
	version := u.publish()
	u.fixesExample(func() {
		u.write("Makefile", "manifests:\n\t: rbac:roleName=manager\n")
		u.run(code.shell)
	})
	u.shows(u.run("bin/ownerrbac version"), version)

	u.run("rm '" + filepath.Join(u.bin, "ownerrbac") + "' && git checkout -q " + roleFile)
	u.lacks(u.run("make manifests"), "go install")
	u.shows(u.read(roleFile), "/finalizers")
	u.fails("GOPROXY=off make manifests OWNERRBAC_VERSION=v0.0.2", 2, "ownerrbac@v0.0.2")
}

func writeWorkflow(u *user, code section) {
	u.has("actionlint")
	u.write("my operator/go.mod", "module example.com/operator\n")
	u.write("my operator/Makefile", "lint:\n")
	u.run(`mkdir .ownerrbac-action && cp '` + filepath.Join(testtool.Root(), "action.yml") + `' .ownerrbac-action`)
	u.commit()

	u.run("cd 'my operator'\n" + code.shell)
	u.shows(u.read(".github/workflows/ownerrbac.yml"), `working-directory: "my operator"`)
	u.shows(u.read("my operator/Makefile"), "lint: ownerrbac-check")
	u.run("actionlint")
	u.commit()
	u.run("cd 'my operator'\n" + code.shell)
	u.changed()
	u.fails("ownerrbac init --ci jenkins", 2, "the only choice is github")
	u.fails("ownerrbac init --pin 'v1; rm x'", 2, "not a whole version")
}
