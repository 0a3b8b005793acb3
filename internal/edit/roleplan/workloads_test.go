package roleplan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

var (
	behindFlag       = model.When(model.Atom{Source: model.FlagSource, Name: "jobs", Type: model.BooleanFlag, Default: "false"})
	behindVariable   = model.When(model.Atom{Source: model.EnvironmentSource, Name: "JOBS"})
	behindSubcommand = model.When(model.Atom{Source: model.SubcommandSource, Operator: model.Equals, Operand: "sweep"})
	behindUnknown    = model.DependsOn(model.UnknownSource)
	jobRule          = rules("batch jobs list")
)

// workloadCase is a project whose program lists Jobs under condition.
type workloadCase struct {
	files     tree
	condition model.Condition
	allowed   []model.Grant
	// expected has an entry "SEVERITY, written|open[ with VALUES]" for each gap.
	expected []string
	// detail is a part of what the report says about the gaps.
	detail string
}

func (c workloadCase) plan(t *testing.T) roleplan.Plan {
	t.Helper()
	need := model.Need{
		Purpose: needs.Send, Kind: schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}, Resource: "jobs",
		Verbs: []string{"list"}, Scope: model.Namespaced, Write: true, Severity: model.Error, Allowed: c.allowed,
	}
	exact := need
	need.Evidence = []model.Evidence{{
		Site: model.Position{File: "cmd/main.go", Line: 7}, Programs: []model.Program{{Dir: "cmd"}}, When: c.condition, Exact: &exact,
	}}
	files := module.with(tree{"cmd/main.go": "", ".ownerrbac.yaml": "version: 1\nall: true\n"}, c.files)
	plan, err := scenario{needs: []model.Need{need}, options: roleplan.Options{Whole: true}}.plan(files.write(t))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func runWorkloadCases(t *testing.T, cases map[string]workloadCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plan := c.plan(t)
			var actual []string
			for _, gap := range plan.Gaps {
				state := map[bool]string{true: "written", false: "open"}[gap.Filled]
				actual = append(actual, fmt.Sprintf("%s, %s%s", gap.Need.Severity, state, model.With(gap.Values)))
			}
			if !slices.Equal(actual, c.expected) {
				t.Errorf("the gaps are %q, expected %q", actual, c.expected)
			}
			if report := fmt.Sprint(needs.Findings(plan.Gaps)); !strings.Contains(report, c.detail) {
				t.Errorf("the findings are %s, expected %q in them", report, c.detail)
			}
		})
	}
}

// newWorkload returns a Deployment of the operator, with further keys of its container.
func newWorkload(keys ...string) string {
	text := strings.Replace(deployment("widget-operator", "operator", operatorImage), "        command: []\n", "", 1)
	for _, key := range keys {
		text += indent(key, 8)
	}
	return text
}

func newManifests(keys ...string) tree {
	return tree{"all.yaml": documents(bound("ClusterRole", "widget-operator", "operator", managerRules), newWorkload(keys...))}
}

var writtenError, writtenWarning = []string{"error, written"}, []string{"warning, written"}

func TestConditionsOfContainers(t *testing.T) {
	t.Parallel()
	image := func(instructions string) tree {
		return newManifests().with(tree{"Dockerfile": "FROM scratch\n" + instructions})
	}
	shell := func(code string) tree {
		return newManifests("command: [sh, -c]", fmt.Sprintf("args: [%q]", code), `env: [{name: VALUE, value: "false"}]`)
	}
	const entrypoint = "ENTRYPOINT [\"/widget-operator\"]\n"
	runWorkloadCases(t, map[string]workloadCase{
		"the flag is passed":     {files: newManifests("args: [--jobs]"), condition: behindFlag, expected: writtenError, detail: "operator in all.yaml"},
		"the flag is not passed": {files: newManifests(), condition: behindFlag},
		"allow asks for a rule that is off": {
			files: newManifests(), condition: behindFlag, allowed: []model.Grant{{Group: "batch", Resource: "jobs"}}, expected: writtenWarning,
		},
		"only a sidecar has the flag": {
			files:     tree{"all.yaml": newManifests()["all.yaml"] + "      - {name: proxy, image: example.org/proxy, args: [--jobs]}\n"},
			condition: behindFlag,
		},
		"a reference to a variable": {
			files: newManifests("args: [--jobs=$(ON)]", `env: [{name: "ON", value: "true"}]`), condition: behindFlag, expected: writtenError,
		},
		"a placeholder":                   {files: newManifests("args: ['--jobs=${ON}']"), condition: behindFlag, expected: writtenError},
		"tini":                            {files: newManifests("command: [tini, --, /widget-operator, sweep]"), condition: behindSubcommand, expected: writtenError},
		"a shell that passes the flag":    {files: shell("date; exec /widget-operator --jobs"), condition: behindFlag, expected: writtenError},
		"a shell that expands a variable": {files: shell("exec /widget-operator --jobs=$VALUE"), condition: behindFlag},
		"a shell that assigns a variable": {files: shell("VALUE=1; /widget-operator --jobs=$VALUE"), condition: behindFlag, expected: writtenError},
		"a script":                        {files: newManifests("command: [/start.sh]"), condition: behindFlag, expected: writtenError},
		"the variable is set":             {files: newManifests(`env: [{name: JOBS, value: "1"}]`), condition: behindVariable, expected: writtenError},
		"the variable is not set":         {files: newManifests(), condition: behindVariable},
		"envFrom": {
			files: newManifests("envFrom: [{configMapRef: {name: settings}}]"), condition: behindVariable, expected: writtenError, detail: "do not decide",
		},
		"the image sets the variable":         {files: image("ENV JOBS true\n" + entrypoint), condition: behindVariable, expected: writtenError},
		"the image passes the flag":           {files: image(entrypoint + "CMD [\"--jobs\"]\n"), condition: behindFlag, expected: writtenError},
		"the image runs another subcommand":   {files: image(entrypoint + "CMD [\"serve\"]\n"), condition: behindSubcommand},
		"the image's entrypoint is not known": {files: newManifests(), condition: behindSubcommand, expected: writtenError},
		"args replace CMD":                    {files: image(entrypoint + "CMD [\"--jobs\"]\n").with(newManifests("args: [--v=2]")), condition: behindFlag},
		"a discovery check":                   {files: newManifests(), condition: model.DependsOn(model.DiscoverySource), expected: writtenWarning},
	})
}

