package preflight_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/kube/served"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func (s server) servesWhatWeSay(t *testing.T) {
	release, err := served.ParseRelease(s.version)
	testtool.Must(t, err)
	cluster := served.Cluster{Platform: served.Kubernetes, Release: release}
	_, lists, err := s.discovery.ServerGroupsAndResources()
	testtool.Must(t, err)
	offered := map[schema.GroupVersionKind]bool{}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind); !strings.Contains(resource.Name, "/") {
				offered[kind] = true
				if !cluster.Serves(kind) {
					t.Errorf("%s is served, and we say that it is not", served.Name(kind))
				}
			}
		}
	}
	catalog := kinds.New()
	for kind := range scheme.Scheme.AllKnownTypes() {
		if catalog.Lookup(kind).BuiltIn && cluster.Serves(kind) && !offered[kind] {
			t.Errorf("%s is not served, and we say that it is", served.Name(kind))
		}
	}
}

func namespace(name string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n", name)
}

func account(namespace string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: manager, namespace: %s}}\n", namespace)
}

func crd(group string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`, group)
}

func object(apiVersion, kind string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: sample}}\n", apiVersion, kind)
}

// Each fixed install has names of its own, so that it too meets a cluster that has never seen it.
var installs = []struct {
	code          string
	faulty, fixed tree
	flag          string
}{
	{
		code:   "before-namespace",
		faulty: tree{"1/account.yaml": account("late"), "1/namespace.yaml": namespace("late")},
		fixed:  tree{"1/account.yaml": account("early"), "1/00-namespace.yaml": namespace("early")},
	},
	{
		code:   "before-crd",
		faulty: tree{"1/cr.yaml": object("late.example.com/v1", "Widget"), "1/crd.yaml": crd("late.example.com")},
		fixed:  tree{"2/cr.yaml": object("early.example.com/v1", "Widget"), "1/crd.yaml": crd("early.example.com")},
	},
	{
		code:   "beside-crd",
		faulty: tree{"1/crd.yaml": crd("beside.example.com"), "1/sample.yaml": object("beside.example.com/v1", "Widget")},
		fixed:  tree{"1/crd.yaml": crd("apart.example.com"), "2/sample.yaml": object("apart.example.com/v1", "Widget")},
	},
	{
		code:   "unshipped-kind",
		faulty: tree{"1/namespace.yaml": namespace("monitored"), "1/monitor.yaml": object("monitoring.coreos.com/v1", "ServiceMonitor")},
		fixed:  tree{"1/namespace.yaml": namespace("plain"), "1/optional/monitor.yaml": object("monitoring.coreos.com/v1", "ServiceMonitor")},
	},
	{
		code:   "removed-api",
		faulty: tree{"1/role.yaml": object("rbac.authorization.k8s.io/v1beta1", "ClusterRole")},
		fixed:  tree{"1/role.yaml": object("rbac.authorization.k8s.io/v1", "ClusterRole")},
	},
	{
		code:   "unserved-api",
		faulty: tree{"1/role.yaml": object("rbac.authorization.k8s.io/v1alpha1", "Role")},
		fixed:  tree{"1/role.yaml": object("rbac.authorization.k8s.io/v1", "Role")},
	},
	{
		code:   "not-a-manifest",
		faulty: tree{"1/namespace.yaml": namespace("valued"), "1/values.yaml": "replicas: 1"},
		fixed:  tree{"1/namespace.yaml": namespace("unvalued"), "values.yaml": "replicas: 1"},
	},
	{
		code: "install-does-not-build", flag: "-k",
		faulty: tree{"1/kustomization.yaml": "resources: [gone.yaml]"},
		fixed:  tree{"1/kustomization.yaml": "resources: [gone.yaml]", "1/gone.yaml": namespace("found")},
	},
}

// steps returns the folders 1, 2 and so on.
func steps(t *testing.T, dir string) []string {
	t.Helper()
	folders, err := filepath.Glob(filepath.Join(dir, "[0-9]"))
	testtool.Must(t, err)
	return folders
}

func (s server) refusesManifests(t *testing.T) {
	for _, install := range installs {
		t.Run(install.code, func(t *testing.T) {
			flag := install.flag
			if flag == "" {
				flag = "-f"
			}
			dir := install.faulty.write(t)
			predicted := s.prediction(t, install.code, dir, "1")
			if flag == "-k" {
				// kustomize words this error itself, so only the file's name is common to both.
				predicted = filepath.Base(strings.Fields(predicted)[0])
			}
			if got := s.Admin.Kubectl(t, "", "apply", flag, filepath.Join(dir, "1")); got.ExitCode == 0 || !strings.Contains(got.Stderr, predicted) {
				t.Fatalf("predicted %q, and kubectl said:\n%s", predicted, got.Output())
			}

			dir = install.fixed.write(t)
			s.wantClean(t, dir, steps(t, dir)...)
			for i, step := range steps(t, dir) {
				if i > 0 {
					wantSuccess(t, s.Admin.Kubectl(t, "", "wait", "--for=condition=Established", "crd", "--all"))
				}
				wantSuccess(t, s.Admin.Kubectl(t, "", "apply", flag, step))
			}
		})
	}
}

const deadWebhook = `---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: ordered}
webhooks:
- name: ordered.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {name: not-running, namespace: ordered}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ordered}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
`

const pod = `---
apiVersion: v1
kind: Pod
metadata: {name: manager, namespace: ordered}
spec: {priorityClassName: ordered, containers: [{name: manager, image: manager}]}
`

func (s server) takesTheOrderedStream(t *testing.T) {
	dir := tree{
		"a.yaml": deadWebhook + account("ordered") + pod,
		"b.yaml": "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: ordered}, value: 1}",
		"c.yaml": crd("ordered.example.com") + namespace("ordered"),
	}.write(t)
	got := s.Admin.Kubectl(t, s.run(t, dir, "--ordered", "."), "apply", "-f", "-")
	wantSuccess(t, got)
	if created := strings.Count(got.Stdout, " created\n"); created != 6 {
		t.Errorf("%d of 6 objects were created:\n%s", created, got.Stdout)
	}
}

func wantSuccess(t *testing.T, got testtool.Result) {
	t.Helper()
	if got.ExitCode != 0 {
		t.Fatalf("exit %d:\n%s", got.ExitCode, got.Output())
	}
}
