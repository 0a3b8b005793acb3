package watchscan

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/callscan"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// purpose is what the code does with an object. Each takes the scheme.
type purpose int

const (
	watched purpose = iota
	// remote is a watch in another cluster, whose APIs and roles are not known.
	remote
	hooked
	owner
	sent
)

func (r purpose) String() string {
	return [...]string{"is watched", "is watched", "has a webhook", "is an owner", "goes through the client"}[r]
}

// use is a place that hands an object to controller-runtime.
type use struct {
	purpose purpose
	// site is the call, or the source.Kind literal.
	site   flow.Expr
	object flow.Expr
	// shown is the method's name, since a chain of calls starts lines earlier.
	shown token.Pos
	// informers are those that a watch starts.
	informers []callscan.Informer
}

// listWatchUses returns the watches in the project's own code that controllers are built with, the local ones first.
func listWatchUses(sites []callscan.WatchSite) (uses []use) {
	for _, site := range sites {
		for _, watch := range site.Controller {
			if watch.Object.Node == nil || !watch.At.Frame.Decl().Package().Local {
				continue
			}
			found := use{purpose: watched, site: watch.At, object: watch.Object, shown: site.Name.Node.Pos(), informers: site.Informers}
			if call, isCall := watch.At.Node.(*ast.CallExpr); !isCall {
				found.shown = watch.At.Node.Pos()
			} else if isOtherCluster(watch.At.With(call.Args[0])) {
				found.purpose = remote
			}
			uses = append(uses, found)
		}
	}
	slices.SortStableFunc(uses, compareUses)
	return uses
}

func compareUses(a, b use) int { return int(a.purpose - b.purpose) }

func (s *scanner) findWebhookUses() []use {
	return s.findUses(s.Universe.Mentioning("NewWebhookManagedBy", "For"), hooked)
}

func (s *scanner) findClientUses() []use {
	return s.findUses(s.Universe.Mentioning(slices.Concat(kubeapi.SetterNames(), kubeapi.ClientCallNames())...), owner, sent)
}

// findUses lists the uses in the project's own code, in the order of their purposes.
func (s *scanner) findUses(decls []*goload.Decl, purposes ...purpose) []use {
	decls = slices.DeleteFunc(slices.Clone(decls), func(decl *goload.Decl) bool { return !decl.Package().Local })
	var uses []use
	for at := range s.Search(decls, flow.Is[*ast.CallExpr]) {
		if found, ok := s.useAt(at); ok && found.object.Node != nil && slices.Contains(purposes, found.purpose) {
			uses = append(uses, found)
		}
	}
	slices.SortStableFunc(uses, compareUses)
	return uses
}

func (s *scanner) useAt(at flow.Expr) (use, bool) {
	found := use{site: at, shown: at.Node.Pos()}
	call := at.Node.(*ast.CallExpr)
	if selector := flow.CalledSelector(at); selector != nil {
		found.shown = selector.Sel.Pos()
	}
	purpose, index, ok := s.classify(at, call)
	if ok && 0 <= index && index < len(call.Args) {
		found.purpose, found.object = purpose, at.With(call.Args[index])
	}
	return found, ok
}

// classify returns the purpose of a call's object, and which argument that is.
func (s *scanner) classify(at flow.Expr, call *ast.CallExpr) (purpose purpose, argument int, ok bool) {
	callee := s.Callee(at)
	switch {
	case callee.Is(kubeapi.ControllerRuntime, "NewWebhookManagedBy"):
		return hooked, 1, true
	case callee.Package == kubeapi.BuilderPackage && callee.Receiver == "WebhookBuilder":
		return hooked, 0, callee.Name == "For"
	}
	if access, ok := s.ClientCall(at); ok && !access.Clientset {
		return sent, slices.Index(call.Args, access.Object.Node), true
	}
	setter, ok := kubeapi.SetterOf(callee)
	return owner, 0, ok && !setter.Removes
}

// isOtherCluster recognises the cache of a cluster that is not the manager.
func isOtherCluster(cache flow.Expr) bool {
	selector := flow.CalledSelector(cache)
	return selector != nil && flow.IsType(cache.With(selector.X).Type(), kubeapi.ClusterPackage, "Cluster")
}