func TestConfiguredWorkloads(t *testing.T) {
	t.Parallel()
	undeployed := tree{"config/rbac/role.yaml": bound("ClusterRole", "manager-role", "agent", managerRules)}
	configure := func(arguments string) tree {
		return undeployed.with(tree{".ownerrbac.yaml": "version: 1\nworkloads:\n- {account: agent, program: cmd, args: [" + arguments + "]}\n"})
	}
	runWorkloadCases(t, map[string]workloadCase{
		"no workload":          {files: undeployed, condition: behindFlag, expected: writtenWarning, detail: `under "workloads"`},
		"it passes the flag":   {files: configure("--jobs"), condition: behindFlag, expected: writtenError},
		"it omits the flag":    {files: configure(""), condition: behindFlag},
		"it has no subcommand": {files: configure(""), condition: behindSubcommand},
	})
	files := undeployed.with(module, tree{".ownerrbac.yaml": "version: 1\nworkloads:\n- {account: other}\n"})
	const expected = `.ownerrbac.yaml:3: no manifest binds a role to the account "other"`
	if _, err := (scenario{}).plan(files.write(t)); err == nil || err.Error() != expected {
		t.Errorf("the error is %v, expected %s", err, expected)
	}
}

func TestConditionsOfRenderings(t *testing.T) {
	t.Parallel()
	when := func(value, text string) string { return "{{- if .Values." + value + " }}\n" + text + "{{- end }}\n" }
	newChart := func(values, addedRules, arguments string) tree {
		return tree{
			"chart/Chart.yaml":              "apiVersion: v2\nname: widgets\nversion: 0.1.0\n",
			"chart/values.yaml":             values,
			"chart/templates/rbac.yaml":     bound("ClusterRole", "widget-operator", "operator", managerRules+addedRules),
			"chart/templates/workload.yaml": newWorkload("args:", "- --v=2") + arguments,
		}
	}
	const flag, printedFlag = "        - --jobs\n", "        - --jobs={{ .Values.jobs }}\n"
	runWorkloadCases(t, map[string]workloadCase{
		"one value adds the flag and the rule": {files: newChart("jobs: false", when("jobs", jobRule), when("jobs", flag)), condition: behindFlag},
		"a value adds only the flag": {
			files: newChart("jobs: false", "", when("jobs", flag)), condition: behindFlag, expected: []string{"error, open with jobs=true"},
		},
		"a value is printed in the flag": {
			files: newChart("jobs: false", "", printedFlag), condition: behindFlag, expected: []string{"error, open with jobs=true"},
		},
		"the defaults pass the flag, and another value adds the rule": {
			files: newChart("jobs: true\nrule: false", when("rule", jobRule), printedFlag), condition: behindFlag, expected: writtenError,
		},
		"a value removes a rule that is always needed": {
			files: newChart("rule: true", when("rule", jobRule), ""), expected: []string{"warning, open with rule=false"},
		},
		"a value adds the rule for an unknown setting": {
			files: newChart("rule: false", when("rule", jobRule), ""), condition: behindUnknown, expected: []string{"warning, open"},
		},
		"no value adds the rule for an unknown setting": {files: newChart("", "", ""), condition: behindUnknown, expected: writtenError},
	})
}

