package pathcond

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

type writeKind uint8

const (
	assignedValue writeKind = iota
	zeroValue
	// runtimeValue is data, and unknownValue a setting from a source that is not read.
	runtimeValue
	unknownValue
	// rangedElement is an element or key of the container write.value.
	rangedElement
	// boundFlag is the value of the flag that the call write.value defines.
	boundFlag
)

// write is a definition of a variable or field.
type write struct {
	kind          writeKind
	target, value expression
	// end is where the write has taken effect.
	end token.Pos
	// replaces is set if no earlier value remains, isInitial for a declaration or literal, and isAliased for a write through a pointer.
	replaces, isInitial, isAliased bool
}

func (w write) isReassignment() bool { return !w.isInitial }

// inContextOf returns a write to a local variable in the context of a use of that variable.
func (w write) inContextOf(use expression, variable *types.Var) write {
	if isShared(variable) {
		return w
	}
	if w.target.context = use.context; w.value.body == use.body && w.value.context == nil {
		w.value.context = use.context
	}
	return w
}

func (p *Program) testWrite(w write, t predicate) model.Condition {
	switch w.kind {
	case assignedValue:
		if t.operator == nilOperator && w.target.isInterface() && !w.value.isInterface() && !w.value.getTypeAndValue().IsNil() {
			return fromBool(t.negated)
		}
		return p.test(w.value, t)
	case zeroValue:
		return t.testZero()
	case rangedElement:
		return p.testElement(w.value, t)
	case boundFlag:
		definition, _ := p.parseFlagDefinition(w.value)
		return p.testFlag(definition, t)
	case unknownValue:
		return unknown()
	default:
		return runtimeData()
	}
}

func (e expression) isInterface() bool { return types.IsInterface(e.getType()) }

// listOccurrences returns the expressions that name variable. scope is any position in the body of a local variable.
func (p *Program) listOccurrences(scope position, variable *types.Var) []expression {
	occurrences, known := p.occurrences[variable]
	if known {
		return occurrences
	}
	if isShared(variable) {
		occurrences = p.searchOccurrences(p.api.Mentioning(variable), variable)
	} else {
		scope.context = nil
		for _, name := range p.indexBody(scope.body).names[variable.Name()] {
			if scope.body.Info.ObjectOf(name) == variable || scope.body.Info.Uses[name] == variable {
				occurrences = append(occurrences, scope.at(name))
			}
		}
	}
	p.occurrences[variable] = occurrences
	return occurrences
}

func (p *Program) searchOccurrences(decls []*goload.Decl, variable *types.Var) []expression {
	if own := p.api.Universe.DeclOf(variable); own != nil && !slices.Contains(decls, own) {
		decls = append(decls, own)
	}
	return slices.Collect(p.searchNames(decls, variable.Name(), func(name expression) bool {
		other := p.getVariable(name)
		return other == variable || other != nil && p.isSameField(other, variable) && name.body.Info.Defs[name.node.(*ast.Ident)] == nil
	}))
}

// isSameField reports whether two fields come from one declaration, which is checked once for its type and once for its body.
func (a *Analysis) isSameField(field, other *types.Var) bool {
	return field.IsField() && other.IsField() && a.api.Universe.Position(field.Pos()) == a.api.Universe.Position(other.Pos())
}

// listWrites returns the writes to variable in source order, without those of struct literals.
func (p *Program) listWrites(scope expression, variable *types.Var) []write {
	writes, known := p.writes[variable]
	if known {
		return writes
	}
	// A search for aliases that leads back here finds a variable that cannot be resolved.
	p.writes[variable] = []write{{kind: runtimeValue, target: scope}}
	var occurrences []expression
	if isShared(variable) && !mayChangeWithoutAssignment(variable.Type()) {
		mayNotWrite := func(decl *goload.Decl) bool { return decl.Keyword != token.VAR && !decl.MayWrite(variable.Name()) }
		occurrences = p.searchOccurrences(slices.DeleteFunc(p.api.Mentioning(variable), mayNotWrite), variable)
	} else {
		occurrences = p.listOccurrences(scope.position, variable)
	}
	for _, occurrence := range occurrences {
		writes = append(writes, p.listWritesAt(occurrence)...)
	}
	p.writes[variable] = writes
	return writes
}

// mayChangeWithoutAssignment reports whether an increment, or a method with a pointer receiver, can change a variable of type t.
func mayChangeWithoutAssignment(t types.Type) bool {
	basic, _ := t.Underlying().(*types.Basic)
	named, _ := types.Unalias(t).(*types.Named)
	return basic != nil && basic.Info()&types.IsNumeric != 0 || named != nil && named.NumMethods() > 0
}

