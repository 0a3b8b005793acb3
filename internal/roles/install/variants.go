package install

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart/explore"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// maxRenderings bounds the times that one chart is rendered.
const maxRenderings = 256

// variant is a chart as one setting renders it.
type variant struct {
	Objects

	setting explore.Setting
	// refused is set if the chart accepts its defaults and not these values, as it does with `fail`.
	refused bool
}

// variants is the search for the renderings of a chart that differ in access.
type variants struct {
	render func(explore.Setting) (*variant, error)
	// all starts with the defaults.
	all []*variant
	// tried holds nil for a setting that does not render.
	tried map[string]*variant
	// failures holds the first error in each file.
	failures map[string]*model.InputError
	// cutShort is set once the limit has kept a setting from being tried.
	cutShort bool
}

// search renders the settings that each template calls for by itself, then joins those that only make sense together.
func (vs *variants) search(access explore.Access) {
	for _, setting := range access.Grants {
		vs.keep(vs.try(setting))
	}
	single := slices.Clone(vs.all)
	// The list grows, since a role may need its binding, then its workload, then the main role out of the way.
	done := map[string]bool{}
	for i := 0; i < len(vs.all); i++ { //nolint:intrange // A range would fix the length.
		v := vs.all[i]
		for _, account := range v.accounts() {
			for _, grant := range account.Grants {
				for _, lack := range vs.lacks(account, grant, single, access.Others) {
					if key := fmt.Sprint(lack.what, grant.Role.Position, grant.Role.Kind); !done[key] {
						done[key] = true
						vs.keep(vs.join(v, lack))
					}
				}
			}
		}
	}
	for _, setting := range access.Refinements {
		vs.keep(vs.try(setting))
	}
}

// lack is what keeps a rendered role from being the one that a workload depends on.
type lack struct {
	what string
	// settings may supply it, and isMet tells whether one does.
	settings func() []explore.Setting
	isMet    func(*Account, Grant) bool
	role     *Role
}

func (vs *variants) lacks(account *Account, grant Grant, single []*variant, others []explore.Setting) (lacks []lack) {
	role := grant.Role
	add := func(what string, candidates func() []*variant, helps func(*variant) bool, isMet func(*Account, Grant) bool) {
		lacks = append(lacks, lack{what, func() (settings []explore.Setting) {
			for _, v := range candidates() {
				if v != nil && helps(v) {
					settings = append(settings, v.setting)
				}
			}
			return settings
		}, isMet, role})
	}
	known := func() []*variant { return single }
	switch {
	case role.Builtin || grant.Public:
	case grant.Binding == nil:
		add("binding", known, func(v *variant) bool { return v.binds(role) }, func(_ *Account, g Grant) bool { return g.Binding != nil })
	case len(account.Workloads) == 0:
		withOthers := func() []*variant {
			list := slices.Clone(single)
			for _, setting := range others {
				list = append(list, vs.try(setting))
			}
			return list
		}
		runs := func(v *variant) bool {
			return slices.ContainsFunc(v.Workloads, func(w *Workload) bool { return w.Account == account.Name })
		}
		add("workload", withOthers, runs, func(a *Account, _ Grant) bool { return len(a.Workloads) > 0 })
	}
	if grant.Binding == nil || vs.all[0].has(role) {
		return lacks
	}
	for _, other := range account.Grants {
		if main := other.Role; vs.all[0].has(main) && role.StandsInFor(main) {
			add(fmt.Sprint("the absence of ", main.Position), known, func(v *variant) bool { return !v.isBound(main) },
				func(a *Account, _ Grant) bool {
					return !slices.ContainsFunc(a.Grants, func(g Grant) bool { return g.Role.isDeclaredAs(main) })
				})
		}
	}
	return lacks
}

// join returns the first rendering with a variant's values and others in which a lack is met, or nil.
func (vs *variants) join(v *variant, l lack) *variant {
	for _, setting := range l.settings() {
		both, ok := v.setting.With(setting)
		if !ok || vs.try(both) == nil {
			continue
		}
		for _, account := range vs.try(both).accounts() {
			if slices.ContainsFunc(account.Grants, func(g Grant) bool { return g.Role.isDeclaredAs(l.role) && l.isMet(account, g) }) {
				return vs.try(both)
			}
		}
	}
	return nil
}

