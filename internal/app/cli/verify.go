package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl reads this kind of kubeconfig too.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/ownerrbac/ownerrbac/internal/app/pipeline"
	"github.com/ownerrbac/ownerrbac/internal/checks/verify"
	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

// verifyFlags say which cluster to ask, and about whom.
type verifyFlags struct {
	kubeconfig, context, account string
	placement                    verify.Placement
	options                      verify.Options
}

func newVerifyCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [packages]",
		Short: "Ask a cluster whether the operator's service account holds what the source needs",
		Long: `verify asks the cluster in your kubeconfig whether the operator's service account
holds each permission that the source needs, and whether each owner's kind is served.
It changes nothing there. It exits 1 if not, and 2 if it gets no answer.`,
		ValidArgsFunction: completeFolders,
	}
	scan, out, flags := addScanFlags(cmd), addOutput(cmd), addVerifyFlags(cmd)
	scan.addAllFlag(cmd)
	addFailOn(cmd, &scan.set.FailOn)
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		config, err := flags.loadKubeconfig()
		if err != nil {
			return err
		}
		result, err := withProgress(cmd, pipeline.Scan, scan.options(g, packages))
		if err != nil {
			return err
		}
		flags.options.Catalog = result.Catalog
		if flags.options.Installs, err = flags.installs(result); err != nil {
			return err
		}
		answer, err := verify.Run(cmd.Context(), config, flags.options)
		if err != nil {
			return err
		}
		return out.print(cmd, result.Project, report.Report{
			Calls: result.Calls(), Needs: result.Needs, Findings: result.Verified(answer.Findings, config.Host),
			Clean: verifiedLine(len(result.Needs), answer, config.Host),
		})
	}
	return cmd
}

func addVerifyFlags(cmd *cobra.Command) *verifyFlags {
	const defaultTimeout = 30 * time.Second
	f, flags := &verifyFlags{}, cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "read the kubeconfig `FILE`, not $KUBECONFIG or ~/.kube/config")
	flags.StringVar(&f.context, "context", "", "use the kubeconfig's context `NAME`")
	flags.StringVarP(&f.placement.Chosen, "namespace", "n", "", "the operator is installed in `NAMESPACE` (default: the manifests', else the context's)")
	flags.StringVar(&f.account, "service-account", "", "the operator runs as `NAME` (default: the manifests')")
	flags.StringSliceVar(&f.options.Namespaces, "watch-namespace", nil, "the operator works in these `NAMESPACES` (default: its own)")
	flags.DurationVar(&f.options.Timeout, "timeout", defaultTimeout, "give up on the cluster after `DURATION`")
	return f
}

func (f *verifyFlags) loadKubeconfig() (*rest.Config, error) {
	if f.options.Timeout <= 0 {
		return nil, errors.New("--timeout must be more than 0")
	}
	files := clientcmd.NewDefaultClientConfigLoadingRules()
	files.ExplicitPath, files.MigrationRules = f.kubeconfig, nil
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(files, &clientcmd.ConfigOverrides{CurrentContext: f.context})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster to ask: give --kubeconfig or --context, or set KUBECONFIG")
	}
	if err == nil {
		f.placement.Current, _, err = loader.Namespace()
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	return config, nil
}

func (f *verifyFlags) installs(result *pipeline.Result) ([]verify.Install, error) {
	if strings.ContainsAny(f.account, ":/") {
		return nil, fmt.Errorf("--service-account takes a name, not %q; its namespace goes in --namespace", f.account)
	}
	account := verify.Account{Name: f.account, Namespace: f.placement.Chosen, Needs: result.Needs}
	if account.Name != "" && account.Namespace != "" {
		return []verify.Install{{account}}, nil
	}
	found, err := roleplan.Discover(result.Project, result.Config, nil)
	if err != nil {
		return nil, err
	}
	installs := verify.Installs(found.Accounts(result.Needs, result.Source.Programs), f.placement)
	if account.Name == "" {
		if len(installs) == 0 && len(result.Needs) > 0 {
			return nil, errors.New("the project's manifests name no service account of the operator: give --service-account and --namespace")
		}
		return installs, nil
	}
	// An account that was renamed at install may still be in the manifests' namespace.
	var candidates []verify.Install
	for _, usual := range append([]verify.Account{{}}, slices.Concat(installs...)...) {
		account.Namespace = cmp.Or(usual.Namespace, f.placement.Current)
		candidates = append(candidates, verify.Install{account})
	}
	return candidates, nil
}

func verifiedLine(needs int, answer verify.Result, host string) string {
	switch {
	case needs == 0:
		return "The source needs no permission that the cluster could lack."
	case len(answer.Findings) > 0:
		return "The cluster lacks nothing but what is silenced."
	}
	var accounts []string
	for _, account := range answer.Install {
		accounts = append(accounts, account.String())
	}
	names := strings.Join(slices.Compact(slices.Sorted(slices.Values(accounts))), " and ")
	return fmt.Sprintf("The cluster at %s serves every owner, and grants %s what the source needs: %s.", host, names, report.Count(needs, "rule"))
}
