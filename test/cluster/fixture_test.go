package cluster

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const (
	deleteRefusal  = "cannot set an ownerRef on a resource you can't delete"
	mappingRefusal = "cannot find RESTMapping"
)

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	testtool.Must(t, err)
	return string(data)
}

// operator is a copy of the fixture in testdata.
type operator struct{ testtool.Shell }

// copyOperator gives the copy this module's requirements, which are downloaded and compiled already.
func copyOperator(t *testing.T) operator {
	t.Helper()
	o := operator{testtool.Shell{Dir: t.TempDir(), Env: []string{"GOWORK=off"}}}
	testtool.Must(t, os.CopyFS(o.Dir, os.DirFS(testtool.Fixture("cluster/operator"))))
	testtool.WriteModule(t, o.Dir, "module example.com/operator\n")
	return o
}

// withFaults adds the reconcilers that no finalizers rule repairs.
func (o operator) withFaults(t *testing.T) operator {
	t.Helper()
	testtool.Must(t, os.CopyFS(o.Dir, os.DirFS(testtool.Fixture("cluster/faults"))))
	return o
}

func (o operator) write(t *testing.T, name, content string) {
	t.Helper()
	testtool.Must(t, os.WriteFile(filepath.Join(o.Dir, name), []byte(content), 0o600))
}

func (o operator) rules(t *testing.T) []rbacv1.PolicyRule {
	t.Helper()
	var role rbacv1.ClusterRole
	testtool.Must(t, yaml.UnmarshalStrict([]byte(read(t, o.Dir, "config/role.yaml")), &role))
	return role.Rules
}

// finding is the part of the JSON report that the tests read.
type finding struct {
	Code, Severity, Message, ClusterError string
}

// findings runs ownerrbac, which must exit with the given code.
func (o operator) findings(t *testing.T, exitCode int, args ...string) []finding {
	t.Helper()
	result := o.Try(t, testtool.Binary(t), append(args, "--format=json")...)
	var report struct{ Findings []finding }
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.ExitCode != exitCode {
		t.Fatalf("ownerrbac %s: exit %d, want %d\n%s", args, result.ExitCode, exitCode, result.Output())
	}
	return report.Findings
}

// installation is the fixture's manifests in a cluster.
type installation struct {
	*testcluster.Cluster
	account testcluster.Identity
}

func install(t *testing.T, cluster *testcluster.Cluster) installation {
	t.Helper()
	for _, name := range []string{"crd", "role", "operator"} {
		cluster.Apply(t, read(t, testtool.Fixture("cluster/operator/config"), name+".yaml"))
	}
	return installation{cluster, cluster.ServiceAccount(t, "system", "operator")}
}

// grant makes the rules the operator's only ones, and waits until the authorizer knows.
func (i installation) grant(t *testing.T, rules ...rbacv1.PolicyRule) {
	t.Helper()
	role := &rbacv1.ClusterRole{Rules: rules}
	role.Name = "operator"
	testtool.Must(t, i.Admin.Client.Update(t.Context(), role))
	// A rule that no earlier version had shows that this one has arrived.
	sign := authorizationv1.ResourceAttributes{Group: "test", Resource: "version-" + role.ResourceVersion, Verb: "get"}
	role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{sign.Group}, Resources: []string{sign.Resource}, Verbs: []string{sign.Verb}})
	testtool.Must(t, i.Admin.Client.Update(t.Context(), role))
	i.account.WaitForAccess(t, sign, true)
}

// expectAnswer holds an outcome against the words of a refusal, or against none for "".
func expectAnswer(t *testing.T, err error, refusal string) {
	t.Helper()
	if (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
		t.Errorf("the server's refusal is %v, want %q", err, refusal)
	}
}

func errorOf(result testtool.Result) error {
	if result.ExitCode == 0 {
		return nil
	}
	return errors.New(result.Output())
}
