package callscan

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// Code that is neither modelled nor read can send any request with the credentials that reach it.

// findCredentialSites adds the sites that no table lists: impersonation, and each use of the account's credentials by unknown code.
func (s *scanner) findCredentialSites() {
	s.findImpersonationSites()
	s.findTokenUses()
	s.findSubprocesses()
	s.findPlugins()
	s.findResourceBuilders()
	s.findReflectedClients()
	s.findClientsInMissingPackages()
	s.findStreamsToUnknownURLs()
	operations := kubeapi.OperationNames(kubeapi.Runtime | kubeapi.Typed | kubeapi.Helper)
	s.source.Findings = append(s.source.Findings, s.Universe.FindUnreadRequests(operations)...)
}

// addUnmodelledSite adds a site of which nothing is known, unless there is one at the same expression.
func (s *scanner) addUnmodelledSite(at flow.Expr, name string, trail *flow.Trail, reason string) {
	if slices.ContainsFunc(s.sites, func(other *site) bool { return other.at.Node == at.Node && len(other.unresolved) > 0 }) {
		return
	}
	one := &site{at: at, name: name}
	one.addUnresolved(model.Request{}, trail, reason)
	s.sites = append(s.sites, one)
}

// searchPackageUses returns the reachable uses of some package-level names of a package.
func (s *scanner) searchPackageUses(path string, names ...string) (uses []flow.Expr) {
	pkg := s.Universe.Package(path)
	if pkg == nil {
		return nil
	}
	for name := range s.Search(s.Universe.Using(pkg, names...), func(node ast.Expr) bool { return flow.IsNamed(node, names...) }) {
		if callee := s.Named(name); callee.Package == path && !callee.Method {
			uses = append(uses, name)
		}
	}
	return uses
}

// findPlugins reports each Go plugin, which runs in the same process and can load the in-cluster configuration itself.
func (s *scanner) findPlugins() {
	for _, name := range s.searchPackageUses("plugin", "Open") {
		s.addUnmodelledSite(name, "plugin.Open", nil, "it loads code that is not read, which runs with the account's credentials")
	}
}

// findResourceBuilders reports the clients of cli-runtime's package resource, if that is not searched.
func (s *scanner) findResourceBuilders() {
	if pkg := s.Universe.Package(goload.ResourceBuilderPath); pkg == nil || pkg.IsSearched() || pkg.Missing != "" {
		return
	}
	for _, name := range s.searchPackageUses(goload.ResourceBuilderPath, "NewBuilder", "NewHelper") {
		s.addUnmodelledSite(name, s.Named(name).Name, nil, "its resources come from manifests or arguments that are known only at run time")
	}
}

// findReflectedClients reports each client whose methods can be called by reflection.
func (s *scanner) findReflectedClients() {
	for _, argument := range s.Universe.ListReflectedArguments() {
		at := s.ExprAt(argument.Body, argument.Expr)
		if argument.Callee.Name() != "TypeOf" && s.Runs(argument.Body.Decl) && s.holdsOwnClient(at) {
			reason := fmt.Sprintf("it is given a client, whose methods %s can call by reflection", argument.Callee.Pkg().Path())
			s.addUnmodelledSite(at, argument.Callee.Name(), nil, reason)
		}
	}
}

// holdsOwnClient reports whether an expression is a client or a configuration with the account's credentials, or a literal with one.
func (s *scanner) holdsOwnClient(at flow.Expr) bool {
	switch node := ast.Unparen(at.Node).(type) {
	case *ast.KeyValueExpr:
		return s.holdsOwnClient(at.With(node.Value))
	case *ast.UnaryExpr:
		return s.holdsOwnClient(at.With(node.X))
	case *ast.CompositeLit:
		if slices.ContainsFunc(node.Elts, func(element ast.Expr) bool { return s.holdsOwnClient(at.With(element)) }) {
			return true
		}
	}
	if at.Frame.Info().Types[at.Node].IsType() {
		return false
	}
	if s.isClientType(at.Type()) {
		return s.findCredentials(s.Eval(at)).Has(ownIdentity)
	}
	if methods, ok := at.Type().Underlying().(*types.Interface); !ok || methods.NumMethods() > 0 {
		return false
	}
	clients := s.Eval(at).Filter(func(v flow.Identity) bool { return v.At.Node != nil && s.isClientType(getFirstResult(v.At.Type())) })
	return len(clients) > 0 && s.findCredentials(clients).Has(ownIdentity)
}

