package main

import (
	"flag"
	"fmt"
	"os"
)

func locals() {
	x := "a"
	is(x, "a")
	if maybe {
		x = "b"
	}
	is(x, "a b")
	x = "c"
	for range os.Args {
		is(x, "c d")
		x = "d"
	}
	is(os.Getenv("X"), "?")
	is(fmt.Sprintf("%s/%s", x, os.Getenv("X")), "c/? d/?")

	bound := "default"
	flag.StringVar(&bound, "bound", bound, "")
	is(bound, "? default")
}

func same[T any](value T) T { return value }

func ping(value string, n int) string {
	if n == 0 {
		return value
	}
	return pong(value, n-1)
}

func pong(value string, n int) string { return ping(value, n) }

func called(value string) { is(value, "a b") }

type speaker interface{ speak() string }

type (
	loud  struct{}
	quiet struct{}
)

func (loud) speak() string  { return "loud" }
func (quiet) speak() string { return "quiet" }

func calls() {
	is(same("a"), "a")
	is(same("b"), "b")
	is(ping("a", 3), "a")
	called("a")
	defer called("b")
	var s speaker = loud{}
	is(s.speak(), "loud")
	is(quiet{}.speak(), "quiet")
	captured := "c"
	is(func() string { return captured }(), "c")
}

type box struct{ value string }

func boxed(value string) *box { return &box{value: value} }

func fields() {
	is(boxed("a").value, "a")
	is(box{"b"}.value, "b")
}

func containers() {
	list := append([]string{"a"}, "b")
	is(list[0], "a b")
	table := map[string]string{"one": "a", "two": "b"}
	is(table["two"], "b")
	for key := range table {
		is(key, "one two")
	}
	queue := make(chan string, 1)
	queue <- "c"
	is(<-queue, "c")
}

func both(x, y string) { paired(x, y, "a1 b2") }

func correlated() {
	both("a", "1")
	both("b", "2")
	var x, y string
	if maybe {
		x, y = "c", "3"
	} else {
		x, y = "d", "4"
	}
	paired(x, y, "c3 d4")
}
