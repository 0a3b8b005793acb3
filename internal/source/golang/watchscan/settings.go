package watchscan

import (
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// Installs returns the invocations of each install's containers. It is called only if a watch depends on a setting.
type Installs func() [][]model.Invocation

// mustEqual reports whether test has the given value in the program as it is installed.
func (p *program) mustEqual(test flow.Expr, value bool) bool {
	return p.isRuledOut(p.conditions.ForProgram(p.Program).TestTruth(test, !value))
}

// isRuledOut reports whether condition is false in some install, if it is false by default too, and else in every install.
// It must be false in all containers of an install, since any of them may be the program's.
func (s *scanner) isRuledOut(condition model.Condition) bool {
	if condition.IsNever() || condition.IsAlways() {
		return condition.IsNever()
	}
	mayHold := func(invocation model.Invocation) bool { return condition.Evaluate(invocation) > model.Disabled }
	installCount, ruledOutCount := 0, 0
	for _, containers := range s.installs() {
		if len(containers) > 0 {
			installCount++
			if !slices.ContainsFunc(containers, mayHold) {
				ruledOutCount++
			}
		}
	}
	if mayHold(model.Invocation{}) {
		return installCount > 0 && ruledOutCount == installCount
	}
	return installCount == 0 || ruledOutCount > 0
}
