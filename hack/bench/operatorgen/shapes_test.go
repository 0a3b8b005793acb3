package operatorgen_test

import (
	"testing"

	"github.com/ownerrbac/ownerrbac/hack/bench/operatorgen"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func write(t *testing.T, shape operatorgen.Shape) (operatorgen.Project, testtool.Shell) {
	t.Helper()
	dir := t.TempDir()
	project, err := operatorgen.Write(dir, testtool.Root(), shape)
	if err != nil {
		t.Fatal(err)
	}
	return project, testtool.Shell{Dir: dir}
}

func TestEveryOwnerIsFound(t *testing.T) {
	for name, c := range map[string]struct {
		shape  operatorgen.Shape
		owners int
	}{
		"operator":         {operatorgen.Operator(7000), 5},
		"deep wrappers":    {operatorgen.DeepWrappers(1000), 3},
		"mutual recursion": {operatorgen.MutualRecursion(200), 10},
		"many owners":      {operatorgen.ManyOwners(500), 500},
		"diamonds":         {operatorgen.Diamonds(5), 1},
		"callers":          {operatorgen.LayersOfCallers(3, 3), 1},
		"callees":          {operatorgen.LayersOfCallees(3, 3), 1},
	} {
		t.Run(name, func(t *testing.T) {
			project, shell := write(t, c.shape)
			if len(project.Owners) != c.owners {
				t.Errorf("generated %d owners, want %d", len(project.Owners), c.owners)
			}
			if err := project.CheckRules([]byte(shell.Run(t, testtool.Binary(t), "rules").Stdout)); err != nil {
				t.Error(err)
			}
			shell.Run(t, testtool.Binary(t), "check")
		})
	}
}

func TestTheMissingRuleIsAdded(t *testing.T) {
	for name, shape := range map[string]operatorgen.Shape{"rules": operatorgen.ManyRules(20), "roles": operatorgen.ManyRoles(20)} {
		t.Run(name, func(t *testing.T) {
			project, shell := write(t, shape)
			if err := project.CheckPatch([]byte(shell.Run(t, testtool.Binary(t), "--diff").Stdout)); err != nil {
				t.Error(err)
			}
			if project.CheckPatch([]byte(" - adopter0sets/finalizers\n")) == nil {
				t.Error("a line of context passes for an added rule")
			}
		})
	}
}

// The scan tolerates type errors, so it would not tell.
func TestShapesCompile(t *testing.T) {
	for _, shape := range []operatorgen.Shape{
		operatorgen.Operator(7000), operatorgen.DeepWrappers(150), operatorgen.MutualRecursion(5),
		operatorgen.Diamonds(2), operatorgen.LayersOfCallers(2, 2), operatorgen.LayersOfCallees(2, 2),
	} {
		_, shell := write(t, shape)
		shell.Run(t, "go", "list", "-export", "./...")
	}
}

func TestCheckRulesNoticesEitherFault(t *testing.T) {
	project := operatorgen.Project{Owners: []string{"a.io/widgets"}}
	for rules, right := range map[string]bool{
		"- {apiGroups: [a.io], resources: [widgets/finalizers, gadgets]}":            true,
		"- {apiGroups: [b.io], resources: [widgets/finalizers]}":                     false,
		"- {apiGroups: [a.io], resources: [widgets/finalizers, gadgets/finalizers]}": false,
		"": false,
	} {
		if err := project.CheckRules([]byte(rules)); (err == nil) != right {
			t.Errorf("%s: %v", rules, err)
		}
	}
}
