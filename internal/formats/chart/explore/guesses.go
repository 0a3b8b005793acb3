package explore

import (
	"regexp"
	"slices"
	"text/template/parse"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
)

// constants are what an expression measures its values against.
type constants struct {
	words   []string
	numbers []int
	// searchesList is set if it looks for one of the words in a list.
	searchesList bool
}

var plainWord = regexp.MustCompile(`^[\w*][\w./-]*$`)

func constantsIn(source parse.Node) (c constants) {
	if source == nil {
		return c
	}
	var template parse.Node
	for _, node := range chart.Nodes(source) {
		switch node := node.(type) {
		case *parse.CommandNode:
			c.searchesList = c.searchesList || slices.Contains([]string{"has", "mustHas"}, functionName(node))
			if functionName(node) == "include" && len(node.Args) > 1 {
				template = node.Args[1]
			}
		case *parse.StringNode:
			// Punctuation is a separator or a format.
			if node != template && (node.Text == "" || plainWord.MatchString(node.Text)) {
				c.words = append(c.words, node.Text)
			}
		case *parse.NumberNode:
			c.numbers = append(c.numbers, int(node.Int64))
		case *parse.FieldNode:
			c.addNamespace(node.Ident)
		case *parse.VariableNode:
			c.addNamespace(node.Ident[1:])
		}
	}
	return c
}

func (c *constants) addNamespace(keys []string) {
	if slices.Equal(keys, []string{releaseRoot, "Namespace"}) {
		c.words = append(c.words, chart.DefaultNamespace)
	}
}

// guesses lists values that may reverse a condition which cannot be solved, such as `gt (len .Values.list) 1`.
// A run shows whether they do.
func (l *library) guesses(v value) []world {
	var ways []world
	for _, input := range v.leads {
		ways = append(ways, input.ways...)
	}
	against := constantsIn(v.source)
	for _, input := range v.leads {
		if input.path == "" {
			continue
		}
		for _, data := range l.guessesFor(input, against) {
			if !equal(data, input.data) {
				ways = append(ways, world{setValue(input.path, data)})
			}
		}
	}
	ways = ways[:min(len(ways), maxWays)]
	for i := range ways {
		ways[i] = slices.Clone(ways[i])
		for j := range ways[i] {
			ways[i][j].guessed = true
		}
	}
	return ways
}

func (l *library) guessesFor(input *lead, against constants) []any {
	var choices []any
	_, isList := input.data.([]any)
	_, isText := input.data.(string)
	_, isNumber := number(input.data)
	switch {
	case isList:
		first, second := placeholder(input.path+".0"), placeholder(input.path+".1")
		for _, word := range against.words {
			choices = append(choices, []any{word})
		}
		choices = append(choices, []any{}, []any{first})
		if slices.ContainsFunc(against.numbers, func(n int) bool { return n > 0 }) {
			choices = append(choices, []any{first, second})
		}
		return choices
	case isNumber:
		for _, n := range against.numbers {
			choices = append(choices, n, n+1)
		}
	case isText || input.data == nil:
		for _, way := range l.alternatives(input.path) {
			if !isPlaceholder(way[0].data) {
				choices = append(choices, way[0].data)
			}
		}
		for _, word := range against.words {
			choices = append(choices, word)
		}
		if input.data == nil && against.searchesList && len(against.words) == 1 {
			choices = append(choices, []any{against.words[0]})
		}
	}
	return append(choices, opposite(value{data: input.data, path: input.path}))
}
