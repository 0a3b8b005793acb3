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

// serviceAccountDirectory ends the path of the directory in which a Pod has its account's token.
const serviceAccountDirectory = "kubernetes.io/serviceaccount"

// transportConstructors return an HTTP client or a transport with the credentials of their first argument, or of their receiver.
var transportConstructors = []string{"GetHTTPClient", "HTTPClientFor", "HTTPWrappersForConfig", "RoundTripperFor", "TransportFor"}

// findTokenUses follows the account's token, its path and the transports that send it forwards, from where the program gets them.
func (s *scanner) findTokenUses() {
	tracker := &tokenTracker{scanner: s, visited: map[trackedToken]bool{}}
	for name := range s.SearchNames(slices.Concat(transportConstructors, []string{bearerToken, bearerTokenFile, "HTTPClient"})...) {
		tracker.startAtName(name)
	}
	for _, name := range s.searchPackageUses(transportPackage, "New") {
		tracker.startAtName(name)
	}
	if rest := s.Universe.Package(kubeapi.RESTPackage); rest != nil {
		// The name of RESTClient's field is too common to search for by itself.
		decls := slices.DeleteFunc(slices.Clone(s.Universe.Mentioning("Client")), func(decl *goload.Decl) bool {
			return !decl.MayMention("RESTClient", "RESTClientFor", "UnversionedRESTClientFor")
		})
		for name := range s.Search(decls, func(node ast.Expr) bool { return flow.IsNamed(node, "Client") }) {
			tracker.startAtName(name)
		}
	}
	for at := range s.Search(s.listDeclsWithString(serviceAccountDirectory), flow.Is[ast.Expr]) {
		tracker.startAtPath(at)
	}
}

func (t *tokenTracker) startAtName(name flow.Expr) {
	callee, used := t.Named(name), flow.Qualified(name)
	isKubernetes := project.Inside(callee.Package, kubeapi.ClientGo) || project.Inside(callee.Package, kubeapi.ControllerRuntime)
	selector, isSelector := used.Node.(*ast.SelectorExpr)
	if !isKubernetes || !callee.Platform || isStoredTo(name) {
		return
	}
	start := trackedToken{at: used, form: authenticatedTransport}
	var holders flow.Set
	switch _, isField := callee.Object.(*types.Var); {
	case isField && isSelector:
		holders = t.Eval(used.With(selector.X))
		switch callee.Name {
		case bearerToken:
			start.form = tokenValue
		case bearerTokenFile:
			start.form = tokenPath
		}
	case isField || !isCalledFunction(callee, used):
		return
	default:
		start.at = callOf(used)
		holders = t.evalConstructorInputs(flow.Identity{At: start.at})
	}
	if t.findCredentials(holders).Has(ownIdentity) {
		t.follow(start, flow.StepAt(name, "the account's credentials, from", callee.Name))
	}
}

func isCalledFunction(callee flow.Callee, used flow.Expr) bool {
	_, isType := callee.Object.(*types.TypeName)
	return !isType && callOf(used).Node != nil
}

// startAtPath starts at a constant that holds the directory of the token. Which file is meant is decided where the path is used.
func (t *tokenTracker) startAtPath(at flow.Expr) {
	parent := parentOf(at)
	isPartOfConstant := parent.Node != nil && parent.Constant() != ""
	if text := at.Constant(); strings.Contains(text, serviceAccountDirectory) && !isPartOfConstant && !strings.ContainsAny(text, " \n") {
		t.follow(trackedToken{at: at, form: tokenPath}, flow.StepAt(at, "the directory of the account's token", ""))
	}
}

// mayNameToken reports whether a path in the directory of the token can be that of the token itself.
func (t *tokenTracker) mayNameToken(path flow.Expr) bool {
	paths := t.Eval(path).Expand(func(v flow.Identity) flow.Set {
		if t.Callee(v.At).Is("path/filepath", "Join") {
			return t.Joined(v.At)
		}
		return flow.Single(v)
	})
	return slices.ContainsFunc(flow.WithoutUnset(paths), func(v flow.Value) bool {
		text := t.AsText(v.Identity).Text
		return !v.IsNone() && (strings.HasSuffix(text, "token") || strings.HasSuffix(text, flow.Hole))
	})
}
