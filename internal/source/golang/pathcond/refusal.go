package pathcond

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

const apiErrorsPackage = "k8s.io/apimachinery/pkg/api/errors"

// refusal traces the statements after a call on the assumption that its error is Forbidden.
type refusal struct {
	*Program
	scope position
	err   *types.Var
	// isTested is set once the trace has passed a call of IsForbidden.
	isTested bool
}

type traceResult uint8

const (
	// proceeds means that control passes a statement with the error still pending.
	proceeds traceResult = iota
	recovers
	fails
)

// HandlesRefusal reports whether the function around call tests its error for Forbidden, and can then go on without failing.
func (p *Program) HandlesRefusal(at flow.Expr) bool {
	call := newExpression(at)
	assignment, ok := call.parent().(*ast.AssignStmt)
	if !ok || !call.body.Decl.MayMention("IsForbidden") {
		return false
	}
	trace := refusal{Program: p, scope: call.position, err: p.getVariable(call.at(assignment.Lhs[len(assignment.Lhs)-1]))}
	result := proceeds
	for outer, inner := range call.at(assignment).ancestors() {
		if result != proceeds || is[*ast.FuncLit](outer) || trace.err == nil {
			break
		}
		statements := listStatements(outer)
		index := slices.IndexFunc(statements, func(statement ast.Stmt) bool { return statement == inner })
		if index >= 0 && !is[*ast.CaseClause](inner) {
			result = trace.traceSequence(statements[index+1:])
		} else if inner == assignment {
			result = trace.traceStatement(outer)
		}
	}
	return trace.isTested && result != fails
}

func (r *refusal) traceSequence(statements []ast.Stmt) traceResult {
	for _, statement := range statements {
		if result := r.traceStatement(statement); result != proceeds {
			return result
		}
	}
	return proceeds
}

func (r *refusal) traceStatement(statement ast.Node) traceResult {
	at := r.scope.at(statement).position
	switch node := statement.(type) {
	case *ast.BlockStmt:
		return r.traceSequence(node.List)
	case *ast.BranchStmt:
		return recovers
	case *ast.AssignStmt:
		if slices.ContainsFunc(node.Lhs, r.isPendingError) && !containsNode(node.Rhs[0], r.isPendingNode) {
			return recovers
		}
	case *ast.ExprStmt:
		if r.isFailingExit(at) {
			return fails
		}
	case *ast.ReturnStmt:
		if r.isFailure(at) || len(node.Results) > 0 && r.isPendingError(node.Results[len(node.Results)-1]) {
			return fails
		}
		// A function may return the test itself, for its caller to act on.
		r.isTested = r.isTested || containsNode(node, r.isForbiddenTest)
		return recovers
	case *ast.IfStmt:
		return r.traceIf(node)
	case *ast.SwitchStmt:
		return r.traceSwitch(node)
	}
	return proceeds
}

func (r *refusal) traceIf(branch *ast.IfStmt) traceResult {
	if branch.Init != nil && !encloses(branch.Init, r.scope.node.Pos()) && r.traceStatement(branch.Init) != proceeds {
		return recovers
	}
	mayHold, mayFail := r.evaluateTest(branch.Cond)
	switch {
	case mayHold && mayFail:
		// The error is handled if either branch can go on.
		first, second := r.traceStatement(branch.Body), r.traceStatement(branch.Else)
		if r.isTested && first == recovers && containsNode(branch.Cond, r.isForbiddenTest) {
			return recovers
		}
		return min(first, second)
	case mayHold:
		return r.traceStatement(branch.Body)
	}
	return r.traceStatement(branch.Else)
}

func (r *refusal) traceSwitch(statement *ast.SwitchStmt) traceResult {
	var selected *ast.CaseClause
	for _, clause := range statement.Body.List {
		clause := clause.(*ast.CaseClause)
		if clause.List == nil {
			selected = clause
		}
		for _, test := range clause.List {
			if _, mayFail := r.evaluateTest(test); !mayFail && statement.Tag == nil {
				return r.traceSequence(clause.Body)
			}
		}
	}
	if selected == nil || statement.Tag != nil {
		return proceeds
	}
	return r.traceSequence(selected.Body)
}

// evaluateTest reports whether test can be true and whether it can be false.
func (r *refusal) evaluateTest(test ast.Expr) (mayHold, mayFail bool) {
	switch node := r.resolve(r.scope.at(test)).node.(type) {
	case *ast.UnaryExpr:
		mayFail, mayHold = r.evaluateTest(node.X)
		return mayHold, mayFail
	case *ast.BinaryExpr:
		if r.isPendingError(node.X) && r.scope.at(node.Y).getTypeAndValue().IsNil() {
			return node.Op == token.NEQ, node.Op == token.EQL
		}
		leftHolds, leftFails := r.evaluateTest(node.X)
		rightHolds, rightFails := r.evaluateTest(node.Y)
		switch node.Op {
		case token.LAND:
			return leftHolds && rightHolds, leftFails || rightFails
		case token.LOR:
			return leftHolds || rightHolds, leftFails && rightFails
		default:
		}
	case *ast.CallExpr:
		isOwn := encloses(r.scope.body.Syntax, node.Pos())
		if isOwn && len(node.Args) == 1 && r.isPendingError(node.Args[0]) && r.getCallee(r.scope.at(node)).Platform {
			isForbidden := r.isForbiddenTest(node)
			r.isTested = r.isTested || isForbidden
			return isForbidden, !isForbidden
		}
	}
	return true, true
}

func (r *refusal) isForbiddenTest(node ast.Node) bool {
	call, ok := node.(*ast.CallExpr)
	return ok && len(call.Args) == 1 && r.isPendingError(call.Args[0]) && r.getCallee(r.scope.at(call)).Is(apiErrorsPackage, "IsForbidden")
}

func (r *refusal) isPendingError(operand ast.Expr) bool { return r.isPendingNode(operand) }

func (r *refusal) isPendingNode(node ast.Node) bool { return r.getVariable(r.scope.at(node)) == r.err }
