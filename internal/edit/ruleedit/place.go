package ruleedit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
)

// plan returns the splices that add the rules.
func (l *list) plan(additions []rbacv1.PolicyRule, at Target) []splice {
	if at.ControllerGen != nil && l.looksGenerated() {
		if arranged, ok := at.ControllerGen.Arrange(l.rules, additions); ok {
			return l.rearrange(arranged)
		}
	}
	if !at.Extend {
		return l.append(additions)
	}
	var splices []splice
	var newRules []rbacv1.PolicyRule
	for _, rule := range mergeVerbs(additions) {
		if extension := l.extend(rule); extension != nil {
			splices = append(splices, extension...)
		} else {
			newRules = append(newRules, rule)
		}
	}
	return append(splices, l.append(newRules)...)
}

// mergeVerbs merges the rules that differ only in their verbs, so that no list of verbs is extended twice.
func mergeVerbs(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	var merged []rbacv1.PolicyRule
	for _, rule := range rules {
		index := slices.IndexFunc(merged, func(other rbacv1.PolicyRule) bool { return rbacrule.SameTarget(other, rule) })
		if index < 0 {
			merged = append(merged, *rule.DeepCopy())
			continue
		}
		for _, verb := range rule.Verbs {
			if !slices.Contains(merged[index].Verbs, verb) {
				merged[index].Verbs = append(merged[index].Verbs, verb)
			}
		}
	}
	return merged
}

// extend adds a rule's verbs to one of the list that has the same target. It returns nil if there is none, or its verbs are shared.
func (l *list) extend(rule rbacv1.PolicyRule) []splice {
	at := slices.IndexFunc(l.rules, func(other rbacv1.PolicyRule) bool { return rbacrule.SameTarget(other, rule) })
	if at < 0 || l.node.Content[at].Anchor != "" {
		return nil
	}
	entries := writtenLists(l.node.Content[at])
	i := slices.IndexFunc(entries, func(entry yamldoc.Entry) bool { return entry.Key.Value == "verbs" && entry.Value.Anchor == "" })
	if i < 0 {
		return nil
	}
	verbs := entries[i].Value
	var added []string
	for _, verb := range rule.Verbs {
		if !slices.Contains(l.rules[at].Verbs, verb) {
			added = append(added, layout{}.spell(verb, chosenQuoting(verbs, 0)))
		}
	}
	if isFlow(verbs) {
		return l.source.appendToFlow(verbs, added)
	}
	separator := l.source.punctuationOf(verbs).separator
	return []splice{insert(l.source.lineEnd(l.source.end(lastChild(verbs))), separator+strings.Join(added, separator))}
}

func (l *list) append(additions []rbacv1.PolicyRule) []splice {
	switch {
	case len(additions) == 0:
		return nil
	case !isFilledList(l.node):
		return l.fill(additions)
	case isFlow(l.node):
		return l.source.appendToFlow(l.node, l.layout().renderAll(additions))
	}
	return l.appendToBlock(additions)
}

// layout returns the layout for a new rule in a list that is not empty.
func (l *list) layout() layout {
	if example := exampleAmong(l.node.Content); example != nil {
		return l.imitate(example)
	}
	if isFlow(l.node) {
		return inlineLayout(l.flowQuoting(), l.source.spaceInFlow())
	}
	separator := l.source.punctuationOf(l.node).separator
	keyColumn := len(separator) - strings.LastIndex(separator, "\n") - 1
	return Style{Indent: keyColumn - len("- "), NestedIndent: l.nestedIndent()}.layout()
}

// flowQuoting tells JSON from YAML's flow style.
func (l *list) flowQuoting() yaml.Style {
	if l.parent != nil && len(l.parent.Content) > 0 {
		return l.parent.Content[0].Style & anyQuotes
	}
	if strings.HasSuffix(l.position.File, ".json") {
		return yaml.DoubleQuotedStyle
	}
	return 0
}

