package roleplan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

// at moves the site of a need.
func at(need model.Need, file string, line int) model.Need {
	need.Evidence = slices.Clone(need.Evidence)
	need.Evidence[0].Site = model.Position{File: file, Line: line}
	return need
}

// says demands that some role was judged for a reason.
func says(t *testing.T, plan roleplan.Plan, file string, verdict model.Verdict, evidence string) {
	t.Helper()
	for _, checked := range plan.Checked {
		for _, rule := range checked.Rules {
			if checked.Role.Position.File == file && rule.Verdict == verdict && strings.Contains(checked.Evidence+rule.Evidence, evidence) {
				return
			}
		}
	}
	t.Errorf("%s is not %s because %q: %+v", file, verdict, evidence, plan.Checked)
}

var addOnRules = managerRules + rules("batch jobs,cronjobs *", "core pods *")

func TestAddOns(t *testing.T) {
	t.Parallel()
	runner := func(arguments ...string) string {
		return deployment("widget-operator", "widget-operator", operatorImage, append([]string{"/widget-operator"}, arguments...)...)
	}
	bind := func(name string) string { return binding("ClusterRoleBinding", "ClusterRole", name, "widget-operator") }
	roles := module.with(tree{"k8s/core-role.yaml": role("ClusterRole", "core", managerRules), "k8s/addon-role.yaml": role("ClusterRole", "addon", addOnRules)})
	generated := roles.with(tree{
		"k8s/run.yaml": documents(bind("core"), bind("addon"), runner()),
		"gen.go": "package gen\n\n//go:generate controller-gen paths=./core/... output:rbac:dir=k8s rbac:roleName=core,fileName=core-role.yaml\n" +
			"//go:generate controller-gen paths=./addon/... output:rbac:dir=k8s rbac:roleName=addon,fileName=addon-role.yaml\n",
	})
	versions := roles.with(tree{"k8s/core.yaml": documents(bind("core"), runner()), "k8s/addon.yaml": documents(bind("addon"), runner("--addon"))})
	apart := roles.with(tree{"k8s/core.yaml": bind("core"), "k8s/addon.yaml": bind("addon"), "k8s/run.yaml": runner()})
	optional := versions.with(tree{"k8s/addon.yaml": bind("addon"), "gen.go": generated["gen.go"]})
	need, core := ownerNeed("acme.io/widgets", "cmd"), []string{"fill k8s/core-role.yaml"}
	helper := at(need, "util/owner.go", 7)
	helper.Evidence[0].Chain = []model.Step{{Position: model.Position{File: "core/controller.go", Line: 3}}}
	run(t, map[string]scenario{
		"the add-on's package needs it":                 {files: generated, needs: []model.Need{at(need, "addon/controller.go", 7)}, want: []string{"fill k8s/addon-role.yaml"}},
		"a helper that the core's package calls":        {files: generated, needs: []model.Need{helper}, want: core},
		"the add-on is another version of the workload": {files: versions, want: core},
		"two versions, of which neither extends the other": {
			files: versions.with(tree{"k8s/core.yaml": documents(bind("core"), runner("--core"))}), want: append(core, "fill k8s/addon-role.yaml"),
		},
		"the add-on's grant does not serve the core": {
			files: versions.with(tree{"k8s/addon-role.yaml": role("ClusterRole", "addon", addOnRules+finalizerRule)}), want: core,
		},
		"the add-on is only a binding": {files: versions.with(tree{"k8s/addon.yaml": bind("addon")}), want: core},
		"a generated add-on's grant does not serve the core": {
			files: optional.with(tree{"k8s/addon-role.yaml": role("ClusterRole", "addon", addOnRules+finalizerRule)}),
			needs: []model.Need{at(need, "core/controller.go", 7)}, want: core,
		},
		"the core's grant serves a generated add-on": {
			files: optional.with(tree{"k8s/core-role.yaml": role("ClusterRole", "core", managerRules+finalizerRule)}),
			needs: []model.Need{at(need, "addon/controller.go", 7)},
		},
		"nothing tells the add-on": {files: apart, want: []string{"ambiguous-role"}},
		"the user tells it":        {files: apart, roles: []string{"k8s/core-role.yaml"}, want: core},
		"the only overlay adds a role": {
			files: module.with(tree{
				"k8s/base/kustomization.yaml":  "resources: [all.yaml]\n",
				"k8s/base/all.yaml":            complete("ClusterRole", managerRules),
				"k8s/addon/kustomization.yaml": "resources: [role.yaml, ../base]\n",
				"k8s/addon/role.yaml":          bound("ClusterRole", "addon", "widget-operator", addOnRules),
			}),
			want: []string{"fill k8s/base/all.yaml"},
		},
		"an overlay adds a role to its base": {
			files: scaffold.with(tree{
				"config/rbac/role.yaml":           role("ClusterRole", "manager-role", readerRules+rules("apps deployments *")),
				"config/addon/kustomization.yaml": "resources: [../default, role.yaml]\n",
				"config/addon/role.yaml":          strings.ReplaceAll(bound("ClusterRole", "addon", "widget-controller-manager", addOnRules), "system", "widgets"),
			}),
			want: []string{fillScaffold},
		},
		"a chart's add-on that is on by default": {
			files: helmChart("ClusterRole", managerRules, "addon: true").with(tree{
				"chart/templates/addon.yaml": "{{- if and .Values.rbac .Values.addon }}\n" + bound("ClusterRole", "addon", release, addOnRules) + "{{- end }}\n",
			}),
			want: []string{fillTemplate},
		},
		"an add-on in another folder, without the workload": {
			files: module.with(tree{"k8s/all.yaml": complete("ClusterRole", managerRules), "extras/rbac.yaml": bound("ClusterRole", "extras", "widget-operator", rules("acme.io widgets *", "batch jobs *"))}),
			want:  []string{"fill k8s/all.yaml"},
		},
		"another program under the main install's account": {
			files: module.with(tree{
				"core/all.yaml":   complete("ClusterRole", managerRules),
				"broker/all.yaml": documents(bound("ClusterRole", "broker", "widget-operator", rules("acme.io widgets subscribe")), deployment("broker", "widget-operator", operatorImage, "/broker")),
			}),
			programs: []model.Program{{Dir: "cmd"}}, needs: []model.Need{ownerNeed("acme.io/widgets", "cmd/broker")}, want: []string{"fill core/all.yaml"},
		},
	})
	plan := scenario{files: generated, needs: []model.Need{at(need, "core/controller.go", 7)}, want: core}.check(t)
	says(t, plan, "k8s/core-role.yaml", model.Missing, "controller-gen generates it from the package that needs the rule")
}

