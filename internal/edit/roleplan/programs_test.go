package roleplan_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

func TestPrograms(t *testing.T) {
	t.Parallel()
	both := managerRules + rules("acme.io gadgets *")
	pair := func(first, second string) tree {
		return module.with(tree{
			"k8s/sizer.yaml": bound("ClusterRole", "one", "one", both), "k8s/painter.yaml": bound("ClusterRole", "two", "two", both),
			"k8s/run.yaml": documents(first, second),
		})
	}
	needs := []model.Need{ownerNeed("acme.io/widgets", "cmd/sizer"), ownerNeed("acme.io/gadgets", "cmd/painter")}
	each := []string{"fill k8s/sizer.yaml", "fill k8s/painter.yaml"}
	edited := tree{
		"k8s/sizer.yaml":   bound("ClusterRole", "one", "one", both+finalizerRule),
		"k8s/painter.yaml": bound("ClusterRole", "two", "two", both+rules("acme.io gadgets/finalizers update")),
	}
	byCommand := pair(deployment("a", "one", operatorImage, "/bin/sizer"), deployment("b", "two", operatorImage, "sh", "-c", "painter --fast"))
	addon := tree{"addon/all.yaml": documents(
		bound("ClusterRole", "addon", "addon", readerRules), binding("ClusterRoleBinding", "ClusterRole", "widget-manager-role", "addon"),
		deployment("addon", "addon", operatorImage, "/addon"),
	)}
	anonymous := pair(deployment("a", "one", "x/a"), deployment("b", "two", "x/b"))
	run(t, map[string]scenario{
		"by command": {files: byCommand, needs: needs, want: each, edited: edited},
		"by image":   {files: pair(deployment("a", "one", "quay.io/acme/widget-sizer"), deployment("b", "two", "quay.io/acme/painter")), needs: needs, want: each, edited: edited},
		"by import path": {
			files: pair(deployment("a", "one", "ko://github.com/acme/widget-operator/cmd/sizer"), deployment("b", "two", "ko://github.com/acme/widget-operator/cmd/painter")),
			needs: needs, want: each, edited: edited,
		},
		"by builds that are chained": {
			files: pair(deployment("a", "one", operatorImage), deployment("b", "two", operatorImage, "/p")).with(tree{
				"Dockerfile": "RUN go build -o /out/s ./cmd/sizer && \\\n  go build -o /out/p ./cmd/painter\nENTRYPOINT [\"/s\"]\n",
			}),
			needs: needs, want: each, edited: edited,
		},
		"by what the Dockerfile builds": {
			files: pair(deployment("a", "one", operatorImage), deployment("b", "two", operatorImage, "/p")).with(tree{
				"Dockerfile": "RUN go build -o /out/s ./cmd/sizer\nRUN go build \\\n  -o /out/p cmd/painter/main.go\nENTRYPOINT [\"/s\"]\n",
			}),
			needs: needs, want: each, edited: edited,
		},
		"by the configuration": {
			files: anonymous.with(tree{".ownerrbac.yaml": "version: 1\nroles:\n- {path: k8s/sizer.yaml, programs: [cmd/sizer]}\n- {path: k8s/painter.yaml, programs: [./cmd/painter]}\n", "cmd/sizer/main.go": "", "cmd/painter/main.go": ""}),
			needs: needs, want: each, edited: edited,
		},
		"named roles keep to their own programs": {files: byCommand, needs: needs, roles: []string{"k8s/sizer.yaml", "k8s/painter.yaml"}, want: each, edited: edited},
		"by nothing":                             {files: anonymous, needs: needs, want: []string{"ambiguous-role", "ambiguous-role"}},
		"a tool's need is not the operator's": {
			files: scaffold, programs: []model.Program{{Dir: "cmd"}}, needs: []model.Need{ownerNeed("acme.io/widgets", "cmd/kubectl-widget")}, want: []string{"program-without-role"},
		},
		"a program outside the scan keeps its role": {
			files: scaffold.with(tree{"cmd/main.go": ""}), needs: []model.Need{ownerNeed("acme.io/widgets", "cmd/agent")}, want: []string{"program-without-role"},
		},
		"an add-on that binds the operator's role": {
			files:    scaffold.with(addon, tree{"config/rbac/role.yaml": role("ClusterRole", "manager-role", managerRules+finalizerRule)}),
			programs: []model.Program{{Dir: "cmd"}}, needs: []model.Need{ownerNeed("acme.io/widgets", "cmd/addon")},
		},
		"an add-on that gets the rule with the operator's role": {
			files: scaffold.with(addon), needs: []model.Need{ownerNeed("acme.io/widgets", "cmd", "cmd/addon")}, want: []string{fillScaffold},
		},
		"a need of both a tool and the operator": {files: scaffold, needs: []model.Need{ownerNeed("acme.io/widgets", "cmd", "cmd/kubectl-widget")}, want: []string{fillScaffold}},
		"the charts of a hybrid operator":        {files: scaffold, programs: []model.Program{{Dir: "cmd"}}, needs: []model.Need{ownerNeed("acme.io/widgets", "")}, want: []string{fillScaffold}},
	})
}

