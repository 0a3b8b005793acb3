package script

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
)

const (
	// wordBreak parts the words that one expansion gives. No shell word can hold it.
	wordBreak = "\x00"
	// maxValue ends a variable that doubles at each assignment.
	maxValue = 4 << 10
)

var (
	breakWords = strings.NewReplacer(" ", wordBreak, "\t", wordBreak, "\n", wordBreak)
	escape     = regexp.MustCompile(`\\(.)`)
)

// words expands words as far as the code itself tells. It leaves wildcards and braces, and drops empty words.
func (s *shell) words(words ...*syntax.Word) []string {
	var fields []string
	for _, word := range words {
		fields = append(fields, strings.Split(s.expand(word.Parts, false), wordBreak)...)
	}
	return slices.DeleteFunc(fields, func(field string) bool { return strings.TrimSpace(field) == "" })
}

func (s *shell) expand(parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(escape.ReplaceAllString(part.Value, "$1"))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(s.expand(part.Parts, true))
		case *syntax.ParamExp:
			value := s.parameter(part)
			if !quoted {
				value = breakWords.Replace(value)
			}
			text.WriteString(value)
		default:
			text.WriteString(Unknown)
		}
	}
	return text.String()
}

var defaulting = []syntax.ParExpOperator{
	syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull,
}

func (s *shell) parameter(p *syntax.ParamExp) string {
	hasDefault := p.Exp != nil && slices.Contains(defaulting, p.Exp.Op)
	switch {
	case p.Param == nil || p.Excl || p.Length || p.Slice != nil || p.Repl != nil || p.Exp != nil && !hasDefault:
	case s.variables[p.Param.Value] != "" && len(s.variables[p.Param.Value]) < maxValue:
		return s.variables[p.Param.Value]
	case hasDefault && p.Exp.Word == nil:
		return ""
	case hasDefault:
		return s.expand(p.Exp.Word.Parts, true)
	}
	return Unknown
}

func (s *shell) assign(node *syntax.Assign) {
	var value string
	switch {
	case node.Name == nil:
		return
	case node.Value != nil:
		value = s.expand(node.Value.Parts, true)
	case node.Array != nil:
		for _, element := range node.Array.Elems {
			if element.Value != nil {
				value += wordBreak + strings.Join(s.words(element.Value), wordBreak) + wordBreak
			}
		}
	}
	s.variables.Add(makefile.Assignment{Name: node.Name.Value, Value: value, Appends: node.Append})
}
