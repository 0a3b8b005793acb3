package pathcond

import (
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

const setsPackage = "k8s.io/apimachinery/pkg/util/sets"

// configurationPackages are prefixes of libraries whose results are settings, from sources that are not modelled.
var configurationPackages = []string{
	"github.com/spf13/viper", "github.com/knadh/koanf", "github.com/urfave/cli", "k8s.io/utils/env",
	"github.com/kelseyhightower/envconfig", "github.com/caarlos0/env", "github.com/sethvargo/go-envconfig", "github.com/alecthomas/kong",
}

func isConfigurationPackage(path string) bool {
	return slices.ContainsFunc(configurationPackages, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

// testCall returns the condition under which a result of call can satisfy t.
func (p *Program) testCall(call expression, t predicate) model.Condition {
	if call.isConversion() {
		operand := call.listArguments()[0]
		if isString(call.getType()) != isString(operand.getType()) || types.IsInterface(call.getType()) {
			return p.testOpaque(t, operand)
		}
		return p.test(operand, t)
	}
	callee := p.getCallee(call)
	for _, testModelled := range []func(expression, flow.Callee, predicate) (model.Condition, bool){
		p.testBuiltin, p.testConversionCall, p.testCollectionCall,
		p.testEnvironmentCall, p.testFlagCall, p.testGateCall, p.testDiscoveryCall,
	} {
		if condition, ok := testModelled(call, callee, t); ok {
			return condition
		}
	}
	if isError(call.getType()) {
		return runtimeData()
	}
	if functions := p.listCallees(call, callee); functions != nil {
		return anyOf(functions, func(function position) model.Condition { return p.testResult(function, call.resultIndex, t) })
	}
	if isConfigurationPackage(callee.Package) {
		return unknown()
	}
	// A method of an object reads that object's state, whatever its arguments are.
	if callee.Method || t.operator == nilOperator {
		return runtimeData()
	}
	return p.testOpaque(t, call.listArguments()...)
}

// maxDynamicCallees bounds the implementations of an interface method that are evaluated.
const maxDynamicCallees = 4

// listCallees returns all functions that call can run, or nil if one of them is not read.
func (p *Program) listCallees(call expression, callee flow.Callee) []position {
	if function, ok := p.findStaticCallee(call); ok {
		return []position{function}
	}
	if callee.Object == nil || !p.isSearched(callee.Object) || !flow.IsBasic(call.getType()) || isString(call.getType()) {
		return nil
	}
	var targets flow.Set
	p.api.WithBudget(flow.SmallBudget, func() { targets = p.api.Targets(p.toFlow(call)) })
	var functions []position
	for _, target := range targets {
		function := target.Function()
		switch {
		case target.Class == flow.Nil || target.Class == flow.Unset:
		case function == nil || len(functions) == maxDynamicCallees:
			return nil
		default:
			functions = append(functions, position{node: function.Node, body: function.Body})
		}
	}
	return functions
}

// testResult returns the condition under which the result of function at index can satisfy t.
func (p *Program) testResult(function position, index int, t predicate) model.Condition {
	signature, block := splitFunction(function.node)
	names := listNames(signature.Results)
	if block == nil || index >= len(names) {
		return runtimeData()
	}
	var returns []*ast.ReturnStmt
	containsNode(block, func(node ast.Node) bool {
		if statement, ok := node.(*ast.ReturnStmt); ok {
			returns = append(returns, statement)
		}
		return false
	})
	return anyOf(returns, func(statement *ast.ReturnStmt) model.Condition {
		at := function.at(statement)
		value := model.Never()
		switch len(statement.Results) {
		case 0:
		case len(names):
			value = p.test(function.at(statement.Results[index]), t)
		default:
			value = p.test(expression{function.at(statement.Results[0]).position, index}, t)
		}
		// A deferred function can change a named result, or recover and return its earlier value.
		if result, ok := function.body.Info.Defs[names[index]].(*types.Var); ok &&
			(len(statement.Results) == 0 || containsNode(block, is[*ast.DeferStmt])) {
			value = value.Or(p.testLocal(at, result, t))
		}
		if value.IsNever() || t == hasOrigin {
			return value
		}
		return value.And(p.computePath(at.position, function.node))
	})
}

func (p *Program) testBuiltin(call expression, callee flow.Callee, t predicate) (model.Condition, bool) {
	if _, ok := callee.Object.(*types.Builtin); !ok || len(call.listArguments()) == 0 {
		return model.Condition{}, false
	}
	arguments := call.listArguments()
	switch {
	case callee.Name == "len":
		return p.testLength(arguments[0], t), true
	case callee.Name == "append" && t.operator != nilOperator && t.ordinal == 0:
		if call.node.(*ast.CallExpr).Ellipsis.IsValid() {
			return anyOf(arguments, func(list expression) model.Condition { return p.test(list, t) }), true
		}
		if t.negated && t.operator == model.Contains {
			return p.test(arguments[0], t), true
		}
		return p.test(arguments[0], t).Or(p.testInsertions(arguments[1:], t)), true
	case callee.Name != "make" && callee.Name != "new":
	case t.operator == nilOperator:
		return fromBool(t.negated), true
	case callee.Name == "new" && !arguments[0].getTypeAndValue().IsType():
		return p.test(arguments[0], t), true
	case callee.Name == "new" || flow.IsMap(call.getType()):
		return t.testZero(), true
	case hasUnderlying[*types.Slice](call.getType()) && len(arguments) > 1:
		if length, _ := p.findText(arguments[1]); length == "0" {
			return t.testZero(), true
		}
	}
	return runtimeData(), true
}

func (p *Program) testInsertions(elements []expression, t predicate) model.Condition {
	return anyOf(elements, func(element expression) model.Condition { return p.testInsertion(element, expression{}, t) })
}

// testLength returns the condition under which the length of list can satisfy t.
func (p *Program) testLength(list expression, t predicate) model.Condition {
	bound, err := strconv.Atoi(t.operand)
	isExceeds := t.operator == model.NumberExceeds
	if err != nil || bound < 0 || !isExceeds && t.operator != model.NumberEquals || hasUnderlying[*types.Chan](list.getType()) {
		return p.testOpaque(t, list)
	}
	exceeds := func(length int, result bool) model.Condition {
		return p.test(list, predicate{operator: model.IsSet, ordinal: length + 1, negated: !result})
	}
	switch {
	case bound == 0:
		return p.test(list, isEmpty.expect(isExceeds == t.negated))
	case !isStringList(list.getType()):
		return p.testOpaque(t, list)
	case isExceeds:
		return exceeds(bound, !t.negated)
	case t.negated:
		return exceeds(bound, true).Or(exceeds(bound-1, false))
	}
	return exceeds(bound, false).And(exceeds(bound-1, true))
}

// testConversionCall models the functions that parse or normalize one value.
func (p *Program) testConversionCall(call expression, callee flow.Callee, t predicate) (model.Condition, bool) {
	arguments := call.listArguments()
	if callee.Method || len(arguments) == 0 || t == hasOrigin {
		return model.Condition{}, false
	}
	operand := arguments[0]
	switch callee.Package + "." + callee.Name {
	case "strconv.ParseBool":
		if call.resultIndex == 0 {
			return p.test(operand, t), t.operator == model.IsTrue
		}
		if t == isNil {
			return p.test(operand, isEmpty.negate()), true
		}
		return p.testTruth(operand, false).And(p.test(operand, predicate{operator: model.Equals, operand: "false", negated: true})), true
	case "strconv.Atoi", "strconv.ParseInt", "strconv.ParseUint", "strconv.ParseFloat", "time.ParseDuration":
		if call.resultIndex == 0 {
			return p.test(operand, t), true
		}
	case "strings.ToLower", "strings.ToUpper", "strings.TrimSpace":
		return p.testNormalized(operand, callee.Name, t), true
	case "strings.EqualFold":
		for index, argument := range arguments {
			if text, ok := p.findText(argument); ok && t.operator == model.IsTrue && len(arguments) == 2 {
				return p.testNormalized(arguments[1-index], "", predicate{operator: model.Equals, operand: text, negated: t.negated}), true
			}
		}
	case "fmt.Sprintf":
		format, _ := p.findText(operand)
		prefix, _, _ := strings.Cut(format, "%")
		return fromBool(t.negated), t.excludesPrefix(prefix)
	case "k8s.io/utils/ptr.To":
		if t.operator != nilOperator {
			return p.test(operand, t), true
		}
	}
	return model.Condition{}, false
}

var normalizers = map[string]func(string) string{"ToLower": strings.ToLower, "ToUpper": strings.ToUpper, "TrimSpace": strings.TrimSpace}

// testNormalized returns the condition under which operand can satisfy t after the normalizer with a name, if any, is applied.
func (p *Program) testNormalized(operand expression, name string, t predicate) model.Condition {
	normalize := normalizers[name]
	switch {
	case t.operator == model.EqualsFold && (!t.negated || normalize == nil || normalize(t.operand) == t.operand),
		t.operator == model.Contains && !t.negated && name == "TrimSpace":
		return p.test(operand, t)
	case t.operator == model.IsTrue && !t.negated && name != "TrimSpace":
		return p.test(operand, t).Or(p.test(operand, predicate{operator: model.EqualsFold, operand: "true"}))
	case t.operator != model.Equals:
	case normalize == nil || normalize(t.operand) == t.operand:
		t.operator = model.EqualsFold
		return p.test(operand, t)
	}
	return p.testOpaque(t, operand)
}

// testCollectionCall models the functions that build or search a list or a set.
func (p *Program) testCollectionCall(call expression, callee flow.Callee, t predicate) (model.Condition, bool) {
	operands := call.listArguments()
	if callee.Package == setsPackage && callee.Method {
		operands = slices.Insert(operands, 0, p.getReceiver(call))
	}
	if t.ordinal > 0 || t.operator == nilOperator || len(operands) > 0 && operands[0].node == nil {
		return model.Condition{}, false
	}
	switch name := callee.Package + "." + callee.Name; name {
	case "slices.Contains", "k8s.io/utils/strings/slices.Contains", "golang.org/x/exp/slices.Contains", setsPackage + ".Has":
		if element, ok := p.findText(operands[len(operands)-1]); ok && t.operator == model.IsTrue {
			return p.test(operands[0], predicate{operator: model.Contains, operand: element, negated: t.negated}), true
		}
		return p.testOpaque(t, operands...), true
	case "strings.Split", "strings.SplitSeq":
		if separator, _ := p.findText(operands[len(operands)-1]); separator == "," && t.operator != model.Equals {
			return p.testSplit(operands[0], t), true
		}
		return runtimeData(), t.operator == model.Equals
	case "slices.Clone", "slices.Values", "slices.Sorted", "maps.Keys", setsPackage + ".List", setsPackage + ".UnsortedList":
		return p.test(operands[0], t), true
	case setsPackage + ".New", setsPackage + ".NewString":
		if call.node.(*ast.CallExpr).Ellipsis.IsValid() {
			return p.test(operands[0], t), true
		}
		return t.testZero().Or(p.testInsertions(operands, t)), true
	}
	return model.Condition{}, false
}

// testSplit returns the condition under which the comma-separated elements of text can satisfy t.
func (p *Program) testSplit(text expression, t predicate) model.Condition {
	if t.operator == entryOperator {
		t.operator = model.Contains
	}
	return p.test(text, t)
}

func (p *Program) isContextLookup(call expression) bool {
	callee := p.getCallee(call)
	return callee.Package == "context" && callee.Name == "Value" && len(call.listArguments()) == 1
}

// testContextValue returns the condition under which the value of a context under key, or the zero value, can satisfy t.
func (p *Program) testContextValue(key expression, t predicate) model.Condition {
	keyType := goload.NamedOf(key.getType())
	if keyType == nil || key.isInterface() || !p.isSearched(keyType.Obj()) {
		return runtimeData()
	}
	stores := p.listCalls(p.api.Universe.Mentioning("WithValue"), func(call expression) bool {
		return p.getCallee(call).Is("context", "WithValue") && len(call.listArguments()) == 3
	})
	return t.testZero().Or(anyOf(stores, func(store expression) model.Condition {
		storedKey, value := store.listArguments()[1], store.listArguments()[2]
		switch {
		case storedKey.isInterface():
			return unknown()
		case !types.Identical(storedKey.getType(), key.getType()):
			return model.Never()
		}
		return p.testGuarded(store.position, p.test(value, t), t)
	}))
}

func (p *Program) testEnvironmentCall(call expression, callee flow.Callee, t predicate) (model.Condition, bool) {
	if !callee.Is("os", "Getenv") && !callee.Is("os", "LookupEnv") || len(call.listArguments()) != 1 {
		return model.Condition{}, false
	}
	name, ok := p.findText(call.listArguments()[0])
	if call.resultIndex == 1 && t.operator == model.IsTrue {
		t.operator = model.IsSet
	}
	if !ok {
		return unknown(), true
	}
	return p.testOverridable(model.Setting{Source: model.EnvironmentSource, Name: name}, t), true
}