func (l *list) appendToBlock(additions []rbacv1.PolicyRule) []splice {
	items, dash := l.node.Content, l.source.contentStart(l.node)
	separator := l.source.punctuationOf(l.node).separator
	if example := exampleAmong(items); example != nil {
		separator = l.separatorBefore(example)
	}
	if l.hasEmptyLinesBetweenRules() {
		separator = "\n" + separator
	}
	at := l.source.blockEnd(lastChild(l.node), l.source.column(dash))
	return []splice{insert(l.beforeScaffoldMarker(at), separator+strings.Join(l.layout().renderAll(additions), separator))}
}

// separatorBefore returns the line break and dash that lead to the column of a rule.
func (l *list) separatorBefore(rule *yaml.Node) string {
	start := l.source.contentStart(rule)
	dashColumn, column := l.source.column(l.source.contentStart(l.node)), l.source.column(start)
	if !isFlow(rule) && len(l.source.indentation(start)) == column && rule.Anchor == "" {
		return "\n" + spaces(dashColumn) + "-\n" + spaces(column)
	}
	if isFlow(rule) && rule.Anchor != "" {
		column = dashColumn + len("- ")
	}
	return "\n" + spaces(dashColumn) + "-" + spaces(max(column-dashColumn-1, 1))
}

func (l *list) hasEmptyLinesBetweenRules() bool {
	items := l.node.Content
	for i := 1; i < len(items); i++ {
		if !strings.Contains(l.source.between(l.source.end(items[i-1]), l.source.start(items[i])), "\n\n") {
			return false
		}
	}
	return len(items) > 1
}

// beforeScaffoldMarker moves the end of the list up to a scaffold marker that has rules after it.
func (l *list) beforeScaffoldMarker(end int) int {
	if l.key == nil {
		return end
	}
	for line := l.key.Line; line <= l.source.lineOf(end); line++ {
		if start := l.source.lineStarts[line]; isScaffoldMarker(l.source.text[start:l.source.lineEnd(start)]) {
			return l.source.lineEnd(l.source.lineStarts[line-1])
		}
	}
	return end
}

// isScaffoldMarker tells the line before which operator-sdk adds its own rules.
func isScaffoldMarker(line string) bool {
	comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "#")
	return isComment && strings.TrimSpace(comment) == "+kubebuilder:scaffold:rules"
}

// appendToFlow adds members to a flow mapping or sequence that is not empty.
func (s source) appendToFlow(collection *yaml.Node, members []string) []splice {
	separator, end := s.punctuationOf(collection).separator, s.end(lastChild(collection))
	added := separator + strings.Join(members, separator)
	afterComma := s.past(end, " \t,")
	if !strings.HasPrefix(separator, ",\n") || !s.is(afterComma, "#") {
		return []splice{insert(end, added)}
	}
	// The comment stays on the line of the member that it is about.
	if strings.Contains(s.text[end:afterComma], ",") {
		return []splice{insert(s.lineEnd(end), added[1:]+",")}
	}
	return []splice{insert(end, ","), insert(s.lineEnd(end), added[1:])}
}

// fill writes the first rules of a list that is empty, null or absent.
func (l *list) fill(rules []rbacv1.PolicyRule) []splice {
	switch {
	case isFlow(l.node):
		return []splice{insert(l.source.contentStart(l.node)+1, l.flowMembers(rules, l.source.start(l.node)))}
	case isFlow(l.parent):
		return l.fillInFlow(rules)
	case l.parent == nil:
		return l.fillEmptyFile(rules)
	}
	column, nested := l.source.column(l.source.contentStart(l.parent)), l.nestedIndent()
	lines := "\n" + strings.TrimSuffix(Format(rules, Style{Indent: column + nested, NestedIndent: nested}), "\n")
	if l.node == nil {
		key := layout{}.spell(l.name, l.flowQuoting())
		return []splice{insert(l.source.blockEnd(l.parent, column), "\n"+spaces(column)+key+":"+lines)}
	}
	end := l.source.end(l.node)
	start := len(strings.TrimRight(l.source.text[:l.source.start(l.node)], " \t"))
	if l.node.Anchor != "" || isEmptyScalar(l.node) && l.node.Style == 0 {
		start = l.source.contentStart(l.node)
	}
	// The word null is all that has to go.
	return []splice{{from: start, to: end}, insert(l.source.lineEnd(end), lines)}
}