func getFirstResult(t types.Type) types.Type {
	if results, ok := t.(*types.Tuple); ok && results.Len() > 0 {
		return results.At(0).Type()
	}
	return t
}

// isClientType also accepts a type that embeds a client or copies its methods, and a source of configurations.
func (s *scanner) isClientType(t types.Type) bool {
	if flow.IsBasic(t) {
		return false
	}
	if s.isClientOrConfig(t) || flow.IsType(t, clientcmdPackage, "ClientConfig") {
		return true
	}
	return slices.ContainsFunc([]string{"Get", "Create", "RESTClient", "ToRESTConfig"}, func(name string) bool {
		method, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		return method != nil && (name == "ToRESTConfig" || method.Pkg() != nil && goload.IsClientPath(method.Pkg().Path()))
	})
}

func isMissingAndUnmodelled(pkg *goload.Package) bool {
	return pkg != nil && pkg.Missing != "" && !pkg.IsStandard() && !pkg.IsModelled()
}

// mayHaveClientReceiver reports whether the untyped receiver of a call can be a client. In a dependency it usually lacks a type only
// because package goload does not follow the imports that have nothing to do with Kubernetes.
func (s *scanner) mayHaveClientReceiver(call flow.Expr) bool {
	decl := call.Frame.Decl()
	if decl.Package().Local {
		return true
	}
	mayDeclareClient := func(pkg *goload.Package) bool {
		return pkg.Missing != "" || goload.IsClientPath(pkg.Path) || s.IsTypedClient(pkg)
	}
	isKubernetesValue := func(argument ast.Expr) bool {
		t := call.With(argument).Type()
		return kubeapi.IsAPIObject(t) || flow.InPackage(t, kubeapi.MetaV1) || flow.InPackage(t, kubeapi.ClientPackage)
	}
	return slices.ContainsFunc(decl.File.Imports(), mayDeclareClient) || slices.ContainsFunc(arguments(call), isKubernetesValue)
}

// findClientsInMissingPackages reports each call, literal and assignment that gives a client to a package whose source is missing.
func (s *scanner) findClientsInMissingPackages() {
	importsMissing := map[*goload.Package]bool{}
	for _, pkg := range s.Universe.Searched {
		importsMissing[pkg] = slices.ContainsFunc(s.Universe.Files(pkg), func(file *goload.File) bool {
			return slices.ContainsFunc(file.Imports(), isMissingAndUnmodelled)
		})
	}
	decls := s.Universe.Matching(func(decl *goload.Decl) bool { return importsMissing[decl.Package()] && decl.Keyword != token.TYPE })
	for at := range s.Search(decls, flow.Is[ast.Expr]) {
		target, given := listOperands(at)
		if len(given) == 0 {
			continue
		}
		pkg := s.findMissingPackage(target)
		if pkg != nil && slices.ContainsFunc(given, func(node ast.Expr) bool { return s.holdsOwnClient(at.With(node)) }) {
			name := getLastName(target)
			s.addUnmodelledSite(name, types.ExprString(name.Node), nil, "it is given a client, and the source of "+pkg.Path+" is missing")
		}
	}
}

