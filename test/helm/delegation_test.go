package helm_test

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

var agentKind = schema.GroupVersionKind{Group: "delegation.example.com", Version: "v1", Kind: "Agent"}

// delegation is an operator whose chart writes and binds a role, and calls lookup.
type delegation struct {
	testtool.Shell
	cluster *testcluster.Cluster
}

func newDelegation(t *testing.T, cluster *testcluster.Cluster) delegation {
	t.Helper()
	d := delegation{testtool.Shell{Dir: t.TempDir()}, cluster}
	files, err := txtar.FS(txtar.Parse([]byte(read(t, testtool.Fixture("cluster/chart-delegation.txtar")))))
	testtool.Must(t, err)
	testtool.Must(t, os.CopyFS(d.Dir, files))
	cluster.Apply(t, read(t, d.Dir, "crd.yaml"))
	return d
}

// test shows that the inferred rules suffice, without escalate or bind, for the default values and for others.
func (d delegation) test(t *testing.T) {
	rules := d.Run(t, testtool.Binary(t), "rules", "--all").Stdout
	if strings.Contains(rules, "- escalate") || strings.Contains(rules, "- bind") {
		t.Fatalf("the rules contain escalate or bind:\n%s", rules)
	}
	d.cluster.Apply(t, "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: agent-operator}\nrules:\n"+rules)
	kubectl(t, d.cluster, "create", "clusterrolebinding", "agent-operator",
		"--clusterrole=agent-operator", "--serviceaccount=default:agent-operator")
	account := d.cluster.ServiceAccount(t, "default", "agent-operator")
	account.WaitForAccess(t, authorizationv1.ResourceAttributes{Verb: "list", Resource: "secrets"}, true)
	recorder := newRecorder(t, account)
	startOperator(t, d.Dir, recorder.kubeconfig)

	d.cluster.Apply(t, "{apiVersion: delegation.example.com/v1, kind: Agent, metadata: {name: worker}, spec: {}}")
	waitFor(t, d.cluster, "agent/worker", `{.status.conditions[?(@.type=="Deployed")].status}`, "True")
	waitFor(t, d.cluster, "configmap/agent", "{.data.keys}", "empty=true second=false")
	kubectl(t, d.cluster, "patch", "agent/worker", "--type=merge", `--patch={"spec": {"restart": true, "nodeName": "first"}}`)
	waitFor(t, d.cluster, "role/worker", "{.rules[*].resources}", "pods")
	if _, refused := recorder.requests(); len(refused) > 0 {
		t.Errorf("the operator was refused %q", refused)
	}
}
