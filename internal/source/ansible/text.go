package ansible

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

var (
	// fieldSet matches a field as a key or a keyword argument, and the flag as the end of a JSON pointer.
	fieldSet = regexp.MustCompile(`(?:^|[^.\w])(` + flagField + `|` + listField + `)\\?["']?[ \t]*(?::|=[^=])|/(` + flagField + `)\b`)
	setOff   = regexp.MustCompile(`(?i)^\w+\W+false\b`)
	comment  = regexp.MustCompile(`(?m)(^|[ \t])#.*`)
	standIn  = regexp.MustCompile(`__tag(\d+)__`)
)

// readText reads a template, or a string that may hold a manifest, a command or an expression.
// Such text is seldom YAML as a whole, so only the mapping around each field is parsed.
func (r *run) readText(start model.Position, text string) {
	r.reachMentioned(start.File, text)
	if !strings.Contains(text, flagField) && !strings.Contains(text, listField) {
		return
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text)
	var tags []string
	masked := replaceTags(text, func(t tag) string {
		if t.isComment() {
			return t.lineBreaks()
		}
		r.variables.defineInTag(t)
		inTag := start
		inTag.Line += strings.Count(text[:t.start], "\n")
		r.findSites(inTag, withDots(t.body()), asExpressions)
		if !t.prints() && t.isAloneIn(text) {
			return t.lineBreaks()
		}
		tags = append(tags, t.text)
		return "__tag" + strconv.Itoa(len(tags)-1) + "__" + t.lineBreaks()
	})
	r.findSites(start, comment.ReplaceAllString(masked, ""), func(scalar *yaml.Node) {
		scalar.Value = standIn.ReplaceAllStringFunc(scalar.Value, func(name string) string {
			if index, _ := strconv.Atoi(strings.Trim(name, "_tag")); index < len(tags) {
				return tags[index]
			}
			return name
		})
	})
}

// findSites records each field that a text sets. Restore gives a parsed scalar its Jinja.
func (r *run) findSites(start model.Position, text string, restore func(*yaml.Node)) {
	for _, match := range fieldSet.FindAllStringSubmatchIndex(text, -1) {
		from, to := max(match[2], match[4]), max(match[3], match[5])
		found := site{position: start, field: text[from:to]}
		found.position.Line += strings.Count(text[:from], "\n")
		block := blockAround(text, from, found.field == listField)
		for _, part := range []string{bracesAround(text, from), block} {
			mapping := parse(part, restore)
			for _, entry := range yamldoc.Entries(mapping) {
				// Where two branches of a template set the field, each counts.
				if field, value := fieldIn(mapping, entry); field == found.field {
					found.value, found.mapping = value, mapping
					r.sites = append(r.sites, found)
				}
			}
		}
		if found.mapping == nil && !setOff.MatchString(text[from:]) && (found.field == flagField || standIn.MatchString(block) || text[match[1]-2] == '=') {
			r.sites = append(r.sites, found)
		}
	}
}

// parse returns nil for text that is not YAML.
func parse(text string, restore func(*yaml.Node)) *yaml.Node {
	roots, err := yamldoc.Roots("", []byte(text))
	if err != nil || len(roots) != 1 {
		return nil
	}
	eachScalar(roots[0], restore)
	return roots[0]
}

func eachScalar(node *yaml.Node, visit func(*yaml.Node)) {
	if node.Kind == yaml.ScalarNode {
		visit(node)
	}
	for _, child := range node.Content {
		eachScalar(child, visit)
	}
}

// bracesAround returns the innermost { } that holds an offset, or "".
func bracesAround(text string, offset int) string {
	var open []int
	for i, c := range text {
		if c == '{' {
			open = append(open, i)
		} else if last := len(open) - 1; c == '}' && last >= 0 {
			if open[last] < offset && offset < i {
				return strings.ReplaceAll(text[open[last]:i+1], `\"`, `"`)
			}
			open = open[:last]
		}
	}
	return ""
}

// blockAround returns the lines of the mapping that has a key at an offset, or of that one entry.
func blockAround(text string, offset int, entryAlone bool) string {
	lines, first := strings.Split(text, "\n"), strings.Count(text[:offset], "\n")
	keyColumn := func(line string) int { return len(line) - len(strings.TrimLeft(line, " -")) }
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	isBlank := func(line string) bool { return strings.TrimSpace(line) == "" }
	column, last := keyColumn(lines[first]), first
	for ; last+1 < len(lines); last++ {
		next := lines[last+1]
		if entryAlone && strings.HasPrefix(strings.TrimSpace(next), "__tag") && !strings.Contains(next, ":") &&
			strings.HasSuffix(strings.TrimSpace(strings.Join(lines[first:last+1], "")), ":") {
			// An expression that prints the value indents it too.
			lines[last+1] = strings.Repeat(" ", column+1) + next
		} else if !isBlank(next) && (indent(next) < column || entryAlone && keyColumn(next) == column || strings.HasPrefix(next, "---")) {
			break
		}
	}
	// The line with the dash starts an item.
	for !entryAlone && first > 0 && (isBlank(lines[first]) || indent(lines[first]) >= column) &&
		(isBlank(lines[first-1]) || keyColumn(lines[first-1]) >= column) && !strings.HasPrefix(lines[first-1], "---") {
		first--
	}
	return strings.Join(slices.Concat([]string{strings.Replace(lines[first], "- ", "  ", min(1, keyColumn(lines[first])-indent(lines[first])))}, lines[first+1:last+1]), "\n")
}
