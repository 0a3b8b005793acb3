package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// failOn is the --fail-on flag.
type failOn []codes.Selector

func addFailOn(cmd *cobra.Command, into *[]codes.Selector) {
	cmd.Flags().Var((*failOn)(into), "fail-on", "exit 1 for a finding with this `CODE`, for any warning, or for anything unread (repeatable)")
	names := []string{string(codes.Warnings), string(codes.Unread)}
	for _, code := range codes.All() {
		names = append(names, code.ID)
	}
	completeWith(cmd, "fail-on", names...)
}

func (f *failOn) String() string { return "" }

func (f *failOn) Type() string { return "code" }

func (f *failOn) Set(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		selector := codes.Selector(strings.TrimSpace(name))
		if err := selector.Check(); err != nil {
			return err
		}
		*f = append(*f, selector)
	}
	return nil
}
