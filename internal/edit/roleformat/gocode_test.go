package roleformat

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
)

func TestGoRoleElementThatIsNotConstantIsUnknown(t *testing.T) {
	const source = `package rbac

const domain = "example.com"

var role = ClusterRole{Name: "x", Rules: []PolicyRule{
	{APIGroups: []string{v1.Group, prefix + domain, "a." + domain}, Resources: []string{"jobs"}, Verbs: []string{"get"}},
}}`
	groups := goRoles("role.go", []byte(source))[0].Roles[0].Rules[0].APIGroups
	if expected := []string{rbacrule.UnknownValue, rbacrule.UnknownValue, "a.example.com"}; !slices.Equal(groups, expected) {
		t.Errorf("got the groups %q, expected %q", groups, expected)
	}
}

func TestGoPasteKeepsNamesAndURLs(t *testing.T) {
	rules := []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"tls"}, Verbs: []string{"get"}},
		{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}},
	}
	source := "package rbac\n\nvar rules = []PolicyRule{\n" + goCode{}.Paste(nil, rules) + "}\n"
	if parsed := goRoles("role.go", []byte(source))[0].Roles[0].Rules; !rbacrule.Equivalent(parsed, rules) {
		t.Errorf("got %v from\n%s", parsed, source)
	}
}
