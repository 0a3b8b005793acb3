package markeredit

import (
	"fmt"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/edit/delta"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
)

// verifyMarkers proves that after, the project with an edited Go file, adds exactly need to target. Another role that is
// generated from that file may gain only what it has an addition for, unless it has the same markers as target.
func (p *planner) verifyMarkers(after *controllergen.Project, target controllergen.Role, need model.Need) error {
	before := map[roleID][]controllergen.Marker{}
	for _, role := range p.generator.Roles() {
		before[idOf(role)] = role.Markers
	}
	expected, foundTarget := delta.ForNeeds(need), false
	for _, role := range after.Roles() {
		id, old := idOf(role), role
		old.Markers = before[id]
		delete(before, id)
		oldRules, newRules := controllergen.Grants(old.Markers), controllergen.Grants(role.Markers)
		actual := delta.Compute(oldRules, newRules)
		var err error
		switch {
		case id == idOf(target):
			foundTarget, err = true, expected.Verify(oldRules, newRules)
		case actual.IsEmpty():
			continue
		case haveSamePositions(old.Markers, target.Markers):
			err = expected.VerifyContains(actual)
		default:
			err = p.deltas[id].VerifyContains(actual)
		}
		if err == nil {
			err = verifyGenerated(after, old, role)
		}
		if err != nil {
			return fmt.Errorf("in the role %s, %w", role.Name, err)
		}
	}
	if !foundTarget || len(before) > 0 {
		return fmt.Errorf("controller-gen would not read it for the role %s", target.Name)
	}
	return nil
}

func haveSamePositions(a, b []controllergen.Marker) bool {
	return slices.EqualFunc(a, b, func(a, b controllergen.Marker) bool { return a.Position == b.Position })
}

// verifyGenerated checks that controller-gen writes all that the markers of after grant, if it did for those of before.
func verifyGenerated(generator *controllergen.Project, before, after controllergen.Role) error {
	generated, err := generator.Generate(after)
	if err != nil {
		return err
	}
	loss := delta.Delta{}.Verify(controllergen.Grants(after.Markers), generated)
	if loss == nil {
		return nil
	}
	if generated, err = generator.Generate(before); err != nil || !rbacrule.Equivalent(generated, controllergen.Grants(before.Markers)) {
		return err
	}
	return fmt.Errorf("%w by controller-gen", loss)
}
