package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// command is a process to time.
type command struct {
	label, dir string
	args       []string
	// cold gives each run an empty GOCACHE.
	cold bool
	// judges is set if exit status 1 means findings, and not a failure.
	judges bool
}

// cost is what a process took. CPU adds up its children too, and peak is the
// resident size of the largest of them.
type cost struct {
	wall, cpu time.Duration
	peak      int64
}

// measure runs the commands in turn, so that a busy moment of the machine hits
// them alike. A first round, which fills the caches, does not count.
func (b *bench) measure(ctx context.Context, commands ...command) ([]cost, error) {
	samples := make([][]cost, len(commands))
	for round := range b.runs + 1 {
		for i, c := range commands {
			if round == 0 && c.cold {
				continue
			}
			took, err := b.time(ctx, c)
			if err != nil {
				return nil, err
			}
			if round > 0 {
				samples[i] = append(samples[i], took)
			}
		}
	}
	medians := make([]cost, len(commands))
	for i, costs := range samples {
		medians[i] = cost{
			wall: median(costs, func(c cost) time.Duration { return c.wall }),
			cpu:  median(costs, func(c cost) time.Duration { return c.cpu }),
			peak: median(costs, func(c cost) int64 { return c.peak }),
		}
	}
	printCosts(os.Stdout, commands, medians)
	return medians, nil
}

func median[T ~int64](costs []cost, of func(cost) T) T {
	sorted := slices.SortedFunc(slices.Values(costs), func(a, b cost) int { return cmp.Compare(of(a), of(b)) })
	return (of(sorted[(len(sorted)-1)/2]) + of(sorted[len(sorted)/2])) / 2
}

func (b *bench) time(ctx context.Context, c command) (cost, error) {
	var messages bytes.Buffer
	process := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	process.Dir, process.Stderr = c.dir, &messages
	if c.cold {
		cache, err := os.MkdirTemp(b.scratch, "gocache")
		if err != nil {
			return cost{}, err
		}
		defer os.RemoveAll(cache)
		process.Env = append(process.Environ(), "GOCACHE="+cache)
	}
	start := time.Now()
	err := process.Run()
	wall := time.Since(start)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !c.judges || exit.ExitCode() != 1) {
		return cost{}, fmt.Errorf("%s in %s: %w\n%s", c.label, c.dir, err, &messages)
	}
	state := process.ProcessState
	return cost{wall: wall, cpu: state.UserTime() + state.SystemTime(), peak: peakMemory(state)}, nil
}

// output runs a program that is not timed.
func output(ctx context.Context, dir string, args ...string) ([]byte, error) {
	process := exec.CommandContext(ctx, args[0], args[1:]...)
	process.Dir = dir
	printed, err := process.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s: %w\n%s%s", strings.Join(args, " "), err, printed, exit.Stderr)
	}
	return printed, err
}
