package rbacrule_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// test/cluster holds what grants a finalizers rule against a real server.
func TestVerbsAddUpOverRules(t *testing.T) {
	need := model.Need{Kind: schema.GroupVersionKind{Group: "apps"}, Resource: "sets", Verbs: []string{"get", "list", "patch", "delete"}}
	rules := []rbacv1.PolicyRule{
		{APIGroups: []string{"apps"}, Resources: []string{"sets"}, Verbs: []string{"get"}},
		{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"patch"}},
		{APIGroups: []string{"apps"}, Resources: []string{"sets"}, Verbs: []string{"list"}, ResourceNames: []string{"one"}},
		{APIGroups: []string{""}, Resources: []string{"sets"}, Verbs: []string{"*"}},
	}
	if got := rbacrule.Missing(rules, need); !slices.Equal(got, []string{"list", "delete"}) {
		t.Errorf("missing %q", got)
	}
	if got := rbacrule.Missing([]rbacv1.PolicyRule{rbacrule.For(need)}, need); got != nil {
		t.Errorf("the need's own rule misses %q", got)
	}
	if rbacrule.Equivalent(rules, rules[:3]) || !rbacrule.Equivalent(rules, append(rules, rules[0])) {
		t.Error("Equivalent must compare grants in both directions")
	}
}

func TestCoversAgreesWithKubernetes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(words ...string) (chosen []string) {
		for range random.IntN(3) {
			chosen = append(chosen, words[random.IntN(len(words))])
		}
		return chosen
	}
	rules := func(most int) []rbacv1.PolicyRule {
		list := make([]rbacv1.PolicyRule, 1+random.IntN(most))
		for i := range list {
			list[i] = rbacv1.PolicyRule{
				APIGroups: some("", "apps", "*"), Resources: some("a", "a/status", "*/status", "a/*", "*"), Verbs: some("get", "update", "*"),
			}
			if random.IntN(4) == 0 {
				list[i].ResourceNames, list[i].NonResourceURLs = some("x", "y"), some("/a", "/a*", "*")
			}
		}
		return list
	}
	refused := 0
	for range 5000 {
		have, wanted := rules(8), rules(2)
		want, _ := validation.Covers(have, wanted)
		if got := rbacrule.Covers(have, wanted...); got != want {
			t.Fatalf("%v cover %v: got %t", have, wanted, got)
		}
		if got := rbacrule.Equivalent(have, slices.Concat(wanted, have)); got != want {
			t.Fatalf("%v gain nothing by %v: got %t", have, wanted, got)
		}
		if !want {
			refused++
		}
	}
	if refused < 500 || refused > 4500 {
		t.Errorf("%d of the cases are not covered, so they test only one answer", refused)
	}
}

func TestYAMLQuotesTheCoreGroup(t *testing.T) {
	got := rbacrule.YAML(model.Need{Resource: "pods/finalizers", Verbs: []string{"update"}})
	if want := "- apiGroups:\n  - \"\"\n  resources:\n  - pods/finalizers\n  verbs:\n  - update\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