// listWritesAt returns the writes of which target is the destination.
func (p *Program) listWritesAt(target expression) []write {
	node, _ := target.node.(ast.Expr)
	name, _ := node.(*ast.Ident)
	isDeclaration := target.body.Info.Defs[name] != nil
	w := write{kind: runtimeValue, target: target, end: target.parent().End(), replaces: true, isInitial: isDeclaration}
	switch parent := target.parent().(type) {
	case *ast.ParenExpr:
		return p.listWritesAt(expression{node: parent, body: target.body, context: target.context})
	case *ast.AssignStmt:
		index := slices.Index(parent.Lhs, node)
		if index < 0 {
			return nil
		}
		if parent.Tok == token.ASSIGN || parent.Tok == token.DEFINE {
			w.kind, w.value = assignedValue, selectValue(target.position, parent.Rhs, index)
		}
	case *ast.ValueSpec:
		index := slices.Index(parent.Names, name)
		if index < 0 {
			return nil
		}
		if w.kind = zeroValue; len(parent.Values) > 0 {
			w.kind, w.value = assignedValue, selectValue(target.position, parent.Values, index)
		}
	case *ast.IncDecStmt:
	case *ast.RangeStmt:
		if node == parent.X {
			return nil
		}
		container := target.at(parent.X)
		isElementOrKey := (node == parent.Value) == hasUnderlying[*types.Slice](container.getType())
		if isElementOrKey && !hasUnderlying[*types.Array](container.getType()) {
			w.kind, w.value = rangedElement, container
		}
		w.end, w.replaces = parent.Body.Pos(), false
	case *ast.UnaryExpr:
		if parent.Op != token.AND || hasUnderlying[*types.Struct](target.getType()) {
			return nil
		}
		if !is[*ast.StarExpr](node) {
			return p.listAliasedWrites(target, target.at(parent))
		}
		w.kind = unknownValue
	case *ast.SelectorExpr:
		if !takesAddress(target, parent) {
			return nil
		}
		w.kind, w.replaces, w.isAliased = unknownValue, false, true
	default:
		return nil
	}
	return []write{w}
}

// takesAddress reports whether method has a pointer receiver, for which Go takes the address of an operand that is no struct.
func takesAddress(operand expression, method *ast.SelectorExpr) bool {
	function, ok := operand.body.Info.Uses[method.Sel].(*types.Func)
	t := operand.getType()
	return ok && function.Signature().Recv() != nil && hasUnderlying[*types.Pointer](function.Signature().Recv().Type()) &&
		!hasUnderlying[*types.Pointer](t) && !hasUnderlying[*types.Struct](t)
}

func selectValue(scope position, values []ast.Expr, index int) expression {
	if len(values) == 1 {
		return expression{scope.at(values[0]).position, index}
	}
	return scope.at(values[min(index, len(values)-1)])
}

// listAliasedWrites returns the writes to target through pointer and its copies.
func (p *Program) listAliasedWrites(target, pointer expression) []write {
	var writes []write
	for use := range p.followUses(pointer) {
		w := write{kind: unknownValue, target: target, end: target.parent().End(), isAliased: true}
		switch parent := use.parent().(type) {
		case *ast.BinaryExpr:
			continue
		case *ast.StarExpr:
			for _, indirect := range p.listWritesAt(use.at(parent)) {
				w.kind, w.value = indirect.kind, indirect.value
				writes = append(writes, w)
			}
			continue
		case *ast.CallExpr:
			call := use.at(parent)
			if p.isReadOnlyCall(call) {
				continue
			}
			if p.getCallee(call).Package == "sync/atomic" {
				w.kind = runtimeValue
			}
			if definition, ok := p.parseFlagDefinition(call); ok && definition.target.node == use.node {
				w.kind, w.value, w.end = boundFlag, call, max(w.end, target.body.Parent(target.parent()).End())
				w.replaces = use.node == pointer.node || !p.isInBranch(call.position)
			}
		case *ast.KeyValueExpr:
			// A pointer in a field of an API object is only serialized.
			if isAPIType(use.at(use.body.Parent(parent)).getType()) {
				w.kind = runtimeValue
			}
		}
		writes = append(writes, w)
	}
	return writes
}

// isInBranch reports whether a branch or a loop of its function encloses target.
func (p *Program) isInBranch(target position) bool {
	for outer := range target.ancestors() {
		switch outer.(type) {
		case *ast.IfStmt, *ast.CaseClause, *ast.CommClause, *ast.ForStmt, *ast.RangeStmt:
			return true
		case *ast.FuncLit:
			return false
		}
	}
	return false
}

// isReadOnlyCall reports whether call is known not to change what its arguments refer to.
func (p *Program) isReadOnlyCall(call expression) bool {
	callee := p.getCallee(call)
	switch callee.Package {
	case "":
		return callee.Name == "len" || callee.Name == "cap" || callee.Name == "append"
	case "slices", "golang.org/x/exp/slices", "maps", "sort":
		return !slices.Contains([]string{"Copy", "Insert", "Replace", "Delete", "DeleteFunc"}, callee.Name)
	case "fmt":
		return !strings.Contains(strings.ToLower(callee.Name), "scan")
	}
	return slices.Contains(readOnlyPackages, callee.Package)
}

var readOnlyPackages = []string{
	"strings", "log", "log/slog", "github.com/go-logr/logr", "k8s.io/klog/v2", "go.uber.org/zap", "github.com/sirupsen/logrus",
	"k8s.io/utils/ptr", "k8s.io/utils/strings/slices", setsPackage,
}
