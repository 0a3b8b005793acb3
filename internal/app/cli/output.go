package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

// output is a command's --format flag, and prints the command's report.
type output struct {
	format  report.Format
	verbose bool
	formats []string
	// baseline names a file of known findings, and newBaseline one to write.
	baseline, newBaseline string
}

// addOutput gives a command the --format flag.
func addOutput(cmd *cobra.Command, further ...string) *output {
	out := &output{format: report.Text, formats: slices.Concat(formatNames, further)}
	cmd.Flags().Var(out, "format", "print the report as `FORMAT`: "+strings.Join(out.formats, ", "))
	completeWith(cmd, "format", out.formats...)
	return out
}

func (o *output) addVerbose(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "list each role that was checked, and what was not read")
}

func completeWith(cmd *cobra.Command, flag string, values ...string) {
	complete := cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
}

var formatNames = []string{string(report.Text), string(report.JSON), string(report.SARIF), string(report.GitHub)}

func (o *output) String() string { return string(o.format) }

func (o *output) Type() string { return "format" }

func (o *output) Set(name string) error {
	if !slices.Contains(o.formats, name) {
		return fmt.Errorf("want one of %s", strings.Join(o.formats, ", "))
	}
	o.format = report.Format(name)
	return nil
}

// print writes the report to standard output. It returns exitFindings if a finding is an error.
func (o *output) print(cmd *cobra.Command, p *project.Project, r report.Report) error {
	return o.printTo(cmd.OutOrStdout(), cmd, p, r)
}

func (o *output) printTo(w io.Writer, cmd *cobra.Command, p *project.Project, r report.Report) error {
	r.Command = cmd.Name()
	err := report.Print(w, r, o.options(w, p))
	if err == nil && r.Failed() {
		return exitFindings
	}
	return err
}

func (o *output) options(w io.Writer, p *project.Project) report.Options {
	return report.Options{
		Format:       o.format,
		Verbose:      o.verbose,
		Color:        wantsColor(w),
		Version:      buildVersion(),
		ReadFile:     p.ReadFile,
		Locate:       p.Locate,
		InRepository: pathInRepository(p.Root),
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func wantsColor(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == ""
}

// pathInRepository returns the path of root from the top of its git checkout, if it is in one.
func pathInRepository(root string) string {
	for top := root; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err == nil {
			return strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(root, top)), "/")
		}
	}
	return ""
}
