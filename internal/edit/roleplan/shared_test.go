package roleplan_test

import (
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

func TestSharedRoleIsNeverWidened(t *testing.T) {
	t.Parallel()
	operator := inNamespace("system", complete("ClusterRole", managerRules))
	bindTo := func(subject string) string { return formatBinding("other", account, subject) }
	addLabel := func(text, label string) string {
		return strings.Replace(text, "metadata:\n", "metadata:\n  labels: {"+label+"}\n", 1)
	}
	aggregate := "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: team\n" +
		"aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: team}}]}\n"
	const group = "{kind: Group, name: developers}"
	for name, s := range map[string]scenario{
		"a group":                                   {files: allIn(operator, bindTo(group))},
		"a user":                                    {files: allIn(operator, bindTo("{kind: User, name: alice}"))},
		"another account":                           {files: allIn(operator, bindTo("{kind: ServiceAccount, name: backup, namespace: system}"))},
		"the name in two namespaces":                {files: allIn(operator, bindTo("{kind: ServiceAccount, name: "+account+", namespace: tenant}"))},
		"a binding in another file":                 {files: allIn(operator).with(tree{"extras/viewers.yaml": bindTo(group)})},
		"a role that the user names":                {files: allIn(operator, bindTo(group)), roles: []string{"all.yaml"}},
		"aggregation into edit":                     {files: allIn(addLabel(operator, `rbac.authorization.k8s.io/aggregate-to-edit: "true"`))},
		"aggregation into a role of other software": {files: allIn(addLabel(operator, `example.com/aggregate-to-tenant: "true"`))},
		"aggregation into the role of a group": {
			files: allIn(addLabel(operator, "part: team"), aggregate, formatBinding("team", "team", group)),
		},
		"aggregation into view through another role": {
			files: allIn(addLabel(operator, "part: team"), addLabel(aggregate, aggregateToView+`: "true"`)),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s.want = []string{"open all.yaml"}
			gap := s.check(t).Gaps[0]
			if !gap.NewRole || !strings.Contains(gap.Reason, "others hold the role too") {
				t.Fatalf("expected a shared role, got %+v", gap)
			}
			s.files, s.want = s.files.with(tree{"all.yaml": documents(s.files["all.yaml"], gap.Paste)}), nil
			s.check(t)
		})
	}
}

func TestRoleOfTwoAccountsGainsOnlyWhatBothLack(t *testing.T) {
	t.Parallel()
	files := allIn(
		bound("ClusterRole", "common", "hub", managerRules), formatBinding("agent", "common", "{kind: ServiceAccount, name: agent}"),
		deployment("hub", "hub", "ko://github.com/acme/widget-operator/cmd/hub"),
		deployment("agent", "agent", "ko://github.com/acme/widget-operator/cmd/agent"),
	)
	plan := scenario{
		files: files, programs: []model.Program{{Dir: "cmd/hub"}, {Dir: "cmd/agent"}},
		needs: []model.Need{ownerNeed("acme.io/widgets", "cmd/hub", "cmd/agent"), ownerNeed("apps/deployments", "cmd/hub")},
		want:  []string{fillAll, "open all.yaml"},
	}.check(t)
	if edited := string(plan.Edits[0].After); strings.Contains(edited, "deployments/finalizers") {
		t.Errorf("agent gains the permission of hub:\n%s", edited)
	}
}

// A read of Secrets is privileged only in a ClusterRole, and both kinds are rendered from one list.
func TestPrivilegedRuleDoesNotReachAnotherRendering(t *testing.T) {
	t.Parallel()
	need := ownerNeed("/secrets", "cmd")
	need.Purpose, need.Resource, need.Verbs, need.Strong = needs.Send, "secrets", []string{"list"}, needs.ReadsSecrets
	files := helmChart("{{ if .Values.global }}Cluster{{ end }}Role", readerRules, "global: false")
	plan, err := scenario{needs: []model.Need{need}}.plan(files.write(t))
	if err != nil || len(plan.Gaps) == 0 || len(plan.Edits) > 0 {
		t.Errorf("expected open gaps and no edit, got %q, %v", summary(plan), err)
	}
}

// controller-gen's order would put the new rule first, so that the other overlay's patch would change it.
func TestEditDoesNotDisplaceAnotherOverlaysPatch(t *testing.T) {
	t.Parallel()
	const patch = "patches:\n- target: {kind: ClusterRole, name: .*manager-role}\n  patch: '- {op: add, path: /rules/0/verbs/-, value: delete}'\n"
	files := withScaffoldRules(rules("apps deployments create", "batch jobs get")).with(tree{
		"Makefile":                      "manifests:\n\tcontroller-gen rbac:roleName=manager-role paths=./...\n",
		"config/dev/kustomization.yaml": "resources: [../default]\n" + patch,
		"config/qa/kustomization.yaml":  "resources: [../default]\n",
	})
	scenario{files: files, want: []string{"open " + scaffoldRole}}.check(t)
}

// The defaults lack the rule, and only another value shares the role.
func TestRoleThatAnyChartValueSharesIsNotWidened(t *testing.T) {
	t.Parallel()
	ruleList := rules("core pods get") + "{{- if .Values.widgets }}\n" + managerRules + "{{- end }}\n"
	auditors := formatBinding("audit", release, "{kind: Group, name: audit}")
	files := helmChart("ClusterRole", ruleList, "widgets: false\naudit: false").with(tree{
		"chart/templates/audit.yaml": "{{- if .Values.audit }}\n" + auditors + "{{- end }}\n",
	})
	scenario{files: files, want: []string{"open " + roleTemplate}}.check(t)
}
