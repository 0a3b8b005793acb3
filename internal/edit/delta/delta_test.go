package delta_test

import (
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/delta"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// parseRules reads rules on pods that are written as "verb,verb" or "verb,verb:name".
func parseRules(specs string) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for spec := range strings.FieldsSeq(specs) {
		verbs, names, _ := strings.Cut(spec, ":")
		rules = append(rules, rbacv1.PolicyRule{
			APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: strings.Split(verbs, ","), ResourceNames: strings.Fields(names),
		})
	}
	return rules
}

func TestVerify(t *testing.T) {
	for _, c := range []struct{ before, add, remove, after, expectedError string }{
		{before: "get", add: "list", after: "get,list"},
		{before: "get list", after: "list,get"},
		{before: "*", add: "get", after: "*"},
		{before: "get", add: "list:a", after: "get list:a"},
		{before: "get,list", remove: "list", after: "get"},
		{before: "*", add: "get", remove: "*", after: "get"},
		{before: "get", add: "get:a", remove: "get", after: "get:a"},
		{before: "get", add: "list", after: "get", expectedError: "list on pods in the core group would not be added"},
		{before: "get", add: "list", after: "get,list,watch", expectedError: "watch on pods in the core group would be added too"},
		{before: "get", add: "list:a", after: "get,list", expectedError: "would be added too"},
		{before: "get", add: "list", after: "*", expectedError: "would be added too"},
		{before: "get", add: "list", after: "list", expectedError: "get on pods in the core group would be removed"},
		{before: "get", after: "get:a", expectedError: "would be removed"},
		{before: "get,list *", remove: "list", after: "get *", expectedError: "would not be removed"},
	} {
		expand := func(specs string) []model.Permission { return rbacrule.Expand(model.Namespace{}, parseRules(specs)...) }
		err := delta.Delta{Add: expand(c.add), Remove: expand(c.remove)}.Verify(parseRules(c.before), parseRules(c.after))
		if (err != nil) != (c.expectedError != "") || err != nil && !strings.Contains(err.Error(), c.expectedError) {
			t.Errorf("%+v: got the error %v", c, err)
		}
	}
}
