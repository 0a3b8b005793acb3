package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/app/pipeline"
	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

func newFixCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ownerrbac [packages]",
		Short: "Add the RBAC rules that an operator's owner references need",
		Long: `ownerrbac reads a Go or Helm operator's source, and adds to its roles the rules
that its owner references need on clusters such as OpenShift, which otherwise
answer "cannot set blockOwnerDeletion if an ownerReference refers to a resource
you can't set finalizers on".

With no command it adds what it can, warns of the rest and exits 0. With no
packages it reads the whole project. Exit 2 means that it could not run.`,
		Example: `  ownerrbac --diff      # show the change
  ownerrbac --markers   # make it, with +kubebuilder:rbac markers so that it lasts
  ownerrbac check       # in CI: exit 1 if a rule is missing`,
		Args:              rejectMistypedCommand,
		ValidArgsFunction: completeFolders,
	}
	scan, out := addScanFlags(cmd), addOutput(cmd)
	scan.addRoleFlag(cmd)
	scan.addAllFlag(cmd)
	scan.addEditFlags(cmd)
	diff := cmd.Flags().Bool("diff", false, "print the change as a unified diff, and write nothing")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		action := report.Written
		if *diff {
			action = report.Previewed
		}
		return runPlan(cmd, scan.options(g, packages), out, action, *diff)
	}
	return cmd
}

// rejectMistypedCommand catches the word that would else be taken for a package.
func rejectMistypedCommand(cmd *cobra.Command, args []string) error {
	cmd.SuggestionsMinimumDistance = 2
	if len(args) == 0 || len(args[0]) < len("sdk") {
		return nil
	}
	if slices.Contains([]string{"add", "apply", "fix", "generate", "run"}, args[0]) {
		return fmt.Errorf("unknown command %q: to add the rules, give no command; for a package, write ./%[1]s", args[0])
	}
	if meant := cmd.SuggestionsFor(args[0]); len(meant) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %q?", args[0], meant[0])
	}
	return nil
}

// runPlan plans the edits, takes the action and reports it.
func runPlan(cmd *cobra.Command, options pipeline.Options, out *output, action report.Action, diff bool) error {
	if diff && out.format != report.Text && out.format != report.JSON {
		return errors.New("--diff goes with --format text or json")
	}
	if action == report.Written {
		return fixAndReport(cmd, options, func(result *pipeline.Result) error {
			return out.print(cmd, result.Project, result.Report(report.Written))
		})
	}
	result, err := withProgress(cmd, pipeline.Run, options)
	if err != nil {
		return err
	}
	r := result.Report(action)
	if diff {
		r.Diff = write.Diff(result.Project, result.Edits)
	}
	return out.applyBaseline(cmd.Context(), &r, options.Dir, func() error { return printPlan(cmd, out, result.Project, r, diff) })
}

func printPlan(cmd *cobra.Command, out *output, p *project.Project, r report.Report, diff bool) error {
	if !diff || out.format == report.JSON {
		return out.print(cmd, p, r)
	}
	// Standard output is kept for the diff, so that it can be piped to git apply.
	if _, err := io.WriteString(cmd.OutOrStdout(), showDiff(r.Diff, cmd.OutOrStdout())); err != nil {
		return err
	}
	return out.printTo(cmd.ErrOrStderr(), cmd, p, r)
}

// fixAndReport keeps its edits only if printReport succeeds, since exit status 2 promises that nothing has changed.
func fixAndReport(cmd *cobra.Command, options pipeline.Options, printReport func(*pipeline.Result) error) error {
	tell, stop := showProgress(cmd.ErrOrStderr())
	defer stop()
	options.Progress = tell
	options.Confirm = func(result *pipeline.Result) error {
		stop()
		return confirmByPrinting(cmd.Context(), func() error { return printReport(result) })
	}
	_, err := pipeline.Fix(cmd.Context(), options)
	return err
}

// showDiff leaves a diff's bytes alone unless a person reads it.
func showDiff(diff string, w io.Writer) string {
	if !isTerminal(w) || diff == "" {
		return diff
	}
	return report.DiffForTerminal(diff, wantsColor(w)) + "\n"
}
