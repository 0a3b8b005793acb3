package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/app/pipeline"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

func newExplainCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [resource]",
		Short: "Show why each rule is needed, and the finalizers rules that no code needs",
		Long: `explain shows the chain from an owner's type to its reference, for the first site
of each rule or, given a resource, for every site of that one. It also lists the
finalizers rules that no code needs. With --all it explains the whole role, and
counts the calls that were resolved, unresolved and unreachable. It changes nothing.`,
		Example: `  ownerrbac explain
  ownerrbac explain deployments
  ownerrbac explain widgets.example.com/finalizers`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	scan, out := addScanFlags(cmd), addOutput(cmd, string(report.Markdown))
	scan.addRoleFlag(cmd)
	scan.addAllFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := withProgress(cmd, pipeline.Run, scan.options(g, nil))
		if err != nil {
			return err
		}
		resource := ""
		if len(args) > 0 {
			resource = args[0]
		}
		r := result.Explain(resource)
		switch {
		case len(r.Needs) > 0:
		case resource == "":
			r.Clean = "No code was found to need a rule."
		case len(r.Findings) > 0:
			r.Clean = fmt.Sprintf("No code was found to need a rule for %q.", resource)
		default:
			r.Clean = fmt.Sprintf("No code was found to need a rule for %q, and no unneeded rule has that name.", resource)
		}
		if out.format != report.Text {
			return out.print(cmd, result.Project, r)
		}
		return report.PrintExplanation(cmd.OutOrStdout(), r, resource != "", out.options(cmd.OutOrStdout(), result.Project))
	}
	return cmd
}
