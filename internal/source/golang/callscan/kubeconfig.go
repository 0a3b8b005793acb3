package callscan

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

const (
	clientcmdPackage = kubeapi.ClientGo + "/tools/clientcmd"
	anonymousConfig  = "AnonymousClientConfig"
	kubeconfigGetter = "BuildConfigFromKubeconfigGetter"
	bearerToken      = "BearerToken"
	bearerTokenFile  = "BearerTokenFile"

	// maxDecodingDepth bounds the decoders and copies between credentials and their source.
	maxDecodingDepth = 8
)

// kubeconfigConstructors make a configuration from a kubeconfig that they are given.
// All other functions of clientcmd load the program's own kubeconfig, and fall back on the in-cluster configuration.
var kubeconfigConstructors = []string{
	"RESTConfigFromKubeConfig", "NewClientConfigFromBytes", "NewDefaultClientConfig", "NewNonInteractiveClientConfig", kubeconfigGetter,
}

// decodingPackages have functions that return their argument in another form.
var decodingPackages = []string{"bytes", "encoding", "strings", "sigs.k8s.io/yaml"}

func isKubeconfigConstructor(callee flow.Callee) bool {
	return callee.Package == clientcmdPackage && slices.Contains(kubeconfigConstructors, callee.Name)
}

// takesOtherKubeconfig reports whether a call of one of kubeconfigConstructors is proven to be given other credentials than the account's.
func (s *scanner) takesOtherKubeconfig(call flow.Expr, depth int) bool {
	if s.Callee(call).Name != kubeconfigGetter {
		return s.areOtherCredentials(s.Argument(call, 0), depth)
	}
	getters := s.Argument(call, 1)
	if slices.ContainsFunc(getters, func(getter flow.Value) bool { return getter.Function() == nil }) {
		return false
	}
	return s.areOtherCredentials(getters.FlatMap(s.Returns), depth)
}

// areOtherCredentials reports whether values has a kubeconfig, a token or a certificate, and none that can be the account's own.
func (s *scanner) areOtherCredentials(values flow.Set, depth int) bool {
	origins := dropEmptyValues(values.FlatMap(s.Origins))
	return len(origins) > 0 && depth < maxDecodingDepth &&
		!slices.ContainsFunc(origins, func(origin flow.Value) bool { return !s.isOtherCredential(origin.Identity, depth) })
}

func dropEmptyValues(values flow.Set) flow.Set {
	return values.Filter(func(v flow.Identity) bool { return !isAbsent(v) && (v.Class != flow.Text || v.Text != "") })
}

func (s *scanner) isOtherCredential(origin flow.Identity, depth int) bool {
	switch {
	case origin.Class == flow.Text:
		return !strings.Contains(origin.Text, flow.Hole) && !strings.Contains(origin.Text, serviceAccountDirectory)
	case origin.Class == flow.Allocation && flow.IsType(origin.Type, clientcmdPackage+"/api", "Config"):
		users := dropEmptyValues(s.Elements(s.Fields(flow.Single(origin), "AuthInfos")))
		secrets := slices.Concat(s.Fields(users, "Token"), s.Fields(users, "ClientCertificateData"))
		return len(dropEmptyValues(s.Fields(users, "TokenFile"))) == 0 && s.areOtherCredentials(secrets, depth+1)
	case origin.Class != flow.Unknown || origin.At.Node == nil:
		return false
	}
	if selector, ok := origin.At.Node.(*ast.SelectorExpr); ok {
		return s.Named(origin.At.With(selector.Sel)).Is("os", "Args")
	}
	return s.returnsOtherCredential(origin.At, depth)
}

// returnsOtherCredential accepts data from the cluster, the environment or another service. A local file can be the account's token.
func (s *scanner) returnsOtherCredential(call flow.Expr, depth int) bool {
	callee := s.Callee(call)
	if callee.Object == nil {
		return false
	}
	_, readsCluster := s.ClusterAccess(call)
	pkg := s.Universe.PackageOf(callee.Object)
	isDecoder := callee.Is(clientcmdPackage, "Load") || callee.Is(clientcmdPackage, "Write") ||
		slices.ContainsFunc(decodingPackages, func(tree string) bool { return project.Inside(callee.Package, tree) })
	switch {
	case readsCluster, s.IsListerRead(call), s.IsTypedClient(pkg), callee.Is("os", "Getenv"):
		return true
	case callee.Package == kubeapi.ClientPackage && callee.Method:
		// A subresource's Create fills in a TokenRequest.
		return true
	case isDecoder && len(arguments(call)) > 0:
		return s.areOtherCredentials(s.Argument(call, 0), depth+1)
	case isKubeconfigConstructor(callee):
		return s.takesOtherKubeconfig(call, depth+1)
	case callee.Package == clientcmdPackage && (callee.Name == "RawConfig" || callee.Name == "ClientConfig") &&
		receiverOf(call).Node != nil:
		return s.areOtherCredentials(s.Eval(receiverOf(call)), depth+1)
	}
	return false
}

// evalConfigCredentials returns the identity of a rest.Config whose function sets its credentials, and nil for any other.
func (s *scanner) evalConfigCredentials(config flow.Identity) flow.Set {
	if config.At.Node == nil || !s.setsCredentials(config.At.Frame) {
		return nil
	}
	getField := func(name string) flow.Set {
		return dropEmptyValues(s.Fields(flow.Single(config), name).FlatMap(s.Origins)).Filter(func(v flow.Identity) bool {
			return !s.Callee(v.At).Is(kubeapi.RESTPackage, anonymousConfig)
		})
	}
	// client-go prefers the token file to the token.
	tokens := slices.Concat(getField(bearerTokenFile), getField(bearerToken))
	isOwnPath := func(v flow.Value) bool { return v.Class == flow.Text && strings.Contains(v.Text, "/") }
	switch {
	case len(tokens) > 0 && (slices.ContainsFunc(tokens, isOwnPath) || !s.areOtherCredentials(tokens, 0)):
		return s.keepUnlessCopied(tokens)
	case len(tokens) > 0, s.areOtherCredentials(getField("CertData"), 0), getField("ExecProvider").Has(flow.Allocation):
		return newOtherIdentity("its client is given other credentials than the account's token")
	}
	return nil
}

// keepUnlessCopied returns nil if every token is that of another rest.Config, whose origin then decides, and else the own identity.
func (s *scanner) keepUnlessCopied(tokens flow.Set) flow.Set {
	for _, token := range tokens {
		if !s.Callee(token.At).Is(kubeapi.RESTPackage, "CopyConfig") {
			return newOwnIdentity()
		}
	}
	return nil
}

func (s *scanner) setsCredentials(frame *flow.Frame) bool {
	return slices.ContainsFunc([]string{bearerToken, bearerTokenFile, "CertData", "ExecProvider"}, func(field string) bool {
		return frame.Decl().Mentions(field)
	})
}
