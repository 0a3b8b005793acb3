package callscan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

const (
	nameField     = "metadata.name"
	fieldsPackage = "k8s.io/apimachinery/pkg/fields"
)

// evalSelectorScope returns the names to which field selectors, as strings or as values of fields.Selector, confine a list or watch.
func (s *scanner) evalSelectorScope(selectors flow.Set) scope {
	var scopes []scope
	for _, selector := range selectors.FlatMap(s.Origins).Merged() {
		if selector.Class == flow.Nil || !selector.IsNone() {
			scopes = append(scopes, s.evalSelector(selector.Identity))
		}
	}
	return mergeScopes(scopes)
}

func (s *scanner) evalSelector(selector flow.Identity) scope {
	callee := s.Callee(selector.At)
	switch {
	case isAbsent(selector):
		return scope{unnamed: true}
	case selector.Class == flow.Text:
		return parseSelector(selector.Text)
	case selector.Class == flow.Allocation && flow.IsMap(selector.Type):
		return s.evalSelectorSet(selector)
	case callee.Package != fieldsPackage:
		return scope{}
	case callee.Method && slices.Contains([]string{"String", "AsSelector"}, callee.Name):
		return s.evalSelectorScope(s.Eval(receiverOf(selector.At)))
	case callee.Name == "Everything":
		return scope{unnamed: true}
	case slices.Contains([]string{"SelectorFromSet", "ParseSelector", "ParseSelectorOrDie"}, callee.Name):
		return s.evalSelectorScope(s.Argument(selector.At, 0))
	case callee.Name == "AndSelectors":
		return s.evalConjunction(selector.At)
	case callee.Name == "OneTermNotEqualSelector":
		return scope{unnamed: true}
	case callee.Name == "OneTermEqualSelector":
		return s.evalSelectorTerms(s.Argument(selector.At, 0), func() flow.Set { return s.Argument(selector.At, 1) })
	}
	return scope{}
}

// evalConjunction returns the scope of the first argument of AndSelectors that may select a name.
func (s *scanner) evalConjunction(call flow.Expr) scope {
	for index := range arguments(call) {
		if term := s.evalSelectorScope(s.Argument(call, index)); !term.unnamed {
			return term
		}
	}
	return scope{unnamed: true}
}

// evalSelectorSet reads a map from fields to values, such as a fields.Set.
func (s *scanner) evalSelectorSet(set flow.Identity) scope {
	return s.evalSelectorTerms(s.Fields(flow.Single(set), "[key]"), func() flow.Set { return s.Fields(flow.Single(set), nameField) })
}

func (s *scanner) evalSelectorTerms(keys flow.Set, evalValues func() flow.Set) scope {
	switch names, complete := s.evalStrings(keys); {
	case !complete:
		return scope{}
	case !slices.Contains(names, nameField):
		return scope{unnamed: true}
	}
	return scope{names: s.evalNames(evalValues())}
}

// parseSelector reads a field selector that may have holes. A hole in a value is taken not to add further terms.
func parseSelector(text string) scope {
	selector, err := fields.ParseSelector(text)
	hasUnknownField := func(term fields.Requirement) bool { return strings.Contains(term.Field, flow.Hole) }
	if err != nil || slices.ContainsFunc(selector.Requirements(), hasUnknownField) {
		return scope{}
	}
	switch name, found := selector.RequiresExactMatch(nameField); {
	case !found:
		return scope{unnamed: true}
	case strings.Contains(name, flow.Hole):
		return scope{}
	default:
		return scope{names: []string{name}}
	}
}

// evalTweakScope returns the names to which functions that take a *metav1.ListOptions confine an informer.
func (s *scanner) evalTweakScope(tweaks flow.Set) scope {
	unset := flow.Single(flow.Identity{Class: flow.Unset})
	return s.evalSelectorScope(tweaks.FlatMap(func(tweak flow.Identity) flow.Set {
		if isAbsent(tweak) {
			return flow.Single(tweak)
		}
		return s.MemberAfter(tweak, flow.Member{Name: "FieldSelector"}, unset)
	}))
}
