package roleplan_test

import (
	"fmt"
	"strings"
	"testing"
)

// crowds are projects with any number of roles.
var crowds = map[string]func(roles int) tree{
	"one account's": func(roles int) tree {
		return inOneFile(roles, func(name string) string {
			return bound("ClusterRole", name, "widget-operator", rules(name+".io things get"))
		})
	},
	"one account's, all for the owner": func(roles int) tree {
		return inOneFile(roles, func(name string) string { return bound("Role", name, "widget-operator", managerRules) })
	},
	"other software's": func(roles int) tree {
		return inOneFile(roles, func(name string) string {
			return documents(bound("ClusterRole", name, name, readerRules), deployment(name, name, "example.org/other/"+name))
		})
	},
	"those of one binary": func(roles int) tree {
		return inOneFile(roles, func(name string) string {
			return documents(bound("ClusterRole", name, name, rules(name+".io things get")), deployment(name, name, operatorImage))
		})
	},
	"copies": func(roles int) tree {
		return inFolders(roles, func(string) string { return complete("ClusterRole", managerRules) })
	},
	"add-ons": func(roles int) tree {
		return inFolders(roles, func(name string) string {
			return bound("ClusterRole", name, "widget-operator", rules(name+".io things get"))
		})
	},
	"add-ons that all run the operator": func(roles int) tree {
		return inFolders(roles, func(name string) string {
			return documents(bound("ClusterRole", name, "widget-operator", rules(name+".io things get")), deployment(name, "widget-operator", operatorImage))
		})
	},
	"strays": func(roles int) tree {
		return inFolders(roles, func(name string) string { return bound("ClusterRole", name, name, readerRules) })
	},
}

func inOneFile(count int, text func(name string) string) tree {
	texts := []string{complete("ClusterRole", managerRules)}
	for i := range count {
		texts = append(texts, text(fmt.Sprint("r", i)))
	}
	return module.with(tree{"k8s/all.yaml": strings.Join(texts, "---\n")})
}

func inFolders(count int, text func(name string) string) tree {
	files := inOneFile(0, text)
	for i := range count {
		files[fmt.Sprintf("k8s/%d/all.yaml", i)] = text(fmt.Sprint("r", i))
	}
	return files
}

// The cost of a plan should be linear in the number of roles.
func BenchmarkPlanByRoleCount(b *testing.B) {
	for name, newTree := range crowds {
		for _, roleCount := range []int{25, 200} {
			b.Run(fmt.Sprint(name, "/", roleCount), func(b *testing.B) { measurePlan(b, newTree(roleCount)) })
		}
	}
}

// The cost of reading and editing should be linear in the size of the input.
func BenchmarkPlanByInputSize(b *testing.B) {
	formatRoles := func(count int, account string) string {
		return numbered(count, func(name string) string {
			return "---\n" + bound("ClusterRole", name, account, rules(name+".io things get"))
		})
	}
	for _, scale := range []int{1, 6} {
		ruleCount, roleCount := 1500*scale, 100*scale
		plainFiles := module.with(tree{
			"k8s/main.yaml": bound("ClusterRole", "main", account, managerRules),
			"k8s/pod.yaml":  deployment(account, account, operatorImage),
		})
		for i := range roleCount {
			name := fmt.Sprint("r", i)
			plainFiles["k8s/"+name+".yaml"] = bound("ClusterRole", name, account, rules(name+".io things get"))
		}
		for name, files := range map[string]tree{
			"rules in a kustomization": withScaffoldRules(managerRules + manyRules(ruleCount)),
			"rules in a chart":         helmChart("ClusterRole", managerRules+manyRules(ruleCount), ""),
			"roles in a kustomization": withScaffoldRules(managerRules + formatRoles(roleCount, "controller-manager")),
			"roles in a chart":         helmChart("ClusterRole", managerRules+formatRoles(roleCount, release), ""),
			"roles in plain files":     plainFiles,
		} {
			b.Run(fmt.Sprint(name, "/", scale), func(b *testing.B) { measurePlan(b, files) })
		}
	}
}

func measurePlan(b *testing.B, files tree) {
	b.Helper()
	p := files.write(b)
	b.ReportAllocs()
	for b.Loop() {
		if plan, err := (scenario{}).plan(p); err != nil || len(plan.Edits) == 0 {
			b.Fatalf("no edit is planned: %q, %v", summary(plan), err)
		}
	}
}
