package callscan

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// site is an expression that can send requests. Each of its values ends in requests, unresolved or proofs.
type site struct {
	// at is the name of the method, function or type, since a chain of calls starts lines earlier.
	at flow.Expr
	// calls are where it is called: one position, unless it is taken as a value.
	calls []flow.Expr
	name  string
	// guard is nil unless the options of a library can turn the requests off.
	guard guard

	requests   []tracedRequest
	unresolved []unresolvedRequest
	proofs     []tracedProof

	// reported holds the positions of its findings.
	reported []model.Position
	// hasZeroValue is set if a variable or field that is never seen to be assigned reaches it. That proves nothing by itself.
	hasZeroValue bool
	// isLookalike is set if the name only looks like that of a modelled call. Such a site is not counted.
	isLookalike bool
	// mayBeUncached is set if one of its reads is cached only under some setting, or is not known to be.
	mayBeUncached bool
	// watches are set if a controller is built with it.
	watches []ControllerWatch
	// writes are its calls that create or change objects, whose content can require further permissions.
	writes []write
}

// tracedRequest is a request with the provenance of its resource.
type tracedRequest struct {
	model.Request
	trail *flow.Trail
	// object is the watched object, for a watch of controller-runtime.
	object flow.Value
}

// unresolvedRequest is what is known of a request that is not resolved.
type unresolvedRequest struct {
	tracedRequest
	reason string
}

// tracedProof is the reason why the values with one provenance need no permission.
type tracedProof struct {
	kind   model.ProofKind
	trail  *flow.Trail
	reason string
}

func newRequest(cause model.Cause, reason string, verbs ...string) model.Request {
	return model.Request{Cause: cause, Verbs: verbs, Reason: reason}
}

// addRequest records a request whose resource or URL is set.
func (one *site) addRequest(request model.Request, trail *flow.Trail) {
	one.requests = append(one.requests, tracedRequest{Request: request, trail: trail})
}

// addUnresolved records what is known of a request. reason completes "cannot tell what NAME needs: ".
func (one *site) addUnresolved(request model.Request, trail *flow.Trail, reason string) {
	if !slices.ContainsFunc(one.unresolved, func(other unresolvedRequest) bool {
		return other.trail == trail && other.Subresource == request.Subresource && slices.Equal(other.Verbs, request.Verbs)
	}) {
		one.unresolved = append(one.unresolved, unresolvedRequest{tracedRequest{Request: request, trail: trail}, reason})
	}
}

// addProof records that some values of the site need no permission. reason completes "NAME needs no permission: ".
func (one *site) addProof(kind model.ProofKind, trail *flow.Trail, reason string) {
	if !slices.ContainsFunc(one.proofs, func(other tracedProof) bool { return other.kind == kind && other.reason == reason }) {
		one.proofs = append(one.proofs, tracedProof{kind, trail, reason})
	}
}

// addRequests gives each of kinds an outcome: a copy of request for its resource, a proof, or an unresolved request.
func (s *scanner) addRequests(one *site, request model.Request, kinds flow.Set) {
	if len(kinds) == 0 {
		one.addMissingValue(request)
	}
	for _, kind := range s.mergeKinds(kinds) {
		request := request
		switch {
		case isAbsent(kind.Identity):
			one.addAbsentValue(kind)
		case !kubeapi.Resolved(kind.Identity) || kubeapi.GVKOf(kind.Identity).Kind == "":
			one.addUnresolved(request, kind.Trail, whyUnknown(kind.Identity))
		default:
			if request = setResource(request, kind.Identity); isOpenToAll(request) {
				one.addProof(model.ProofOpenToAll, kind.Trail, "every authenticated account may review itself")
			} else {
				one.addRequest(request, kind.Trail)
			}
		}
	}
}

// addMissingValue gives an outcome to a site that no value reaches.
func (one *site) addMissingValue(request model.Request) {
	// Only its own inner call can reach this wrapper, so a modelled package calls it, on behalf of another site.
	if one.at.Frame.Function.Name() == one.name {
		one.addProof(model.ProofUnreachable, nil, "no analysed code calls the wrapper that contains it")
	} else {
		one.addUnresolved(request, nil, "no value is seen to reach it")
	}
}

func setResource(request model.Request, kind flow.Identity) model.Request {
	request.Kind = kubeapi.WithoutHoles(kubeapi.GVKOf(kind))
	if plural, ok := kubeapi.ResourceOf(kind); ok {
		var subresource string
		request.Resource, subresource, _ = strings.Cut(plural, "/")
		request.Kind.Kind, request.Subresource = "", cmp.Or(request.Subresource, subresource)
	}
	return request
}

// isOpenToAll reports whether a request asks about the caller itself, which system:basic-user lets every account do.
func isOpenToAll(request model.Request) bool {
	group, name := request.Kind.Group, strings.ToLower(request.Kind.Kind+request.Resource)
	return (group == "authorization.k8s.io" || group == "authentication.k8s.io") && strings.HasPrefix(name, "selfsubject")
}

// mergeKinds merges the values of one kind, and records what their types declare.
func (s *scanner) mergeKinds(kinds flow.Set) flow.Set {
	kinds = slices.Clone(kinds)
	for i, kind := range kinds {
		if kind.Class == kubeapi.GVK && kind.Of != nil {
			s.declare(kind.Of.Type)
			kinds[i].Of = nil
		}
	}
	return kinds.Merged()
}

func (s *scanner) declare(t types.Type) {
	if t == nil || goload.NamedOf(t) == nil || s.declared[t] {
		return
	}
	s.declared[t] = true
	if kind, ok := s.Declared(goload.NamedOf(t)); ok {
		s.source.Declared = append(s.source.Declared, kind)
	}
}

func whyUnknown(kind flow.Identity) string {
	gvk := kubeapi.GVKOf(kind)
	switch {
	case kind.Class == flow.Unknown && kind.Text != "":
		return "its resource is " + kind.Text
	case kind.Class == kubeapi.GVK && gvk.Kind == "":
		return "no kind is seen to be set, and its type is in no scheme"
	case kind.Class == kubeapi.GVK && !strings.Contains(gvk.Kind, flow.Hole):
		return fmt.Sprintf("the group of %s is known only at run time", strings.TrimPrefix(gvk.Kind, "/"))
	}
	return "its resource is known only at run time"
}

// evalStrings returns the constant strings among values, and whether every value is one.
func (s *scanner) evalStrings(values flow.Set) (texts []string, complete bool) {
	complete = true
	for _, v := range flow.WithoutUnset(values) {
		switch text := s.AsText(v.Identity); {
		case isAbsent(text):
		case text.Class != flow.Text || strings.Contains(text.Text, flow.Hole):
			complete = false
		case !slices.Contains(texts, text.Text):
			texts = append(texts, text.Text)
		}
	}
	return texts, complete
}

func arguments(call flow.Expr) []ast.Expr { return call.Node.(*ast.CallExpr).Args }

// receiverOf returns the expression before a called method's name. Its node is nil for any other expression.
func receiverOf(at flow.Expr) flow.Expr {
	if selector := flow.CalledSelector(at); selector != nil && !isPackageName(at.With(selector.X)) {
		return at.With(selector.X)
	}
	return flow.Expr{}
}

func isPackageName(at flow.Expr) bool {
	name, _ := at.Node.(*ast.Ident)
	_, ok := at.Frame.Info().Uses[name].(*types.PkgName)
	return ok
}
