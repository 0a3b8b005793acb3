package roles_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/checks/excess"
	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const operatorWorkload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: mill, namespace: mill}
spec: {template: {spec: {serviceAccountName: mill, containers: [{name: mill, image: ko://example.com/mill/cmd/mill}]}}}
`

var (
	everyNamespace = model.Namespace{Class: model.AllNamespaces}
	ownNamespace   = model.Namespace{Class: model.OwnNamespace}
	anyNamespace   = model.Namespace{Class: model.UnknownNamespace}
	tenant         = model.Namespace{Class: model.ConstantNamespace, Name: "tenant"}
)

// parseRule reads "GROUP RESOURCES VERBS [NAMES]", with commas in lists and "rbac" and "core" as groups.
func parseRule(spec string) rbacv1.PolicyRule {
	fields := strings.Fields(spec)
	group := model.GroupNamed(fields[0])
	if group == "rbac" {
		group = rbacv1.GroupName
	}
	rule := rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Split(fields[1], ","), Verbs: strings.Split(fields[2], ",")}
	if len(fields) > 3 {
		rule.ResourceNames = strings.Split(fields[3], ",")
	}
	return rule
}

func getRoleKind(namespace string) string {
	if namespace == "" {
		return "ClusterRole"
	}
	return "Role"
}

// formatRole returns a Role, or a ClusterRole if namespace is empty.
func formatRole(namespace, name string, specs ...string) string {
	quote := func(values []string) string { return `["` + strings.Join(values, `", "`) + `"]` }
	manifest := fmt.Sprintf("---\napiVersion: rbac.authorization.k8s.io/v1\nkind: %s\nmetadata:\n  name: %s\n  namespace: %q\nrules:\n",
		getRoleKind(namespace), name, namespace)
	for _, spec := range specs {
		rule := parseRule(spec)
		manifest += fmt.Sprintf("- apiGroups: %s\n  resources: %s\n  verbs: %s\n",
			quote(rule.APIGroups), quote(rule.Resources), quote(rule.Verbs))
		if rule.ResourceNames != nil {
			manifest += "  resourceNames: " + quote(rule.ResourceNames) + "\n"
		}
	}
	return manifest
}

func formatBinding(namespace, roleName string) string {
	return fmt.Sprintf(`---
apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]sBinding
metadata: {name: "%[2]s", namespace: %[3]q}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[1]s, name: "%[2]s"}
subjects:
- {kind: ServiceAccount, name: mill, namespace: mill}
`, getRoleKind(namespace), roleName, namespace)
}

func formatGrant(namespace, name string, specs ...string) string {
	return formatRole(namespace, name, specs...) + formatBinding(namespace, name)
}

func addLabel(manifest, label string) string {
	return strings.Replace(manifest, "metadata:\n", "metadata:\n  labels: {"+label+": \"true\"}\n", 1)
}

// newRequest reads a spec of [parseRule]. The name "-" stands for a request that has none.
func newRequest(namespace model.Namespace, spec string) model.Request {
	rule := parseRule(spec)
	request := model.Request{Kind: schema.GroupVersionKind{Group: rule.APIGroups[0]}, Verbs: rule.Verbs, Namespace: namespace}
	request.Resource, request.Subresource, _ = strings.Cut(rule.Resources[0], "/")
	if request.Unnamed = slices.Contains(rule.ResourceNames, "-"); !request.Unnamed {
		request.Names = rule.ResourceNames
	}
	return request
}

func newRoleWrite(namespace model.Namespace, spec string) model.Request {
	return model.NewRoleWrite("Role", namespace, "", model.RoleRules{Rules: []rbacv1.PolicyRule{parseRule(spec)}})
}

func newBindingWrite(name model.NamePattern) model.Request {
	return model.NewBindingWrite("ClusterRole", tenant, model.RoleReference{Name: name})
}

type authorizationCase struct {
	// manifest follows the workload in one file, and otherFile is a second file beside it.
	manifest, otherFile string
	requests            []model.Request
	allowed             []model.Grant
	unresolved          []model.OpenRequest
	// expected has a regular expression for each finding and each planned addition.
	expected []string
}

// listResults returns the findings of check --all, and a line for each addition that --all plans.
func (c authorizationCase) listResults(t *testing.T) (results []string) {
	t.Helper()
	root := t.TempDir()
	for name, content := range map[string]string{
		"go.mod": "module example.com/mill\n", "cmd/mill/main.go": "package main\n",
		"deploy/mill.yaml": operatorWorkload + c.manifest, "deploy/other.yaml": c.otherFile,
	} {
		testtool.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o750))
		testtool.Must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	source, catalog := model.Source{Programs: []model.Program{{Dir: "cmd/mill"}}, Requests: slices.Clone(c.requests)}, kinds.New()
	for i := range source.Requests {
		site := model.Position{File: "cmd/mill/main.go", Line: i + 1}
		source.Requests[i].Evidence = model.Evidence{Site: site, Programs: source.Programs, Reason: "a call"}
	}
	derived, _ := needs.Derive(source, catalog, needs.Options{Whole: true, Allowed: c.allowed})
	roles, err := roleplan.Discover(project.New(root, nil), config.Config{}, nil)
	testtool.Must(t, err)
	plan, err := roles.Plan(derived, source.Programs, roleplan.Options{Whole: true})
	testtool.Must(t, err)
	var open []model.Gap
	for _, gap := range plan.Gaps {
		if gap.Filled {
			results = append(results, fmt.Sprintf("add %s to %s in %s", gap.Need, gap.Role, cmp.Or(gap.Role.Namespace, "the cluster")))
		} else {
			open = append(open, gap)
		}
	}
	unused := excess.Find(plan.Match.ListRoleUsages(needs.ListExplanations(source, catalog)), excess.Source{Open: c.unresolved})
	for _, finding := range slices.Concat(needs.Findings(open), plan.Findings, unused) {
		results = append(results, fmt.Sprintf("%s %s: %s %v", finding.Severity, finding.Code.ID, finding.Message, finding.Chain))
	}
	return results
}

func runAuthorizationCases(t *testing.T, cases map[string]authorizationCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			results := c.listResults(t)
			isAbsent := func(pattern string) bool {
				return !slices.ContainsFunc(results, regexp.MustCompile(pattern).MatchString)
			}
			if len(results) != len(c.expected) || slices.ContainsFunc(c.expected, isAbsent) {
				t.Errorf("got\n%s\nexpected\n%s", strings.Join(results, "\n"), strings.Join(c.expected, "\n"))
			}
		})
	}
}

func TestNamespacesDecidePermissions(t *testing.T) {
	listNodes, mainRole := newRequest(everyNamespace, "core nodes list -"), formatGrant("", "mill", "core nodes list")
	runAuthorizationCases(t, map[string]authorizationCase{
		"a Role does not grant a list across the cluster": {
			manifest: mainRole + formatGrant("mill", "local", "core services list"),
			requests: []model.Request{listNodes, newRequest(everyNamespace, "core services list -")},
			expected: []string{"add list on services .* to ClusterRole mill"},
		},
		"a list across the cluster by an account with only Roles": {
			manifest: formatGrant("mill", "mill", "core services list"),
			requests: []model.Request{newRequest(everyNamespace, "core services list -")},
			expected: []string{"error missing-permission: the operator lacks list on services.* across the cluster"},
		},
		"a Role may grant a request in an unknown namespace": {
			manifest: formatGrant("tenant", "mill", "core services list"),
			requests: []model.Request{newRequest(anyNamespace, "core services list -"), newRequest(tenant, "core services list -")},
		},
		"a confined need goes into the Role of its namespace": {
			manifest: mainRole + formatGrant("mill", "local", "core services get") + formatGrant("tenant", "remote", "core pods get"),
			requests: []model.Request{
				listNodes, newRequest(ownNamespace, "core services get"), newRequest(tenant, "core services get"),
				newRequest(tenant, "core pods get"),
			},
			expected: []string{"add get on services .* to Role remote in tenant"},
		},
		"a confined read of Secrets gets a new Role and is not privileged": {
			manifest: mainRole,
			requests: []model.Request{listNodes, newRequest(tenant, "core secrets list -")},
			expected: []string{"add list on secrets .* to Role .* in tenant"},
		},
		"a rule across the cluster replaces the confined one": {
			manifest: mainRole,
			requests: []model.Request{listNodes, newRequest(tenant, "core pods get"), newRequest(anyNamespace, "core pods get")},
			expected: []string{"add get on pods .* to ClusterRole mill"},
		},
		"a Role grants get on its own Namespace only": {
			manifest: formatGrant("tenant", "mill", "core namespaces get"),
			requests: []model.Request{newRequest(anyNamespace, "core namespaces get tenant,other")},
			expected: []string{"error missing-permission: the operator lacks get on namespaces"},
		},
		"a RoleBinding in another namespace than its Role": {
			manifest: formatBinding("mill", "mill"), otherFile: formatRole("staging", "mill", "core pods get"),
			requests: []model.Request{newRequest(anyNamespace, "core pods get")},
			expected: []string{"error missing-permission: .*the Role is in the namespace staging, and its RoleBinding in mill"},
		},
		"default grants and built-in roles": {
			manifest: mainRole + formatBinding("", "edit") + formatBinding("kube-system", "extension-apiserver-authentication-reader"),
			requests: []model.Request{
				listNodes, newRequest(tenant, "events.k8s.io events create -"), {URL: "/openid/v1/jwks", Verbs: []string{"get"}},
				newRequest(everyNamespace, "certificates.k8s.io clustertrustbundles list -"), {URL: "/readyz/etcd", Verbs: []string{"get"}},
			},
			expected: []string{"add get on /readyz/etcd to ClusterRole mill"},
		},
	})
}

func TestNamesDecidePermissions(t *testing.T) {
	named := formatGrant("", "mill", "core services get,list,create,update web")
	used := []model.Request{newRequest(anyNamespace, "core services get,list,create,update web")}
	newCase := func(spec string, expected ...string) authorizationCase {
		return authorizationCase{manifest: named, requests: append(slices.Clone(used), newRequest(anyNamespace, spec)), expected: expected}
	}
	runAuthorizationCases(t, map[string]authorizationCase{
		"another constant name":           newCase("core services get api", "add get on services named api "),
		"another verb keeps the name":     newCase("core services delete web", "add delete on services named web "),
		"a list with no name selector":    newCase("core services list -", "add list on services in "),
		"a create by POST":                newCase("core services create -", "add create on services in "),
		"a read of an unknown name":       newCase("core services get", "warning granted-by-name: get on services"),
		"an update of a readable object":  newCase("core services update"),
		"another verb on an unknown name": newCase("core services delete", "error missing-permission: the operator lacks delete on services"),
	})
}

func TestAlternativesDecidePermissions(t *testing.T) {
	createRole, createBinding := newRequest(tenant, "rbac roles create -"), newRequest(tenant, "rbac rolebindings create -")
	writeRole := []model.Request{createRole, newRoleWrite(tenant, "core pods delete")}
	worker := formatRole("", "worker", "core pods deletecollection")
	runAuthorizationCases(t, map[string]authorizationCase{
		"escalate":           {manifest: formatGrant("", "mill", "rbac roles create,escalate"), requests: writeRole},
		"the rules of roles": {manifest: formatGrant("", "mill", "rbac roles create", "core pods delete"), requests: writeRole},
		"escalate by name does not allow a POST": {
			manifest: formatGrant("tenant", "mill", "rbac roles create", "rbac roles escalate worker"), requests: writeRole,
			expected: []string{"add delete on pods .* to Role mill in tenant"},
		},
		"a wildcard in a written role explains nothing beside escalate": {
			manifest: formatGrant("", "mill", "rbac roles create,escalate", "core pods delete"),
			requests: []model.Request{createRole, newRoleWrite(tenant, "* * *")},
			expected: []string{"unexplained-grant: no call needs delete on pods"},
		},
		"the rules of a role in the install": {
			manifest: formatGrant("", "mill", "rbac rolebindings create", "core pods deletecollection") + worker,
			requests: []model.Request{createBinding, newBindingWrite("worker")},
		},
		"a missing rule of a role in the install": {
			manifest: formatGrant("tenant", "mill", "rbac rolebindings create") + worker,
			requests: []model.Request{createBinding, newBindingWrite("worker")},
			expected: []string{"add deletecollection on pods .* to Role mill in tenant"},
		},
		"bind on a ClusterRole in the binding's namespace": {
			manifest: formatGrant("tenant", "mill", "rbac rolebindings create", "rbac clusterroles bind view"),
			requests: []model.Request{createBinding, newBindingWrite("view")},
		},
		"neither bind nor the rules of a built-in role": {
			manifest: formatGrant("", "mill", "rbac rolebindings create"),
			requests: []model.Request{createBinding, newBindingWrite("view")},
			expected: []string{"error missing-strong-permission: the operator lacks bind on clusterroles named view"},
		},
		"a role with unknown rules": {
			manifest: formatGrant("", "mill", "rbac rolebindings create", "core pods delete"),
			requests: []model.Request{createBinding, newBindingWrite(model.AnySubstring)},
			expected: []string{"warning missing-strong-permission: .* bind on clusterroles", "undecided-grant: .*delete on pods.*the binding"},
		},
		"constrained impersonation": {
			manifest: formatGrant("", "mill", "authentication.k8s.io serviceaccounts impersonate:serviceaccount deployer"),
			requests: []model.Request{newRequest(tenant, "core serviceaccounts impersonate deployer")},
		},
	})
}

func TestWildcardsTakeAllow(t *testing.T) {
	manifest, createRole := formatGrant("tenant", "mill", "rbac roles create"), newRequest(tenant, "rbac roles create -")
	cases := map[string]authorizationCase{
		"allowed": {
			manifest: manifest, requests: []model.Request{createRole, newRoleWrite(tenant, "core pods *")},
			allowed: []model.Grant{{Resource: "pods"}}, expected: []string{`add \* on pods`},
		},
		"URL": {
			manifest: formatGrant("", "mill", "rbac roles create"), requests: []model.Request{createRole, {URL: "/logs/*", Verbs: []string{"get"}}},
			expected: []string{"error missing-strong-permission"},
		},
	}
	for _, spec := range []string{"core pods *", "* pods get", "core * get", "core */exec create", "core secrets get,*"} {
		cases[spec] = authorizationCase{
			manifest: manifest, requests: []model.Request{createRole, newRoleWrite(tenant, spec)},
			expected: []string{"error missing-strong-permission"},
		}
	}
	runAuthorizationCases(t, cases)
}

func TestSharedRolesAreNotEdited(t *testing.T) {
	requests := []model.Request{newRequest(anyNamespace, "core pods get,delete"), newRequest(everyNamespace, "core nodes list -")}
	shared, own := formatGrant("", "readers", "core pods get"), formatGrant("", "mill", "core nodes list")
	aggregator := "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: tenants},\n" +
		" aggregationRule: {clusterRoleSelectors: [{matchLabels: {tenants: \"true\"}}]}}\n"
	cases := map[string]authorizationCase{}
	for name, manifest := range map[string]string{
		"aggregated into view":            addLabel(shared, "rbac.authorization.k8s.io/aggregate-to-view"),
		"aggregated into a foreign role":  addLabel(shared, "example.org/aggregate-to-manager"),
		"aggregated into an unbound role": addLabel(shared, "tenants") + aggregator,
		"bound to a group":                shared + "- {kind: Group, name: developers}\n",
		"bound to a user":                 shared + "- {kind: User, name: alice}\n",
		"bound to another account":        shared + "- {kind: ServiceAccount, name: monitor, namespace: mill}\n",
		"bound to a namesake":             shared + "- {kind: ServiceAccount, name: mill, namespace: tenant}\n",
	} {
		cases[name] = authorizationCase{
			manifest: manifest + own, requests: requests, expected: []string{"add delete on pods .* to ClusterRole mill"},
		}
	}
	runAuthorizationCases(t, cases)
}

func TestUnusedGrants(t *testing.T) {
	getPod := newRequest(anyNamespace, "core pods get")
	newCase := func(spec string, request model.Request, expected ...string) authorizationCase {
		manifest := formatGrant("", "mill", "core pods get", spec)
		return authorizationCase{manifest: manifest, requests: []model.Request{getPod, request}, expected: expected}
	}
	getRedis := model.Request{Kind: schema.GroupVersionKind{Group: "example.org", Version: "v1", Kind: "Redis"}, Verbs: []string{"get"}}
	runAuthorizationCases(t, map[string]authorizationCase{
		"create on update": newCase("core services create,update", newRequest(anyNamespace, "core services update")),
		"an unresolved create that can write a role": {
			manifest:   formatGrant("", "mill", "core pods get,delete", "rbac roles create"),
			unresolved: []model.OpenRequest{{Verbs: []string{"create"}}},
			requests:   []model.Request{getPod}, expected: []string{"undecided-grant: .*delete on pods", "undecided-grant: .*create on roles"},
		},
		"an unresolved create that cannot write a role": {
			manifest: formatGrant("", "mill", "core pods get,delete"), unresolved: []model.OpenRequest{{Verbs: []string{"create"}}},
			requests: []model.Request{getPod}, expected: []string{"unexplained-grant: no call needs delete on pods"},
		},
		"an unsendable verb":        newCase("example.org quotas consume", getPod, "undecided-grant: .*consume on quotas"),
		"an unsendable subresource": newCase("core nodes/stats get", getPod, "undecided-grant: .*nodes/stats"),
		"escalate with no write":    newCase("rbac roles escalate", getPod, "unexplained-grant: no call needs escalate"),
		"an unused finalizers rule": newCase("apps */finalizers update", getPod, `unexplained-grant: no call needs update on \*/finalizers`),
		"a guessed plural":          newCase("example.org redises get", getRedis, "add get on redis ", "undecided-grant: .*redises.* is a guess"),
		"a confirmed plural":        newCase("example.org redis,queues get", getRedis, "unexplained-grant: no call needs get on queues"),
	})
}

func TestAnInvalidFileWithABindingIsReported(t *testing.T) {
	runAuthorizationCases(t, map[string]authorizationCase{"a tab as indentation": {
		manifest: formatGrant("", "mill", "core pods get"), otherFile: formatBinding("tenant", "other") + "\t- {kind: Group, name: a}\n",
		requests: []model.Request{newRequest(anyNamespace, "core pods get")}, expected: []string{"unread-role"},
	}})
}

func TestOLMGrantsTheOperatorCondition(t *testing.T) {
	const csv = `apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: mill.v1}
spec:
  install:
    spec:
      deployments:
      - name: bundled
        spec: {template: {spec: {serviceAccountName: bundled, containers: [{name: mill, image: ko://example.com/mill/cmd/mill}]}}}
      clusterPermissions:
      - serviceAccountName: bundled
        rules:
        - {apiGroups: [""], resources: [pods], verbs: [get]}
`
	runAuthorizationCases(t, map[string]authorizationCase{"only to the account of a bundle": {
		manifest: formatGrant("mill", "mill", "core pods get"), otherFile: csv,
		requests: []model.Request{
			newRequest(ownNamespace, "core pods get"), newRequest(ownNamespace, "operators.coreos.com operatorconditions get"),
		},
		expected: []string{"add get on operatorconditions .* to Role mill in mill"},
	}})
}
