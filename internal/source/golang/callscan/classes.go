package callscan

import (
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// The classes of value that this package defines. The solver never sees them.
const (
	// runtimeManager is a manager or a cluster of controller-runtime. At is the call that constructs it, if the source has one.
	runtimeManager = kubeapi.Free + iota
	// runtimeClient is a client, and runtimeCache a cache. At is the call that constructs it, and Of the manager that it belongs to.
	// With neither, its origin is unknown.
	runtimeClient
	runtimeCache
	// namespacedClient is the client Of, confined to a namespace by the call At.
	namespacedClient
	// subresourceClient is the client Of, for the subresource named Text.
	subresourceClient
	// ownIdentity stands for the credentials of the program's account.
	ownIdentity

	// The remaining classes stand for values that need no permission: see [isAbsent].

	// otherIdentity stands for credentials that are proven to be another account's. Text is the proof.
	otherIdentity
	// wrapperMethod is the receiver Of, whose own method is analysed.
	wrapperMethod
	// missingMethod is a receiver whose type lacks the called method, so that it cannot reach the call.
	missingMethod
	// fakeClient is an in-memory client.
	fakeClient
)

// isAbsent reports whether v stands for no value that a request is sent with. [site.addAbsentValue] records why.
func isAbsent(v flow.Identity) bool {
	return v.IsNone() || v.Class == flow.Unset || otherIdentity <= v.Class && v.Class <= fakeClient
}

// addAbsentValue records the proof for a value for which [isAbsent] is true.
func (one *site) addAbsentValue(v flow.Value) {
	switch v.Class {
	case otherIdentity:
		one.addProof(model.ProofOtherIdentity, v.Trail, v.Text)
	case wrapperMethod:
		one.addProof(model.ProofWrapper, v.Trail, "it calls a method of "+formatTypeName(*v.Of)+", whose own calls are analysed")
	case missingMethod:
		one.addProof(model.ProofUnreachable, v.Trail, "the type of its receiver lacks the method")
	case fakeClient:
		one.addProof(model.ProofNoRequest, v.Trail, "its client is a fake")
	case flow.Dead:
		one.addProof(model.ProofUnreachable, v.Trail, "its value comes from code that does not run")
	case flow.Uncalled:
		one.addProof(model.ProofUnreachable, v.Trail, "its value is a parameter of a function that is never called")
	case flow.Nil:
		one.addProof(model.ProofNoRequest, v.Trail, "its value is nil")
	default:
		one.hasZeroValue = true
	}
}

func formatTypeName(v flow.Identity) string {
	if named := goload.NamedOf(v.Type); named != nil {
		return named.Obj().Name()
	}
	return "an unnamed type"
}

// unwrappedClient is a client with what its wrappers add.
type unwrappedClient struct {
	base        flow.Identity
	subresource string
	// namespaced is the call of NewNamespacedClient, if there is one.
	namespaced flow.Expr
}

func unwrapClient(client flow.Identity) (unwrapped unwrappedClient) {
	for ; ; client = *client.Of {
		switch client.Class {
		case subresourceClient:
			unwrapped.subresource = client.Text
		case namespacedClient:
			unwrapped.namespaced = client.At
		default:
			unwrapped.base = client
			return unwrapped
		}
	}
}

// applyIdentity returns values, such as kinds, for each path on which clients have the program's own credentials,
// and [otherIdentity] for each path on which they are proven not to.
func (s *scanner) applyIdentity(clients, values flow.Set) flow.Set {
	if !s.hasForeign() {
		return values
	}
	return s.findCredentials(clients).Expand(func(identity flow.Identity) flow.Set {
		if identity.Class == otherIdentity {
			return flow.Single(identity)
		}
		return values
	})
}
