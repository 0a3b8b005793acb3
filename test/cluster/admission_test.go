package cluster

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testcluster"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func crd(kind, plural, scope string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.example.com}
spec:
  group: example.com
  scope: %[3]s
  names: {kind: %[1]s, plural: %[2]s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`, kind, plural, scope)
}

var crds = crd("Widget", "widgets", "Namespaced") + crd("Gadget", "gadgetry", "Namespaced") + crd("Fleet", "fleets", "Cluster")

// manifests returns an operator that may write its dependent, and has the row's rules besides.
func (r row) manifests(t *testing.T, account string) string {
	t.Helper()
	rules, err := yaml.Marshal(append([]rbacv1.PolicyRule{rule("", r.dependentResource(), "get", "create", "update", "patch")}, r.rules...))
	testtool.Must(t, err)
	kind, namespace := "ClusterRole", ""
	if r.throughRole {
		kind, namespace = "Role", ", namespace: default"
	}
	return fmt.Sprintf(`apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]s
metadata: {name: %[2]s%[3]s}
rules:
%[4]s---
apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]sBinding
metadata: {name: %[2]s%[3]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[1]s, name: %[2]s}
subjects: [{kind: ServiceAccount, name: %[2]s, namespace: default}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[2]s, namespace: default}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec: {serviceAccountName: %[2]s, containers: [{name: manager, image: operator}]}
`, kind, account, namespace, rules)
}

func (r row) dependentKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Version: "v1", Kind: cmp.Or(r.dependent, "ConfigMap")}
}

func (r row) dependentResource() string { return strings.ToLower(r.dependentKind().Kind) + "s" }

func (r row) object(name string, references []metav1.OwnerReference) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(r.dependentKind())
	object.SetName(name)
	object.SetNamespace("default")
	object.SetOwnerReferences(references)
	return object
}

// askServer makes the row's write as its operator.
func (r row) askServer(t *testing.T, cluster *testcluster.Cluster, name string) error {
	t.Helper()
	cluster.Apply(t, r.manifests(t, name))
	account := cluster.ServiceAccount(t, "default", name)
	account.WaitForAccess(t, authorizationv1.ResourceAttributes{Namespace: "default", Resource: r.dependentResource(), Verb: "create"}, true)
	old, object := r.object(name, r.before), r.object(name, r.references)
	object.SetLabels(map[string]string{"changed": "yes"})
	if r.exists {
		testtool.Must(t, cluster.Admin.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(old.DeepCopy()), client.FieldOwner("operator")))
	}
	switch r.by {
	case dryRun:
		return account.Client.Create(t.Context(), object, client.DryRunAll)
	case apply:
		return account.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("operator"))
	case update:
		return account.Client.Update(t.Context(), object)
	case patch:
		return account.Client.Patch(t.Context(), object, client.MergeFrom(old))
	default:
		return account.Client.Create(t.Context(), object)
	}
}

// source is what a scan would make of code that does the row's write.
func (r row) source() model.Source {
	source := model.Source{Programs: []model.Program{{}}}
	evidence := model.Evidence{Site: model.Position{File: "main.go", Line: 1}, Programs: source.Programs}
	for _, reference := range r.references {
		if !slices.ContainsFunc(r.before, func(old metav1.OwnerReference) bool { return reflect.DeepEqual(old, reference) }) {
			source.Ownerships = append(source.Ownerships, model.Ownership{
				Owner: schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind), Spelled: true, Evidence: evidence,
				Blocking:   reference.BlockOwnerDeletion != nil && *reference.BlockOwnerDeletion,
				Dependents: []schema.GroupVersionKind{r.dependentKind()},
			})
		}
	}
	if r.exists && !reflect.DeepEqual(r.before, r.references) {
		source.Adoptions = []model.Adoption{{Dependent: r.dependentKind(), Certain: true, Evidence: evidence}}
	}
	return source
}

// askOurselves returns what check would find.
func (r row) askOurselves(t *testing.T, name string) []model.Finding {
	t.Helper()
	p := project.New(t.TempDir(), map[string][]byte{"deploy/crds.yaml": []byte(crds), "deploy/operator.yaml": []byte(r.manifests(t, name))})
	catalog, err := kinds.Load(p)
	testtool.Must(t, err)
	for _, kind := range []string{"Widget", "Gadget", "Fleet"} {
		catalog.Declare([]model.DeclaredKind{{Kind: schema.FromAPIVersionAndKind(ownVersion, kind), Position: model.Position{File: "api.go"}}})
	}
	source := r.source()
	needed, faults := needs.Derive(source, catalog, needs.Options{})
	found, err := roleplan.Discover(p, config.Config{}, nil)
	testtool.Must(t, err)
	plan, err := found.Plan(needed, source.Programs, roleplan.Options{})
	testtool.Must(t, err)
	return slices.Concat(faults, plan.Findings, needs.Findings(plan.Gaps))
}

func TestAdmission(t *testing.T) {
	cluster := testcluster.Start(t)
	cluster.Apply(t, crds)
	cluster.WaitForOwner(t, schema.FromAPIVersionAndKind(ownVersion, "Fleet"))
	// Admission takes up to 30 seconds to learn of it, which pass while the rows run.
	awaitLateOwner := installLateOwner(t, cluster)
	for i, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			name := fmt.Sprintf("row-%d", i)
			answer := r.askServer(t, cluster, name)
			expectAnswer(t, answer, r.refusal)
			findings := r.askOurselves(t, name)
			quotesTheServer := slices.ContainsFunc(findings, func(finding model.Finding) bool {
				return answer != nil && finding.Severity == model.Error && finding.ClusterError != "" && strings.Contains(answer.Error(), finding.ClusterError)
			})
			var codes []string
			for _, finding := range findings {
				codes = append(codes, finding.Code.ID)
			}
			if certain := answer != nil && r.stillFound == ""; certain && !quotesTheServer || !certain && strings.Join(codes, " ") != r.stillFound {
				t.Errorf("the server's refusal is %v, but we find %+v", answer, findings)
			}
		})
	}
	t.Run("a CRD installed a moment ago is admitted later", awaitLateOwner)
}

// installLateOwner sees a new kind refused, and returns the test that it is admitted in the end.
func installLateOwner(t *testing.T, cluster *testcluster.Cluster) func(*testing.T) {
	t.Helper()
	// Admission may happen to refresh its kinds just after one CRD, but not after each of three.
	for _, kind := range []string{"Early", "Late", "Last"} {
		name := strings.ToLower(kind)
		late := row{rules: finalizersOf(ownGroup, name), references: blocking(ownVersion, kind), by: dryRun}
		cluster.WaitForOwner(t, schema.FromAPIVersionAndKind(ownVersion, "Fleet"))
		cluster.Apply(t, crd(kind, name, "Namespaced"))
		if err := late.askServer(t, cluster, name); err != nil {
			expectAnswer(t, err, mappingRefusal)
			return func(t *testing.T) {
				cluster.WaitForOwner(t, schema.FromAPIVersionAndKind(ownVersion, kind))
				expectAnswer(t, late.askServer(t, cluster, name), "")
			}
		}
	}
	t.Fatal("no new kind was refused")
	return nil
}

func reference(apiVersion, kind string, blocks *bool) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: "first", UID: types.UID("uid-" + kind), BlockOwnerDeletion: blocks}
}
