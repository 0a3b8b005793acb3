package generator

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/ownerrbac/ownerrbac/internal/app/pipeline"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/report"
	ownmarkers "github.com/ownerrbac/ownerrbac/markers"
)

// Generator is a controller-tools generator for the runtime's root packages.
// It prints its report on standard error, and fails only if it cannot run.
type Generator struct {
	// RoleName has the rules written as a ClusterRole of that name, in the file
	// ownerrbac_role.yaml, wherever the output rule says. Without it the project's
	// own roles are edited in place, so list this generator after the rbac one.
	RoleName string `marker:",optional"`
	// Markers also writes +kubebuilder:rbac markers, when roles are edited in place.
	Markers bool `marker:",optional"`
	// AllowDelete also grants delete on existing objects whose owner references change.
	AllowDelete bool `marker:",optional"`
	// Tags are Go build tags.
	Tags []string `marker:",optional"`
	// All infers the whole role, and not only what owner references need.
	All bool `marker:",optional"`
}

var (
	_ genall.Generator = Generator{}
	_ genall.HasHelp   = Generator{}
)

// RegisterMarkers adds the +ownerrbac: markers to a registry.
func (Generator) RegisterMarkers(into *markers.Registry) error {
	return ownmarkers.Register(into)
}

// Help describes the generator for a command's usage text.
func (Generator) Help() *markers.DefinitionHelp {
	return markers.SimpleHelp("", "grants the RBAC rules that owner references need.")
}

// Generate scans the root packages and writes their rules.
func (g Generator) Generate(ctx *genall.GenerationContext) error {
	options := pipeline.Options{All: g.All, Markers: g.Markers, Delete: g.AllowDelete, Tags: g.Tags}
	for _, root := range ctx.Roots {
		if len(root.CompiledGoFiles) > 0 {
			options.Patterns = append(options.Patterns, filepath.Dir(root.CompiledGoFiles[0]))
		}
	}
	if len(options.Patterns) == 0 {
		return errors.New("ownerrbac: the paths match no Go package")
	}
	options.Dir = options.Patterns[0]

	if g.RoleName == "" {
		options.Confirm = g.printReport
		_, err := pipeline.Fix(context.Background(), options)
		return err
	}
	result, err := pipeline.Scan(context.Background(), options)
	if err != nil {
		return err
	}
	if err := g.printReport(result); err != nil {
		return err
	}
	return ctx.WriteYAML("ownerrbac_role.yaml", "", []any{rbacv1.ClusterRole{
		APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole",
		Name:  g.RoleName,
		Rules: rulesFor(result.Report(report.Written), false),
	}}, genall.WithTransform(genall.TransformRemoveCreationTimestamp))
}

func (g Generator) printReport(result *pipeline.Result) error {
	outcome := result.Report(report.Written)
	outcome.Clean = ""
	for _, need := range outcome.Needs {
		if need.Strong != "" && g.RoleName != "" {
			finding := needs.Findings([]model.Gap{{Need: need, Role: model.Role{Kind: "ClusterRole", Name: g.RoleName}}})[0]
			finding.Severity = model.Warning
			outcome.Findings = append(outcome.Findings, finding)
		}
	}
	return report.Print(os.Stderr, outcome, report.Options{ReadFile: result.Project.ReadFile})
}
