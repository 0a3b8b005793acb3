package ruleedit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	byteOrderMark = "\ufeff"
	// lineBreaks are the characters at which the YAML parser counts a new line.
	lineBreaks = "\r\n\u0085\u2028\u2029"
	whitespace = " \t" + lineBreaks
)

// source is a file's text. The parser tells where a node starts, by line and
// character; source turns that into offsets, and finds where the node ends.
type source struct {
	text       string
	lineStarts []int
}

func newSource(text string) source {
	s := source{text: text, lineStarts: []int{len(text) - len(strings.TrimPrefix(text, byteOrderMark))}}
	for at := s.lineEnd(0); at < len(text); at = s.lineEnd(at) {
		at += len(s.lineBreak(at))
		s.lineStarts = append(s.lineStarts, at)
	}
	return s
}

// splice replaces the text between two offsets. Its lines end in "\n", whatever the file's do.
type splice struct {
	from, to int
	text     string
}

func insert(at int, text string) splice { return splice{at, at, text} }

// apply returns the text after the splices, which must not overlap. Insertions at one offset keep their order.
func (s source) apply(splices []splice) []byte {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.from, b.from) })
	var edited []byte
	copied := 0
	for _, change := range splices {
		edited = append(edited, s.text[copied:change.from]...)
		edited = append(edited, strings.ReplaceAll(change.text, "\n", s.newlineAt(change.from))...)
		copied = change.to
	}
	return append(edited, s.text[copied:]...)
}

// newlineAt returns the line end in use at an offset.
func (s source) newlineAt(at int) string {
	end := s.lineEnd(at)
	if line := s.lineOf(at); end == len(s.text) && line > 0 {
		end = s.lineEnd(s.lineStarts[line-1])
	}
	if newline := s.lineBreak(end); strings.HasPrefix(newline, "\r") {
		return newline
	}
	return "\n"
}

func (s source) lineBreak(at int) string {
	if strings.HasPrefix(s.text[at:], "\r\n") {
		return "\r\n"
	}
	_, size := utf8.DecodeRuneInString(s.text[at:])
	return s.text[at : at+size]
}

func (s source) lineEnd(at int) int { return s.until(at, lineBreaks) }

// until returns the offset of the next of the characters, or the end of the text.
func (s source) until(at int, characters string) int {
	if length := strings.IndexAny(s.text[at:], characters); length >= 0 {
		return at + length
	}
	return len(s.text)
}

// past returns the offset after a run of the characters.
func (s source) past(at int, characters string) int {
	return len(s.text) - len(strings.TrimLeft(s.text[at:], characters))
}

// lineOf returns the index of the line that holds an offset.
func (s source) lineOf(at int) int {
	next, _ := slices.BinarySearch(s.lineStarts, at+1)
	return max(next-1, 0)
}

func (s source) column(at int) int { return at - s.lineStarts[s.lineOf(at)] }

// indentation returns the white space that starts the line of an offset.
func (s source) indentation(at int) string {
	start := s.lineStarts[s.lineOf(at)]
	return s.text[start:s.past(start, " \t")]
}

func (s source) is(at int, characters string) bool {
	return at < len(s.text) && strings.IndexByte(characters, s.text[at]) >= 0
}

// nextToken skips white space and comments.
func (s source) nextToken(at int) int {
	for at = s.past(at, whitespace); s.is(at, "#"); {
		at = s.past(s.lineEnd(at), whitespace)
	}
	return at
}

// start returns the offset of a node, at its anchor or tag if it has one.
func (s source) start(node *yaml.Node) int {
	if node.Line > len(s.lineStarts) {
		return len(s.text)
	}
	at := s.lineStarts[node.Line-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[at:])
		at += size
	}
	return at
}

// contentStart returns the offset of a node past its anchor and tag.
func (s source) contentStart(node *yaml.Node) int {
	if node.Kind == yaml.MappingNode && !isFlow(node) {
		return s.start(node.Content[0])
	}
	at := s.start(node)
	for s.is(at, "&!") {
		if at = s.until(at, whitespace+",]}"); !isEmptyScalar(node) {
			at = s.nextToken(at)
		}
	}
	return at
}

func isEmptyScalar(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && node.Style&^yaml.TaggedStyle == 0
}

// end returns the offset after a node's last character.
func (s source) end(node *yaml.Node) int {
	start := s.contentStart(node)
	switch {
	case node.Kind == yaml.AliasNode:
		return start + len("*") + len(node.Value)
	case node.Kind == yaml.ScalarNode:
		return s.scalarEnd(start, node)
	case !isFlow(node) || !s.is(start, "[{"):
		return s.end(lastChild(node))
	}
	at := start + 1
	if len(node.Content) > 0 {
		at = s.end(lastChild(node))
	}
	for at = s.nextToken(at); s.is(at, ",:"); {
		at = s.nextToken(at + 1)
	}
	return min(at+1, len(s.text))
}

func (s source) scalarEnd(start int, node *yaml.Node) int {
	switch {
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 && s.is(start, `'"`):
		return start + len(quotedScalar.FindString(s.text[start:]))
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		start = s.lineEnd(start)
	}
	// Only the white space between the words differs from the value.
	for word := range strings.FieldsSeq(node.Value) {
		if length := strings.Index(s.text[start:], word); length >= 0 {
			start += length + len(word)
		}
	}
	return start
}

var quotedScalar = regexp.MustCompile(`^(?s:"(\\.|[^"\\])*"|'(''|[^'])*')`)

// blockEnd returns the end of a block node's last line. The comments right
// below it that are indented past column, such as a verb commented out, are its own.
func (s source) blockEnd(node *yaml.Node, column int) int {
	end := s.lineEnd(s.end(node))
	for _, start := range s.lineStarts[s.lineOf(end)+1:] {
		first := s.past(start, " \t")
		if first-start <= column || !s.is(first, "#") || isScaffoldMarker(s.text[first:s.lineEnd(first)]) {
			break
		}
		end = s.lineEnd(first)
	}
	return end
}

// between returns the text between two offsets, with "\n" for its line ends.
func (s source) between(from, to int) string {
	return strings.ReplaceAll(strings.ReplaceAll(s.text[from:max(from, to)], "\r\n", "\n"), "\r", "\n")
}

// textOf returns a node as the file spells it.
func (s source) textOf(node *yaml.Node) string { return s.between(s.contentStart(node), s.end(node)) }

// gap returns the punctuation and white space between two nodes, without the
// comments, anchors, tags and empty lines.
func (s source) gap(from, to int) string {
	lines := strings.Split(s.between(from, to), "\n")
	var kept []string
	for i, line := range lines {
		line, _, _ = strings.Cut(line, "#")
		line = nodeProperty.ReplaceAllString(line, "")
		if i < len(lines)-1 {
			line = strings.TrimRight(line, " \t")
		}
		if i == 0 || i == len(lines)-1 || line != "" {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}

// nodeProperty is an anchor or a tag.
var nodeProperty = regexp.MustCompile(`[&!][^ ]* ?`)

// indentStep returns the first indentation in the file.
func (s source) indentStep() string {
	for _, start := range s.lineStarts {
		if indentation := s.indentation(start); indentation != "" && !s.is(start+len(indentation), "#"+lineBreaks) {
			return indentation
		}
	}
	return "  "
}
