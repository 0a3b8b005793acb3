package callscan

import (
	"go/ast"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// Resolver resolves single calls on demand, with the code that [Scan] runs on all of them.
type Resolver struct {
	scanner *scanner
	calls   map[flow.Expr]Call
}

// Call is what the outcomes of one client call have in common.
type Call struct {
	kubeapi.Access
	// OtherIdentity is set if every client that reaches the call is proven to have another account's credentials.
	OtherIdentity bool
	// Uncached is set for a read that every client which reaches it sends to the server.
	Uncached bool
}

// NewResolver returns a resolver, which searches nothing until it is used.
func NewResolver(analysis *kubeapi.Analysis) *Resolver {
	s := newScanner(analysis)
	s.skipsScopes = true
	return &Resolver{s, map[flow.Expr]Call{}}
}

// ResolveCall resolves a call of controller-runtime's client or of a clientset. It returns false for any other expression.
func (r *Resolver) ResolveCall(at flow.Expr) (Call, bool) {
	access, isClientCall := r.scanner.ClientCall(at)
	if !isClientCall {
		return Call{}, false
	}
	if _, known := r.calls[at]; !known {
		call := Call{Access: access}
		if one := r.scanner.examineCall(at); one != nil {
			call.OtherIdentity, call.Uncached = one.hasOnlyOtherIdentities(), access.Verb == kubeapi.Read && one.isUncached()
		}
		r.calls[at] = call
	}
	return r.calls[at], true
}

// ResolveKinds returns the kinds of objects, including those that are decoded from constant or embedded manifests.
func (r *Resolver) ResolveKinds(objects flow.Set) flow.Set { return r.scanner.kindsOf(objects, false) }

// examineCall returns the site of a call by name, or nil if it has none.
func (s *scanner) examineCall(call flow.Expr) *site {
	name, _ := ast.Unparen(call.Node.(*ast.CallExpr).Fun).(*ast.Ident)
	if selector := flow.CalledSelector(call); selector != nil {
		name = selector.Sel
	}
	if name == nil {
		return nil
	}
	examine := s.classify(call.With(name))
	if examine == nil {
		return nil
	}
	one := &site{at: call.With(name), name: name.Name}
	examine(one)
	return one
}

// listRequests returns the requests of a site, resolved or not.
func (one *site) listRequests() []tracedRequest {
	requests := slices.Clone(one.requests)
	for _, unresolved := range one.unresolved {
		requests = append(requests, unresolved.tracedRequest)
	}
	return requests
}

func (one *site) hasProof(kind model.ProofKind) bool {
	return slices.ContainsFunc(one.proofs, func(proof tracedProof) bool { return proof.kind == kind })
}

func (one *site) hasOnlyOtherIdentities() bool {
	return len(one.listRequests()) == 0 && one.hasProof(model.ProofOtherIdentity) && !one.hasProof(model.ProofWrapper)
}

func (one *site) isUncached() bool {
	requests := one.listRequests()
	isCached := func(request tracedRequest) bool { return request.Cause == model.Cached }
	return len(requests) > 0 && !one.hasProof(model.ProofWrapper) && !slices.ContainsFunc(requests, isCached)
}
