package ruleedit_test

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/edit/ruleedit"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// controller-gen encodes its output with the same library as this test.
func TestAddQuotesLikeControllerGen(t *testing.T) {
	existing := rbacv1.PolicyRule{APIGroups: []string{"apps"}, Resources: []string{"deployments"}, Verbs: []string{"get"}}
	before, err := yaml.Marshal([]rbacv1.PolicyRule{existing})
	testtool.Must(t, err)
	names := []string{"system:node", "a: b", "a,b", "user@example.com", "@a", "1.0", "010", "yes", "null", "*", "a#b", "it's", "é"}
	for _, name := range names {
		added := existing
		added.APIGroups, added.ResourceNames = []string{""}, []string{name}
		expected, err := yaml.Marshal([]rbacv1.PolicyRule{existing, added})
		testtool.Must(t, err)
		edited, err := ruleedit.Add("rules.yaml", before, ruleedit.Target{}, []rbacv1.PolicyRule{added})
		if err != nil || string(edited) != string(expected) {
			t.Errorf("resource name %q: error %v, got\n%s\nexpected\n%s", name, err, edited, expected)
		}
	}
}
