package explore

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"text/template/parse"
)

func (f *frame) branch(node *parse.BranchNode) jump {
	outer, dot, route := len(f.variables), f.dot, f.route
	defer func() { f.variables, f.dot, f.route = f.variables[:outer], dot, route }()

	condition := f.test(f.commands(node.Pipe))
	if condition.free {
		turn := f.turn(condition, node)
		defer f.taint(f.search.library.traitsOf(node).changes, turn, outer)
		f.weigh(turn, node)
		f.route = append(slices.Clip(route), arm{f.siteOf(node), condition.truth()})
	}
	if node.Type() == parse.NodeRange && condition.truth() {
		f.loop(node, condition)
		return onward
	}
	f.bind(node.Pipe, condition)
	if !condition.truth() {
		return f.list(node.ElseList)
	}
	if node.Type() == parse.NodeWith {
		f.dot = condition
	}
	return f.list(node.List)
}

// turn returns a value whose lead reverses a tested condition.
func (f *frame) turn(condition value, at parse.Node) value {
	site := f.siteOf(at)
	other := arm{site, !condition.truth()}
	f.search.reached[arm{site, condition.truth()}] = true
	f.missed[other] = condition.turns
	return value{free: true, leads: []*lead{{site: site, ways: condition.turns, route: append(slices.Clip(f.route), other)}}}
}

// weigh follows a branch's lead if its arms, or the place where it stands, can change the objects.
func (f *frame) weigh(turn value, node *parse.BranchNode) {
	switch arms := f.search.library.traitsOf(node); {
	case arms.separates || arms.hasLookup && !f.out.forAccess:
		f.search.follow(f.run, turn.leads[0], "")
	case arms.shapes:
		f.search.follow(f.run, turn.leads[0], f.out.heading.String())
	}
	f.influence(turn, node, nil)
}

// taint makes the variables that a branch may change depend on its condition.
func (f *frame) taint(names []string, turn value, outer int) {
	for i := range f.variables[:outer] {
		if v := &f.variables[i]; slices.Contains(names, v.name) {
			v.value = derived(v.value.data, v.value, turn)
			v.value.tainted = true
		}
	}
}

func (f *frame) loop(node *parse.BranchNode, over value) {
	outer := len(f.variables)
	for _, key := range keysOf(over.data) {
		f.variables, f.dot = f.variables[:outer], f.item(over, key, node)
		if names := node.Pipe.Decl; len(names) > 0 {
			f.assign(names[0], f.newKeyValue(key, over), node.Pipe.IsAssign)
			f.assign(names[len(names)-1], f.dot, node.Pipe.IsAssign)
		}
		if f.list(node.List) == leaveLoop {
			return
		}
	}
}

// unknownKey is the key of a placeholder's only item: 0 as an index, and a placeholder as text.
type unknownKey int

func (unknownKey) String() string { return placeholder("") }

// newKeyValue returns the key of an item of over. A user chooses the keys of a table, but not the indexes of a list.
func (f *frame) newKeyValue(key any, over value) value {
	_, isTable := asTable(over.data)
	switch {
	case f.out.forAccess:
	case isPlaceholder(over.data):
		return derived(unknownKey(0), over)
	case isTable:
		return derived(key, over)
	}
	return derived(key, value{free: over.free})
}

// keysOf lists what a range goes over. A value that is only known to be set has one item.
func keysOf(data any) []any {
	var keys []any
	switch list := reflect.ValueOf(data); list.Kind() {
	case reflect.Map:
		byName := map[string]any{}
		for _, key := range list.MapKeys() {
			byName[fmt.Sprint(key)] = key.Interface()
		}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			keys = append(keys, byName[name])
		}
	case reflect.Slice:
		for i := range min(list.Len(), maxSteps) {
			keys = append(keys, i)
		}
	default:
		keys = append(keys, 0)
	}
	return keys
}
