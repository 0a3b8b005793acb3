package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ownerrbac/ownerrbac/hack/bench/operatorgen"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const (
	usualLines = 100_000
	hugeLines  = 1_000_000
)

var scenarios = []struct {
	name string
	run  func(context.Context, *bench) error
}{
	{"checkout", runCheckout},
	{"operator", runOperator},
	{"growth", runGrowth},
	{"stress", runStress},
	{"calls", runCalls},
	{"roles", runRoles},
	{"scaffold", runScaffold},
}

func scenarioNames() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

func (b *bench) check(label, dir string) command {
	return command{label: label, dir: dir, args: []string{b.ownerrbac, "check"}, judges: true}
}

func (b *bench) wholeRole(label, dir string) command {
	return command{label: label, dir: dir, args: []string{b.ownerrbac, "rules", "--all"}}
}

func goList(dir string) command {
	return command{label: "go list -deps", dir: dir, args: []string{"go", "list", "-deps", "./..."}}
}

func withEmptyCache(c command) command {
	c.label, c.cold = c.label+", empty GOCACHE", true
	return c
}

func runCheckout(ctx context.Context, b *bench) error {
	if b.checkout == "" {
		fmt.Println("\nNo checkout was named.")
		return nil
	}
	fmt.Printf("\nThe checkout %s\n", b.checkout)
	return b.againstControllerGen(ctx, b.checkout, 0.4)
}

func runOperator(ctx context.Context, b *bench) error {
	fmt.Println("\nA generated operator")
	dir, err := b.generate(ctx, "operator-100k", operatorgen.Operator(usualLines))
	if err != nil {
		return err
	}
	return b.againstControllerGen(ctx, dir, 0.5)
}

func (b *bench) againstControllerGen(ctx context.Context, dir string, limit float64) error {
	check := b.check("ownerrbac check", dir)
	preflight := command{label: "ownerrbac preflight", dir: dir, args: []string{b.ownerrbac, "preflight"}, judges: true}
	generator := command{label: "controller-gen rbac", dir: dir, args: []string{
		b.controllerGen, "rbac:roleName=manager", "paths=./...", fmt.Sprintf("output:rbac:dir=%q", filepath.Join(b.scratch, "rbac")),
	}}
	costs, err := b.measure(ctx, check, preflight, generator, goList(dir), withEmptyCache(check), withEmptyCache(generator), withEmptyCache(goList(dir)),
		b.wholeRole("ownerrbac rules --all", dir))
	if err != nil {
		return err
	}
	ours, ourPreflight, theirs, oursCold, theirsCold := costs[0], costs[1], costs[2], costs[4], costs[5]
	printTargets(os.Stdout,
		ratio("check against controller-gen, wall time", ours.wall, theirs.wall, limit),
		ratio("the same with an empty GOCACHE", oursCold.wall, theirsCold.wall, 0.6),
		target{"check's peak memory", float64(max(ours.peak, oursCold.peak)) / megabyte, 200, "MB"},
		ratio("preflight against controller-gen, wall time", ourPreflight.wall, theirs.wall, 1),
		ratio("rules --all against controller-gen, wall time", costs[7].wall, theirs.wall, 1),
		target{"its peak memory", float64(costs[7].peak) / megabyte, 400, "MB"},
	)
	return nil
}

func runGrowth(ctx context.Context, b *bench) error {
	fmt.Println("\nTen times the lines")
	usual, err := b.generate(ctx, "operator-100k", operatorgen.Operator(usualLines))
	if err != nil {
		return err
	}
	huge, err := b.generate(ctx, "operator-1m", operatorgen.Operator(hugeLines))
	if err != nil {
		return err
	}
	costs, err := b.measure(ctx, b.check("ownerrbac check, 100,000 lines", usual), b.check("ownerrbac check, 1,000,000 lines", huge),
		b.wholeRole("ownerrbac rules --all, 100,000 lines", usual), b.wholeRole("ownerrbac rules --all, 1,000,000 lines", huge))
	if err != nil {
		return err
	}
	printTargets(os.Stdout, ratio("wall time", costs[1].wall, costs[0].wall, 12), ratio("peak memory", costs[1].peak, costs[0].peak, 12),
		ratio("wall time of rules --all", costs[3].wall, costs[2].wall, 12), ratio("peak memory of rules --all", costs[3].peak, costs[2].peak, 12))
	return nil
}

func runStress(ctx context.Context, b *bench) error {
	fmt.Println("\nStress shapes")
	var commands []command
	for _, s := range []struct {
		name  string
		shape operatorgen.Shape
	}{
		{"wrappers-1000-deep", operatorgen.DeepWrappers(1000)},
		{"recursion-200-functions", operatorgen.MutualRecursion(200)},
		{"owners-500", operatorgen.ManyOwners(500)},
	} {
		dir, err := b.generate(ctx, s.name, s.shape)
		if err != nil {
			return err
		}
		commands = append(commands, b.check("ownerrbac check, "+s.name, dir))
	}
	costs, err := b.measure(ctx, commands...)
	if err != nil {
		return err
	}
	printTargets(os.Stdout, target{"the slowest, wall time", max(costs[0].wall, costs[1].wall, costs[2].wall).Seconds(), 10, "s"})
	return nil
}

func runScaffold(ctx context.Context, b *bench) error {
	fmt.Println("\nA fresh kubebuilder scaffold")
	dir, err := b.scaffold(ctx)
	if err != nil {
		return err
	}
	costs, err := b.measure(ctx, b.check("ownerrbac check", dir), goList(dir))
	if err != nil {
		return err
	}
	printTargets(os.Stdout, ratio("check against go list, wall time", costs[0].wall, costs[1].wall, 2))
	return nil
}

// generate writes a project, and makes sure that the answer to be timed is the right one.
func (b *bench) generate(ctx context.Context, name string, shape operatorgen.Shape) (dir string, err error) {
	dir = filepath.Join(b.projects, name)
	project, err := operatorgen.Write(dir, testtool.Root(), shape)
	if err != nil {
		return "", err
	}
	rules, err := output(ctx, dir, b.ownerrbac, "rules")
	if err != nil {
		return "", err
	}
	if err := project.CheckRules(rules); err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	fmt.Printf("  %s: %d lines, all %d owners found\n", name, project.Lines, len(project.Owners))
	return dir, nil
}

// scaffold reuses one that was kept, since kubebuilder refuses to write over it.
func (b *bench) scaffold(ctx context.Context) (dir string, err error) {
	dir = filepath.Join(b.projects, "scaffold")
	if _, err := os.Stat(filepath.Join(dir, "config", "crd", "bases")); err == nil {
		return dir, nil
	}
	kubebuilder, err := testtool.Install(ctx, "kubebuilder")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	for _, step := range [][]string{
		{kubebuilder, "init", "--domain=example.com", "--repo=example.com/scaffold"},
		{kubebuilder, "create", "api", "--group=cache", "--version=v1", "--kind=Widget", "--resource", "--controller", "--make=false"},
		{b.controllerGen, "object", "rbac:roleName=manager-role", "crd", "paths=./...", "output:crd:artifacts:config=config/crd/bases"},
	} {
		if _, err := output(ctx, dir, step...); err != nil {
			return "", err
		}
	}
	return dir, nil
}
