// Package roles_test follows one operator whose role ships three times, with the real tools and a real API server.
package roles_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const namespace = "backup-system"

var added = []rbacv1.PolicyRule{
	{APIGroups: []string{"backup.example.com"}, Resources: []string{"backuppolicies/finalizers"}, Verbs: []string{"update"}},
	{APIGroups: []string{"batch"}, Resources: []string{"cronjobs/finalizers"}, Verbs: []string{"update"}},
}

func checkout(t *testing.T) testtool.Shell {
	t.Helper()
	archive, err := txtar.ParseFile(testtool.Fixture("cluster/roles.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	extra, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := errors.Join(os.CopyFS(dir, os.DirFS(filepath.Join(testtool.Root(), "examples", "backup-operator"))), os.CopyFS(dir, extra)); err != nil {
		t.Fatal(err)
	}
	return testtool.Shell{Dir: dir}
}

// render returns the manifests of each way to install, by the name of its service account.
func render(t *testing.T, shell testtool.Shell) map[string]string {
	t.Helper()
	return map[string]string{
		"backup-operator": shell.Run(t, testtool.Path(t, "kustomize"), "build", "config").Stdout,
		"charted":         shell.Run(t, testtool.Path(t, "helm"), "template", "charted", "chart", "--namespace", namespace).Stdout,
		"bundled":         asOLMWould(t, shell),
	}
}

// asOLMWould makes a role and its binding of the CSV's cluster permissions.
func asOLMWould(t *testing.T, shell testtool.Shell) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(shell.Dir, "bundle/manifests/backup-operator.clusterserviceversion.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var rules []rbacv1.PolicyRule
	csv := parse(t, string(data))[0]
	if err := csv.DecodeNode(yamldoc.Lookup(csv.Node, "spec", "install", "spec", "clusterPermissions", "0", "rules"), &rules); err != nil {
		t.Fatal(err)
	}
	text, err := yaml.Marshal(rules)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`apiVersion: v1
kind: ServiceAccount
metadata: {name: bundled, namespace: %[1]s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: bundled}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bundled}
subjects: [{kind: ServiceAccount, name: bundled, namespace: %[1]s}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: bundled}
rules:
%[2]s`, namespace, text)
}

func parse(t *testing.T, manifests string) []yamldoc.Document {
	t.Helper()
	documents, err := yamldoc.Parse("manifests", []byte(manifests))
	if err != nil {
		t.Fatal(err)
	}
	return documents
}

// split separates the added rules from all else in some manifests.
func split(t *testing.T, manifests string) (found []rbacv1.PolicyRule, rest []runtime.Object) {
	t.Helper()
	for _, document := range parse(t, manifests) {
		role, object := &rbacv1.ClusterRole{}, runtime.Object(&unstructured.Unstructured{})
		if document.Kind == "ClusterRole" {
			object = role
		}
		if err := document.Decode(object); err != nil {
			t.Fatal(err)
		}
		role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
			isNew := strings.HasSuffix(rule.Resources[0], "/finalizers")
			if isNew {
				found = append(found, rule)
			}
			return isNew
		})
		rest = append(rest, object)
	}
	return found, rest
}

func TestOneRunFixesEveryHome(t *testing.T) {
	t.Parallel()
	shell, ownerrbac, cluster := checkout(t), testtool.Binary(t), testcluster.Start(t)
	verify := func(account string, want int) {
		t.Helper()
		args := []string{"verify", "--kubeconfig", cluster.Admin.Kubeconfig}
		if account != "backup-operator" {
			args = append(args, "--namespace", namespace, "--service-account", account)
		}
		if result := shell.Try(t, ownerrbac, args...); result.ExitCode != want || want == 1 && !strings.Contains(result.Output(), "cronjobs/finalizers") {
			t.Errorf("verify for %s exits %d, want %d:\n%s", account, result.ExitCode, want, result.Output())
		}
	}
	// The kustomization comes first, as it has the namespace and the CRD.
	accounts := []string{"backup-operator", "charted", "bundled"}

	before := render(t, shell)
	for _, account := range accounts {
		cluster.Apply(t, before[account])
		cluster.WaitForOwner(t, schema.GroupVersionKind{Group: "backup.example.com", Version: "v1", Kind: "BackupPolicy"})
		verify(account, 1)
	}

	shell.Run(t, ownerrbac)
	shell.Run(t, ownerrbac, "check")

	after := render(t, shell)
	for _, account := range accounts {
		_, old := split(t, before[account])
		if found, rest := split(t, after[account]); !reflect.DeepEqual(found, added) || !reflect.DeepEqual(rest, old) {
			t.Errorf("the manifests for %s differ by more or less than the rules:\n%s", account, after[account])
		}
		cluster.Apply(t, after[account])
		request := authorizationv1.ResourceAttributes{Verb: "update", Group: "batch", Resource: "cronjobs", Subresource: "finalizers"}
		cluster.ServiceAccount(t, namespace, account).WaitForAccess(t, request, true)
		verify(account, 0)
	}
}
