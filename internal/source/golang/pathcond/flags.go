package pathcond

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

const pflagPackage = "github.com/spf13/pflag"

var kingpinPackages = []string{"github.com/alecthomas/kingpin/v2", "github.com/alecthomas/kingpin", "gopkg.in/alecthomas/kingpin.v2"}

// flagTypes maps the type in the name of a definition, such as Bool in BoolVarP, to how the flag is parsed.
var flagTypes = map[string]model.FlagType{
	"Bool": model.BooleanFlag, "BoolFunc": model.BooleanFlag,
	"StringSlice": model.ListFlag, "StringArray": model.ListFlag, "Strings": model.ListFlag, "Enums": model.ListFlag,
	"Func": model.ListFlag, "String": model.ScalarFlag, "Enum": model.ScalarFlag, "Duration": model.ScalarFlag, "Float64": model.ScalarFlag,
	"Int": model.ScalarFlag, "Int32": model.ScalarFlag, "Int64": model.ScalarFlag, "Uint": model.ScalarFlag, "Uint64": model.ScalarFlag,
}

// flagDefinition is a call that defines a flag. The name of its setting is empty if that is not constant.
type flagDefinition struct {
	model.Setting
	// target is the pointer argument, if there is one. With no defaultValue, the setting holds the default.
	target, defaultValue expression
}

func isFlagPackage(path string) bool { return path == "flag" || path == pflagPackage }

// parseFlagDefinition reads a definition of the packages flag, pflag and kingpin.
func (p *Program) parseFlagDefinition(call expression) (flagDefinition, bool) {
	callee := p.getCallee(call)
	isKingpin := slices.Contains(kingpinPackages, callee.Package)
	if !isKingpin && (!isFlagPackage(callee.Package) || callee.Method && callee.Receiver != "FlagSet") {
		return flagDefinition{}, false
	}
	typeName, hasShorthand := strings.CutSuffix(callee.Name, "P")
	typeName, hasTarget := strings.CutSuffix(typeName, "Var")
	flagType, isKnown := flagTypes[typeName]
	arguments := call.listArguments()
	if !isKnown || hasTarget && len(arguments) == 0 {
		return flagDefinition{}, false
	}
	definition := flagDefinition{Source: model.FlagSource, Type: flagType, Syntax: model.POSIXSyntax}
	if hasTarget {
		definition.target, arguments = arguments[0], arguments[1:]
	}
	if isKingpin {
		return p.parseKingpinClause(definition, call), callee.Method
	}
	if len(arguments) < 3 {
		return flagDefinition{}, false
	}
	if definition.Name, _ = p.findText(arguments[0]); callee.Package == "flag" {
		definition.Syntax = model.GoSyntax
	}
	if hasShorthand {
		var isConstant bool
		if definition.Shorthand, isConstant = p.findText(arguments[1]); !isConstant {
			definition.Name = ""
		}
	}
	if !strings.HasSuffix(typeName, "Func") {
		definition.defaultValue = arguments[len(arguments)-2]
	}
	return definition, true
}

// parseKingpinClause reads the chain of calls from Flag to the call that gives the flag its type.
func (p *Program) parseKingpinClause(definition flagDefinition, last expression) flagDefinition {
	definition.DefaultUnknown = p.IsMentioned("DefaultEnvars")
	for call := p.getReceiver(last); is[*ast.CallExpr](call.node); call = p.getReceiver(call) {
		switch arguments := call.listArguments(); p.getCallee(call).Name {
		case "Flag":
			definition.Name, _ = p.findText(arguments[0])
			return definition
		case "Short":
			if letter := p.findConstant(arguments[0]); letter != nil {
				code, _ := constant.Int64Val(letter)
				definition.Shorthand = string(rune(code))
			}
		case "Default":
			isConstant := len(arguments) == 1
			if isConstant {
				definition.Default, isConstant = p.findText(arguments[0])
			}
			definition.DefaultUnknown = definition.DefaultUnknown || !isConstant
		case "Envar", "OverrideDefaultFromEnvar":
			definition.DefaultUnknown = true
		}
	}
	return definition
}

// testFlag returns the condition under which the value of a flag can satisfy t.
func (p *Program) testFlag(definition flagDefinition, t predicate) model.Condition {
	setting := definition.Setting
	if setting.Name == "" || t.operator >= nilOperator && t.operator != entryOperator {
		return unknown()
	}
	if definition.defaultValue.node == nil {
		return p.testOverridable(setting, t)
	}
	texts, isConstant := p.findTexts(definition.defaultValue)
	if setting.Default = strings.Join(texts, ","); !isConstant {
		setting.Default, isConstant = p.findText(definition.defaultValue)
	}
	if isConstant {
		return p.testOverridable(setting, t)
	}
	// The default is computed, for example from an environment variable.
	setting.DefaultUnknown = true
	isSet := model.Atom{Setting: setting, Operator: model.IsSet}
	return model.When(isSet).And(p.testOverridable(setting, t)).Or(
		model.When(isSet.Negate()).And(p.test(definition.defaultValue, t).Or(p.computeOverride(setting))))
}

