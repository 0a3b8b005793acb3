package flow

import (
	"go/ast"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Past these bounds a text is none that anyone wrote, but the output of a loop.
const (
	maxTexts      = 2048
	maxTextRounds = 4
)

// AsText turns any value into a text, with a hole for what is not known.
func (a *Analysis) AsText(v Identity) Identity {
	switch v.Class {
	case Text, Nil, Dead, Uncalled:
		return v
	case Unset:
		return Identity{Class: Text}
	case Unknown, Bool, Object, Allocation, Func:
		return Identity{Class: Text, Text: Hole}
	default:
		return a.model.Spell(v)
	}
}

// WithoutUnset drops the zero value of a text that is also given real values.
func WithoutUnset(texts Set) Set {
	set := texts.Filter(func(v Identity) bool { return v.Class != Unset })
	if slices.ContainsFunc(set, func(v Value) bool { return v.Class == Text || v.Class == Unknown || v.Class >= Modelled }) {
		return set
	}
	return texts
}

func (a *Analysis) concatenate(left, right Set) Set {
	return a.combine(left, right, func(l, r string) string { return l + r })
}

func (a *Analysis) combine(left, right Set, join func(l, r string) string) Set {
	var values Set
	Pair(WithoutUnset(left), WithoutUnset(right), func(l, r Value) {
		x, y := a.AsText(l.Identity), a.AsText(r.Identity)
		joined := Identity{Class: Text, Text: join(x.Text, y.Text)}
		switch {
		case x.IsNone():
			joined = x
		case y.IsNone():
			joined = y
		case x.Class != Text || y.Class != Text:
			joined.Text = Hole
		}
		values = append(values, Value{joined, l.Trail.Then(r.Trail)})
	})
	if values = values.Merged(); len(values) > maxTexts || a.tentative && a.round-a.firstRound > maxTextRounds {
		return Single(Identity{Class: Text, Text: Hole})
	}
	return values
}

// Literally returns the set of one text.
func Literally(s string) Set { return Single(Identity{Class: Text, Text: s}) }

var formatVerb = regexp.MustCompile(`%[-+# 0-9.\[\]]*[a-zA-Z%]`)

// Format models a call of fmt.Sprintf or fmt.Appendf. It asks printed for the value of
// each argument, which is also given the text before that argument's verb.
func (a *Analysis) Format(at Expr, printed func(before string, argument Expr) Set) Set {
	arguments := at.Node.(*ast.CallExpr).Args
	if a.Callee(at).Name == "Appendf" && len(arguments) > 1 {
		arguments = arguments[1:]
	}
	return a.Eval(at.With(arguments[0])).FlatMap(func(layout Identity) Set {
		return a.format(a.AsText(layout).Text, arguments[1:], func(before string, argument ast.Expr) Set {
			return WithoutUnset(printed(before, at.With(argument))).FlatMap(spellBool)
		})
	})
}

func (a *Analysis) format(layout string, arguments []ast.Expr, printed func(string, ast.Expr) Set) Set {
	values, end := Literally(""), 0
	for _, span := range formatVerb.FindAllStringIndex(layout, -1) {
		before, verb := layout[end:span[0]], layout[span[0]:span[1]]
		end = span[1]
		part := Literally(Hole)
		switch {
		case verb == "%%":
			part = Literally("%")
		case len(arguments) == 0:
		default:
			if slices.Contains([]string{"%s", "%v", "%q", "%t"}, verb) {
				part = printed(before, arguments[0])
			}
			arguments = arguments[1:]
		}
		quote := ""
		if verb == "%q" {
			quote = `"`
		}
		values = a.combine(values, part, func(l, r string) string { return l + before + quote + r + quote })
	}
	return a.concatenate(values, Literally(layout[end:]))
}

// Joined returns the paths that a call's arguments make.
func (a *Analysis) Joined(call Expr) Set {
	node := call.Node.(*ast.CallExpr)
	if node.Ellipsis.IsValid() {
		return Lost(call, "a list of parts")
	}
	return a.joined(call, node.Args, Literally("/"))
}

func (a *Analysis) joined(at Expr, parts []ast.Expr, separator Set) Set {
	values := Literally("")
	for i, part := range parts {
		if i > 0 {
			values = a.concatenate(values, separator)
		}
		values = a.concatenate(values, a.Eval(at.With(part)))
	}
	return values
}

func spellBool(v Identity) Set {
	if v.Class == Bool {
		return Literally(strconv.FormatBool(v.Truth))
	}
	return Single(v)
}

func isConstantText(v Identity) bool { return v.Class == Text && !strings.Contains(v.Text, Hole) }

// evalReplacement returns the result of Replace or ReplaceAll, if the input, the replaced string and the count are known.
func (a *Analysis) evalReplacement(at Expr, call *ast.CallExpr) (Set, bool) {
	if len(call.Args) < 3 {
		return nil, false
	}
	count := -1
	if len(call.Args) > 3 {
		if at.Frame.Info().Types[call.Args[3]].Value == nil {
			return nil, false
		}
		count = getConstantInt(at.With(call.Args[3]))
	}
	inputs, replaced := a.Argument(at, 0), a.Argument(at, 1)
	if len(replaced) != 1 || !isConstantText(replaced[0].Identity) || slices.ContainsFunc(inputs, func(v Value) bool { return v.Class != Text }) {
		return nil, false
	}
	return a.combine(inputs, a.Argument(at, 2), func(input, replacement string) string {
		return strings.Replace(input, replaced[0].Text, replacement, count)
	}), true
}
