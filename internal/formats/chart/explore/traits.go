package explore

import (
	"regexp"
	"slices"
	"text/template/parse"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
)

// traits are what the arms of a branch, or a named template, may do.
type traits struct {
	// shapes is set if they hold text that tells objects apart.
	shapes bool
	// separates is set if they hold the start or the end of a document.
	separates bool
	// hasRuleField is set if they hold a key of a role's rule, and hasGrantKey if they hold one that [grantKey] matches.
	hasRuleField, hasGrantKey bool
	// hasLookup is set if they can call lookup.
	hasLookup bool
	// changes lists the variables that they assign to or write into.
	changes []string
}

var (
	separator = regexp.MustCompile(`(?m)^---`)
	mutators  = []string{"set", "unset", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"}
)

func (l *library) traitsOf(root parse.Node) *traits {
	if known := l.traits[root]; known != nil {
		return known
	}
	// Stored first, since a template may include itself.
	found := &traits{}
	l.traits[root] = found
	for _, node := range chart.Nodes(root) {
		switch node := node.(type) {
		case *parse.TextNode:
			found.separates = found.separates || separator.Match(node.Text)
			found.shapes = found.shapes || found.separates || l.header.Match(node.Text) || l.withRefinements && settingsKey.Match(node.Text)
			found.hasRuleField = found.hasRuleField || ruleField.Match(node.Text)
			found.hasGrantKey = found.hasGrantKey || grantKey.Match(node.Text)
		case *parse.TemplateNode:
			l.addIncluded(found, node.Name)
		case *parse.PipeNode:
			if node.IsAssign {
				found.changes = append(found.changes, node.Decl[0].Ident[0])
			}
		case *parse.CommandNode:
			l.addCall(found, node)
		}
	}
	return found
}

func (l *library) addCall(found *traits, command *parse.CommandNode) {
	switch functionName(command) {
	case "lookup":
		found.hasLookup = true
	case "tpl":
		found.hasLookup = found.hasLookup || l.hasLookupInText
	case "include":
		_, isLiteral := getStringLiteral(command, 1)
		found.hasLookup = found.hasLookup || !isLiteral && (l.hasLookup || l.hasLookupInText)
	}
	if len(command.Args) < 2 {
		return
	}
	switch first := command.Args[1].(type) {
	case *parse.StringNode:
		if functionName(command) == "include" {
			l.addIncluded(found, first.Text)
		}
	case *parse.VariableNode:
		if slices.Contains(mutators, functionName(command)) && first.Ident[0] != "$" {
			found.changes = append(found.changes, first.Ident[0])
		}
	}
}

func (l *library) addIncluded(found *traits, name string) {
	if tree := l.trees[name]; tree != nil {
		included := l.traitsOf(tree.Root)
		found.shapes = found.shapes || included.shapes
		found.separates = found.separates || included.separates
		found.hasRuleField = found.hasRuleField || included.hasRuleField
		found.hasGrantKey = found.hasGrantKey || included.hasGrantKey
		found.hasLookup = found.hasLookup || included.hasLookup
	}
}

// getStringLiteral returns the argument of command at index, if that is a string constant.
func getStringLiteral(command *parse.CommandNode, index int) (text string, isLiteral bool) {
	if index >= len(command.Args) || command.Args[index].Type() != parse.NodeString {
		return "", false
	}
	return command.Args[index].(*parse.StringNode).Text, true
}

func functionName(command *parse.CommandNode) string {
	if name, ok := command.Args[0].(*parse.IdentifierNode); ok {
		return name.Ident
	}
	return ""
}
