// Package testcluster starts a real kube-apiserver and etcd on the loopback
// address, with RBAC and OwnerReferencesPermissionEnforcement on, as OpenShift has them.
package testcluster

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// patience bounds every wait. It is long because tests share a few cores with compilers.
const patience = 3 * time.Minute

// Cluster is a running control plane. It runs no controllers and no pods.
type Cluster struct {
	Admin       Identity
	environment *envtest.Environment
	auditLog    string
}

// Identity is a way into the cluster as one user.
type Identity struct {
	Config *rest.Config
	// Client knows the built-in types, and takes unstructured objects of any kind.
	Client client.Client
	// Kubeconfig is the path of a file with the same credentials.
	Kubeconfig string
}

// Start starts a cluster that stops when the test ends. That takes seconds:
// share one among subtests.
func Start(t testing.TB) *Cluster {
	t.Helper()
	return start(t, func(*envtest.APIServer) {})
}

func start(t testing.TB, configure func(*envtest.APIServer)) *Cluster {
	t.Helper()
	log.SetLogger(logr.Discard())
	server := &envtest.APIServer{Path: testtool.Path(t, "kube-apiserver")}
	server.Configure().
		Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none")
	configure(server)
	cluster := &Cluster{environment: &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: server, Etcd: &envtest.Etcd{Path: testtool.Path(t, "etcd")}},
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
	}}
	_, err := cluster.environment.Start()
	t.Cleanup(func() {
		if err := cluster.environment.Stop(); err != nil {
			t.Errorf("stopping the cluster: %v", err)
		}
	})
	must(t, err)
	cluster.Admin = cluster.User(t, "admin", "system:masters")
	return cluster
}

// ServiceAccount returns the identity of a service account, which need not exist.
func (c *Cluster) ServiceAccount(t testing.TB, namespace, name string) Identity {
	t.Helper()
	return c.User(t, "system:serviceaccount:"+namespace+":"+name, "system:serviceaccounts", "system:serviceaccounts:"+namespace)
}

// User returns the identity of a user in the given groups.
func (c *Cluster) User(t testing.TB, name string, groups ...string) Identity {
	t.Helper()
	user, err := c.environment.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1})
	must(t, err)
	kubeconfig, err := user.KubeConfig()
	must(t, err)
	identity := Identity{Config: user.Config(), Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	must(t, os.WriteFile(identity.Kubeconfig, kubeconfig, 0o600))
	identity.Client, err = client.New(identity.Config, client.Options{})
	must(t, err)
	return identity
}

// Kubectl runs the real kubectl as this user, with an empty discovery cache.
func (i Identity) Kubectl(t testing.TB, stdin string, args ...string) testtool.Result {
	t.Helper()
	shell := testtool.Shell{Stdin: stdin, Env: []string{"KUBECONFIG=" + i.Kubeconfig, "KUBECACHEDIR=" + t.TempDir()}}
	return shell.Try(t, testtool.Path(t, "kubectl"), args...)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