// underSubcommand returns need with a site at line that only the subcommand name reaches.
func underSubcommand(need model.Need, name string, line int) model.Need {
	need = at(need, "cmd/main.go", line)
	need.Evidence[0].When = model.When(model.Atom{Source: model.SubcommandSource, Operator: model.Equals, Operand: name})
	return need
}

func TestSubcommands(t *testing.T) {
	t.Parallel()
	install := func(name, rules string) string {
		return documents(bound("ClusterRole", name, name, rules), deployment(name, name, operatorImage, "/widget-operator", "--v=2", name))
	}
	project := func(agentRules string) tree {
		return module.with(tree{"cmd/main.go": "", "hub/all.yaml": install("hub", managerRules), "agent/all.yaml": install("agent", agentRules)})
	}
	need := ownerNeed("acme.io/widgets", "cmd")
	inHub, inAgent := []model.Need{underSubcommand(need, "hub", 6)}, []model.Need{underSubcommand(need, "agent", 8)}
	twice := underSubcommand(need, "hub", 6)
	twice.Evidence = append(twice.Evidence, inAgent[0].Evidence...)
	byFlag := func(name, rules string) string {
		return documents(bound("ClusterRole", name, name, rules), deployment(name, name, operatorImage, "/widget-operator", "--mode="+name))
	}
	inHubMode := at(need, "cmd/main.go", 6)
	inHubMode.Evidence[0].When = model.When(model.Atom{Source: model.FlagSource, Name: "mode", Operator: model.Equals, Operand: "hub"})
	const hubImage = "FROM scratch\nENTRYPOINT [\"/widget-operator\"]\nCMD [\"hub\"]\n"
	hub, agent, nodes := "fill hub/all.yaml", "fill agent/all.yaml", rules("core nodes get,list")
	run(t, map[string]scenario{
		"the agent's code, though the hub has more grants": {files: project(readerRules), needs: inAgent, want: []string{agent}},
		"a site under each":                        {files: project(readerRules), needs: []model.Need{twice}, want: []string{hub, agent}},
		"shared code, and an agent with no grants": {files: project(nodes), want: []string{hub, agent}},
		"the agent's code, beside a workload with no subcommand": {
			files: module.with(tree{"cmd/main.go": "", "Dockerfile": hubImage, "all.yaml": documents(complete("ClusterRole", managerRules), install("agent", readerRules))}),
			needs: inAgent, want: []string{"fill all.yaml"},
			edited: tree{"all.yaml": documents(complete("ClusterRole", managerRules), install("agent", readerRules+finalizerRule))},
		},
		"an agent whose manifests are templates that the hub embeds": {
			files: module.with(tree{
				"cmd/main.go": "", "hub/all.yaml": install("hub", managerRules+rules("apps deployments/finalizers update")),
				"pkg/agent/rbac.yaml": bound("ClusterRole", "agent", "agent", nodes),
				"pkg/agent/run.yaml":  deployment("agent", "agent", "{{ .Image }}", "/widget-operator", "agent"),
			}),
			needs: []model.Need{underSubcommand(ownerNeed("apps/deployments", "cmd"), "hub", 6)},
		},
		"an agent whose image is a placeholder": {
			files: project("").with(tree{"agent/all.yaml": documents(
				bound("ClusterRole", "agent", "agent", rules("apps deployments *", "core services,secrets *")),
				deployment("widget-agent", "agent", "IMAGE")+"        args: [agent]\n",
			)}),
			needs: []model.Need{underSubcommand(ownerNeed("apps/deployments", "cmd"), "hub", 6)}, want: []string{hub},
		},
		"a finalizers rule is written where a flag can switch the code on": {
			files: module.with(tree{"hub/all.yaml": byFlag("hub", managerRules), "agent/all.yaml": byFlag("agent", rules("core pods create"))}),
			needs: []model.Need{inHubMode}, want: []string{hub, agent},
		},
		"one install leaves the hub's subcommand to the image": {
			files: project(readerRules).with(tree{"all.yaml": documents(complete("ClusterRole", managerRules), install("agent", readerRules))}),
			needs: inHub, want: []string{hub, "fill all.yaml"},
		},
	})
	plan := scenario{files: project(managerRules), needs: inHub, want: []string{hub}}.check(t)
	says(t, plan, "hub/all.yaml", model.Missing, "runs cmd hub")
	says(t, plan, "agent/all.yaml", model.NotNeeded, "it does not reach cmd/main.go:6, which is behind the subcommand hub")
}

