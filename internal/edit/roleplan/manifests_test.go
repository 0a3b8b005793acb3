package roleplan_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

const fillScaffold = "fill config/rbac/role.yaml"

func overlay(lines string) tree {
	return scaffold.with(tree{"config/default/kustomization.yaml": scaffold["config/default/kustomization.yaml"] + lines})
}

func TestKustomizations(t *testing.T) {
	t.Parallel()
	target := "  target:\n    kind: ClusterRole\n    name: manager-role\n"
	run(t, map[string]scenario{
		"the manager's role, not the editor's": {files: scaffold, want: []string{fillScaffold}},
		"a built-in owner that the role does not name": {
			files: scaffold, needs: []model.Need{ownerNeed("batch/jobs", "cmd")}, want: []string{fillScaffold},
		},
		"never the leader-election role, though only it writes the owner": {
			files: scaffold, needs: []model.Need{ownerNeed("/configmaps", "cmd")}, want: []string{fillScaffold},
		},
		"the default account": {
			files: scaffold.with(tree{
				"config/manager/manager.yaml": deployment("controller-manager", `""`, "controller:latest", "/manager"),
				"config/rbac/binding.yaml":    binding("ClusterRoleBinding", "ClusterRole", "manager-role", "default"),
			}),
			want: []string{fillScaffold},
		},
		"a patch grants it": {
			files: overlay("patches:\n- path: add.yaml\n" + target).with(tree{"config/default/add.yaml": "- op: add\n  path: /rules/-\n  value:\n" + indent("  "+finalizerRule[2:], 2)}),
		},
		"a merge patch replaces the rules": {
			files: overlay("patchesStrategicMerge:\n- rules.yaml\n").with(tree{"config/default/rules.yaml": role("ClusterRole", "manager-role", managerRules)}),
			want:  []string{"fill config/default/rules.yaml"},
		},
		"a JSON patch replaces the rules": {
			files: overlay("patchesJson6902:\n- path: rules.yaml\n" + target).with(tree{"config/default/rules.yaml": "- op: replace\n  path: /rules\n  value:\n" + indent(managerRules, 2)}),
			want:  []string{"fill config/default/rules.yaml"},
		},
		"an inline patch replaces the rules": {
			files: overlay("patches:\n- patch: |\n" + indent(role("ClusterRole", "manager-role", managerRules), 4)),
			want:  []string{"open config/rbac/role.yaml"},
		},
		"a patch moves the workload to another account": {
			files: overlay("- other.yaml\npatches:\n- path: account.yaml\n").with(tree{
				"config/default/other.yaml":   bound("ClusterRole", "other", "other", managerRules),
				"config/default/account.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: controller-manager\nspec:\n  template:\n    spec:\n      serviceAccountName: other\n",
			}),
			want: []string{"fill config/default/other.yaml"},
		},
		"a base that a script builds is an install too": {
			files: module.with(tree{
				"hack/build.sh":                    "kustomize build \"${ROOT}/manifests/one\"\n",
				"manifests/one/kustomization.yaml": "resources: [all.yaml]\n",
				"manifests/one/all.yaml":           complete("Role", managerRules),
				"manifests/all/kustomization.yaml": "bases: [../one]\nresources: [cluster.yaml]\n",
				"manifests/all/cluster.yaml":       bound("ClusterRole", "everywhere", "widget-operator", managerRules),
			}),
			want: []string{"fill manifests/one/all.yaml", "fill manifests/all/cluster.yaml"},
		},
		"an overlay whose namespace a shell fills in": {
			files: scaffold.with(tree{
				"config/default/kustomization.yaml": "namespace: ${NAMESPACE}\nresources: [../rbac, ../manager]\n",
				"config/rbac/role.yaml":             role("Role", "manager-role", managerRules),
				"config/rbac/binding.yaml":          binding("RoleBinding", "Role", "manager-role", "controller-manager"),
			}),
			want: []string{fillScaffold},
		},
		"a remote base is not fetched":       {files: overlay("- https://127.0.0.1:1/base.yaml\n"), want: []string{fillScaffold, "unreadable-install"}},
		"a file that make would write first": {files: overlay("patches:\n- path: generated.yaml\n"), want: []string{fillScaffold}},
		"a patch that does not apply": {
			files: overlay("patches:\n- patch: '[{op: remove, path: /nothing}]'\n" + target), want: []string{fillScaffold, "unreadable-install"},
		},
		"the generated role of a project with no workload": {
			files: module.with(tree{"config/rbac/role.yaml": scaffold["config/rbac/role.yaml"], "config/rbac/editor.yaml": scaffold["config/rbac/editor.yaml"]}),
			want:  []string{fillScaffold},
		},
	})
}

