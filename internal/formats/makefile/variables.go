package makefile

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Unknown stands for a value that only a run would tell.
const Unknown = "…"

// Assignment is text that is given to a variable.
type Assignment struct {
	Name, Value string
	Appends     bool
}

var (
	assignment = regexp.MustCompile(`^\s*(?:(?:export|override|private)\s+)*([^\s:#=]+?)\s*(:{0,3}|[?+!])=`)
	comment    = regexp.MustCompile(`\s#.*`)
)

func parseAssignment(line string) (Assignment, bool) {
	equals := strings.IndexByte(line, '=')
	found := assignment.FindStringSubmatch(line[:equals+1])
	if found == nil {
		return Assignment{}, false
	}
	value := strings.TrimSpace(comment.ReplaceAllString(line[equals+1:], ""))
	if found[2] == "!" {
		value = Unknown
	}
	return Assignment{Name: found[1], Value: value, Appends: found[2] == "+"}, true
}

// Variables holds the unexpanded value of each name.
type Variables map[string]string

// Add records assignments. A name keeps its first value that is not empty, which is most often its default.
func (v Variables) Add(assignments ...Assignment) {
	for _, added := range assignments {
		if v[added.Name] == "" {
			v[added.Name] = added.Value
		} else if added.Appends {
			v[added.Name] += " " + added.Value
		}
	}
}

// maxExpansion is how many bytes one expansion may read. It ends variables that double at each level.
const maxExpansion = 64 << 10

// Expand replaces references as make does in the recipe of a target. Of make's
// functions it knows call and foreach; the others give [Unknown].
func (v Variables) Expand(text, target string) string {
	e := expansion{global: v, budget: maxExpansion}
	return e.expand(text, Variables{"@": target})
}

type expansion struct {
	global Variables
	// active are the variables whose values are being expanded.
	active []string
	budget int
}

// expand takes the local variables as expanded already.
func (e *expansion) expand(text string, local Variables) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "$")
		out.WriteString(before)
		if rest == "" {
			return out.String()
		}
		reference := rest[:1]
		switch text = rest[1:]; reference {
		case "$":
			out.WriteString("$")
			continue
		case "(":
			reference, text = cutUnnested(text, ')', "()")
		case "{":
			reference, text = cutUnnested(text, '}', "{}")
		}
		out.WriteString(e.reference(reference, local))
	}
}

func (e *expansion) reference(text string, local Variables) string {
	if e.budget -= len(text) + 1; e.budget < 0 {
		return Unknown
	}
	function, rest, _ := strings.Cut(text, " ")
	name, rest := cutUnnested(rest, ',', "()")
	inner := maps.Clone(local)
	var words []string
	switch name = strings.TrimSpace(name); function {
	case "call":
		for i := 1; i < 10; i++ {
			var argument string
			argument, rest = cutUnnested(rest, ',', "()")
			words = append(words, e.expand(argument, local))
			inner[strconv.Itoa(i)] = words[i-1]
		}
		if _, defined := e.global[name]; defined {
			return e.variable(name, inner)
		}
		// A macro from a file that is not there most likely passes its arguments on.
		return strings.TrimSpace(Unknown + " " + strings.Join(words, " "))
	case "foreach":
		list, body := cutUnnested(rest, ',', "()")
		for word := range strings.FieldsSeq(e.expand(list, local)) {
			if e.budget -= len(body); e.budget > 0 {
				inner[name] = word
				words = append(words, e.expand(body, inner))
			}
		}
		return strings.Join(words, " ")
	}
	return e.variable(e.expand(function, local), local)
}

func (e *expansion) variable(name string, local Variables) string {
	if value, ok := local[name]; ok {
		e.budget -= len(value)
		return value
	}
	value, ok := e.global[name]
	if e.budget -= len(value); !ok || e.budget < 0 || slices.Contains(e.active, name) {
		return Unknown
	}
	e.active = append(e.active, name)
	defer func() { e.active = e.active[:len(e.active)-1] }()
	return e.expand(value, local)
}

// cutUnnested cuts at the first separator that lies outside every pair of brackets.
func cutUnnested(text string, separator byte, brackets string) (before, after string) {
	depth := 0
	for i := range len(text) {
		switch {
		case text[i] == separator && depth == 0:
			return text[:i], text[i+1:]
		case text[i] == brackets[0]:
			depth++
		case text[i] == brackets[1]:
			depth--
		}
	}
	return text, ""
}
