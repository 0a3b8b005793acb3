package needs

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// unlessRulesHeld is the condition of a need for bind or escalate on a role whose rules are not in the source.
const unlessRulesHeld = "unless it holds every permission of that role"

// addRoleWrite requires each rule of a written role, or else escalate.
func (c *converter) addRoleWrite(escalate model.Need, role model.RoleRules) {
	if role.Aggregated {
		c.addNeeds(escalate)
		return
	}
	c.explanations = append(c.explanations, escalate)
	c.addDelegatedRules(escalate, role)
	if role.Incomplete {
		escalate.RulesUnknown = true
		c.addNeeds(addCondition(escalate, unlessRulesHeld))
	}
}

// addBindingWrite requires each rule of a role that the source writes, or else bind. For any other role, see [ResolveBinding].
func (c *converter) addBindingWrite(bind model.Need, reference model.RoleReference) {
	if written := reference.Written; written != nil {
		c.explanations = append(c.explanations, bind)
		c.addDelegatedRules(bind, *written)
		if !written.Incomplete && !written.Aggregated {
			return
		}
	}
	bind.Binding = &reference
	c.addNeeds(addCondition(bind, unlessRulesHeld))
}

// addCondition makes a need with one site optional. A condition that the site has already stays.
func addCondition(need model.Need, condition string) model.Need {
	evidence := need.Evidence[0]
	evidence.Condition, evidence.Severity = cmp.Or(evidence.Condition, condition), model.Warning
	return Narrow(need, []model.Evidence{evidence})
}

func (c *converter) addDelegatedRules(alternative model.Need, role model.RoleRules) {
	for _, need := range listDelegatedNeeds(alternative, role) {
		need.Kind.Kind = c.findKind(schema.GroupResource{Group: need.Kind.Group, Resource: need.Resource})
		need.Scope = c.catalog.Lookup(need.Kind).Scope
		c.addNeeds(need)
	}
}

// listDelegatedNeeds returns a need for each resource and URL of role, in place of which alternative (escalate or bind) suffices.
func listDelegatedNeeds(alternative model.Need, role model.RoleRules) []model.Need {
	var needs []model.Need
	for _, rule := range role.Rules {
		for _, need := range rbacrule.SplitRule(rule) {
			need.Purpose, need.Write, need.Severity = Delegate, true, alternative.Severity
			need.Verbs, need.Names = SortVerbs(need.Verbs), slices.Sorted(slices.Values(need.Names))
			need.Namespace, need.Unnamed = alternative.Namespace, need.Unnamed && !role.NamesUnknown
			need.Evidence, need.Alternatives = slices.Clone(alternative.Evidence), []model.Need{stripEvidence(alternative)}
			need.Strong = FindPrivilege(need, alternative.Allowed)
			if len(need.Verbs) > 0 {
				needs = append(needs, need)
			}
		}
	}
	return needs
}

// Resolution is what the write of a binding requires of one account.
type Resolution struct {
	// Required are the needs to authorize, and Explained those that the account's grants may serve.
	Required, Explained []model.Need
	// RulesUnknown is set if the account lacks bind and the role can have further rules, so that any grant may be in use.
	RulesUnknown bool
}

// ResolveBinding resolves an exact need with a Binding. candidates are the roles that its roleRef can name.
func ResolveBinding(bind model.Need, candidates []model.RoleRules, authorize rbacrule.AuthorizeFunc) Resolution {
	reference := bind.Binding
	bind.Binding = nil
	certain := removeCondition(bind, unlessRulesHeld)
	var delegated []model.Need
	for _, role := range candidates {
		delegated = append(delegated, listDelegatedNeeds(certain, role)...)
	}
	resolution := Resolution{Required: []model.Need{bind}, Explained: delegated}
	if authorize.AuthorizeNeed(bind).Decision == rbacrule.Granted {
		return resolution
	}
	isResolved := len(candidates) > 0 && reference.Name.IsConstant() && reference.Written == nil
	resolution.RulesUnknown = !isResolved || slices.ContainsFunc(candidates, func(role model.RoleRules) bool { return role.Incomplete })
	if !isResolved {
		return resolution
	}
	lacksRules := slices.ContainsFunc(delegated, func(need model.Need) bool {
		return authorize.AuthorizeNeed(need).Decision == rbacrule.Denied
	})
	// bind on one name is far less than the rules of view, edit, admin or cluster-admin.
	if lacksRules && (resolution.RulesUnknown || slices.Contains(bind.Names, rbacrule.ClusterAdmin)) {
		resolution.Required = []model.Need{certain}
	} else {
		resolution.Required = delegated
	}
	return resolution
}

func removeCondition(need model.Need, condition string) model.Need {
	evidence := slices.Clone(need.Evidence)
	for i := range evidence {
		if evidence[i].Condition == condition {
			evidence[i].Condition, evidence[i].Severity = "", model.Error
		}
	}
	return Narrow(need, evidence)
}
