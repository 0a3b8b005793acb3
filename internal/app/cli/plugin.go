package cli

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/app/plugindir"
	"github.com/ownerrbac/ownerrbac/plugin"
)

func newPluginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plugin",
		Short: "Install or remove the kubebuilder plugin ownerrbac/v1",
		Long: `Install or remove the kubebuilder plugin ownerrbac/v1.

operator-sdk loads no external plugin: see 'ownerrbac help sdk'.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		&cobra.Command{Use: "install", Short: "Copy this program to where kubebuilder looks for plugins", Args: cobra.NoArgs, RunE: installPlugin},
		&cobra.Command{Use: "uninstall", Short: "Remove that copy", Args: cobra.NoArgs, RunE: uninstallPlugin},
		&cobra.Command{Use: "serve", Hidden: true, Args: cobra.NoArgs, RunE: servePlugin},
	)
	return cmd
}

func installPlugin(cmd *cobra.Command, _ []string) error {
	trapSIGPIPE()
	program, err := os.Executable()
	if err != nil {
		return err
	}
	installed, err := plugindir.Install(program)
	if err != nil {
		return err
	}
	// A failure to print is no error here, where status 2 would claim that nothing has changed.
	_, _ = fmt.Fprintf(cmd.OutOrStdout(), `Installed %s
  a new project:       kubebuilder init --plugins=go/v4,ownerrbac/v1
  an existing project: kubebuilder edit --plugins=ownerrbac/v1
`, installed)
	return nil
}

func uninstallPlugin(cmd *cobra.Command, _ []string) error {
	trapSIGPIPE()
	installed, removed, err := plugindir.Uninstall()
	if err != nil {
		return err
	}
	message := "Nothing to remove at %s\n"
	if removed {
		message = "Removed %s\nTake ownerrbac/v1 out of the layout of each PROJECT file that names it.\n"
	}
	_, _ = fmt.Fprintf(cmd.OutOrStdout(), message, installed)
	return nil
}

func servePlugin(cmd *cobra.Command, _ []string) error {
	trapSIGPIPE()
	return plugin.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
}

// arguments returns the process's arguments, or those that serve the plugin
// if kubebuilder is the caller: it runs the installed copy with none, and a request on standard input.
func arguments() []string {
	if len(os.Args) == 1 && plugindir.Holds(os.Args[0]) {
		if input, err := os.Stdin.Stat(); err == nil && input.Mode()&fs.ModeCharDevice == 0 {
			return []string{"plugin", "serve"}
		}
	}
	return os.Args[1:]
}
