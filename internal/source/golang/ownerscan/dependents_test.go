package ownerscan_test

import (
	"path/filepath"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const guardedDependents = `package main

import (
	"flag"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type child struct {
	object client.Object
	owned  bool
}

func (c child) attach() {
	if c.owned {
		_ = ctrl.SetControllerReference(&appsv1.Deployment{}, c.object, nil)
	}
}

func main() {
	child{&corev1.Secret{}, true}.attach()
	child{&corev1.Node{}, false}.attach()
	if *flag.Bool("services", false, "") {
		child{&corev1.Service{}, *flag.Bool("own", false, "")}.attach()
	}
}
`

func TestFieldGuardSelectsDependents(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	testtool.WriteModule(t, directory, "module example.com/program\n")
	writeFile(t, filepath.Join(directory, "main.go"), guardedDependents)
	source, err := scan(t, directory, goload.Options{})
	testtool.Must(t, err)
	var dependents []string
	for _, ownership := range source.Ownerships {
		for _, dependent := range ownership.Dependents {
			dependents = append(dependents, dependent.Kind)
		}
	}
	testtool.SameEntries(t, dependents, []string{"Secret", "Service"})
}