func TestSharedBinary(t *testing.T) {
	t.Parallel()
	shared := func(controller, webhook string) tree {
		return module.with(tree{
			"k8s/controller.yaml": bound("ClusterRole", "controller", "controller", controller), "k8s/webhook.yaml": bound("ClusterRole", "webhook", "webhook", webhook),
			"k8s/run.yaml": documents(deployment("controller", "controller", operatorImage), deployment("webhook", "webhook", operatorImage)),
		})
	}
	controller, webhook := []string{"fill k8s/controller.yaml"}, []string{"fill k8s/webhook.yaml"}
	both := slices.Concat(controller, webhook)
	// Both workloads start the program in the same way, so both run its code, whatever their roles grant.
	run(t, map[string]scenario{
		"one works with the owner":    {files: shared(readerRules, rules("core pods get")), want: both},
		"one writes the dependent":    {files: shared(managerRules, rules("acme.io widgets *")), want: both},
		"both do both":                {files: shared(managerRules, managerRules), want: both},
		"neither does either":         {files: shared(rules("core pods get"), rules("core nodes get")), want: both},
		"one of two equals has it":    {files: shared(managerRules+finalizerRule, managerRules), want: webhook},
		"the user settles it":         {files: shared(managerRules, managerRules), roles: []string{"k8s/controller.yaml"}, want: controller},
		"the user names both of them": {files: shared(managerRules, managerRules), roles: []string{"k8s/controller.yaml", "k8s/webhook.yaml"}, want: both},
	})
}

func TestNamedRoles(t *testing.T) {
	t.Parallel()
	first, second := role("Role", "first", managerRules), role("Role", "second", managerRules)
	run(t, map[string]scenario{
		"only the named file": {files: scaffold.with(tree{"x.yaml": first}), roles: []string{"x.yaml"}, want: []string{"fill x.yaml"}},
		"wherever it lies, whatever its name": {
			files: module.with(tree{"testdata/v1.2/role.txt": first, ".ci/role.yaml": role("Role", "empty", "")}), roles: []string{"testdata/v1.2/role.txt", "./.ci/role.yaml"},
			want: []string{"fill testdata/v1.2/role.txt", "fill .ci/role.yaml"},
		},
		"a kustomization": {files: scaffold.with(tree{"x.yaml": complete("Role", managerRules)}), roles: []string{"config/default"}, want: []string{fillScaffold}},
		"the one of several that fits": {
			files: module.with(tree{"x.yaml": documents(role("Role", "leader-election", electionRules), first, role("Role", "viewer", readerRules))}), roles: []string{"x.yaml"},
			want: []string{"fill x.yaml"}, edited: tree{"x.yaml": documents(role("Role", "leader-election", electionRules), first+finalizerRule, role("Role", "viewer", readerRules))},
		},
		"two that fit": {files: module.with(tree{"x.yaml": documents(first, second)}), roles: []string{"x.yaml"}, want: []string{"ambiguous-role"}},
		"one by name": {
			files: module.with(tree{"x.yaml": documents(first, second)}), roles: []string{"x.yaml#second"},
			want: []string{"fill x.yaml"}, edited: tree{"x.yaml": documents(first, second+finalizerRule)},
		},
	})
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	standard := func(text string) tree { return scaffold.with(tree{"config/rbac/role.yaml": text}) }
	for want, s := range map[string]scenario{
		"config/rbac/role.yaml:2: invalid YAML":          {files: standard("kind: ClusterRole\nrules: a: b\n")},
		"config/rbac/role.yaml:1: invalid YAML":          {files: standard("a: b: c\n")},
		"config/rbac/role.yaml: it holds no Role":        {files: standard("")},
		"config/rbac/role.yaml:":                         {files: standard(role("ClusterRole", "manager-role", "- verbs: get\n"))},
		"dist/install.yaml:":                             {files: scaffold.with(tree{"dist/install.yaml": complete("Role", managerRules) + "a: [\n"})},
		"k8s/role.yaml:":                                 {files: module.with(tree{"k8s/role.yaml": role("Role", "a", managerRules+"- [\n")})},
		"config/rbac/account.yaml: it holds no Role":     {files: scaffold, roles: []string{"config/rbac/account.yaml"}},
		`no Role or ClusterRole named "other"`:           {files: scaffold, roles: []string{"config/rbac/role.yaml#other"}},
		"missing.yaml: no such file":                     {files: scaffold, roles: []string{"missing.yaml"}},
		"../role.yaml: the role is outside the project":  {files: scaffold, roles: []string{"../role.yaml"}},
		".ownerrbac.yaml:3: the program cmd/x does not ": {files: scaffold.with(tree{".ownerrbac.yaml": "version: 1\nroles:\n- {path: config/rbac/role.yaml, programs: [cmd/x]}\n"})},
	} {
		_, err := s.plan(s.files.write(t))
		if _, isInput := errors.AsType[*model.InputError](err); !isInput || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an input error with %q", err, want)
		}
	}
}

