package goload

import (
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
)

const (
	clientGo          = "k8s.io/client-go"
	controllerRuntime = "sigs.k8s.io/controller-runtime"
)

// kubernetesModules hold two kinds of package. A modelled one is described by tables and never searched.
// Any other is a helper library, which is searched like any dependency if it can send a request and searched code uses it.
var kubernetesModules = []string{
	"k8s.io/api", "k8s.io/apiextensions-api", "k8s.io/apiextensions-apiserver", "k8s.io/apimachinery", "k8s.io/apiserver",
	"k8s.io/cli-runtime", clientGo, "k8s.io/component-base", "k8s.io/kube-aggregator", "k8s.io/kube-openapi", "k8s.io/kubectl",
	"k8s.io/metrics", controllerRuntime,
}

// generatedTrees hold API types, and the clients, informers and listers that are generated from them.
var generatedTrees = slices.Concat(
	[]string{"k8s.io/api", "k8s.io/apiextensions-api", "k8s.io/metrics/pkg/apis", "k8s.io/metrics/pkg/client/clientset"},
	joinPaths("k8s.io/apiextensions-apiserver/pkg", "apis", "client"),
	joinPaths("k8s.io/kube-aggregator/pkg", "apis", "client"),
	joinPaths(clientGo, "applyconfigurations", "gentype", "informers", "kubernetes", "listers"),
)

// generatedClientElements are the elements of an import path that mark clients and informers in generatedTrees.
var generatedClientElements = []string{"clientset", "gentype", "informers", "kubernetes"}

// clientTrees hold the clients that are not generated.
var clientTrees = slices.Concat(
	joinPaths(clientGo, "dynamic", "metadata", "rest", "scale"),
	joinPaths(controllerRuntime+"/pkg", "cache", "client", "cluster", "manager"),
)

// modelledTrees hold the primitives. A test in package kubeapi checks that the tables cover each request that they can send.
var modelledTrees = slices.Concat(
	generatedTrees, clientTrees,
	[]string{"k8s.io/apimachinery", "k8s.io/kube-openapi"},
	joinPaths(clientGo, "discovery", "openapi", "openapi3", "plugin", "restmapper", "testing", "transport"),
	joinPaths(clientGo+"/tools", "auth", "cache", "clientcmd", "leaderelection/resourcelock", "portforward", "remotecommand"),
	joinPaths(controllerRuntime+"/pkg",
		"builder", "controller", "handler", "leaderelection", "metrics", "reconcile", "runtime", "source", "webhook"),
)

func joinPaths(parent string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = parent + "/" + name
	}
	return paths
}

func isInTrees(path string, trees []string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return project.Inside(path, tree) })
}

func isKubernetesPath(path string) bool { return isInTrees(path, kubernetesModules) }

// IsModelledPath reports whether an import path is that of a package which is described by tables and never searched.
func IsModelledPath(path string) bool {
	return path == controllerRuntime || isInTrees(path, modelledTrees)
}

// IsClientPath reports whether an import path is that of a modelled package through which code can send requests.
func IsClientPath(path string) bool {
	if path == controllerRuntime || isInTrees(path, clientTrees) {
		return true
	}
	elements := strings.Split(path, "/")
	isClientElement := func(element string) bool { return slices.Contains(generatedClientElements, element) }
	return isInTrees(path, generatedTrees) && slices.ContainsFunc(elements, isClientElement) && !slices.Contains(elements, "scheme")
}

// Platform reports whether the package is part of Go, Kubernetes' libraries or controller-runtime, and is not searched.
func (p *Package) Platform() bool { return p.standard || p.kubernetes && !p.searched }

// IsModelled reports whether the package is described by tables and never searched.
func (p *Package) IsModelled() bool { return p.kubernetes && IsModelledPath(p.Path) }

// IsHelperLibrary reports whether the package is part of Kubernetes' libraries or controller-runtime, and is not modelled.
func (p *Package) IsHelperLibrary() bool { return p.kubernetes && !IsModelledPath(p.Path) }

// IsStandard reports whether the package is part of Go's standard library.
func (p *Package) IsStandard() bool { return p.standard }

// importsClient reports whether a package imports a client, directly or through packages that are not modelled.
func importsClient(pkg *Package, known map[*Package]bool) bool {
	if pkg.standard || pkg.IsModelled() {
		return IsClientPath(pkg.Path)
	}
	result, ok := known[pkg]
	if !ok {
		known[pkg] = false
		result = slices.ContainsFunc(pkg.sortedImports(), func(imported *Package) bool { return importsClient(imported, known) })
		known[pkg] = result
	}
	return result
}
