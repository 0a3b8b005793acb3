package callscan

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

const toolsCachePackage = kubeapi.ClientGo + "/tools/cache"

// untypedInformerPackages hold the factories whose informers are passed their resource.
var untypedInformerPackages = []string{kubeapi.ClientGo + "/dynamic/dynamicinformer", kubeapi.ClientGo + "/metadata/metadatainformer"}

func (s *scanner) isInformerPackage(pkg *goload.Package) bool {
	return s.IsInformerCode(pkg) || pkg != nil && slices.Contains(untypedInformerPackages, pkg.Path)
}

// mayNameInformer narrows the search for the functions and methods that [scanner.isInformerCall] recognises.
func mayNameInformer(name string) bool { return strings.Contains(name, "Informer") }

// usesInformerCode reports whether decl may call a function of generated informer code that constructs an informer.
func (s *scanner) usesInformerCode(decl *goload.Decl) bool {
	return slices.ContainsFunc(decl.File.Imports(), s.IsInformerCode) &&
		slices.ContainsFunc(decl.ImportedNames(mayNameInformer), func(name goload.Imported) bool { return s.IsInformerCode(name.Package) })
}

// isInformerCall recognises a method that registers an informer with its factory, and a generated constructor of an informer.
func (s *scanner) isInformerCall(callee flow.Callee, used flow.Expr) bool {
	signature, pkg := callee.Object.(*types.Func).Signature(), s.Universe.PackageOf(callee.Object)
	switch {
	case !callee.Method:
		return s.IsInformerCode(pkg) && s.findInformedKind(s.Universe.DeclNamed(pkg, callee.Name), nil) != nil
	case !types.IsInterface(signature.Recv().Type()) && !s.isInformerPackage(pkg):
		return false
	case callee.Name == "ForResource":
		return signature.Params().Len() == 1 && signature.Results().Len() > 0 &&
			flow.IsType(signature.Params().At(0).Type(), "k8s.io/apimachinery/pkg/runtime/schema", "GroupVersionResource") &&
			(callee.Platform || s.IsInformerCode(pkg) || hasMethod(signature.Results().At(0).Type(), "Informer"))
	case signature.Params().Len() > 0 || signature.Results().Len() != 1:
		return false
	}
	result := signature.Results().At(0).Type()
	if !isSharedInformer(result) && (callee.Name != "Lister" || kubeapi.ServedType(result) == nil) {
		return false
	}
	// The generic informer that ForResource returns is counted at that call.
	if callee.Platform || s.IsInformerCode(pkg) {
		return kubeapi.ServedType(used.With(used.Node.(*ast.SelectorExpr).X).Type()) != nil
	}
	return slices.Contains(informerMethods, callee.Name)
}

func hasMethod(t types.Type, name string) bool {
	member, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	_, isMethod := member.(*types.Func)
	return isMethod
}

// isSharedInformer reports whether t is, or is defined as, one of the informer interfaces of client-go.
func isSharedInformer(t types.Type) bool {
	methods, isInterface := t.Underlying().(*types.Interface)
	if !isInterface {
		return false
	}
	if flow.IsType(t, toolsCachePackage, "SharedInformer") || flow.IsType(t, toolsCachePackage, "SharedIndexInformer") {
		return true
	}
	return slices.ContainsFunc(slices.Collect(methods.EmbeddedTypes()), isSharedInformer)
}

// examineInformerCall analyses a call that [scanner.isInformerCall] recognises.
func (s *scanner) examineInformerCall(one *site) {
	request := newRequest(model.Cached, "an informer", kubeapi.WatchVerbs...)
	callee, call := s.Named(one.at), flow.EnclosingCall(flow.Qualified(one.at))
	pkg := s.Universe.PackageOf(callee.Object)
	switch {
	case callee.Name == "ForResource":
		s.forEachCall(one, request, func(call flow.Expr) {
			factories := s.evalReceivers(one, call)
			sc := s.evalScope(func() scope { return s.evalFactoryScope(factories, 0) })
			s.addScopedRequests(one, request, sc, s.applyIdentity(factories, s.Argument(call, 0).FlatMap(s.AsGVK)))
		})
	case !callee.Method:
		kinds := s.findInformedKind(s.Universe.DeclNamed(pkg, callee.Name), nil)
		if call.Node == nil {
			s.addRequests(one, request, kinds)
			return
		}
		s.addScopedRequests(one, request, s.evalInformerScope(call), s.applyIdentity(flow.Lost(call, ""), kinds))
	case callee.Platform || s.IsInformerCode(pkg):
		kinds := s.findServedKind(getReceiverType(one))
		if call.Node != nil {
			kinds = s.applyIdentity(flow.Lost(call, ""), kinds)
		}
		s.addScopedRequests(one, request, s.evalScope(func() scope { return s.evalFactoryScope(s.evalReceivers(one, call), 0) }), kinds)
	default:
		s.addInterfaceInformers(one, request, s.evalReceivers(one, call), 0)
	}
}

// addInterfaceInformers adds the requests of the informers that reach a call through an interface that the program declares.
func (s *scanner) addInterfaceInformers(one *site, request model.Request, informers flow.Set, depth int) {
	for _, informer := range informers.FlatMap(s.keepOwnTypes).Merged() {
		source := findEntryCall(informer.Identity, s.IsInformerCode)
		var kinds flow.Set
		if source.Node != nil && s.isInformerPackage(s.Universe.Package(s.Callee(source).Package)) {
			kinds = s.findServedKind(source.Type())
		}
		switch {
		case kinds != nil:
			sc := s.evalScope(func() scope { return s.evalFactoryScope(flow.Set{informer}, 0) })
			s.addScopedRequests(one, request, sc, s.applyIdentity(flow.Lost(source, ""), kinds).Then(informer.Trail))
		case source.Node != nil && s.isGenericInformer(source):
			one.addProof(model.ProofWrapper, informer.Trail, "its informer is counted at the call that creates it")
		case isAbsent(informer.Identity):
			one.addAbsentValue(informer)
		case informer.Class != flow.Unknown && informer.Type != nil && depth <= maxWrappers:
			s.addInterfaceInformers(one, request, s.findEmbeddedInformers(informer, one.name), depth+1)
		case s.findServedKind(getReceiverType(one)) != nil:
			s.addRequests(one, request, s.findServedKind(getReceiverType(one)))
		default:
			one.addUnresolved(request, informer.Trail, "its informer is known only at run time")
		}
	}
}