func TestProgramsThatShareCode(t *testing.T) {
	t.Parallel()
	project := func(webhookRules string) tree {
		return module.with(tree{
			"k8s/controller.yaml": documents(bound("ClusterRole", "one", "one", managerRules), deployment("a", "one", operatorImage, "/sizer")),
			"k8s/webhook.yaml":    documents(bound("ClusterRole", "two", "two", webhookRules), deployment("b", "two", operatorImage, "/webhook")),
		})
	}
	shared := []model.Need{ownerNeed("acme.io/widgets", "cmd/sizer", "cmd/webhook")}
	run(t, map[string]scenario{
		"one has no part of the write": {files: project(rules("core secrets *")), needs: shared, want: []string{"fill k8s/controller.yaml", "fill k8s/webhook.yaml"}},
		"both can write the dependent": {files: project(rules("apps deployments *")), needs: shared, want: []string{"fill k8s/controller.yaml", "fill k8s/webhook.yaml"}},
	})
}

func TestCopiesInOtherInstalls(t *testing.T) {
	t.Parallel()
	other := func(rules, workload string) tree {
		return scaffold.with(tree{"other/all.yaml": documents(bound("ClusterRole", "other", "other", rules), workload)})
	}
	renamed := deployment("other", "other", "quay.io/acme/widget-enterprise")
	run(t, map[string]scenario{
		"it makes the same writes":       {files: other(rules("acme.io widgets *", "apps deployments *"), renamed), want: []string{fillScaffold, "fill other/all.yaml"}},
		"it cannot create the dependent": {files: other(rules("acme.io widgets *", "core secrets *"), renamed), want: []string{fillScaffold}},
		"it runs once":                   {files: other(managerRules, renamed+"      restartPolicy: Never\n"), want: []string{fillScaffold}},
	})
}

