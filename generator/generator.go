// Package generator plans and writes the RBAC rules that an operator's owner
// references need. [Run] is the library, and [Generator] runs the same from a
// controller-tools runtime.
//
// Import it from a tools module, never from the operator's own: its Kubernetes
// libraries would replace the operator's.
package generator

import (
	"context"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/app/pipeline"
	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

// Options are the command's flags. The zero value stands for a bare `ownerrbac`.
type Options struct {
	// Dir is any folder of the project; empty is the working folder.
	Dir string
	// Packages are Go package patterns; none stands for the whole project.
	Packages []string
	// Roles name the role files, each as "path" or "path#name"; none has them discovered.
	Roles []string
	// Tags are Go build tags.
	Tags []string
	// Markers also writes +kubebuilder:rbac markers.
	Markers bool
	// AllowDelete also grants delete on existing objects whose owner references change.
	AllowDelete bool
	// ChartKinds also grants what Helm needs on the kinds that the charts render.
	ChartKinds bool
	// ClusterRole adds a ClusterRole and its binding where a cluster-scoped owner needs them.
	ClusterRole bool
	// FailOn has some findings reported as errors. Each entry is a code, "warning" or "unread".
	FailOn []string
	// All infers the whole role, and not only what owner references need.
	All bool
}

// Plan is what a project needs, and the changes that grant it.
type Plan struct {
	// Rules are those that the source needs, whether granted already or not.
	Rules []rbacv1.PolicyRule
	// Findings are those of `ownerrbac check`, before any change.
	Findings []Finding

	result *pipeline.Result
}

// Finding is a missing rule, an unresolved owner or another fault.
type Finding struct {
	// Code is stable, such as "missing-finalizers-rule".
	Code string
	// Severity is "error", "warning" or "note". An error fails `ownerrbac check`.
	Severity string
	// File is slash-separated, from the project's root. It may be empty, and Line zero.
	File         string
	Line         int
	Message, Fix string
}

// Run reads the project and returns its plan. It writes nothing.
func Run(ctx context.Context, options Options) (*Plan, error) {
	var failOn []codes.Selector
	for _, name := range options.FailOn {
		if err := codes.Selector(name).Check(); err != nil {
			return nil, fmt.Errorf("FailOn: %w", err)
		}
		failOn = append(failOn, codes.Selector(name))
	}
	result, err := pipeline.Run(ctx, pipeline.Options{
		Dir: options.Dir, Patterns: options.Packages, Roles: options.Roles, Tags: options.Tags, FailOn: failOn,
		All: options.All, Markers: options.Markers, Delete: options.AllowDelete, ChartKinds: options.ChartKinds, ClusterRole: options.ClusterRole,
	})
	if err != nil {
		return nil, err
	}
	outcome := result.Report(report.Checked)
	plan := &Plan{Rules: rulesFor(outcome, true), result: result}
	for _, finding := range outcome.Findings {
		plan.Findings = append(plan.Findings, Finding{
			Code: finding.Code.ID, Severity: finding.Severity.String(),
			File: finding.Position.File, Line: finding.Position.Line, Message: finding.Message, Fix: finding.Fix,
		})
	}
	return plan, nil
}

// Diff returns the changes as a unified diff, which is empty if there are none.
func (p *Plan) Diff() string {
	return write.Diff(p.result.Project, p.result.Edits)
}

// Apply writes all of the changes or none. It fails if a file has changed since [Run].
func (p *Plan) Apply() error {
	return write.Apply(p.result.Project, p.result.Edits)
}

func rulesFor(outcome report.Report, withStrong bool) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, need := range outcome.Needs {
		if need.Write && (need.Strong == "" || withStrong) {
			rules = append(rules, rbacrule.For(need))
		}
	}
	return rules
}
