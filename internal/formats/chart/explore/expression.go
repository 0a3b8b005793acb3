package explore

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/template/parse"

	"helm.sh/helm/v4/pkg/chart/common"
)

func (f *frame) pipeline(pipe *parse.PipeNode) value {
	if pipe == nil {
		return value{}
	}
	result := f.commands(pipe)
	f.bind(pipe, result)
	return result
}

func (f *frame) commands(pipe *parse.PipeNode) value {
	var result value
	for i, command := range pipe.Cmds {
		args := make([]value, 0, len(command.Args))
		wasSkipped := f.isShortCircuited
		for _, arg := range command.Args[1:] {
			args = append(args, f.operand(arg, nil))
			f.isShortCircuited = f.isShortCircuited || endsEvaluation(functionName(command), args[len(args)-1])
		}
		f.isShortCircuited = wasSkipped
		if i > 0 {
			args = append(args, result)
		}
		result = f.operand(command.Args[0], args)
	}
	if len(pipe.Cmds) > 1 || len(pipe.Cmds[0].Args) > 1 {
		result.source, result.scope = pipe, f.dot.path
	}
	return result
}

// endsEvaluation reports whether Helm skips the operands of function that follow operand.
func endsEvaluation(function string, operand value) bool {
	return function == "and" && !operand.truth() || function == "or" && operand.truth()
}

func (f *frame) operand(node parse.Node, args []value) value {
	result := f.withWrites(f.evaluate(node, args))
	if _, isVariable := node.(*parse.VariableNode); result.source == nil || isVariable && f.wasWritten(result) {
		result.source, result.scope = node, f.dot.path
	}
	return result
}

func (f *frame) evaluate(node parse.Node, args []value) value {
	switch node := node.(type) {
	case *parse.IdentifierNode:
		return f.function(node, args)
	case *parse.DotNode:
		return f.dot
	case *parse.FieldNode:
		return f.fields(f.dot, node.Ident, args, node)
	case *parse.ChainNode:
		return f.fields(f.operand(node.Node, nil), node.Field, args, node)
	case *parse.VariableNode:
		if held := f.variable(node.Ident[0]); held != nil {
			return f.fields(*held, node.Ident[1:], args, node)
		}
	case *parse.PipeNode:
		return f.pipeline(node)
	case *parse.StringNode:
		return value{data: node.Text}
	case *parse.BoolNode:
		return value{data: node.True}
	case *parse.NumberNode:
		if node.IsInt {
			return value{data: int(node.Int64)}
		}
		return value{data: node.Float64}
	}
	return value{}
}

func (f *frame) fields(v value, names []string, args []value, at parse.Node) value {
	for i, name := range names {
		if i == len(names)-1 {
			return f.member(v, name, args, at)
		}
		v = f.member(v, name, nil, at)
	}
	return v
}

// member is a method's result, a struct's field or a table's item.
func (f *frame) member(of value, name string, args []value, at parse.Node) value {
	if served, ok := of.data.(common.VersionSet); ok && name == "Has" && len(args) == 1 {
		return f.serves(served, fmt.Sprint(args[0].data))
	}
	if _, ok := asTable(of.data); ok && name == "AsMap" {
		return of
	}
	if receiver := reflect.ValueOf(of.data); receiver.IsValid() {
		if method := methodOf(receiver, name); method.IsValid() {
			result := derived(invoke(method, args), append(args, of)...)
			if result.data == "" && !f.out.forAccess && slices.ContainsFunc(args, hasPlaceholder) {
				result.data = nil // .Files.Get found no file of that name.
			}
			return f.propagatePlaceholder(result, args)
		}
		if record := reflect.Indirect(receiver); record.Kind() == reflect.Struct {
			if field := record.FieldByName(name); field.IsValid() && field.CanInterface() {
				return derived(field.Interface(), of)
			}
		}
	}
	return f.item(of, name, at)
}

// methodOf also finds the methods that take a pointer, as that of .Capabilities.KubeVersion do.
func methodOf(receiver reflect.Value, name string) reflect.Value {
	if receiver.Kind() == reflect.Struct {
		pointer := reflect.New(receiver.Type())
		pointer.Elem().Set(receiver)
		receiver = pointer
	}
	return receiver.MethodByName(name)
}

// item looks into a table or a list. What is missing is nil, and keeps its path.
func (f *frame) item(of value, key any, at parse.Node) value {
	data, parent := itemOf(of.data, key), of.path
	if table, ok := asTable(of.data); ok {
		if held, ok := f.dicts[idOf(table)][fmt.Sprint(key)]; ok && !of.tainted && same(held.data, data) {
			return held
		}
		if known, ok := f.paths[idOf(table)]; ok {
			parent = known
		}
	}
	if parent == "" {
		return f.looseItem(of, key, data)
	}
	path := parent + "." + fmt.Sprint(key)
	if isPlaceholder(of.data) && key == 0 {
		data = placeholder(path)
	}
	return f.chartValue(path, data, at)
}

// looseItem is an item of something that is no chart value, though it may hold them all.
func (f *frame) looseItem(of value, key, data any) value {
	result := derived(data, f.withWrites(of))
	result.free = result.free || key == valuesRoot
	return result
}

// withWrites adds what `set` and `merge` have put into a table since it was made.
func (f *frame) withWrites(v value) value {
	if table, ok := asTable(v.data); ok {
		v.dependOn(f.writes[idOf(table)])
	}
	return v
}

func (f *frame) wasWritten(v value) bool {
	table, ok := asTable(v.data)
	return ok && f.writes[idOf(table)].free
}

func (f *frame) chartValue(path string, data any, at parse.Node) value {
	if slices.Contains(f.search.library.fixed, path) {
		return value{data: data}
	}
	if assumed, ok := f.world.lookup(path); ok {
		data = assumed
	}
	if table, ok := asTable(data); ok {
		f.paths[idOf(table)] = path
	}
	result := value{data: data, free: true, path: path, origin: path}
	f.note(result, read)
	if strings.HasPrefix(path, valuesRoot) {
		result.leads = []*lead{{site: f.siteOf(at), path: path, data: data}}
	}
	return result
}

func itemOf(data, key any) any {
	if table, ok := asTable(data); ok {
		return table[fmt.Sprint(key)]
	}
	switch container := reflect.ValueOf(data); container.Kind() {
	case reflect.Map:
		if item := container.MapIndex(convert(key, container.Type().Key())); item.IsValid() {
			return item.Interface()
		}
	case reflect.Slice:
		if i, ok := number(key); ok && i >= 0 && int(i) < container.Len() {
			return container.Index(int(i)).Interface()
		}
	}
	return nil
}

// same reports whether an entry of a dict still holds what was put there.
func same(a, b any) bool {
	if table, ok := asTable(a); ok {
		other, ok := asTable(b)
		return ok && idOf(table) == idOf(other)
	}
	return reflect.DeepEqual(a, b)
}
