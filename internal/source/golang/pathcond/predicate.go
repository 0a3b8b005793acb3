package pathcond

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// These operators occur only during the analysis, never in an atom.
const (
	nilOperator model.Operator = model.NumberExceeds + 1 + iota
	// entryOperator holds if a map has the value true under the operand.
	entryOperator
	// originOperator asks for the source of a value: false for a constant, true for data, and else the unknown or discovery atom.
	originOperator
)

// predicate is a test of a value. [model.Contains] tests the elements of a list or the keys of a map,
// and [model.Equals] with an empty operand tests the emptiness of either.
type predicate struct {
	operator model.Operator
	operand  string
	negated  bool
	// ordinal, if positive, applies the test to the element of a list at index ordinal-1.
	ordinal int
}

var (
	isTrue    = predicate{operator: model.IsTrue}
	isNil     = predicate{operator: nilOperator}
	isEmpty   = predicate{operator: model.Equals}
	hasOrigin = predicate{operator: originOperator}
)

func (t predicate) negate() predicate {
	t.negated = !t.negated
	return t
}

// expect returns the predicate that t has the given result.
func (t predicate) expect(result bool) predicate {
	t.negated = t.negated == result
	return t
}

// testSetting returns the condition under which the value of setting satisfies t.
func (t predicate) testSetting(setting model.Setting) model.Condition {
	if t.operator == entryOperator {
		t.operator = model.Contains
	}
	if t.operator >= nilOperator || t.ordinal > 0 {
		return unknown()
	}
	return model.When(model.Atom{Setting: setting, Operator: t.operator, Operand: t.operand, Negated: t.negated})
}

// testText returns the condition under which a constant satisfies t.
func (t predicate) testText(text string) model.Condition {
	switch {
	case t.operator == originOperator:
		return model.Never()
	case t.operator == nilOperator:
		return fromBool(t.negated)
	case t.ordinal > 0:
		return model.Always()
	case t.operator == entryOperator:
		t.operator = model.Contains
	}
	return fromBool(model.Atom{Operator: t.operator, Operand: t.operand, Negated: t.negated}.Accepts(text))
}

// excludesPrefix reports whether t compares for equality with an operand that no string with prefix equals.
func (t predicate) excludesPrefix(prefix string) bool {
	return t.operator == model.Equals && t.ordinal == 0 && !strings.HasPrefix(t.operand, prefix)
}

// testZero returns the condition under which the zero value satisfies t.
func (t predicate) testZero() model.Condition {
	if t.operator == nilOperator {
		return fromBool(!t.negated)
	}
	return t.testText("")
}

// testTruth returns the condition under which the boolean e can equal value.
func (p *Program) testTruth(e expression, value bool) model.Condition {
	return p.test(e, isTrue.expect(value))
}

// test returns the condition under which the value of e can satisfy t. A pointer stands for its target in all tests but isNil.
func (p *Program) test(e expression, t predicate) model.Condition {
	switch static := e.getTypeAndValue(); {
	case static.Value != nil:
		return t.testText(formatConstant(static.Value))
	case static.IsNil():
		return t.testZero()
	}
	key := query{kind: valueQuery, position: e.position, resultIndex: e.resultIndex, predicate: t}
	return p.solve(key, func() model.Condition { return p.testExpression(e, t) })
}

func (p *Program) testExpression(e expression, t predicate) model.Condition {
	switch node := e.node.(type) {
	case *ast.Ident, *ast.SelectorExpr:
		return p.testName(e, t)
	case *ast.CallExpr:
		return p.testCall(e, t)
	case *ast.BinaryExpr:
		return p.testBinary(e, node, t)
	case *ast.UnaryExpr:
		return p.testUnary(e, node, t)
	case *ast.StarExpr:
		if t.operator != nilOperator {
			return p.test(e.at(node.X), t)
		}
	case *ast.IndexExpr:
		return p.testIndex(e, node, t)
	case *ast.SliceExpr:
		return p.testSlice(e, node, t)
	case *ast.TypeAssertExpr:
		if lookup := p.resolve(e.at(node.X)); e.resultIndex == 0 && flow.IsBasic(e.getType()) && p.isContextLookup(lookup) {
			return p.testContextValue(lookup.listArguments()[0], t)
		}
	case *ast.CompositeLit:
		return p.testLiteral(e, node, t)
	case *ast.FuncLit:
		return fromBool(t != isNil)
	}
	return runtimeData()
}

