package rolematch

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
)

// where returns a copy of the items that fit.
func where[S ~[]T, T any](items S, fits func(T) bool) S {
	return without(items, func(item T) bool { return !fits(item) })
}

// without returns a copy of the items that do not fit.
func without[S ~[]T, T any](items S, fits func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(items), fits)
}

// best returns the items with the highest score.
func best[T any](items []T, score func(T) int) []T {
	var top []T
	highest := 0
	for _, item := range items {
		switch value := score(item); {
		case len(top) == 0 || value > highest:
			top, highest = []T{item}, value
		case value == highest:
			top = append(top, item)
		}
	}
	return top
}

// prefer returns the items that fit, or all of them if none does.
func prefer[T any](items []T, fits func(T) bool) []T {
	if fitting := where(items, fits); len(fitting) > 0 {
		return fitting
	}
	return items
}

func count(signs ...bool) int {
	return len(where(signs, func(sign bool) bool { return sign }))
}

// Gaps is a list of gaps.
type Gaps []*Gap

// Where returns the gaps that fit.
func (g Gaps) Where(fits func(*Gap) bool) Gaps { return where(g, fits) }

// Rules returns the rules that close the gaps, without repeats.
func (g Gaps) Rules() []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, gap := range g {
		rule := rbacrule.For(gap.Need)
		switch same := slices.IndexFunc(rules, func(other rbacv1.PolicyRule) bool { return rbacrule.SameTarget(other, rule) }); {
		case rbacrule.Covers(rules, rule):
		case same >= 0 && needs.IsRequested(gap.Need):
			rules[same].Verbs = needs.SortVerbs(slices.Concat(rules[same].Verbs, rule.Verbs))
		default:
			rules = append(rules, rule)
		}
	}
	return rules
}

// Fill records that an edit at a position closes the gaps.
func (g Gaps) Fill(position model.Position) {
	for _, gap := range g {
		gap.Filled, gap.Role.Position, gap.Paste, gap.Reason = true, position, "", ""
	}
}

// Refuse records why the gaps stay open.
func (g Gaps) Refuse(reason string) {
	for _, gap := range g {
		gap.Reason = reason
	}
}

// GroupBy splits items by a key, in the order in which the keys first appear.
func GroupBy[S ~[]T, T any, K comparable](items S, key func(T) K) []S {
	var groups []S
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, known := index[k]; !known {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// indexBy lists the items under each key.
func indexBy[T any, K comparable](items []T, key func(T) K) map[K][]T {
	index := map[K][]T{}
	for _, item := range items {
		index[key(item)] = append(index[key(item)], item)
	}
	return index
}

// firstOfEach keeps one item for each key.
func firstOfEach[T any, K comparable](items []T, key func(T) K) []T {
	var first []T
	for _, group := range GroupBy(items, key) {
		first = append(first, group[0])
	}
	return first
}

// among returns a test for the items, which takes no longer when there are many.
func among[T comparable](items []T) func(T) bool { return sets.New(items...).Has }
