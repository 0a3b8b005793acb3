package chart

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"text/template/parse"
	"unicode"
)

// Action is one {{ }} of a Go template, or one {{ }} or {% %} of Jinja.
type Action struct {
	// Start and End are byte offsets that take in the delimiters.
	Start, End int
	// Body is what stands between the delimiters, without trim markers and outer space.
	Body string
	// Keyword is the first word of a control action, such as "if" or "end". It is one of the
	// constants below for the other actions that print nothing, and empty for those that print.
	Keyword string
	// Operands are the functions, fields and constants in it, from left to right.
	// They are known only in a valid Go template.
	Operands []parse.Node
}

// The keywords of actions that do not start with one.
const (
	Comment        = "/*"
	Assignment     = "="
	JinjaStatement = "%"
)

// Nesting is 1 if the action opens a block, -1 if it ends one, and otherwise 0.
func (a Action) Nesting() int {
	switch a.Keyword {
	case "if", "with", "range", "define", "block":
		return 1
	case "end":
		return -1
	}
	return 0
}

// Actions lists a template's actions in order. Go's parser tells which braces lie in a string or a
// comment. In text that it refuses, such as Jinja or half a file, an action ends at the first "}}".
func Actions(text []byte) []Action {
	if !bytes.Contains(text, []byte("{{")) && !bytes.Contains(text, []byte("{%")) {
		return nil
	}
	operands := parseOperands(text)
	code := slices.Clone(text)
	for _, operand := range operands {
		switch operand := operand.(type) {
		case *parse.StringNode:
			clear(code[operand.Pos:][:len(operand.Quoted)])
		case *parse.CommentNode:
			clear(code[operand.Pos:][:len(operand.Text)])
		}
	}
	var actions []Action
	for start, end := nextAction(code, 0); start >= 0; start, end = nextAction(code, end) {
		action := Action{Start: start, End: end, Body: strings.TrimSpace(strings.Trim(string(text[start+2:end-2]), "-"))}
		action.Keyword = keywordOf(action.Body)
		if text[start+1] == '%' {
			action.Keyword = JinjaStatement
		}
		for ; len(operands) > 0 && int(operands[0].Position()) < end; operands = operands[1:] {
			action.Operands = append(action.Operands, operands[0])
		}
		actions = append(actions, action)
	}
	return actions
}

// Mask turns a template into plain text with the same lines. An action that prints gives way to
// its placeholder, any other to nothing, and a line that holds only actions is left empty.
func Mask(text []byte, placeholder func(Action) string) []byte {
	var masked, literal []byte
	done := 0
	for _, action := range Actions(text) {
		breaks := bytes.Repeat([]byte("\n"), bytes.Count(text[action.Start:action.End], []byte("\n")))
		masked = append(masked, text[done:action.Start]...)
		if action.Keyword == "" {
			masked = append(masked, placeholder(action)...)
		}
		masked, literal = append(masked, breaks...), append(append(literal, text[done:action.Start]...), breaks...)
		done = action.End
	}
	if done == 0 {
		return text
	}
	lines := bytes.Split(append(masked, text[done:]...), []byte("\n"))
	for i, line := range bytes.Split(append(literal, text[done:]...), []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			lines[i] = nil
		}
	}
	return bytes.Join(lines, []byte("\n"))
}

func nextAction(code []byte, from int) (start, end int) {
	for start = from; start+1 < len(code); start++ {
		if code[start] != '{' || code[start+1] != '{' && code[start+1] != '%' {
			continue
		}
		closer := "}}"
		if code[start+1] == '%' {
			closer = "%}"
		}
		if length := bytes.Index(code[start+2:], []byte(closer)); length >= 0 {
			return start, start + length + 4
		}
	}
	return -1, -1
}

func keywordOf(body string) string {
	inName := func(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	rest := strings.TrimLeftFunc(body, inName)
	switch word := body[:len(body)-len(rest)]; {
	case slices.Contains([]string{"if", "else", "end", "range", "with", "define", "block", "break", "continue"}, word):
		return word
	case strings.HasPrefix(body, Comment):
		return Comment
	case strings.HasPrefix(word, "$") && strings.HasPrefix(strings.TrimLeft(rest, " \t:"), Assignment):
		return Assignment
	}
	return ""
}

// parseOperands returns the leaves of a Go template's actions in order, or none if it does not parse.
func parseOperands(text []byte) []parse.Node {
	trees, _ := Parse("", string(text), parse.ParseComments)
	var operands []parse.Node
	for _, tree := range trees {
		for _, node := range Nodes(tree.Root) {
			isOperand := !slices.Contains([]parse.NodeType{parse.NodeText, parse.NodeList, parse.NodePipe}, node.Type())
			if isOperand && len(Children(node)) == 0 {
				operands = append(operands, node)
			}
		}
	}
	slices.SortFunc(operands, func(a, b parse.Node) int { return int(a.Position() - b.Position()) })
	return operands
}

// Parse returns a Go template and those that it defines, by name. It may call any function.
func Parse(name, text string, mode parse.Mode) (map[string]*parse.Tree, error) {
	tree, trees := parse.New(name), map[string]*parse.Tree{}
	tree.Mode = mode | parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", trees); err != nil {
		return nil, err
	}
	return trees, nil
}

// Nodes lists a node and all below it.
func Nodes(root parse.Node) []parse.Node {
	nodes := []parse.Node{root}
	for _, child := range Children(root) {
		nodes = append(nodes, Nodes(child)...)
	}
	return nodes
}

// Branch returns what an if, a with and a range have in common, and nil for any other node.
func Branch(node parse.Node) *parse.BranchNode {
	switch node := node.(type) {
	case *parse.BranchNode:
		return node
	case *parse.IfNode:
		return &node.BranchNode
	case *parse.WithNode:
		return &node.BranchNode
	case *parse.RangeNode:
		return &node.BranchNode
	}
	return nil
}

// Children lists the nodes directly below one. Those of a branch are its condition and its two arms.
func Children(node parse.Node) (below []parse.Node) {
	switch node := node.(type) {
	case *parse.ListNode:
		return node.Nodes
	case *parse.ActionNode:
		return []parse.Node{node.Pipe}
	case *parse.ChainNode:
		return []parse.Node{node.Node}
	case *parse.CommandNode:
		return node.Args
	case *parse.TemplateNode:
		return []parse.Node{cmp.Or(node.Pipe, &parse.PipeNode{NodeType: parse.NodePipe})}
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			below = append(below, command)
		}
	}
	if branch := Branch(node); branch != nil {
		return []parse.Node{branch.Pipe, branch.List, cmp.Or(branch.ElseList, &parse.ListNode{NodeType: parse.NodeList})}
	}
	return below
}
