package controllergen

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"

	"golang.org/x/tools/go/packages"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/loader"
	toolmarkers "sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"
)

// Generate returns the rules that the project's controller-gen writes for role. They can grant less than its markers:
// v0.16.0 and v0.16.1 drop URLs, and later versions drop one of two merged rules that have the same groups and resources.
func (g *Project) Generate(role Role) ([]rbacv1.PolicyRule, error) {
	if version := formOf(g.Version()); !version.knowsCore {
		return version.generate(asWritten(role.Markers)), nil
	}
	var source strings.Builder
	source.WriteString("package markers\n\n")
	for _, marker := range role.Markers {
		source.WriteString("// " + marker.Text + "\n")
	}
	file, err := parser.ParseFile(token.NewFileSet(), "markers.go", source.String(), parser.ParseComments)
	if err != nil {
		return nil, err
	}
	collector := &toolmarkers.Collector{Registry: &toolmarkers.Registry{}}
	if err := collector.Register(rbac.RuleDefinition); err != nil {
		return nil, err
	}
	root := &loader.Package{Package: &packages.Package{Syntax: []*ast.File{file}}}
	objects, err := rbac.GenerateRoles(&genall.GenerationContext{Collector: collector, Roots: []*loader.Package{root}}, role.Name)
	var rules []rbacv1.PolicyRule
	for _, object := range objects {
		switch object := object.(type) {
		case rbacv1.ClusterRole:
			rules = append(rules, object.Rules...)
		case rbacv1.Role:
			rules = append(rules, object.Rules...)
		}
	}
	return rules, err
}
