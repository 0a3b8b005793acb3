package cli

import (
	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/app/pipeline"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

func newRulesCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rules [packages]",
		Short: "Print the rules that the source needs, as YAML",
		Long: `rules prints what the source needs as a YAML list of RBAC rules, each with its
reason, for a role that is kept in Go, jsonnet or Terraform. Warnings go to
standard error. With --all it prints the whole role of each program.`,
		ValidArgsFunction: completeFolders,
	}
	scan, out := addScanFlags(cmd), addOutput(cmd)
	scan.addRequestFlags(cmd)
	scan.addAllFlag(cmd)
	account := cmd.Flags().String("account", "", "print the rules of the service account `NAME`, as its workloads start the programs")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		result, err := withProgress(cmd, pipeline.Scan, scan.options(g, packages))
		if err != nil {
			return err
		}
		r := result.Report(report.Previewed)
		r.Clean = ""
		var accounts []report.AccountRole
		if *account != "" {
			if accounts, err = result.ListAccountRoles(*account); err != nil {
				return err
			}
			r.Needs = nil
			for _, role := range accounts {
				r.Needs = append(r.Needs, role.Needs...)
			}
		}
		switch {
		case out.format != report.Text:
			return out.print(cmd, result.Project, r)
		case accounts != nil:
			err = report.PrintAccountRoles(cmd.OutOrStdout(), accounts)
		case result.Whole:
			err = report.PrintRoles(cmd.OutOrStdout(), r.Needs, result.Source.Programs)
		default:
			err = report.PrintRules(cmd.OutOrStdout(), r.Needs)
		}
		if err != nil {
			return err
		}
		return out.printTo(cmd.ErrOrStderr(), cmd, result.Project, r)
	}
	return cmd
}
