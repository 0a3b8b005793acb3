package main

import (
	"context"
	"os"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
)

type (
	structKey struct{}
	unusedKey struct{}
	numberKey int
)

func withValue(ctx context.Context, value string) context.Context {
	return context.WithValue(ctx, structKey{}, value)
}

func init() {
	ctx := withValue(context.Background(), "a")
	ctx = context.WithValue(ctx, numberKey(1), "one")
	ctx = context.WithValue(ctx, numberKey(2), "two")
	ctx = context.WithValue(ctx, "public", "b")
	is(ctx.Value(structKey{}), "a")
	is(ctx.Value(numberKey(2)).(string), "two")
	is(ctx.Value("public"), "? b")
	is(ctx.Value(unusedKey{}), "?")
}

type syncHolder struct{ entries sync.Map }

var current atomic.Value

func storeThroughPointer(entries *sync.Map) { entries.Store("key", "hidden") }

func init() {
	holder := &syncHolder{}
	holder.entries.Store("key", "a")
	loaded, _ := holder.entries.LoadOrStore("other", "b")
	is(loaded, "a b")

	var shared sync.Map
	shared.Store("key", "c")
	storeThroughPointer(&shared)
	loaded, _ = shared.Load("key")
	is(loaded, "? c")

	current.Store("d")
	is(current.Load(), "d")
}

func getSecond(values ...string) string { return values[1] }

func swapFirstTwo(values []string) { values[0], values[1] = values[1], values[0] }

func init() {
	fixed := []string{"a", "b"}
	is(fixed[0], "a")
	is(fixed[1:][0], "a b")
	is(fixed[len(os.Args)], "a b")
	is([2]string{"a", "b"}[1], "b")
	is(getSecond("a", "b", "c"), "b")
	is([]string{1: "a", 0: "b"}[0], "a b")

	swapped, sorted, reversed, assigned := []string{"a", "b"}, []string{"b", "a"}, []string{"a", "b"}, []string{"a", "b"}
	swapFirstTwo(swapped)
	is(swapped[0], "a b")
	sort.Strings(sorted)
	is(sorted[0], "a b")
	slices.Reverse(reversed)
	is(reversed[0], "a b")
	assigned[len(os.Args)] = "c"
	is(assigned[0], "a b c")
	is(append([]string{"a"}, "b")[1], "a b")
}

func init() {
	is(strings.Replace("a-a", "a", "b", 1), "b-a")
	is(strings.ReplaceAll("a-a", "a", os.Getenv("X")), "?-?")
	is(strings.ReplaceAll("a-a", os.Getenv("X"), "b"), "?")
}