func toJSON(t *testing.T, text string) string {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func asList(text string) string {
	list := "apiVersion: v1\nkind: List\nitems:\n"
	for document := range strings.SplitSeq(text, "---\n") {
		list += "-" + indent(document, 2)[1:]
	}
	return list
}

func csv(list, rules string) string {
	pod := strings.SplitN(deployment("x", "widget-operator", operatorImage), "\n", 5)[4]
	return "apiVersion: operators.coreos.com/v1alpha1\nkind: ClusterServiceVersion\nmetadata:\n  name: widget-operator.v1.2.3\nspec:\n  install:\n    spec:\n" +
		"      deployments:\n      - name: widget-operator\n" + indent(pod, 8) +
		"      " + list + ":\n      - serviceAccountName: operand\n        rules:\n" + indent(readerRules, 8) +
		"      - serviceAccountName: widget-operator\n        rules:\n" + indent(rules, 8)
}

func TestManifests(t *testing.T) {
	t.Parallel()
	whole, runner := complete("ClusterRole", managerRules), deployment("widget-operator", "widget-operator", operatorImage)
	own := bound("ClusterRole", "widget-operator", "widget-operator", managerRules)
	aggregate := strings.Replace(bound("ClusterRole", "all", "widget-operator", ""), "rules:\n", "aggregationRule:\n  clusterRoleSelectors:\n  - matchLabels: {part: widgets}\n", 1)
	member := func(name, rules string) string { return role("ClusterRole", name+"\n  labels: {part: widgets}", rules) }
	run(t, map[string]scenario{
		"the first operator-sdk": {
			files: module.with(tree{
				"deploy/role.yaml":         role("Role", "widget-operator", managerRules),
				"deploy/role_binding.yaml": binding("RoleBinding", "Role", "widget-operator", "widget-operator"),
				"deploy/operator.yaml":     deployment("widget-operator", "widget-operator", "REPLACE_IMAGE", "widget-operator"),
			}),
			want: []string{"fill deploy/role.yaml"},
		},
		"a List, JSON, CRLF and a byte order mark": {
			files: module.with(tree{"a/list.yaml": asList(whole), "b/list.json": toJSON(t, asList(whole)), "c/windows.yml": "\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n")}),
			want:  []string{"fill a/list.yaml", "fill b/list.json", "fill c/windows.yml"},
		},
		"an OpenShift template": {
			files: module.with(tree{"template.yaml": strings.Replace(asList(whole), "kind: List\nitems:", "kind: Template\nobjects:", 1)}),
			want:  []string{"fill template.yaml"},
		},
		"the operator's entry of a CSV": {
			files:  module.with(tree{"olm/csv.yaml": csv("permissions", managerRules)}),
			want:   []string{"fill olm/csv.yaml"},
			edited: tree{"olm/csv.yaml": csv("permissions", managerRules+finalizerRule)},
		},
		"past releases, tests and excluded files": {
			files: module.with(tree{
				"install.yaml": whole, "releases/widget-1.2.0.yaml": whole, "olm/v0.3.1/all.yaml": whole, "test/e2e/all.yaml": whole,
				"old/all.yaml": whole, ".ownerrbac.yaml": "version: 1\nexclude: [old]\n",
			}),
			want: []string{"fill install.yaml"},
		},
		"pieces in several folders": {
			files: module.with(tree{
				"k8s/roles/role.yaml": role("ClusterRole", "main", managerRules), "k8s/run/operator.yaml": runner,
				"k8s/bindings/binding.yaml": binding("ClusterRoleBinding", "ClusterRole", "main", "widget-operator"),
				"k8s/optional/scc.yaml":     bound("ClusterRole", "scc", "widget-operator", rules("security.openshift.io securitycontextconstraints use")),
			}),
			want: []string{"fill k8s/roles/role.yaml"},
		},
		"an example whose workload names no account": {
			files: module.with(tree{"example/rbac.yaml": own, "example/operator.yaml": deployment("widget-operator", `""`, operatorImage)}),
			want:  []string{"fill example/rbac.yaml"},
		},
		"a Role and a ClusterRole to choose from": {
			files: module.with(tree{"k8s/all.yaml": own, "k8s/one.yaml": bound("Role", "widget-operator", "widget-operator", managerRules), "k8s/operator.yaml": runner}),
			want:  []string{"fill k8s/all.yaml", "fill k8s/one.yaml"},
		},
		"a second binding grants it": {files: module.with(tree{"k8s/a.yaml": own, "k8s/b.yaml": bound("ClusterRole", "more", "widget-operator", finalizerRule), "k8s/c.yaml": runner})},
		"a grant to another account does not count": {
			files: module.with(tree{"all.yaml": documents(whole, bound("ClusterRole", "more", "other", finalizerRule))}), want: []string{"fill all.yaml"},
		},
		"a grant to an account of the same name in another namespace does not count": {
			files: module.with(tree{"all.yaml": documents(
				own, deployment("widget-operator\n  namespace: system", "widget-operator", operatorImage),
				strings.Replace(bound("ClusterRole", "more", "widget-operator", finalizerRule), "namespace: system", "namespace: elsewhere", 1),
			)}),
			want: []string{"fill all.yaml"},
		},
		"a grant in one namespace does not serve them all": {
			files: module.with(tree{"all.yaml": documents(whole, bound("Role", "more", "widget-operator", finalizerRule))}), want: []string{"fill all.yaml"},
		},
		"cluster-admin": {files: module.with(tree{"all.yaml": documents(binding("ClusterRoleBinding", "ClusterRole", "cluster-admin", "widget-operator"), runner)})},
		"an aggregated role grants it": {
			files: module.with(tree{"all.yaml": documents(aggregate, member("a", managerRules), member("b", finalizerRule), runner)}),
		},
		"the member of an aggregated role takes it": {
			files: module.with(tree{"k8s/all.yaml": aggregate, "k8s/a.yaml": member("a", managerRules), "k8s/b.yaml": member("b", rules("core pods get")), "k8s/c.yaml": runner}),
			want:  []string{"fill k8s/a.yaml"},
		},
		"an operand and a third party that work with the owner": {
			files: module.with(tree{
				"k8s/operator.yaml": documents(whole, bound("Role", "operand", "operand", managerRules), deployment("db", "operand", "postgres:16")),
				"deps/backup.yaml":  documents(bound("ClusterRole", "backup", "backup", rules("acme.io widgets *")), deployment("backup", "backup", "other/backup", "/manager")),
			}),
			want: []string{"fill k8s/operator.yaml"},
		},
		"an operand whose image is filled in later": {
			files: module.with(tree{
				"k8s/operator.yaml": strings.Replace(whole, operatorImage, "widget/storage", 1),
				"assets/agent.yaml": documents(bound("ClusterRole", "agent", "agent", rules("core pods,nodes *")), deployment("agent", "agent", "IMAGE")),
			}),
			want: []string{"fill k8s/operator.yaml"},
		},
		"a copy under another image": {
			files: module.with(tree{"a.yaml": whole, "b/b.yaml": strings.Replace(whole, operatorImage, "registry.example/certified", 1)}),
			want:  []string{"fill a.yaml", "fill b/b.yaml"},
		},
		"an unrelated broken file": {files: scaffold.with(tree{"notes/broken.yaml": "kind: Role\nrules: [\n", "x.yaml": "\t:"}), want: []string{fillScaffold}},
		"a broken copy elsewhere":  {files: scaffold.with(tree{"copy/all.yaml": role("Role", "user", readerRules) + "a: [\n"}), want: []string{fillScaffold, "unreadable-install"}},
		"no role at all":           {files: module, want: []string{"open nowhere"}},
		"one role that fits":       {files: module.with(tree{"rbac.yaml": role("Role", "main", managerRules), "editor.yaml": scaffold["config/rbac/editor.yaml"]}), want: []string{"fill rbac.yaml"}},
		"two roles that fit": {
			files: module.with(tree{"a/rbac.yaml": role("Role", "main", managerRules), "b/rbac.yaml": role("Role", "main", managerRules)}), want: []string{"ambiguous-role"},
		},
	})
}

