package roleplan_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"reflect"
	"slices"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// stranger writes the charts, programs and roles of software that has nothing to do with the operator's owners.
type stranger struct{ *rand.Rand }

func (s stranger) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s stranger) rules() string {
	text := rules("core pods get")
	for range s.IntN(5) {
		text += rules(s.pick("apps deployments", "core services,secrets", "batch jobs", "other.io things", "core configmaps") + " " + s.pick("*", "get,list,watch", "create"))
	}
	return text
}

func (s stranger) files(name string) tree {
	kind := s.pick("Role", "ClusterRole")
	running := func(image string, command ...string) string {
		return documents(bound(kind, name, name, s.rules()), deployment(name, name, image, command...))
	}
	file := path.Join(s.pick(".", "k8s", "deploy", "config/rbac", "extras/"+name), name+".yaml")
	switch s.IntN(6) {
	case 0:
		dir := path.Join(s.pick("charts", "deploy", "."), name)
		return tree{
			dir + "/Chart.yaml":         "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n",
			dir + "/templates/all.yaml": running("example.org/other/"+name, s.pick("", "/manager", "/"+name)),
		}
	case 1:
		return tree{path.Join(s.pick("cmd", "tools", "hack"), name, "main.go"): "package main\n"}
	case 2:
		return tree{"cmd/" + name + "/main.go": "package main\n", file: running("quay.io/acme/"+name, "/"+name)}
	case 3:
		dir := "extras/" + name
		return tree{
			dir + "/kustomization.yaml": "namePrefix: " + name + "-\nresources: [all.yaml]\n",
			dir + "/all.yaml": documents(
				bound(kind, "manager-role", "controller-manager", s.rules()), deployment("controller-manager", "controller-manager", "example.org/other/"+name, "/manager"),
			),
		}
	case 4:
		return tree{file: running("example.org/other/" + name)}
	}
	return tree{file: s.pick(role(kind, name, s.rules()), bound(kind, name, name, s.rules()))}
}

// outcome plans for a scenario with other files, and keeps what a user would see of the scenario's own roles.
func outcome(t *testing.T, base scenario, files tree, folder string) roleplan.Plan {
	t.Helper()
	scanned := base
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if path.Base(file) == "main.go" {
			scanned.programs = append(scanned.programs, model.Program{Dir: path.Dir(file)})
		}
	}
	plan, err := scanned.plan(files.writeAs(t, folder))
	if err != nil {
		t.Fatal(err)
	}
	// An added program's role is listed too, with nothing to grant.
	plan.Checked = slices.DeleteFunc(plan.Checked, func(checked model.CheckedRole) bool {
		return base.files[checked.Role.Position.File] == "" && len(checked.Rules) == 0
	})
	for i := range plan.Checked {
		// More programs may call for other evidence.
		plan.Checked[i].Evidence, plan.Checked[i].Rules = "", nil
	}
	return roleplan.Plan{Gaps: plan.Gaps, Edits: plan.Edits, Findings: plan.Findings, Checked: plan.Checked}
}

func TestNoResultDependsOnTheFolderOrOnWhatIsUnrelated(t *testing.T) {
	t.Parallel()
	inProgram := func(dir string, files tree) scenario {
		return scenario{files: files.with(tree{dir + "/main.go": "package main\n"}), needs: []model.Need{ownerNeed("acme.io/widgets", dir)}}
	}
	whole, loose := complete("ClusterRole", managerRules), bound("ClusterRole", "main", "main", managerRules)
	nested := tree{"op/watches.yaml": "- chart: helm-charts/widget\n", "charts/copy/all.yaml": whole, "op/config/rbac/role.yaml": role("ClusterRole", "manager-role", managerRules)}
	builtIn := inProgram("cmd/operator", module.with(tree{"k8s/all.yaml": whole}))
	builtIn.needs = []model.Need{ownerNeed("apps/deployments", "cmd/operator")}
	for name, base := range map[string]scenario{
		"scaffold":         inProgram("cmd", scaffold),
		"chart":            inProgram("cmd/operator", helmChart("ClusterRole", managerRules, "")),
		"two installs":     inProgram("src/app", module.with(tree{"k8s/all.yaml": whole, "olm/csv.yaml": csv("permissions", managerRules)})),
		"no workload":      inProgram("cmd/sizer", module.with(tree{"k8s/rbac.yaml": loose})),
		"no module":        inProgram("cmd/operator", tree{"k8s/all.yaml": whole}),
		"a placeholder":    inProgram("cmd/sizer", module.with(tree{"k8s/rbac.yaml": loose, "k8s/run.yaml": deployment("main", "main", "IMAGE")})),
		"a built-in owner": builtIn,
		"an add-on": inProgram("cmd/operator", module.with(tree{
			"k8s/all.yaml": whole, "k8s/addon/rbac.yaml": bound("ClusterRole", "addon", "widget-operator", readerRules),
		})),
		"a Helm operator": {files: nested, needs: []model.Need{at(ownerNeed("acme.io/widgets", ""), "op/watches.yaml", 1)}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := outcome(t, base, base.files, "checkout")
			if len(want.Edits) == 0 {
				t.Fatalf("no role is edited: %q", summary(want))
			}
			for seed := range uint64(20) {
				s, added := stranger{rand.New(rand.NewPCG(seed, 12))}, tree{}
				folder := s.pick("widget-operator", "widgets", "operator", "main")
				for i := range s.IntN(4) {
					name := fmt.Sprint(s.pick("backup", "relay", "dash-board"), i)
					added, folder = added.with(s.files(name)), s.pick(folder, name, name+"-operator")
				}
				if got := outcome(t, base, base.files.with(added), folder); !reflect.DeepEqual(got, want) {
					t.Fatalf("seed %d, in %s, with %v:\ngot  %q in %v\nwant %q in %v",
						seed, folder, slices.Sorted(maps.Keys(added)), summary(got), got.Checked, summary(want), want.Checked)
				}
			}
		})
	}
}
