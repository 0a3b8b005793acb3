package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	valuesRoot  = "Values"
	releaseRoot = "Release"
	// apiRoot starts the subject of an assumption about what the cluster serves.
	apiRoot = "api "
	// maxWays bounds the ways that are tried to turn one condition.
	maxWays = 16
)

// anything stands for a value that the user sets, of which only the name is known.
const anything = "AnyValueOf_"

var anythingPattern = regexp.MustCompile(`(?i)` + anything + `([\w.\-/]*)`)

// OpenValue reports whether a piece of a [Variant] is up to the user, and names
// the value that decides it, if that is known.
func OpenValue(text string) (name string, open bool) {
	match := anythingPattern.FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	name, _, _ = strings.Cut(match[1], ".0")
	return name, true
}

func placeholder(path string) string { return anything + displayPath(path) }

func isPlaceholder(data any) bool {
	text, ok := data.(string)
	return ok && strings.HasPrefix(text, anything)
}

func hasPlaceholder(v value) bool {
	text, _ := v.data.(string)
	return strings.Contains(text, anything)
}

func displayPath(path string) string {
	if name, ok := strings.CutPrefix(path, valuesRoot+"."); ok || path == "" {
		return name
	}
	return "." + path
}

// assumption gives a value, an API or an expression another result.
type assumption struct {
	subject string
	data    any
	// words say so to the user, and fit after "switched on by".
	words string
	// vague is set if they name an expression, and not the values behind it.
	vague bool
	// removes is set if the key must be gone, and not just empty.
	removes bool
	// guessed is set if nothing says that it turns the condition which it is meant to.
	guessed bool
}

func setValue(path string, data any) assumption {
	words := fmt.Sprintf("%s=%v", displayPath(path), data)
	switch {
	case isPlaceholder(data):
		words = "a value for " + displayPath(path)
	case data == nil || data == "":
		words = "an empty " + displayPath(path)
	}
	return assumption{subject: path, data: data, words: words}
}

// world is a set of assumptions, in the order in which they were made.
type world []assumption

func (w world) lookup(subject string) (data any, ok bool) {
	for _, a := range w {
		if a.subject == subject {
			return a.data, true
		}
	}
	return nil, false
}

// with lets a later assumption replace an earlier one. If the two contradict
// each other, the run just does not reach the branch.
func (w world) with(more world) world {
	kept := slices.DeleteFunc(slices.Clone(w), func(a assumption) bool {
		_, replaced := more.lookup(a.subject)
		return replaced
	})
	return append(kept, more...)
}

func (w world) key() string {
	keys := make([]string, len(w))
	for i, a := range w {
		keys[i] = a.subject + "=" + a.words
	}
	slices.Sort(keys)
	return strings.Join(keys, "\n")
}

// conditions leaves out that a table is set where one of its keys is.
func (w world) conditions() []string {
	var words []string
	for _, a := range w {
		implied := isPlaceholder(a.data) && slices.ContainsFunc(w, func(other assumption) bool {
			return strings.HasPrefix(other.subject, a.subject+".")
		})
		if !implied {
			words = append(words, a.words)
		}
	}
	return words
}

// distance grows with what a user must do, and with how hard that is to tell from the words.
func (w world) distance() int {
	const vagueWeight = 10
	distance := len(w)
	for _, a := range w {
		if a.vague {
			distance += vagueWeight
		}
	}
	return distance
}

// both lists the ways to do one of a and one of b.
func both(a, b []world) []world {
	var ways []world
	for _, first := range a {
		for _, second := range b {
			ways = append(ways, first.with(second))
		}
	}
	return ways[:min(len(ways), maxWays)]
}

// lead is a way to make a template print something else: to turn a condition,
// or to give another value at path.
type lead struct {
	site string
	ways []world
	// route ends in the arm that the ways are meant to reach.
	route []arm
	path  string
	// data is what the path holds now.
	data any
}

func joinLeads(a, b []*lead) []*lead {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, l := range b {
		if !slices.Contains(a, l) {
			a = append(a, l)
		}
	}
	return a
}
