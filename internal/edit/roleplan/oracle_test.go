package roleplan_test

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// This file is the oracle of the property test. It uses neither package install nor the authorizer, and knows no wildcard.

// grant is one permission of one subject. An empty namespace or name stands for all.
type grant struct{ subject, namespace, group, resource, name, verb string }

// expandGrant returns g for each of the namespaces and names that the generated projects use, and for one more of each.
func expandGrant(g grant) sets.Set[grant] {
	namespaces, names := []string{g.namespace}, []string{g.name}
	if g.namespace == "" {
		namespaces = []string{"", ownNamespace, jobsNamespace}
	}
	if g.name == "" {
		names = []string{"", "one", "two"}
	}
	expanded := sets.New[grant]()
	for _, g.namespace = range namespaces {
		for _, g.name = range names {
			expanded.Insert(g)
		}
	}
	return expanded
}

func expandRules(subject, namespace string, rules ...rbacv1.PolicyRule) sets.Set[grant] {
	grants := sets.New[grant]()
	for _, rule := range rules {
		if len(rule.ResourceNames) == 0 {
			rule.ResourceNames = []string{""}
		}
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, name := range rule.ResourceNames {
					for _, verb := range rule.Verbs {
						grants.Insert(expandGrant(grant{subject, namespace, group, resource, name, verb}).UnsortedList()...)
					}
				}
			}
		}
	}
	return grants
}

type csvPermission struct {
	ServiceAccountName string              `json:"serviceAccountName"`
	Rules              []rbacv1.PolicyRule `json:"rules"`
}

// rbacObject has the fields of a role, of a binding and of a ClusterServiceVersion.
type rbacObject struct {
	Kind     string              `json:"kind"`
	Metadata metav1.ObjectMeta   `json:"metadata"`
	Rules    []rbacv1.PolicyRule `json:"rules"`
	RoleRef  rbacv1.RoleRef      `json:"roleRef"`
	Subjects []rbacv1.Subject    `json:"subjects"`
	Spec     struct {
		Install struct {
			Spec struct {
				Permissions        []csvPermission `json:"permissions"`
				ClusterPermissions []csvPermission `json:"clusterPermissions"`
			} `json:"spec"`
		} `json:"install"`
	} `json:"spec"`
}

// listGrants returns what every subject is granted by manifests. Subjects are named without the prefix of an overlay.
func listGrants(t *testing.T, manifests string) sets.Set[grant] {
	t.Helper()
	var objects []rbacObject
	for decoder := kubeyaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var object rbacObject
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			break
		}
		testtool.Must(t, err)
		objects = append(objects, object)
	}
	grants := sets.New[grant]()
	for _, object := range objects {
		for _, entry := range object.Spec.Install.Spec.ClusterPermissions {
			grants = grants.Union(expandRules(entry.ServiceAccountName, "", entry.Rules...))
		}
		for _, entry := range object.Spec.Install.Spec.Permissions {
			grants = grants.Union(expandRules(entry.ServiceAccountName, ownNamespace, entry.Rules...))
		}
		if object.Metadata.Labels[aggregateToView] == "true" {
			grants = grants.Union(expandRules("view", "", object.Rules...))
		}
		for _, role := range objects {
			isVisible := role.Kind == "ClusterRole" || role.Metadata.Namespace == object.Metadata.Namespace
			if role.Kind != object.RoleRef.Kind || role.Metadata.Name != object.RoleRef.Name || !isVisible {
				continue
			}
			for _, subject := range object.Subjects {
				grants = grants.Union(expandRules(strings.TrimPrefix(subject.Name, overlayPrefix), object.Metadata.Namespace, role.Rules...))
			}
		}
	}
	return grants
}

func buildOverlay(t *testing.T, files tree, directory string) string {
	t.Helper()
	memory := filesys.MakeFsInMemory()
	for name, text := range files {
		testtool.Must(t, memory.WriteFile("/"+name, []byte(text)))
	}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(memory, "/"+directory)
	testtool.Must(t, err)
	manifests, err := resources.AsYaml()
	testtool.Must(t, err)
	return string(manifests)
}

func renderChart(t *testing.T, p *project.Project, values chart.Values) string {
	t.Helper()
	loaded, err := chart.Load(p, "chart")
	testtool.Must(t, err)
	rendering, err := loaded.Render(chart.Options{Values: []chart.Values{values}, Release: account, Namespace: ownNamespace})
	testtool.Must(t, err)
	var manifests strings.Builder
	for _, file := range rendering.Files {
		manifests.WriteString("\n---\n" + file.Text)
	}
	return manifests.String()
}

// generateRoles returns the file that controller-gen writes for one Go file.
func generateRoles(t *testing.T, source, roleName string) string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "controller.go", source, parser.ParseComments)
	testtool.Must(t, err)
	collector := &markers.Collector{Registry: &markers.Registry{}}
	testtool.Must(t, collector.Register(rbac.RuleDefinition))
	root := &loader.Package{Package: &packages.Package{Syntax: []*ast.File{file}}}
	roles, err := rbac.GenerateRoles(&genall.GenerationContext{Collector: collector, Roots: []*loader.Package{root}}, roleName)
	testtool.Must(t, err)
	var manifests strings.Builder
	for _, role := range roles {
		encoded, err := yaml.Marshal(role)
		testtool.Must(t, err)
		manifests.WriteString("---\n" + string(encoded))
	}
	return manifests.String()
}
