package roleplan_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

const (
	account = "widget-operator"
	fillAll = "fill all.yaml"
)

func allIn(texts ...string) tree { return module.with(tree{"all.yaml": documents(texts...)}) }

func inNamespace(namespace, text string) string {
	return strings.ReplaceAll(text, "metadata:\n", "metadata:\n  namespace: "+namespace+"\n")
}

func deleteNeed(group, resource string) []model.Need {
	need := ownerNeed(group+"/"+resource, "cmd")
	need.Purpose, need.Resource, need.Verbs, need.Dependents = needs.ChangeReferences, resource, []string{"delete"}, []schema.GroupResource{}
	return []model.Need{need}
}

func TestSubjects(t *testing.T) {
	t.Parallel()
	grantedTo := func(subject string, want ...string) scenario {
		head, _, _ := strings.Cut(bound("Role", "finalize", account, finalizerRule), "- kind: ServiceAccount")
		return scenario{files: allIn(inNamespace("system", complete("Role", managerRules)), head+"- "+subject+"\n"), want: want}
	}
	const user = "system:serviceaccount:system:" + account
	rest := inNamespace("system", complete("Role", managerRules))
	run(t, map[string]scenario{
		"the account's user":          grantedTo(`{kind: User, name: "` + user + `"}`),
		"a group with that name":      grantedTo(`{kind: Group, name: "`+user+`"}`, fillAll),
		"an account with that name":   grantedTo(`{kind: ServiceAccount, name: "`+user+`"}`, fillAll),
		"a user with the short name":  grantedTo("{kind: User, name: "+account+"}", fillAll),
		"the namespace's group":       grantedTo(`{kind: Group, name: "system:serviceaccounts:system"}`),
		"a user with that name":       grantedTo(`{kind: User, name: "system:serviceaccounts:system"}`, fillAll),
		"another namespace's group":   grantedTo(`{kind: Group, name: "system:serviceaccounts:other"}`, fillAll),
		"a namesake in another":       grantedTo("{kind: ServiceAccount, name: "+account+", namespace: other}", fillAll),
		"a ClusterRoleBinding's Role": {files: allIn(rest, role("Role", "f", finalizerRule), binding("ClusterRoleBinding", "Role", "f", account)), want: []string{fillAll}},
		"a Role in another namespace": {
			files: allIn(rest, inNamespace("other", role("Role", "f", finalizerRule)), inNamespace("system", binding("RoleBinding", "Role", "f", account))),
			want:  []string{fillAll},
		},
		"the binding's namespace stands for the subject's": {
			files: allIn(
				inNamespace("system", complete("Role", managerRules+finalizerRule)),
				inNamespace("other", strings.Replace(bound("Role", "other", account, managerRules), "  namespace: system\n", "", 1)),
			),
		},
	})
}

func TestBuiltInRoles(t *testing.T) {
	t.Parallel()
	with := func(kind, name string, needed []model.Need, want ...string) scenario {
		return scenario{files: allIn(complete("ClusterRole", readerRules), binding(kind, "ClusterRole", name, account)), needs: needed, want: want}
	}
	const everywhere = "ClusterRoleBinding"
	run(t, map[string]scenario{
		"edit deletes":            with(everywhere, "edit", deleteNeed("apps", "deployments")),
		"admin includes edit":     with(everywhere, "admin", deleteNeed("", "secrets")),
		"view does not delete":    with(everywhere, "view", deleteNeed("apps", "deployments"), fillAll),
		"edit has no Roles":       with(everywhere, "edit", deleteNeed("rbac.authorization.k8s.io", "roles"), fillAll),
		"edit in one namespace":   with("RoleBinding", "edit", deleteNeed("apps", "deployments"), fillAll),
		"admin has no finalizers": with(everywhere, "admin", []model.Need{ownerNeed("apps/deployments", "cmd")}, fillAll),
		"edit and nothing else":   {files: allIn(deployment(account, account, operatorImage), binding(everywhere, "ClusterRole", "edit", account)), want: []string{"open all.yaml"}},
		"view takes no cluster-scoped rule": {
			files: allIn(complete("Role", managerRules), binding(everywhere, "ClusterRole", "view", account)),
			needs: []model.Need{clusterNeed()}, options: roleplan.Options{ClusterRole: true}, want: []string{fillAll},
		},
	})
}

