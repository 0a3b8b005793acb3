package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/app/pipeline"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

func newSDKCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "sdk ARGUMENTS...",
		Short: "Run operator-sdk, then bring the roles up to date",
		Long: `Run operator-sdk with these arguments, passing its prompts, output and exit
status through. After a successful init, create or edit, bring the roles up to
date as 'ownerrbac --markers' does.

The program is $OPERATOR_SDK, or else operator-sdk on the PATH.`,
		Example:               "  ownerrbac sdk create api --group cache --version v1alpha1 --kind Memcached",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, args := cutDirectory(args, g.dir)
			if len(args) == 0 {
				return cmd.Help()
			}
			if err := runSDK(cmd, dir, args); err != nil || !scaffolds(args) {
				return err
			}
			if err := updateAfterSDK(cmd, dir); err != nil {
				return fmt.Errorf("%w\noperator-sdk has succeeded, but the roles are not up to date. Mend that, then run 'ownerrbac --markers'", err)
			}
			return nil
		},
	}
}

// cutDirectory takes a leading -C, which cobra leaves among unparsed arguments. operator-sdk has no such flag.
func cutDirectory(args []string, fallback string) (dir string, rest []string) {
	if len(args) > 1 && (args[0] == "-C" || args[0] == "--directory") {
		return args[1], args[2:]
	}
	for _, prefix := range []string{"--directory=", "-C=", "-C"} {
		if len(args) > 0 && strings.HasPrefix(args[0], prefix) {
			return strings.TrimPrefix(args[0], prefix), args[1:]
		}
	}
	return fallback, args
}

func scaffolds(args []string) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
	}
	return (has("init", "edit") || has("create") && has("api", "webhook")) && !has("help", "--help", "-h")
}

func runSDK(cmd *cobra.Command, dir string, args []string) error {
	program, err := exec.LookPath(cmp.Or(os.Getenv("OPERATOR_SDK"), "operator-sdk"))
	if err != nil {
		return fmt.Errorf("%w\nInstall operator-sdk, or name it in OPERATOR_SDK", err)
	}
	if program, err = filepath.Abs(program); err != nil {
		return err
	}
	sdk := exec.CommandContext(cmd.Context(), program, args...)
	sdk.Dir, sdk.Stdin, sdk.Stdout, sdk.Stderr = dir, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	sdk.Cancel = func() error { return sdk.Process.Signal(os.Interrupt) }
	err = sdk.Run()
	failed, ran := errors.AsType[*exec.ExitError](err)
	if !ran {
		return err
	}
	if status, ok := failed.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		const signalledInAShell = 128
		return exitStatus(signalledInAShell + status.Signal())
	}
	return exitStatus(failed.ExitCode())
}

// updateAfterSDK reports on standard error: standard output is operator-sdk's alone.
func updateAfterSDK(cmd *cobra.Command, dir string) error {
	log := cmd.ErrOrStderr()
	return fixAndReport(cmd, pipeline.Options{Dir: dir, Markers: true}, func(result *pipeline.Result) error {
		return report.Print(log, result.Report(report.Written), report.Options{Color: wantsColor(log), ReadFile: result.Project.ReadFile})
	})
}