func (p *Program) testUnary(e expression, node *ast.UnaryExpr, t predicate) model.Condition {
	switch {
	case node.Op == token.AND && t.operator == nilOperator:
		return fromBool(t.negated)
	case node.Op == token.AND, node.Op == token.NOT && t == hasOrigin:
		return p.test(e.at(node.X), t)
	case node.Op == token.NOT && t.operator == model.IsTrue:
		return p.test(e.at(node.X), t.negate())
	}
	return runtimeData()
}

func (p *Program) testBinary(e expression, node *ast.BinaryExpr, t predicate) model.Condition {
	left, right := e.at(node.X), e.at(node.Y)
	if node.Op == token.ADD && isString(e.getType()) {
		if prefix, _ := p.findText(left); t.excludesPrefix(prefix) {
			return fromBool(t.negated)
		}
	}
	if t.operator != model.IsTrue {
		return p.testOpaque(t, left, right)
	}
	switch node.Op {
	case token.LAND, token.LOR:
		first, isConjunction := p.test(left, t), node.Op == token.LAND != t.negated
		switch {
		case isConjunction && !first.IsNever():
			return first.And(p.test(right, t))
		case !isConjunction && !first.IsAlways():
			return first.Or(p.test(right, t))
		}
		return first
	case token.EQL, token.NEQ:
		return p.testEquality(left, right, node.Op == token.EQL != t.negated)
	case token.GTR, token.LEQ:
		return p.testGreater(left, right, node.Op == token.GTR != t.negated)
	case token.LSS, token.GEQ:
		return p.testGreater(right, left, node.Op == token.LSS != t.negated)
	default:
		return p.testOpaque(t, left, right)
	}
}

// testEquality returns the condition under which left == right can have the given result.
func (p *Program) testEquality(left, right expression, result bool) model.Condition {
	for _, pair := range [][2]expression{{left, right}, {right, left}} {
		if pair[1].getTypeAndValue().IsNil() {
			return p.test(pair[0], isNil.expect(result))
		}
	}
	operand, value := left, p.findConstant(right)
	if value == nil || left.getTypeAndValue().Value != nil {
		operand, value = right, p.findConstant(left)
	}
	if value == nil || !flow.IsBasic(operand.getType()) {
		return p.testOpaque(isTrue, left, right)
	}
	switch value.Kind() {
	case constant.Bool:
		return p.testTruth(operand, constant.BoolVal(value) == result)
	case constant.String:
		return p.test(operand, predicate{operator: model.Equals, operand: constant.StringVal(value), negated: !result})
	default:
		return p.test(operand, predicate{operator: model.NumberEquals, operand: value.String(), negated: !result})
	}
}

// testGreater returns the condition under which left > right can have the given result.
func (p *Program) testGreater(left, right expression, result bool) model.Condition {
	exceeds := predicate{operator: model.NumberExceeds}
	if bound := p.findConstant(right); bound != nil && bound.Kind() != constant.String {
		exceeds.operand = bound.String()
		return p.test(left, exceeds.expect(result))
	}
	// For integers, c > x is the negation of x > c-1.
	basic, _ := right.getType().Underlying().(*types.Basic)
	if bound := p.findConstant(left); bound != nil && bound.Kind() == constant.Int && basic != nil && basic.Info()&types.IsInteger != 0 {
		exceeds.operand = constant.BinaryOp(bound, token.SUB, constant.MakeInt64(1)).String()
		return p.test(right, exceeds.expect(!result))
	}
	return p.testOpaque(isTrue, left, right)
}

// testOpaque returns the condition of a test on the result of an operation that is not modelled.
// It depends on discovery if an operand does, and is an unknown setting if all operands but constants are settings.
func (p *Program) testOpaque(t predicate, operands ...expression) model.Condition {
	hasData, hasSetting := false, false
	for _, operand := range operands {
		if operand.node == nil {
			continue
		}
		origin := p.test(operand, hasOrigin)
		if model.DependsOn(model.DiscoverySource).Implies(origin) && !origin.IsAlways() {
			return model.DependsOn(model.DiscoverySource)
		}
		hasData, hasSetting = hasData || origin.IsAlways(), hasSetting || !origin.IsNever()
	}
	if hasSetting && !hasData && t.operator != nilOperator {
		return unknown()
	}
	return runtimeData()
}

