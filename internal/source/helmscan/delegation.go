package helmscan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

const (
	roleKind        = "Role"
	clusterRoleKind = "ClusterRole"
)

// addDelegations adds what the server requires of the writer of a rendered role or binding.
func (c *chartScan) addDelegations(seen sighting, evidence model.Evidence) {
	if seen.kind.Group != rbacv1.GroupName {
		return
	}
	switch seen.kind.Kind {
	case roleKind, clusterRoleKind:
		c.addRoleWrite(seen, evidence)
	case "RoleBinding":
		c.addBindingWrite(seen, parseNamespace(seen.namespace), evidence)
	case "ClusterRoleBinding":
		c.addBindingWrite(seen, model.Namespace{Class: model.AllNamespaces}, evidence)
	}
}

// addRoleWrite adds a request for each rule, since each has its own condition.
func (c *chartScan) addRoleWrite(role sighting, evidence model.Evidence) {
	evidence.Reason, evidence.Condition = "a role that the chart writes", formatCondition(role.conditions)
	for _, rules := range role.rules {
		// Helm creates by POST, for which the server authorizes escalate with no name.
		c.addDelegation(model.NewRoleWrite(role.kind.Kind, parseNamespace(role.namespace), "", rules), evidence)
		if rules.Incomplete {
			c.addUnresolved(model.OpenRequest{Cause: model.Delegated, Site: evidence.Site},
				"cannot tell what this "+role.kind.Kind+" grants, and the server asks for all of it or for escalate")
		}
	}
}

func (c *chartScan) addBindingWrite(binding sighting, namespace model.Namespace, evidence model.Evidence) {
	kinds := []string{binding.roleRef.Kind}
	switch {
	case binding.kind.Kind == "ClusterRoleBinding":
		kinds = []string{clusterRoleKind}
	case binding.roleRef.Kind != roleKind && binding.roleRef.Kind != clusterRoleKind:
		kinds = []string{roleKind, clusterRoleKind}
	}
	name := parseNamePattern(binding.roleRef.Name)
	for _, kind := range kinds {
		roles := c.findWrittenRoles(kind, binding)
		// Under the default values, a role that only other values render must exist already.
		if len(roles) == 0 || name.IsConstant() && len(roles[0].conditions) > 0 && len(binding.conditions) == 0 {
			evidence.Reason, evidence.Condition = "a binding to a role that the chart does not write", formatCondition(binding.conditions)
			c.addDelegation(model.NewBindingWrite(kind, namespace, model.RoleReference{Name: name}), evidence)
		}
		for _, role := range roles {
			conditions := slices.Compact(slices.Sorted(slices.Values(slices.Concat(binding.conditions, role.conditions))))
			evidence.Reason, evidence.Condition = "a binding to a role that the chart writes", formatCondition(conditions)
			for _, rules := range role.rules {
				c.addDelegation(model.NewBindingWrite(kind, namespace, model.RoleReference{Name: name, Written: &rules}), evidence)
			}
		}
	}
}

// findWrittenRoles returns the renderings of the role that binding names, those with the fewest conditions first.
func (c *chartScan) findWrittenRoles(kind string, binding sighting) (roles []sighting) {
	for _, role := range c.sightings {
		if role.kind.Group != rbacv1.GroupName || role.kind.Kind != kind || role.name == "" || role.name != binding.roleRef.Name {
			continue
		}
		isSameNamespace := cmp.Or(role.namespace, chart.DefaultNamespace) == cmp.Or(binding.namespace, chart.DefaultNamespace)
		if kind == clusterRoleKind || isSameNamespace || isOpen(role.namespace) || isOpen(binding.namespace) {
			roles = append(roles, role)
		}
	}
	return roles
}

// addDelegation adds a request unless its site has it already, with no condition or with one if it has one too.
func (c *chartScan) addDelegation(request model.Request, evidence model.Evidence) {
	rules, name := request.Role, model.NamePattern("")
	if request.Binding != nil {
		rules, name = request.Binding.Written, request.Binding.Name
	}
	key := fmt.Sprintf("%v %v %v %q %v", evidence.Site, request.Kind, request.Namespace, name, rules)
	if isCertain, isKnown := c.delegations[key]; isCertain || isKnown && evidence.Condition != "" {
		return
	}
	c.delegations[key] = evidence.Condition == ""
	request.Evidence = evidence
	c.source.Requests = append(c.source.Requests, request)
}

var releaseReplacer = strings.NewReplacer(chart.DefaultRelease, model.AnySubstring, chart.DefaultNamespace, model.AnySubstring)

// parseNamePattern returns the pattern of a rendered name.
func parseNamePattern(name string) model.NamePattern {
	if name == "" || isOpen(name) {
		return model.AnySubstring
	}
	return model.NamePattern(releaseReplacer.Replace(name))
}