func TestCopiesThatAreNotEdited(t *testing.T) {
	t.Parallel()
	whole := complete("ClusterRole", managerRules)
	shell := strings.ReplaceAll(whole, "name: widget-operator\n", "name: widget-operator-${NAMESPACE}\n")
	goRole := func(function, resources string) string {
		return "package rbac\n\nconst group = \"acme.io\"\n\nfunc " + function + "() []PolicyRule {\n\treturn []PolicyRule{{APIGroups: []string{group}, Resources: []string{" + resources + "}, Verbs: []string{rbacv1.VerbAll}}}\n}\n"
	}
	run(t, map[string]scenario{
		"a copy that make writes is edited, and its command named": {
			files: scaffold.with(tree{"dist/install.yaml": whole, "Makefile": "OUT ?= dist\nbuild-installer:\n\tkustomize build config/default > $(OUT)/install.yaml\n"}),
			want:  []string{fillScaffold, "fill dist/install.yaml by make build-installer"},
		},
		"a bundle": {
			files: scaffold.with(tree{"bundle/manifests/csv.yaml": csv("clusterPermissions", managerRules), "Makefile": "bundle:\n\t$(SDK) generate bundle\n"}),
			want:  []string{fillScaffold, "fill bundle/manifests/csv.yaml by make bundle"},
		},
		"a copy that is marked as generated is only checked": {
			files: scaffold.with(tree{
				"install.yaml": "# Generated. DO NOT EDIT.\n" + whole, "hack/make.sh": "kustomize build config/default >> \"${ROOT}/install.yaml\"\n", "Makefile": "all-in-one:\n\t@./hack/make.sh\n",
			}),
			want: []string{fillScaffold, "open install.yaml by make all-in-one"},
		},
		"a copy whose source is not a manifest": {
			files: module.with(tree{"all.yaml": whole, "Makefile": "all.yaml: role.jsonnet\n\tjsonnet $< > $@\n"}), want: []string{"open all.yaml by make all.yaml"},
		},
		"a shell template, and its output": {
			files: module.with(tree{"a/template.yaml": shell, "b/all.yaml": whole, "b/make.sh": "envsubst < ../a/template.yaml > \"${HERE}/all.yaml\"\n"}),
			want:  []string{"open a/template.yaml", "open b/all.yaml by ./b/make.sh"},
		},
		"a shell template that the user names": {files: module.with(tree{"a.yaml": shell}), roles: []string{"a.yaml"}, want: []string{"fill a.yaml"}},
		"a Jinja template": {
			files: module.with(tree{"all.yaml.j2": "{% if rbac %}\n" + strings.ReplaceAll(whole, ": widget-operator\n", ": {{ name }}\n") + "{% endif %}\n"}), want: []string{"open all.yaml.j2"},
		},
		"a here-document": {files: module.with(tree{"install.sh": "kubectl apply -f - <<EOF\n" + whole + "EOF\n"}), want: []string{"open install.sh"}},
		"a string of a generated Go file": {
			files: scaffold.with(tree{"pkg/yamls/yamls.go": "// Code generated by a tool. DO NOT EDIT.\npackage yamls\n\nconst Role = `" + whole + "`\n"}),
			want:  []string{fillScaffold, "open pkg/yamls/yamls.go by go generate ./pkg/yamls"},
		},
		"Go code": {
			files: module.with(tree{"rbac/controller.go": goRole("controllerRules", `"widgets"`), "rbac/api.go": goRole("apiRules", `"widgets", "gadgets"`)}),
			needs: []model.Need{ownerNeed("acme.io/widgets", "cmd/virt-controller")}, want: []string{"open rbac/controller.go"},
		},
		"Go code that grants it":       {files: module.with(tree{"rbac/role.go": goRole("rules", `"widgets", "widgets/finalizers"`)})},
		"an operand's role in Go code": {files: scaffold.with(tree{"rbac/role.go": goRole("rules", `"widgets"`)}), want: []string{fillScaffold}},
	})
}
