package callscan

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// This file reads from the source of generated clients and informers what they request.

const gentypePackage = kubeapi.ClientGo + "/gentype"

// generatedRequest is what a method of a generated client requests. A part is empty if its source does not give it as a constant.
type generatedRequest struct{ verb, resource, subresource string }

type generatedMethod struct {
	client *types.TypeName
	name   string
}

// readGeneratedMethod returns what a method of a generated client requests. The table of operations holds for those of client-go.
func (s *scanner) readGeneratedMethod(client types.Type, method string) generatedRequest {
	named := goload.NamedOf(client)
	if named == nil || named.Obj().Pkg() == nil {
		return generatedRequest{}
	}
	pkg, key := s.Universe.PackageOf(named.Obj()), generatedMethod{named.Obj(), method}
	if !s.IsTypedClient(pkg) || project.Inside(pkg.Path, kubeapi.ClientGo) {
		return generatedRequest{}
	}
	request, isCached := s.generatedRequests[key]
	if !isCached {
		if implementation := s.findClientStruct(named); implementation != nil {
			if request = s.readRequestChain(s.Universe.MethodNamed(pkg, implementation.Names[0], method)); request.resource == "" {
				request = generatedRequest{resource: s.findGentypeResource(implementation)}
			}
		}
		s.generatedRequests[key] = request
	}
	return request
}

// findClientStruct returns the declaration of a client's struct: that of client itself, or the one in its file that implements it.
func (s *scanner) findClientStruct(client *types.Named) *goload.Decl {
	decl := s.Universe.DeclOf(client.Obj())
	if decl == nil || !types.IsInterface(client) {
		return decl
	}
	for _, other := range decl.File.Decls {
		if other.Keyword != token.TYPE {
			continue
		}
		candidate := s.Universe.Lookup(decl.Package(), other.Names[0])
		if candidate != nil && !types.IsInterface(candidate.Type()) && hasMethodsOf(candidate.Type(), client) {
			return other
		}
	}
	return nil
}

// hasMethodsOf reports whether candidate has every method of the interface client, with the same results.
func hasMethodsOf(candidate types.Type, client *types.Named) bool {
	for expected := range client.Underlying().(*types.Interface).Methods() {
		found, _, _ := types.LookupFieldOrMethod(candidate, true, expected.Pkg(), expected.Name())
		if method, ok := found.(*types.Func); !ok || !types.Identical(method.Signature().Results(), expected.Signature().Results()) {
			return false
		}
	}
	return true
}

// readRequestChain returns the constant parts of the REST request in the body of a method, which may be nil.
func (s *scanner) readRequestChain(method *goload.Decl) generatedRequest {
	for call := range s.listCalls(method) {
		if callee := s.Callee(call); callee.Object == nil || !isRequest(call.Type()) || !isRESTCall(callee) {
			continue
		}
		b := s.newRequestBuilder(call)
		methods, complete := b.evalMethods()
		resource := b.findConstantArgument("Resource")
		if !complete || len(methods) != 1 || resource == "" {
			continue
		}
		path := "/api/version/" + strings.ToLower(resource)
		if b.hasCall("Name") {
			path += "/name/" + b.findConstantArgument("SubResource")
		}
		info := parseRequestInfo(methods[0], path)
		if info.verb == "list" && b.hasCall("Watch") {
			info.verb = "watch"
		}
		return generatedRequest{info.verb, info.resource, info.subresource}
	}
	return generatedRequest{}
}

func (b *requestBuilder) findConstantArgument(method string) string {
	if calls := b.calls[method]; len(calls) == 1 && len(arguments(calls[0])) > 0 {
		return calls[0].With(arguments(calls[0])[0]).Constant()
	}
	return ""
}

// findGentypeResource returns the plural that the constructor of a client's struct passes to package gentype.
func (s *scanner) findGentypeResource(client *goload.Decl) string {
	for _, decl := range client.File.Decls {
		if decl.Keyword != token.FUNC || decl.Receiver != "" || !decl.Mentions(client.Names[0]) {
			continue
		}
		for call := range s.listCalls(decl) {
			if selector := flow.CalledSelector(call); selector != nil && len(arguments(call)) > 0 &&
				s.Named(call.With(selector.Sel)).Package == gentypePackage {
				return call.With(arguments(call)[0]).Constant()
			}
		}
	}
	return ""
}

