package ansible

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// tag is one {{ }}, {% %} or {# #} of Jinja.
type tag struct {
	text  string
	start int
}

func (t tag) prints() bool       { return t.text[1] == '{' }
func (t tag) isComment() bool    { return t.text[1] == '#' }
func (t tag) body() string       { return strings.Trim(t.text[2:len(t.text)-2], "-+") }
func (t tag) lineBreaks() string { return strings.Repeat("\n", strings.Count(t.text, "\n")) }

// isAloneIn reports whether the tag's lines hold nothing else.
func (t tag) isAloneIn(text string) bool {
	after, _, _ := strings.Cut(text[t.start+len(t.text):], "\n")
	return strings.TrimSpace(text[strings.LastIndex(text[:t.start], "\n")+1:t.start]+after) == ""
}

var (
	tagStart = regexp.MustCompile(`\{[{%#]`)
	// tagToken steps over strings, whose braces end nothing.
	tagToken = regexp.MustCompile(`^(?s:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|.)`)
)

// replaceTags returns a text with each tag replaced.
func replaceTags(text string, with func(tag) string) string {
	var out strings.Builder
	for done := 0; ; {
		match := tagStart.FindStringIndex(text[done:])
		length := 0
		if match != nil {
			length = tagLength(text[done+match[0]:])
		}
		if length == 0 {
			return out.String() + text[done:]
		}
		start := done + match[0]
		out.WriteString(text[done:start] + with(tag{text[start : start+length], start}))
		done = start + length
	}
}

// tagLength is 0 for a tag that does not end. As in Jinja, a dictionary's braces do not end one.
func tagLength(text string) int {
	closer := strings.Replace(text[1:2], "{", "}", 1) + "}"
	for i, depth := 2, 0; i < len(text); {
		switch {
		case depth <= 0 && strings.HasPrefix(text[i:], closer):
			return i + len(closer)
		case closer == "#}":
			i++
			continue
		case text[i] == '{':
			depth++
		case text[i] == '}':
			depth--
		}
		i += len(tagToken.FindString(text[i:]))
	}
	return 0
}

var subscript = regexp.MustCompile(`\b\[\s*(?:'(\w+)'|"(\w+)"|(\d+))\s*\]`)

// withDots spells a['b'][0] as a.b.0, which means the same, and is a plain scalar to YAML.
func withDots(expression string) string {
	for subscript.MatchString(expression) {
		expression = subscript.ReplaceAllString(expression, ".$1$2$3")
	}
	return expression
}

var constant = regexp.MustCompile(`(?i)^(true|false|none)$`)

// asExpressions lets Jinja's lists and dictionaries be read as YAML: what is not quoted there is an expression.
func asExpressions(scalar *yaml.Node) {
	if scalar.Style == 0 && !constant.MatchString(scalar.Value) {
		scalar.Value, scalar.Tag = "{{ "+scalar.Value+" }}", "!!str"
	}
}
