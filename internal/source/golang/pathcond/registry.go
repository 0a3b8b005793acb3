package pathcond

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// tableEntry is a function or an object in a registry: a map by name, or a list of structs.
type tableEntry struct {
	// tables hold the container, key is the entry's key in a map, and element its value.
	tables       []expression
	key, element expression
	// field is the name of the field of element that holds the function or object. It is empty if element itself does.
	field string
}

// findTableEntry returns the entry that value is, or is a field of.
func (p *Program) findTableEntry(value expression) (tableEntry, bool) {
	entry := tableEntry{element: value}
	if literal := findEnclosingLiteral(value); literal.node != nil {
		for _, element := range flow.LiteralFields(p.toFlow(literal)) {
			if element.Value.Node == value.node && !element.Field().Embedded() && p.isSearched(element.Field()) {
				entry.element, entry.field = literal, element.Field().Name()
			}
		}
	}
	switch parent := entry.element.parent().(type) {
	case *ast.KeyValueExpr:
		table := findEnclosingLiteral(entry.element)
		entry.tables, entry.key = []expression{table}, value.at(parent.Key)
		return entry, flow.IsMap(table.getType()) && parent.Value == entry.element.node
	case *ast.CompositeLit:
		entry.tables = []expression{value.at(parent)}
		return entry, hasUnderlying[*types.Slice](value.at(parent).getType())
	case *ast.AssignStmt:
		if target, ok := parent.Lhs[0].(*ast.IndexExpr); ok && len(parent.Lhs) == 1 && flow.IsMap(value.at(target.X).getType()) {
			entry.tables, entry.key = p.listMapAliases(value.at(target.X)), value.at(target.Index)
		}
	}
	return entry, entry.tables != nil
}

func findEnclosingLiteral(value expression) expression {
	parent := value.parent()
	if is[*ast.KeyValueExpr](parent) {
		parent = value.body.Parent(parent)
	}
	if !is[*ast.CompositeLit](parent) {
		return expression{}
	}
	return value.at(parent)
}

// listMapAliases returns expressions from which all uses of the map that table names are reached, or nil.
func (p *Program) listMapAliases(table expression) []expression {
	if origin := p.resolve(table); p.isNewContainer(origin) {
		return []expression{origin}
	}
	variable := p.getVariable(table)
	if variable == nil || !p.isSearched(variable) || isParameter(variable) {
		return nil
	}
	writes := p.listWrites(table, variable)
	if variable.IsField() {
		writes = slices.Concat(writes, p.listInitialWrites(getSelectedField(table)))
	}
	if slices.ContainsFunc(writes, func(w write) bool {
		return w.kind != zeroValue && (w.kind != assignedValue || !p.isNewContainer(w.value))
	}) {
		return nil
	}
	return p.listReads(table.position, variable)
}

func (p *Program) isNewContainer(e expression) bool {
	return is[*ast.CompositeLit](e.node) || p.getCallee(e).Is("", "make")
}

// computeSelection returns the condition under which the program takes entry out of its table and uses it.
func (p *Program) computeSelection(entry tableEntry) model.Condition {
	var uses []expression
	for _, table := range entry.tables {
		uses = slices.AppendSeq(uses, p.followUses(table))
	}
	if len(uses) == 0 {
		return model.Always()
	}
	return anyOf(uses, func(use expression) model.Condition {
		switch parent := use.parent().(type) {
		case *ast.BinaryExpr:
			return model.Never()
		case *ast.IndexExpr:
			return p.computeLookup(use.at(parent), entry)
		case *ast.RangeStmt:
			return p.computeIteration(use.at(parent).position, entry)
		case *ast.CallExpr:
			if callee := p.getCallee(use.at(parent)); callee.Is("", "len") || callee.Is("maps", "Keys") || callee.Is("", "delete") {
				return model.Never()
			}
		}
		return p.computeReach(use.position)
	})
}

// computeLookup returns the condition under which an index expression reads entry.
func (p *Program) computeLookup(lookup expression, entry tableEntry) model.Condition {
	if assignment, ok := lookup.parent().(*ast.AssignStmt); ok {
		if isAssignmentTarget(lookup) || flow.IsNamed(assignment.Lhs[0], "_") && len(assignment.Rhs) == 1 {
			return model.Never()
		}
	}
	matches := model.Always()
	if key := p.findConstant(entry.key); key != nil && key.Kind() == constant.String {
		index := lookup.at(lookup.node.(*ast.IndexExpr).Index)
		matches = p.test(index, predicate{operator: model.Equals, operand: constant.StringVal(key)})
		if loop, ok := p.findKeyLoop(index); ok {
			lookup.context = p.bind(lookup.position, loop, entry.key).context
		}
	}
	if matches.IsNever() {
		return matches
	}
	return matches.And(p.computeUse(lookup))
}

// findKeyLoop returns the declaration of index if it is the variable of a range loop, and so is fixed during one iteration.
func (p *Program) findKeyLoop(index expression) (ast.Expr, bool) {
	variable := p.getVariable(index)
	if variable == nil || isShared(variable) {
		return nil, false
	}
	writes := p.listWrites(index, variable)
	if len(writes) != 1 || !is[*ast.RangeStmt](writes[0].target.parent()) {
		return nil, false
	}
	return writes[0].target.node.(ast.Expr), true
}

// computeIteration returns the condition under which the iteration of loop for entry uses it.
func (p *Program) computeIteration(loop position, entry tableEntry) model.Condition {
	statement := loop.node.(*ast.RangeStmt)
	if statement.Value == nil {
		return model.Never()
	}
	element := p.getVariable(loop.at(statement.Value))
	if statement.Tok != token.DEFINE || element == nil {
		return p.computeReach(loop)
	}
	iteration := p.bind(p.bind(loop, statement.Key, entry.key), statement.Value, entry.element)
	return anyOf(p.listReads(iteration, element), func(read expression) model.Condition {
		if selector, ok := read.parent().(*ast.SelectorExpr); ok && entry.field != "" {
			if field := p.getVariable(read.at(selector)); field != nil && field.Name() != entry.field && !field.Embedded() {
				return model.Never()
			}
		}
		return p.computeReach(read.position)
	})
}