// listNodes yields the expressions of type T in a declaration, which may be nil, whether or not it is searched or reachable.
func listNodes[T ast.Expr](s *scanner, decl *goload.Decl) iter.Seq[flow.Expr] {
	return func(yield func(flow.Expr) bool) {
		if decl == nil {
			return
		}
		body := s.Universe.Body(decl)
		if body == nil {
			return
		}
		for node := range ast.Preorder(body.Syntax) {
			if match, ok := node.(T); ok && !yield(s.ExprAt(body, match)) {
				return
			}
		}
	}
}

func (s *scanner) listCalls(decl *goload.Decl) iter.Seq[flow.Expr] {
	return listNodes[*ast.CallExpr](s, decl)
}

// findServedKind returns the kind that a typed client, an informer or a lister serves, or nil if its type t does not tell.
func (s *scanner) findServedKind(t types.Type) flow.Set {
	if served := kubeapi.ServedType(getFirstType(t)); served != nil {
		if gvk, ok := s.TypeKind(served); ok {
			return flow.Single(s.KindValue(gvk, served))
		}
	}
	return nil
}

func getFirstType(t types.Type) types.Type {
	if results, ok := t.(*types.Tuple); ok && results.Len() > 0 {
		return results.At(0).Type()
	}
	return t
}

// findClientResource returns what a method of a typed client addresses: its kind, or a resource whose plural is not that of the kind.
func (s *scanner) findClientResource(client types.Type, method string) flow.Set {
	client = getFirstType(client)
	kinds, plural := s.findServedKind(client), s.readGeneratedMethod(client, method).resource
	if plural == "" {
		return kinds
	}
	if kinds == nil {
		return s.WithResource(s.findPackageGroup(s.Universe.PackageOf(goload.NamedOf(client).Obj())), flow.Literally(plural))
	}
	gvk := kubeapi.GVKOf(kinds[0].Identity)
	if guessPlural(gvk) == plural {
		return kinds
	}
	return flow.Single(kubeapi.ResourceValue(schema.GroupResource{Group: gvk.Group, Resource: plural}))
}

func guessPlural(kind schema.GroupVersionKind) string {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	return resource.Resource
}

// findPackageGroup returns the one group that a package of typed clients serves.
func (s *scanner) findPackageGroup(pkg *goload.Package) flow.Set {
	if known, ok := s.groups[pkg]; ok {
		return known
	}
	s.groups[pkg] = flow.Single(flow.Identity{Class: flow.Unknown, Text: "in the group of a client whose types are in no scheme"})
	for _, file := range s.Universe.Files(pkg) {
		for _, decl := range file.Decls {
			if decl.Keyword != token.TYPE {
				continue
			}
			if client := s.Universe.Lookup(pkg, decl.Names[0]); client != nil && s.findServedKind(client.Type()) != nil {
				group := kubeapi.GVKOf(s.findServedKind(client.Type())[0].Identity).Group
				s.groups[pkg] = flow.Single(kubeapi.ResourceValue(schema.GroupResource{Group: group}))
				return s.groups[pkg]
			}
		}
	}
	return s.groups[pkg]
}

// findInformedKind returns the kind of the object that a function of generated informer code, or one that it calls,
// passes to the informer that it constructs. It returns nil if the function constructs none.
func (s *scanner) findInformedKind(function *goload.Decl, callers []*goload.Decl) flow.Set {
	if slices.Contains(callers, function) {
		return nil
	}
	for literal := range listNodes[*ast.CompositeLit](s, function) {
		if !kubeapi.IsAPIObject(literal.Type()) {
			continue
		}
		if gvk, ok := s.TypeKind(literal.Type()); ok {
			return flow.Single(s.KindValue(gvk, literal.Type()))
		}
		return flow.Lost(literal, "of a type that is in no scheme")
	}
	for call := range s.listCalls(function) {
		if callee := s.Callee(call); !callee.Method && callee.Package == function.Package().Path {
			if kind := s.findInformedKind(s.Universe.DeclNamed(function.Package(), callee.Name), append(callers, function)); kind != nil {
				return kind
			}
		}
	}
	return nil
}

// findEntryCall returns the call by which the program has entered the generated code that made v, or v's own position.
func findEntryCall(v flow.Identity, isGenerated func(*goload.Package) bool) flow.Expr {
	at := v.At
	for at.Node != nil && at.Frame.Call.Node != nil && isGenerated(at.Frame.Decl().Package()) {
		at = at.Frame.Call
	}
	return at
}
