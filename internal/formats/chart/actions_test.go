package chart_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
)

func TestMask(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"no action":           {"a: {b: c}\n", "a: {b: c}\n"},
		"braces in a string":  {`a: {{ "}}" | quote }}-b`, "a: X-b"},
		"braces in a comment": {"{{- /* {{ if }}\n}} */ -}}\na: b", "\n\na: b"},
		"blocks":              {"{{ if .A }}\na: {{ .B }}{{ else }}c\n  {{ include \"d\" . }}\r\n{{ end }}", "\na: Xc\n\n"},
		"assignment":          {"a: {{ $b := 1 }}{{ $b }}", "a: X"},
		"definition":          {"{{ define \"a\" }}b: {{ `}}` }}{{ end }}", "b: X"},
		"Jinja":               {"{% if a %}\nb: {{ c | default('d') }}\n{% endif %}", "\nb: X\n"},
		"half a file":         {"a: {{ .B }}\n{{ end }}\nc: {{", "a: X\n\nc: {{"},
	} {
		if got := string(chart.Mask([]byte(test.text), func(chart.Action) string { return "X" })); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestActions(t *testing.T) {
	var got []string
	for _, a := range chart.Actions([]byte(`a{{- if eq (len $.Values.b) "}}" -}} {{ ending }}{{end}}`)) {
		got = append(got, fmt.Sprintf("%d-%d %q %d %v", a.Start, a.End, a.Keyword, a.Nesting(), a.Operands))
	}
	want := []string{`1-36 "if" 1 [eq len $.Values.b "}}"]`, `37-49 "" 0 [ending]`, `49-56 "end" -1 []`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
