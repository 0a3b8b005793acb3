// Package excess finds what the roles grant beyond what the source needs. It advises, and never removes.
package excess

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// Source is what is known of the code, besides its needs.
type Source struct {
	Open []model.OpenRequest
	Kept []model.Grant
	// Unread says what was not read, if anything. It may explain any grant.
	Unread string
}

// risk orders the findings, the most serious first.
type risk int

const (
	privilegedResource risk = iota + 1
	unusedResource
	writeVerbs
	readVerbs
	replaceableWildcard
)

// Grant is some verbs on one resource that one role grants and no need explains.
type Grant struct {
	Role     model.Role
	Position model.Position
	Resource schema.GroupResource
	Verbs    []string

	risk risk
	// replacement is what could replace a wildcard.
	replacement string
	// uncertainty names what may need the verbs after all.
	uncertainty string
}

// IsResourceUnused reports whether no verb at all is needed on the resource.
func (g Grant) IsResourceUnused() bool { return g.risk <= unusedResource }

// ListUnusedGrants returns the grants of usages that are unexplained or undecided.
func ListUnusedGrants(usages []*rolematch.RoleUsage, source Source) (grants []Grant) {
	for _, usage := range usages {
		grants = append(grants, newEvaluator(usage, source).listUnusedGrants()...)
	}
	return grants
}

// Find returns a finding for each resource, with all the roles that have the same unused verbs on it.
func Find(usages []*rolematch.RoleUsage, source Source) (findings []model.Finding) {
	getKey := func(g Grant) string { return fmt.Sprint(g.Resource, g.Verbs, g.replacement, g.uncertainty != "") }
	for _, grants := range rolematch.GroupBy(ListUnusedGrants(usages, source), getKey) {
		findings = append(findings, newFinding(grants))
	}
	return findings
}

func newFinding(grants []Grant) model.Finding {
	first := grants[0]
	need := model.Need{Kind: schema.GroupVersionKind{Group: first.Resource.Group}, Resource: first.Resource.Resource, Verbs: first.Verbs}
	finding := codes.UnexplainedGrant.At(first.Position, "no call needs "+need.String(),
		`Remove it, or keep it with // +ownerrbac:keep:group=GROUP,resource=PLURAL,reason="…" or under "keep" in .ownerrbac.yaml.`)
	switch {
	case first.uncertainty != "":
		message := fmt.Sprintf("cannot tell whether %s is needed: %s may need it", need, first.uncertainty)
		finding = codes.UndecidedGrant.At(first.Position, message, "Do not remove it on this evidence.")
		finding.Rank = int(replaceableWildcard)
	case first.risk == replaceableWildcard:
		finding.Message = fmt.Sprintf("the wildcard %s could be replaced by %s", need, first.replacement)
	case first.risk <= unusedResource:
		finding.Message += ", nor anything else on it"
	}
	finding.About, finding.Rank = first.Resource, finding.Rank+int(first.risk)
	for _, grant := range grants {
		finding.Chain = append(finding.Chain, model.Step{Position: grant.Position, Note: grant.Role.String() + " grants it"})
		for _, verb := range first.Verbs {
			finding.Facts = append(finding.Facts, fmt.Sprintf("%s grants %s on %s", grant.Position.File, verb, need.Target()))
		}
	}
	return finding
}

// Drifts returns a finding for each copy that has fallen behind the generated role.
func Drifts(drifts []rolematch.Drift) (findings []model.Finding) {
	const shown = 6
	for _, drift := range drifts {
		var lacking, facts []string
		for _, rule := range drift.Lacking {
			need := model.Need{Kind: schema.GroupVersionKind{Group: rule.APIGroups[0]}, Resource: rule.Resources[0], Verbs: rule.Verbs}
			lacking = append(lacking, need.String())
			for _, verb := range need.Verbs {
				facts = append(facts, fmt.Sprintf("%s lacks %s on %s", drift.Copy.Position.File, verb, need.Target()))
			}
		}
		found := codes.RoleDrift.At(drift.Copy.Position, fmt.Sprintf("%s lacks what %s has: %s", drift.Copy, drift.Generated.Position.File, strings.Join(lacking[:min(shown, len(lacking))], "; ")),
			"Add it to this copy, or remove it from the original and its markers.")
		if len(lacking) > shown {
			found.Message += "\nand " + strings.Join(lacking[shown:], "; ")
		}
		found.Chain, found.Facts = []model.Step{{Position: drift.Generated.Position, Note: "the original"}}, facts
		findings = append(findings, found)
	}
	return findings
}
