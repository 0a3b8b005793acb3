package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
)

// Sample stands for whatever a user would write, such as a namespace to watch.
const Sample = "sample"

// Setting is a way to install a chart. The zero value is its defaults.
type Setting struct {
	// Values are laid over the chart's own.
	Values chart.Values
	// Serves says of API versions whether the cluster has them, where that differs from the options.
	Serves map[string]bool

	defaults chart.Values
	words    []string
	effect   effect
}

// String spells the values as --set takes them, as in "rbac.scoped=true, namespaces={sample}".
func (s Setting) String() string { return strings.Join(s.words, ", ") }

// With joins two settings. It reports false if they contradict each other.
func (s Setting) With(other Setting) (Setting, bool) {
	joined := Setting{Values: chart.Merge(s.Values, other.Values), Serves: map[string]bool{}, defaults: s.defaults}
	if joined.defaults == nil {
		joined.defaults = other.defaults
	}
	maps.Copy(joined.Serves, s.Serves)
	maps.Copy(joined.Serves, other.Serves)
	joined.describe()
	lost := func(word string) bool { return !slices.Contains(joined.words, word) }
	return joined, !slices.ContainsFunc(slices.Concat(s.words, other.words), lost)
}

func (s *Setting) describe() {
	s.words = differences("", s.Values, s.defaults)
	for _, api := range slices.Sorted(maps.Keys(s.Serves)) {
		s.words = append(s.words, servingWords(api, s.Serves[api]))
	}
}

// differences spells out where some values are not the defaults.
func differences(name string, data, usual any) (words []string) {
	if table, ok := asTable(data); ok && (len(table) > 0 || name == "") {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			below := strings.TrimPrefix(name+"."+strings.ReplaceAll(key, ".", `\.`), ".")
			words = append(words, differences(below, table[key], itemOf(usual, key))...)
		}
		return words
	}
	list, isList := data.([]any)
	var items []string
	for i, item := range list {
		if _, isTable := asTable(item); isTable {
			words = append(words, differences(fmt.Sprintf("%s[%d]", name, i), item, itemOf(usual, i))...)
		}
		items = append(items, fmt.Sprint(item))
	}
	switch {
	case len(words) > 0 || equal(data, usual):
		return words
	case isList && len(list) > 0:
		return []string{name + "={" + strings.Join(items, ",") + "}"}
	case data == nil:
		return []string{name + "=null"}
	case data == "":
		return []string{name + `=""`}
	}
	return []string{fmt.Sprintf("%s=%v", name, data)}
}

// use is what a run did with the value at a path.
type use uint8

const (
	read use = 1 << iota
	tested
	// asText is for a value that was printed, or handed to a function for strings.
	asText
)

func (r *run) note(v value, how use) {
	if path := cmp.Or(v.path, v.origin); r.uses != nil && path != "" {
		r.uses[path] |= how
	}
}

// setting turns the assumptions of a finished run into values, of the shapes that the run took them to have.
func (r *run) setting() Setting {
	defaults, _ := asTable(r.search.part.Context[valuesRoot])
	s := Setting{Values: chart.Values{}, Serves: map[string]bool{}, defaults: defaults}
	outerFirst := func(a, b assumption) int { return len(a.subject) - len(b.subject) }
	for _, a := range slices.SortedStableFunc(slices.Values(r.world), outerFirst) {
		if api, ok := strings.CutPrefix(a.subject, apiRoot); ok {
			s.Serves[api] = a.data == true
			continue
		}
		s.Values = put(s.Values, defaults, strings.TrimPrefix(a.subject, valuesRoot+"."), func(usual any) any {
			if a.removes {
				return nil
			}
			return r.realize(a.subject, a.data, usual)
		}).(chart.Values)
	}
	s.describe()
	return s
}

// put returns a copy of some values, which are laid over the usual ones, with another item at a dotted path.
func put(values, usual any, path string, item func(usual any) any) any {
	if path == "" {
		return item(usual)
	}
	key, rest, _ := strings.Cut(path, ".")
	list, isList := values.([]any)
	if values == nil {
		// Helm replaces a list whole.
		list, isList = usual.([]any)
	}
	if at, err := strconv.Atoi(key); isList && err == nil && at >= 0 && at < len(list) {
		list = slices.Clone(list)
		list[at] = put(list[at], list[at], rest, item)
		return list
	}
	table, _ := asTable(values)
	known, _ := asTable(usual)
	for name := range known {
		if after, ok := strings.CutPrefix(path+".", name+"."); ok && len(name) > len(key) {
			key, rest = name, strings.TrimSuffix(after, ".")
		}
	}
	if _, invented := table[Sample]; invented && key == "0" {
		key = Sample
	}
	changed := chart.Values{}
	maps.Copy(changed, table)
	changed[key] = put(table[key], known[key], rest, item)
	return changed
}

func (r *run) realize(path string, data, usual any) any {
	if list, ok := data.([]any); ok {
		items := make([]any, len(list))
		for i, item := range list {
			if items[i] = r.realize(path+"."+strconv.Itoa(i), item, nil); items[i] == Sample && i > 0 {
				items[i] = Sample + strconv.Itoa(i+1)
			}
		}
		return items
	}
	if isPlaceholder(data) {
		return r.invent(path, usual)
	}
	if _, isNumber := number(usual); data == nil && isNumber {
		return 0
	}
	switch usual.(type) {
	case string:
		return cmp.Or(data, "")
	case []any:
		if data == nil {
			return []any{}
		}
	}
	return data
}

// invent makes up another value than the usual one, which has all which the run looked for in it.
func (r *run) invent(path string, usual any) any {
	keys := r.keysRead(path)
	_, isTable := asTable(usual)
	_, isList := usual.([]any)
	_, isNumber := number(usual)
	flag, isFlag := usual.(bool)
	switch {
	case isFlag:
		return !flag
	case isNumber:
		return 1
	case isList || !isTable && slices.Contains(keys, "0"):
		return []any{r.invent(path+".0", nil)}
	case !isTable && len(keys) == 0 && usual == nil && r.uses[path]&(tested|asText) == tested:
		return true
	case !isTable && len(keys) == 0:
		return Sample
	}
	table := chart.Values{}
	for _, key := range keys {
		switch below := path + "." + key; {
		case key == "0":
			table[Sample] = r.invent(below, nil)
		case r.uses[below]&tested == 0 && (r.uses[below]&asText != 0 || len(r.keysRead(below)) > 0):
			table[key] = r.invent(below, nil)
		}
	}
	if len(table) == 0 && !slices.ContainsFunc(r.world, func(a assumption) bool { return strings.HasPrefix(a.subject, path+".") }) {
		table[Sample] = Sample
	}
	return table
}

func (r *run) keysRead(path string) (keys []string) {
	for used := range r.uses {
		if key, ok := strings.CutPrefix(used, path+"."); ok && !strings.Contains(key, ".") {
			keys = append(keys, key)
		}
	}
	return keys
}
