// Package helm_test runs the real helm-operator against a real API server, under
// the roles that ownerrbac leaves.
package helm_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// TestHelmOperator shares one cluster, and installs the CRDs of all operators
// before admission first looks for owners.
func TestHelmOperator(t *testing.T) {
	cluster := testcluster.Start(t)
	quickstart, lifecycle, fallback := newQuickstart(t, cluster), newLifecycle(t, cluster), newFallback(t, cluster)
	delegation := newDelegation(t, cluster)
	cluster.WaitForOwner(t, agentKind)
	cluster.WaitForOwner(t, nginxKind)
	cluster.WaitForOwner(t, appKind)
	cluster.WaitForOwner(t, siteKind)
	t.Run("quickstart", quickstart.test)
	t.Run("lifecycle", lifecycle.test)
	t.Run("fallback", fallback.test)
	t.Run("delegation", delegation.test)
}

// startOperator runs helm-operator in a project, with no port of its own open.
// It is stopped at the end of the test at the latest.
func startOperator(t *testing.T, dir, kubeconfig string) (stop func()) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "operator.log"))
	if err != nil {
		t.Fatal(err)
	}
	operator := exec.Command(testtool.Path(t, "helm-operator"), "run", "--metrics-bind-address=0", "--health-probe-bind-address=0")
	operator.Dir, operator.Stdout, operator.Stderr = dir, log, log
	operator.Env = append(operator.Environ(), "KUBECONFIG="+kubeconfig, "HOME="+t.TempDir(), "WATCH_NAMESPACE=")
	if err := operator.Start(); err != nil {
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		_ = operator.Process.Kill()
		_ = operator.Wait()
		log.Close()
	})
	t.Cleanup(func() {
		if stop(); t.Failed() {
			t.Logf("helm-operator's log:\n%s", read(t, log.Name()))
		}
	})
	return stop
}

// waitFor waits until a field of an object, named as for kubectl, holds the wanted text.
func waitFor(t *testing.T, cluster *testcluster.Cluster, object, jsonPath, want string) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		got := cluster.Admin.Kubectl(t, "", "get", object, "--output=jsonpath="+jsonPath)
		if !strings.Contains(got.Stdout, want) {
			return fmt.Errorf("%s of %s is %q, want %q", jsonPath, object, got.Output(), want)
		}
		return nil
	})
}

func kubectl(t *testing.T, cluster *testcluster.Cluster, args ...string) string {
	t.Helper()
	result := cluster.Admin.Kubectl(t, "", args...)
	if result.ExitCode != 0 {
		t.Fatalf("kubectl %s: %s", args, result.Output())
	}
	return result.Stdout
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func expectCheck(t *testing.T, shell testtool.Shell, exitCode int, wanted ...string) {
	t.Helper()
	result := shell.Try(t, testtool.Binary(t), "check")
	for _, want := range wanted {
		if !strings.Contains(result.Output(), want) {
			t.Errorf("check does not say %q:\n%s", want, result.Output())
		}
	}
	if result.ExitCode != exitCode {
		t.Errorf("check exits with %d, want %d:\n%s", result.ExitCode, exitCode, result.Output())
	}
}
