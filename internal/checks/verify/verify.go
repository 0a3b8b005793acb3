// Package verify asks a cluster whether an operator's service account holds what its source needs.
package verify

import (
	"context"
	"errors"
	"fmt"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Account is a service account, with the needs of the code that runs under it.
type Account struct {
	Name, Namespace string
	// Position is where the project names it, if it does.
	Position model.Position
	Needs    []model.Need
	// Rules are those that the manifests grant it. They supply the resourceNames to try for a name that is chosen at run time.
	Rules []rbacv1.PolicyRule
}

func (a Account) String() string { return a.Namespace + "/" + a.Name }

// Install is the accounts of one way to install the operator.
type Install []Account

// Options say what to ask.
type Options struct {
	// Installs are the ways in which the operator may have been installed, the likeliest first.
	Installs []Install
	// Namespaces are those of the requests whose namespace is chosen at run time. None stands for its account's own.
	Namespaces []string
	Catalog    *kinds.Catalog
	// Timeout bounds all of the asking.
	Timeout time.Duration
}

// Result is what the cluster said.
type Result struct {
	// Install is the one that was asked about.
	Install  Install
	Findings []model.Finding
}

// Run asks a cluster, and changes nothing there. It fails if it cannot get an answer.
func Run(ctx context.Context, config *rest.Config, options Options) (Result, error) {
	server, err := connect(config)
	if err != nil {
		return Result{}, fmt.Errorf("kubeconfig: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	v := &verifier{Options: options, cluster: server}
	// A credential plugin that hangs heeds no context.
	done := make(chan error, 1)
	go func() { done <- v.run(ctx) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	switch {
	case err == nil:
		return v.result, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Result{}, fmt.Errorf("no answer from the cluster at %s within %s; --timeout allows longer", config.Host, options.Timeout)
	case apierrors.IsUnauthorized(err):
		return Result{}, fmt.Errorf("the cluster at %s does not accept the kubeconfig's credentials: %w", config.Host, err)
	case apierrors.IsForbidden(err):
		return Result{}, fmt.Errorf("you are not allowed to ask the cluster at %s: %w", config.Host, err)
	}
	return Result{}, fmt.Errorf("ask the cluster at %s: %w", config.Host, err)
}

type verifier struct {
	Options
	cluster *cluster
	result  Result
}

func (v *verifier) add(f model.Finding) {
	v.result.Findings = model.AppendFindings(v.result.Findings, f)
}

func (v *verifier) run(ctx context.Context) error {
	if err := v.chooseInstall(ctx); err != nil {
		return err
	}
	for _, account := range v.result.Install {
		checker := newAccessChecker(v, account)
		for _, need := range account.Needs {
			need, err := v.asServed(ctx, need)
			if err != nil {
				return err
			}
			if err := checker.checkNeed(ctx, need); err != nil {
				return err
			}
		}
	}
	return nil
}

// chooseInstall takes the first install whose accounts the cluster has. The
// authorizer answers for an account that does not exist too, so it falls back on the likeliest.
func (v *verifier) chooseInstall(ctx context.Context) error {
	var missing []Account
	for i, install := range v.Installs {
		var absent []Account
		for _, account := range install {
			if isAbsent, err := v.cluster.isAbsent(ctx, account); err != nil {
				return err
			} else if isAbsent {
				absent = append(absent, account)
			}
		}
		if i == 0 || len(absent) < len(install) {
			v.result.Install, missing = install, absent
		}
		if len(absent) < len(install) {
			break
		}
	}
	for _, account := range missing {
		v.add(absentAccount(account))
	}
	return nil
}