func TestResourceNames(t *testing.T) {
	t.Parallel()
	named := func(rule, names string) string { return rule + "  resourceNames: [" + names + "]\n" }
	with := func(rules string, want ...string) scenario {
		return scenario{files: allIn(complete("ClusterRole", rules)), want: want}
	}
	run(t, map[string]scenario{
		"for all that the account can read": with(named(readerRules, "one") + named(finalizerRule, "one, two")),
		"for some of that":                  with(named(readerRules, "one, two")+named(finalizerRule, "one"), "granted-by-name"),
		"for none of that":                  with(named(readerRules, "one")+named(finalizerRule, "two"), fillAll),
		"while it can read every owner":     with(readerRules+named(finalizerRule, "one"), "granted-by-name"),
		"for another verb":                  with(readerRules+named(rules("acme.io widgets/finalizers get"), "one"), fillAll),
		"for a dependent": {
			files: allIn(complete("ClusterRole", readerRules+named(rules("core secrets get,update,delete"), "one"))), needs: deleteNeed("", "secrets"),
		},
	})
}

func serviceVersion(rules string, modes ...string) string {
	text := "apiVersion: operators.coreos.com/v1alpha1\nkind: ClusterServiceVersion\nmetadata: {name: widgets.v1}\nspec:\n  installModes:\n  - {type: MultiNamespace, supported: false}\n"
	for _, mode := range modes {
		text += "  - {type: " + mode + ", supported: true}\n"
	}
	_, spec, _ := strings.Cut(deployment(account, account, operatorImage), "\nspec:\n")
	return text + "  install:\n    spec:\n      deployments:\n      - name: " + account + "\n        spec:\n" + indent(spec, 8) +
		"      permissions:\n      - serviceAccountName: " + account + "\n        rules:\n" + indent(rules, 8)
}

func TestInstallModes(t *testing.T) {
	t.Parallel()
	const file = "bundle/manifests/widgets.clusterserviceversion.yaml"
	with := func(text string, want ...string) scenario {
		return scenario{files: module.with(tree{file: text}), needs: []model.Need{clusterNeed()}, want: want}
	}
	run(t, map[string]scenario{
		"all namespaces alone":      with(serviceVersion(managerRules+finalizerRule, "AllNamespaces")),
		"the same without the rule": with(serviceVersion(managerRules, "AllNamespaces"), "fill "+file),
		"its own namespace too":     with(serviceVersion(managerRules+finalizerRule, "AllNamespaces", "OwnNamespace"), "cluster-owner-in-role"),
	})
}

func TestTheBaseOfABundle(t *testing.T) {
	t.Parallel()
	const base, listed = "config/manifests/bases/widgets.clusterserviceversion.yaml", "config/olm/csv.yaml"
	stale := serviceVersion(managerRules)
	generates := tree{"Makefile": "bundle:\n\tkustomize build config/manifests | $(SDK) generate bundle -q\n"}
	run(t, map[string]scenario{
		"in bases":                   {files: scaffold.with(generates, tree{base: stale}), want: []string{fillScaffold}},
		"listed beside the operator": {files: scaffold.with(generates, tree{listed: stale, "config/olm/kustomization.yaml": "resources: [csv.yaml, ../default]\n"}), want: []string{fillScaffold}},
		"that nothing overwrites":    {files: scaffold.with(tree{base: stale}), want: []string{fillScaffold, "fill " + base}},
		"that the user names":        {files: scaffold.with(generates, tree{base: stale}), roles: []string{base}, want: []string{"fill " + base}},
	})
}

func TestVariablesThatStandForLines(t *testing.T) {
	t.Parallel()
	const file = "deploy/role.yaml"
	with := func(rules string, want ...string) scenario {
		return scenario{files: module.with(tree{file: role("ClusterRole", "operator", rules)}), want: want}
	}
	item := "- apiGroups: [\"\"]\n  resources:\n  ${EXTRA}\n  - services\n  verbs: [get]\n"
	run(t, map[string]scenario{
		"an item":       with(item+managerRules, "open "+file),
		"with the rule": with(item + managerRules + finalizerRule),
		"rules":         with(managerRules+"$EXTRA_RULES\n- ${MORE}\n", "open "+file),
		"a list":        with(managerRules+"- apiGroups: @GROUPS@\n  resources: [a, ${B}]\n  verbs: $(VERBS)\n", "open "+file),
	})
	if _, err := (scenario{}).plan(with(item + "- a: [\n").files.write(t)); err == nil {
		t.Error("a fault beside a variable is passed over")
	}
}
