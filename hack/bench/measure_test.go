package main

import (
	"strings"
	"testing"
)

func TestMedian(t *testing.T) {
	peak := func(c cost) int64 { return c.peak }
	if got := median([]cost{{peak: 9}, {peak: 1}, {peak: 3}}, peak); got != 3 {
		t.Errorf("of three: %d", got)
	}
	if got := median([]cost{{peak: 90}, {peak: 1}, {peak: 4}, {peak: 2}}, peak); got != 3 {
		t.Errorf("of four: %d", got)
	}
}

func TestVerdicts(t *testing.T) {
	for ours, want := range map[int64]string{5: "met", 6: "MISSED", 0: "not measured"} {
		if got := ratio("", ours, 10, 0.5).verdict(); got != want {
			t.Errorf("%d of 10: got %s, want %s", ours, got, want)
		}
	}
}

func TestAFailedCommandIsNotTimed(t *testing.T) {
	b := &bench{scratch: t.TempDir()}
	for _, c := range []struct {
		script string
		judges bool
		timed  bool
	}{{"exit 1", true, true}, {"exit 1", false, false}, {"exit 2", true, false}} {
		_, err := b.time(t.Context(), command{args: []string{"sh", "-c", "echo why >&2; " + c.script}, judges: c.judges})
		if (err == nil) != c.timed || err != nil && !strings.Contains(err.Error(), "why") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestEachColdRunHasAnEmptyCache(t *testing.T) {
	b := &bench{scratch: t.TempDir(), runs: 2}
	fill := command{args: []string{"sh", "-c", `test -z "$(ls -A "$GOCACHE")" && touch "$GOCACHE/entry"`}}
	if _, err := b.measure(t.Context(), withEmptyCache(fill)); err != nil {
		t.Error(err)
	}
}
