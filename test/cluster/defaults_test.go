package cluster

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
)

func TestBuiltinRolesMatchTheServer(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Start(t)
	newEventsRule := func(verbs string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{{APIGroups: []string{"events.k8s.io"}, Resources: []string{"events"}, Verbs: strings.Fields(verbs)}}
	}
	// Each value holds the rules that Kubernetes 1.38 has and the pinned server lacks.
	for name, newerRules := range map[string][]rbacv1.PolicyRule{
		rbacrule.View:       newEventsRule("get list watch"),
		rbacrule.Edit:       newEventsRule("create update patch delete deletecollection"),
		"system:monitoring": {{NonResourceURLs: []string{"/flagz", "/statusz"}, Verbs: []string{"get"}}},

		rbacrule.Admin: nil, rbacrule.ClusterAdmin: nil, rbacrule.AuthDelegator: nil, "system:basic-user": nil, "system:discovery": nil,
		"system:kubelet-api-admin": nil, "system:public-info-viewer": nil, "system:service-account-issuer-discovery": nil,
	} {
		role := rbacv1.ClusterRole{Name: name}
		if slices.Contains(rbacrule.AggregatedRoles, name) {
			role.Name = "system:aggregate-to-" + name
		}
		testcluster.Eventually(t, func() error {
			return cluster.Admin.Client.Get(t.Context(), client.ObjectKeyFromObject(&role), &role)
		})
		actual, expected := rbacrule.GetBuiltinRules("ClusterRole", name), slices.Concat(role.Rules, newerRules)
		_, missing := validation.Covers(actual, expected)
		_, extra := validation.Covers(expected, actual)
		if len(missing)+len(extra) > 0 {
			t.Errorf("%s: missing rules %v, extra rules %v", name, missing, extra)
		}
	}
}
