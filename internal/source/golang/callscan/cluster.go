package callscan

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// A client has the credentials of the program's account unless the source proves that it has others.

// findForeign reports whether the program can have any credentials but its own. If not, no client need be traced to its configuration.
// A helper library only passes on its options, which prove nothing.
func (s *scanner) findForeign() bool {
	for name := range s.SearchNames(slices.Concat(kubeconfigConstructors, []string{anonymousConfig, impersonatingTransport})...) {
		if s.Named(name).Platform && !name.Frame.Decl().Package().IsHelperLibrary() {
			return true
		}
	}
	for name := range s.SearchNames(impersonate, bearerToken, "CertData", "ExecProvider") {
		if s.Named(name).Package == kubeapi.RESTPackage && isStoredTo(name) && !name.Frame.Decl().Package().IsHelperLibrary() {
			return true
		}
	}
	return false
}

// findCredentials follows clients back to their configurations. The result is never empty.
// Each value is [ownIdentity], or [otherIdentity] with the proof in Text.
func (s *scanner) findCredentials(clients flow.Set) flow.Set {
	if !s.hasForeign() {
		return newOwnIdentity()
	}
	search := credentialSearch{scanner: s, results: map[flow.Identity]flow.Set{}}
	var identities flow.Set
	s.WithBudget(credentialQueryBudget, func() { identities = search.traceAll(clients) })
	if len(identities) == 0 {
		return newOwnIdentity()
	}
	return identities
}

// Past these limits nothing is proven, so a client has the account's credentials.
const (
	credentialQueryBudget = 20_000
	maxTracedValues       = 500
)

func newOwnIdentity() flow.Set { return flow.Single(flow.Identity{Class: ownIdentity}) }

func newOtherIdentity(proof string) flow.Set {
	return flow.Single(flow.Identity{Class: otherIdentity, Text: proof})
}

// credentialSearch is one depth-first search from clients to their configurations.
type credentialSearch struct {
	*scanner
	// results holds nil for a value that is on the stack.
	results map[flow.Identity]flow.Set
	// isPartial is set once a cycle or a limit has cut a result, which then must not outlive the search.
	isPartial bool
}

func (c *credentialSearch) traceAll(values flow.Set) flow.Set {
	return values.Expand(func(v flow.Identity) flow.Set {
		if known, ok := c.ownership[v]; ok || isAbsent(v) {
			return known
		}
		if known, ok := c.results[v]; ok {
			c.isPartial = c.isPartial || known == nil
			return known
		}
		if len(c.results) >= maxTracedValues {
			c.isPartial = true
			return newOwnIdentity()
		}
		c.results[v] = nil
		identities := c.trace(v)
		if c.results[v] = identities; !c.isPartial {
			c.ownership[v] = identities
		}
		return identities
	})
}

func (c *credentialSearch) trace(v flow.Identity) flow.Set {
	if v.IsObject() && flow.IsType(v.Type, kubeapi.RESTPackage, "Config") {
		return c.traceConfig(v)
	}
	switch callee := c.Callee(v.At); {
	case v.Class == flow.Object:
		return c.traceAll(c.Origins(v))
	case callee.Is(kubeapi.RESTPackage, anonymousConfig):
		return newOtherIdentity("its client has none of the program's credentials")
	case isKubeconfigConstructor(callee) && c.takesOtherKubeconfig(v.At, 0):
		return newOtherIdentity("its client has the credentials of a kubeconfig that is not the program's own")
	case isKubeconfigConstructor(callee):
		return newOwnIdentity()
	}
	if identities := c.traceAll(c.evalConstructorInputs(v)); len(identities) > 0 {
		return identities
	}
	return newOwnIdentity()
}

const impersonationProof = "its client impersonates another user"

func (c *credentialSearch) traceConfig(config flow.Identity) flow.Set {
	effect := c.findImpersonationEffect(config)
	if effect == impersonationSet {
		return newOtherIdentity(impersonationProof)
	}
	if identities := c.evalConfigCredentials(config); identities != nil {
		return identities
	}
	if config.Class != flow.Object {
		return newOwnIdentity()
	}
	return c.traceAll(c.Sources(config)).Expand(func(identity flow.Identity) flow.Set {
		if effect == impersonationMayBeCleared && identity.Text == impersonationProof {
			return newOwnIdentity()
		}
		return flow.Single(identity)
	})
}

// evalHTTPClients returns the HTTP clients that a constructor is given, whose credentials replace those of its configuration.
func (s *scanner) evalHTTPClients(call flow.Expr) (clients flow.Set) {
	given := arguments(call)
	if callee := s.Callee(call); strings.HasSuffix(callee.Name, "ConfigAndClient") && len(given) == 2 {
		return s.Argument(call, 1)
	}
	if len(s.Universe.Mentioning("HTTPClient")) == 0 {
		return nil
	}
	for i, argument := range given {
		field, _, _ := types.LookupFieldOrMethod(call.With(argument).Type(), true, nil, "HTTPClient")
		if field != nil && project.Inside(field.Pkg().Path(), kubeapi.ControllerRuntime) {
			clients = append(clients, s.Fields(s.Argument(call, i), "HTTPClient")...)
		}
	}
	return clients
}

// evalConstructorInputs returns the clients and configurations from which v is constructed.
func (s *scanner) evalConstructorInputs(v flow.Identity) (parts flow.Set) {
	var candidates []ast.Expr
	switch node := v.At.Node.(type) {
	case *ast.CallExpr:
		if receiver := receiverOf(v.At); receiver.Node != nil && (!s.isOwnType(receiver.Type()) || s.Callee(v.At).Platform) {
			return s.findImplementations(s.Eval(receiver), s.Callee(v.At).Name)
		}
		httpClients := s.evalHTTPClients(v.At)
		parts = httpClients.Filter(func(client flow.Identity) bool { return !isAbsent(client) })
		if len(parts) > 0 && len(parts) == len(httpClients) {
			return parts
		}
		candidates = node.Args
	case *ast.CompositeLit:
		if fields, ok := v.Type.Underlying().(*types.Struct); ok && v.Class == flow.Allocation {
			for field := range fields.Fields() {
				if s.isClientOrConfig(field.Type()) {
					return s.SelectField(v, field)
				}
			}
		}
	}
	if i := slices.IndexFunc(candidates, func(node ast.Expr) bool { return s.isClientOrConfig(v.At.With(node).Type()) }); i >= 0 {
		return append(parts, s.Eval(v.At.With(candidates[i]))...)
	}
	return parts
}

// isClientOrConfig reports whether a type is that of a client, or of a configuration.
func (s *scanner) isClientOrConfig(t types.Type) bool {
	named := goload.NamedOf(t)
	if named == nil || named.Obj().Pkg() == nil {
		return false
	}
	if name := named.Obj().Name(); strings.Contains(name, "Option") || strings.HasPrefix(name, "Object") {
		return false
	}
	pkg := s.Universe.PackageOf(named.Obj())
	return goload.IsClientPath(pkg.Path) || s.IsTypedClient(pkg) || s.IsInformerCode(pkg) || s.isClientset(pkg)
}

func (s *scanner) isClientset(pkg *goload.Package) bool {
	return pkg.Missing == "" && pkg.ImportsNamed("discovery") && s.Universe.DeclNamed(pkg, "Clientset") != nil
}
