package needs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/kube/secondary"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

var purposeOf = map[model.Cause]model.Purpose{
	model.Sent: Send, model.Cached: Cache, model.Elected: Elect, model.Recorded: Record, model.Reviewed: Review,
	model.Delegated: Delegate, model.Secondary: Secondary,
}

// IsRequested reports whether a need comes from a [model.Request], and so only with the whole role.
func IsRequested(need model.Need) bool { return need.Purpose >= Cache }

// addRequests makes one need for each purpose, resource and set of verbs, so that each site is evidence for every verb of its need.
func (d *derivation) addRequests(requests []model.Request) {
	type key struct {
		purpose    model.Purpose
		permission string
	}
	indexes := map[key]int{}
	for _, exact := range convertRequests(requests, d.catalog).required {
		// A role may grant anything, wildcards too, and a secondary check may name a resource that is not served.
		if exact.Purpose < Delegate && exact.URL == "" && !d.checkNames(exact) {
			continue
		}
		need := d.generalize(exact)
		i, known := indexes[key{need.Purpose, need.String()}]
		if !known {
			indexes[key{need.Purpose, need.String()}], d.needs = len(d.needs), append(d.needs, need)
			continue
		}
		merged := &d.needs[i]
		merged.Evidence, merged.DefaultPlural = append(merged.Evidence, need.Evidence...), merged.DefaultPlural && need.DefaultPlural
	}
	for _, i := range indexes {
		d.needs[i] = Narrow(d.needs[i], d.needs[i].Evidence)
	}
}

// generalize returns the need of the rule that is printed for exact, and keeps exact in its evidence.
func (d *derivation) generalize(exact model.Need) model.Need {
	exact.Strong, exact.Allowed = FindPrivilege(exact, d.options.Allowed), d.options.Allowed
	need := exact
	need.Alternatives, need.Binding, need.Unnamed = nil, nil, false
	if !KeepsNames(exact) {
		need.Names = nil
	}
	exact.Evidence = nil
	need.Evidence[0].Exact = &exact
	return need
}

// KeepsNames reports whether a rule for need lists its names. For an ordinary request it does not.
func KeepsNames(need model.Need) bool {
	return need.Purpose == Delegate || !slices.ContainsFunc(need.Verbs, secondary.IsSendableVerb)
}

// ListExplanations returns the permissions that explain a grant and are never missing: those that depend on the content of an
// object, those that every service account has, and escalate for a role whose rules are unknown.
func ListExplanations(source model.Source, catalog *kinds.Catalog) []model.Need {
	return convertRequests(source.Requests, catalog).explanations
}

// converter turns requests into exact needs, each with the evidence of one site.
type converter struct {
	catalog *kinds.Catalog
	// kindsByResource is built on first use.
	kindsByResource map[schema.GroupResource]string
	defaults        *rbacrule.Authorizer

	required, explanations []model.Need
}

func convertRequests(requests []model.Request, catalog *kinds.Catalog) *converter {
	c := &converter{catalog: catalog, defaults: rbacrule.NewClusterAuthorizer(rbacrule.GetDefaultRules())}
	for _, request := range requests {
		c.addRequest(request)
		for _, derived := range secondary.Derive(request) {
			c.addRequest(derived)
		}
	}
	return c
}

func (c *converter) addRequest(request model.Request) {
	if len(request.Alternatives) == 0 {
		request.Alternatives = secondary.ListAlternatives(request)
	}
	need := c.convertRequest(request)
	switch {
	case request.ContentDependent:
		c.explanations = append(c.explanations, need)
	case request.Role != nil:
		c.addRoleWrite(need, *request.Role)
	case request.Binding != nil:
		c.addBindingWrite(need, *request.Binding)
	default:
		c.addNeeds(splitNamespaceObjects(need)...)
	}
}

func (c *converter) addNeeds(needs ...model.Need) {
	for _, need := range needs {
		if c.defaults.AuthorizeNeed(need).Decision == rbacrule.Granted {
			c.explanations = append(c.explanations, need)
		} else {
			c.required = append(c.required, need)
		}
	}
}

