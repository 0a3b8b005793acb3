package hosts

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const deploymentRule = "deployments/finalizers"

// ownByDeployment gives a scaffold's program code that makes a Deployment an owner.
func (u *user) ownByDeployment() {
	u.Helper()
	u.write("internal/controller/settings.go", `package controller

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
)

// SettingsFor returns a ConfigMap that goes when its Deployment goes.
func SettingsFor(deployment *appsv1.Deployment, scheme *runtime.Scheme) (*corev1.ConfigMap, error) {
	settings := &corev1.ConfigMap{}
	return settings, ctrl.SetControllerReference(deployment, settings, scheme)
}
`)
	u.write("cmd/settings.go", `package main

import (
	appsv1 "k8s.io/api/apps/v1"

	"`+u.run("go list -m | tr -d '\n'")+`/internal/controller"
)

var _, _ = controller.SettingsFor(&appsv1.Deployment{}, scheme)
`)
}

// ruleLasts checks that the rule is in the role and stays there, also for a teammate who lacks the tool.
func (u *user) ruleLasts() {
	u.Helper()
	u.shows(u.read(roleFile), deploymentRule)
	markers := u.run("grep -rh --include='*.go' " + deploymentRule + " .")
	if strings.Count(markers, "// +kubebuilder:rbac:groups=apps,") != 1 {
		u.Fatalf("want one marker, got:\n%s", markers)
	}
	u.commit()
	u.run("make manifests")
	u.changed()
	u.shows(u.run("make manifests OWNERRBAC=absent"), "warning: absent was not found", "make install")
	u.changed()
	u.run(`ownerrbac check && test -z "$(gofmt -l .)"`)
}

// nextAPIWritesMarker checks that create api alone, with no make manifests, leaves the rule and its marker.
func (u *user) nextAPIWritesMarker(createAPI string) {
	u.Helper()
	u.ownByDeployment()
	u.shows(u.run(createAPI), deploymentRule)
	u.shows(u.read(roleFile), deploymentRule)
	u.run("make manifests OWNERRBAC=absent")
	u.ruleLasts()
}

func wireGoProject(u *user, code section) {
	u.has("kubebuilder")
	u.run(`kubebuilder init --domain example.com --repo example.com/plain --namespaced
		kubebuilder create api --group webapp --version v1 --kind Guestbook --resource --controller`)
	u.ownByDeployment()
	u.run("make manifests")
	u.lacks(u.read(roleFile), deploymentRule)
	u.commit()
	u.run("ownerrbac init --diff | git apply --check")
	u.changed()

	u.run(code.shell)
	u.changed("Makefile", roleFile, "internal/controller/guestbook_controller.go")
	u.shows(u.run("git diff internal"), "namespace=operator-system")
	u.ruleLasts()
	u.shows(u.run("ownerrbac init"), "already")
	u.changed()
}

func scaffoldGoWithSDK(u *user, code section) {
	u.has("operator-sdk")
	u.lacks(u.run(code.shell), "warning")
	u.ownByDeployment()
	u.run("make manifests")
	u.ruleLasts()

	u.run("git rm -q cmd/settings.go internal/controller/settings.go && sed -i.old '\\," + deploymentRule + ",d' internal/controller/*.go && git clean -fq && make manifests")
	u.lacks(u.read(roleFile), deploymentRule)
	u.nextAPIWritesMarker(`printf 'y\nn\n' | ownerrbac sdk create api --group cache --version v1alpha1 --kind Shard`)
	u.run("test -f api/v1alpha1/shard_types.go && test ! -f internal/controller/shard_controller.go")
	u.lacks(u.read("PROJECT"), "ownerrbac")
	u.run("operator-sdk version")
}

func scaffoldWithExternalPlugin(u *user, code section) {
	u.has("kubebuilder")
	u.lacks(u.run(code.shell), "ownerrbac: warning")
	u.ownByDeployment()
	u.run("make manifests")
	u.ruleLasts()

	// The new kind is an owner at once, before it has DeepCopy methods or a place in PROJECT.
	u.write("cmd/people.go", `package main

import (
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	webappv1 "example.com/guestbook/api/v1"
)

var _ = ctrl.SetControllerReference(&webappv1.Visitor{}, &corev1.Secret{}, scheme)
`)
	u.run("kubebuilder create api --group webapp --version v1 --kind Visitor --plural guests --resource --controller=false")
	u.shows(u.read(roleFile), "guests/finalizers")
	u.run("make manifests OWNERRBAC=absent")
	u.shows(u.read(roleFile), "guests/finalizers")

	u.run("kubebuilder create webhook --group webapp --version v1 --kind Guestbook --defaulting --make=false")
	u.shows(u.run("kubebuilder create api --help"), "owner references need")
}

func TestBundledPlugin(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.has()
	testtool.Shell{Dir: testtool.Root()}.Run(t, "go", "build", "-o", filepath.Join(u.bin, "bundled"), "./test/hosts/bundled")

	u.run("bundled init --domain example.com --repo example.com/bundled")
	u.shows(u.run("ownerrbac init"), "already")
	u.run("bundled create api --group ship --version v1 --kind Frigate --resource --controller")
	u.nextAPIWritesMarker("bundled create api --group ship --version v1 --kind Sloop --resource --controller")

	u.run("sed -i.old '/run-ownerrbac,/d' Makefile && rm Makefile.old && bundled edit")
	u.changed()
	u.shows(u.run("bundled create api --help"), "Scaffold a Kubernetes API", "owner references need")
}
