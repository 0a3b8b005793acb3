// Package preflight_test holds each prediction of `ownerrbac preflight` against a real API server.
package preflight_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/discovery"

	"github.com/ownerrbac/ownerrbac/internal/app/cli"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// server is the cluster that all tests share.
type server struct {
	*testcluster.Cluster
	discovery *discovery.DiscoveryClient
	version   string
}

func TestOnARealServer(t *testing.T) {
	s := server{Cluster: testcluster.Start(t)}
	s.discovery = discovery.NewDiscoveryClientForConfigOrDie(s.Admin.Config)
	version, err := s.discovery.ServerVersion()
	testtool.Must(t, err)
	s.version = version.Major + "." + version.Minor

	t.Run("built-in kinds", s.servesWhatWeSay)
	t.Run("manifests", s.refusesManifests)
	t.Run("ordered", s.takesTheOrderedStream)
	t.Run("source", s.stopsOperators)
}

type finding struct{ Code, Severity, ClusterError string }

func (s server) run(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	args = append([]string{"-C", dir, "preflight", "--kube-version", s.version}, args...)
	if status := cli.Run(t.Context(), args, nil, &stdout, &stderr); status > 1 {
		t.Fatalf("preflight exited %d: %s", status, &stderr)
	}
	return stdout.String()
}

func (s server) findings(t *testing.T, dir string, paths ...string) []finding {
	t.Helper()
	var report struct{ Findings []finding }
	testtool.Must(t, json.Unmarshal([]byte(s.run(t, dir, append(paths, "--format", "json")...)), &report))
	return report.Findings
}

// prediction returns the cluster's error, as the one finding gives it.
func (s server) prediction(t *testing.T, code, dir string, paths ...string) string {
	t.Helper()
	found := s.findings(t, dir, paths...)
	if len(found) != 1 || found[0].Code != code || found[0].ClusterError == "" {
		t.Fatalf("want one %s finding with the cluster's error, got %+v", code, found)
	}
	return found[0].ClusterError
}

func (s server) wantClean(t *testing.T, dir string, paths ...string) {
	t.Helper()
	if found := s.findings(t, dir, paths...); len(found) > 0 {
		t.Fatalf("want no finding, got %+v", found)
	}
}

// tree holds files by their path.
type tree map[string]string

func (files tree) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		testtool.Must(t, os.MkdirAll(filepath.Dir(path), 0o750))
		testtool.Must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}
