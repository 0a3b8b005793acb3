package flow

import "go/ast"

// A budget is the number of steps that one outermost query may take. Every query gets the whole budget, whatever earlier ones cost.
const (
	// DefaultBudget applies outside [Analysis.WithBudget].
	DefaultBudget = 200_000
	// SmallBudget suits queries whose results only add precision, such as conditions and names.
	SmallBudget = 3_000
	// copySearchBudget bounds the search for an object's copies, which often reach most of a program.
	copySearchBudget = 10_000
	// dataSearchBudget bounds, within a query, the search for writes to one member of plain data.
	dataSearchBudget = 500
	// valuesPerStep is the number of values in a result that cost one step.
	valuesPerStep = 4
)

// WithBudget calls run, in which each outermost query may take the given number of steps. A query that exceeds them
// returns an Unknown, and is solved again when it is repeated with a larger budget.
// Inside a query it has no effect.
func (a *Analysis) WithBudget(steps int, run func()) {
	if a.depth == 0 {
		defer func(budget int) { a.budget = budget }(a.budget)
		a.budget = steps
	}
	run()
}

// WithOwnBudget calls run with the default budget, and does not charge the current query.
// The model uses it to fill its own caches, which must not hold a result that the current query's budget cut short.
func (a *Analysis) WithOwnBudget(run func()) {
	defer func(steps, budget int) { a.steps, a.budget = steps, budget }(a.steps, a.budget)
	a.steps, a.budget = 0, DefaultBudget
	run()
}

// searchWithin returns the values of a search inside the current query, and false if the search alone takes more than steps.
// The query then continues as if the search had not started, except that it is charged.
func (a *Analysis) searchWithin(steps int, search func() Set) (values Set, isComplete bool) {
	budget, limit := a.budget, a.steps+steps
	if limit >= budget {
		return search(), true
	}
	tentative, grew, pendingCount := a.tentative, a.grew, len(a.pending)
	a.budget = limit
	values = search()
	if a.budget = budget; a.steps <= limit {
		return values, true
	}
	// These results were cut short. They must neither become final nor be reused in this round.
	for _, entry := range a.pending[pendingCount:] {
		entry.round = 0
	}
	a.tentative, a.grew, a.pending, a.steps = tentative, grew, a.pending[:pendingCount], limit
	return nil, false
}

const overrunReason = "reached in more ways than are followed"

// IsOverrun reports whether the value is the Unknown of a query that exceeded its budget.
func (v Identity) IsOverrun() bool { return v.Class == Unknown && v.Text == overrunReason }

func (a *Analysis) newOverrun(q query) Value {
	at := q.subject.At
	if function := q.subject.function; function != nil && q.kind == queryUses {
		at = Expr{function.signature, function.Root}
		if function.Outer != nil {
			at = Expr{function.Node.(*ast.FuncLit), function.Outer.Root}
		}
	}
	overrun := Lost(at, overrunReason)[0]
	if q.kind == queryUses {
		overrun.Of = a.Intern(Identity{At: at})
	}
	return overrun
}
