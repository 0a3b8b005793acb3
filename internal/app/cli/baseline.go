package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/checks/baseline"
	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

func (o *output) addBaseline(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.baseline, "baseline", "", "leave out the findings that are recorded in `FILE`")
	cmd.Flags().StringVar(&o.newBaseline, "write-baseline", "", "record today's findings in `FILE`, and exit 0")
	cmd.MarkFlagsMutuallyExclusive("baseline", "write-baseline")
}

// applyBaseline removes the known findings from r, and calls printReport. A relative file name is resolved against dir.
// A new baseline is rolled back if printReport fails.
func (o *output) applyBaseline(ctx context.Context, r *report.Report, dir string, printReport func() error) error {
	name := cmp.Or(o.baseline, o.newBaseline)
	if name == "" {
		return printReport()
	}
	file := name
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, name)
	}
	filterAndPrint := func(data []byte) error {
		known, err := baseline.Decode(name, data)
		if err != nil {
			return err
		}
		remaining := known.New(r.Findings)
		if r.Known, r.Findings = len(r.Findings)-len(remaining), remaining; r.Known > 0 {
			r.Clean = "Nothing is new."
		}
		return printReport()
	}
	if o.newBaseline != "" {
		data := baseline.Encode(r.Findings)
		return write.ReplaceFile(file, data, func() error {
			return confirmByPrinting(ctx, func() error { return filterAndPrint(data) })
		})
	}
	data, err := os.ReadFile(file) //nolint:gosec // The user named it.
	if err != nil {
		return err
	}
	return filterAndPrint(data)
}
