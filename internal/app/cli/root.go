// Package cli is the command line: flags, streams and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

// exitStatus is an error that ends the process with that status and no further message.
type exitStatus int

const (
	exitFindings  exitStatus = 1
	exitCannotRun exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// globals holds the flags that every command takes.
type globals struct {
	dir string
}

// project returns the project that the working folder belongs to.
func (g *globals) project() (*project.Project, error) {
	root, err := project.FindRoot(g.dir)
	if err != nil {
		return nil, err
	}
	return project.New(root, nil), nil
}

// Main runs the process's command line and returns its exit status.
func Main() int {
	if os.Getenv("GOGC") == "" {
		go spareCollections()
	}
	return runInterruptibly(func(ctx context.Context) int { return Run(ctx, arguments(), os.Stdin, os.Stdout, os.Stderr) })
}

// Run runs one command line and returns its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	// Given nil, cobra would read os.Args.
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		err = errInterrupted
	}
	_, _ = fmt.Fprintln(stderr, "ownerrbac:", report.EscapeLines(err.Error()))
	return int(exitCannotRun)
}

func newRootCommand() *cobra.Command {
	g := &globals{}
	root := newFixCommand(g)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = describeBuild()
	root.SetVersionTemplate("ownerrbac {{.Version}}\n")
	// Declared here, cobra does not give it -v.
	root.Flags().Bool("version", false, "name this build")
	root.PersistentFlags().StringVarP(&g.dir, "directory", "C", ".", "run as if started in `DIR`")
	cobra.CheckErr(root.MarkPersistentFlagDirname("directory"))
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(newCheckCommand(g), newExplainCommand(g), newRulesCommand(g), newVerifyCommand(g),
		newPreflightCommand(g), newInitCommand(g), newSDKCommand(g), newPluginCommand(), newVersionCommand())
	return root
}
