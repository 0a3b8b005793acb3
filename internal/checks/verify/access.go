package verify

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// accessChecker decides the needs of one account by SubjectAccessReviews.
type accessChecker struct {
	*verifier

	account   Account
	manifests *rbacrule.Authorizer
	reviews   map[reviewKey]bool
	// err is that of the first review that failed. No review is sent after it.
	err error
}

type reviewKey struct {
	permission model.Permission
	namespace  string
}

func newAccessChecker(v *verifier, account Account) *accessChecker {
	manifests := rbacrule.NewClusterAuthorizer(account.Rules)
	return &accessChecker{verifier: v, account: account, manifests: manifests, reviews: map[reviewKey]bool{}}
}

func (c *accessChecker) checkNeed(ctx context.Context, need model.Need) error {
	for _, exact := range needs.SplitExact(need) {
		for _, namespace := range c.listNamespaces(exact) {
			required, err := c.listRequiredNeeds(ctx, exact, namespace)
			if err != nil {
				return err
			}
			for _, one := range required {
				c.checkInNamespace(ctx, one, namespace)
			}
		}
	}
	return c.err
}

// listNamespaces returns those in which the server authorizes need. The empty one stands for a request across the cluster.
func (c *accessChecker) listNamespaces(need model.Need) []string {
	switch {
	case need.Namespace.Class == model.ConstantNamespace:
		return []string{need.Namespace.Name}
	case need.Namespace.Class == model.AllNamespaces, need.Scope == model.ClusterScoped && !needs.IsRequested(need):
		return []string{""}
	case need.Namespace.Class == model.OwnNamespace, need.Purpose == needs.Elect, len(c.Namespaces) == 0:
		return []string{c.account.Namespace}
	}
	return c.Namespaces
}

// listRequiredNeeds resolves the roleRef of a written binding in the cluster.
func (c *accessChecker) listRequiredNeeds(ctx context.Context, need model.Need, namespace string) ([]model.Need, error) {
	switch {
	case need.RulesUnknown:
		return nil, nil // The scan reports the write as an unresolved call.
	case need.Binding == nil:
		return []model.Need{need}, nil
	}
	var candidates []model.RoleRules
	var err error
	if len(need.Names) == 1 {
		candidates, err = c.cluster.getRoleRules(ctx, need.Resource, namespace, need.Names[0])
	}
	return needs.ResolveBinding(need, candidates, c.newAuthorizeFunc(ctx, namespace)).Required, err
}

func (c *accessChecker) checkInNamespace(ctx context.Context, need model.Need, namespace string) {
	authorize := c.newAuthorizeFunc(ctx, namespace)
	missing, named := need, need
	missing.Verbs, named.Verbs = authorize.ListVerbs(need, rbacrule.Denied), authorize.ListVerbs(need, rbacrule.Unknown)
	if len(missing.Verbs) > 0 {
		c.add(denied(c.account, missing, namespace))
	}
	if len(named.Verbs) > 0 {
		c.add(rolematch.NewGrantedByNameFinding(named, c.manifests.ListResourceNames(named), c.account.Position, ""))
	}
	isGranted := len(missing.Verbs)+len(named.Verbs) == 0
	if isGranted && c.err == nil && need.Purpose == needs.BlockOwner && namespace != "" && len(c.Namespaces) == 0 {
		c.checkAllNamespaces(ctx, need)
	}
}

// checkAllNamespaces warns of a rule that holds in one namespace, for an operator that watches owners in all.
func (c *accessChecker) checkAllNamespaces(ctx context.Context, need model.Need) {
	authorize, watch := c.newAuthorizeFunc(ctx, ""), need
	watch.Resource, _, _ = strings.Cut(need.Resource, "/")
	watch.Verbs, watch.Unnamed = []string{"watch"}, true
	if authorize.AuthorizeNeed(need).Decision == rbacrule.Denied && authorize.AuthorizeNeed(watch).Decision == rbacrule.Granted {
		c.add(grantedInOwnNamespaceOnly(c.account, need))
	}
	// A user who may ask about one namespace only has had the answer for it.
	if apierrors.IsForbidden(c.err) {
		c.err = nil
	}
}

// newAuthorizeFunc returns an authorizer for requests in namespace. A permission with an unknown name is unknown
// if the cluster grants it for one of the resourceNames in the manifests.
func (c *accessChecker) newAuthorizeFunc(ctx context.Context, namespace string) rbacrule.AuthorizeFunc {
	return func(permission model.Permission) rbacrule.Result {
		isAllowed := func(name string) bool {
			named := permission
			named.Name = name
			return c.review(ctx, named, namespace)
		}
		switch {
		case isAllowed(permission.Name):
			return rbacrule.Result{Decision: rbacrule.Granted}
		case permission.NameUnknown && slices.ContainsFunc(c.manifests.ListResourceNames(permission.ToNeed()), isAllowed):
			return rbacrule.Result{Decision: rbacrule.Unknown, Uncertainty: rbacrule.UncertainName}
		}
		return rbacrule.Result{Decision: rbacrule.Denied}
	}
}

func (c *accessChecker) review(ctx context.Context, permission model.Permission, namespace string) bool {
	key := reviewKey{permission, namespace}
	isAllowed, isCached := c.reviews[key]
	if !isCached && c.err == nil {
		if isAllowed, c.err = c.cluster.reviewAccess(ctx, c.account, permission, namespace); c.err == nil {
			c.reviews[key] = isAllowed
		}
	}
	return isAllowed
}
