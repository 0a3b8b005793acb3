package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ownerrbac/ownerrbac/internal/checks/preflight"
	"github.com/ownerrbac/ownerrbac/internal/checks/preflight/applyorder"
	"github.com/ownerrbac/ownerrbac/internal/kube/served"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/report"
)

type preflightFlags struct {
	platform, kubeVersion string
	ordered, recursive    bool
	tags                  []string
	failOn                []codes.Selector
}

func newPreflightCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "preflight [path...]",
		Short: "Find the other reasons that a first install fails",
		Long: `Check the operator's source and manifests against a new cluster: types missing
from the scheme, watches that cannot start, manifests in the wrong order, kinds
that nothing ships, and removed API versions. No cluster is contacted.

Each path is one step of the install: a folder or file as kubectl apply -f reads
it, a kustomization, a Helm chart, an OLM bundle, or - for standard input. With no
path, every install that check finds is read; --ordered then takes config/default.`,
		Example: `  ownerrbac preflight
  ownerrbac preflight --platform openshift --kube-version 1.31 deploy/crds deploy
  ownerrbac preflight --ordered deploy | kubectl apply -f -`,
	}
	var flags preflightFlags
	cmd.Flags().StringVar(&flags.platform, "platform", string(served.Kubernetes), "check against `PLATFORM`: kubernetes, openshift")
	cmd.Flags().StringVar(&flags.kubeVersion, "kube-version", served.Newest.String(), "check against Kubernetes `VERSION`")
	cmd.Flags().BoolVar(&flags.ordered, "ordered", false, "print the manifests as one stream, in an order that applies")
	cmd.Flags().BoolVarP(&flags.recursive, "recursive", "R", false, "read subfolders too, as kubectl apply -R does")
	cmd.Flags().StringSliceVar(&flags.tags, "tags", nil, "read the Go files with these build `TAGS`")
	completeWith(cmd, "platform", string(served.Kubernetes), string(served.OpenShift))
	addFailOn(cmd, &flags.failOn)
	out := addOutput(cmd)
	out.addVerbose(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := flags.options(cmd, g, args)
		if err != nil {
			return err
		}
		p, err := projectOfInstall(g, options.Paths)
		if err != nil {
			return err
		}
		if flags.ordered {
			return printOrdered(cmd, p, options, out)
		}
		var stop func()
		options.Progress, stop = showProgress(cmd.ErrOrStderr())
		findings, coverage, err := preflight.Check(cmd.Context(), p, options)
		stop()
		if err != nil {
			return err
		}
		clean := "Nothing that was checked stops a first install on " + options.Cluster.String() + "."
		return out.print(cmd, p, report.Report{Findings: findings, Clean: clean, Coverage: &coverage})
	}
	return cmd
}

func (f preflightFlags) options(cmd *cobra.Command, g *globals, args []string) (options preflight.Options, err error) {
	options = preflight.Options{Recursive: f.recursive, Stdin: cmd.InOrStdin(), Tags: f.tags, FailOn: f.failOn}
	if options.Cluster.Platform, err = served.ParsePlatform(f.platform); err != nil {
		return options, fmt.Errorf("--platform: %w", err)
	}
	if options.Cluster.Release, err = served.ParseRelease(f.kubeVersion); err != nil {
		return options, fmt.Errorf("--kube-version: %w", err)
	}
	for _, arg := range args {
		path, err := installPath(g.dir, arg)
		if err != nil {
			return options, err
		}
		options.Paths = append(options.Paths, path)
	}
	return options, nil
}

// installPath resolves links, as the project's root does.
func installPath(dir, arg string) (string, error) {
	if arg == applyorder.Stdin {
		return arg, nil
	}
	if !filepath.IsAbs(arg) {
		arg = filepath.Join(dir, arg)
	}
	abs, err := filepath.Abs(arg)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

// projectOfInstall returns the operator that holds the first path, or else the
// working folder's. Manifests that belong to neither stand alone.
func projectOfInstall(g *globals, paths []string) (*project.Project, error) {
	working, err := g.project()
	if err != nil || len(paths) == 0 || paths[0] == applyorder.Stdin {
		return working, err
	}
	folder := paths[0]
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		folder = filepath.Dir(folder)
	}
	root, err := project.FindRoot(folder)
	if err != nil {
		return nil, err
	}
	if !project.IsOperator(root) && project.IsOperator(working.Root) {
		return working, nil
	}
	return project.New(root, nil), nil
}

// printOrdered keeps standard output for the stream. Findings do not fail it: checking is the plain command's job.
func printOrdered(cmd *cobra.Command, p *project.Project, options preflight.Options, out *output) error {
	stream, findings, err := preflight.Ordered(p, options)
	if err != nil {
		return err
	}
	if len(findings) > 0 {
		if err := out.printTo(cmd.ErrOrStderr(), cmd, p, report.Report{Findings: findings}); err != nil && !errors.Is(err, exitFindings) {
			return err
		}
	}
	if len(stream) == 0 {
		return errors.New("no stream was printed: the install could not be read whole")
	}
	_, err = cmd.OutOrStdout().Write(stream)
	return err
}
