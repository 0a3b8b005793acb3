package testcluster

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, userGroups: ["system:serviceaccounts"]}]
`

// StartAudited starts a cluster that logs the requests of service accounts.
func StartAudited(t testing.TB) *Cluster {
	t.Helper()
	policy, log := filepath.Join(t.TempDir(), "policy.yaml"), filepath.Join(t.TempDir(), "audit.log")
	must(t, os.WriteFile(policy, []byte(auditPolicy), 0o600))
	cluster := start(t, func(server *envtest.APIServer) {
		server.Configure().Set("audit-policy-file", policy).Set("audit-log-path", log)
	})
	cluster.auditLog = log
	return cluster
}

// Permission is one verb on one resource, which may have a subresource.
type Permission struct{ Verb, Group, Resource string }

// Requests returns what a user has asked for in its own name: true if the server let it, and false if it ever refused.
func (c *Cluster) Requests(t testing.TB, user string) map[Permission]bool {
	t.Helper()
	log, err := os.ReadFile(c.auditLog)
	must(t, err)
	requests := map[Permission]bool{}
	// The server may be writing the last line.
	for line := range bytes.Lines(log[:bytes.LastIndexByte(log, '\n')+1]) {
		var event struct {
			Verb                   string
			User, ImpersonatedUser struct{ Username string }
			ObjectRef              struct{ APIGroup, Resource, Subresource string }
			ResponseStatus         struct{ Code int }
		}
		must(t, json.Unmarshal(line, &event))
		if event.User.Username == user && event.ImpersonatedUser.Username == "" && event.ObjectRef.Resource != "" {
			asked := Permission{event.Verb, event.ObjectRef.APIGroup, path.Join(event.ObjectRef.Resource, event.ObjectRef.Subresource)}
			allowed, seen := requests[asked]
			requests[asked] = (allowed || !seen) && event.ResponseStatus.Code != http.StatusForbidden
		}
	}
	return requests
}
