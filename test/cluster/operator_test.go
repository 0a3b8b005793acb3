package cluster

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const usersObjects = `
{apiVersion: example.com/v1, kind: Widget, metadata: {name: first}}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: first}}
`

// predicted returns the error that check expects of the cluster under a code.
func predicted(t *testing.T, findings []finding, code string) string {
	t.Helper()
	at := slices.IndexFunc(findings, func(f finding) bool { return f.Code == code && f.Severity == "error" && f.ClusterError != "" })
	if at < 0 {
		t.Fatalf("no error %s that quotes the cluster among %+v", code, findings)
	}
	return findings[at].ClusterError
}

func TestARealReconciler(t *testing.T) {
	cluster := install(t, testcluster.Start(t))
	cluster.Apply(t, usersObjects)
	program := filepath.Join(t.TempDir(), "operator")
	copyOperator(t).withFaults(t).Run(t, "go", "build", "-o", program, ".")
	reconcile := func(t *testing.T, reconciler string) error {
		t.Helper()
		return errorOf(testtool.Shell{}.Try(t, program, cluster.account.Kubeconfig, reconciler, "default", "first"))
	}

	t.Run("needs each added rule and no other", func(t *testing.T) {
		source := copyOperator(t)
		own := source.rules(t)
		cluster.grant(t, own...)
		expectAnswer(t, reconcile(t, "widget"), predicted(t, source.findings(t, 1, "check"), "missing-finalizers-rule"))

		source.Run(t, testtool.Binary(t))
		fixed := source.rules(t)
		if left := source.findings(t, 0, "check"); len(fixed) != len(own)+2 || len(left) > 0 {
			t.Fatalf("rules %v, findings %+v", fixed, left)
		}
		cluster.grant(t, fixed...)
		expectAnswer(t, reconcile(t, "widget"), "")

		for added := len(own); added < len(fixed); added++ {
			cluster.grant(t, slices.Delete(slices.Clone(fixed), added, added+1)...)
			expectAnswer(t, reconcile(t, "widget"), testcluster.FinalizersRefusal)
		}
	})

	t.Run("adopts only with delete", func(t *testing.T) {
		source := copyOperator(t).withFaults(t)
		source.Run(t, testtool.Binary(t))
		cluster.grant(t, source.rules(t)...)
		expectAnswer(t, reconcile(t, "adopt"), predicted(t, source.findings(t, 1, "check"), "missing-delete-rule"))

		source.Run(t, testtool.Binary(t), "--allow-delete")
		cluster.grant(t, source.rules(t)...)
		expectAnswer(t, reconcile(t, "adopt"), "")
	})

	t.Run("no rule repairs an empty TypeMeta", func(t *testing.T) {
		source := copyOperator(t).withFaults(t)
		refusal := predicted(t, source.findings(t, 1, "check"), "empty-owner-kind")
		cluster.grant(t, everything)
		expectAnswer(t, reconcile(t, "mirror"), refusal)
	})
}
