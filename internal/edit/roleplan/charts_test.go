package roleplan_test

import (
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

const (
	release      = "{{ .Release.Name }}"
	roleTemplate = "chart/templates/rbac.yaml"
	fillTemplate = "fill " + roleTemplate
)

func rbacTemplate(kind, rules string) string {
	return "{{- if .Values.rbac }}\n" + bound(kind, release, release, rules) + "{{- end }}\n"
}

// helmChart is a project whose chart has a role with the given text for rules.
func helmChart(kind, rules, values string) tree {
	return module.with(tree{
		"chart/Chart.yaml":                "apiVersion: v2\nname: widgets\nversion: 1.0.0\n",
		"chart/values.yaml":               "rbac: true\nimage: " + operatorImage + "\n" + values,
		roleTemplate:                      rbacTemplate(kind, rules),
		"chart/templates/deployment.yaml": deployment(release, release, "{{ .Values.image }}"),
		"chart/templates/secret.yaml":     "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ randAlpha 8 }}\n",
	})
}

func TestTemplates(t *testing.T) {
	t.Parallel()
	pods := rules("core pods get")
	when := func(condition, text string) string { return "{{- if " + condition + " }}\n" + text + "{{- end }}\n" }
	edit := func(before, after, values string) scenario {
		return scenario{files: helmChart("ClusterRole", before, values), want: []string{fillTemplate}, edited: tree{roleTemplate: rbacTemplate("ClusterRole", after)}}
	}
	plain := "- apiGroups:\n  - acme.io\n  resources:\n  - widgets/finalizers\n  verbs:\n  - update\n"
	unreleased := helmChart("ClusterRole", managerRules, "")
	delete(unreleased, "chart/Chart.yaml")
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	run(t, map[string]scenario{
		"next to the owner's rule": edit(readerRules+pods, readerRules+finalizerRule+pods, ""),
		"in the list's own style": edit(
			"  - apiGroups: [acme.io]\n    resources: [widgets]\n    verbs: [get]\n",
			"  - apiGroups: [acme.io]\n    resources: [widgets]\n    verbs: [get]\n  - apiGroups: [acme.io]\n    resources: [widgets/finalizers]\n    verbs: [update]\n", ""),
		"outside a condition that is on":          edit(pods+when(".Values.on", readerRules), pods+finalizerRule+when(".Values.on", readerRules), `"on": true`),
		"outside a condition that no value flips": edit(when(`eq .Release.Service "Helm"`, readerRules), plain+when(`eq .Release.Service "Helm"`, readerRules), ""),
		"not inside a rule with conditional verbs": edit(
			readerRules+when(".Values.write", "  - update\n"), plain+readerRules+when(".Values.write", "  - update\n"), "write: false"),
		"a grant that is off by default does not count": edit(
			readerRules+when(".Values.openshift", finalizerRule), readerRules+finalizerRule+when(".Values.openshift", finalizerRule), "openshift: false"),
		"a grant that can be switched off does": {files: helmChart("ClusterRole", readerRules+when(".Values.openshift", finalizerRule), "openshift: true")},
		"a grant that is off with the rules of its owner does not": {
			files: helmChart("ClusterRole", pods+when(".Values.widgets", readerRules+finalizerRule), "widgets: false"), want: []string{fillTemplate},
		},
		"a role that is off by default": {
			files: helmChart("ClusterRole", managerRules, "").with(tree{"chart/values.yaml": "rbac: false\nimage: " + operatorImage}), want: []string{fillTemplate + " with rbac=true"},
		},
		"a chart whose Chart.yaml is written at release time": {files: unreleased, want: []string{fillTemplate}},
		"Windows line ends": {
			files: helmChart("ClusterRole", "", "").with(tree{roleTemplate: crlf(rbacTemplate("ClusterRole", readerRules))}),
			want:  []string{fillTemplate}, edited: tree{roleTemplate: crlf(rbacTemplate("ClusterRole", readerRules+finalizerRule))},
		},
		"a separator that trimming glues to the next line": {
			files: helmChart("ClusterRole", "", "").with(tree{roleTemplate: "---\n{{- if true -}}\n" + bound("ClusterRole", release, release, managerRules) + "{{- end }}\n"}),
			want:  []string{fillTemplate},
		},
		"a value that leaves the main role to the user": {
			files: helmChart("ClusterRole", "", "own: true").with(tree{
				roleTemplate: when(".Values.own", role("ClusterRole", "main", managerRules)),
				"chart/templates/rest.yaml": documents(
					binding("ClusterRoleBinding", "ClusterRole", "main", release), bound("Role", "keys", release, rules("core secrets get")),
				),
			}),
			want: []string{fillTemplate},
		},
		"each of two modes": {
			files: helmChart("ClusterRole", "", "scope: cluster").with(tree{
				roleTemplate:                when(`eq .Values.scope "cluster"`, bound("ClusterRole", release, release, managerRules+finalizerRule)),
				"chart/templates/role.yaml": when(`eq .Values.scope "namespace"`, bound("Role", release, release, managerRules)),
			}),
			want: []string{"fill chart/templates/role.yaml with scope=namespace"},
		},
		"rules computed whole": {
			files: helmChart("ClusterRole", "", "").with(tree{
				roleTemplate: strings.Replace(rbacTemplate("ClusterRole", ""), "rules:", `rules: {{ list (dict "apiGroups" (list "acme.io") "resources" (list "widgets") "verbs" (list "get")) | toJson }}`, 1),
			}),
			want: []string{"open " + roleTemplate},
		},
		"a chart that does not render": {
			files: helmChart("ClusterRole", managerRules+"{{ include \"common.missing\" . }}\n", ""), want: []string{"open " + roleTemplate, "unreadable-install"},
		},
	})
}

func TestRulesFromElsewhere(t *testing.T) {
	t.Parallel()
	helper := func(rules string) tree {
		return tree{"chart/templates/_rules.tpl": "{{- define \"rules\" -}}\n" + rules + "{{- end -}}"}
	}
	const include = "{{ include \"rules\" . }}\n"
	fromValues := helmChart("ClusterRole", "{{- toYaml .Values.rules | nindent 2 }}\n", "rules:\n"+managerRules+"extra: []\n")
	fromFile := helmChart("ClusterRole", "{{ (.Files.Get \"files/role.yaml\" | fromYaml).rules | toYaml }}\n", "")
	run(t, map[string]scenario{
		"values.yaml": {
			files: fromValues, want: []string{"fill chart/values.yaml"},
			edited: tree{"chart/values.yaml": strings.Replace(fromValues["chart/values.yaml"], "extra:", finalizerRule+"extra:", 1)},
		},
		"values.yaml, named by the user": {files: fromValues.with(scaffold), roles: []string{"chart/values.yaml"}, want: []string{"fill chart/values.yaml"}},
		"not the values that are meant for the user's extras": {
			files: helmChart("ClusterRole", managerRules+"{{ toYaml .Values.extra }}\n", "extra:\n"+rules("core pods get")), want: []string{fillTemplate},
		},
		"a named template": {
			files: helmChart("ClusterRole", include, "").with(helper(readerRules)), want: []string{"fill chart/templates/_rules.tpl"}, edited: helper(readerRules + finalizerRule),
		},
		"not a named template that an operand's role has too": {
			files: helmChart("ClusterRole", include, "").with(helper(managerRules), tree{"chart/templates/operand.yaml": bound("Role", "operand", "operand", include)}),
			want:  []string{fillTemplate},
		},
		"a named template of a chart that does not render": {
			files: helmChart("ClusterRole", include+"{{ include \"missing\" . }}\n", "").with(scaffold, helper(readerRules)), want: []string{fillScaffold, "unreadable-install"},
		},
		"a data file": {files: fromFile.with(tree{"chart/files/role.yaml": role("ClusterRole", "x", managerRules)}), want: []string{"fill chart/files/role.yaml"}},
		"a sealed data file": {
			files: fromFile.with(tree{"chart/files/role.yaml": "# DO NOT EDIT\n" + role("ClusterRole", "x", managerRules), "Makefile": "sync:\n\tcp config/rbac/*.yaml chart/files/\n"}),
			want:  []string{"open chart/files/role.yaml by make sync"},
		},
		"a link to the role of kustomize": {
			files: fromFile.with(scaffold, tree{"chart/files/role.yaml": "-> ../../config/rbac/role.yaml"}), want: []string{fillScaffold, fillTemplate},
			edited: tree{roleTemplate: fromFile[roleTemplate], "config/rbac/role.yaml": role("ClusterRole", "manager-role", managerRules+finalizerRule)},
		},
	})
}

func TestOtherCharts(t *testing.T) {
	t.Parallel()
	foreign := func(dir, image string) tree {
		return tree{
			dir + "/Chart.yaml":         "apiVersion: v2\nname: other\nversion: 1.0.0\n",
			dir + "/templates/all.yaml": documents(bound("ClusterRole", "other", "other", rules("acme.io widgets *", "batch jobs *")), deployment("other", "other", image, "/manager")),
		}
	}
	rendered := at(ownerNeed("apps/deployments", ""), "src/other/templates/all.yaml", 1)
	rendered.Purpose, rendered.Resource = needs.ManageRendered, "deployments"
	webhook := documents(bound("ClusterRole", "webhook", "webhook", readerRules), deployment("webhook", "webhook", operatorImage))
	run(t, map[string]scenario{
		"a third party's subchart": {files: helmChart("ClusterRole", managerRules, "").with(scaffold, foreign("chart/charts/other", "other/backup")), want: []string{fillTemplate, fillScaffold}},
		"the chart that a Helm operator installs": {
			files: scaffold.with(foreign("helm-charts/other", operatorImage), tree{"watches.yaml": "- chart: /opt/helm/helm-charts/other\n"}),
			needs: []model.Need{ownerNeed("acme.io/widgets", "")}, want: []string{fillScaffold},
		},
		"an operand's chart under another path in the image": {
			files: scaffold.with(foreign("src/other", operatorImage), tree{"watches.yaml": "- chart: helm-charts/renamed\n"}),
			needs: []model.Need{ownerNeed("acme.io/widgets", ""), rendered}, want: []string{fillScaffold},
		},
		"the operator's chart has the name of its operand's": {
			files: helmChart("ClusterRole", managerRules, "").with(foreign("op/chart", operatorImage), tree{"op/watches.yaml": "- chart: chart\n"}),
			needs: []model.Need{ownerNeed("acme.io/widgets", "")}, want: []string{fillTemplate},
		},
		"a webhook that is started like the controller": {
			files: helmChart("ClusterRole", managerRules, "").with(tree{"chart/templates/webhook.yaml": webhook}),
			want:  []string{fillTemplate, "fill chart/templates/webhook.yaml"},
		},
	})
}