func (c *converter) convertRequest(request model.Request) model.Need {
	kind := request.Kind
	if kind.Kind == "" {
		kind.Kind = c.findKind(schema.GroupResource{Group: kind.Group, Resource: request.Resource})
	}
	info := c.catalog.Lookup(kind)
	if request.Resource != "" || request.URL != "" {
		info.Plural, info.DefaultPlural = request.Resource, false
	}
	request.Severity, request.Version = errorIf(request.DescribeCondition() == ""), kind.Version
	need := newNeed(purposeOf[request.Cause], kind, info, request.Evidence)
	if request.Subresource != "" {
		need.Resource += "/" + request.Subresource
	}
	need.Verbs, need.Names, need.Unnamed, need.URL = SortVerbs(request.Verbs), request.Names, request.Unnamed, request.URL
	need.Write, need.Severity, need.Namespace = true, request.Severity, request.Namespace
	// The writer of a Role or RoleBinding is authorized in that object's namespace, whatever the scope of the resource.
	if need.Purpose != Delegate && (need.URL != "" || need.Scope == model.ClusterScoped) {
		need.Namespace = model.Namespace{Class: model.AllNamespaces}
	}
	for _, alternative := range request.Alternatives {
		alternative.Cause = request.Cause
		need.Alternatives = append(need.Alternatives, stripEvidence(c.convertRequest(alternative)))
	}
	return need
}

func stripEvidence(need model.Need) model.Need {
	need.Evidence = nil
	return need
}

// splitNamespaceObjects applies the rule that the server authorizes a request for /api/v1/namespaces/NAME in the namespace NAME.
func splitNamespaceObjects(need model.Need) []model.Need {
	resource, _, _ := strings.Cut(need.Resource, "/")
	isForCollection := slices.ContainsFunc(need.Verbs, func(verb string) bool {
		return slices.Contains([]string{"list", "watch", "deletecollection"}, verb)
	})
	if need.Kind.Group != "" || resource != "namespaces" || need.Unnamed || isForCollection {
		return []model.Need{need}
	}
	if len(need.Names) == 0 {
		need.Namespace = model.Namespace{Class: model.UnknownNamespace}
		return []model.Need{need}
	}
	var needs []model.Need
	for _, name := range need.Names {
		single := need
		single.Names, single.Evidence = []string{name}, slices.Clone(need.Evidence)
		single.Namespace = model.Namespace{Class: model.ConstantNamespace, Name: name}
		needs = append(needs, single)
	}
	return needs
}

func (c *converter) findKind(resource schema.GroupResource) string {
	if c.kindsByResource == nil {
		c.kindsByResource = map[schema.GroupResource]string{}
		for _, kind := range c.catalog.Kinds() {
			c.kindsByResource[c.catalog.Lookup(kind.WithVersion("")).Resource(kind.Group)] = kind.Kind
		}
	}
	return c.kindsByResource[resource]
}

// SplitExact splits a need by the namespace, names and alternatives of its sites.
func SplitExact(need model.Need) []model.Need {
	var parts []model.Need
	indexes := map[string]int{}
	for _, evidence := range need.Evidence {
		if evidence.Exact == nil {
			return []model.Need{need}
		}
		key := formatExactKey(*evidence.Exact)
		if _, known := indexes[key]; !known {
			indexes[key], parts = len(parts), append(parts, *evidence.Exact)
		}
		part := &parts[indexes[key]]
		part.Evidence = append(part.Evidence, evidence)
	}
	if len(parts) == 0 {
		return []model.Need{need}
	}
	for i, part := range parts {
		part.Kind, part.Resource, part.Scope, part.DefaultPlural = need.Kind, need.Resource, need.Scope, need.DefaultPlural
		parts[i] = Narrow(part, part.Evidence)
	}
	return parts
}

