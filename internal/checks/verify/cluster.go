package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// cluster asks an API server questions. It stores nothing there: a review is answered and dropped.
type cluster struct {
	client *authorizationclient.AuthorizationV1Client
	// resources holds the answers of discovery so far.
	resources map[schema.GroupVersion][]metav1.APIResource
}

func connect(config *rest.Config) (*cluster, error) {
	config = rest.CopyConfig(config)
	// The questions go one at a time, and the default of five a second would only use up the time limit.
	config.QPS = -1
	client, err := authorizationclient.NewForConfig(config)
	return &cluster{client: client, resources: map[schema.GroupVersion][]metav1.APIResource{}}, err
}

func (c *cluster) get(path ...string) *rest.Request {
	return c.client.RESTClient().Get().AbsPath(path...)
}

// isAbsent is false also where the user may not look.
func (c *cluster) isAbsent(ctx context.Context, account Account) (bool, error) {
	err := c.get("/api/v1").Namespace(account.Namespace).Resource("serviceaccounts").Name(account.Name).Do(ctx).Error()
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return apierrors.IsNotFound(err), nil
	}
	return false, err
}

// reviewAccess asks whether an account has a permission. namespace is empty for a request across the cluster.
func (c *cluster) reviewAccess(ctx context.Context, account Account, permission model.Permission, namespace string) (bool, error) {
	spec := authorizationv1.SubjectAccessReviewSpec{
		User:   "system:serviceaccount:" + account.Namespace + ":" + account.Name,
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + account.Namespace, "system:authenticated"},
	}
	if permission.URL != "" {
		spec.NonResourceAttributes = &authorizationv1.NonResourceAttributes{Path: permission.URL, Verb: permission.Verb}
	} else {
		spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Namespace: namespace, Verb: permission.Verb, Name: permission.Name,
			Group: permission.Group, Resource: permission.Resource, Subresource: permission.Subresource,
		}
	}
	review, err := c.client.SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
	if err == nil {
		return review.Status.Allowed, nil
	}
	if apierrors.IsForbidden(err) && namespace != "" && permission.URL == "" {
		// A namespace's administrator may ask about that namespace.
		local := &authorizationv1.LocalSubjectAccessReview{Namespace: namespace, Spec: spec}
		if local, err := c.client.LocalSubjectAccessReviews(namespace).Create(ctx, local, metav1.CreateOptions{}); err == nil {
			return local.Status.Allowed, nil
		}
	}
	return false, err
}

// getRoleRules returns the rules of a Role in namespace, or of a ClusterRole. It returns none if the role is absent or may not be read.
func (c *cluster) getRoleRules(ctx context.Context, resource, namespace, name string) ([]model.RoleRules, error) {
	if len(content.IsPathSegmentName(name)) > 0 {
		return nil, nil
	}
	request := c.get("/apis", rbacv1.SchemeGroupVersion.String()).NamespaceIfScoped(namespace, resource == "roles")
	body, err := request.Resource(resource).Name(name).SetHeader("Accept", "application/json").DoRaw(ctx)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	var role rbacv1.ClusterRole
	if err == nil {
		err = json.Unmarshal(body, &role)
	}
	return []model.RoleRules{{Rules: role.Rules, Incomplete: role.AggregationRule != nil}}, err
}

// served is how a cluster serves a kind.
type served struct {
	resource metav1.APIResource
	// versions is empty if it does not serve the kind at all.
	versions []string
}

func (c *cluster) lookUp(ctx context.Context, kind schema.GroupKind) (served, error) {
	versions, err := c.versionsOf(ctx, kind.Group)
	if err != nil {
		return served{}, fmt.Errorf("list the versions of %s: %w", kind.Group, err)
	}
	var found served
	for _, version := range versions {
		groupVersion := schema.GroupVersion{Group: kind.Group, Version: version}
		resources, err := c.resourcesOf(ctx, groupVersion)
		if err != nil {
			return served{}, fmt.Errorf("list the resources of %s: %w", groupVersion, err)
		}
		at := slices.IndexFunc(resources, func(resource metav1.APIResource) bool {
			// Admission knows each kind in lower case too.
			return !strings.Contains(resource.Name, "/") && (kind.Kind == resource.Kind || kind.Kind == strings.ToLower(resource.Kind))
		})
		if at >= 0 {
			found.resource, found.versions = resources[at], append(found.versions, version)
		}
	}
	return found, nil
}

func (c *cluster) versionsOf(ctx context.Context, group string) ([]string, error) {
	if group == "" {
		return []string{"v1"}, nil
	}
	var found metav1.APIGroup
	if err := c.get("/apis", group).Do(ctx).Into(&found); err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	var versions []string
	for _, version := range found.Versions {
		versions = append(versions, version.Version)
	}
	return versions, nil
}

func (c *cluster) resourcesOf(ctx context.Context, version schema.GroupVersion) ([]metav1.APIResource, error) {
	if resources, asked := c.resources[version]; asked {
		return resources, nil
	}
	prefix := "/apis"
	if version.Group == "" {
		prefix = "/api"
	}
	var list metav1.APIResourceList
	if err := c.get(prefix, version.String()).Do(ctx).Into(&list); err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	c.resources[version] = list.APIResources
	return list.APIResources, nil
}
