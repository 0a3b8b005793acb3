package proggen

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Tally counts programs.
type Tally struct {
	Programs, Missed int
	// Sites are the programs whose references need a permission. Each has one site where its owners meet a dependent.
	Sites, UnresolvedSites int
	// The others count the programs that have at least one such result.
	UnresolvedCalls, SurplusOwners, SurplusDeletes, SurplusRequests int
}

// Count tallies verdicts.
func Count(verdicts []Verdict) (t Tally) {
	count := func(counter *int, condition bool) {
		if condition {
			*counter++
		}
	}
	for _, v := range verdicts {
		isSite := len(v.Truth.Owners)+len(v.Truth.Deleted) > 0
		t.Programs++
		count(&t.Missed, len(v.Missed) > 0)
		count(&t.Sites, isSite)
		count(&t.UnresolvedSites, isSite && v.UnresolvedSite)
		count(&t.UnresolvedCalls, v.UnresolvedCall)
		count(&t.SurplusOwners, len(v.ListSurplusOwners()) > 0)
		count(&t.SurplusDeletes, len(without(v.Deleted, v.Truth.Deleted)) > 0)
		count(&t.SurplusRequests, len(v.SurplusRequests) > 0)
	}
	return t
}

// CheckLimits fails for a scan that avoids silent misses by reporting too much as unresolved, or by listing too much.
func (t Tally) CheckLimits() (err error) {
	for _, limit := range []struct {
		subject                  string
		count, total, maxPercent int
	}{
		{"sites are unresolved", t.UnresolvedSites, t.Sites, 10},
		{"programs have an unresolved call", t.UnresolvedCalls, t.Programs, 10},
		{"programs have a surplus owner", t.SurplusOwners, t.Programs, 15},
		{"programs have a surplus delete", t.SurplusDeletes, t.Programs, 15},
		{"programs have a surplus request", t.SurplusRequests, t.Programs, 30},
	} {
		if 100*limit.count > limit.maxPercent*limit.total {
			err = errors.Join(err, fmt.Errorf("%d of %d %s; the limit is %d%%", limit.count, limit.total, limit.subject, limit.maxPercent))
		}
	}
	return err
}

func (t Tally) String() string {
	return fmt.Sprintf("%d programs, %d with a silent miss; %d of %d sites resolved; "+
		"%d programs with an unresolved call, %d with a surplus owner, %d with a surplus delete, %d with a surplus request",
		t.Programs, t.Missed, t.Sites-t.UnresolvedSites, t.Sites, t.UnresolvedCalls, t.SurplusOwners, t.SurplusDeletes, t.SurplusRequests)
}

func (t Tally) countUnresolved() int { return t.UnresolvedSites + t.UnresolvedCalls }

func (t Tally) countSurplus() int { return t.SurplusOwners + t.SurplusRequests }

// ByPiece returns a table of the pieces that are in a program with a miss, an unresolved result or a surplus one.
// Those whose programs fail most often come first: a piece that is at fault fails in nearly all of its own.
func ByPiece(verdicts []Verdict) string {
	having := map[string][]Verdict{}
	for _, v := range verdicts {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(v.Program.Pieces))) {
			having[id] = append(having[id], v)
		}
	}
	tallies := map[string]Tally{}
	for id, its := range having {
		if t := Count(its); t.Missed+t.countUnresolved()+t.countSurplus() > 0 {
			tallies[id] = t
		}
	}
	// One more program in the divisor keeps a piece that was used once from the top.
	failing := func(id string) float64 {
		return float64(2*tallies[id].Missed+tallies[id].countUnresolved()) / float64(tallies[id].Programs+1)
	}
	var table strings.Builder
	fmt.Fprintf(&table, "%-52s %8s %6s %10s %8s\n", "piece", "programs", "missed", "unresolved", "surplus")
	for _, id := range slices.SortedFunc(maps.Keys(tallies), func(a, b string) int {
		return cmp.Or(cmp.Compare(failing(b), failing(a)), cmp.Compare(a, b))
	}) {
		t := tallies[id]
		fmt.Fprintf(&table, "%-52s %8d %6d %10d %8d\n", id, t.Programs, t.Missed, t.countUnresolved(), t.countSurplus())
	}
	return table.String()
}
