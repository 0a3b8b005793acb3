package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ownerrbac/ownerrbac/hack/bench/operatorgen"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const (
	mostSeconds   = 5
	mostMegabytes = 300
	// patience is what a run may take, on average, before its shape is given up.
	patience = 6 * mostSeconds * time.Second
)

// scaled is a shape whose size in bytes follows the scale.
type scaled struct {
	name  string
	shape operatorgen.Shape
}

func callShapes(scale int) []scaled {
	// The calls between two layers grow with the square of their width.
	wider := func(width int) int { return int(math.Ceil(float64(width) * math.Sqrt(float64(scale)))) }
	// At a scale of one, the wider and the deeper shape are the same.
	return slices.CompactFunc([]scaled{
		{fmt.Sprintf("diamonds-%d-deep", 40*scale), operatorgen.Diamonds(40 * scale)},
		{fmt.Sprintf("callers-8-layers-of-%d", wider(8)), operatorgen.LayersOfCallers(8, wider(8))},
		{fmt.Sprintf("callers-%d-layers-of-8", 8*scale), operatorgen.LayersOfCallers(8*scale, 8)},
		{fmt.Sprintf("callees-6-layers-of-%d", wider(10)), operatorgen.LayersOfCallees(6, wider(10))},
		{fmt.Sprintf("callees-%d-layers-of-10", 6*scale), operatorgen.LayersOfCallees(6*scale, 10)},
	}, func(a, b scaled) bool { return a.name == b.name })
}

func roleShapes(scale int) []scaled {
	return []scaled{
		{fmt.Sprintf("rules-%d", 5000*scale), operatorgen.ManyRules(5000 * scale)},
		{fmt.Sprintf("roles-%d", 500*scale), operatorgen.ManyRoles(500 * scale)},
	}
}

func runCalls(ctx context.Context, b *bench) error {
	fmt.Println("\nCall graphs with very many paths")
	return b.holdToLimits(ctx, callShapes(b.scale), func(ctx context.Context, s scaled) (command, error) {
		dir, err := b.generate(ctx, s.name, s.shape)
		return b.check("ownerrbac check, "+s.name, dir), err
	})
}

func runRoles(ctx context.Context, b *bench) error {
	fmt.Println("\nLarge roles, and many roles")
	return b.holdToLimits(ctx, roleShapes(b.scale), func(ctx context.Context, s scaled) (command, error) {
		edit := command{
			label: "ownerrbac --diff, " + s.name, dir: filepath.Join(b.projects, s.name), args: []string{b.ownerrbac, "--diff"},
		}
		project, err := operatorgen.Write(edit.dir, testtool.Root(), s.shape)
		if err != nil {
			return edit, err
		}
		patch, err := output(ctx, edit.dir, edit.args...)
		if err != nil {
			return edit, err
		}
		return edit, project.CheckPatch(patch)
	})
}

// holdToLimits times the command that prepare returns for each shape, once it has checked that command's answer.
func (b *bench) holdToLimits(ctx context.Context, shapes []scaled, prepare func(context.Context, scaled) (command, error)) error {
	var targets []target
	for _, s := range shapes {
		limited, cancel := context.WithTimeout(ctx, time.Duration(b.runs+2)*patience)
		var costs []cost
		c, err := prepare(limited, s)
		if err == nil {
			costs, err = b.measure(limited, c)
		}
		gaveUp := limited.Err() != nil && ctx.Err() == nil
		cancel()
		switch {
		case gaveUp:
			targets = append(targets, target{s.name + ", wall time, given up", math.Inf(1), mostSeconds, "s"})
		case err != nil:
			return fmt.Errorf("%s: %w", s.name, err)
		default:
			targets = append(targets,
				target{s.name + ", wall time", costs[0].wall.Seconds(), mostSeconds, "s"},
				target{s.name + ", peak memory", float64(costs[0].peak) / megabyte, mostMegabytes, "MB"})
		}
	}
	printTargets(os.Stdout, targets...)
	return nil
}
