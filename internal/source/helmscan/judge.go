package helmscan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart/explore"
	"github.com/ownerrbac/ownerrbac/internal/kube/served"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

var (
	kindName    = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
	versionName = regexp.MustCompile(`^(?:[a-z0-9.-]+/)?[a-z][a-z0-9]*$`)
)

func isOpen(text string) bool {
	_, open := explore.OpenValue(text)
	return open
}

func isNamed(apiVersion, kind string) bool {
	return versionName.MatchString(apiVersion) && kindName.MatchString(kind) && !isOpen(kind)
}

// judge turns one object into what it needs, or says why it cannot.
func (c *chartScan) judge(seen sighting) {
	verbs := verbsFor(seen.object, c.watch, c.hybrid)
	if seen.verbatim {
		verbs = crdVerbs
	}
	switch {
	case len(verbs) == 0:
	case !isNamed(seen.apiVersion, seen.kind.Kind):
		c.reportOpen(seen)
	case len(seen.conditions) > 0 && c.isUnserved(seen.kind):
		c.reportUnserved(seen)
	default:
		managed := model.ManagedKind{
			Kind: seen.kind, Verbs: verbs, Condition: strings.Join(seen.conditions, " and "),
			Evidence: evidence(c.kindPosition(seen), "the chart renders the kind "+seen.kind.Kind, c.watchStep()),
		}
		c.manage(managed)
		c.addDelegations(seen, managed.Evidence)
		c.addOwnReferences(seen)
	}
}

// isUnserved reports whether no rule could ever help with a kind: a group of
// Kubernetes' own has dropped it, or never had it.
func (c *chartScan) isUnserved(kind schema.GroupVersionKind) bool {
	info := c.catalog.Lookup(kind)
	if !info.BuiltIn {
		return !info.Known && served.PlatformOf(kind.Group) == served.Kubernetes
	}
	return !slices.ContainsFunc(info.Versions, func(version string) bool {
		return served.Latest.StateOf(kind.GroupKind().WithVersion(version)) != served.Removed
	})
}

func (c *chartScan) watchStep() model.Step {
	return model.Step{Position: c.watch.chartPosition, Note: fmt.Sprintf("each %s installs the chart %s", c.watch.Kind, c.chart.Name())}
}

// hasUsableTwin reports whether the same template renders the same kind in a way that was understood.
func (c *chartScan) hasUsableTwin(seen sighting) bool {
	return slices.ContainsFunc(c.sightings, func(other sighting) bool {
		return other.file == seen.file && strings.EqualFold(other.kind.Kind, seen.kind.Kind) &&
			isNamed(other.apiVersion, other.kind.Kind) && !c.isUnserved(other.kind)
	})
}

func (c *chartScan) reportOpen(seen sighting) {
	what := "objects of any kind"
	name, open := explore.OpenValue(seen.kind.Kind)
	if !open {
		if !kindName.MatchString(seen.kind.Kind) || c.hasUsableTwin(seen) {
			return
		}
		what = "the kind " + seen.kind.Kind + " in any API group"
		name, _ = explore.OpenValue(seen.apiVersion)
	}
	finding := codes.OpenChartKind.At(c.kindPosition(seen),
		fmt.Sprintf("the template renders %s, as the value %s says", what, name),
		"Put a resource that sets it in config/samples, and its kinds are checked too.")
	if name == "" {
		finding.Severity, finding.Fix = model.Warning, "See to it that the role allows what the template renders."
		finding.Message = fmt.Sprintf("the template renders %s, and nothing in the project says which", what)
	}
	c.report(finding)
}

func (c *chartScan) reportUnserved(seen sighting) {
	if c.hasUsableTwin(seen) {
		return
	}
	c.report(codes.UnservedChartKind.At(c.kindPosition(seen),
		fmt.Sprintf("the template can render the kind %s, which Kubernetes does not serve in that API group, so no rule is asked for", seen.kind.Kind), ""))
}

func (c *chartScan) kindPosition(seen sighting) model.Position {
	kind := regexp.QuoteMeta(seen.kind.Kind)
	return c.position(seen.file, `(?m)^kind:\s*["']?`+kind+`\b`, `(?m)^kind:.*(?:\{\{|`+kind+`)`, `\bkind"?:\s*["']?`+kind+`\b`, `\{\{`)
}

// position is the first line of a template to match the first pattern that matches at all.
func (c *chartScan) position(file string, patterns ...string) model.Position {
	source := c.sources[file]
	for _, pattern := range patterns {
		if match := regexp.MustCompile(pattern).FindStringIndex(source); match != nil {
			return model.Position{File: file, Line: 1 + strings.Count(source[:match[0]], "\n")}
		}
	}
	return model.Position{File: file}
}
