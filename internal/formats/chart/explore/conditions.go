package explore

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"helm.sh/helm/v4/pkg/chart/common"
)

// test returns v as a condition sees it, with the ways to reverse its truth.
func (f *frame) test(v value) value {
	if v.solved || !v.free {
		return v
	}
	v.solved = true
	if v.path != "" {
		f.note(v, tested)
		v.turns = []world{{setValue(v.path, opposite(v))}}
		return v
	}
	if f.search.library.forAccess {
		v.turns = f.search.library.guesses(v)
		return v
	}
	// The conditions that went into it may reverse it. In case they do not, the
	// expression itself is assumed too.
	expression := expressionText(v.source)
	subject := strings.Join([]string{f.name, v.scope, expression}, "\x00")
	if assumed, ok := f.world.lookup(subject); ok {
		v.data = assumed
	}
	turn := assumption{subject: subject, data: opposite(v), words: fmt.Sprintf("`%s` being %t", expression, !v.truth()), vague: true}
	v.turns = []world{{turn}}
	for _, l := range v.leads {
		v.turns = append(v.turns, l.ways...)
	}
	v.turns = v.turns[:min(len(v.turns), maxWays)]
	return v
}

func expressionText(source parse.Node) string {
	if pipe, ok := source.(*parse.PipeNode); ok {
		return (&parse.PipeNode{Cmds: pipe.Cmds}).String()
	}
	if source == nil {
		return "."
	}
	return source.String()
}

func opposite(v value) any {
	if truth, ok := v.data.(bool); ok {
		return !truth
	}
	if v.truth() {
		return nil
	}
	return placeholder(v.path)
}

func (f *frame) not(v value) value {
	v = f.test(v)
	result := derived(!v.truth(), v)
	result.turns, result.solved = v.turns, true
	return result
}

// firstWith returns the first argument of the given truth, or else the last:
// `or` for true, `and` for false.
func (f *frame) firstWith(truth bool, args []value) value {
	if len(args) == 0 {
		return value{}
	}
	// One argument of that truth settles it, so to reverse it each of them must
	// turn; with none, any one may.
	all, one := []world{nil}, []world(nil)
	var first *value
	for i := range args {
		args[i] = f.test(args[i])
		if arg := &args[i]; arg.truth() != truth {
			one = append(one, arg.turns...)
		} else if all = both(all, arg.turns); first == nil {
			first = arg
		}
	}
	chosen, turns := args[len(args)-1], one
	if first != nil {
		chosen, turns = *first, all
	}
	result := derived(chosen.data, args...)
	result.path, result.origin = chosen.path, chosen.origin
	if truth && args[0].origin != "" {
		result.origin = args[0].origin
	}
	result.turns, result.solved = turns[:min(len(turns), maxWays)], true
	return result
}

// equals compares subject with each of the others. A value that is compared
// with constants is reversed by giving it one of them, or none.
func (f *frame) equals(subject value, others []value) value {
	if len(others) == 1 && !subject.free {
		subject, others = others[0], []value{subject}
	}
	found := slices.ContainsFunc(others, func(other value) bool { return equal(subject.data, other.data) })
	result := derived(found, append(others, subject)...)
	if f.search.library.forAccess && !found && len(others) == 1 && others[0].free {
		// Either of two values can be given what the other holds.
		for _, pair := range [][2]value{{subject, others[0]}, {others[0], subject}} {
			if strings.HasPrefix(pair[0].origin, valuesRoot) && pair[1].truth() {
				result.solved, result.turns = true, append(result.turns, world{setValue(pair[0].origin, pair[1].data)})
			}
		}
	}
	if subject.origin == "" || slices.ContainsFunc(others, func(other value) bool { return other.free }) {
		return result
	}
	result.solved = true
	if found {
		result.turns = f.unequal(subject, others)
		return result
	}
	for _, other := range others {
		result.turns = append(result.turns, world{setValue(subject.origin, other.data)})
	}
	return result
}

func (f *frame) unequal(subject value, others []value) []world {
	if truth, ok := subject.data.(bool); ok {
		return []world{{setValue(subject.origin, !truth)}}
	}
	ways := slices.DeleteFunc(f.search.library.alternatives(subject.origin), func(way world) bool {
		return slices.ContainsFunc(others, func(other value) bool { return equal(way[0].data, other.data) })
	})
	for _, way := range ways {
		if isPlaceholder(way[0].data) && subject.truth() {
			way[0].words = fmt.Sprintf("a %s other than %v", displayPath(subject.origin), subject.data)
		}
	}
	return ways
}

func (f *frame) ternary(ifTrue, ifFalse, condition value, at parse.Node) value {
	condition = f.test(condition)
	chosen := ifFalse
	if condition.truth() {
		chosen = ifTrue
	}
	if !condition.free {
		return chosen
	}
	return derived(chosen.data, chosen, f.turn(condition, at))
}

// serves answers .Capabilities.APIVersions.Has.
func (f *frame) serves(builtIn common.VersionSet, api string) value {
	subject := apiRoot + api
	served := builtIn.Has(api)
	if assumed, ok := f.world.lookup(subject); ok {
		served = assumed == true
	}
	turn := assumption{subject: subject, data: !served, words: servingWords(api, !served)}
	return value{data: served, free: true, solved: true, turns: []world{{turn}}}
}

func servingWords(api string, served bool) string {
	if served {
		return "a cluster that serves " + api
	}
	return "a cluster without " + api
}