func formatExactKey(need model.Need) string {
	key := fmt.Sprint(need.String(), need.Unnamed, need.Namespace, need.Binding, need.RulesUnknown)
	for _, alternative := range need.Alternatives {
		key += formatExactKey(alternative)
	}
	return key
}

// findCommonNamespace returns the namespace of all evidence, or the class that includes each of theirs.
func findCommonNamespace(evidence []model.Evidence, fallback model.Namespace) model.Namespace {
	common := fallback
	for i, site := range evidence {
		switch {
		case site.Exact == nil:
		case site.Exact.Namespace.Class == model.AllNamespaces:
			return site.Exact.Namespace
		case i == 0:
			common = site.Exact.Namespace
		case site.Exact.Namespace != common:
			common = model.Namespace{Class: model.UnknownNamespace}
		}
	}
	return common
}

var verbOrder = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

// SortVerbs returns distinct verbs in the usual order: reads, writes, then the rest.
func SortVerbs(verbs []string) []string {
	rank := func(verb string) uint { return uint(slices.Index(verbOrder, verb)) } //nolint:gosec // -1 is to sort last.
	return slices.Compact(slices.SortedFunc(slices.Values(verbs), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a, b))
	}))
}

// Of returns the needs of one program, each with that program's evidence alone.
func Of(all []model.Need, program model.Program) []model.Need {
	var own []model.Need
	for _, need := range all {
		evidence := slices.DeleteFunc(slices.Clone(need.Evidence), func(e model.Evidence) bool {
			return len(e.Programs) > 0 && !slices.Contains(e.Programs, program)
		})
		if len(evidence) > 0 {
			own = append(own, Narrow(need, evidence))
		}
	}
	return own
}

// ByResource merges the gaps of the whole role that one role has on one resource. A verb that is certain is not also given as optional.
func ByResource(gaps []model.Gap) (merged []model.Gap) {
	for _, gap := range gaps {
		isBeside := func(other model.Gap) bool {
			return IsRequested(other.Need) && other.Role.Position.File == gap.Role.Position.File && other.Role.Name == gap.Role.Name &&
				other.Need.Target() == gap.Need.Target() && other.NewRole == gap.NewRole && other.Detail == gap.Detail && other.Fix == gap.Fix
		}
		if !IsRequested(gap.Need) {
			merged = append(merged, gap)
			continue
		}
		gap.Need.Verbs = slices.DeleteFunc(slices.Clone(gap.Need.Verbs), func(verb string) bool {
			return slices.ContainsFunc(gaps, func(other model.Gap) bool {
				return other.Need.Severity > gap.Need.Severity && isBeside(other) && slices.Contains(other.Need.Verbs, verb)
			})
		})
		at := slices.IndexFunc(merged, func(other model.Gap) bool {
			return isBeside(other) && other.Need.Severity == gap.Need.Severity && other.Filled == gap.Filled &&
				other.Need.Strong == gap.Need.Strong && slices.Equal(other.Subjects, gap.Subjects)
		})
		switch {
		case len(gap.Need.Verbs) == 0:
		case at < 0:
			merged = append(merged, gap)
		default:
			into := &merged[at]
			into.Need.Verbs, into.Need.Evidence = SortVerbs(slices.Concat(into.Need.Verbs, gap.Need.Verbs)), slices.Concat(into.Need.Evidence, gap.Need.Evidence)
			if !strings.Contains(into.Paste, gap.Paste) {
				into.Paste += gap.Paste
			}
		}
	}
	return merged
}

// ByProgram gives each program its own needs of the whole role, so that what one is sure of is no error in another's role.
func ByProgram(all []model.Need, programs []model.Program) []model.Need {
	if len(programs) < 2 {
		return all
	}
	split := slices.DeleteFunc(slices.Clone(all), IsRequested)
	requested := slices.DeleteFunc(slices.Clone(all), func(need model.Need) bool { return !IsRequested(need) })
	for _, program := range programs {
		for _, need := range Of(requested, program) {
			for i := range need.Evidence {
				need.Evidence[i].Programs = []model.Program{program}
			}
			split = append(split, need)
		}
	}
	return split
}
