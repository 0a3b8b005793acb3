package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ownerrbac/ownerrbac/internal/app/cli"
)

const preflightTree = `
-- operator/PROJECT --
version: "3"
-- operator/config/default/kustomization.yaml --
resources: [gone.yaml]
-- release/a.yaml --
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook}}
---
{apiVersion: v1, kind: Pod, metadata: {name: pod, namespace: system, labels: {on: "yes"}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: account, namespace: system}}
-- release/b.json --
{"apiVersion": "v1", "kind": "NamespaceList", "items": [{"metadata": {"name": "system"}}]}
-- empty/README.md --
-- invalid/a.yaml --
kind: [
-- misspelt/a.yaml --
apiVersion: v1
kind: Secret # +ownerrbac:silence:code=removed-api
`

func TestPreflightCommand(t *testing.T) {
	top := t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(preflightTree)))
	if err == nil {
		err = os.CopyFS(top, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		args, stdin    string
		status         int
		stdout, stderr string
	}{
		{args: "../release", status: 1, stdout: `/release/a.yaml:3: error: Pod pod .*\[before-namespace\]`},
		{args: "../release --format json", status: 1, stdout: `"before-namespace"`},
		{args: "../release --format sarif", status: 1, stdout: `"ruleId": "before-namespace"`},
		{args: "../release --format github", status: 1, stdout: `^::error `},
		{args: "../release/b.json ../release/a.yaml", stdout: `^Nothing that`},
		{args: "--ordered ../release", stdout: `(?s)^---\napiVersion: v1\nkind: Namespace\n.*kind: ServiceAccount.*kind: Pod.*: "yes".*kind: ValidatingWebhook`},
		{args: "--ordered -", stdin: "{apiVersion: a.io/v1, kind: A}", stdout: `kind: A\n$`, stderr: `unshipped-kind`},
		{args: "-", stdin: "{apiVersion: batch/v1beta1, kind: CronJob}", status: 1, stdout: `^<stdin>:1: .*removed-api`},
		{args: "- --kube-version v1.24.3", stdin: "{apiVersion: batch/v1beta1, kind: CronJob}", stdout: `deprecated-api`},
		{args: "", status: 1, stdout: `install-does-not-build`},
		{args: ".", status: 1, stdout: `install-does-not-build`},
		{args: "--ordered", status: 2, stdout: `^$`, stderr: `gone.yaml does not exist`},
		{args: "-", status: 2, stderr: `<stdin>: holds no manifest`},
		{args: "../empty", status: 2, stderr: `/empty: holds no manifest`},
		{args: "../absent", status: 2, stderr: `absent: no such file`},
		{args: "../invalid", status: 2, stderr: `/invalid/a.yaml:1: invalid YAML`},
		{args: "../misspelt", status: 2, stderr: `/misspelt/a.yaml:2: marker .*reason`},
		{args: "--platform eks", status: 2, stderr: `want kubernetes or openshift`},
		{args: "--kube-version 4.16", status: 2, stderr: `no Kubernetes version`},
	} {
		var stdout, stderr strings.Builder
		args := append([]string{"-C", filepath.Join(top, "operator"), "preflight"}, strings.Fields(test.args)...)
		status := cli.Run(t.Context(), args, strings.NewReader(test.stdin), &stdout, &stderr)
		if status != test.status || !regexp.MustCompile(test.stdout).MatchString(stdout.String()) || !regexp.MustCompile(test.stderr).MatchString(stderr.String()) {
			t.Errorf("preflight %s: status %d, want %d, %#q and %#q\n%s%s", test.args, status, test.status, test.stdout, test.stderr, &stdout, &stderr)
		}
	}
}
