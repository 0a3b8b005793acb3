package explore

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// callTargets are the templates that a call of include or tpl ran.
type callTargets struct {
	names map[string]bool
	// isOpen is set if a value can select others.
	isOpen bool
}

func (l *library) recordCall(node parse.Node, name string, isOpen bool) {
	if l.calls[node] == nil {
		l.calls[node] = &callTargets{names: map[string]bool{}}
	}
	l.calls[node].names[name] = true
	l.calls[node].isOpen = l.calls[node].isOpen || isOpen
}

// lookupCollector walks all templates that Helm can reach, so that a call which no run evaluated is not lost.
type lookupCollector struct {
	*library
	visited       map[string]bool
	found         []Lookup
	userTemplates []model.Position
}

// collectLookups returns the fields of [Result] after all searches have finished.
func (l *library) collectLookups(parts []chart.Part) (lookups []Lookup, userTemplates []model.Position) {
	c := lookupCollector{library: l, visited: map[string]bool{}}
	for _, part := range parts {
		for _, template := range part.Templates {
			if template.Manifest || isNotes(template) {
				c.visitTemplate(template.Name, model.Position{})
			}
		}
	}
	slices.SortStableFunc(c.found, func(a, b Lookup) int { return cmp.Compare(a.distance, b.distance) })
	return c.found, c.userTemplates
}

// visitTemplate visits a named template. callSite is the position of its nodes if it is the text of a call of tpl.
func (c *lookupCollector) visitTemplate(name string, callSite model.Position) {
	tree := c.trees[name]
	if tree == nil || c.visited[name] {
		return
	}
	c.visited[name] = true
	for _, node := range chart.Nodes(tree.Root) {
		switch node := node.(type) {
		case *parse.TemplateNode:
			c.visitTemplate(node.Name, callSite)
		case *parse.CommandNode:
			if function := functionName(node); function == "lookup" || function == "include" || function == "tpl" {
				position, _ := c.findPosition(tree.ParseName, node)
				c.visitCall(node, cmp.Or(position, callSite))
			}
		}
	}
}

func (c *lookupCollector) visitCall(call *parse.CommandNode, position model.Position) {
	function, targets := functionName(call), c.calls[call.Args[0]]
	literal, isLiteral := getStringLiteral(call, 1)
	if targets != nil {
		for _, name := range slices.Sorted(maps.Keys(targets.names)) {
			c.visitTemplate(name, position)
		}
	}
	switch {
	case function == "lookup":
		c.addLookups(call, position)
	case function == "include" && isLiteral:
		c.visitTemplate(literal, position)
	case targets != nil && !targets.isOpen:
	case function == "include":
		for _, name := range c.findMatchingTemplates(call) {
			c.visitTemplate(name, position)
		}
	case targets != nil || !isLiteral && !readsChartFile(call):
		c.userTemplates = append(c.userTemplates, position)
	}
}

// addLookups adds the evaluations of a call of lookup, or else what its literal arguments tell.
func (c *lookupCollector) addLookups(call *parse.CommandNode, position model.Position) {
	if evaluated := c.lookups[call.Args[0]]; len(evaluated) > 0 {
		c.found = append(c.found, evaluated...)
		return
	}
	var arguments [lookupArgumentCount]string
	for index := range arguments {
		var isLiteral bool
		if arguments[index], isLiteral = getStringLiteral(call, index+1); !isLiteral {
			arguments[index] = placeholder("")
		}
	}
	c.found = append(c.found, newLookup(arguments, position, world{unknownCondition}))
	if isPlaceholder(arguments[nameIndex]) {
		arguments[nameIndex] = ""
		c.found = append(c.found, newLookup(arguments, position, world{unknownCondition}))
	}
}

var formatVerb = regexp.MustCompile(`%[^a-zA-Z]*[a-zA-Z]`)

// findMatchingTemplates returns the templates that an include with a computed name can run.
func (c *lookupCollector) findMatchingTemplates(call *parse.CommandNode) []string {
	fragments := listNameFragments(call)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.trees)), func(name string) bool {
		return slices.ContainsFunc(fragments, func(fragment string) bool { return !strings.Contains(name, fragment) })
	})
}

// listNameFragments returns the constant parts of an include's name that print or printf builds.
func listNameFragments(call *parse.CommandNode) (fragments []string) {
	if len(call.Args) < 2 {
		return nil
	}
	pipe, ok := call.Args[1].(*parse.PipeNode)
	if !ok || len(pipe.Cmds) != 1 || !slices.Contains([]string{"print", "printf"}, functionName(pipe.Cmds[0])) {
		return nil
	}
	for index := range pipe.Cmds[0].Args {
		if literal, isLiteral := getStringLiteral(pipe.Cmds[0], index); isLiteral {
			fragments = append(fragments, formatVerb.Split(literal, -1)...)
		}
	}
	return fragments
}

// readsChartFile reports whether the text of a call of tpl comes from .Files.
func readsChartFile(call *parse.CommandNode) bool {
	return len(call.Args) > 1 && strings.Contains(call.Args[1].String(), ".Files.")
}
