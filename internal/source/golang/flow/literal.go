package flow

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"
)

// LiteralField is one element of a struct literal.
type LiteralField struct {
	// Path holds the embedded fields through which a key is promoted, followed by the field that is set.
	Path  []*types.Var
	Value Expr
}

// Field returns the field that the element sets.
func (f LiteralField) Field() *types.Var { return f.Path[len(f.Path)-1] }

// LiteralFields returns the elements of a struct literal, whether positional, keyed or keyed by a promoted field.
// It returns nil for any other expression, and omits keys that do not type-check.
func LiteralFields(at Expr) []LiteralField {
	literal, ok := at.Node.(*ast.CompositeLit)
	if !ok {
		return nil
	}
	structType, ok := core(Deref(at.Type())).(*types.Struct)
	if !ok {
		return nil
	}
	fields := make([]LiteralField, 0, len(literal.Elts))
	for i, element := range literal.Elts {
		pair, keyed := element.(*ast.KeyValueExpr)
		if !keyed {
			if i < structType.NumFields() {
				fields = append(fields, LiteralField{[]*types.Var{structType.Field(i)}, at.With(element)})
			}
			continue
		}
		key, _ := pair.Key.(*ast.Ident)
		if field, ok := at.Frame.Info().Uses[key].(*types.Var); ok {
			if _, indices, _ := types.LookupFieldOrMethod(structType, false, field.Pkg(), field.Name()); len(indices) > 0 {
				fields = append(fields, LiteralField{fieldPath(structType, indices), at.With(pair.Value)})
			}
		}
	}
	return fields
}

// LiteralValue returns the expression that a struct literal gives the field with a name, which may be promoted,
// or that a map literal gives the field's JSON name. It returns nil if there is none.
func LiteralValue(at Expr, name string) ast.Expr {
	literal, ok := at.Node.(*ast.CompositeLit)
	if !ok {
		return nil
	}
	fields, isStruct := core(Deref(at.Type())).(*types.Struct)
	if field, indices := findField(at.Type(), Member{Name: name}); len(indices) == 1 {
		name = field.Name()
	}
	for i, entry := range literal.Elts {
		pair, keyed := entry.(*ast.KeyValueExpr)
		if !keyed {
			if isStruct && i < fields.NumFields() && fields.Field(i).Name() == name {
				return entry
			}
			continue
		}
		if key := at.Frame.Info().Types[pair.Key].Value; key != nil && key.Kind() == constant.String {
			if strings.EqualFold(constant.StringVal(key), name) {
				return pair.Value
			}
		} else if key, ok := pair.Key.(*ast.Ident); ok && key.Name == name {
			return pair.Value
		}
	}
	return nil
}

// evalLiteralMember returns the values that the literal of an allocation gives a member.
func (a *Analysis) evalLiteralMember(object Identity, literal *ast.CompositeLit, member Member) Set {
	at := object.At
	if member.Name == Element || member.Name == mapKey {
		return a.evalLiteralElements(at, literal, member)
	}
	if member.field != nil {
		if values, isSet := a.evalLiteralField(object, member.field); isSet {
			return values
		}
	}
	// The name decides for a map, for a struct of a missing package, and for a struct that was converted from another.
	if node := LiteralValue(at, member.Name); node != nil && object.part != implicitLiteral {
		return a.Eval(at.With(node)).Then(step(node, at.Frame, "stored in", member.Name))
	}
	if IsMap(at.Type()) {
		return append(a.evalLiteralElements(at, literal, member), Value{Class: Unset})
	}
	return zeroMember(object, member)
}

// evalLiteralField returns the values that the struct literal of an allocation gives a field, and whether it sets the field.
// An embedded field that is set through promoted keys is an allocation of its own, as if its literal were written out.
func (a *Analysis) evalLiteralField(object Identity, field *types.Var) (values Set, isSet bool) {
	for _, element := range LiteralFields(object.At) {
		depth := slices.IndexFunc(element.Path, func(other *types.Var) bool { return other.Origin() == field })
		switch {
		case depth == len(element.Path)-1:
			return a.Eval(element.Value).Via(element.Value, "stored in", field.Name()), true
		case depth >= 0:
			embeddedType := types.Unalias(element.Path[depth].Type())
			return Single(Identity{Class: Allocation, At: object.At, Type: embeddedType, Of: a.Intern(object), part: implicitLiteral}), true
		}
	}
	return nil, false
}

// listPromotedNames returns the names of the fields that a literal can use as keys to set a part of an embedded field.
func listPromotedNames(field *types.Var) (names []string) {
	if structType, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
		for inner := range structType.Fields() {
			names = append(append(names, inner.Name()), listPromotedNames(inner)...)
		}
	}
	return names
}

func (a *Analysis) evalLiteralElements(at Expr, literal *ast.CompositeLit, member Member) Set {
	var values Set
	for _, entry := range literal.Elts {
		node := entry
		switch pair, keyed := entry.(*ast.KeyValueExpr); {
		case member.Name == mapKey && !keyed:
			return Lost(at, "an index")
		case member.Name == mapKey:
			node = pair.Key
		case keyed:
			if IsMap(at.Type()) && !member.mayBeAt(constantKey(at.Frame.Info(), pair.Key)) {
				continue
			}
			node = pair.Value
		}
		values = append(values, a.Eval(at.With(node)).Then(choose(decision{literal.Rbrace, at.Frame}, entry.Pos(), len(literal.Elts)))...)
	}
	return values
}
