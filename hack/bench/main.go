// Command bench times ownerrbac as a whole process, side by side with
// controller-gen and the go command, and prints each target as a ratio.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

type options struct {
	only, keep, checkout string
	runs, scale          int
}

func main() {
	var o options
	flag.StringVar(&o.only, "only", strings.Join(scenarioNames(), ","), "scenarios to run, with commas between")
	flag.StringVar(&o.keep, "keep", "", "write the generated projects into this `folder`, and leave them there")
	flag.StringVar(&o.checkout, "checkout", os.Getenv("CHECKOUT"), "a real operator's `folder`, for the scenario checkout")
	flag.IntVar(&o.runs, "runs", 5, "timed runs of each command")
	flag.IntVar(&o.scale, "scale", 10, "the size of the projects in the scenarios calls and roles")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	chosen := strings.Split(o.only, ",")
	if slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(scenarioNames(), name) }) {
		return fmt.Errorf("-only takes some of %s", strings.Join(scenarioNames(), ", "))
	}
	if o.runs < 1 || o.scale < 1 || flag.NArg() > 0 {
		return errors.New("want no arguments, at least one run, and a scale of at least one")
	}
	scratch, err := os.MkdirTemp("", "ownerrbac-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b, err := newBench(ctx, o, scratch)
	if err != nil {
		return err
	}
	fmt.Printf("%s %s/%s, %d cores, medians of %d interleaved runs\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), o.runs)
	for _, s := range scenarios {
		if !slices.Contains(chosen, s.name) {
			continue
		}
		if err := s.run(ctx, b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// bench holds what the scenarios share.
type bench struct {
	options
	// scratch is removed at the end, and projects too unless it is kept.
	scratch, projects        string
	ownerrbac, controllerGen string
}

func newBench(ctx context.Context, o options, scratch string) (*bench, error) {
	projects, err := filepath.Abs(cmp.Or(o.keep, scratch))
	if err != nil {
		return nil, err
	}
	b := &bench{options: o, scratch: scratch, projects: projects}
	if b.controllerGen, err = testtool.Install(ctx, "controller-gen"); err != nil {
		return nil, err
	}
	b.ownerrbac = filepath.Join(scratch, "bin", "ownerrbac")
	_, err = output(ctx, testtool.Root(), "go", "build", "-o", filepath.Dir(b.ownerrbac)+string(filepath.Separator), "./cmd/ownerrbac")
	return b, err
}
