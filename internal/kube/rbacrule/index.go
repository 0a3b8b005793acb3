package rbacrule

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// ruleIndex maps each API group and resource of some rules to the indexes of the rules that list it.
type ruleIndex struct {
	byGroup, byResource map[string][]int
	withURLs            []int
}

func newRuleIndex(rules []boundRule) *ruleIndex {
	index := &ruleIndex{byGroup: map[string][]int{}, byResource: map[string][]int{}}
	for i, rule := range rules {
		for _, group := range rule.APIGroups {
			index.byGroup[group] = append(index.byGroup[group], i)
		}
		for _, resource := range rule.Resources {
			index.byResource[resource] = append(index.byResource[resource], i)
		}
		if len(rule.NonResourceURLs) > 0 {
			index.withURLs = append(index.withURLs, i)
		}
	}
	return index
}

// findCandidates returns, in ascending order, the indexes of a superset of the rules that can match permission.
func (x *ruleIndex) findCandidates(permission model.Permission) []int {
	if permission.URL != "" {
		return x.withURLs
	}
	byGroup := [][]int{x.byGroup[permission.Group], x.byGroup[rbacv1.APIGroupAll], x.byGroup[UnknownValue]}
	byResource := [][]int{
		x.byResource[permission.FormatResource()], x.byResource[rbacv1.ResourceAll], x.byResource[UnknownValue],
		x.byResource["*/"+permission.Subresource],
	}
	shorter := byGroup
	if countIndexes(byResource) < countIndexes(byGroup) {
		shorter = byResource
	}
	candidates := slices.Concat(shorter...)
	slices.Sort(candidates)
	return slices.Compact(candidates)
}

func countIndexes(lists [][]int) (count int) {
	for _, list := range lists {
		count += len(list)
	}
	return count
}
