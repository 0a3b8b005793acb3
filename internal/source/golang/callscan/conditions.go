package callscan

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/pathcond"
)

// guard computes a condition that a library puts on the requests of a site, beyond the site's path condition.
type guard func(*pathcond.Program) model.Condition

// computeCondition returns the condition under which program sends a request of a site for a value whose provenance is trail.
func (one *site) computeCondition(program *pathcond.Program, trail *flow.Trail) model.Condition {
	condition := program.ComputeCondition(one.at, trail)
	if condition.IsNever() {
		return condition
	}
	if one.guard != nil {
		condition = condition.And(one.guard(program))
	}
	if len(one.calls) > 0 && !slices.ContainsFunc(one.calls, func(call flow.Expr) bool { return !program.HandlesRefusal(call) }) {
		condition = condition.And(model.DependsOn(model.RefusalSource))
	}
	return condition
}

// newElectionGuard returns the condition under which options of optionsType switch leader election on.
func (s *scanner) newElectionGuard(optionsType types.Type) guard {
	return func(program *pathcond.Program) model.Condition {
		condition := program.TestField(optionsType, "LeaderElection", model.Atom{Operator: model.IsTrue})
		// These methods fill the options from a file.
		if condition.IsNever() || program.IsMentioned("AndFrom", "AndFromOrDie") {
			return condition.Or(model.DependsOn(model.UnknownSource))
		}
		return condition
	}
}

// findMetricsGuard returns the condition under which a filter is used, if it is the FilterProvider of the metrics server.
// The address "0" disables that server.
func findMetricsGuard(filter flow.Expr) guard {
	var options flow.Expr
	switch parent := parentOf(filter); node := filter.Frame.Parent(filter.Node).(type) {
	case *ast.KeyValueExpr:
		options = parentOf(parent)
	case *ast.AssignStmt:
		if field, ok := node.Lhs[0].(*ast.SelectorExpr); ok && len(node.Lhs) == 1 {
			options = filter.With(field.X)
		}
	}
	if options.Node == nil || !flow.IsType(options.Type(), kubeapi.ControllerRuntime+"/pkg/metrics/server", "Options") {
		return nil
	}
	return func(program *pathcond.Program) model.Condition {
		return program.TestField(options.Type(), "BindAddress", model.Atom{Operator: model.Equals, Operand: "0", Negated: true})
	}
}
