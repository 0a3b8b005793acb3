// Package needs turns what the source does into the permissions that the API
// server will ask for, and finds the references that no permission repairs.
package needs

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Options asks for the rules that are otherwise only reported.
type Options struct {
	// Delete asks for delete on the dependents whose references change.
	Delete bool
	// ChartKinds asks for Helm's verbs on the kinds that charts render.
	ChartKinds bool
	// Whole asks for those too, but for the strong ones.
	Whole bool
	// Allowed are the strong permissions that may be written.
	Allowed []model.Grant
}

// Derive returns the needs of the source, sorted, and its faulty references.
func Derive(source model.Source, catalog *kinds.Catalog, options Options) ([]model.Need, []model.Finding) {
	d := &derivation{catalog: catalog, options: options}
	for _, ownership := range source.Ownerships {
		d.addOwnership(ownership)
	}
	for _, adoption := range source.Adoptions {
		d.addAdoption(adoption)
	}
	for _, managed := range source.Managed {
		d.addManaged(managed)
	}
	d.addRequests(source.Requests)
	return d.sorted(), d.findings
}

type derivation struct {
	catalog  *kinds.Catalog
	options  Options
	needs    []model.Need
	findings []model.Finding
}

func (d *derivation) addOwnership(ownership model.Ownership) {
	ownership.Owner = d.asServed(ownership.Owner)
	owner := d.catalog.Lookup(ownership.Owner)
	if ownership.Resource != "" {
		owner.Plural, owner.DefaultPlural, owner.Known = ownership.Resource, false, true
	}
	d.checkScopes(ownership, owner)
	if !ownership.Blocking || !d.checkOwnerExists(ownership, owner) {
		return
	}
	need := newNeed(BlockOwner, ownership.Owner, owner, ownership.Evidence)
	need.Resource += "/finalizers"
	need.Verbs, need.Write, need.Severity = []string{"update"}, true, model.Error
	for _, dependent := range ownership.Dependents {
		need.Dependents = append(need.Dependents, d.catalog.Lookup(dependent).Resource(dependent.Group))
	}
	d.merge(need)
}

func (d *derivation) addAdoption(adoption model.Adoption) {
	dependent := d.catalog.Lookup(adoption.Dependent)
	need := newNeed(ChangeReferences, adoption.Dependent, dependent, adoption.Evidence)
	need.Verbs, need.Write, need.Severity = []string{"delete"}, d.options.Delete || adoption.Requested, errorIf(adoption.Certain)
	need.Dependents = []schema.GroupResource{dependent.Resource(adoption.Dependent.Group)}
	d.merge(need)
}

func (d *derivation) addManaged(managed model.ManagedKind) {
	evidence := managed.Evidence
	if managed.Condition != "" {
		evidence.Chain = append(slices.Clone(evidence.Chain), model.Step{Position: evidence.Site, Note: "switched on by " + managed.Condition})
	}
	need := newNeed(ManageRendered, managed.Kind, d.catalog.Lookup(managed.Kind), evidence)
	need.Verbs, need.Write, need.Severity = slices.Clone(managed.Verbs), d.options.ChartKinds, errorIf(managed.Condition == "")
	need.Evidence[0].Condition = managed.Condition
	if d.options.Whole && !need.Write {
		need.Strong = FindPrivilege(need, d.options.Allowed)
		need.Write = need.Strong == ""
	}
	d.merge(need)
}

// errorIf gives the severity of a refusal that is certain, or else depends on the cluster.
func errorIf(certain bool) model.Severity {
	if certain {
		return model.Error
	}
	return model.Warning
}

func newNeed(purpose model.Purpose, kind schema.GroupVersionKind, info kinds.Info, evidence model.Evidence) model.Need {
	return model.Need{
		Purpose:       purpose,
		Kind:          kind,
		Resource:      info.Plural,
		Scope:         info.Scope,
		DefaultPlural: info.DefaultPlural,
		Evidence:      []model.Evidence{evidence},
	}
}

func (d *derivation) merge(need model.Need) {
	if !d.checkNames(need) {
		return
	}
	need.Evidence[0].Severity, need.Evidence[0].Version = need.Severity, need.Kind.Version
	at := slices.IndexFunc(d.needs, func(other model.Need) bool {
		return other.Purpose == need.Purpose && other.Kind.Group == need.Kind.Group && other.Resource == need.Resource &&
			(!Describe(need).perProgram || slices.Equal(other.Evidence[0].Programs, need.Evidence[0].Programs))
	})
	if at < 0 {
		d.needs = append(d.needs, need)
		return
	}
	merged := &d.needs[at]
	// The first site is the one shown, so it must be one that earns the severity.
	if need.Severity > merged.Severity {
		merged.Severity, merged.Evidence = need.Severity, append(need.Evidence, merged.Evidence...)
	} else {
		merged.Evidence = append(merged.Evidence, need.Evidence...)
	}
	merged.Write = merged.Write || need.Write
	merged.DefaultPlural = merged.DefaultPlural && need.DefaultPlural
	merged.Dependents = append(merged.Dependents, need.Dependents...)
	for _, verb := range need.Verbs {
		merged.Verbs = appendNew(merged.Verbs, verb)
	}
}

func (d *derivation) sorted() []model.Need {
	for i, need := range d.needs {
		slices.SortFunc(need.Dependents, func(a, b schema.GroupResource) int { return cmp.Compare(a.String(), b.String()) })
		d.needs[i].Dependents = slices.Compact(need.Dependents)
	}
	slices.SortStableFunc(d.needs, func(a, b model.Need) int {
		return cmp.Or(cmp.Compare(a.Purpose, b.Purpose), cmp.Compare(a.Kind.Group, b.Kind.Group), cmp.Compare(a.Resource, b.Resource), cmp.Compare(b.Severity, a.Severity))
	})
	return d.needs
}

// Distinct returns sorted needs with those of different programs for the same rule as one.
func Distinct(sorted []model.Need) []model.Need {
	var distinct []model.Need
	for _, need := range sorted {
		if last := len(distinct) - 1; last >= 0 && distinct[last].Purpose == need.Purpose && distinct[last].String() == need.String() && distinct[last].Write == need.Write {
			distinct[last].Evidence = slices.Concat(distinct[last].Evidence, need.Evidence)
			continue
		}
		distinct = append(distinct, need)
	}
	return distinct
}

// Narrow returns a need with only some of its evidence: with the severity that this earns, and the gravest site first.
func Narrow(need model.Need, evidence []model.Evidence) model.Need {
	first := max(0, slices.IndexFunc(evidence, func(e model.Evidence) bool { return e.Severity == model.Error }))
	need.Evidence = slices.Concat(evidence[first:first+1], evidence[:first], evidence[first+1:])
	need.Severity, need.Namespace = need.Evidence[0].Severity, findCommonNamespace(evidence, need.Namespace)
	return need
}

// ByVersion splits a need by the version of the kind that its sites name.
func ByVersion(need model.Need) []model.Need {
	var parts []model.Need
	for _, evidence := range need.Evidence {
		at := slices.IndexFunc(parts, func(part model.Need) bool { return part.Kind.Version == evidence.Version })
		if at < 0 {
			at, parts = len(parts), append(parts, need)
			parts[at].Kind.Version, parts[at].Evidence = evidence.Version, nil
		}
		parts[at].Evidence = append(parts[at].Evidence, evidence)
	}
	return parts
}
