package cli

import (
	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/report"
)

func newCheckCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [packages]",
		Short: "Exit 1 if a rule is missing or an owner is unresolved; write nothing",
		Long: `check writes nothing. It exits 1 if a role lacks a rule, an owner is unresolved
or a reference is certain to be refused. What depends on the cluster is a warning.`,
		ValidArgsFunction: completeFolders,
	}
	scan, out := addScanFlags(cmd), addOutput(cmd)
	scan.addRoleFlag(cmd)
	scan.addAllFlag(cmd)
	cmd.Flags().BoolVar(&scan.set.AllowUnresolved, "allow-unresolved", false, "only warn of owners that the source does not tell")
	cmd.Flags().BoolVar(&scan.set.ChartKinds, "chart-kinds", false, "also fail for a kind that a chart renders only when a value switches it on")
	addFailOn(cmd, &scan.set.FailOn)
	out.addVerbose(cmd)
	out.addBaseline(cmd)
	diff := cmd.Flags().Bool("diff", false, "also print the fix as a unified diff")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		return runPlan(cmd, scan.options(g, packages), out, report.Checked, *diff)
	}
	return cmd
}
