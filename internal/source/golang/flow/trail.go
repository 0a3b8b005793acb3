package flow

import (
	"go/ast"
	"go/token"
	"strings"
)

// Step is one place that a value passed.
type Step struct {
	Node  ast.Node
	Frame *Frame
	verb  string
	name  string
}

// Note says in words what happened to the value.
func (s Step) Note() string { return strings.TrimSpace(s.verb + " " + s.name) }

type joint uint8

const (
	leaf joint = iota
	sequence
	// alongside adds the choices of the second trail, but not its steps.
	alongside
	alternative
)

// Trail is the way that a value came. It also records the choices made on the
// way, such as which caller supplied a parameter, which keeps the parts of one
// reference together without evaluating it once for every call path.
type Trail struct {
	joint joint
	// decides is set if the trail holds any choice.
	decides bool
	// length counts the steps of the shortest way, and depth the alternatives that were joined on the longest.
	length, depth int32
	step          *Step
	first, second *Trail
	pathSet       []choices
}

func step(node ast.Node, frame *Frame, verb, name string) *Trail {
	return &Trail{step: &Step{node, frame, verb, name}, length: 1}
}

// StepAt returns a trail of one step.
func StepAt(at Expr, verb, name string) *Trail { return step(at.Node, at.Frame, verb, name) }

// choose records the branch taken at a decision, if there are several.
func choose(at decision, branch token.Pos, branches int) *Trail {
	if branches < 2 {
		return nil
	}
	return &Trail{decides: true, pathSet: []choices{{{at, []token.Pos{branch}}}}}
}

func (t *Trail) join(joint joint, other *Trail) *Trail {
	if other == nil {
		return t
	}
	if t == nil && joint == sequence {
		return other
	}
	return &Trail{joint: joint, decides: t.hasChoices() || other.decides, first: t, second: other, length: min(t.size()+other.size(), 1<<20), depth: max(t.nesting(), other.nesting())}
}

// Then returns the trail followed by another.
func (t *Trail) Then(other *Trail) *Trail { return t.join(sequence, other) }

// Given returns the trail under the choices of another, whose steps are not shown.
func (t *Trail) Given(other *Trail) *Trail { return t.join(alongside, other) }

func either(a, b *Trail) *Trail {
	if a == b {
		return a
	}
	if b.size() < a.size() {
		a, b = b, a
	}
	return &Trail{joint: alternative, decides: a.hasChoices() && b.hasChoices(), first: a, second: b, length: a.size(), depth: 1 + max(a.nesting(), b.nesting())}
}

func (t *Trail) size() int32 {
	if t == nil {
		return 0
	}
	return t.length
}

func (t *Trail) nesting() int32 {
	if t == nil {
		return 0
	}
	return t.depth
}

// Steps lists the shortest way, from the value's origin on.
func (t *Trail) Steps() []Step { return t.appendSteps(nil, map[*Trail]bool{}) }

func (t *Trail) appendSteps(steps []Step, seen map[*Trail]bool) []Step {
	if t == nil || seen[t] {
		return steps
	}
	if seen[t] = true; t.step != nil {
		return append(steps, *t.step)
	}
	if steps = t.first.appendSteps(steps, seen); t.joint == sequence {
		return t.second.appendSteps(steps, seen)
	}
	return steps
}

// NewReducer returns a function that reduces a trail, whose paths may be too many to list. It combines the steps of one
// path with both, and different paths with anyOf; empty stands for no step. Trails share their parts, so it memoises
// each part across calls. It does not recurse, since a trail can be deeper than a goroutine's stack allows.
func NewReducer[T any](empty T, of func(Step) T, both, anyOf func(a, b T) T) func(*Trail) T {
	results := map[*Trail]T{nil: empty}
	return func(root *Trail) T {
		for stack := []*Trail{root}; len(stack) > 0; {
			t := stack[len(stack)-1]
			if _, isReduced := results[t]; isReduced {
				stack = stack[:len(stack)-1]
				continue
			}
			first, hasFirst := results[t.first]
			second, hasSecond := results[t.second]
			switch {
			case t.step != nil:
				results[t] = of(*t.step)
			case !hasFirst:
				stack = append(stack, t.first)
			case !hasSecond:
				stack = append(stack, t.second)
			case t.joint == alternative:
				results[t] = anyOf(first, second)
			default:
				results[t] = both(first, second)
			}
		}
		return results[root]
	}
}

// OnEveryPath reports whether each way through a trail has a step that passes the test.
func OnEveryPath(t *Trail, test func(Step) bool) bool {
	return NewReducer(false, test, func(a, b bool) bool { return a || b }, func(a, b bool) bool { return a && b })(t)
}

func (t *Trail) hasChoices() bool { return t != nil && t.decides }

// AllSteps lists the steps of every way.
func (t *Trail) AllSteps() (steps []Step) {
	neither := func(_, _ struct{}) struct{} { return struct{}{} }
	NewReducer(struct{}{}, func(step Step) struct{} {
		steps = append(steps, step)
		return struct{}{}
	}, neither, neither)(t)
	return steps
}

// IsSilent reports whether a step serves the analysis, and would tell a reader nothing.
func (s Step) IsSilent() bool { return s.verb == pointedTo || s.verb == "" }
