package ruleedit

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
)

const anyQuotes = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle

// exampleAmong picks the rule to imitate: the last of those that write out the most of
// a new rule's keys. It returns nil if none writes out any.
func exampleAmong(rules []*yaml.Node) (example *yaml.Node) {
	most := 1
	for _, rule := range rules {
		keys := slices.DeleteFunc(writtenLists(rule), func(entry yamldoc.Entry) bool {
			return entry.Key.Value == "nonResourceURLs" || entry.Key.Value == "resourceNames"
		})
		if len(keys) >= most {
			example, most = rule, len(keys)
		}
	}
	return example
}

// writtenLists returns a rule's entries whose values stand in it, not behind an alias.
func writtenLists(rule *yaml.Node) []yamldoc.Entry {
	if rule.Kind != yaml.MappingNode {
		return nil
	}
	var entries []yamldoc.Entry
	for pair := range slices.Chunk(rule.Content, 2) {
		if slices.Contains(sortedKeys, pair[0].Value) && isFilledList(pair[1]) && !slices.ContainsFunc(pair[1].Content, isEmptyScalar) {
			entries = append(entries, yamldoc.Entry{Key: pair[0], Value: pair[1]})
		}
	}
	return entries
}

// imitate returns the layout of one rule of the list.
func (l *list) imitate(example *yaml.Node) layout {
	entries := writtenLists(example)
	form := layout{
		punctuation: l.source.punctuationOf(example),
		keys:        keyOrder(example),
		keyQuoting:  entries[0].Key.Style & anyQuotes,
		fields:      map[string]field{},
		spellings:   l.spellings(),
	}
	usualQuoting := form.keyQuoting
	for _, rule := range append(slices.Clone(l.node.Content), example) {
		for _, entry := range writtenLists(rule) {
			usualQuoting = chosenQuoting(entry.Value, usualQuoting)
		}
	}
	for _, entry := range entries {
		lists := l.source.punctuationOf(entry.Value)
		lists.open = l.source.gap(l.source.end(entry.Key), l.source.contentStart(entry.Value.Content[0]))
		form.other = field{lists, chosenQuoting(entry.Value, usualQuoting)}
		form.fields[entry.Key.Value] = form.other
	}
	return form
}

// chosenQuoting returns the quotes on a value that could do without them.
func chosenQuoting(values *yaml.Node, otherwise yaml.Style) yaml.Style {
	for _, value := range values.Content {
		if value.Kind == yaml.ScalarNode && isPlain(value.Value) {
			return value.Style & anyQuotes
		}
	}
	return otherwise
}

func (l *list) spellings() map[string]string {
	spellings := map[string]string{}
	for _, node := range descendants(l.node) {
		if node.Kind != yaml.ScalarNode || node.Style&anyQuotes == 0 || isPlain(node.Value) {
			continue
		}
		if text := l.source.textOf(node); !strings.Contains(text, "\n") {
			spellings[node.Value] = text
		}
	}
	return spellings
}

func keyOrder(rule *yaml.Node) []string {
	var keys []string
	for _, entry := range yamldoc.Entries(rule) {
		if key := entry.Key.Value; slices.Contains(sortedKeys, key) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	if slices.IsSorted(keys) {
		return sortedKeys
	}
	isWritten := func(key string) bool { return slices.Contains(keys, key) }
	return append(keys, slices.DeleteFunc(slices.Clone(sortedKeys), isWritten)...)
}

// punctuationOf reads the punctuation of a mapping or sequence that is not empty.
func (s source) punctuationOf(collection *yaml.Node) punctuation {
	start, first := s.contentStart(collection), s.contentStart(collection.Content[0])
	if !isFlow(collection) {
		return punctuation{separator: "\n" + spaces(s.column(start)) + s.gap(start, first)}
	}
	found := punctuation{open: s.gap(start, first), close: s.gap(s.end(lastChild(collection)), s.end(collection))}
	second := 1
	if collection.Kind == yaml.MappingNode {
		second = 2
	}
	if _, indentation, multiline := strings.Cut(found.open, "\n"); multiline {
		found.separator = ",\n" + indentation
	}
	if len(collection.Content) > second {
		found.separator = s.gap(s.end(collection.Content[second-1]), s.contentStart(collection.Content[second]))
	}
	found.separator = cmp.Or(found.separator, ","+s.spaceInFlow())
	return found
}

// spaceInFlow returns what follows a comma or colon: nothing in compact JSON, else a space.
func (s source) spaceInFlow() string {
	if strings.Contains(s.text, `":"`) && !strings.Contains(s.text, `": `) {
		return ""
	}
	return " "
}

// nestedIndent returns how far the file indents a block list past its key.
func (l *list) nestedIndent() int {
	for _, node := range descendants(l.roots...) {
		if node.Kind != yaml.MappingNode {
			continue
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if isFilledList(pair[1]) && !isFlow(pair[1]) {
				return max(l.source.column(l.source.contentStart(pair[1]))-(pair[0].Column-1), 0)
			}
		}
	}
	return 0
}
