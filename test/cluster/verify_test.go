package cluster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const (
	lacksWidgets   = "error missing-finalizers-rule: lacks update on widgets/finalizers in example.com"
	lacksRevisions = "error missing-finalizers-rule: lacks update on controllerrevisions/finalizers in apps"
)

// expectFindings compares findings with lines of the form "severity code: part of the message".
func expectFindings(t *testing.T, findings []finding, want ...string) {
	t.Helper()
	for _, line := range want {
		head, part, _ := strings.Cut(line, ": ")
		if !slices.ContainsFunc(findings, func(f finding) bool { return f.Severity+" "+f.Code == head && strings.Contains(f.Message, part) }) {
			t.Errorf("no %q among %+v", line, findings)
		}
	}
	if len(findings) != len(want) {
		t.Errorf("got %+v, want %q", findings, want)
	}
}

func (o operator) expectNoAnswer(t *testing.T, cause string, args ...string) {
	t.Helper()
	if result := o.Try(t, testtool.Binary(t), append([]string{"verify"}, args...)...); result.ExitCode != 2 || !strings.Contains(result.Stderr, cause) {
		t.Errorf("exit %d, want 2 and %q:\n%s", result.ExitCode, cause, result.Output())
	}
}

// bindIn gives a subject rules in one namespace.
func bindIn(t *testing.T, cluster *testcluster.Cluster, namespace, name, subject, rules string) {
	t.Helper()
	cluster.Apply(t, fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %[2]s, namespace: %[1]s}, rules: [%[4]s]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[2]s, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[2]s}
