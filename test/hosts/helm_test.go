package hosts

import (
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
)

const (
	initHelm  = "operator-sdk init --plugins helm --domain example.com --group demo --version v1alpha1 --kind Nginx"
	nginxRule = "nginxes/finalizers"
)

// dropNginxRule leaves the role as operator-sdk 1.0 wrote it.
func (u *user) dropNginxRule() {
	u.Helper()
	u.write(roleFile, strings.Replace(u.read(roleFile), "  - "+nginxRule+"\n", "", 1))
	u.lacks(u.read(roleFile), nginxRule)
}

func wireHelmProject(u *user, code section) {
	u.has("operator-sdk", "kustomize", "kubectl")
	u.run(initHelm + " && operator-sdk generate kustomize manifests --interactive=false -q")
	u.dropNginxRule()
	u.commit()
	u.export("KUBECONFIG=" + testcluster.Start(u).Admin.Kubeconfig)

	u.run(code.shell)
	u.shows(u.run("kubectl get clusterrole operator-manager-role -o yaml"), nginxRule)

	u.run("git checkout -q config && make bundle")
	u.shows(u.read("bundle/manifests/operator.clusterserviceversion.yaml"), nginxRule)
	u.shows(u.run("make help"), "owner references need")
}

func scaffoldHelmWithSDK(u *user, code section) {
	u.has("operator-sdk")
	u.run(code.shell)
	u.dropNginxRule()

	u.shows(u.run("cd .. && ownerrbac -C operator sdk create api --group demo --version v1alpha1 --kind Cache"), nginxRule)
	u.shows(u.read(roleFile), nginxRule, "caches/status")
	u.run("operator-sdk create api --group demo --version v1alpha1 --kind Queue")
	u.shows(u.read(roleFile), "queues/finalizers")
}

func editWithExternalPlugin(u *user, code section) {
	u.has("operator-sdk", "kubebuilder")
	u.run(initHelm)
	u.commit()

	u.run(code.shell)
	u.shows(u.run("ownerrbac init"), "already")
	u.lacks(u.read("PROJECT"), "ownerrbac")
	u.run("operator-sdk version")

	u.run("git checkout -q Makefile && mv Makefile ../shared.mk && ln -s ../shared.mk Makefile")
	u.fails("kubebuilder edit --plugins ownerrbac/v1", 1, "Makefile: leads out of the project")
	u.lacks(u.read("Makefile"), "ownerrbac")
}

// TestWhatSDKCannotDo keeps the manual's warnings true.
func TestWhatSDKCannotDo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.has("operator-sdk")
	u.run("ownerrbac plugin install && " + initHelm)
	u.fails("operator-sdk edit --plugins ownerrbac/v1", 1, "no plugin could be resolved")
	u.write("PROJECT", strings.Replace(u.read("PROJECT"), "layout:\n", "layout:\n- ownerrbac/v1\n", 1))
	u.fails("operator-sdk version", 1, "no plugin could be resolved")
}

func TestSDKIsPassedThrough(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.has("operator-sdk")
	u.run(initHelm)
	u.dropNginxRule()
	u.commit()
	for _, args := range []string{"version", "--verbose=false version", "create api --help", "create", "create api --no-such-flag"} {
		direct, wrapped := u.try("operator-sdk "+args), u.try("ownerrbac sdk "+args)
		// Its errors carry the time.
		if wrapped.ExitCode != direct.ExitCode || wrapped.Stdout != direct.Stdout || len(wrapped.Stderr) != len(direct.Stderr) {
			t.Errorf("%s: got %+v, want %+v", args, wrapped, direct)
		}
		u.changed()
	}
	u.fails("OPERATOR_SDK=absent ownerrbac sdk version", 2, "Install operator-sdk")
	u.fails(`OPERATOR_SDK=sh ownerrbac sdk -c 'exit 7'`, 7, "")
	u.fails(`OPERATOR_SDK=sh ownerrbac sdk -c 'kill $$'`, 143, "")

	u.write(".ownerrbac.yaml", "version: [")
	u.fails("ownerrbac sdk create api --group demo --version v1alpha1 --kind Cache", 2, "operator-sdk has succeeded, but")
}

func TestInitChangesNothingWhereItShouldNot(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.has()
	u.write("Makefile", "deploy:\n\t./deploy.sh\n")
	u.commit()
	u.fails("ownerrbac init", 1, "$(call run-ownerrbac)")
	u.changed()

	u.write("watches.yaml", "- {group: example.com, version: v1, kind: Cache, role: cache}\n")
	u.commit()
	u.shows(u.run("ownerrbac init"), "Ansible")
	u.changed()

	u.write("watches.yaml", "- {group: example.com, version: v1, kind: Cache, chart: cache}\n")
	u.commit()
	u.fails("chmod a-w Makefile && ownerrbac init", 2, "Makefile: the file is read-only")
	u.changed()
}
