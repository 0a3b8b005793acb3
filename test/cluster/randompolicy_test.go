package cluster

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

const (
	accountName = "operator"

	resourceCategory = "requests for resources"
	urlCategory      = "requests for URLs"
	roleCategory     = "writes of roles"
	bindingCategory  = "writes of bindings"
)

var (
	sharedNamespaces = []string{"first", "second"}
	objectNames      = []string{"first", "second", "third"}
	requestVerbs     = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
)

// drawnPolicy is the random roles and bindings of one service account.
type drawnPolicy struct {
	random *rand.Rand
	// namespace is the account's, and the prefix of each object's name.
	namespace string
	objects   []client.Object
	roles     []drawnRole
}

// drawnRole is a ClusterRole if its namespace is empty.
type drawnRole struct{ namespace, name string }

// drawnRequest is an HTTP request, and the same as a scan would report it.
type drawnRequest struct {
	category, method, path string
	body                   client.Object
	modelled               []model.Request
}

func drawOne[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func drawSome(random *rand.Rand, maxCount int, values ...string) (drawn []string) {
	for range 1 + random.IntN(maxCount) {
		drawn = append(drawn, drawOne(random, values...))
	}
	return drawn
}

func drawPolicy(random *rand.Rand, index int) *drawnPolicy {
	p := &drawnPolicy{random: random, namespace: fmt.Sprint("policy-", index)}
	p.roles = []drawnRole{{name: rbacrule.AuthDelegator}, {name: "system:discovery"}}
	for i := range 6 {
		role := drawnRole{p.drawNamespace(""), fmt.Sprint(p.namespace, "-", i)}
		p.roles, p.objects = append(p.roles, role), append(p.objects, newRole(role, p.drawRules(4, role.namespace == "")))
	}
	for _, role := range p.roles {
		if random.IntN(4) > 0 {
			p.addBinding(p.drawBindingNamespace(role), role, p.drawSubject())
		}
	}
	admin := drawnRole{name: rbacrule.ClusterAdmin}
	if p.roles = append(p.roles, admin); random.IntN(8) == 0 {
		p.addBinding(p.drawNamespace(), admin, p.drawSubject())
	}
	// A binding in another namespace than its Role grants nothing.
	p.addBinding(p.drawNamespace(), p.roles[2+random.IntN(6)], p.drawSubject())
	p.addDelegationRoles()
	p.addOwnRole("", rbacv1.PolicyRule{APIGroups: []string{"sentinel"}, Resources: []string{"cluster"}, Verbs: []string{"get"}})
	p.addOwnRole(p.namespace, rbacv1.PolicyRule{APIGroups: []string{"sentinel"}, Resources: []string{"namespace"}, Verbs: []string{"get"}})
	return p
}

// addDelegationRoles lets the account write roles and bindings, so that the escalation check decides those requests.
func (p *drawnPolicy) addDelegationRoles() {
	group := []string{rbacv1.GroupName}
	p.addOwnRole("", rbacv1.PolicyRule{APIGroups: group, Resources: []string{"*"}, Verbs: []string{"create", "update"}})
	for range 2 {
		rule := rbacv1.PolicyRule{
			APIGroups: group, Resources: drawSome(p.random, 1, "roles", "clusterroles"), Verbs: drawSome(p.random, 1, "escalate", "bind"),
		}
		if p.random.IntN(2) == 0 {
			rule.ResourceNames = []string{drawOne(p.random, objectNames...), drawOne(p.random, p.roles...).name}
		}
		p.addOwnRole(p.drawNamespace(""), rule)
	}
}

func (p *drawnPolicy) addOwnRole(namespace string, rule rbacv1.PolicyRule) {
	role := drawnRole{namespace, fmt.Sprint(p.namespace, "-own-", len(p.objects))}
	p.objects = append(p.objects, newRole(role, []rbacv1.PolicyRule{rule}))
	p.addBinding(namespace, role, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: p.namespace, Name: accountName})
}

func (p *drawnPolicy) addBinding(namespace string, role drawnRole, subject rbacv1.Subject) {
	p.objects = append(p.objects, newBinding(namespace, fmt.Sprint(p.namespace, "-", len(p.objects)), role, subject))
}

