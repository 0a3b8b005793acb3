package roleplan_test

import (
	"strings"
	"testing"
)

const scopedTemplate = "chart/templates/scoped.yaml"

func under(action, text string) string { return "{{- " + action + " }}\n---\n" + text + "{{- end }}\n" }

// twoModes is a chart whose ClusterRole has the rule, and which has further templates.
func twoModes(clusterWide, values string, more tree) tree {
	return helmChart("ClusterRole", "", values).with(
		tree{roleTemplate: under("if "+clusterWide, bound("ClusterRole", release, release, managerRules+finalizerRule))}, more,
	)
}

func TestEveryRoleOfAChartIsReached(t *testing.T) {
	t.Parallel()
	scoped, fixed := bound("Role", release, release, managerRules), bound("Role", release, release, managerRules+finalizerRule)
	each := func(text string) string {
		return strings.ReplaceAll(text, "metadata:\n", "metadata:\n  namespace: {{ . }}\n")
	}
	rooted := func(text string) string { return strings.ReplaceAll(text, "{{ .Release", "{{ $.Release") }
	ranged := func(text string) string {
		return under("if .Values.scoped", under("range .Values.namespaces", each(rooted(text))))
	}
	fills := func(values string) []string { return []string{"fill " + scopedTemplate + " with " + values} }
	const wide, narrow = "and .Values.wide (not .Values.scoped)", "if and .Values.scoped (not .Values.wide)"
	keys := bound("Role", "keys", release, rules("core secrets create,list"))
	run(t, map[string]scenario{
		"behind two values": {
			files: twoModes(wide, "wide: true\nscoped: false", tree{scopedTemplate: under(narrow, scoped), "chart/templates/keys.yaml": keys}),
			want:  fills("scoped=true, wide=false"),
		},
		"behind two values, with the rule": {
			files: twoModes(wide, "wide: true\nscoped: false", tree{scopedTemplate: under(narrow, fixed), "chart/templates/keys.yaml": keys}),
		},
		"in a range over an empty list": {
			files:  twoModes("not .Values.scoped", "scoped: false\nnamespaces: []", tree{scopedTemplate: ranged(scoped)}),
			want:   fills("namespaces={sample}, scoped=true"),
			edited: tree{scopedTemplate: ranged(bound("Role", release, release, strings.Replace(managerRules, "- apiGroups:\n  - \"apps\"", finalizerRule+"- apiGroups:\n  - \"apps\"", 1)))},
		},
		"in further namespaces, while the release's own has the rule": {
			files: helmChart("Role", managerRules+finalizerRule, "scoped: true\nnamespaces: []").with(tree{scopedTemplate: ranged(scoped)}),
			want:  fills("namespaces={sample}"),
		},
		"beside a main role with a switch of its own": {
			files: twoModes(".Values.wide", "wide: true\nscoped: false", tree{scopedTemplate: under("if .Values.scoped", scoped)}),
			want:  fills("scoped=true, wide=false"),
		},
		"with its binding behind another value": {
			files: twoModes("not .Values.scoped", "scoped: false\nbind: false", tree{
				scopedTemplate:                 under("if .Values.scoped", role("Role", "scoped", managerRules)),
				"chart/templates/binding.yaml": under("if .Values.bind", binding("RoleBinding", "Role", "scoped", release)),
			}),
			want: fills("bind=true, scoped=true"),
		},
		"in a named template": {
			files: twoModes("not .Values.scoped", "scoped: false", tree{
				scopedTemplate:             under("if .Values.scoped", "{{ include \"all\" . }}\n"),
				"chart/templates/_all.tpl": "{{- define \"all\" }}\n" + scoped + "{{- end }}\n",
			}),
			want: []string{"fill chart/templates/_all.tpl with scoped=true"},
		},
		"in a raw string": {
			files: twoModes("not .Values.scoped", "scoped: false", tree{
				scopedTemplate: under("if .Values.scoped", "{{ `"+role("Role", "scoped", managerRules)+"` }}\n---\n"+binding("RoleBinding", "Role", "scoped", release)),
			}),
			want: []string{"open " + scopedTemplate + " with scoped=true"},
		},
		"with Windows line ends and a byte order mark": {
			files: twoModes("not .Values.scoped", "scoped: false\nnamespaces: []", tree{scopedTemplate: "\ufeff" + strings.ReplaceAll(ranged(scoped), "\n", "\r\n")}),
			want:  fills("namespaces={sample}, scoped=true"),
		},
		"not with values that the chart refuses": {
			files: twoModes("not .Values.scoped", "scoped: false\nsure: false", tree{
				scopedTemplate:              under("if .Values.scoped", under("if .Values.sure", fixed)+"---\n"+bound("Role", "reader", release, readerRules)),
				"chart/templates/NOTES.txt": `{{ if and .Values.scoped (not .Values.sure) }}{{ fail "scoped takes sure" }}{{ end }}`,
			}),
		},
	})
}
