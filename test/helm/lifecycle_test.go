package helm_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

var appKind = schema.GroupVersionKind{Group: "lifecycle.example.com", Version: "v1", Kind: "App"}

// lifecycle is an operator whose role allows nothing that its chart needs.
type lifecycle struct {
	testtool.Shell
	cluster *testcluster.Cluster
}

func newLifecycle(t *testing.T, cluster *testcluster.Cluster) lifecycle {
	t.Helper()
	l := lifecycle{testtool.Shell{Dir: t.TempDir()}, cluster}
	files, err := txtar.FS(txtar.Parse([]byte(read(t, testtool.Fixture("cluster/lifecycle.txtar")))))
	if err == nil {
		err = os.CopyFS(l.Dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	cluster.Apply(t, read(t, l.Dir, "deploy/crd.yaml"))
	return l
}

// granted lists the role's permissions as "resource verb".
func (l lifecycle) granted(t *testing.T) []string {
	t.Helper()
	var role rbacv1.ClusterRole
	if err := yaml.Unmarshal([]byte(read(t, l.Dir, "deploy/role.yaml")), &role); err != nil {
		t.Fatal(err)
	}
	return accesses(role.Rules)
}

func accesses(rules []rbacv1.PolicyRule) (granted []string) {
	for _, rule := range rules {
		for _, resource := range rule.Resources {
			for _, verb := range rule.Verbs {
				granted = append(granted, resource+" "+verb)
			}
		}
	}
	return granted
}

// test shows that what ownerrbac adds is enough for a release's whole life, and
// that the operator uses every verb of it.
func (l lifecycle) test(t *testing.T) {
	expectCheck(t, l.Shell, 1, "networkpolicies", "isolated=true")
	before := l.granted(t)
	l.Run(t, testtool.Binary(t), "--chart-kinds")
	expectCheck(t, l.Shell, 0)
	added := slices.DeleteFunc(l.granted(t), func(access string) bool { return slices.Contains(before, access) })

	l.cluster.Apply(t, read(t, l.Dir, "deploy/role.yaml"))
	l.cluster.Apply(t, read(t, l.Dir, "deploy/operator.yaml"))
	account := l.cluster.ServiceAccount(t, "default", "app-operator")
	account.WaitForAccess(t, authorizationv1.ResourceAttributes{Verb: "list", Resource: "secrets"}, true)
	recorder := newRecorder(t, account)
	startOperator(t, l.Dir, recorder.kubeconfig)
	l.install(t)
	l.upgradeAndRollBack(t)
	kubectl(t, l.cluster, "delete", "app/demo", "--timeout=60s")
	if left := kubectl(t, l.cluster, "get", "configmaps,networkpolicies,serviceaccounts", "--selector=edition", "--output=name"); left != "serviceaccount/kept\n" {
		t.Errorf("after the uninstall: %q", left)
	}

	used, refused := recorder.requests()
	if len(refused) > 0 {
		t.Errorf("the operator was refused %q", refused)
	}
	// Admission asks for the finalizers rules. No request names them.
	unused := slices.DeleteFunc(added, func(access string) bool { return slices.Contains(used, access) })
	slices.Sort(unused)
	if want := []string{"apps/finalizers update", "deployments/finalizers update"}; !slices.Equal(unused, want) {
		t.Errorf("added but never requested: %q, want %q", unused, want)
	}

	var whole []rbacv1.PolicyRule
	testtool.Must(t, yaml.Unmarshal([]byte(l.Run(t, testtool.Binary(t), "rules", "--all").Stdout), &whole))
	if missed := slices.DeleteFunc(used, func(access string) bool { return slices.Contains(accesses(whole), access) }); len(missed) > 0 {
		t.Errorf("rules --all lacks %q", missed)
	}
}

func (l lifecycle) setEdition(t *testing.T, edition string) {
	t.Helper()
	kubectl(t, l.cluster, "patch", "app/demo", "--type=merge", fmt.Sprintf(`--patch={"spec": {"edition": %q}}`, edition))
}

func (l lifecycle) install(t *testing.T) {
	t.Helper()
	l.cluster.Apply(t, "{apiVersion: lifecycle.example.com/v1, kind: App, metadata: {name: demo}, spec: {isolated: true}}")
	// No kubelet runs the hook.
	waitFor(t, l.cluster, "pod/hook", "{.metadata.name}", "hook")
	kubectl(t, l.cluster, "patch", "pod/hook", "--subresource=status", `--patch={"status": {"phase": "Succeeded"}}`)
	waitFor(t, l.cluster, "app/demo", `{.status.conditions[?(@.type=="Deployed")].status}`, "True")

	const blocking = "{.metadata.ownerReferences[?(@.blockOwnerDeletion==true)].kind}"
	owners := kubectl(t, l.cluster, "get", "configmap/replaced", "serviceaccount/kept", "--output=jsonpath={range .items[*]}"+blocking+" {end}")
	if got := strings.Fields(owners); !slices.Equal(got, []string{"App", "Deployment"}) {
		t.Errorf("the owners of the replaced and the kept object are %q", got)
	}
}

func (l lifecycle) upgradeAndRollBack(t *testing.T) {
	t.Helper()
	l.setEdition(t, "second")
	waitFor(t, l.cluster, "app/demo", "{.status.deployedRelease.manifest}", "edition: second")
	l.setEdition(t, "not a valid label")
	waitFor(t, l.cluster, "app/demo", `{.status.conditions[?(@.type=="ReleaseFailed")].reason}`, "UpgradeError")
	l.setEdition(t, "third")
	waitFor(t, l.cluster, "app/demo", "{.status.deployedRelease.manifest}", "edition: third")
}