func (l *list) fillEmptyFile(rules []rbacv1.PolicyRule) []splice {
	end, lines := len(l.source.text), Format(rules, Style{})
	if l.source.column(end) > 0 {
		lines = "\n" + lines
	}
	return []splice{insert(end, lines)}
}

func (l *list) fillInFlow(rules []rbacv1.PolicyRule) []splice {
	space := l.source.spaceInFlow()
	if l.node != nil {
		start := l.source.start(l.node)
		value := "[" + l.flowMembers(rules, start) + "]"
		if isEmptyScalar(l.node) {
			value = space + value
		}
		return []splice{{start, l.source.end(l.node), value}}
	}
	key := layout{}.spell(l.name, l.flowQuoting()) + ":" + space
	if entries := yamldoc.Entries(l.parent); len(entries) > 0 {
		first := l.source.start(l.parent.Content[0])
		return l.source.appendToFlow(l.parent, []string{key + "[" + l.flowMembers(rules, first) + "]"})
	}
	start := l.source.contentStart(l.parent)
	return []splice{insert(start+1, key+"["+l.flowMembers(rules, start)+"]")}
}

// flowMembers returns the text for the brackets of a list whose line is indented like that of at.
func (l *list) flowMembers(rules []rbacv1.PolicyRule, at int) string {
	quoting, space := l.flowQuoting(), l.source.spaceInFlow()
	outer, step := l.source.indentation(at), l.source.indentStep()
	inner := "\n" + outer + step
	switch {
	case quoting == yaml.DoubleQuotedStyle && isFlow(l.parent) && outer != "":
		return punctuation{inner, "," + inner, "\n" + outer}.join(indentedJSONLayout(outer+step, step).renderAll(rules))
	case len(rules) > 1 && !isFlow(l.parent) && l.key != nil:
		inner = "\n" + spaces(l.key.Column-1) + step
		return punctuation{open: inner, separator: "," + inner}.join(inlineLayout(quoting, space).renderAll(rules))
	}
	return strings.Join(inlineLayout(quoting, space).renderAll(rules), ","+space)
}

// looksGenerated reports whether a program could have written the list: block
// style, sorted keys, and no comment, anchor or empty line.
func (l *list) looksGenerated() bool {
	if !isFilledList(l.node) {
		return yamldoc.IsNull(l.node)
	}
	text := l.source.between(l.source.start(l.node), l.source.lineEnd(l.source.end(l.node)))
	if strings.Contains(text, "#") || strings.Contains(text, "\n\n") {
		return false
	}
	for _, node := range descendants(l.node) {
		if isFlow(node) || node.Anchor != "" || node.Kind == yaml.AliasNode {
			return false
		}
	}
	return !slices.ContainsFunc(l.node.Content, func(rule *yaml.Node) bool {
		entries := writtenLists(rule)
		return len(entries) == 0 || 2*len(entries) != len(rule.Content) ||
			!slices.IsSortedFunc(entries, func(a, b yamldoc.Entry) int { return strings.Compare(a.Key.Value, b.Key.Value) })
	})
}

// rearrange makes a generated list hold the rules. Those that it has keep their text.
func (l *list) rearrange(rules []rbacv1.PolicyRule) []splice {
	if !isFilledList(l.node) {
		return l.fill(rules)
	}
	texts := l.layout().renderAll(rules)
	for i, rule := range rules {
		if old := controllergen.IndexOf(l.rules, rule); old >= 0 {
			texts[i] = l.source.textOf(l.node.Content[old])
		}
	}
	first := l.node.Content[0]
	return []splice{{l.source.start(first), l.source.end(l.node), strings.Join(texts, l.separatorBefore(first))}}
}