func (p *Program) testIndex(e expression, node *ast.IndexExpr, t predicate) model.Condition {
	container, index := e.at(node.X), e.at(node.Index)
	key, isConstant := p.findText(index)
	switch isMap := flow.IsMap(container.getType()); {
	case !isConstant || t.ordinal > 0:
	case isMap && t == isTrue && e.resultIndex == 0 && flow.IsBasic(e.getType()):
		return p.test(container, predicate{operator: entryOperator, operand: key})
	case isMap && t.operator == model.IsTrue && e.resultIndex == 1:
		return p.test(container, predicate{operator: model.Contains, operand: key, negated: t.negated})
	case !isMap && isStringList(container.getType()) && t != hasOrigin:
		number, _ := strconv.Atoi(key)
		t.ordinal = number + 1
		return p.test(container, t)
	}
	return p.testOpaque(t, container)
}

// maxOrdinal bounds the index of a tested element, which a recursion over list[1:] raises without end.
const maxOrdinal = 8

func (p *Program) testSlice(e expression, node *ast.SliceExpr, t predicate) model.Condition {
	list := e.at(node.X)
	if t == isEmpty || t == isEmpty.negate() {
		t = predicate{operator: model.IsSet, negated: !t.negated, ordinal: 1}
	}
	offset, isConstant := "0", true
	if node.Low != nil {
		offset, isConstant = p.findText(e.at(node.Low))
	}
	if t.ordinal == 0 || node.High != nil || !isConstant {
		return p.testOpaque(t, list)
	}
	number, _ := strconv.Atoi(offset)
	if t.ordinal += number; t.ordinal > maxOrdinal {
		return unknown()
	}
	return p.test(list, t)
}

func (p *Program) testLiteral(e expression, node *ast.CompositeLit, t predicate) model.Condition {
	switch {
	case t.operator == nilOperator:
		return fromBool(t.negated)
	case hasUnderlying[*types.Struct](flow.Deref(e.getType())) || hasUnderlying[*types.Array](e.getType()):
		return runtimeData()
	case len(node.Elts) == 0:
		return t.testZero()
	}
	return anyOf(node.Elts, func(element ast.Expr) model.Condition {
		pair, isKeyed := element.(*ast.KeyValueExpr)
		switch {
		case !isKeyed:
			return p.testInsertion(e.at(element), expression{}, t)
		case flow.IsMap(e.getType()):
			return p.testInsertion(e.at(pair.Key), e.at(pair.Value), t)
		}
		return runtimeData()
	})
}

// testInsertion returns the condition under which adding an element, or a key with a value, can make a container satisfy t.
func (p *Program) testInsertion(element, value expression, t predicate) model.Condition {
	switch {
	case t == hasOrigin && value.node != nil:
		return p.test(element, t).Or(p.test(value, t))
	case t == hasOrigin:
		return p.test(element, t)
	case t == isEmpty, t.operator == nilOperator:
		return model.Never()
	case t.negated || t.ordinal > 0 || !slices.Contains([]model.Operator{model.Contains, entryOperator}, t.operator):
		return runtimeData()
	}
	matches := p.test(element, predicate{operator: model.Equals, operand: t.operand})
	if !isString(element.getType()) {
		matches = p.test(element, predicate{operator: model.NumberEquals, operand: t.operand}).Or(fromBool(!isInteger(element.getType())))
	}
	if t.operator == entryOperator && value.node != nil && !matches.IsNever() {
		return matches.And(p.testTruth(value, true))
	}
	return matches
}

// testElement returns the condition under which some element of a list, or some key of a map, can satisfy t.
func (p *Program) testElement(list expression, t predicate) model.Condition {
	if (t.operator == model.Equals || t.operator == model.EqualsFold) && !t.negated && t.ordinal == 0 && t.operand != "" {
		contains := p.test(list, predicate{operator: model.Contains, operand: t.operand})
		if t.operator == model.Equals || !contains.IsNever() {
			return contains
		}
	}
	if t == hasOrigin {
		return p.test(list, t)
	}
	return runtimeData()
}

func isStringList(t types.Type) bool {
	list, ok := t.Underlying().(*types.Slice)
	return ok && isString(list.Elem())
}

func isInteger(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0
}
