package cluster

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// TestTheWholeRole lets the server judge what rules --all prints for an operator that makes every kind of call.
func TestTheWholeRole(t *testing.T) {
	source := testtool.Shell{Dir: t.TempDir(), Env: []string{"GOWORK=off"}}
	testtool.Must(t, os.CopyFS(source.Dir, os.DirFS(testtool.Fixture("cluster/whole"))))
	testtool.WriteModule(t, source.Dir, "module example.com/whole\n")
	program := filepath.Join(t.TempDir(), "operator")
	source.Run(t, "go", "build", "-mod=mod", "-o", program, ".")
	printed := source.Run(t, testtool.Binary(t), "rules", "--all")
	if !strings.Contains(printed.Stderr, " 0 unresolved") {
		t.Errorf("not every call is resolved:\n%s", printed.Stderr)
	}
	var inferred []rbacv1.PolicyRule
	testtool.Must(t, yaml.UnmarshalStrict([]byte(printed.Stdout), &inferred))

	cluster := install(t, testcluster.StartAudited(t))
	cluster.Apply(t, read(t, source.Dir, "cluster.yaml"))
	remote := &corev1.Secret{Data: map[string][]byte{"kubeconfig": []byte(read(t, cluster.Admin.Kubeconfig))}}
	remote.Namespace, remote.Name = "default", "remote"
	testtool.Must(t, cluster.Admin.Client.Create(t.Context(), remote))
	runs := 0
	run := func(mode string, rules []rbacv1.PolicyRule) error {
		runs++
		cluster.grant(t, rules...)
		// Informers would otherwise ask a server that can stream for no list at all, and others cannot.
		shell := testtool.Shell{Env: []string{"KUBECONFIG=" + cluster.account.Kubeconfig, "KUBE_FEATURE_WatchListClient=false"}}
		return errorOf(shell.Try(t, program, mode, "run-"+strconv.Itoa(runs)))
	}

	expectAnswer(t, run("manager", inferred), "")
	expectAnswer(t, run("clients", inferred), "")
	requests := cluster.Requests(t, "system:serviceaccount:system:operator")
	for permission, allowed := range requests {
		if !allowed {
			t.Errorf("the operator was refused %+v", permission)
		}
	}
	single := singleRules(inferred)
	for permission := range single {
		if requests[permission] {
			continue
		}
		rest := maps.Clone(single)
		delete(rest, permission)
		if err := run("clients", slices.Concat(slices.Collect(maps.Values(rest))...)); err == nil || !strings.Contains(err.Error(), "forbidden") {
			t.Errorf("%+v is not in the audit log, and without it the operator ends with %v", permission, err)
		}
	}
}

func singleRules(rules []rbacv1.PolicyRule) map[testcluster.Permission][]rbacv1.PolicyRule {
	single := map[testcluster.Permission][]rbacv1.PolicyRule{}
	for _, rule := range rules {
		for _, verb := range rule.Verbs {
			one, permission := rule, testcluster.Permission{Verb: verb, Group: rule.APIGroups[0], Resource: rule.Resources[0]}
			one.Verbs = []string{verb}
			single[permission] = append(single[permission], one)
		}
	}
	return single
}