func TestConditionsOfOverlays(t *testing.T) {
	t.Parallel()
	newOverlay := func(baseRules, patches string) tree {
		return tree{
			"base/kustomization.yaml": "resources: [all.yaml]\n",
			"base/all.yaml":           documents(bound("ClusterRole", "operator", "operator", baseRules+managerRules), newWorkload()),
			"top/kustomization.yaml":  "resources: [../base]\npatches:\n" + patches,
			"top/flag.yaml":           newWorkload("args: [--jobs]"),
		}
	}
	patchRole := func(operation string) string {
		return "- target: {kind: ClusterRole}\n  patch: '[" + operation + "]'\n"
	}
	removal := patchRole(`{"op": "remove", "path": "/rules/0"}`)
	addition := patchRole(`{"op": "add", "path": "/rules/-", "value": {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["list"]}}`)
	runWorkloadCases(t, map[string]workloadCase{
		"a patch adds the flag": {files: newOverlay("", "- path: flag.yaml\n"), condition: behindFlag, expected: writtenError},
		"a patch removes the rule for an unknown setting": {
			files: newOverlay(jobRule, removal), condition: behindUnknown, expected: []string{"warning, open"}, detail: "a patch of top removes",
		},
		"the patch of a base is kept when the overlay fails": {
			files: newOverlay("", "- path: absent.yaml\n").with(tree{
				"base/kustomization.yaml": "resources: [all.yaml]\npatches:\n" + addition, "top/absent.yaml": role("ClusterRole", "absent", jobRule),
			}),
		},
		"a directory for a version of Kubernetes": {files: tree{"k8s-1.30/all.yaml": newManifests()["all.yaml"]}, expected: writtenError},
	})
}

func TestOtherUsersOfARole(t *testing.T) {
	t.Parallel()
	const sidecar = "      - {name: proxy, image: example.org/proxy}\n"
	tool := deployment("sweeper", "operator", "ko://github.com/acme/widget-operator/hack/sweeper")
	for expected, files := range map[string]tree{
		"": newManifests(),
		"another container of widget-operator": newManifests().with(tree{
			"kustomization.yaml": "resources: [all.yaml]\npatches: [{path: proxy.yaml}]\n", "proxy.yaml": newWorkload() + sidecar,
		}),
		"the workload sweeper": {"all.yaml": documents(newManifests()["all.yaml"], tool), "hack/sweeper/main.go": ""},
	} {
		if actual := (workloadCase{files: files}).plan(t).Match.ListRoleUsages(nil)[0].Uncertainty; actual != expected {
			t.Errorf("the uncertainty is %q, expected %q", actual, expected)
		}
	}
	for expected, condition := range map[int]model.Condition{1: behindFlag, 0: behindSubcommand} {
		plan := workloadCase{files: newManifests("args: [serve]"), condition: condition}.plan(t)
		if actual := len(plan.Match.ListRoleUsages(nil)[0].Needs); actual != expected {
			t.Errorf("%d needs explain the role for a call %s, expected %d", actual, condition, expected)
		}
	}
}

func TestOnlyCopiesAreComparedAndEdited(t *testing.T) {
	t.Parallel()
	other := func(workload string) tree {
		return scaffold.with(tree{"other/all.yaml": documents(bound("ClusterRole", "other", "other", jobRule+readerRules), workload)})
	}
	service := deployment("other", "other", operatorImage, "/manager")
	for expected, workload := range map[int]string{1: service, 0: strings.Replace(service, "kind: Deployment", "kind: Job", 1)} {
		if actual := len((workloadCase{files: other(workload)}).plan(t).Match.Drifts()); actual != expected {
			t.Errorf("%d roles drift, expected %d, with\n%s", actual, expected, workload)
		}
	}
	operand := documents(bound("ClusterRole", "cache", "cache", rules("core pods get")), deployment("cache", "cache", "quay.io/widget/cache", "/manager"))
	if gaps := (workloadCase{files: scaffold.with(tree{"pkg/operand.yaml": operand})}).plan(t).Gaps; len(gaps) != 1 {
		t.Errorf("the gaps are %v, expected none in the role of the operand", gaps)
	}
}

func TestAnotherManagerOfTheInstallGainsNoRule(t *testing.T) {
	t.Parallel()
	// Both accounts write the custom resource, both commands are /manager, and both images have one registry path.
	manifests := documents(
		bound("ClusterRole", "widget", "widget", rules("example.com widgets update")),
		deployment("widget", "widget", "quay.io/widget/widget-operator", "/manager"),
		bound("ClusterRole", "mesh", "mesh", rules("example.com widgets update")),
		deployment("mesh", "mesh", "quay.io/widget/mesh", "/manager"),
	)
	need := model.Need{
		Purpose: needs.Send, Kind: schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}, Resource: "widgets",
		Verbs: []string{"delete"}, Scope: model.Namespaced, Write: true, Severity: model.Error,
		Evidence: []model.Evidence{{Site: model.Position{File: "cmd/manager/main.go"}, Programs: []model.Program{{Dir: "cmd/manager"}}}},
	}
	files := module.with(tree{"cmd/manager/main.go": "", "deploy/all.yaml": manifests})
	plan, err := scenario{needs: []model.Need{need}, options: roleplan.Options{Whole: true}}.plan(files.write(t))
	if err != nil {
		t.Fatal(err)
	}
	if len(plan.Gaps) != 1 || plan.Gaps[0].Role.Name != "widget" {
		t.Errorf("the gaps are %v, expected one in the role widget", plan.Gaps)
	}
}
