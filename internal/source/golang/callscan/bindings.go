package callscan

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// The server admits a write of a binding only from an account that holds bind on its role, or every permission in that role.

// writtenBinding is what one write puts in a RoleBinding or a ClusterRoleBinding.
type writtenBinding struct {
	writtenObject
	kind  string
	names []objectName
	// references is empty if the binding keeps the roleRef that it has in the cluster.
	references []roleReference
}

type roleReference struct {
	// kind is Role, ClusterRole, or any other string if it is unknown.
	kind  string
	name  objectName
	trail *flow.Trail
}

// addBindingWrites adds the requests for the bindings among objects. roles are those that the source writes.
func (s *scanner) addBindingWrites(objects []writtenObject, roles []*writtenRole) {
	var bindings []writtenBinding
	for _, object := range objects {
		kind := findRBACKind(object.requests[0])
		if (kind == roleBindingKind || kind == clusterRoleBindingKind) && !s.changesOnlyOwnership(object) {
			bindings = append(bindings, writtenBinding{object, kind, s.evalWrittenNames(object), s.evalRoleReferences(object)})
		}
	}
	for _, binding := range bindings {
		references := binding.references
		// A roleRef is immutable, so a binding that the program creates keeps the one that it was created with.
		if len(references) == 0 && !slices.ContainsFunc(bindings, binding.isCreatedBy) {
			references = []roleReference{{name: objectName{pattern: model.AnySubstring}, trail: binding.value.Trail}}
		}
		for _, reference := range references {
			binding.addReferenceRequests(reference, roles)
		}
	}
}

func (binding writtenBinding) isCreatedBy(creator writtenBinding) bool {
	return creator.kind == binding.kind && creator.isCreate() && len(creator.references) > 0 && shareName(binding.names, creator.names)
}

func (s *scanner) evalRoleReferences(binding writtenObject) (references []roleReference) {
	addManifest := func(m manifest, trail *flow.Trail) {
		if m.Node.Kind == yaml.MappingNode && yamldoc.Lookup(m.Node, "roleRef") != nil {
			name := parseObjectName(yamldoc.Text(m.Node, "roleRef", "name"))
			if name.pattern == "" {
				name.pattern = model.AnySubstring
			}
			references = append(references, roleReference{yamldoc.Text(m.Node, "roleRef", "kind"), name, trail})
		}
	}
	if binding.manifest != nil {
		addManifest(*binding.manifest, binding.value.Trail)
		return references
	}
	origins := s.Origins(binding.value.Identity)
	roleRefs := s.Fields(flow.Set{binding.value}, "RoleRef").FlatMap(func(v flow.Identity) flow.Set { return s.Unfold(v, "Kind", "Name") })
	for _, roleRef := range roleRefs.Merged() {
		kinds := withoutEmptyStrings(s.Fields(flow.Set{roleRef}, "Kind"))
		if len(kinds) == 0 {
			kinds = flow.Literally(flow.Hole)
		}
		flow.Pair(kinds, withoutEmptyStrings(s.Fields(flow.Set{roleRef}, "Name")), func(kind, name flow.Value) {
			switch source := s.classifyUnknown(binding, name.Identity); {
			case source == storedValue || source == noValue || binding.isPatch && name.Class == flow.Unknown && name.At == binding.value.At:
			case source == decodedValue && hasPosition(origins, name.At):
				for _, m := range binding.filterManifests(s.findDecodedManifests(name.At)) {
					addManifest(m, name.Trail)
				}
			case source == decodedValue:
				references = append(references, s.listDecodedRoles(name)...)
			default:
				references = append(references, roleReference{s.AsText(kind.Identity).Text, s.newObjectName(name.Identity), name.Trail})
			}
		})
	}
	return references
}

// listDecodedRoles returns the roles that a name which is taken from another decoded object can refer to.
func (s *scanner) listDecodedRoles(name flow.Value) (references []roleReference) {
	for _, m := range s.findDecodedManifests(name.At) {
		switch m.Kind {
		case roleKind, clusterRoleKind:
			references = append(references, roleReference{m.Kind, parseObjectName(m.Name), name.Trail})
		case roleBindingKind, clusterRoleBindingKind:
			kind, roleName := yamldoc.Text(m.Node, "roleRef", "kind"), yamldoc.Text(m.Node, "roleRef", "name")
			references = append(references, roleReference{kind, parseObjectName(roleName), name.Trail})
		default:
			references = append(references, roleReference{name: objectName{pattern: model.AnySubstring}, trail: name.Trail})
		}
	}
	return references
}

func (binding writtenBinding) addReferenceRequests(reference roleReference, roles []*writtenRole) {
	kinds, namespaces := []string{clusterRoleKind, roleKind}, binding.scope.listNamespaces()
	switch {
	case binding.kind == clusterRoleBindingKind:
		kinds, namespaces = []string{clusterRoleKind}, allNamespaces
	case slices.Contains(kinds, reference.kind):
		kinds = []string{reference.kind}
	}
	written := map[string]*model.RoleRules{}
	for _, role := range roles {
		if slices.Contains(kinds, role.kind) && reference.name.isAmong(role.names) {
			if written[role.kind] == nil {
				written[role.kind] = &model.RoleRules{}
			}
			role.mergeRules(written[role.kind])
		}
	}
	for _, kind := range kinds {
		// A reference of unknown kind to the name of a written role is one to that role.
		if len(written) > 0 && written[kind] == nil {
			continue
		}
		for _, namespace := range namespaces {
			request := model.NewBindingWrite(kind, namespace, model.RoleReference{Name: reference.name.pattern, Written: written[kind]})
			binding.addRequest(request, "a binding that it writes", reference.trail)
		}
	}
}
