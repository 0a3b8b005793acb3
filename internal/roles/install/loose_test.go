package install_test

import (
	"slices"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

const boundAggregate = `kind: ClusterRole
metadata: {name: all}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: "yes"}}]}
---
kind: ClusterRoleBinding
metadata: {name: all}
roleRef: {kind: ClusterRole, name: all}
subjects: [{kind: ServiceAccount, name: shared}]
`

type manifests struct{}

func (manifests) Read(s *install.Search) { s.ReadManifests() }

func member(name string) []byte {
	return []byte("kind: ClusterRole\nmetadata: {name: " + name + `, labels: {part: "yes"}}` + "\nrules: []\n")
}

func pod(name string) []byte {
	return []byte("kind: Pod\nmetadata: {name: " + name + "}\nspec: {serviceAccountName: shared, containers: [{name: main}]}\n")
}

func TestAnAccountSpreadOverFolders(t *testing.T) {
	t.Parallel()
	for _, roles := range []string{"deploy/core/roles", "deploy/roles"} {
		found, err := install.Find(project.New(t.TempDir(), map[string][]byte{
			"deploy/core/account.yaml":      []byte(boundAggregate),
			"deploy/core/pods/manager.yaml": pod("manager"),
			"deploy/core/pods/webhook.yaml": pod("webhook"),
			roles + "/read.yaml":            member("read"),
			roles + "/write.yaml":           member("write"),
			"extras/role.yaml":              member("optional"),
			"extras/pod.yaml":               pod("optional"),
		}), install.Options{Readers: []install.Reader{manifests{}}, Excluded: func(string) bool { return false }})
		if err != nil {
			t.Fatal(err)
		}
		account := found.Installs[0].Accounts()[0]
		var got []string
		for _, workload := range account.Workloads {
			got = append(got, workload.Name)
		}
		for _, grant := range account.Grants {
			got = append(got, grant.Role.Name)
		}
		if want := []string{"manager", "webhook", "read", "write"}; !slices.Equal(got, want) {
			t.Errorf("roles in %s: got %q, want %q", roles, got, want)
		}
	}
}
