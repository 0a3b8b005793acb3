package generated_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/ownerrbac/ownerrbac/internal/testkit/proggen"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const (
	configurableCount = 300
	invocationCount   = 6
	// minDisabledPercent is the share of the unsent requests that must be recognised as switched off.
	minDisabledPercent = 50
)

// workloadManifests takes a name and a container. The role grants none of the programs' requests.
const workloadManifests = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: %[1]s, namespace: default}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]s}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
subjects: [{kind: ServiceAccount, name: %[1]s, namespace: default}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: default}
spec: {template: {spec: {serviceAccountName: %[1]s, containers: [%[2]s]}}}
`

func writeWorkload(t *testing.T, directory, name string, invocation proggen.Invocation) {
	t.Helper()
	container := corev1.Container{Name: "first", Image: "first", Command: []string{"/first"}, Args: invocation.Arguments}
	for _, assignment := range invocation.Environment {
		variable, value, _ := strings.Cut(assignment, "=")
		container.Env = append(container.Env, corev1.EnvVar{Name: variable, Value: value})
	}
	encoded, err := json.Marshal(container)
	testtool.Must(t, err)
	testtool.Must(t, os.MkdirAll(directory, 0o755))
	testtool.Must(t, os.WriteFile(filepath.Join(directory, name+".yaml"), fmt.Appendf(nil, workloadManifests, name, encoded), 0o644))
}

// TestSettings deploys one command several times, and runs it with each workload's arguments and environment.
func TestSettings(t *testing.T) {
	t.Parallel()
	programs := proggen.Configurable(*seed, configurableCount)
	operator := testtool.Shell{Dir: filepath.Join(prepareDirectory(t), proggen.OperatorDirectory)}
	recorder := buildRecorder(t, operator, programs)
	testtool.Must(t, os.RemoveAll(filepath.Join(operator.Dir, "config")))
	truthsByRole := map[string]map[string]proggen.Truth{}
	for index := range invocationCount {
		name, invocation := fmt.Sprint("workload-", index), proggen.DrawInvocation(*seed, index, programs)
		writeWorkload(t, filepath.Join(operator.Dir, "deploy"), name, invocation)
		var truths map[string]proggen.Truth
		printed := testtool.Shell{Env: invocation.Environment}.Run(t, recorder, invocation.Arguments...).Stdout
		testtool.Must(t, json.Unmarshal([]byte(printed), &truths))
		truthsByRole[name] = truths
	}

	report := analyse(t, operator, "check")
	sentCount, unsentCount, disabledCount := 0, 0, 0
	for _, p := range programs {
		var missedRoles []string
		for role, truths := range truthsByRole {
			isMissing := slices.ContainsFunc(report.Gaps, func(gap proggen.MissingPermission) bool {
				// The rule is proposed for a new Role, which is named after the account.
				return strings.HasPrefix(gap.Role.Name, role) && gap.Resource == p.Name
			})
			switch truth := truths[p.Name]; {
			case truth.Error != "":
				t.Fatalf("%s failed with %s\n%s", p.Name, truth.Error, p)
			case len(truth.Sent) > 0:
				if sentCount++; !isMissing && !report.HasUnresolvedCall(p, truth.Sent[0]) {
					missedRoles = append(missedRoles, role)
				}
			default:
				if unsentCount++; !isMissing {
					disabledCount++
				}
			}
		}
		if len(missedRoles) > 0 {
			t.Errorf("%s sent a request that is not reported for %v\n%s", p.Name, missedRoles, p)
		}
	}
	t.Logf("seed %d: %d requests sent; %d of %d unsent ones recognised as switched off", *seed, sentCount, disabledCount, unsentCount)
	if 100*disabledCount < minDisabledPercent*unsentCount {
		t.Errorf("fewer than %d%% of the unsent requests are recognised as switched off", minDisabledPercent)
	}
}
