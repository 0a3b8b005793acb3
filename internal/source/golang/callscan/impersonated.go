package callscan

import (
	"maps"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

const serviceAccountPrefix = "system:serviceaccount:"

// addImpersonationRequests adds what the server authorizes for an impersonated identity.
// parts holds the values of the fields of a rest.ImpersonationConfig, by name.
func (s *scanner) addImpersonationRequests(one *site, parts map[string]flow.Set) {
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		values := parts[part]
		switch part {
		case "Groups":
			values = values.FlatMap(s.listStrings)
		case "Extra":
			values = s.Fields(values, "[key]")
		}
		for _, v := range withoutEmptyStrings(values) {
			s.addImpersonation(one, part, v)
		}
	}
}

// listStrings returns the elements of a list, or a string itself.
func (s *scanner) listStrings(v flow.Identity) flow.Set {
	if v.Class == flow.Text {
		return flow.Single(v)
	}
	return s.Elements(flow.Single(v))
}

func (s *scanner) addImpersonation(one *site, part string, v flow.Value) {
	request := newRequest(model.Sent, "a client that impersonates", "impersonate")
	request.When = s.conditions.ForProgram(model.Program{}).TestFlagGiven(v.At)
	add := func(group, resource string, sc scope) {
		kind := kubeapi.ResourceValue(schema.GroupResource{Group: group, Resource: resource})
		s.addScopedRequests(one, request, sc, flow.Set{{Identity: kind, Trail: v.Trail}})
	}
	text := s.AsText(v.Identity).Text
	named := scope{namespaces: allNamespaces, names: s.evalNames(flow.Set{v})}
	account, isAccount := strings.CutPrefix(text, serviceAccountPrefix)
	switch constant, _, hasHole := strings.Cut(text, flow.Hole); {
	case part == "Groups":
		add("", "groups", named)
	case part == "UID":
		add(authenticationv1.GroupName, "uids", named)
	case part == "Extra" && hasHole:
		one.addUnresolved(request, v.Trail, "the keys of the user's extra fields are known only at run time")
	case part == "Extra":
		add(authenticationv1.GroupName, "userextras/"+strings.ToLower(text), scope{namespaces: allNamespaces})
	case isAccount:
		namespace, name, _ := strings.Cut(account, ":")
		add("", "serviceaccounts", scope{namespaces: parseNamespace(namespace), names: s.evalNames(flow.Literally(name))})
	case hasHole && strings.HasPrefix(serviceAccountPrefix, constant):
		add("", "serviceaccounts", scope{})
		add("", "users", named)
	default:
		add("", "users", named)
	}
}
