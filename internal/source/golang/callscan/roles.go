package callscan

import (
	"go/types"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// The server admits a write of a role only from an account that holds escalate, or every permission in the resulting role.

const (
	roleKind               = "Role"
	clusterRoleKind        = "ClusterRole"
	roleBindingKind        = "RoleBinding"
	clusterRoleBindingKind = "ClusterRoleBinding"
)

// findRBACKind returns the kind of role or binding that request addresses, or "" if it addresses another resource.
func findRBACKind(request model.Request) string {
	if request.Kind.Group == rbacv1.GroupName && request.Subresource == "" {
		for _, kind := range []string{roleKind, clusterRoleKind, roleBindingKind, clusterRoleBindingKind} {
			if request.Kind.Kind == kind || request.Resource == strings.ToLower(kind)+"s" {
				return kind
			}
		}
	}
	return ""
}

// writtenRole is what one write puts in a role.
type writtenRole struct {
	writtenObject
	kind  string
	names []objectName
	parts []rolePart
	// keepsStoredRules is set if the result can still have the rules that the role had in the cluster.
	keepsStoredRules bool
}

// rolePart is some of the rules of a role, with their provenance.
type rolePart struct {
	rules model.RoleRules
	// origin is where the source builds the rules, if it does.
	origin flow.Expr
	trail  *flow.Trail
}

// addRoleWrites adds the requests for the roles among objects, and returns those roles.
func (s *scanner) addRoleWrites(objects []writtenObject) (roles []*writtenRole) {
	for _, object := range objects {
		if kind := findRBACKind(object.requests[0]); (kind == roleKind || kind == clusterRoleKind) && !s.changesOnlyOwnership(object) {
			role := &writtenRole{writtenObject: object, kind: kind, names: s.evalWrittenNames(object)}
			s.readRole(role)
			roles = append(roles, role)
		}
	}
	for _, role := range roles {
		// The stored rules of a role that the program creates are those that it has put there.
		if role.keepsStoredRules && !slices.ContainsFunc(roles, role.isCreatedBy) {
			role.addUnknownRules(role.value.Trail)
		}
		for _, part := range role.parts {
			role.addPartRequests(part)
		}
	}
	return roles
}

// isCreatedBy reports whether creator creates the role, as their names or a rule that both have show.
func (role *writtenRole) isCreatedBy(creator *writtenRole) bool {
	if creator.kind != role.kind || !creator.isCreate() || creator.keepsStoredRules && len(creator.parts) == 0 {
		return false
	}
	sharesRule := creator != role && slices.ContainsFunc(role.parts, func(part rolePart) bool {
		return part.origin.Node != nil && slices.ContainsFunc(creator.parts, func(other rolePart) bool { return other.origin == part.origin })
	})
	return sharesRule || shareName(role.names, creator.names)
}

func (role *writtenRole) addUnknownRules(trail *flow.Trail) {
	role.parts = append(role.parts, rolePart{rules: model.RoleRules{Incomplete: true}, trail: trail})
}

func (role *writtenRole) addPartRequests(part rolePart) {
	name := model.NamePattern(model.AnySubstring)
	if slices.ContainsFunc(role.requests, func(request model.Request) bool { return request.Unnamed }) {
		name = ""
	} else if len(role.scope.names) == 1 {
		name = model.NamePattern(role.scope.names[0])
	}
	for _, namespace := range role.scope.listNamespaces() {
		role.addRequest(model.NewRoleWrite(role.kind, namespace, name, part.rules), "a role that it writes", part.trail)
	}
	if part.rules.Incomplete {
		role.site.addUnresolved(model.Request{Cause: model.Delegated}, part.trail,
			"it writes a "+role.kind+" whose rules are known only at run time, and the server asks for each of them or for escalate")
	}
}

func (s *scanner) readRole(role *writtenRole) {
	if role.manifest != nil {
		role.readManifest(*role.manifest, flow.Expr{}, role.value.Trail)
		return
	}
	object := flow.Set{role.value}
	if isList(role.value) {
		// The operations of a JSON patch that is built from values are not read.
		role.addUnknownRules(role.value.Trail)
		return
	}
	rules := s.Elements(s.Fields(object, "Rules")).FlatMap(func(v flow.Identity) flow.Set {
		return s.Unfold(v, "Verbs", "Resources", "APIGroups")
	}).Filter(func(v flow.Identity) bool { return !isAbsent(v) })
	role.keepsStoredRules = role.isPatch && len(rules) == 0
	for _, rule := range rules.Merged() {
		s.readRuleValue(role, rule)
	}
	if role.kind != clusterRoleKind {
		return
	}
	for _, aggregation := range s.Fields(object, "AggregationRule").FlatMap(s.Origins) {
		isOpaque := aggregation.Class == flow.Unknown && hasPosition(s.Origins(role.value.Identity), aggregation.At)
		if !isAbsent(aggregation.Identity) && !isOpaque && s.classifyUnknown(role.writtenObject, aggregation.Identity) != noValue {
			role.parts = append(role.parts, rolePart{rules: model.RoleRules{Aggregated: true}, trail: aggregation.Trail})
			break
		}
	}
}

func isList(v flow.Value) bool {
	if v.Type == nil {
		return false
	}
	_, isSlice := v.Type.Underlying().(*types.Slice)
	return isSlice
}

func (s *scanner) readRuleValue(role *writtenRole, rule flow.Value) {
	switch source := s.classifyUnknown(role.writtenObject, rule.Identity); {
	case source == noValue:
	case source == storedValue:
		role.keepsStoredRules = true
	case source == decodedValue:
		manifests := s.findDecodedManifests(rule.At)
		if hasPosition(s.Origins(role.value.Identity), rule.At) {
			manifests = role.filterManifests(manifests)
		}
		for _, m := range manifests {
			if yamldoc.Lookup(m.Node, "rules") == nil && m.Kind == "" {
				role.addUnknownRules(rule.Trail)
			} else {
				role.readManifest(m, rule.At, rule.Trail)
			}
		}
	case rule.Class == flow.Unknown:
		role.addUnknownRules(rule.Trail)
	default:
		if rules := s.evalRule(rule); len(rules.Rules) > 0 || rules.Incomplete {
			role.parts = append(role.parts, rolePart{rules, rule.At, rule.Trail})
		}
	}
}

func (s *scanner) evalRule(rule flow.Value) model.RoleRules {
	evalList := func(field string) (list []string) {
		for _, v := range s.Elements(s.Fields(flow.Set{rule}, field)) {
			if !isAbsent(v.Identity) {
				list = append(list, s.AsText(v.Identity).Text)
			}
		}
		return list
	}
	return removeHoles(rbacv1.PolicyRule{
		APIGroups: evalList("APIGroups"), Resources: evalList("Resources"), Verbs: evalList("Verbs"),
		ResourceNames: evalList("ResourceNames"), NonResourceURLs: evalList("NonResourceURLs"),
	})
}

// removeHoles returns the constant part of a rule whose strings may have holes or placeholders.
func removeHoles(rule rbacv1.PolicyRule) model.RoleRules {
	var result model.RoleRules
	hasHole := func(text string) bool { return strings.Contains(restoreHoles(text), flow.Hole) }
	for _, list := range []*[]string{&rule.APIGroups, &rule.Resources, &rule.Verbs, &rule.NonResourceURLs} {
		result.Incomplete = result.Incomplete || slices.ContainsFunc(*list, hasHole)
		*list = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(*list, hasHole))))
	}
	rule.ResourceNames = slices.Compact(slices.Sorted(slices.Values(rule.ResourceNames)))
	if slices.ContainsFunc(rule.ResourceNames, hasHole) {
		rule.ResourceNames, result.NamesUnknown = nil, true
	}
	if len(rule.Verbs) > 0 && (len(rule.APIGroups) > 0 && len(rule.Resources) > 0 || len(rule.NonResourceURLs) > 0) {
		result.Rules = []rbacv1.PolicyRule{rule}
	}
	return result
}

