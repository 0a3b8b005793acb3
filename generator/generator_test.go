package generator_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/generator"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const roleFile = "config/rbac/role.yaml"

// enterExample makes a copy of the example operator the working folder.
func enterExample(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testtool.Root(), "examples", "backup-operator"))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func resources(rules []rbacv1.PolicyRule) string {
	var all []string
	for _, rule := range rules {
		all = append(all, rule.Resources...)
	}
	return strings.Join(all, " ")
}

func expectRole(t *testing.T, file, want string) {
	t.Helper()
	var role rbacv1.ClusterRole
	if err := yaml.UnmarshalStrict([]byte(read(t, file)), &role); err != nil {
		t.Fatal(err)
	}
	if got := role.Name + ": " + resources(role.Rules); got != want {
		t.Errorf("%s holds %s, want %s", file, got, want)
	}
}

func TestRunPlansAndApplyWrites(t *testing.T) {
	enterExample(t)
	before := read(t, roleFile)
	plan, err := generator.Run(t.Context(), generator.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := resources(plan.Rules); got != "backuppolicies/finalizers cronjobs/finalizers" {
		t.Errorf("rules for %s", got)
	}
	if len(plan.Findings) != 2 || plan.Findings[0].Code != "missing-finalizers-rule" || plan.Findings[0].Severity != "error" {
		t.Errorf("findings %+v", plan.Findings)
	}
	if read(t, roleFile) != before || !strings.Contains(plan.Diff(), "+++ b/"+roleFile) {
		t.Errorf("Run must plan and not write; its diff:\n%s", plan.Diff())
	}
	if err := plan.Apply(); err != nil {
		t.Fatal(err)
	}
	again, err := generator.Run(t.Context(), generator.Options{})
	if err != nil || again.Diff() != "" || len(again.Findings) > 0 {
		t.Errorf("a second run gave %+v, %v", again, err)
	}
}

// runGenerators does what controller-gen does with its arguments.
func runGenerators(t *testing.T, arguments ...string) {
	t.Helper()
	registry := &markers.Registry{}
	err := markers.RegisterAll(registry,
		markers.Must(markers.MakeDefinition("rbac", markers.DescribesPackage, rbac.Generator{})),
		markers.Must(markers.MakeDefinition("ownerrbac", markers.DescribesPackage, generator.Generator{})),
		markers.Must(markers.MakeDefinition("output:dir", markers.DescribesPackage, genall.OutputToDirectory(""))),
		genall.InputPathsMarker,
	)
	if err != nil {
		t.Fatal(err)
	}
	runtime, err := genall.FromOptions(registry, arguments)
	if err != nil {
		t.Fatal(err)
	}
	var errors strings.Builder
	runtime.ErrorWriter = &errors
	if runtime.Run() {
		t.Fatalf("the generators failed: %s", &errors)
	}
}

func TestGeneratorEditsTheRoleAfterTheRBACGenerator(t *testing.T) {
	enterExample(t)
	if err := os.WriteFile("cmd/rbac.go", []byte("package main\n\n// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	rbacArguments := []string{"rbac:roleName=backup-operator", "paths=./...", "output:dir=config/rbac"}
	runGenerators(t, append(rbacArguments, "ownerrbac:markers=true")...)
	expectRole(t, roleFile, "backup-operator: backuppolicies/finalizers cronjobs/finalizers jobs")

	edited := read(t, roleFile)
	runGenerators(t, rbacArguments...)
	if got := read(t, roleFile); got != edited {
		t.Errorf("the rbac generator alone wrote:\n%s\nnot:\n%s", got, edited)
	}
}

func TestGeneratorWritesANamedRoleWhereItIsTold(t *testing.T) {
	enterExample(t)
	runGenerators(t, "ownerrbac:roleName=owners", "paths=./...", "output:dir=out")
	expectRole(t, "out/ownerrbac_role.yaml", "owners: backuppolicies/finalizers cronjobs/finalizers")
	expectRole(t, roleFile, "backup-operator: backuppolicies cronjobs configmaps")
}
