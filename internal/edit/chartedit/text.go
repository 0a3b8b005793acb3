package chartedit

import (
	"bytes"
	"regexp"
	"slices"
	"text/template/parse"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/ruleedit"
	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

var (
	ruleStart = regexp.MustCompile(`^ *- +\{? *["']?(apiGroups|resources|verbs|resourceNames|nonResourceURLs)["']? *:`)
	rulesKey  = regexp.MustCompile(`^ *rules: *(#.*)?\s*$`)
)

// line is a line of a template.
type line struct {
	start int
	// literal is the line with its actions blanked.
	literal []byte
	// depth counts the blocks that are open where the line starts.
	depth int
	// operands are those of the actions that start in the line.
	operands []parse.Node
}

func (l line) indent() int { return len(l.literal) - len(bytes.TrimLeft(l.literal, " ")) }

// isContent is false for a line of nothing but actions, comments and blanks.
func (l line) isContent() bool {
	text := bytes.TrimSpace(l.literal)
	return len(text) > 0 && text[0] != '#'
}

// scan splits a template into lines, and adds an empty one for the end of the file.
func scan(data []byte) []line {
	literal, actions := slices.Clone(data), chart.Actions(data)
	var lines []line
	start, depth := 0, 0
	for text := range bytes.Lines(data) {
		current := line{start: start, literal: literal[start : start+len(text)], depth: depth}
		for start += len(text); len(actions) > 0 && actions[0].Start < start; actions = actions[1:] {
			action := actions[0]
			copy(literal[action.Start:], bytes.Repeat([]byte("\t"), action.End-action.Start))
			current.operands, depth = append(current.operands, action.Operands...), depth+action.Nesting()
		}
		lines = append(lines, current)
	}
	return append(lines, line{start: start, depth: depth})
}

// textPlaces returns a place next to each rule that a template spells out, and one after each "rules:".
func textPlaces(file string, source *sourceFile) []*Place {
	lines := scan(source.data)
	var places []*Place
	add := func(before, indent int, beside []byte) {
		places = append(places, &Place{
			Position: model.Position{File: file, Line: before + 1, Column: len(places) + 1},
			depth:    lines[before].depth, beside: beside, file: source,
			offset: lines[before].start, indent: indent,
		})
	}
	for i, current := range lines {
		switch {
		case rulesKey.Match(current.literal) && !bytes.Contains(current.literal, []byte("\t")):
			add(i+1, listIndent(source.data, lines[i:]), nil)
		case ruleStart.Match(current.literal):
			source.rules++
			next := i + ruleLength(lines[i:])
			text := source.data[current.start:lines[next].start]
			if lines[next].depth != current.depth || !bytes.Contains(text, []byte("verbs")) || endsInKey(lines[next-1]) {
				// The rule goes on in a block or in an action's output, so its end is not known.
				next = i
			}
			if next == i || !source.isPassedOver(lines, next, current, text) {
				add(next, current.indent(), text)
			}
		}
	}
	return places
}

// isPassedOver reports whether the place after a rule can never be the best: the rule is about another resource, and
// the next one follows at once, in plain text that ends in a place too.
func (s *sourceFile) isPassedOver(lines []line, next int, rule line, text []byte) bool {
	if slices.ContainsFunc(s.resources, func(resource string) bool { return bytes.Contains(text, []byte(resource)) }) {
		return false
	}
	from := lines[next].start
	for next < len(lines)-1 && !lines[next].isContent() {
		next++
	}
	return ruleStart.Match(lines[next].literal) && lines[next].indent() == rule.indent() &&
		!bytes.Contains(s.data[from:lines[next].start], []byte("{{"))
}

func endsInKey(l line) bool { return bytes.HasSuffix(bytes.TrimRight(l.literal, " \r\n"), []byte(":")) }

// ruleLength counts the lines up to the last one of the rule that the first one starts.
func ruleLength(lines []line) int {
	length := 1
	for i, next := range lines[1:] {
		if !next.isContent() {
			continue
		}
		if next.indent() <= lines[0].indent() {
			break
		}
		length = i + 2
	}
	return length
}

// listIndent tells the indentation of the list under the key in the first line.
func listIndent(data []byte, lines []line) int {
	for _, next := range lines[1:] {
		for i, operand := range next.operands {
			width, ok := operand.(*parse.NumberNode)
			if ok && i > 0 && slices.Contains([]string{"indent", "nindent"}, next.operands[i-1].String()) {
				return int(min(width.Uint64, uint64(len(data))))
			}
		}
		if next.isContent() {
			if bytes.HasPrefix(bytes.TrimSpace(next.literal), []byte("- ")) {
				return next.indent()
			}
			break
		}
	}
	return lines[0].indent()
}

// write lays rules out like the one beside them, if that is plain YAML.
func write(rules []rbacv1.PolicyRule, indent int, beside []byte) []byte {
	example := append(bytes.TrimRight(bytes.ReplaceAll(beside, []byte("\r\n"), []byte("\n")), "\n"), '\n')
	if len(beside) > 0 && !bytes.Contains(beside, []byte("{{")) {
		both, err := ruleedit.Add("", example, ruleedit.Target{}, rules)
		added, appended := bytes.CutPrefix(both, example)
		if err == nil && appended && bytes.Count(added, []byte("verbs")) == len(rules) {
			return added
		}
	}
	return []byte(ruleedit.Format(rules, ruleedit.Style{Indent: indent}))
}

// Insert puts whole lines into a text before a line, or at its end if it is shorter, with the text's own line ends.
func Insert(data []byte, line int, lines []byte) []byte {
	offset := 0
	for text := range bytes.Lines(data) {
		if line--; line > 0 {
			offset += len(text)
		}
	}
	return slices.Concat(data[:offset], fitted(data, offset, lines), data[offset:])
}

// fitted returns whole lines as they must be to go into a text at the start of a line, or at its end.
func fitted(data []byte, offset int, lines []byte) []byte {
	if offset > 0 && data[offset-1] != '\n' {
		lines = append([]byte("\n"), bytes.TrimSuffix(lines, []byte("\n"))...)
	}
	// The line end before the offset, or else the first one, is the example.
	end := bytes.LastIndexByte(data[:offset], '\n')
	if end < 0 {
		end = bytes.IndexByte(data, '\n')
	}
	if end > 0 && data[end-1] == '\r' {
		lines = bytes.ReplaceAll(lines, []byte("\n"), []byte("\r\n"))
	}
	return lines
}
