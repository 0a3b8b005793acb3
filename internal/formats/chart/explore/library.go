package explore

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template/parse"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// library holds a chart's parsed templates and what can be told without running them.
type library struct {
	trees map[string]*parse.Tree
	fixed []string
	// schemas are the values.schema.json files, by the path that they describe.
	schemas map[string]func() valueSchema
	// compared lists the words that templates compare values with.
	compared []comparison
	// header matches the text that tells objects apart.
	header *regexp.Regexp
	traits map[parse.Node]*traits
	// forAccess is set for the search of [Settings].
	forAccess bool
	// withRefinements is set if that search also looks for [Access.Refinements].
	withRefinements bool
	// files holds the template files by Helm's name.
	files map[string]chart.File
	// hasLookup is set if a template calls lookup, and hasLookupInText if a string that tpl can run does.
	hasLookup, hasLookupInText bool
	// lookups and calls record the evaluations of lookup, and of include and tpl, by the function's identifier.
	lookups map[parse.Node][]Lookup
	calls   map[parse.Node]*callTargets
	// parsedYAML caches the results of fromYaml.
	parsedYAML map[string]any
}

// comparison is an `eq .Values.kind "DaemonSet"` or the like. Keys are the
// fields as written, and so only the end of a path.
type comparison struct{ keys, word string }

const headerKeys = `\bkind"?\s*:|\bapiVersion"?\s*:|helm\.sh/(?:hook|resource-policy)`

var (
	plainHeader = regexp.MustCompile(headerKeys)
	// The namespace decides whether an object keeps its own references.
	ownerHeader = regexp.MustCompile(headerKeys + `|ownerReferences|blockOwnerDeletion|\bnamespace:`)
)

func newLibrary(parts []chart.Part, fixed []string) (*library, []*model.InputError) {
	l := &library{
		trees: map[string]*parse.Tree{}, schemas: map[string]func() valueSchema{}, header: plainHeader, traits: map[parse.Node]*traits{},
		files: map[string]chart.File{}, lookups: map[parse.Node][]Lookup{}, calls: map[parse.Node]*callTargets{},
		parsedYAML: map[string]any{},
	}
	for _, name := range fixed {
		l.fixed = append(l.fixed, valuesRoot+"."+name)
	}
	var templates []chart.Template
	for _, part := range parts {
		l.schemas[valuesPath(part)] = sync.OnceValue(func() (schema valueSchema) {
			_ = json.Unmarshal(part.Schema, &schema) // A part that is no object, such as `true`, allows anything.
			return schema
		})
		templates = append(templates, part.Templates...)
		l.hasLookupInText = l.hasLookupInText || part.HasLookupInData
	}
	slices.SortStableFunc(templates, helmOrder)
	var failures []*model.InputError
	for _, template := range templates {
		l.files[template.Name] = template.File
		if strings.Contains(template.Text, "ownerReferences") {
			l.header = ownerHeader
		}
		if err := l.add(template.Name, template.Text); err != nil {
			failures = append(failures, chart.ErrorIn(template.Path, err))
		}
	}
	return l, failures
}

func valuesPath(part chart.Part) string {
	return strings.Join(append([]string{valuesRoot}, part.Keys...), ".")
}

func (l *library) add(name, text string) error {
	parsed, err := chart.Parse(name, text, 0)
	for _, name := range slices.Sorted(maps.Keys(parsed)) {
		if tree := parsed[name]; l.trees[name] == nil || !parse.IsEmptyTree(tree.Root) {
			l.trees[name] = tree
			for _, node := range chart.Nodes(tree.Root) {
				l.noteComparison(node)
				l.noteLookup(node)
			}
		}
	}
	return err
}

func (l *library) noteComparison(node parse.Node) {
	command, ok := node.(*parse.CommandNode)
	if !ok || !slices.Contains([]string{"eq", "ne", "has"}, functionName(command)) {
		return
	}
	var fields, words []string
	for _, node := range chart.Nodes(command) {
		switch node := node.(type) {
		case *parse.StringNode:
			words = append(words, node.Text)
		case *parse.FieldNode:
			fields = append(fields, belowValues(node.Ident))
		case *parse.VariableNode:
			fields = append(fields, belowValues(node.Ident[1:]))
		}
	}
	if len(fields) == 1 && fields[0] != "" {
		for _, word := range words {
			l.compared = append(l.compared, comparison{keys: "." + fields[0], word: word})
		}
	}
}

func belowValues(keys []string) string {
	return strings.Join(keys[slices.Index(keys, valuesRoot)+1:], ".")
}

// alternatives lists what else the value at path may be: what the schema
// allows, or else anything, and so each word that the chart compares it with.
func (l *library) alternatives(path string) []world {
	choices := l.enum(path)
	if len(choices) == 0 {
		for _, c := range l.compared {
			if strings.HasSuffix(path, c.keys) && !slices.Contains(choices, any(c.word)) {
				choices = append(choices, c.word)
			}
		}
		choices = append(choices, placeholder(path))
	}
	ways := make([]world, len(choices))
	for i, choice := range choices {
		ways[i] = world{setValue(path, choice)}
	}
	return ways
}

// valueSchema is a values.schema.json, or a part of one.
type valueSchema struct {
	Properties map[string]valueSchema
	Enum       []any
}

func (l *library) enum(path string) []any {
	for _, root := range slices.Sorted(maps.Keys(l.schemas)) {
		below, ok := strings.CutPrefix(path, root+".")
		if !ok {
			continue
		}
		schema := l.schemas[root]()
		for key := range strings.SplitSeq(below, ".") {
			schema = schema.Properties[key]
		}
		if len(schema.Enum) > 0 {
			return schema.Enum
		}
	}
	return nil
}
