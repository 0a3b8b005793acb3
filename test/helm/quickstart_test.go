package helm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const (
	roleFile       = "config/rbac/role.yaml"
	scaffoldMarker = "# +kubebuilder:scaffold:rules"
)

var nginxKind = schema.GroupVersionKind{Group: "example.com", Version: "v1alpha1", Kind: "Nginx"}

// quickstart is the project of operator-sdk's Helm quickstart.
type quickstart struct {
	testtool.Shell
	cluster *testcluster.Cluster
}

// newQuickstart scaffolds it, and takes out the rule that operator-sdk 1.0 did not write.
func newQuickstart(t *testing.T, cluster *testcluster.Cluster) quickstart {
	t.Helper()
	q := quickstart{testtool.Shell{Dir: t.TempDir(), Env: []string{"KUBECONFIG=" + cluster.Admin.Kubeconfig}}, cluster}
	q.Run(t, testtool.Path(t, "operator-sdk"), "init", "--plugins=helm", "--project-name=nginx-operator",
		"--domain=com", "--group=example", "--version=v1alpha1", "--kind=Nginx")
	expectCheck(t, q.Shell, 0, "ingress.enabled=true", "autoscaling.enabled=true", "2 warnings")

	old := strings.Replace(read(t, q.Dir, roleFile), "  - nginxes/finalizers\n", "", 1)
	if err := os.WriteFile(filepath.Join(q.Dir, roleFile), []byte(old), 0o644); err != nil {
		t.Fatal(err)
	}
	q.deploy(t)
	return q
}

func (q quickstart) deploy(t *testing.T) {
	t.Helper()
	q.cluster.Apply(t, q.Run(t, testtool.Path(t, "kustomize"), "build", "config/default").Stdout)
}

func (q quickstart) test(t *testing.T) {
	account := q.cluster.ServiceAccount(t, "nginx-operator-system", "nginx-operator-controller-manager")
	q.cluster.Apply(t, read(t, q.Dir, "config/samples/example_v1alpha1_nginx.yaml"))
	stop := startOperator(t, q.Dir, account.Kubeconfig)
	waitFor(t, q.cluster, "nginx/nginx-sample", `{.status.conditions[?(@.type=="ReleaseFailed")].message}`, testcluster.FinalizersRefusal)
	stop()
	expectCheck(t, q.Shell, 1, "watches.yaml:4", "nginxes/finalizers")

	before := read(t, q.Dir, roleFile)
	q.Run(t, testtool.Binary(t))
	// The keys' order and the quotes are those of the rule above it.
	const rule = `- verbs:
  - "update"
  apiGroups:
  - "example.com"
  resources:
  - "nginxes/finalizers"
`
	fixed := read(t, q.Dir, roleFile)
	if above, _, _ := strings.Cut(fixed, scaffoldMarker); !strings.Contains(above, rule) || strings.Replace(fixed, rule, "", 1) != before {
		t.Fatalf("want the one rule before the marker, and all else as it was:\n%s", fixed)
	}
	expectCheck(t, q.Shell, 0)

	q.deploy(t)
	account.WaitForAccess(t, authorizationv1.ResourceAttributes{Verb: "update", Group: "example.com", Resource: "nginxes", Subresource: "finalizers"}, true)
	startOperator(t, q.Dir, account.Kubeconfig)
	waitFor(t, q.cluster, "nginx/nginx-sample", `{.status.conditions[?(@.type=="Deployed")].status}`, "True")
	waitFor(t, q.cluster, "deployment/nginx-sample", "{.metadata.ownerReferences[0].blockOwnerDeletion}", "true")

	q.Run(t, testtool.Path(t, "operator-sdk"), "create", "api", "--group=example", "--version=v1alpha1", "--kind=Redis")
	if extended := read(t, q.Dir, roleFile); !strings.Contains(extended, rule) || !strings.Contains(extended, "  - redis/status\n") {
		t.Errorf("want our rule and those of the new API:\n%s", extended)
	}
	expectCheck(t, q.Shell, 0)
}
