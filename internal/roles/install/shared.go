package install

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// isShared reports whether any subject other than the service account accountName receives the rules of role, directly or by aggregation.
func (r *resolver) isShared(role *Role, accountName string) bool {
	receivers := []*Role{role}
	for i := 0; i < len(receivers); i++ {
		receiver := receivers[i]
		if receiver.isUserFacing() || r.hasForeignAggregationLabel(receiver) || r.isBoundToOthers(receiver, accountName) {
			return true
		}
		aggregators := slices.DeleteFunc(slices.Clone(r.aggregators), func(aggregator *Role) bool { return !aggregator.aggregates(receiver) })
		// An aggregated role that the install does not bind is for its users to bind.
		if i > 0 && len(aggregators) == 0 && len(r.granting[receiver.Name]) == 0 {
			return true
		}
		for _, aggregator := range aggregators {
			if !slices.Contains(receivers, aggregator) {
				receivers = append(receivers, aggregator)
			}
		}
	}
	return false
}

// hasForeignAggregationLabel reports whether role is labelled for aggregation into a ClusterRole that the install does not have.
// The selector of that role is out of view, so the conventional word in the label's key is the only evidence.
func (r *resolver) hasForeignAggregationLabel(role *Role) bool {
	for key, value := range role.labels {
		if role.Kind == KindClusterRole && strings.Contains(key, "aggregate") && value != "false" && !r.isSelectedByLabel(role, key) {
			return true
		}
	}
	return false
}

func (r *resolver) isSelectedByLabel(role *Role, key string) bool {
	return slices.ContainsFunc(r.aggregators, func(aggregator *Role) bool {
		return slices.ContainsFunc(aggregator.members, func(selector labels.Selector) bool {
			requirements, _ := selector.Requirements()
			usesKey := slices.ContainsFunc(requirements, func(requirement labels.Requirement) bool { return requirement.Key() == key })
			return usesKey && selector.Matches(role.labels)
		})
	})
}

func (r *resolver) isBoundToOthers(role *Role, accountName string) bool {
	return slices.ContainsFunc(r.granting[role.Name], func(binding *Binding) bool {
		accounts := binding.accounts()
		hasOtherAccount := slices.ContainsFunc(accounts, func(subject rbacv1.Subject) bool { return subject.Name != accountName })
		// Two bindings can have different placeholders for one namespace, but one binding has no reason to.
		hasNamesake := slices.ContainsFunc(accounts, func(subject rbacv1.Subject) bool {
			return !SameNamespace(binding.namespaceOf(subject), binding.namespaceOf(accounts[0]))
		})
		return binding.refersTo(role) && (hasOtherAccount || hasNamesake || len(accounts) < len(binding.Subjects))
	})
}
