package roleplan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/roles/longlist"
)

func numbered(count int, text func(name string) string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(text(fmt.Sprint("n", i)))
	}
	return all.String()
}

func manyRules(count int) string {
	return numbered(count, func(name string) string { return "- apiGroups: [" + name + ".io]\n  resources: [x]\n  verbs: [get]\n" })
}

const scaffoldRole = "config/rbac/role.yaml"

func withScaffoldRules(rules string) tree {
	return scaffold.with(tree{scaffoldRole: role("ClusterRole", "manager-role", rules)})
}

func TestAVeryLongRole(t *testing.T) {
	t.Parallel()
	head, tail := manyRules(longlist.Kept+100), manyRules(500)
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	long, fixed := withScaffoldRules(head+tail+managerRules), withScaffoldRules(head+tail+managerRules+finalizerRule)
	late := fmt.Sprintf("patches:\n- target: {kind: ClusterRole, name: manager-role}\n  patch: '- {op: remove, path: /rules/%d}'\n", longlist.Kept+100)
	run(t, map[string]scenario{
		"keeps every byte": {files: long, want: []string{fillScaffold}, edited: tree{scaffoldRole: fixed[scaffoldRole]}},
		"with Windows line ends": {
			files: long.with(tree{scaffoldRole: crlf(long[scaffoldRole])}), want: []string{fillScaffold}, edited: tree{scaffoldRole: crlf(fixed[scaffoldRole])},
		},
		"has the rule in its middle": {files: withScaffoldRules(head + finalizerRule + tail + managerRules)},
		"has an anchor in its middle": {
			files: withScaffoldRules(head + "- {verbs: &update [update]}\n" + tail + "- {apiGroups: [acme.io], resources: [widgets/finalizers], verbs: *update}\n"),
		},
		"has an alias in its middle": {
			files: withScaffoldRules("- {verbs: &update [update]}\n" + head + "- {apiGroups: [acme.io], resources: [widgets/finalizers], verbs: *update}\n" + tail),
		},
		"loses a rule of its middle to a patch": {
			files: withScaffoldRules(head + finalizerRule + tail + managerRules).with(tree{
				"config/default/kustomization.yaml": scaffold["config/default/kustomization.yaml"] + late,
			}),
			want: []string{"open " + scaffoldRole},
		},
		"in a chart": {files: helmChart("ClusterRole", head+managerRules+tail, ""), want: []string{fillTemplate}},
	})
}
