package main

import (
	"fmt"
	"io"
)

const megabyte = 1e6

// target is a measured figure and the most that it may be.
type target struct {
	label           string
	measured, limit float64
	unit            string
}

func ratio[T ~int64](label string, ours, theirs T, limit float64) target {
	return target{label: label, measured: float64(ours) / float64(theirs), limit: limit, unit: "x"}
}

func (t target) verdict() string {
	switch {
	case t.measured > t.limit:
		return "MISSED"
	case t.measured > 0:
		return "met"
	}
	return "not measured"
}

func printCosts(out io.Writer, commands []command, costs []cost) {
	fmt.Fprintf(out, "  %-52s %9s %9s %9s\n", "", "wall", "CPU", "peak")
	for i, c := range costs {
		fmt.Fprintf(out, "  %-52s %7.2f s %7.2f s %6.0f MB\n", commands[i].label, c.wall.Seconds(), c.cpu.Seconds(), float64(c.peak)/megabyte)
	}
}

func printTargets(out io.Writer, targets ...target) {
	fmt.Fprintln(out)
	for _, t := range targets {
		fmt.Fprintf(out, "  %-52s %7.2f %-2s at most %g %s: %s\n", t.label, t.measured, t.unit, t.limit, t.unit, t.verdict())
	}
}