subjects: [%[3]s]
`, namespace, name, subject, rules))
}

// kubeconfigFor writes a kubeconfig whose contexts lead to the test's own servers, the first being current.
func kubeconfigFor(t *testing.T, namespace string, servers ...*httptest.Server) string {
	t.Helper()
	config := clientcmdapi.NewConfig()
	for i, server := range servers {
		name := fmt.Sprint("server-", i)
		config.Clusters[name] = &clientcmdapi.Cluster{Server: server.URL}
		config.Contexts[name] = &clientcmdapi.Context{Cluster: name, Namespace: namespace}
	}
	config.CurrentContext = "server-0"
	file := filepath.Join(t.TempDir(), "kubeconfig")
	testtool.Must(t, clientcmd.WriteToFile(*config, file))
	return file
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// watchedProxy passes requests on as the administrator, and tells those that were no GET.
func watchedProxy(t *testing.T, cluster *testcluster.Cluster) (*httptest.Server, *sync.Map) {
	t.Helper()
	target, err := url.Parse(cluster.Admin.Config.Host)
	testtool.Must(t, err)
	proxy, sent := httputil.NewSingleHostReverseProxy(target), &sync.Map{}
	proxy.Transport, err = rest.TransportFor(cluster.Admin.Config)
	testtool.Must(t, err)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			sent.Store(r.Method+" "+r.URL.Path, true)
		}
		proxy.ServeHTTP(w, r)
	}), sent
}

func TestVerify(t *testing.T) {
	bare, source := testcluster.Start(t), copyOperator(t)
	source.Env = append(source.Env, "KUBECONFIG="+bare.Admin.Kubeconfig)
	own := source.rules(t)

	t.Run("before the install", func(t *testing.T) {
		expectFindings(t, source.findings(t, 1, "verify"), lacksWidgets, lacksRevisions,
			"warning account-not-found: system/operator", "error owner-not-served: Widget of example.com/v1")
	})
	t.Run("with another plural, scope and version", func(t *testing.T) {
		other := strings.Replace(crd("Widget", "widgetry", "Cluster"), "name: v1,", "name: v2,", 1)
		bare.Apply(t, other)
		expectFindings(t, source.findings(t, 1, "verify"), lacksRevisions, "warning account-not-found: ", "error owner-not-served: Widget",
			`warning plural-differs: as "widgetry"`, "error missing-finalizers-rule: widgetry/finalizers in example.com, across the cluster")
		testtool.Must(t, errorOf(bare.Admin.Kubectl(t, other, "delete", "-f", "-")))
	})

	cluster := install(t, bare)
	t.Run("fails until the fixed role is applied", func(t *testing.T) {
		source.Run(t, testtool.Binary(t))
		cluster.grant(t, own...)
		expectFindings(t, source.findings(t, 1, "verify"), lacksWidgets, lacksRevisions)
		cluster.grant(t, slices.Concat(own, forOwner("first"), finalizersOf("apps", "*"))...)
		expectFindings(t, source.findings(t, 1, "verify"), lacksWidgets)
		cluster.grant(t, source.rules(t)...)
		if printed := source.Run(t, testtool.Binary(t), "verify").Stdout; !strings.Contains(printed, "grants system/operator what the source needs: 2 rules") {
			t.Errorf("printed %s", printed)
		}
	})
	t.Run("sends only reviews, to the chosen context", func(t *testing.T) {
		proxy, sent := watchedProxy(t, bare)
		wrong := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the current context was asked") })
		expectFindings(t, source.findings(t, 0, "verify", "--kubeconfig", kubeconfigFor(t, "", wrong, proxy), "--context=server-1"))
		var writes []string
		sent.Range(func(request, _ any) bool { writes = append(writes, request.(string)); return true })
		if !slices.Equal(writes, []string{"POST /apis/authorization.k8s.io/v1/subjectaccessreviews"}) {
			t.Errorf("sent %q", writes)
		}
	})
	t.Run("asks about each version that a reference names", func(t *testing.T) {
		twice := copyOperator(t)
		twice.Env = source.Env
		twice.write(t, "zz.go", "package main\n\n// +ownerrbac:owner:group=example.com,version=v1,kind=Widget\nvar _ int\n\n"+
			"// +ownerrbac:owner:group=example.com,version=v2,kind=Widget\nvar _ int\n")
		twice.write(t, "config/crd.yaml", "")
		expectFindings(t, twice.findings(t, 1, "verify"), "error owner-not-served: Widget of example.com/v2")
	})
	t.Run("heeds a marker beside the account", func(t *testing.T) {
		marked := copyOperator(t)
		marked.Env = source.Env
		manifest := strings.ReplaceAll(read(t, marked.Dir, "config/operator.yaml"), "\nkind:",
			"\n# +ownerrbac:silence:code=account-not-found,reason=\"not installed here\"\nkind:")
		marked.write(t, "config/operator.yaml", manifest)
		if printed := marked.Try(t, testtool.Binary(t), "verify", "-n", "elsewhere").Stdout; strings.Contains(printed, "[account-not-found]") {
			t.Errorf("printed %s", printed)
		}
	})
	t.Run("in namespaces", func(t *testing.T) { testVerifyInNamespaces(t, cluster, source) })
	t.Run("when not allowed to ask", func(t *testing.T) {
		visitor := cluster.User(t, "visitor")
		source.expectNoAnswer(t, "you are not allowed to ask", "--kubeconfig", visitor.Kubeconfig)
		// Kubernetes' own admin role has this rule.
		bindIn(t, bare, "system", "asker", "{kind: User, name: visitor}", "{apiGroups: [authorization.k8s.io], resources: [localsubjectaccessreviews], verbs: [create]}")
		visitor.WaitForAccess(t, authorizationv1.ResourceAttributes{Namespace: "system", Group: "authorization.k8s.io", Resource: "localsubjectaccessreviews", Verb: "create"}, true)
		cluster.grant(t, source.rules(t)...)
		expectFindings(t, source.findings(t, 0, "verify", "--kubeconfig", visitor.Kubeconfig))
	})
}

func testVerifyInNamespaces(t *testing.T, cluster installation, source operator) {
	const finalizers = "{apiGroups: ['*'], resources: ['*/finalizers'], verbs: [update]}"
	cluster.Apply(t, "apiVersion: v1\nkind: Namespace\nmetadata: {name: team}\n---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: renamed, namespace: team}\n")
	bindIn(t, cluster.Cluster, "team", "finalizers", "{kind: Group, name: 'system:serviceaccounts:team'}", finalizers)
	bindIn(t, cluster.Cluster, "system", "finalizers", "{kind: ServiceAccount, name: operator}", finalizers)
	cluster.grant(t, rule(ownGroup, "widgets", "watch"))
	cluster.account.WaitForAccess(t, authorizationv1.ResourceAttributes{Namespace: "system", Resource: "pods", Subresource: "finalizers", Verb: "update"}, true)

	expectFindings(t, source.findings(t, 0, "verify"), "warning missing-finalizers-rule: may watch every Widget")
	expectFindings(t, source.findings(t, 0, "verify", "--watch-namespace=system"))
	expectFindings(t, source.findings(t, 1, "verify", "--watch-namespace=system,team"), lacksWidgets+", in the namespace team", lacksRevisions)
	expectFindings(t, source.findings(t, 0, "verify", "-n", "team"), "warning account-not-found: team/operator")
	expectFindings(t, source.findings(t, 0, "verify", "-n", "team", "--service-account=renamed"))
	proxy, _ := watchedProxy(t, cluster.Cluster)
	expectFindings(t, source.findings(t, 0, "verify", "--kubeconfig", kubeconfigFor(t, "team", proxy), "--service-account=renamed"))
}

func TestVerifyWithoutAnAnswer(t *testing.T) {
	source := copyOperator(t)
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	source.expectNoAnswer(t, "no answer from the cluster at "+silent.URL+" within 200ms", "--kubeconfig", kubeconfigFor(t, "", silent), "--timeout=200ms")

	strict := kubeconfigFor(t, "", serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	source.expectNoAnswer(t, "does not accept the kubeconfig's credentials", "--kubeconfig", strict)
	source.expectNoAnswer(t, `context "other" does not exist`, "--kubeconfig", strict, "--context=other")
	source.expectNoAnswer(t, "--service-account takes a name", "--kubeconfig", strict, "--service-account=system:operator")
	source.expectNoAnswer(t, "kubeconfig: stat missing: no such file", "--kubeconfig=missing")

	source.write(t, "config/operator.yaml", "")
	source.write(t, "config/role.yaml", "")
	source.expectNoAnswer(t, "give --service-account and --namespace", "--kubeconfig", strict)
}

func TestVerifyOfTheWholeRole(t *testing.T) {
	cluster, source := install(t, testcluster.Start(t)), copyOperator(t)
	source.Env = append(source.Env, "KUBECONFIG="+cluster.Admin.Kubeconfig)
	source.Run(t, testtool.Binary(t), "--all")
	whole := source.rules(t)
	cluster.grant(t, whole...)
	expectFindings(t, source.findings(t, 0, "verify", "--all"))

	cluster.grant(t, slices.DeleteFunc(whole, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "configmaps") })...)
	expectFindings(t, source.findings(t, 1, "verify", "--all"), "error missing-permission: create on configmaps", "error missing-permission: create on secrets")
}
