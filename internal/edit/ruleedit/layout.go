package ruleedit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	rbacv1 "k8s.io/api/rbac/v1"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
)

// Style says how [Format] lays rules out. Its zero value is controller-gen's.
type Style struct {
	// Indent is the number of spaces before each rule's dash.
	Indent int
	// NestedIndent is how far the dashes of a nested list stand past its key.
	NestedIndent int
}

// Format returns the rules as the lines of a YAML list.
func Format(rules []rbacv1.PolicyRule, style Style) string {
	var lines strings.Builder
	form := style.layout()
	for _, rule := range rules {
		lines.WriteString(spaces(style.Indent) + "- " + form.render(rule) + "\n")
	}
	return lines.String()
}

func spaces(count int) string { return strings.Repeat(" ", count) }

// sortedKeys are the keys of a rule in the order of generated files.
var sortedKeys = []string{"apiGroups", "nonResourceURLs", "resourceNames", "resources", "verbs"}

func valuesOf(rule rbacv1.PolicyRule, key string) []string {
	values := [...][]string{rule.APIGroups, rule.NonResourceURLs, rule.ResourceNames, rule.Resources, rule.Verbs}
	return values[slices.Index(sortedKeys, key)]
}

// punctuation is the text before, between and after the members of a collection.
type punctuation struct {
	open, separator, close string
}

func (p punctuation) join(members []string) string {
	return p.open + strings.Join(members, p.separator) + p.close
}

// field is the layout of one key's list. Its punctuation opens with the colon.
type field struct {
	punctuation
	quoting yaml.Style
}

// layout is the way that a file writes a rule. It holds the text around the
// words, so one form serves block style, flow style and JSON.
type layout struct {
	punctuation
	keys       []string
	keyQuoting yaml.Style
	// fields holds the layout of each key that has one; other serves the rest.
	fields map[string]field
	other  field
	// spellings holds the file's way to write the values that may need quotes.
	spellings map[string]string
}

func (s Style) layout() layout {
	keyLine := "\n" + spaces(s.Indent+len("- "))
	itemLine := keyLine + spaces(s.NestedIndent) + "- "
	lists := punctuation{open: ":" + itemLine, separator: itemLine}
	return layout{separator: keyLine, keys: sortedKeys, other: field{punctuation: lists}}
}

// inlineLayout writes a rule on one line, as JSON if the quoting is double.
func inlineLayout(quoting yaml.Style, space string) layout {
	lists := field{punctuation{":" + space + "[", "," + space, "]"}, quoting}
	return layout{punctuation: punctuation{"{", "," + space, "}"}, keys: sortedKeys, keyQuoting: quoting, other: lists}
}

// indentedJSONLayout writes a rule as JSON encoders do, its braces at indentation.
func indentedJSONLayout(indentation, step string) layout {
	outer := "\n" + indentation
	keyLine, itemLine := outer+step, outer+step+step
	form := inlineLayout(yaml.DoubleQuotedStyle, " ")
	form.punctuation = punctuation{"{" + keyLine, "," + keyLine, outer + "}"}
	form.other.punctuation = punctuation{": [" + itemLine, "," + itemLine, keyLine + "]"}
	return form
}

func (l layout) render(rule rbacv1.PolicyRule) string {
	var entries []string
	for _, key := range l.keys {
		lists := cmp.Or(l.fields[key], l.other)
		var words []string
		for _, value := range valuesOf(rule, key) {
			words = append(words, l.spellItem(value, lists))
		}
		if len(words) > 0 {
			entries = append(entries, l.spell(key, l.keyQuoting)+lists.join(words))
		}
	}
	return l.join(entries)
}

func (l layout) renderAll(rules []rbacv1.PolicyRule) []string {
	rendered := make([]string, len(rules))
	for i, rule := range rules {
		rendered[i] = l.render(rule)
	}
	return rendered
}

// spellItem returns an item of a list. In an unquoted block list it uses the YAML encoder of controller-gen, so
// that regeneration does not change the line.
func (l layout) spellItem(value string, list field) string {
	if isBlock := list.close == ""; isBlock && list.quoting == 0 && l.spellings[value] == "" && !isPlain(value) {
		encoded, err := kubeyaml.Marshal(value)
		if line := strings.TrimSuffix(string(encoded), "\n"); err == nil && !strings.Contains(line, "\n") {
			return line
		}
	}
	return l.spell(value, list.quoting)
}

func (l layout) spell(value string, quoting yaml.Style) string {
	quoted := yamldoc.Quote(value)
	switch {
	case l.spellings[value] != "":
		return l.spellings[value]
	case quoting == 0 && isPlain(value):
		return value
	case quoting == yaml.DoubleQuotedStyle, quoting == 0 && !strings.HasPrefix(value, "*"), strings.ContainsAny(quoted, `\'`):
		return quoted
	}
	return "'" + value + "'"
}

var plainWord = regexp.MustCompile(`^[\w/][\w./*-]*$`)

// isPlain reports whether a value needs no quotes, in block or flow style.
func isPlain(value string) bool { return plainWord.MatchString(value) && yamldoc.IsString(value) }