// keepOwnTypes traces an informer of generated code to its origins, and leaves a value of the program's own types as it is.
func (s *scanner) keepOwnTypes(v flow.Identity) flow.Set {
	if named := goload.NamedOf(v.Type); named != nil && s.isInformerPackage(s.Universe.PackageOf(named.Obj())) {
		return s.Origins(v)
	}
	return flow.Single(v)
}

// findEmbeddedInformers returns the embedded field through which a wrapper has method, or the wrapper if it declares method itself.
func (s *scanner) findEmbeddedInformers(wrapper flow.Value, method string) flow.Set {
	_, indices, _ := types.LookupFieldOrMethod(wrapper.Type, true, nil, method)
	if fields, isStruct := wrapper.Type.Underlying().(*types.Struct); isStruct && len(indices) > 1 {
		return s.SelectField(wrapper.Identity, fields.Field(indices[0])).Then(wrapper.Trail)
	}
	return s.findImplementations(flow.Set{wrapper}, method)
}

func (s *scanner) isGenericInformer(source flow.Expr) bool {
	callee := s.Callee(source)
	return callee.Name == "ForResource" || !callee.Method && slices.Contains(untypedInformerPackages, callee.Package)
}

// maxFactoryDepth bounds the calls from a factory to its informer: group, version and resource.
const maxFactoryDepth = 4

// evalFactoryScope returns the scope of the factories that values are, or were obtained from.
func (s *scanner) evalFactoryScope(values flow.Set, depth int) scope {
	var scopes []scope
	for _, v := range values.FlatMap(s.Origins).Merged() {
		if isAbsent(v.Identity) {
			continue
		}
		source := findEntryCall(v.Identity, s.IsInformerCode)
		switch callee := s.Callee(source); {
		case depth > maxFactoryDepth || !s.isInformerPackage(s.Universe.Package(callee.Package)):
			return scope{}
		case callee.Method && receiverOf(source).Node != nil:
			scopes = append(scopes, s.evalFactoryScope(s.Eval(receiverOf(source)), depth+1))
		case len(arguments(source)) == 1 && s.findServedKind(source.With(arguments(source)[0]).Type()) != nil:
			// It converts an informer.
			scopes = append(scopes, s.evalFactoryScope(s.Argument(source, 0), depth+1))
		default:
			scopes = append(scopes, s.evalInformerScope(source))
		}
	}
	return mergeScopes(scopes)
}

// evalInformerScope returns the scope that the arguments give a constructor of an informer, of a factory or of a ListWatch.
// Its last string parameter is the namespace.
func (s *scanner) evalInformerScope(constructor flow.Expr) scope {
	return s.evalScope(func() scope {
		return s.applyInformerArguments(scope{namespaces: allNamespaces, unnamed: true}, constructor)
	})
}

func (s *scanner) applyInformerArguments(sc scope, call flow.Expr) scope {
	signature := findSignature(call)
	if signature == nil {
		return scope{}
	}
	for index := range min(signature.Params().Len(), len(arguments(call))) {
		switch t := signature.Params().At(index).Type(); {
		case signature.Variadic() && index == signature.Params().Len()-1:
			sc = s.applyFactoryOptions(sc, call, index)
		case types.Identical(t, types.Typ[types.String]):
			sc.namespaces = s.evalNamespaces(s.Argument(call, index))
		case isTweak(t):
			sc = s.evalTweakScope(s.Argument(call, index)).withNamespaces(sc.namespaces)
		case hasField(t, "TweakListOptions"):
			sc = s.evalTweakScope(s.Fields(s.Argument(call, index), "TweakListOptions")).withNamespaces(sc.namespaces)
		case flow.IsType(t, fieldsPackage, "Selector"):
			sc = s.evalSelectorScope(s.Argument(call, index)).withNamespaces(sc.namespaces)
		}
	}
	return sc
}

func isTweak(t types.Type) bool {
	signature, ok := t.Underlying().(*types.Signature)
	return ok && signature.Params().Len() == 1 && flow.IsType(signature.Params().At(0).Type(), kubeapi.MetaV1, "ListOptions")
}

// applyFactoryOptions applies the variadic options of a call, which start at index first.
func (s *scanner) applyFactoryOptions(sc scope, call flow.Expr, first int) scope {
	isList := call.Node.(*ast.CallExpr).Ellipsis.IsValid()
	for index := first; index < len(arguments(call)); index++ {
		options := s.Argument(call, index)
		var outcomes []scope
		if isList {
			// An element of a list may be there only under a condition.
			options, outcomes = s.Elements(options), []scope{sc}
		}
		for _, option := range options {
			source := findEntryCall(option.Identity, s.IsInformerCode)
			switch {
			case isAbsent(option.Identity):
			case s.isInformerPackage(s.Universe.Package(s.Callee(source).Package)):
				outcomes = append(outcomes, s.applyInformerArguments(sc, source))
			default:
				return scope{}
			}
		}
		sc = mergeScopes(outcomes)
	}
	return sc
}