func TestRenderings(t *testing.T) {
	t.Parallel()
	when := func(condition, text string) string { return "{{- if " + condition + " }}\n" + text + "{{- end }}\n" }
	deletion := ownerNeed("/secrets", "cmd")
	deletion.Purpose, deletion.Resource, deletion.Verbs = needs.ChangeReferences, "secrets", []string{"delete"}
	twoSwitches := func(main string) tree {
		return helmChart("ClusterRole", "", "wide: true\nscoped: false").with(tree{
			roleTemplate:                  when("and .Values.wide (not .Values.scoped)", bound("ClusterRole", release, release, main)),
			"chart/templates/scoped.yaml": when("and .Values.scoped (not .Values.wide)", bound("Role", release, release, main)),
			"chart/templates/keys.yaml":   bound("Role", "signing-keys", release, rules("core secrets create,list")),
		})
	}
	pods := rules("core pods get")
	twoScopes := func(added string) string {
		return bound("ClusterRole", release, release, when(".Values.wide", readerRules+added)+pods) +
			when("not .Values.wide", "---\n"+bound("Role", release, release, readerRules+added))
	}
	run(t, map[string]scenario{
		"with no main role it is no install": {files: twoSwitches(managerRules), needs: []model.Need{deletion}},
		"nor with no custom resource":        {files: twoSwitches(rules("apps deployments *", "core secrets *")), needs: []model.Need{deletion}},
		"a mode with a Role does not get the rule in its ClusterRole": {
			files:  helmChart("ClusterRole", "", "wide: true").with(tree{roleTemplate: twoScopes("")}),
			want:   []string{fillTemplate, fillTemplate + " with wide=false"},
			edited: tree{roleTemplate: twoScopes(finalizerRule)},
		},
		"the defaults get the rule, though another value adds the owner's rules": {
			files: helmChart("ClusterRole", pods+when(".Values.widgets", readerRules), "widgets: false"), want: []string{fillTemplate},
		},
	})
}

func TestAGapInAChartNamesItsOwnRolesLine(t *testing.T) {
	t.Parallel()
	need := ownerNeed("acme.io/widgets", "cmd")
	need.Write = false
	for _, names := range [][2]string{{"viewer", "manager"}, {release + "-viewer", release + "-manager"}, {release + "-viewer", release}, {"{{ .Chart.Name }}", release}} {
		viewer := "{{- if false }}\n" + role("ClusterRole", names[0], readerRules) + "{{- end }}\n---\n" + role("ClusterRole", names[0], readerRules) + "---\n"
		files := helmChart("ClusterRole", "", "").with(tree{roleTemplate: viewer + bound("ClusterRole", names[1], release, managerRules)})
		plan := scenario{files: files, needs: []model.Need{need}, want: []string{"open " + roleTemplate, "unread-role"}}.check(t)
		if got, want := plan.Gaps[0].Role.Position.Line, strings.Count(viewer, "\n")+2; got != want {
			t.Errorf("%s is placed in line %d, want %d", names[1], got, want)
		}
	}
}

func TestASilencedFindingGetsNoEdit(t *testing.T) {
	t.Parallel()
	need := ownerNeed("acme.io/widgets", "cmd")
	twice := need
	twice.Evidence = slices.Concat(need.Evidence, at(need, "other.go", 1).Evidence)
	site := roleplan.Options{Silenced: func(finding model.Finding) bool { return finding.Position.File == "controller.go" }}
	inRole := roleplan.Options{ClusterRole: true, Silenced: func(finding model.Finding) bool { return finding.Code.ID == "cluster-owner-in-role" }}
	run(t, map[string]scenario{
		"at its only site":    {files: scaffold, options: site, want: []string{"open config/rbac/role.yaml"}},
		"at one of two sites": {files: scaffold, options: site, needs: []model.Need{twice}, want: []string{fillScaffold}},
		"a new ClusterRole": {
			files: module.with(tree{"all.yaml": complete("Role", managerRules)}), options: inRole,
			needs: []model.Need{clusterNeed()}, want: []string{"cluster-owner-in-role"},
		},
	})
}