func TestClusterScopedOwners(t *testing.T) {
	t.Parallel()
	needs, widen := []model.Need{clusterNeed()}, roleplan.Options{ClusterRole: true}
	namespaced := scaffold.with(tree{
		"config/rbac/role.yaml":    role("Role", "manager-role", managerRules+finalizerRule),
		"config/rbac/binding.yaml": binding("RoleBinding", "Role", "manager-role", "controller-manager"),
	})
	whole, onlyRoles := complete("Role", managerRules), []string{"cluster-owner-in-role"}
	run(t, map[string]scenario{
		"a ClusterRole takes it":        {files: scaffold, needs: needs, want: []string{fillScaffold}},
		"a Role's grant does not count": {files: namespaced, needs: needs, want: onlyRoles},
		"nor a ClusterRole's in a RoleBinding": {files: namespaced.with(tree{
			"config/rbac/role.yaml":    role("ClusterRole", "manager-role", managerRules+finalizerRule),
			"config/rbac/binding.yaml": binding("RoleBinding", "ClusterRole", "manager-role", "controller-manager"),
		}), needs: needs, want: onlyRoles},
		"written for kustomize": {files: namespaced, needs: needs, options: widen, want: []string{"fill config/rbac/binding.yaml"}},
		"written for manifests": {files: module.with(tree{"all.yaml": strings.TrimSuffix(whole, "\n")}), needs: needs, options: widen, want: []string{"fill all.yaml"}},
		"written with no namespace to go by": {
			files: module.with(tree{"all.yaml": strings.Replace(whole, "  namespace: system\n", "", 1)}), needs: needs, options: widen, want: []string{"fill all.yaml", "assumed-namespace"},
		},
		"written beside JSON": {files: module.with(tree{"all.json": toJSON(t, asList(whole))}), needs: needs, options: widen, want: []string{"fill all-cluster-owners.yaml"}},
		"written in a CSV":    {files: module.with(tree{"csv.yaml": csv("permissions", managerRules)}), needs: needs, options: widen, want: []string{"fill csv.yaml"}},
		"written in a chart": {
			files: helmChart("Role", managerRules, ""), needs: needs, options: widen, want: []string{"fill chart/templates/cluster-owners.yaml"},
		},
	})
}

func TestAccounts(t *testing.T) {
	t.Parallel()
	s := scenario{files: scaffold.with(helmChart("ClusterRole", managerRules, ""))}
	found, err := s.discover(s.files.write(t))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, account := range found.Accounts(s.allNeeds(), nil) {
		got = append(got, strings.Join([]string{account.Program.Dir, account.Install, account.Namespace, account.Name, account.Needs[0].Resource}, " "))
	}
	if want := []string{"cmd config/default widgets widget-controller-manager widgets/finalizers", "cmd chart  release-name widgets/finalizers"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