// listOperands returns the function and the arguments of a call, the type and the elements of a literal, or a field and its new value.
func listOperands(at flow.Expr) (target flow.Expr, operands []ast.Expr) {
	switch node := at.Node.(type) {
	case *ast.CallExpr:
		return at.With(node.Fun), node.Args
	case *ast.CompositeLit:
		if node.Type != nil {
			return at.With(node.Type), node.Elts
		}
	case *ast.SelectorExpr:
		if value := getStoredValue(at); value.Node != nil {
			return at, []ast.Expr{value.Node}
		}
	}
	return at, nil
}

func getLastName(at flow.Expr) flow.Expr {
	if selector, ok := at.Node.(*ast.SelectorExpr); ok {
		return at.With(selector.Sel)
	}
	return at
}

// findMissingPackage returns the missing package at which a chain of selectors and calls starts, or nil.
func (s *scanner) findMissingPackage(at flow.Expr) *goload.Package {
	for visited := map[ast.Expr]bool{}; at.Node != nil && !visited[at.Node]; {
		visited[at.Node] = true
		if pkg := s.getDeclaringPackage(at); pkg != nil {
			if isMissingAndUnmodelled(pkg) {
				return pkg
			}
			return nil
		}
		if at.Type() != types.Typ[types.Invalid] {
			return nil
		}
		at = s.getChainOperand(at)
	}
	return nil
}

// getDeclaringPackage returns the package that an identifier names, or else that of an expression's named type.
func (s *scanner) getDeclaringPackage(at flow.Expr) *goload.Package {
	if name, ok := at.Node.(*ast.Ident); ok {
		if imported, ok := at.Frame.Info().Uses[name].(*types.PkgName); ok {
			return s.Universe.Package(imported.Imported().Path())
		}
	}
	if named := goload.NamedOf(at.Type()); named != nil {
		return s.Universe.PackageOf(named.Obj())
	}
	return nil
}

// getChainOperand returns the expression from which an untyped one would get its type.
func (s *scanner) getChainOperand(at flow.Expr) flow.Expr {
	switch node := ast.Unparen(at.Node).(type) {
	case *ast.CallExpr:
		return at.With(node.Fun)
	case *ast.SelectorExpr:
		return at.With(node.X)
	case *ast.IndexExpr:
		return at.With(node.X)
	case *ast.UnaryExpr:
		return at.With(node.X)
	case *ast.CompositeLit:
		return at.With(node.Type)
	}
	return s.Definition(at)
}

// streamConstructors take the URL of a stream, such as that of pods/exec or pods/portforward.
var streamConstructors = []string{
	"NewDialer", "NewDialerForStreaming", "NewSPDYExecutor", "NewSPDYExecutorForProtocols", "NewSPDYExecutorForTransports",
	"NewSPDYExecutorRejectRedirects", "NewSPDYOverWebsocketDialer", "NewSPDYOverWebsocketDialerForStreaming",
	"NewWebSocketExecutor", "NewWebSocketExecutorForProtocols",
}

// findStreamsToUnknownURLs reports each stream whose URL is not that of a rest.Request, which is a site of its own.
func (s *scanner) findStreamsToUnknownURLs() {
	for name := range s.SearchNames(streamConstructors...) {
		callee, call := s.Named(name), callOf(flow.Qualified(name))
		if !project.Inside(callee.Package, kubeapi.ClientGo) {
			continue
		}
		if call.Node == nil || !s.hasRequestURL(s.Arguments(call, 0)) {
			s.addUnmodelledSite(name, callee.Name, nil, "the URL of its stream is not seen to come from a request of a REST client")
		}
	}
}

func (s *scanner) hasRequestURL(values flow.Set) bool {
	return slices.ContainsFunc(values.FlatMap(s.Origins), func(v flow.Value) bool {
		callee := s.Callee(v.At)
		if receiver := receiverOf(v.At); callee.Name == "String" && receiver.Node != nil {
			return s.hasRequestURL(s.Eval(receiver))
		}
		return callee.Name == "URL" && callee.Platform
	})
}