func (p *drawnPolicy) drawNamespace(others ...string) string {
	return drawOne(p.random, slices.Concat(sharedNamespaces, []string{p.namespace}, others, others)...)
}

func (p *drawnPolicy) drawBindingNamespace(role drawnRole) string {
	if role.namespace != "" {
		return role.namespace
	}
	return p.drawNamespace("", "")
}

func (p *drawnPolicy) drawSubject() rbacv1.Subject {
	account := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: p.namespace, Name: accountName}
	return drawOne(p.random, account, account, account,
		rbacv1.Subject{Kind: rbacv1.UserKind, Name: "system:serviceaccount:" + p.namespace + ":" + accountName},
		rbacv1.Subject{Kind: rbacv1.GroupKind, Name: "system:serviceaccounts:" + p.namespace},
		rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: sharedNamespaces[0], Name: accountName},
		rbacv1.Subject{Kind: rbacv1.UserKind, Name: accountName},
	)
}

func (p *drawnPolicy) drawRules(maxCount int, withURLs bool) (rules []rbacv1.PolicyRule) {
	for range 1 + p.random.IntN(maxCount) {
		if withURLs && p.random.IntN(4) == 0 {
			urls := drawSome(p.random, 2, "/readyz", "/readyz/*", "/readyz/ping", "/livez*", "/logs", "*")
			rules = append(rules, rbacv1.PolicyRule{NonResourceURLs: urls, Verbs: drawSome(p.random, 2, "get", "post", "*")})
			continue
		}
		rule := rbacv1.PolicyRule{
			APIGroups: drawSome(p.random, 2, "", "", "apps", "*"),
			Resources: drawSome(p.random, 3,
				"configmaps", "nodes", "namespaces", "pods", "pods/status", "pods/*", "deployments", "deployments/scale", "*/status", "*"),
			Verbs: drawSome(p.random, 3, slices.Concat(requestVerbs, []string{"*", "*"})...),
		}
		if p.random.IntN(3) == 0 {
			rule.ResourceNames = drawSome(p.random, 2, objectNames...)
		}
		rules = append(rules, rule)
	}
	return rules
}

func getRoleKind(namespace string) string {
	if namespace == "" {
		return "ClusterRole"
	}
	return "Role"
}

func newTypeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
}

// newRole uses the type ClusterRole for both kinds, since they encode alike.
func newRole(role drawnRole, rules []rbacv1.PolicyRule) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{TypeMeta: newTypeMeta(getRoleKind(role.namespace)), Namespace: role.namespace, Name: role.name, Rules: rules}
}

func newBinding(namespace, name string, role drawnRole, subjects ...rbacv1.Subject) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		TypeMeta: newTypeMeta(getRoleKind(namespace) + "Binding"), Namespace: namespace, Name: name, Subjects: subjects,
		RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: getRoleKind(role.namespace), Name: role.name},
	}
}

func (p *drawnPolicy) drawRequest() drawnRequest {
	return drawOne(p.random, p.drawResourceRequest, p.drawResourceRequest, p.drawURLRequest, p.drawRoleWrite, p.drawBindingWrite)()
}

func (p *drawnPolicy) drawURLRequest() drawnRequest {
	url := drawOne(p.random, "/readyz", "/readyz/ping", "/livez/ping", "/logs", "/version", "/openid/v1/jwks")
	verb := drawOne(p.random, "get", "get", "post")
	modelled := []model.Request{{URL: url, Verbs: []string{verb}}}
	return drawnRequest{category: urlCategory, method: strings.ToUpper(verb), path: url, modelled: modelled}
}

func (p *drawnPolicy) drawResourceRequest() drawnRequest {
	target := drawOne(p.random,
		"configmaps", "nodes", "namespaces", "namespaces/status", "pods", "pods/status", "deployments", "deployments/scale")
	resource, subresource, _ := strings.Cut(target, "/")
	verb, name, namespace := drawOne(p.random, requestVerbs...), drawOne(p.random, objectNames...), p.drawNamespace()
	if subresource != "" {
		verb = drawOne(p.random, "get", "update", "patch")
	}
	isRead := verb == "list" || verb == "watch"
	if resource == "nodes" || resource == "namespaces" || isRead && p.random.IntN(3) == 0 {
		namespace = ""
	}
	if isRead && p.random.IntN(2) == 0 {
		name = ""
	}
	group := ""
	if resource == "deployments" {
		group = "apps"
	}
	drawn := p.newRequest(verb, schema.GroupResource{Group: group, Resource: resource}, subresource, namespace, name)
	drawn.category = resourceCategory
	return drawn
}

