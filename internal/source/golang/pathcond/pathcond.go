// Package pathcond computes the path condition of a position: the settings under which a program can reach it.
//
// Every result over-approximates. A test of run-time data counts as true, and a setting that cannot be read as the unknown
// atom. The condition of a position is that of the branches around it in its function, and that of the function's entry.
// Local variables are flow-sensitive, fields and package variables are flow-insensitive within one program, and a called
// function is evaluated with its arguments. The equations are solved on demand, to their least fixed point.
package pathcond

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// Analysis holds the conditions of all programs of a project. It is not safe for concurrent use.
type Analysis struct {
	api      *kubeapi.Analysis
	programs map[model.Program]*Program
	bodies   map[*goload.Body]*bodyIndex
	bindings map[binding]*binding
}

// New returns an analysis that has computed nothing yet.
func New(api *kubeapi.Analysis) *Analysis {
	return &Analysis{
		api: api, programs: map[model.Program]*Program{}, bodies: map[*goload.Body]*bodyIndex{}, bindings: map[binding]*binding{},
	}
}

// Program computes the conditions of one program.
type Program struct {
	*Analysis
	solver
	// main is nil for a library.
	main *goload.Package

	steps       map[ast.Node]model.Condition
	reduceTrail func(*flow.Trail) model.Condition
	occurrences map[*types.Var][]expression
	references  map[*goload.Decl][]expression
	writes      map[*types.Var][]write
	decodings   map[types.Object]decoding
	// isResolvingEntry is set during [Program.resolveEntry].
	isResolvingEntry bool

	// The following are nil until they are first needed.
	overrides   *overrides
	commands    map[ast.Node]*command
	gates       map[string]string
	decodeCalls []expression
	gateSetters []expression
}

// ForProgram returns the analysis of one program.
func (a *Analysis) ForProgram(program model.Program) *Program {
	if known := a.programs[program]; known != nil {
		return known
	}
	p := &Program{
		Analysis: a, results: map[query]*result{}, occurrences: map[*types.Var][]expression{},
		steps:      map[ast.Node]model.Condition{},
		references: map[*goload.Decl][]expression{}, writes: map[*types.Var][]write{}, decodings: map[types.Object]decoding{},
	}
	mains := a.api.Universe.Programs
	if index := slices.IndexFunc(mains, func(main *goload.Package) bool { return main.Dir == program.Dir }); index >= 0 {
		p.main = mains[index]
	}
	a.programs[program] = p
	return p
}

// ComputeCondition returns the condition under which the program evaluates site with a value whose provenance is trail.
func (p *Program) ComputeCondition(site flow.Expr, trail *flow.Trail) model.Condition {
	condition := p.computeReach(newExpression(site).position)
	if condition.IsNever() {
		return condition
	}
	if p.reduceTrail == nil {
		p.reduceTrail = flow.NewReducer(model.Always(), p.computeStep, model.Condition.And, model.Condition.Or)
	}
	return condition.And(p.reduceTrail(trail))
}

func (p *Program) computeStep(step flow.Step) model.Condition {
	if step.Frame == nil || step.Node == nil || !step.Frame.Decl().Package().IsSearched() {
		return model.Always()
	}
	condition, known := p.steps[step.Node]
	if !known {
		condition = p.computeReach(position{node: step.Node, body: step.Frame.Function.Body})
		p.steps[step.Node] = condition
	}
	return condition
}

// TestTruth returns the condition under which the boolean expression test can equal value.
func (p *Program) TestTruth(test flow.Expr, value bool) model.Condition {
	return p.testTruth(newExpression(test).at(test.Node), value)
}

// TestField returns the condition under which the field with a name can satisfy test in some object of the struct type holder.
// Only the operator, operand and negation of test count.
func (p *Program) TestField(holder types.Type, name string, test model.Atom) model.Condition {
	object, indices, _ := types.LookupFieldOrMethod(holder, true, nil, name)
	if _, isField := object.(*types.Var); !isField {
		return unknown()
	}
	field := selectField(holder, indices)
	return p.testShared(field, predicate{operator: test.Operator, operand: test.Operand, negated: test.Negated})
}

// SplitEvidence returns a copy of evidence for each distinct condition that compute returns for its programs, with those programs.
// It omits the programs in which the condition never holds.
func (a *Analysis) SplitEvidence(evidence model.Evidence, compute func(*Program) model.Condition) []model.Evidence {
	var groups []model.Evidence
	for _, program := range evidence.Programs {
		condition := compute(a.ForProgram(program))
		if index := slices.IndexFunc(groups, func(group model.Evidence) bool { return group.When.Equal(condition) }); index >= 0 {
			groups[index].Programs = append(groups[index].Programs, program)
		} else if !condition.IsNever() {
			group := evidence
			group.Programs, group.When = []model.Program{program}, condition
			groups = append(groups, group)
		}
	}
	return groups
}

func unknown() model.Condition { return model.DependsOn(model.UnknownSource) }

// runtimeData returns the condition of a test whose result depends on data that no setting fixes.
func runtimeData() model.Condition { return model.Always() }

func fromBool(value bool) model.Condition {
	if value {
		return model.Always()
	}
	return model.Never()
}

// anyOf returns the disjunction of compute over items. It stops at the first result that always holds.
func anyOf[T any](items []T, compute func(T) model.Condition) model.Condition {
	result := model.Never()
	for _, item := range items {
		if result = result.Or(compute(item)); result.IsAlways() {
			break
		}
	}
	return result
}
