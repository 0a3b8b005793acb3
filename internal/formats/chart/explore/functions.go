package explore

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"text/template/parse"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
)

// keepWords are the functions that leave a word fit to be compared as it is.
var keepWords = []string{"toString", "lower", "upper", "title", "trim"}

// serializerName matches the functions that take a value of any type.
var serializerName = regexp.MustCompile(`^(?:to|mustTo)(?:Yaml|Toml)|Json$`)

// function calls a function. Those that decide, look up or include are done
// here, so that their results keep where they came from.
func (f *frame) function(node *parse.IdentifierNode, args []value) value {
	arg := func(i int) value {
		if i < len(args) {
			return args[i]
		}
		return value{}
	}
	rest := args[min(1, len(args)):]
	switch node.Ident {
	case "and", "all":
		return f.firstWith(false, args)
	case "or", "any", "coalesce":
		return f.firstWith(true, args)
	case "default":
		return f.firstWith(true, []value{arg(1), arg(0)})
	case "not", "empty":
		return f.not(arg(0))
	case "eq", "ne":
		result := f.equals(arg(0), rest)
		result.data = result.truth() == (node.Ident == "eq")
		return result
	case "ternary":
		return f.ternary(arg(0), arg(1), arg(2), node)
	case "index", "get":
		return f.index(arg(0), rest, node)
	case "hasKey":
		if result, ok := f.hasKey(arg(0), arg(1), node); ok {
			return result
		}
	case "dig":
		if result, ok := f.dig(args, node); ok {
			return result
		}
	case "dict":
		return f.dict(args)
	case "required":
		f.note(arg(1), asText)
		return required(arg(1))
	case "fail":
		return value{data: ""}
	case "lookup":
		return f.evalLookup(node, args)
	case "include":
		name := fmt.Sprint(arg(0).data)
		f.search.library.recordCall(node, name, arg(0).free)
		result := f.include(name, arg(1), node)
		return derived(result.data, result, arg(0))
	case "tpl":
		return f.tpl(arg(0), arg(1), node)
	}
	return f.libraryCall(node.Ident, args)
}

func (f *frame) libraryCall(name string, args []value) value {
	function, ok := pureFunctions()[name]
	if !ok {
		return unknown()
	}
	result := derived(f.search.library.invokeCached(name, function, args), args...)
	for i, arg := range args {
		if !serializerName.MatchString(name) {
			f.note(arg, asText)
		}
		table, ok := asTable(arg.data)
		result.free = result.free || table[valuesRoot] != nil
		isAllValues := table[valuesRoot] != nil || ok && f.paths[idOf(table)] == valuesPath(f.search.part)
		result.opaque = result.opaque || isAllValues && name != "list" && name != "tuple"
		if ok && i == 0 && slices.Contains(mutators, name) {
			f.writes[idOf(table)] = derived(nil, args...)
		}
	}
	if len(args) == 1 && slices.Contains(keepWords, name) {
		result.origin = args[0].origin
	}
	return f.propagatePlaceholder(result, args)
}

// propagatePlaceholder keeps the result of a call unknown if an argument has a placeholder and the result has none.
// The call may have failed on the placeholder's type, or found no file of that name.
func (f *frame) propagatePlaceholder(result value, args []value) value {
	index := slices.IndexFunc(args, hasPlaceholder)
	if index < 0 || f.out.forAccess {
		return result
	}
	if _, isOpen := OpenValue(fmt.Sprint(result.data)); !isOpen {
		result.opaque = true
	}
	if result.data == nil {
		name, _ := OpenValue(args[index].data.(string))
		result.data = anything + name
	}
	return result
}

// invokeCached parses each text of fromYaml once: a template may parse large files, such as CRDs, in every run.
func (l *library) invokeCached(name string, function reflect.Value, args []value) any {
	if name != "fromYaml" || len(args) != 1 {
		return invoke(function, args)
	}
	text := fmt.Sprint(args[0].data)
	if _, isCached := l.parsedYAML[text]; !isCached {
		l.parsedYAML[text] = invoke(function, args)
	}
	return deepCopy(l.parsedYAML[text], map[tableID]chart.Values{})
}

func (f *frame) index(of value, keys []value, at parse.Node) value {
	for _, key := range keys {
		of = f.item(of, key.data, at)
		if key.free {
			of = derived(of.data, of, key)
		}
	}
	return of
}

// hasKey and dig look into a table by name, as a field does. They report false for a table that is no chart value.
func (f *frame) hasKey(table, key value, at parse.Node) (value, bool) {
	item := f.item(table, key.data, at)
	if item.path == "" {
		return value{}, false
	}
	held, _ := asTable(table.data)
	_, present := held[fmt.Sprint(key.data)]
	if assumed, ok := f.world.lookup(item.path); ok {
		present = assumed != nil
	}
	turn := setValue(item.path, placeholder(item.path))
	if present {
		turn = setValue(item.path, nil)
		turn.removes = true
	}
	return value{data: present, free: true, solved: true, turns: []world{{turn}}}, true
}

func (f *frame) dig(args []value, at parse.Node) (value, bool) {
	if len(args) < 3 {
		return value{}, false
	}
	keys, fallback, table := args[:len(args)-2], args[len(args)-2], args[len(args)-1]
	item := f.index(table, keys, at)
	if item.data == nil {
		item.data = fallback.data
	}
	return item, item.path != ""
}

func (f *frame) dict(args []value) value {
	table, entries := chart.Values{}, map[string]value{}
	for i := 0; i+1 < len(args); i += 2 {
		key := fmt.Sprint(args[i].data)
		table[key], entries[key] = args[i+1].data, args[i+1]
	}
	f.dicts[idOf(table)] = entries
	return derived(table, args...)
}

// required lets a missing value stand for whatever the user would give.
func required(v value) value {
	if v.data == nil || v.data == "" {
		v.data = placeholder(v.path)
	}
	return v
}

func (f *frame) tpl(text, dot value, at parse.Node) value {
	source := fmt.Sprint(text.data)
	name := "tpl " + source
	f.search.library.recordCall(at, name, text.opaque || slices.ContainsFunc(text.leads, func(l *lead) bool { return l.path != "" }))
	if f.search.library.trees[name] == nil && f.search.library.add(name, source) != nil {
		return derived(source, text)
	}
	result := f.include(name, dot, at)
	return derived(result.data, result, text)
}