func (p *drawnPolicy) drawRoleWrite() drawnRequest {
	role := drawnRole{p.drawNamespace(""), drawOne(p.random, objectNames...)}
	body, kind := newRole(role, p.drawRules(1, role.namespace == "")), getRoleKind(role.namespace)
	if role.namespace == "" && p.random.IntN(5) == 0 {
		body.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: map[string]string{"a": "b"}}}}
	}
	drawn := p.newWrite(roleCategory, body)
	rules := model.RoleRules{Rules: body.Rules, Aggregated: body.AggregationRule != nil}
	name := model.NamePattern(strings.Join(drawn.modelled[0].Names, ""))
	drawn.modelled = append(drawn.modelled, model.NewRoleWrite(kind, p.convertNamespace(role.namespace), name, rules))
	return drawn
}

func (p *drawnPolicy) drawBindingWrite() drawnRequest {
	role := drawOne(p.random, p.roles...)
	namespace := p.drawBindingNamespace(role)
	drawn := p.newWrite(bindingCategory, newBinding(namespace, drawOne(p.random, objectNames...), role))
	reference := model.RoleReference{Name: model.NamePattern(role.name)}
	drawn.modelled = append(drawn.modelled, model.NewBindingWrite(getRoleKind(role.namespace), p.convertNamespace(namespace), reference))
	return drawn
}

// newWrite creates body by POST or by PUT.
func (p *drawnPolicy) newWrite(category string, body client.Object) drawnRequest {
	resource := rbacv1.Resource(strings.ToLower(body.GetObjectKind().GroupVersionKind().Kind) + "s")
	drawn := p.newRequest(drawOne(p.random, "create", "update"), resource, "", body.GetNamespace(), body.GetName())
	drawn.category, drawn.body = category, body
	return drawn
}

func (p *drawnPolicy) newRequest(verb string, resource schema.GroupResource, subresource, namespace, name string) drawnRequest {
	request := model.Request{
		Kind: schema.GroupVersionKind{Group: resource.Group}, Resource: resource.Resource, Subresource: subresource, Verbs: []string{verb},
		Namespace: p.convertNamespace(namespace), Unnamed: name == "" || verb == "create" || verb == "deletecollection",
	}
	if !request.Unnamed {
		request.Names = []string{name}
	}
	url := "/api/v1"
	if resource.Group != "" {
		url = path.Join("/apis", resource.Group, "v1")
	}
	if namespace != "" {
		url = path.Join(url, "namespaces", namespace)
	}
	url = path.Join(url, resource.Resource)
	switch {
	case verb == "list" || verb == "watch":
		url += fmt.Sprint("?watch=", verb == "watch")
		if name != "" {
			url += "&fieldSelector=metadata.name%3D" + name
		}
	case request.Unnamed:
		url += "?dryRun=All&fieldSelector=metadata.name%3D" + name
	default:
		url = path.Join(url, name, subresource) + "?dryRun=All"
	}
	method := map[string]string{
		"get": http.MethodGet, "list": http.MethodGet, "watch": http.MethodGet, "create": http.MethodPost, "update": http.MethodPut,
		"patch": http.MethodPatch, "delete": http.MethodDelete, "deletecollection": http.MethodDelete,
	}[verb]
	return drawnRequest{method: method, path: url, modelled: []model.Request{request}}
}

func (p *drawnPolicy) convertNamespace(namespace string) model.Namespace {
	switch {
	case namespace == "":
		return model.Namespace{Class: model.AllNamespaces}
	case namespace == p.namespace && p.random.IntN(2) == 0:
		return model.Namespace{Class: model.OwnNamespace}
	}
	return model.Namespace{Class: model.ConstantNamespace, Name: namespace}
}