// testFlagCall models the calls that return a flag's value or a positional argument.
func (p *Program) testFlagCall(call expression, callee flow.Callee, t predicate) (model.Condition, bool) {
	if definition, ok := p.parseFlagDefinition(call); ok {
		if t.operator == nilOperator {
			return fromBool(t.negated), true
		}
		return p.testFlag(definition, t), true
	}
	if !isFlagPackage(callee.Package) {
		return model.Condition{}, false
	}
	if isError(call.getType()) {
		return runtimeData(), true
	}
	syntax, arguments := model.POSIXSyntax, call.listArguments()
	if callee.Package == "flag" {
		syntax = model.GoSyntax
	}
	switch {
	case callee.Method && strings.HasPrefix(callee.Name, "Get") && len(arguments) == 1:
		return p.testFlagByName(arguments[0], t), true
	case callee.Method:
	case callee.Name == "Args":
		return p.testArgument(syntax, 0, t), true
	case callee.Name == "Arg" && len(arguments) == 1 && t.ordinal == 0:
		text, _ := p.findText(arguments[0])
		if index, err := strconv.Atoi(text); err == nil {
			t.ordinal = index + 1
			return p.testArgument(syntax, 0, t), true
		}
	}
	return unknown(), true
}

// testFlagByName models the getters of pflag, which look a flag up by its name.
func (p *Program) testFlagByName(name expression, t predicate) model.Condition {
	text, _ := p.findText(name)
	definitions := p.listCalls(p.listMentioning(usesFlags, flagSetNames...), func(call expression) bool {
		definition, ok := p.parseFlagDefinition(call)
		return ok && definition.Name == text
	})
	if len(definitions) == 0 {
		return unknown()
	}
	return anyOf(definitions, func(call expression) model.Condition {
		definition, _ := p.parseFlagDefinition(call)
		if definition.target.node != nil {
			return p.test(definition.target, t)
		}
		return p.testFlag(definition, t)
	})
}

// testArgument returns the condition under which a list of command-line arguments can satisfy t.
// firstIndex is the [model.Setting.Index] of the list's first element.
func (p *Program) testArgument(syntax model.ArgumentSyntax, firstIndex int, t predicate) model.Condition {
	if t == isEmpty || t == isEmpty.negate() {
		t = predicate{operator: model.IsSet, negated: !t.negated, ordinal: 1}
	}
	setting := model.Setting{Source: model.SubcommandSource, Syntax: syntax, Index: firstIndex + t.ordinal - 1}
	switch {
	case t.ordinal > 0 && setting.Index < 0 && t.operator == model.IsSet:
		return fromBool(!t.negated)
	case t.ordinal == 0 || setting.Index < 0:
		return unknown()
	}
	t.ordinal = 0
	return p.testOverridable(setting, t)
}

// testCallbackParameter returns the condition under which the parameter of a function literal can satisfy t.
// It knows the literal that flag.Func calls with each value.
func (p *Program) testCallbackParameter(literal expression, t predicate) model.Condition {
	definition, isFlag := p.parseFlagDefinition(literal.at(literal.parent()))
	switch {
	case !isFlag:
		return runtimeData()
	case definition.Type == model.ListFlag && t.operator == model.Equals && !t.negated && !strings.Contains(t.operand, ","):
		t.operator = model.Contains
		return p.testFlag(definition, t)
	case definition.Type == model.ListFlag && t.operator == model.Contains && !t.negated:
		return p.testFlag(definition, t)
	}
	return unknown()
}

func isFlagSet(t types.Type) bool {
	return flow.IsType(t, "flag", "FlagSet") || flow.IsType(t, pflagPackage, "FlagSet")
}

// FindFlag returns the flag that the call definition defines. Its default is empty unless that is a constant.
func (p *Program) FindFlag(definition flow.Expr) (model.Setting, bool) {
	if !is[*ast.CallExpr](definition.Node) {
		return model.Setting{}, false
	}
	parsed, ok := p.parseFlagDefinition(newExpression(definition))
	parsed.Default, _ = p.findText(parsed.defaultValue)
	return parsed.Setting, ok
}

// TestFlagGiven returns the condition under which the flag that definition defines is not empty.
// It always holds if definition defines no flag.
func (p *Program) TestFlagGiven(definition flow.Expr) model.Condition {
	if _, ok := p.FindFlag(definition); !ok {
		return model.Always()
	}
	parsed, _ := p.parseFlagDefinition(newExpression(definition))
	return p.testFlag(parsed, isEmpty.negate())
}
