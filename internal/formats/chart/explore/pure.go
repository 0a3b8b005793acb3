package explore

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
)

// pureFunctions are those of sprig, Helm and text/template whose result follows
// from their arguments. The last two do not export theirs, so Helm's engine evaluates the rare ones.
var pureFunctions = sync.OnceValue(func() map[string]reflect.Value {
	functions := sprig.HermeticTxtFuncMap()
	maps.DeleteFunc(functions, func(name string, _ any) bool { return isCostly(name) })
	maps.Copy(functions, template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"len":    func(data any) int { return reflect.ValueOf(data).Len() },
		"lt":     func(a, b any) bool { return compare(a, b) < 0 },
		"le":     func(a, b any) bool { return compare(a, b) <= 0 },
		"gt":     func(a, b any) bool { return compare(a, b) > 0 },
		"ge":     func(a, b any) bool { return compare(a, b) >= 0 },
		"toYaml": toYAML, "mustToYaml": toYAML, "toYamlPretty": toYAML,
		"fromYaml": fromYAML[chart.Values], "fromYamlArray": fromYAML[[]any], "fromJsonArray": fromYAML[[]any],
	})
	for _, name := range slices.Concat(chart.Helm4Functions, []string{"toToml", "fromToml", "html", "js", "urlquery"}) {
		if functions[name] == nil {
			functions[name] = func(args ...any) (any, error) { return chart.CallFunction(name, args) }
		}
	}
	values := make(map[string]reflect.Value, len(functions))
	for name, function := range functions {
		values[name] = reflect.ValueOf(function)
	}
	return values
})

// isCostly tells the functions that make keys and hash passwords.
func isCostly(name string) bool {
	return strings.HasPrefix(name, "gen") || name == "bcrypt" || name == "htpasswd" || name == "derivePassword"
}

func toYAML(data any) (string, error) {
	text, err := yaml.Marshal(data)
	return strings.TrimSuffix(string(text), "\n"), err
}

func fromYAML[T any](text string) (data T, err error) {
	err = yaml.Unmarshal([]byte(text), &data)
	return data, err
}

// invoke calls a function with the arguments bent to fit. Under an assumption
// they are often of the wrong type, and a call that fails gives nil.
func invoke(function reflect.Value, args []value) (result any) {
	defer func() {
		if recover() != nil {
			result = nil
		}
	}()
	signature := function.Type()
	last := signature.NumIn() - 1
	converted := make([]reflect.Value, len(args))
	for i, arg := range args {
		wanted := signature.In(min(i, last))
		if signature.IsVariadic() && i >= last {
			wanted = wanted.Elem()
		}
		converted[i] = convert(arg.data, wanted)
	}
	return function.Call(converted)[0].Interface()
}

func convert(data any, to reflect.Type) reflect.Value {
	from := reflect.ValueOf(data)
	switch {
	case !from.IsValid() && to.Kind() != reflect.Map:
		return reflect.Zero(to)
	case from.IsValid() && to.Kind() == reflect.String && !from.Type().ConvertibleTo(reflect.TypeFor[[]byte]()):
		return reflect.ValueOf(fmt.Sprint(data)).Convert(to)
	case from.IsValid() && from.CanConvert(to):
		return from.Convert(to)
	case to.Kind() == reflect.Map:
		return reflect.MakeMap(to)
	}
	return reflect.Zero(to)
}

func number(data any) (float64, bool) {
	switch n := reflect.ValueOf(data); {
	case n.CanInt():
		return float64(n.Int()), true
	case n.CanFloat():
		return n.Float(), true
	}
	return 0, false
}

func compare(a, b any) int {
	first, isNumber := number(a)
	if second, ok := number(b); ok || isNumber {
		return cmp.Compare(first, second)
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}

func equal(a, b any) bool {
	first, isNumber := number(a)
	if second, ok := number(b); ok && isNumber {
		return first == second
	}
	return reflect.DeepEqual(a, b)
}
