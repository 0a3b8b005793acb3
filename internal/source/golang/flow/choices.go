package flow

import (
	"cmp"
	"go/token"
	"iter"
	"slices"
)

// decision is a place where a value can come by one of several branches.
type decision struct {
	pos   token.Pos
	frame *Frame
}

func (d decision) compare(other decision) int {
	if d.pos != other.pos || d.frame == other.frame {
		return cmp.Compare(d.pos, other.pos)
	}
	return cmp.Compare(d.frame.rank(), other.frame.rank())
}

// choice holds, in order, the branches that may have been taken at a decision.
type choice struct {
	decision
	branches []token.Pos
}

// choices is one path, sorted by decision. Paths share their parts, so none is ever changed.
type choices []*choice

// shared yields the choices that two paths make at each decision which both pass.
func shared(a, b choices) iter.Seq2[*choice, *choice] {
	return func(yield func(x, y *choice) bool) {
		for len(a) > 0 && len(b) > 0 {
			order := a[0].compare(b[0].decision)
			if order == 0 && !yield(a[0], b[0]) {
				return
			}
			if order <= 0 {
				a = a[1:]
			}
			if order >= 0 {
				b = b[1:]
			}
		}
	}
}

// Past maxPaths a trail's closest paths are widened into one, and past maxDecisions its
// further choices are forgotten. Both only allow more values together.
const (
	maxPaths     = 12
	maxDecisions = 16
	// A trail with more alternatives than this has gone round a recursion, and keeps one path.
	maxDepth = 24
)

var anyPath = []choices{nil}

// Compatible reports whether two values can occur in one run: no decision sent them down different branches.
func Compatible(a, b *Trail) bool {
	for _, x := range a.paths() {
		if slices.ContainsFunc(b.paths(), x.allows) {
			return true
		}
	}
	return false
}

func (c choices) allows(other choices) bool {
	for x, y := range shared(c, other) {
		if x != y && !slices.ContainsFunc(x.branches, y.has) {
			return false
		}
	}
	return true
}

func (c *choice) has(branch token.Pos) bool {
	_, found := slices.BinarySearch(c.branches, branch)
	return found
}

func (t *Trail) paths() []choices {
	switch {
	case !t.hasChoices():
		return anyPath
	case t.pathSet != nil:
	case t.joint == alternative && &t.first.paths()[0] == &t.second.paths()[0]:
		t.pathSet = t.first.paths()
	case t.joint == alternative && t.depth > maxDepth:
		t.pathSet = limited([]choices{widened(slices.Concat(t.first.paths(), t.second.paths())...)})
	case t.joint == alternative:
		t.pathSet = limited(slices.Concat(t.first.paths(), t.second.paths()))
	default:
		t.pathSet = bothPaths(t.first.paths(), t.second.paths())
	}
	return t.pathSet
}

func bothPaths(a, b []choices) []choices {
	if len(a[0]) == 0 {
		return b
	}
	if len(b[0]) == 0 || len(a[0]) >= maxDecisions {
		return a
	}
	var paths []choices
	for _, x := range a {
		for _, y := range b {
			if x.allows(y) {
				paths = append(paths, combined(x, y))
			}
		}
	}
	if paths == nil {
		// The value passed one decision twice, as through a helper that is called in two places.
		return []choices{combined(widened(a...), widened(b...))}
	}
	return limited(paths)
}

func limited(paths []choices) []choices {
	if slices.ContainsFunc(paths, func(path choices) bool { return len(path) == 0 }) {
		return anyPath
	}
	if len(paths) <= maxPaths {
		return paths
	}
	kept := slices.Clone(paths[:maxPaths])
	for _, path := range paths[maxPaths:] {
		closest, least := 0, lostDecisions(kept[0], path)
		for i := 1; i < len(kept) && least > 0; i++ {
			if lost := lostDecisions(kept[i], path); lost < least {
				closest, least = i, lost
			}
		}
		kept[closest] = widened(kept[closest], path)
	}
	return limited(kept)
}

// lostDecisions counts the decisions that only one of two paths passes, which widening them forgets.
func lostDecisions(a, b choices) int {
	lost := len(a) + len(b)
	for range shared(a, b) {
		lost -= 2
	}
	return lost
}

// widened returns a path that allows all that any of the paths does.
func widened(paths ...choices) choices {
	result := paths[0]
	for _, path := range paths[1:] {
		wider := make(choices, 0, min(len(result), len(path)))
		for x, y := range shared(result, path) {
			wider = append(wider, x.or(y))
		}
		result = wider
	}
	return result
}

// combined returns the path that makes the choices of both.
func combined(a, b choices) choices {
	result := make(choices, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch order := a[0].compare(b[0].decision); {
		case order < 0:
			result, a = append(result, a[0]), a[1:]
		case order > 0:
			result, b = append(result, b[0]), b[1:]
		default:
			result, a, b = append(result, a[0].and(b[0])), a[1:], b[1:]
		}
	}
	return append(append(result, a...), b...)
}

func (c *choice) covers(other *choice) bool {
	return c == other || !slices.ContainsFunc(other.branches, func(branch token.Pos) bool { return !c.has(branch) })
}

func (c *choice) or(other *choice) *choice {
	if c.covers(other) {
		return c
	}
	branches := slices.Concat(c.branches, other.branches)
	slices.Sort(branches)
	return &choice{c.decision, slices.Compact(branches)}
}

// and keeps the branches of both. If they have none in common, the decision was passed twice, and either may hold.
func (c *choice) and(other *choice) *choice {
	if other.covers(c) {
		return c
	}
	if both := slices.DeleteFunc(slices.Clone(c.branches), func(branch token.Pos) bool { return !other.has(branch) }); len(both) > 0 {
		return &choice{c.decision, both}
	}
	return c.or(other)
}
