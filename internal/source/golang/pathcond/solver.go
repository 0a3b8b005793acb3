package pathcond

import (
	"go/types"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

type queryKind uint8

const (
	valueQuery queryKind = iota
	sharedQuery
	parameterQuery
	mutationQuery
	completionQuery
	entryQuery
	instanceQuery
	useQuery
)

// query identifies one unknown of the system of equations.
type query struct {
	kind queryKind
	position
	resultIndex int
	object      types.Object
	predicate
}

type result struct {
	condition model.Condition
	final     bool
	// round is the iteration in which condition was last computed.
	round int
}

// solver finds the least fixed point of monotone equations, on demand.
type solver struct {
	results      map[query]*result
	depth, round int
	// tentative is set when the current computation has read a result that may still grow, and grew when one did grow.
	tentative, grew bool
	pending         []*result
}

// maxRounds bounds the iterations of one outermost query.
const maxRounds = 12

// solve returns the memoized result of compute. A query that depends on itself reads its previous approximation,
// which starts as false, and the outermost query iterates until no approximation grows.
func (s *solver) solve(key query, compute func() model.Condition) model.Condition {
	known := s.results[key]
	if known == nil {
		known = &result{condition: model.Never()}
		s.results[key] = known
	}
	switch {
	case known.final:
	case s.depth == 0:
		s.iterate(known, compute)
	case known.round == s.round:
		s.tentative = true
	default:
		s.update(known, compute)
	}
	return known.condition
}

func (s *solver) iterate(outermost *result, compute func() model.Condition) {
	s.grew = true
	for count := 0; s.grew && !outermost.final && count < maxRounds; count++ {
		s.round++
		s.grew, s.tentative, s.pending = false, false, s.pending[:0]
		s.update(outermost, compute)
	}
	if !s.grew {
		for _, stable := range s.pending {
			stable.final = true
		}
	} else if !outermost.final {
		outermost.condition, outermost.final = outermost.condition.Or(unknown()), true
	}
}

func (s *solver) update(known *result, compute func() model.Condition) {
	callerTentative := s.tentative
	s.tentative, known.round = false, s.round
	s.depth++
	condition := compute()
	s.depth--
	if !condition.Implies(known.condition) {
		grown := known.condition.Or(condition)
		s.grew = s.grew || !grown.Equal(known.condition)
		known.condition = grown
	}
	known.final = !s.tentative || known.condition.IsAlways()
	if !known.final {
		s.pending = append(s.pending, known)
	}
	s.tentative = callerTentative || !known.final
}
