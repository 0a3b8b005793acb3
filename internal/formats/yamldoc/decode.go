package yamldoc

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// Decode fills an API type, or any other with JSON tags, as the API server
// would: keys match by case, and unknown ones are ignored.
func (d Document) Decode(into any) error {
	return d.DecodeNode(d.Node, into)
}

// DecodeNode is [Document.Decode] for a part of the document. A nil node is null.
func (d Document) DecodeNode(node *yaml.Node, into any) error {
	if node == nil {
		return nil
	}
	var converted jsonWriter
	converted.write(node)
	err := kubejson.Unmarshal(converted.text, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return inputError(d.Position.File, converted.lineAt(int(mismatch.Offset)), describeMismatch(mismatch))
	} else if err != nil {
		return inputError(d.Position.File, node.Line, err)
	}
	return nil
}

func describeMismatch(mismatch *json.UnmarshalTypeError) error {
	names := map[reflect.Kind]string{reflect.Slice: "a list", reflect.Map: "a mapping", reflect.Struct: "a mapping", reflect.String: "a string"}
	want := cmp.Or(names[mismatch.Type.Kind()], mismatch.Type.Kind().String())
	return errors.New(strings.TrimPrefix(fmt.Sprintf("%s: want %s, found %s", mismatch.Field, want, mismatch.Value), ": "))
}

// jsonWriter turns nodes into JSON, and remembers the line of each value.
type jsonWriter struct {
	text   []byte
	starts []int
	lines  []int
}

func (w *jsonWriter) lineAt(offset int) int {
	next, _ := slices.BinarySearch(w.starts, offset)
	return w.lines[max(next-1, 0)]
}

func (w *jsonWriter) write(node *yaml.Node) {
	w.starts, w.lines = append(w.starts, len(w.text)), append(w.lines, node.Line)
	switch node = Resolve(node); node.Kind {
	case yaml.MappingNode:
		w.writeMapping(Entries(node))
	case yaml.SequenceNode:
		w.text = append(w.text, '[')
		for _, item := range node.Content {
			w.separate()
			w.write(item)
		}
		w.text = append(w.text, ']')
	default:
		w.text = append(w.text, scalarJSON(node)...)
	}
}

func (w *jsonWriter) writeMapping(entries []Entry) {
	last := make(map[string]int, len(entries))
	for i, entry := range entries {
		last[entry.Key.Value] = i
	}
	w.text = append(w.text, '{')
	for i, entry := range entries {
		if last[entry.Key.Value] == i {
			w.separate()
			w.text = append(append(w.text, Quote(entry.Key.Value)...), ':')
			w.write(entry.Value)
		}
	}
	w.text = append(w.text, '}')
}

func (w *jsonWriter) separate() {
	if last := w.text[len(w.text)-1]; last != '[' && last != '{' {
		w.text = append(w.text, ',')
	}
}

func scalarJSON(node *yaml.Node) string {
	// Kubernetes reads YAML 1.1, where an unquoted yes or off is a boolean.
	var flag bool
	if (node.Style == 0 || node.Tag == "!!bool") && isBoolean(node.Value) && node.Decode(&flag) == nil {
		return strconv.FormatBool(flag)
	}
	var whole int64
	var fraction float64
	switch {
	case IsNull(node):
		return "null"
	case node.Tag == "!!int" && node.Decode(&whole) == nil:
		return strconv.FormatInt(whole, 10)
	case node.Tag == "!!float" && node.Decode(&fraction) == nil:
		if number, err := json.Marshal(fraction); err == nil {
			return string(number)
		}
	}
	return Quote(node.Value)
}

func isBoolean(text string) bool {
	switch text {
	case "true", "True", "TRUE", "false", "False", "FALSE", "y", "Y", "yes", "Yes", "YES",
		"n", "N", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF":
		return true
	}
	return false
}

// Quote returns text as a double-quoted string that is valid JSON and YAML.
func Quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always marshals.
	return string(quoted)
}

// IsString reports whether text, written without quotes, is read as a string
// and not as a number, a boolean or null.
func IsString(text string) bool {
	return !isBoolean(text) && (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).ShortTag() == "!!str"
}