// readManifest reads a role, a merge patch or a JSON patch.
func (role *writtenRole) readManifest(m manifest, origin flow.Expr, trail *flow.Trail) {
	if m.isPartial {
		role.addUnknownRules(trail)
	}
	addRules := func(list *yaml.Node) {
		if list != nil && list.Kind != yaml.SequenceNode && !yamldoc.IsNull(list) {
			role.addUnknownRules(trail)
		}
		for _, node := range yamldoc.Items(list) {
			role.addRuleNode(m, node, origin, trail)
		}
	}
	if m.Node.Kind != yaml.SequenceNode {
		rules := yamldoc.Lookup(m.Node, "rules")
		addRules(rules)
		role.keepsStoredRules = role.keepsStoredRules || role.isPatch && rules == nil
		if !yamldoc.IsNull(yamldoc.Lookup(m.Node, "aggregationRule")) {
			role.parts = append(role.parts, rolePart{rules: model.RoleRules{Aggregated: true}, trail: trail})
		}
		return
	}
	replacesRules := false
	for _, operation := range yamldoc.Items(m.Node) {
		path, value := strings.Split(yamldoc.Text(operation, "path"), "/"), yamldoc.Lookup(operation, "value")
		switch name := yamldoc.Text(operation, "op"); {
		case name == "remove" || name == "test" || len(path) > 1 && path[1] == "metadata":
		case len(path) == 2 && path[1] == "rules" && value != nil:
			replacesRules = true
			addRules(value)
		case len(path) == 3 && path[1] == "rules" && value != nil:
			role.addRuleNode(m, value, origin, trail)
		default:
			role.addUnknownRules(trail)
		}
	}
	role.keepsStoredRules = role.keepsStoredRules || !replacesRules
}

func (role *writtenRole) addRuleNode(m manifest, node *yaml.Node, origin flow.Expr, trail *flow.Trail) {
	var rule rbacv1.PolicyRule
	if m.DecodeNode(node, &rule) != nil || slices.ContainsFunc(yamldoc.Entries(node), func(entry yamldoc.Entry) bool {
		return strings.Contains(entry.Key.Value, kubeapi.UnknownText)
	}) {
		role.addUnknownRules(trail)
		return
	}
	role.parts = append(role.parts, rolePart{removeHoles(rule), origin, trail})
}

// mergeRules adds all the rules that the write puts in the role to into.
func (role *writtenRole) mergeRules(into *model.RoleRules) {
	for _, part := range role.parts {
		into.Rules = append(into.Rules, part.rules.Rules...)
		into.NamesUnknown = into.NamesUnknown || part.rules.NamesUnknown
		// The rules of an aggregated role are filled in by the cluster.
		into.Incomplete = into.Incomplete || part.rules.Incomplete || part.rules.Aggregated
	}
}
