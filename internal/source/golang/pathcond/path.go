package pathcond

import (
	"go/ast"
	"go/constant"
	"go/token"
	"path"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// computeReach returns the condition under which the program executes target.
func (p *Program) computeReach(target position) model.Condition {
	function := target.at(target.findFunction())
	if !is[*ast.FuncLit](function.node) {
		function.context = nil
	}
	entry := p.computeEntry(function)
	if entry.IsNever() {
		return entry
	}
	return entry.And(p.computePath(target, function.node))
}

// computePath returns the condition under which control gets from the start of the enclosing node root to target.
func (p *Program) computePath(target position, root ast.Node) model.Condition {
	condition := model.Always()
	for outer, inner := range target.ancestors() {
		if inner == root || condition.IsNever() {
			break
		}
		condition = condition.And(p.computeBranch(target.at(outer).position, inner))
		if statements := listStatements(outer); !p.indexBody(target.body).hasGoto && !is[*ast.CaseClause](inner) {
			count := slices.IndexFunc(statements, func(statement ast.Stmt) bool { return statement == inner })
			condition = condition.And(p.computeSequence(target, statements[:max(count, 0)]))
		}
	}
	return condition
}

func listStatements(node ast.Node) []ast.Stmt {
	switch node := node.(type) {
	case *ast.BlockStmt:
		return node.List
	case *ast.CaseClause:
		return node.Body
	case *ast.CommClause:
		return node.Body
	}
	return nil
}

// computeBranch returns the condition under which outer passes control to its child inner.
func (p *Program) computeBranch(outer position, inner ast.Node) model.Condition {
	switch node := outer.node.(type) {
	case *ast.IfStmt:
		if inner == node.Body || inner == node.Else {
			return p.testTruth(outer.at(node.Cond), inner == node.Body)
		}
	case *ast.BinaryExpr:
		if inner == node.Y && (node.Op == token.LAND || node.Op == token.LOR) {
			return p.testTruth(outer.at(node.X), node.Op == token.LAND)
		}
	case *ast.ForStmt:
		if inner == node.Body && node.Cond != nil && node.Post == nil {
			return p.testTruth(outer.at(node.Cond), true)
		}
	case *ast.RangeStmt:
		if list := outer.at(node.X); inner == node.Body && isStringList(list.getType()) {
			return p.test(list, isEmpty.negate())
		}
	case *ast.CaseClause:
		if is[ast.Stmt](inner) {
			return p.computeClause(outer)
		}
	}
	return model.Always()
}

// computeClause returns the condition under which a switch executes clause.
func (p *Program) computeClause(clause position) model.Condition {
	statement, ok := clause.body.Parent(clause.parent()).(*ast.SwitchStmt)
	if !ok {
		return runtimeData()
	}
	own := clause.node.(*ast.CaseClause)
	selected, fallenInto := model.Always(), model.Never()
	if own.List != nil {
		selected = anyOf(own.List, func(value ast.Expr) model.Condition { return p.testCase(clause, statement, value, true) })
	}
	for index, other := range statement.Body.List {
		other := other.(*ast.CaseClause)
		// Constant cases exclude each other already.
		if own.List == nil || statement.Tag == nil && other.Pos() < own.Pos() {
			for _, value := range other.List {
				selected = selected.And(p.testCase(clause, statement, value, false))
			}
		}
		if other == own && index > 0 && containsJump(statement.Body.List[index-1], token.FALLTHROUGH) {
			fallenInto = p.computeClause(clause.at(statement.Body.List[index-1]).position)
		}
	}
	return selected.Or(fallenInto)
}

func (p *Program) testCase(scope position, statement *ast.SwitchStmt, value ast.Expr, matches bool) model.Condition {
	if statement.Tag == nil {
		return p.testTruth(scope.at(value), matches)
	}
	return p.testEquality(scope.at(statement.Tag), scope.at(value), matches)
}

func containsJump(root ast.Node, kinds ...token.Token) bool {
	return containsNode(root, func(node ast.Node) bool {
		jump, ok := node.(*ast.BranchStmt)
		return ok && slices.Contains(kinds, jump.Tok)
	})
}

// computeSequence returns the condition under which control passes all statements.
func (p *Program) computeSequence(scope position, statements []ast.Stmt) model.Condition {
	condition := model.Always()
	for _, statement := range slices.Backward(statements) {
		if condition = condition.And(p.computeCompletion(scope.at(statement).position)); condition.IsNever() {
			break
		}
	}
	return condition
}

// computeCompletion returns the condition under which control passes statement. An exit by failure counts as passing:
// a test that leads to one is a precondition of the program, and does not make the code after it conditional.
func (p *Program) computeCompletion(statement position) model.Condition {
	switch node := statement.node.(type) {
	case *ast.ReturnStmt:
		return fromBool(p.isFailure(statement))
	case *ast.BranchStmt:
		return model.Never()
	case *ast.ExprStmt:
		return fromBool(!p.isSuccessfulExit(statement.at(node.X)))
	case *ast.BlockStmt:
		return p.computeSequence(statement, node.List)
	case *ast.IfStmt, *ast.SwitchStmt:
		return p.solve(query{kind: completionQuery, position: statement}, func() model.Condition {
			if branch, ok := node.(*ast.IfStmt); ok {
				return p.computeIfCompletion(statement, branch)
			}
			return p.computeSwitchCompletion(statement, node.(*ast.SwitchStmt))
		})
	}
	return model.Always()
}

func (p *Program) computeIfCompletion(scope position, branch *ast.IfStmt) model.Condition {
	ifTrue, ifFalse := p.computeSequence(scope, branch.Body.List), model.Always()
	if branch.Else != nil {
		ifFalse = p.computeCompletion(scope.at(branch.Else).position)
	}
	test := scope.at(branch.Cond)
	switch {
	case ifTrue.Equal(ifFalse):
		return ifTrue
	case ifTrue.IsAlways():
		return p.testTruth(test, true).Or(ifFalse)
	case ifFalse.IsAlways():
		return p.testTruth(test, false).Or(ifTrue)
	}
	return p.testTruth(test, true).And(ifTrue).Or(p.testTruth(test, false).And(ifFalse))
}

func (p *Program) computeSwitchCompletion(scope position, statement *ast.SwitchStmt) model.Condition {
	if containsJump(statement, token.BREAK, token.FALLTHROUGH) {
		return model.Always()
	}
	// Control passes unless it enters a clause that does not complete.
	condition := model.Always()
	for _, clause := range statement.Body.List {
		if completion := p.computeSequence(scope, listStatements(clause)); !completion.IsAlways() {
			condition = condition.And(completion.Or(p.computeClauseSkipped(scope.at(clause).position, statement)))
		}
	}
	return condition
}

// computeClauseSkipped returns the condition under which statement, which has no fallthrough, does not execute clause.
func (p *Program) computeClauseSkipped(clause position, statement *ast.SwitchStmt) model.Condition {
	own := clause.node.(*ast.CaseClause)
	skipped := fromBool(own.List != nil)
	for _, value := range own.List {
		skipped = skipped.And(p.testCase(clause, statement, value, false))
	}
	for _, other := range statement.Body.List {
		if own.List == nil || other.Pos() < own.Pos() {
			matches := func(value ast.Expr) model.Condition { return p.testCase(clause, statement, value, true) }
			skipped = skipped.Or(anyOf(other.(*ast.CaseClause).List, matches))
		}
	}
	return skipped
}

// computeBypass returns the condition under which control reaches use without executing the earlier statement around target.
func (p *Program) computeBypass(target position, use ast.Node) model.Condition {
	if p.indexBody(target.body).hasGoto {
		return model.Always()
	}
	bypass := model.Never()
	for outer, inner := range target.ancestors() {
		if encloses(outer, use.Pos()) {
			// The initializer of a statement dominates its other parts, but one branch does not dominate another.
			if _, isBranch := outer.(*ast.IfStmt); isBranch && is[*ast.BlockStmt](inner) || is[*ast.CaseClause](inner) ||
				is[*ast.CommClause](inner) || is[*ast.ForStmt](outer) {
				return model.Always()
			}
			break
		}
		if bypass = bypass.Or(p.computeBranchSkipped(target.at(outer).position, inner)); bypass.IsAlways() {
			break
		}
	}
	return bypass
}

// computeBranchSkipped returns the condition under which outer completes without executing its child inner.
func (p *Program) computeBranchSkipped(outer position, inner ast.Node) model.Condition {
	if is[ast.Stmt](outer.node) && containsNode(outer.node, is[*ast.BranchStmt]) {
		return model.Always()
	}
	switch node := outer.node.(type) {
	case *ast.IfStmt:
		if inner == node.Body || inner == node.Else {
			return p.testTruth(outer.at(node.Cond), inner == node.Else)
		}
	case *ast.CaseClause:
		if statement, ok := outer.body.Parent(outer.parent()).(*ast.SwitchStmt); ok {
			return p.computeClauseSkipped(outer, statement)
		}
		return model.Always()
	case *ast.ForStmt, *ast.RangeStmt, *ast.CommClause, *ast.FuncLit, *ast.GoStmt, *ast.DeferStmt, *ast.BinaryExpr:
		return model.Always()
	}
	return model.Never()
}

// isFailure reports whether a return statement passes up an error that is not nil.
func (p *Program) isFailure(statement position) bool {
	results := statement.node.(*ast.ReturnStmt).Results
	signature, _ := splitFunction(statement.findFunction())
	declared := signature.Results
	if declared.NumFields() == 0 || !isError(statement.at(declared.List[len(declared.List)-1].Type).getType()) {
		return p.followsExit(statement)
	}
	if len(results) > 0 {
		last := statement.at(results[len(results)-1])
		callee, variable := p.getCallee(last), p.getVariable(last)
		switch {
		case last.getTypeAndValue().IsNil():
			return p.followsExit(statement)
		case callee.Is("fmt", "Errorf"), !callee.Method && path.Base(callee.Package) == "errors", variable != nil && isShared(variable):
			return true
		}
	}
	return p.api.HandlesError(p.api.ExprAt(statement.body, signature).Frame, statement.node)
}

// followsExit reports whether the statement before a return ends the program with a failure.
func (p *Program) followsExit(statement position) bool {
	siblings := listStatements(statement.parent())
	index := slices.Index(siblings, statement.node.(ast.Stmt))
	return index > 0 && p.isFailingExit(statement.at(siblings[index-1]).position)
}

// isFailingExit reports whether statement is a call that panics or ends the program with a failure.
func (p *Program) isFailingExit(statement position) bool {
	call, ok := statement.node.(*ast.ExprStmt)
	return ok && !p.isSuccessfulExit(statement.at(call.X)) && p.api.NeverReturns(p.toFlow(statement.at(call.X)))
}

func (p *Program) isSuccessfulExit(call expression) bool {
	node, ok := call.node.(*ast.CallExpr)
	if !ok || len(node.Args) != 1 {
		return false
	}
	status := call.at(node.Args[0]).getTypeAndValue().Value
	return status != nil && status.Kind() == constant.Int && constant.Sign(status) == 0 && p.getCallee(call).Is("os", "Exit")
}
