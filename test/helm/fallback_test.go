package helm_test

import (
	"path/filepath"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

var siteKind = schema.GroupVersionKind{Group: "web.com", Version: "v1", Kind: "Site"}

// fallback is a scaffold made with no cluster at hand, for which operator-sdk writes a stock role.
type fallback struct{ quickstart }

func newFallback(t *testing.T, cluster *testcluster.Cluster) fallback {
	t.Helper()
	f := fallback{quickstart{testtool.Shell{Dir: t.TempDir(), Env: []string{"KUBECONFIG=" + filepath.Join(t.TempDir(), "none")}}, cluster}}
	f.Run(t, testtool.Path(t, "operator-sdk"), "init", "--plugins=helm", "--project-name=site", "--domain=com", "--group=web", "--version=v1", "--kind=Site")
	f.deploy(t)
	return f
}

// test shows that check is right to fail this fresh scaffold.
func (f fallback) test(t *testing.T) {
	account := f.cluster.ServiceAccount(t, "site-system", "site-controller-manager")
	f.cluster.Apply(t, read(t, f.Dir, "config/samples/web_v1_site.yaml"))
	stop := startOperator(t, f.Dir, account.Kubeconfig)
	waitFor(t, f.cluster, "site/site-sample", "{.status.conditions[*].message}", `cannot get resource "serviceaccounts"`)
	stop()
	expectCheck(t, f.Shell, 1, `cannot get resource "serviceaccounts"`, "1 error")

	f.Run(t, testtool.Binary(t), "--chart-kinds")
	expectCheck(t, f.Shell, 0)
	f.deploy(t)
	account.WaitForAccess(t, authorizationv1.ResourceAttributes{Verb: "get", Resource: "serviceaccounts"}, true)
	startOperator(t, f.Dir, account.Kubeconfig)
	waitFor(t, f.cluster, "site/site-sample", `{.status.conditions[?(@.type=="Deployed")].status}`, "True")
}
