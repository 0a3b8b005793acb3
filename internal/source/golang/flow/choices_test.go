package flow

import (
	"go/token"
	"maps"
	"math/rand/v2"
	"testing"
)

// exactPath holds the branch taken at each decision, with no bound.
type exactPath map[token.Pos]token.Pos

func (p exactPath) agrees(other exactPath) bool {
	for at, branch := range p {
		if taken, ok := other[at]; ok && taken != branch {
			return false
		}
	}
	return true
}

// randomTrail returns a trail with every path that it really has.
func randomTrail(random *rand.Rand, depth, decisions int) (*Trail, []exactPath) {
	if depth == 0 {
		at, branch := token.Pos(random.IntN(decisions)), token.Pos(random.IntN(3))
		return choose(decision{pos: at}, branch, 3), []exactPath{{at: branch}}
	}
	first, firstPaths := randomTrail(random, depth-1, decisions)
	second, secondPaths := randomTrail(random, random.IntN(depth), decisions)
	if random.IntN(2) == 0 {
		return either(first, second), append(firstPaths, secondPaths...)
	}
	var paths []exactPath
	for _, x := range firstPaths {
		for _, y := range secondPaths {
			if x.agrees(y) && len(paths) < 200 {
				both := maps.Clone(x)
				maps.Copy(both, y)
				paths = append(paths, both)
			}
		}
	}
	return first.Then(second), paths
}

// The bounds may let more values together, but never part two that can occur in one run.
func TestBoundsNeverSeparateValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	separated := 0
	for round := range 3000 {
		decisions := 1 + round%40
		a, aPaths := randomTrail(random, round%9, decisions)
		b, bPaths := randomTrail(random, round%4, decisions)
		if Compatible(a, b) {
			continue
		}
		separated++
		for _, x := range aPaths {
			for _, y := range bPaths {
				if x.agrees(y) {
					t.Fatalf("round %d: the paths %v and %v agree, but their trails were parted", round, x, y)
				}
			}
		}
	}
	if separated < 20 {
		t.Errorf("only %d pairs were parted", separated)
	}
}
