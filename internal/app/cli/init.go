package cli

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/edit/makeinit"
	"github.com/ownerrbac/ownerrbac/internal/edit/setup"
	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

type initFlags struct {
	diff, all bool
	pin, ci   string
}

func newInitCommand(g *globals) *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Have the project's Makefile run ownerrbac",
		Long: `Have the project's Makefile run ownerrbac: right after controller-gen writes the
role, or else in a target of its own, which in a Helm project runs before deploy
and bundle.

If there is no Makefile that can be changed, the lines to add are printed, and
the exit status is 1.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("pin") {
				if err := makeinit.CheckVersion(flags.pin); err != nil {
					return fmt.Errorf("--pin: %w", err)
				}
			}
			if cmd.Flags().Changed("ci") && flags.ci != "github" {
				return fmt.Errorf("--ci: %q is not known; the only choice is github", flags.ci)
			}
			p, err := g.project()
			if err != nil {
				return err
			}
			return flags.run(cmd, p)
		},
	}
	cmd.Flags().BoolVar(&flags.diff, "diff", false, "print the change as a unified diff and write nothing")
	cmd.Flags().BoolVar(&flags.all, "all", false, "keep the whole role up to date: set all: true in "+config.File)
	cmd.Flags().StringVar(&flags.pin, "pin", "", "have the Makefile install this `version` of ownerrbac in bin")
	cmd.Flags().StringVar(&flags.ci, "ci", "", "write a workflow that runs check on this `service`: github")
	return cmd
}

func (f initFlags) run(cmd *cobra.Command, p *project.Project) error {
	out := cmd.OutOrStdout()
	plan, err := makeinit.Plan(p, f.pin)
	unrecognised, refused := errors.AsType[*makeinit.UnrecognisedError](err)
	if err != nil && !refused {
		return err
	}
	if p, err = f.addFiles(p, &plan); err != nil {
		return err
	}
	if f.diff {
		_, err = fmt.Fprint(out, write.Diff(p, plan.Edits))
	} else if plan.Summary != "" {
		err = write.ApplyIf(p, plan.Edits, func() error {
			return confirmByPrinting(cmd.Context(), func() error {
				_, err := fmt.Fprintln(out, report.EscapeLines(plan.Summary))
				return err
			})
		})
	}
	if err != nil || !refused {
		return err
	}
	_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "ownerrbac: %s\n\n", report.Escape(unrecognised.Error()))
	_, _ = fmt.Fprint(out, unrecognised.Lines)
	return exitFindings
}

// addFiles adds the configuration and the workflow to a plan. It returns the folder that the plan's paths start from,
// which for a workflow is the top of the checkout.
func (f initFlags) addFiles(p *project.Project, plan *makeinit.Wiring) (*project.Project, error) {
	add := func(edits []model.Edit, done, present string) {
		if len(edits) == 0 {
			done = present
		}
		plan.Edits, plan.Summary = append(plan.Edits, edits...), strings.TrimSpace(done+"\n"+plan.Summary)
	}
	if f.all {
		edits, err := setup.WholeRole(p)
		if err != nil {
			return nil, err
		}
		add(edits, "Set all: true in "+config.File+".", config.File+" sets all: true already.")
	}
	if f.ci == "" {
		return p, nil
	}
	folder := pathInRepository(p.Root)
	checkout := project.New(filepath.Clean(strings.TrimSuffix(p.Root, filepath.FromSlash(folder))), nil)
	for i := range plan.Edits {
		plan.Edits[i].Path = path.Join(folder, plan.Edits[i].Path)
	}
	edits, err := setup.Workflow(checkout, folder, makeinit.Repository, f.pin)
	add(edits, "Wrote "+setup.WorkflowFile+".", setup.WorkflowFile+" is there already, and was left as it is.")
	return checkout, err
}
