package operatorgen

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// CheckRules fails unless the output of `ownerrbac rules` names the finalizers
// of the project's owners, and of nothing else.
func (p Project) CheckRules(output []byte) error {
	var rules []struct{ APIGroups, Resources []string }
	if err := yaml.Unmarshal(output, &rules); err != nil {
		return fmt.Errorf("reading the rules: %w", err)
	}
	var found []string
	for _, rule := range rules {
		for _, resource := range rule.Resources {
			if plural, ok := strings.CutSuffix(resource, "/finalizers"); ok {
				found = append(found, strings.Join(rule.APIGroups, ",")+"/"+plural)
			}
		}
	}
	missed, surplus := without(p.Owners, found), without(found, p.Owners)
	if len(missed)+len(surplus) > 0 {
		return fmt.Errorf("of %d owners, ownerrbac missed %v, and it also named %v", len(p.Owners), missed, surplus)
	}
	return nil
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
}

// CheckPatch fails unless the output of `ownerrbac --diff` adds the finalizers of each of the project's owners.
func (p Project) CheckPatch(output []byte) error {
	for _, owner := range p.Owners {
		if !regexp.MustCompile(`(?m)^\+.*\b` + path.Base(owner) + `/finalizers`).Match(output) {
			return fmt.Errorf("ownerrbac adds no rule for %s", owner)
		}
	}
	return nil
}
