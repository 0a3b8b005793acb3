package model_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// parseInvocation reads "NAME=value ... arguments". The variable SECRET has an unknown value, and POD an unknown name.
func parseInvocation(line string) model.Invocation {
	invocation := model.Invocation{
		EntrypointKnown: true,
		Environment:     map[string]model.Word{"SECRET": {Incomplete: true}, "POD": {Incomplete: true, IsName: true}},
	}
	for field := range strings.FieldsSeq(line) {
		if name, value, ok := strings.Cut(field, "="); ok && name == strings.ToUpper(name) {
			invocation.Environment[name] = invocation.ExpandWord(value)
		} else {
			invocation.Arguments = append(invocation.Arguments, invocation.ExpandWord(field))
		}
	}
	return invocation
}

func newBooleanFlag(name string) model.Atom {
	return model.Atom{Source: model.FlagSource, Name: name, Type: model.BooleanFlag, Default: "false"}
}

func TestEvaluateAtom(t *testing.T) {
	const on, off, unknown, unreachable = model.Enabled, model.Disabled, model.Indeterminate, model.Unreachable
	const flag, variable = model.FlagSource, model.EnvironmentSource
	posix := model.Atom{Source: flag, Name: "dry-run", Shorthand: "d", Type: model.BooleanFlag, Syntax: model.POSIXSyntax}
	mode := model.Atom{Source: flag, Name: "mode", Shorthand: "m", Syntax: model.POSIXSyntax, Operator: model.Equals, Operand: "a"}
	list := model.Atom{Source: flag, Name: "input", Type: model.ListFlag, Default: "job", Operator: model.Contains, Operand: "job"}
	command := model.Atom{Source: model.SubcommandSource, Syntax: model.POSIXSyntax, Operator: model.Equals, Operand: "serve"}
	nested, raw := command, command
	nested.Index, raw.Syntax = 1, model.RawSyntax
	for atom, cases := range map[model.Atom]map[string]model.Outcome{
		newBooleanFlag("elect"): {
			"": off, "-elect": on, "--elect=0": off, "--elect false": on, "--elect --elect=false": off, "--electron": off,
			"serve --elect":    on,
			"--name x --elect": on, "--a=b word --elect": unknown, "--elect=$(SECRET)": unknown, "$(SECRET)": unknown,
			"--name=$(SECRET)": off, "--name $(POD)": off, "$(SECRET) --elect": on, "ON=true --elect=$(ON)": on,
		},
		posix: {"-d": on, "-dv": on, "-vd": unknown, "-d=false": off, "--dry_run": on, "--a=b word --dry-run": on, "-- --dry-run": off},
		mode:  {"": off, "--mode a": on, "-ma": on, "-m a": on, "-m=b": off, "--mode=b$(SECRET)": off, "--mode $(SECRET)": unknown},
		list: {
			"": on, "--input=pod": off, "--input=job --input pod": on, "--input=pod,job": on,
			"--input=$(SECRET)": unknown, "--input=$(SECRET) --input=job": on, "--input=$(SECRET) --input=pod": unknown,
		},
		{Source: flag, Name: "period", Default: "0", Operator: model.NumberExceeds, Operand: "0"}: {"": off, "--period=1m": on},
		{Source: flag, Name: "elect", Type: model.BooleanFlag, DefaultUnknown: true}:              {"": unknown, "--elect": on},
		{Source: variable, Name: "PRUNE"}:                                      {"": off, "PRUNE=1": on, "PRUNE=$(SECRET)": unknown},
		{Source: variable, Name: "POD", Operator: model.Equals, Negated: true}: {"": on},
		{Source: model.FeatureGateSource, Name: "Fast", Default: "false"}: {
			"": off, "--feature-gates=Slow=true,Fast=true": on, "--feature-gates Fast=true --feature-gates=Fast=false": off,
			"--feature-gates=+Fast": on, "--feature-gates=-Fast": off, "--feature-gates=AllAlpha=true": unknown,
			"--feature-gates=$(SECRET)": unknown, "GATES=Fast=true": unknown, "--gates=Fast=true": unknown,
		},
		command: {"": unreachable, "serve": on, "--a=b serve": on, "--a serve": unknown, "--a b": unreachable, "run serve": unreachable},
		nested:  {"run serve": on, "serve": unreachable, "run $(SECRET)": unknown},
		raw:     {"serve": on, "--a=b serve": unreachable},
	} {
		for line, expected := range cases {
			if actual := atom.Evaluate(parseInvocation(line)); actual != expected {
				t.Errorf("%s with %q is %s, expected %s", atom.Describe(), line, actual, expected)
			}
		}
	}
	if actual := command.Evaluate(model.Invocation{}); actual != unknown {
		t.Errorf("a subcommand with an unknown entrypoint is %s, expected indeterminate", actual)
	}
	if actual := (model.Atom{Source: variable, Name: "A"}).Evaluate(model.Invocation{EnvironmentIncomplete: true}); actual != unknown {
		t.Errorf("a variable of an incomplete environment is %s, expected indeterminate", actual)
	}
}

func TestDescribeCondition(t *testing.T) {
	a, b := newBooleanFlag("a"), newBooleanFlag("b")
	either := model.When(a).Or(model.When(a.Negate()).And(model.When(b)))
	optional := model.When(a).And(model.DependsOn(model.DiscoverySource))
	for expected, condition := range map[string]model.Condition{
		"":            model.When(a).Or(model.When(a.Negate())),
		"unreachable": model.When(a).And(model.When(a.Negate())),
		"behind the flag --a, or behind the flag --b": either,
		"behind the flag --a and a discovery check":   optional,
		"behind a discovery check":                    optional.SelectDecisive(parseInvocation("-a")),
		"behind the flag --b":                         either.SelectDecisive(parseInvocation("-b")),
		"its refusal is handled":                      model.DependsOn(model.RefusalSource),
	} {
		if actual := condition.Describe(); actual != expected {
			t.Errorf("Describe() = %q, expected %q", actual, expected)
		}
	}
}

// The normal form of a random formula must have the formula's value, or be indeterminate where it exceeded its bound.
func TestNormalFormPreservesValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var generate func(depth, flagCount int, invocation model.Invocation) (model.Condition, bool)
	generate = func(depth, flagCount int, invocation model.Invocation) (model.Condition, bool) {
		if depth == 0 {
			atom := newBooleanFlag(fmt.Sprint("f", random.IntN(flagCount)))
			if random.IntN(3) == 0 {
				atom = model.Atom{Source: model.FlagSource, Name: "mode", Operator: model.Equals, Operand: fmt.Sprint(random.IntN(3))}
			}
			atom.Negated = random.IntN(2) == 0
			return model.When(atom), atom.Evaluate(invocation) == model.Enabled
		}
		left, leftValue := generate(depth-1, flagCount, invocation)
		right, rightValue := generate(depth-1, flagCount, invocation)
		if random.IntN(2) == 0 {
			return left.And(right), leftValue && rightValue
		}
		return left.Or(right), leftValue || rightValue
	}
	for iteration := range 600 {
		depth, flagCount := 3, 3
		if iteration%10 == 0 {
			depth, flagCount = 6, 40
		}
		invocation := parseInvocation(fmt.Sprintf("-f%d -f%d -mode=%d", random.IntN(3), random.IntN(flagCount), random.IntN(3)))
		condition, expected := generate(depth, flagCount, invocation)
		actual := condition.Evaluate(invocation)
		if (actual == model.Enabled) != expected && (depth == 3 || actual != model.Indeterminate) {
			t.Fatalf("%s is %s with %v, expected %t", condition, actual, invocation.Arguments, expected)
		}
	}
}