func (vs *variants) try(setting explore.Setting) *variant {
	v, tried := vs.tried[setting.String()]
	if tried {
		return v
	} else if len(vs.tried) == maxRenderings {
		vs.cutShort = true
		return nil
	}
	v, err := vs.render(setting)
	if failure := asInputError(err, ""); err != nil && vs.failures[failure.Position.File] == nil {
		vs.failures[failure.Position.File] = &model.InputError{Position: failure.Position, Cause: fmt.Errorf("with %s: %w", setting, failure.Cause)}
	}
	vs.tried[setting.String()] = v
	return v
}

func (vs *variants) keep(v *variant) {
	if v != nil && !slices.Contains(vs.all, v) {
		vs.all = append(vs.all, v)
	}
}

// distinct returns the first of the variants that give each kind of access. One that
// the chart refuses is no install, and is kept only if some rule shows in no other.
func (vs *variants) distinct() (distinct []*variant) {
	type shown struct {
		role       model.Position
		kind, rule string
	}
	seen, rules := map[string]bool{}, map[shown]bool{}
	for _, refused := range []bool{false, true} {
		for _, v := range vs.all {
			if v.refused != refused || !v.grants() {
				continue
			}
			before := len(rules)
			for _, role := range v.Roles {
				for _, rule := range role.Rules {
					rules[shown{role.Position, role.Kind, rbacrule.Key(rule)}] = true
				}
			}
			if key := v.fingerprint(); !seen[key] && (!refused || len(rules) > before) {
				seen[key], distinct = true, append(distinct, v)
			}
		}
	}
	return distinct
}

// fingerprint is equal for two renderings with the same access and container settings, whatever their objects are named.
func (o Objects) fingerprint() string {
	var text strings.Builder
	numbers := map[string]int{"": 0, "namespace:": 0}
	number := func(name string) int {
		if _, known := numbers[name]; !known {
			numbers[name] = len(numbers)
		}
		return numbers[name]
	}
	namespace := func(name string) int { return number("namespace:" + name) }
	for _, role := range o.Roles {
		fmt.Fprintln(&text, role.Position, role.declared, role.Kind, number(role.Name), namespace(role.Namespace), role.isUserFacing())
		for _, rule := range role.Rules {
			rule.ResourceNames = make([]string, min(1, len(rule.ResourceNames)))
			text.WriteString(rbacrule.Key(rule) + "\n")
		}
	}
	for _, b := range o.Bindings {
		if b.grantsBuiltin() {
			text.WriteString(b.RoleRef.Name)
		}
		fmt.Fprintln(&text, b.ClusterWide, namespace(b.Namespace), b.RoleRef.Kind, number(b.RoleRef.Name))
		for _, subject := range b.Subjects {
			fmt.Fprintln(&text, subject.Kind, number("account:"+subject.Name), namespace(subject.Namespace))
		}
	}
	for _, workload := range o.Workloads {
		fmt.Fprintln(&text, workload.Position, number("account:"+workload.Account))
		for _, container := range workload.Containers {
			fmt.Fprintln(&text, container.Command, container.Args, container.Environment, container.EnvironmentIncomplete)
		}
	}
	return text.String()
}

func (v *variant) accounts() []*Account { return (&Install{Objects: v.Objects}).Accounts() }

func (v *variant) has(role *Role) bool { return slices.ContainsFunc(v.Roles, role.isDeclaredAs) }

func (v *variant) isBound(role *Role) bool { return v.has(role) && v.binds(role) }

// isDeclaredAs reports whether two rendered roles come from one piece of a template.
func (r *Role) isDeclaredAs(other *Role) bool {
	return r.Position == other.Position && r.declared == other.declared && r.Kind == other.Kind
}

// StandsInFor reports whether r names most of the resources of other, and so may be installed in its place.
func (r *Role) StandsInFor(other *Role) bool {
	mine, theirs := r.resources(), other.resources()
	shared := 0
	for resource := range theirs {
		if mine[resource] {
			shared++
		}
	}
	return 2*shared > len(theirs)
}

func (r *Role) resources() map[schema.GroupResource]bool {
	resources := map[schema.GroupResource]bool{}
	for _, rule := range r.Rules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				resource, _, _ = strings.Cut(resource, "/")
				resources[schema.GroupResource{Group: group, Resource: resource}] = true
			}
		}
	}
	return resources
}
