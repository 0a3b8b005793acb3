package flow

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// Analysis holds the memoised results of queries. It is not safe for concurrent use.
type Analysis struct {
	Universe *goload.Universe
	model    Model

	memo map[query]*memoEntry
	// depth counts the queries in progress, and round the iterations towards a fixed point.
	depth, round, firstRound int
	// tentative is set when a result depends on one that may still grow, and grew when one did.
	tentative, grew bool
	pending         []*memoEntry
	// steps is the cost of the outermost query so far, and budget its limit.
	steps, budget int

	identities map[Identity]*Identity
	functions  map[ast.Node]*Function
	frames     map[Frame]*Frame
	bodies     map[*goload.Body]*bodyWrites
	sharedUses map[sharedUsesKey][]Expr
	usesOf     map[types.Object][]Expr
	stores     map[*types.Var][]sharedWrite
	literals   map[*goload.Decl]map[*types.Var][]Expr
	// throughPointers holds the assignments to *p, of the project's code under true and of all under false.
	throughPointers map[bool][]sharedWrite
	ownWrites       map[*types.Var][]*write
	running         map[reachQuestion]bool
	twinTakers      map[*types.Var]bool
	overwriters     map[*ast.Ident]bool
}

// New returns an analysis of the universe.
func New(universe *goload.Universe, model Model) *Analysis {
	return &Analysis{
		Universe: universe, model: model, round: 1, budget: DefaultBudget,
		memo: map[query]*memoEntry{}, identities: map[Identity]*Identity{},
		functions: map[ast.Node]*Function{}, frames: map[Frame]*Frame{}, bodies: map[*goload.Body]*bodyWrites{},
		sharedUses: map[sharedUsesKey][]Expr{},
		usesOf:     map[types.Object][]Expr{}, stores: map[*types.Var][]sharedWrite{}, throughPointers: map[bool][]sharedWrite{},
		literals:   map[*goload.Decl]map[*types.Var][]Expr{},
		twinTakers: map[*types.Var]bool{}, overwriters: map[*ast.Ident]bool{}, ownWrites: map[*types.Var][]*write{}, running: map[reachQuestion]bool{},
	}
}

type queryKind uint8

const (
	queryTrace queryKind = iota
	queryProjection
	queryField
	queryParameter
	queryEffect
	queryModel
	queryOrigins
	queryTypeArgument
	queryShared
	queryUnfold
	queryLocations
	queryUses
	queryMethod
	queryHeld
	queryUnshifted
)

type query struct {
	kind    queryKind
	subject Identity
	member  Member
	quarry  quarry
	at      Expr
}

// memoEntry is the state of one query.
type memoEntry struct {
	values        Set
	final, active bool
	round         int
	// minSteps estimates the query's cost from below: it is the sum of the steps spent on it in outermost queries that exceeded
	// their budget during it. roundSteps counts its steps in the rounds of the current outermost query.
	minSteps, roundSteps int
	// exceededBudget is the largest reduced budget that the query has exceeded as the outermost one.
	exceededBudget int
}

// solve returns the memoised result of a query. A recursive query gets the values that are known so far,
// and the outermost query is repeated until a fixed point is reached.
func (a *Analysis) solve(q query, compute func() Set) Set {
	entry := a.memo[q]
	if entry == nil {
		entry = &memoEntry{}
		a.memo[q] = entry
	}
	switch {
	case entry.final:
	case a.depth == 0:
		return a.solveOutermost(q, entry, compute)
	case entry.active || entry.round == a.round || a.steps > a.budget:
		a.tentative = true
	case a.steps+entry.minSteps > a.budget:
		// Another attempt would exceed the budget too, so it is only charged.
		a.steps, a.tentative = a.steps+entry.minSteps, true
	default:
		a.attempt(entry, compute)
	}
	a.steps += len(entry.values) / valuesPerStep
	return entry.values
}

func (a *Analysis) solveOutermost(q query, entry *memoEntry, compute func() Set) Set {
	if q.quarry == anObjectOrCopy {
		defer func(budget int) { a.budget = budget }(a.budget)
		a.budget = min(a.budget, copySearchBudget)
	}
	if entry.exceededBudget < a.budget && a.findFixedPoint(entry, compute) {
		return entry.values
	}
	partial := append(slices.Clip(entry.values), a.newOverrun(q))
	if a.budget < DefaultBudget && q.kind != queryUses {
		// The query only adds precision, which its partial result cannot give.
		partial = partial[len(partial)-1:]
	}
	entry.exceededBudget = max(entry.exceededBudget, a.budget)
	if a.budget >= DefaultBudget {
		// No later query has a larger budget, so each may build on the partial result.
		entry.values, entry.final = partial, true
	}
	return partial
}

// findFixedPoint repeats a query until no result grows, and reports whether that happened within the budget.
func (a *Analysis) findFixedPoint(outermost *memoEntry, compute func() Set) bool {
	a.firstRound, a.steps = a.round, 0
	for a.grew = true; a.grew && !outermost.final && a.steps <= a.budget; a.round++ {
		a.grew, a.pending = false, a.pending[:0]
		a.attempt(outermost, compute)
	}
	isComplete := outermost.final || a.steps <= a.budget
	for _, entry := range a.pending {
		entry.final = !a.grew && isComplete
	}
	a.tentative = false
	return isComplete
}

func (a *Analysis) attempt(entry *memoEntry, compute func() Set) {
	outer, start := a.tentative, a.steps
	if entry.round < a.firstRound {
		entry.roundSteps = 0
	}
	a.tentative, entry.active, entry.round = false, true, a.round
	a.depth++
	values := compute()
	a.depth--
	a.steps++
	if entry.roundSteps += min(a.steps, a.budget+1) - start; a.steps > a.budget {
		entry.minSteps += entry.roundSteps
	}
	entry.active, entry.final = false, !a.tentative
	if a.tentative {
		before := len(entry.values)
		values = append(values[:len(values):len(values)], entry.values...).Merged()
		a.grew = a.grew || len(values) > before
		a.pending = append(a.pending, entry)
	} else {
		values = values.Merged()
	}
	entry.values = values
	a.tentative = a.tentative || outer
}

// Derive memoises the model's own query about a value, which may be recursive.
func (a *Analysis) Derive(v Identity, compute func() Set) Set {
	return a.solve(query{kind: queryModel, subject: v}, compute)
}

// Intern returns the one pointer to a value, for [Identity.Of].
func (a *Analysis) Intern(identity Identity) *Identity {
	if known := a.identities[identity]; known != nil {
		return known
	}
	a.identities[identity] = &identity
	return &identity
}
