package pathcond

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
)

// maxFollowedMoves bounds the variables and returns through which one value is followed.
const maxFollowedMoves = 48

// followUses follows a value forwards through variables, fields, parameters and results. It yields each expression that holds
// the value and whose parent does something else with it, or moves it where it is not followed.
func (p *Program) followUses(value expression) iter.Seq[expression] {
	return func(yield func(expression) bool) {
		seen, moveCount := map[expression]bool{value: true}, 0
		for pending := []expression{value}; len(pending) > 0; pending = pending[1:] {
			var next []expression
			isMove := false
			if moveCount < maxFollowedMoves {
				next, isMove = p.listDestinations(pending[0])
			}
			if !isMove && !yield(pending[0]) {
				return
			}
			if isMove {
				moveCount++
			}
			for _, holder := range next {
				if !seen[holder] {
					seen[holder], pending = true, append(pending, holder)
				}
			}
		}
	}
}

// listDestinations returns the expressions that hold a value after its parent has moved it, and false if they are not all known.
func (p *Program) listDestinations(value expression) ([]expression, bool) {
	node := value.node.(ast.Expr)
	switch parent := value.parent().(type) {
	case *ast.ParenExpr:
		return []expression{{position{parent, value.body, value.context}, value.resultIndex}}, true
	case *ast.AssignStmt:
		if index := slices.Index(parent.Rhs, node) + value.resultIndex; index < len(parent.Lhs) && slices.Contains(parent.Rhs, node) {
			return p.listReadsOfTarget(value.at(parent.Lhs[index]))
		}
	case *ast.ValueSpec:
		index := slices.Index(parent.Values, node) + value.resultIndex
		if index < len(parent.Names) && slices.Contains(parent.Values, node) {
			return p.listReadsOfTarget(value.at(parent.Names[index]))
		}
	case *ast.KeyValueExpr:
		literal := value.at(value.body.Parent(parent))
		if key, ok := parent.Key.(*ast.Ident); ok && parent.Value == node {
			object, indices, _ := types.LookupFieldOrMethod(literal.getType(), true, value.body.Decl.Package().Types, key.Name)
			if _, isField := object.(*types.Var); isField {
				return p.listReadsOfField(selectField(literal.getType(), indices))
			}
		}
	case *ast.CallExpr:
		return p.listParameterReads(value.at(parent), slices.Index(parent.Args, node))
	case *ast.ReturnStmt:
		return p.listCallResults(value, slices.Index(parent.Results, node)+value.resultIndex)
	}
	return nil, false
}

func (p *Program) listReadsOfTarget(target expression) ([]expression, bool) {
	variable := p.getVariable(target)
	switch {
	case variable == nil || variable.Kind() == types.ResultVar || !p.isSearched(variable):
		return nil, false
	case variable.IsField():
		return p.listReadsOfField(getSelectedField(target))
	case isShared(variable) && p.main == nil:
		return nil, false
	}
	return p.listReads(target.position, variable), true
}

func (p *Program) listReadsOfField(field sharedVariable) ([]expression, bool) {
	if field.Var == nil || field.holder == nil || field.Embedded() || field.tag != "" || !p.isSearched(field) || p.main == nil {
		return nil, false
	}
	return p.listReads(position{}, field.Var), true
}

// listReads returns the occurrences of variable that neither declare nor assign it. Those of a local are in the context of scope.
func (p *Program) listReads(scope position, variable *types.Var) []expression {
	var reads []expression
	for _, occurrence := range p.listOccurrences(scope, variable) {
		if !isShared(variable) {
			occurrence.context = scope.context
		}
		if !isAssignmentTarget(occurrence) {
			reads = append(reads, occurrence)
		}
	}
	return reads
}

func isAssignmentTarget(e expression) bool {
	if name, ok := e.node.(*ast.Ident); ok && e.body.Info.Defs[name] != nil {
		return true
	}
	switch parent := e.parent().(type) {
	case *ast.AssignStmt:
		return parent.Tok != token.ADD_ASSIGN && slices.Contains(parent.Lhs, e.node.(ast.Expr))
	case *ast.KeyValueExpr:
		name, _ := e.node.(*ast.Ident)
		field, _ := e.body.Info.Uses[name].(*types.Var)
		return parent.Key == e.node && field != nil && field.IsField()
	}
	return false
}

// listParameterReads returns the reads of the parameter that receives the argument of call at index.
func (p *Program) listParameterReads(call expression, index int) ([]expression, bool) {
	if index < 0 {
		return nil, false
	}
	if call.isConversion() {
		return []expression{call}, true
	}
	function, ok := p.findStaticCallee(call)
	if !ok {
		return nil, false
	}
	signature, _ := splitFunction(function.node)
	names := listNames(signature.Params)
	if index >= len(names) || getArgument(call, signature, index).node == nil {
		return nil, false
	}
	if parameter, ok := function.body.Info.Defs[names[index]].(*types.Var); ok {
		return p.listReads(function, parameter), true
	}
	return nil, true
}

// listCallResults returns the result at index of each call of the function that returns value.
func (p *Program) listCallResults(value expression, index int) ([]expression, bool) {
	decl := value.body.Decl
	if !is[*ast.FuncDecl](value.findFunction()) || p.hasExternalCaller(decl) {
		return nil, false
	}
	var results []expression
	for _, reference := range p.listReferences(decl) {
		call := p.getEnclosingCall(reference)
		if call.node == nil {
			return nil, false
		}
		results = append(results, expression{call.position, index})
	}
	return results, results != nil
}
