package roleformat

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// goCode is a declaration that holds PolicyRule literals. It is a role of that name, and an install of its own.
type goCode struct{ manifests }

func (goCode) Read(s *install.Search) {
	files := s.Files(isGo)
	s.Fallbacks = append(s.Fallbacks, func() (installs []*install.Install) {
		for _, file := range files {
			if data, _ := s.Project.ReadFile(file); bytes.Contains(data, []byte("PolicyRule")) {
				installs = append(installs, goRoles(file, data)...)
			}
		}
		return installs
	})
}

func (goCode) Paste(_ *install.Role, rules []rbacv1.PolicyRule) (text string) {
	for _, rule := range rules {
		fields := fmt.Sprintf("APIGroups: %#v,\nResources: %#v,\n", rule.APIGroups, rule.Resources)
		if len(rule.NonResourceURLs) > 0 {
			fields = fmt.Sprintf("NonResourceURLs: %#v,\n", rule.NonResourceURLs)
		}
		if len(rule.ResourceNames) > 0 {
			fields += fmt.Sprintf("ResourceNames: %#v,\n", rule.ResourceNames)
		}
		// go/format accepts only a whole expression, and the source is always valid.
		literal, _ := format.Source(fmt.Appendf(nil, "T{\n%sVerbs: %#v,\n}", fields, rule.Verbs))
		text += string(literal[len("T"):]) + ",\n"
	}
	return text
}

func isGo(file string) bool { return path.Ext(file) == ".go" && !strings.HasSuffix(file, "_test.go") }

func goRoles(name string, data []byte) (installs []*install.Install) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, data, parser.SkipObjectResolution)
	if err != nil {
		// The scan of the Go source reports it.
		return nil
	}
	constants := stringConstants(file)
	for _, declaration := range file.Decls {
		role := &install.Role{Format: goCode{}, ReadOnly: "the role is Go code", Kind: install.KindClusterRole}
		for node := range ast.Preorder(declaration) {
			switch node := node.(type) {
			case *ast.Ident:
				if role.Name == "" {
					role.Name, role.Position = node.Name, model.Position{File: name, Line: positions.Position(node.Pos()).Line}
				}
			case *ast.CompositeLit:
				if rule := constants.rule(node); len(rule.Resources)+len(rule.NonResourceURLs) > 0 && len(rule.Verbs) > 0 {
					role.Rules = append(role.Rules, rule)
				}
			}
		}
		if function, ok := declaration.(*ast.FuncDecl); ok {
			role.Name = function.Name.Name
		}
		if len(role.Rules) > 0 {
			installs = append(installs, &install.Install{Name: name, Loose: true, Roles: []*install.Role{role}})
		}
	}
	return installs
}

// constantTable holds the names that a file gives to string literals.
type constantTable map[string]*ast.BasicLit

func stringConstants(file *ast.File) constantTable {
	constants := constantTable{}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Names) == len(spec.Values) {
			for i, name := range spec.Names {
				constants[name.Name], _ = spec.Values[i].(*ast.BasicLit)
			}
		}
	}
	return constants
}

// rule reads a PolicyRule literal. An element that is not a constant of the file becomes [rbacrule.UnknownValue].
func (c constantTable) rule(literal *ast.CompositeLit) rbacv1.PolicyRule {
	var rule rbacv1.PolicyRule
	for _, element := range literal.Elts {
		field, ok := element.(*ast.KeyValueExpr)
		if !ok {
			continue
		}
		switch key, _ := field.Key.(*ast.Ident); key.String() {
		case "APIGroups":
			rule.APIGroups = c.strings(field.Value)
		case "Resources":
			rule.Resources = c.strings(field.Value)
		case "NonResourceURLs":
			rule.NonResourceURLs = c.strings(field.Value)
		case "ResourceNames":
			rule.ResourceNames = c.strings(field.Value)
		case "Verbs":
			rule.Verbs = c.strings(field.Value)
		}
	}
	return rule
}

func (c constantTable) strings(list ast.Expr) []string {
	literal, ok := list.(*ast.CompositeLit)
	if !ok {
		return []string{rbacrule.UnknownValue}
	}
	var values []string
	for _, element := range literal.Elts {
		values = append(values, c.text(element))
	}
	return values
}

func (c constantTable) text(expression ast.Expr) string {
	switch expression := expression.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(expression.Value); err == nil {
			return text
		}
	case *ast.Ident:
		if literal := c[expression.Name]; literal != nil {
			return c.text(literal)
		}
	case *ast.BinaryExpr:
		if left, right := c.text(expression.X), c.text(expression.Y); left != rbacrule.UnknownValue && right != rbacrule.UnknownValue {
			return left + right
		}
	case *ast.SelectorExpr:
		switch expression.Sel.Name {
		case "VerbAll", "ResourceAll", "APIGroupAll":
			return "*"
		}
	}
	return rbacrule.UnknownValue
}
