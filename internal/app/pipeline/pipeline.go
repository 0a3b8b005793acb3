// Package pipeline runs the stages, from source to planned edits.
package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/loader"
)

// Options says what to read, and which additions are wanted.
type Options struct {
	// Dir is any folder of the project. Relative Patterns and Roles start there.
	Dir string
	// Patterns name Go packages. None stands for the whole project.
	Patterns []string
	// Roles name the role files, each as "path" or "path#name". None has them discovered.
	Roles []string
	Tags  []string
	// Overlay holds files in place of those on disk, by their path from the root.
	Overlay map[string][]byte

	// All asks for the whole role, and not only for what owner references need.
	All bool
	// Markers asks for +kubebuilder:rbac markers too.
	Markers bool
	// Delete asks for delete on dependents whose references change.
	Delete bool
	// ChartKinds asks for Helm's verbs on the kinds that charts render.
	ChartKinds bool
	// ClusterRole allows a new ClusterRole and its binding.
	ClusterRole bool

	// AllowUnresolved makes an unresolved owner a warning.
	AllowUnresolved bool
	// FailOn names the warnings and notes that fail a check, besides those of the configuration.
	FailOn []codes.Selector
	// Tolerant makes source that cannot be scanned a warning, for a project in the making.
	Tolerant bool
	// Progress, if set, is told of each slow step.
	Progress func(string)
	// Confirm, if set, is called by [Fix] once the files are written. If it fails, they are restored.
	Confirm func(*Result) error
}

// Result is what a run found and planned.
type Result struct {
	loader.Inputs
	// Whole is set when a flag or the configuration asked for the whole role.
	Whole  bool
	Source model.Source
	Needs  []model.Need
	// Findings holds neither gaps nor silences' effects; [Result.Report] has both.
	Findings []model.Finding

	// The rest is left empty by [Scan].
	Roles *roleplan.Roles
	Gaps  []model.Gap
	Edits []model.Edit
	// Checked lists each role of each install, with what decided.
	Checked []model.CheckedRole

	// rolePlan is the plan before markers, and writtenRoleFiles are the manifests from which a program can write a role.
	rolePlan         roleplan.Plan
	writtenRoleFiles []string
	// fleeting is the note for rules that controller-gen's next run would drop.
	fleeting []model.Finding
	// partial is set when a silence may be meant for a package or a role that was not read.
	partial bool
	// excess holds the grants that no call explains.
	excess []model.Finding
	// seed is the empty role that stands in for one which the project lacks.
	seed *model.Edit
	// bare is the project without it.
	bare     *project.Project
	failOn   []codes.Selector
	coverage model.Coverage
}

// Scan finds what the source needs. It reads no role.
func Scan(ctx context.Context, options Options) (*Result, error) { return run(ctx, options, false) }

// Run plans the edits that grant what the source needs. It writes nothing.
func Run(ctx context.Context, options Options) (*Result, error) { return run(ctx, options, true) }

// Fix is [Run], and then writes the edits. If another run got to a file first, it plans again.
func Fix(ctx context.Context, options Options) (*Result, error) {
	const attempts = 5
	for attempt := 1; ; attempt++ {
		r, err := Run(ctx, options)
		if err != nil {
			return nil, err
		}
		// Gaps that close with no edit were closed by another, between two reads of the role.
		overtaken := len(r.Edits) == 0 && slices.ContainsFunc(r.Gaps, func(gap model.Gap) bool { return gap.Filled })
		if overtaken && attempt < attempts {
			continue
		}
		err = write.ApplyIf(r.Project, r.Edits, func() error {
			if options.Confirm == nil {
				return nil
			}
			return options.Confirm(r)
		})
		if !errors.Is(err, write.ErrChanged) || attempt == attempts {
			return r, err
		}
	}
}

func run(ctx context.Context, options Options, withRoles bool) (*Result, error) {
	root, err := project.FindRoot(options.Dir)
	if err != nil {
		return nil, err
	}
	somePackages := slices.ContainsFunc(options.Patterns, func(pattern string) bool { return pattern != "./..." })
	r := &Result{partial: somePackages || len(options.Roles) > 0}
	if somePackages {
		r.coverage.Packages = options.Patterns
	}
	if r.Inputs, err = loader.Open(project.New(root, options.Overlay)); err != nil {
		return nil, err
	}
	options.All = options.All || r.Config.All
	r.Whole, r.Config.All = options.All, options.All
	r.failOn = slices.Concat(options.FailOn, r.Config.FailOn)
	if options.All && withRoles && len(options.Roles)+len(r.Config.Roles) == 0 {
		r.seedRole()
	}
	if err = r.read(ctx, options, withRoles); err == nil && withRoles {
		err = errors.Join(r.plan(ctx, options), ctx.Err())
	}
	if err != nil {
		return nil, err
	}
	r.readYAMLMarkers()
	return r, nil
}
