package install

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Holder is a subject that receives every rule of a role.
type Holder struct {
	// Description names the subject for a message, as in "Group developers".
	Description string
	// Account and Grant are set only for a service account of an install.
	Account *Account
	Grant   Grant
}

// ListProjectInstalls returns all the installs of the project, this one included.
func (i *Install) ListProjectInstalls() []*Install {
	if !slices.Contains(i.neighbours, i) {
		return append(slices.Clip(i.neighbours), i)
	}
	return i.neighbours
}

// ListHolders returns the holders of each role of installs, through bindings and through aggregation.
func ListHolders(installs []*Install) map[*Role][]Holder {
	holders := map[*Role][]Holder{}
	var aggregators []*Role
	for _, i := range installs {
		i.addBoundHolders(holders)
		aggregators = append(aggregators, newResolver(i).aggregators...)
	}
	for _, i := range installs {
		r := newResolver(i)
		r.aggregators = aggregators
		for _, role := range i.Roles {
			if !role.isUserFacing() && !r.hasForeignAggregationLabel(role) {
				continue
			}
			for _, member := range r.withoutAggregates([]*Role{role}, &Binding{Source: role.Source}) {
				holders[member] = append(holders[member], Holder{Description: "by the aggregation label of " + role.Name})
			}
		}
	}
	addVariantHolders(installs, holders)
	return holders
}

// addVariantHolders gives each role of a chart the further holders that it has in other variants.
// A user can combine the values of two variants, and that combination is not rendered.
func addVariantHolders(installs []*Install, holders map[*Role][]Holder) {
	type declaration struct {
		position   model.Position
		kind, name string
	}
	renderings := map[declaration][]*Role{}
	for _, i := range installs {
		for _, role := range i.Roles {
			if key := (declaration{role.Position, role.Kind, role.Name}); len(i.Variants) > 1 {
				renderings[key] = append(renderings[key], role)
			}
		}
	}
	for _, roles := range renderings {
		var all []Holder
		for _, role := range roles {
			all = append(all, holders[role]...)
		}
		for _, role := range roles {
			for _, holder := range all {
				if !slices.ContainsFunc(holders[role], holder.isSameSubject) {
					holders[role] = append(holders[role], holder)
				}
			}
		}
	}
}

func (h Holder) isSameSubject(other Holder) bool {
	if h.Account == nil || other.Account == nil {
		return h.Description == other.Description
	}
	return h.Account.Name == other.Account.Name
}

func (i *Install) addBoundHolders(holders map[*Role][]Holder) {
	type boundRole struct {
		binding *Binding
		role    *Role
	}
	accounts := map[boundRole][]Holder{}
	for _, account := range i.Accounts() {
		for _, grant := range account.Grants {
			key := boundRole{grant.Binding, grant.Role}
			accounts[key] = append(accounts[key], Holder{Account: account, Grant: grant})
		}
	}
	r := newResolver(i)
	for _, binding := range i.Bindings {
		roles, _ := r.resolveAnywhere(binding)
		for _, role := range roles {
			for _, subject := range binding.Subjects {
				holders[role] = append(holders[role], binding.resolveHolder(subject, accounts[boundRole{binding, role}]))
			}
		}
	}
	for _, binding := range i.unjoinedBindings {
		for _, role := range r.resolve(binding) {
			for _, subject := range binding.Subjects {
				// A binding for an account that holds the role already is an alternative, such as one for another namespace.
				isSameAccount := func(holder Holder) bool { return holder.Account != nil && holder.Account.Name == subject.Name }
				if subject.Kind != rbacv1.ServiceAccountKind || !slices.ContainsFunc(holders[role], isSameAccount) {
					holders[role] = append(holders[role], Holder{Description: subject.Kind + " " + subject.Name + " in " + binding.Position.File})
				}
			}
		}
	}
}

// listUnjoinedBindings returns the bindings of the plain manifests that are part of no install. Examples are left out.
func (s *Search) listUnjoinedBindings() []*Binding {
	isJoined := map[*Binding]bool{}
	for _, found := range s.Installs {
		for _, binding := range found.Bindings {
			isJoined[binding] = true
		}
	}
	var unjoined []*Binding
	for _, file := range s.files {
		if !file.rendered && !project.AnySide.Holds(file.name) {
			unjoined = append(unjoined, slices.DeleteFunc(slices.Clone(file.Bindings), func(binding *Binding) bool { return isJoined[binding] })...)
		}
	}
	return unjoined
}

// resolveHolder returns the holder for one of the binding's subjects. candidates are the accounts that the binding applies to.
func (b *Binding) resolveHolder(subject rbacv1.Subject, candidates []Holder) Holder {
	accounts := (&Binding{Subjects: []rbacv1.Subject{subject}}).accounts()
	if len(accounts) == 0 {
		return Holder{Description: subject.Kind + " " + subject.Name}
	}
	subject = accounts[0]
	// The namespace can be a placeholder, unless the binding has the same name in another namespace too.
	isUniqueName := !slices.ContainsFunc(b.accounts(), func(other rbacv1.Subject) bool {
		return other.Name == subject.Name && other.Namespace != subject.Namespace
	})
	for _, holder := range candidates {
		if holder.Account.Name == subject.Name && (isUniqueName || SameNamespace(b.namespaceOf(subject), holder.Account.Namespace)) {
			holder.Description = rbacv1.ServiceAccountKind + " " + subject.Name
			if found := holder.Account.Install; !found.Loose {
				holder.Description += " in " + found.Name + model.With(found.Values)
			}
			return holder
		}
	}
	return Holder{Description: rbacv1.ServiceAccountKind + " " + subject.Name + " in namespace " + b.namespaceOf(subject)}
}

// MayGrantLess reports whether the part of the install that was not read can remove rules: patches or template actions.
func (i *Install) MayGrantLess() bool { return i.Incomplete != nil && (i.unpatched || i.Render == nil) }
