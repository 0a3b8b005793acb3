package cli

import (
	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/app/pipeline"
)

// scanFlags holds the flags of the commands that read the source.
type scanFlags struct {
	set pipeline.Options
}

// addScanFlags gives a command --tags.
func addScanFlags(cmd *cobra.Command) *scanFlags {
	scan := &scanFlags{}
	cmd.Flags().StringSliceVar(&scan.set.Tags, "tags", nil, "comma-separated Go build `TAGS`")
	completeWith(cmd, "tags")
	return scan
}

func (s *scanFlags) addRoleFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&s.set.Roles, "role", nil, "use the role in `FILE`, or FILE#NAME, and look for no other (repeatable)")
}

func (s *scanFlags) addRequestFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.set.Delete, "allow-delete", false, "also grant delete on existing objects whose owner references change")
	cmd.Flags().BoolVar(&s.set.ChartKinds, "chart-kinds", false, "also grant what Helm needs on the kinds that the charts render")
}

func (s *scanFlags) addEditFlags(cmd *cobra.Command) {
	s.addRequestFlags(cmd)
	cmd.Flags().BoolVar(&s.set.Markers, "markers", false, "also write +kubebuilder:rbac markers")
	cmd.Flags().BoolVar(&s.set.ClusterRole, "cluster-role", false, "add a ClusterRole and its binding where a cluster-scoped owner needs them")
}

func (s *scanFlags) options(g *globals, packages []string) pipeline.Options {
	options := s.set
	options.Dir, options.Patterns = g.dir, packages
	return options
}

func completeFolders(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

func (s *scanFlags) addAllFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.set.All, "all", false, "infer the whole role from every call of the API, not only from owner references")
}
