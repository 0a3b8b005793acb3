package flow

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
)

// Guard keeps the values that can reach a node past the branches around it.
// It evaluates constants, type switches, and boolean parameters that callers pass as constants.
func (a *Analysis) Guard(values Set, frame *Frame, node ast.Node) Set {
	for condition, truth := range a.Conditions(frame, node) {
		name, _ := condition.Node.(*ast.Ident)
		if value := frame.Info().Types[condition.Node].Value; value != nil && value.Kind() == constant.Bool && constant.BoolVal(value) != truth {
			values = restrict(values, nil)
		} else if variable, ok := frame.Info().Uses[name].(*types.Var); ok && variable.Kind() == types.ParamVar {
			values = restrict(values, a.Eval(condition).Filter(func(v Identity) bool { return v.Truth == truth || !isConstantArgument(v) }))
		}
	}
	for inner, outer := range frame.Around(node) {
		switch outer := outer.(type) {
		case *ast.IfStmt:
			if inner == outer.Body || inner == outer.Else {
				values = values.Then(choose(decision{outer.Pos(), frame}, inner.Pos(), 2))
			}
		case *ast.CaseClause:
			statement := frame.Parent(frame.Parent(outer))
			if typeSwitch, ok := statement.(*ast.TypeSwitchStmt); ok {
				values = restrict(values, a.switchedValues(Expr{switchSubject(typeSwitch), frame}, outer))
			}
			values = values.Then(choose(decision{statement.Pos(), frame}, outer.Pos(), 2))
		}
	}
	return values
}

// isConstantArgument tells a constant at a call from a default that configuration may replace.
func isConstantArgument(v Identity) bool {
	if v.Class != Bool || v.At.Node == nil {
		return false
	}
	call, ok := v.At.Frame.Parent(v.At.Node).(*ast.CallExpr)
	return ok && call.Fun != v.At.Node
}

// Past maxRestricted pairs of a value and a witness, every value is kept.
const maxRestricted = 1024

// restrict keeps the values that can occur together with one of the witnesses.
// What is ruled out becomes Dead, since an empty set would mean an unknown value.
func restrict(values, witnesses Set) Set {
	if len(values)*len(witnesses) > maxRestricted {
		return values
	}
	var kept Set
	for _, v := range values {
		for _, witness := range witnesses {
			if Compatible(v.Trail, witness.Trail) {
				kept = append(kept, Value{v.Identity, v.Trail.Given(witness.Trail)})
			}
		}
	}
	if len(kept) == 0 && len(values) > 0 {
		return Single(Identity{Class: Dead})
	}
	return kept.Merged()
}

// switchedValues returns the values that take one clause of a type switch.
func (a *Analysis) switchedValues(subject Expr, clause *ast.CaseClause) Set {
	takes := func(v Identity, clause ast.Stmt, surely bool) bool {
		return slices.ContainsFunc(clause.(*ast.CaseClause).List, func(name ast.Expr) bool {
			t := subject.With(name).Type()
			if _, isBasic := t.(*types.Basic); isBasic {
				return false
			}
			return (!surely || a.isConcrete(t)) && a.mayBe(v, t)
		})
	}
	clauses := subject.Frame.Parent(clause).(*ast.BlockStmt).List
	return a.Eval(subject).Filter(func(v Identity) bool {
		if v.Type == nil {
			return true
		}
		takenFirst := slices.ContainsFunc(clauses, func(other ast.Stmt) bool {
			return (clause.List == nil || other.Pos() < clause.Pos()) && takes(v, other, true)
		})
		return !takenFirst && (clause.List == nil || takes(v, clause, false))
	})
}
