package callscan

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// examiner works out what a site asks for.
type examiner func(*site)

var informerMethods = []string{"Informer", "TypedInformer", "Lister", "ForResource"}

// findSites visits every name that stands for one of the platform's calls.
func (s *scanner) findSites() {
	names := slices.Concat(kubeapi.OperationNames(kubeapi.Runtime|kubeapi.Typed|kubeapi.Helper), informerMethods, restMethods)
	common := map[string][]string{}
	kubeapi.Services(func(pkg, name string) {
		if slices.Contains(commonNames, name) {
			common[name] = append(common[name], pkg)
		} else {
			names = append(names, name)
		}
	})
	wanted := map[string]bool{}
	for _, name := range slices.Concat(names, commonNames) {
		wanted[name] = true
	}
	for _, decl := range s.Universe.Matching(func(decl *goload.Decl) bool {
		return decl.Keyword != token.TYPE && (decl.Mentions(names...) || s.usesAny(decl, common) || s.usesInformerCode(decl))
	}) {
		if !s.isPlumbing(decl) && (decl.Package().Local || s.Runs(decl)) {
			s.visit(decl, wanted)
		}
	}
	if !s.onlyInformers {
		s.findCredentialSites()
	}
}

// commonNames are too frequent to narrow a search without their package.
var commonNames = []string{"New", "Kind"}

func (s *scanner) usesAny(decl *goload.Decl, packages map[string][]string) bool {
	isListed := func(name string) bool { return packages[name] != nil }
	return decl.Mentions(commonNames...) && slices.ContainsFunc(decl.ImportedNames(isListed), func(name goload.Imported) bool {
		return slices.Contains(packages[name.Name], name.Package.Path)
	})
}

// isPlumbing recognises generated code whose requests are counted where it is called.
func (s *scanner) isPlumbing(decl *goload.Decl) bool {
	_, inTable := kubeapi.OperationOf(decl.Names[0])
	return inTable && decl.Receiver != "" && s.IsTypedClient(decl.Package()) || s.IsInformerCode(decl.Package())
}

func (s *scanner) visit(decl *goload.Decl, wanted map[string]bool) {
	body := s.Universe.Body(decl)
	if body == nil {
		return
	}
	for node := range ast.Preorder(body.Syntax) {
		name, ok := node.(*ast.Ident)
		if !ok || body.Info.Defs[name] != nil || !name.IsExported() {
			continue
		}
		at := s.ExprAt(body, name)
		if !wanted[name.Name] && !mayNameInformer(name.Name) {
			continue
		}
		examine := s.classify(at)
		switch {
		case examine == nil, s.onlyInformers && !s.mayStartInformer(at):
		case !s.Runs(decl):
			s.recordUnreachable(at)
		default:
			one := &site{at: at, name: name.Name}
			if examine(one); !one.isLookalike {
				s.sites = append(s.sites, one)
			}
		}
	}
}

// classify tells by types what a name stands for. It returns nil if that sends nothing.
func (s *scanner) classify(name flow.Expr) examiner {
	callee, used := s.Named(name), flow.Qualified(name)
	_, isFunction := callee.Object.(*types.Func)
	if service, ok := kubeapi.ServiceOf(callee); ok {
		if _, isType := callee.Object.(*types.TypeName); isType && !flow.Is[*ast.CompositeLit](parentOf(used).Node) {
			return nil
		}
		return func(one *site) { s.examineService(one, service) }
	}
	switch {
	case callee.Object == nil && !kubeapi.IsRuntimeCall(callee):
		return s.classifyUntyped(name)
	case kubeapi.IsRuntimeCall(callee) && (isFunction || !callee.Method):
		return s.examineRuntimeCall
	case isFunction && s.isTypedCall(callee):
		return s.examineTypedCall
	case isFunction && s.isInformerCall(callee, used):
		return s.examineInformerCall
	case isFunction && isRESTCall(callee):
		return s.examineRESTCall
	}
	return nil
}

// classifyUntyped keeps the calls in code that does not compile, or whose client's source is missing. There the name has to do.
func (s *scanner) classifyUntyped(name flow.Expr) examiner {
	spelled := name.Node.(*ast.Ident).Name
	operation, ok := kubeapi.OperationOf(spelled)
	call := callOf(flow.Qualified(name))
	if call.Node == nil || flow.Qualified(name) == name || s.Named(name).Package != "" || s.isLeftUntyped(receiverOf(call)) {
		return nil
	}
	// With controller-runtime's source missing, only the start of the chain identifies a builder.
	if service, isWatch := kubeapi.ServiceOf(flow.Callee{Package: kubeapi.BuilderPackage, Name: spelled}); isWatch &&
		len(arguments(call)) > 0 && len(s.CallsIn(name.Frame.Decl(), "NewControllerManagedBy")) > 0 {
		return func(one *site) { s.examineService(one, service) }
	}
	if !s.mayHaveClientReceiver(call) {
		return nil
	}
	// A client takes more than texts, unlike a header or a tag.
	takesMore := slices.ContainsFunc(arguments(call), func(node ast.Expr) bool {
		return call.With(node).Type().Underlying() != types.Typ[types.String] && call.With(node).Constant() == ""
	})
	isClientCall := ok && takesMore && s.mayLackTypes(name.Frame.Decl().Package())
	if isClientCall || slices.Contains(informerMethods, spelled) || slices.Contains(watchMethods, spelled) && len(arguments(call)) > 0 {
		return func(one *site) {
			const reason = "the type of its receiver is not known, as the code or an import of it does not compile"
			one.addUnresolved(model.Request{Verbs: operation.Verbs}, nil, reason)
		}
	}
	return nil
}

// mayLackTypes reports whether an untyped call in pkg can be a fault of its source or of a missing import.
// In a complete dependency it only goes through a library whose types the loader has left out.
func (s *scanner) mayLackTypes(pkg *goload.Package) bool {
	return pkg.Local || slices.ContainsFunc(s.Universe.Files(pkg), func(file *goload.File) bool {
		return slices.ContainsFunc(file.Imports(), func(imported *goload.Package) bool { return imported != nil && imported.Missing != "" })
	})
}

// isLeftUntyped reports whether a chain has no type only because it goes through a library that knows nothing of Kubernetes.
func (s *scanner) isLeftUntyped(at flow.Expr) bool {
	for at.Node != nil {
		if named := goload.NamedOf(at.Type()); named != nil && named.Obj().Pkg() != nil {
			return isBystander(s.Universe.PackageOf(named.Obj()))
		}
		switch at = s.Definition(at); node := at.Node.(type) {
		case *ast.CallExpr:
			at = at.With(node.Fun)
		case *ast.SelectorExpr:
			if pkg := s.Universe.Package(s.Named(at.With(node.Sel)).Package); pkg != nil && isPackageName(at.With(node.X)) {
				return isBystander(pkg)
			}
			at = at.With(node.X)
		default:
			return false
		}
	}
	return false
}

func isBystander(pkg *goload.Package) bool {
	return pkg.Missing == "" && !pkg.IsSearched() && !strings.Contains(pkg.Path, "k8s.io/")
}

var watchMethods = kubeapi.WatchMethods()

// parentOf returns the expression around another, past parentheses and type arguments. Its node may be nil.
func parentOf(at flow.Expr) flow.Expr {
	parent, _ := at.Frame.Parent(at.Node).(ast.Expr)
	index, isIndex := parent.(*ast.IndexExpr)
	if isIndex && index.X == at.Node || flow.Is[*ast.ParenExpr](parent) || flow.Is[*ast.IndexListExpr](parent) {
		return parentOf(at.With(parent))
	}
	return at.With(parent)
}

// callOf returns the call of which an expression is the function, if there is one.
func callOf(function flow.Expr) flow.Expr {
	parent := parentOf(function)
	if call, ok := parent.Node.(*ast.CallExpr); ok && function.Node.End() <= call.Lparen {
		return parent
	}
	return flow.Expr{}
}

// forEachCall visits the calls of a site. If it is taken as a value and handed to code that is not read, that stays open.
func (s *scanner) forEachCall(one *site, request model.Request, visit func(call flow.Expr)) {
	if call := callOf(flow.Qualified(one.at)); call.Node != nil {
		one.calls = []flow.Expr{call}
	} else {
		calls := s.CallsThrough(one.at)
		if one.calls = calls.Sites; len(calls.Sites)+len(calls.Escapes) == 0 {
			one.addProof(model.ProofUnreachable, nil, "it is taken as a value that is never called")
		}
		for _, escape := range calls.Escapes {
			one.addUnresolved(request, flow.StepAt(escape, "handed on", ""), "it is called by code that is not followed")
		}
	}
	for _, call := range one.calls {
		visit(call)
	}
}

// evalReceivers returns the values on which a site's method is called.
func (s *scanner) evalReceivers(one *site, call flow.Expr) flow.Set {
	selector, ok := flow.Qualified(one.at).Node.(*ast.SelectorExpr)
	if !ok {
		return nil
	}
	receiver := one.at.With(selector.X)
	if selection := one.at.Frame.Info().Selections[selector]; selection != nil && selection.Kind() == types.MethodExpr {
		if call.Node == nil {
			return flow.Lost(receiver, "given to code that is not followed")
		}
		return s.Argument(call, 0)
	}
	return s.Eval(receiver)
}

// findImplementations follows receivers through embedded fields to the values that implement method.
// A receiver whose method is analysed, and so has sites of its own, becomes a value of class [wrapperMethod].
func (s *scanner) findImplementations(receivers flow.Set, method string) flow.Set {
	return s.followEmbedded(receivers, method, map[flow.Identity]bool{})
}

func (s *scanner) followEmbedded(receivers flow.Set, method string, visiting map[flow.Identity]bool) flow.Set {
	return receivers.Expand(func(v flow.Identity) flow.Set {
		if v.Type == nil || v.Class == flow.Unknown && !s.isOwnType(v.Type) {
			return flow.Single(v)
		}
		if visiting[v] {
			return nil
		}
		visiting[v] = true
		defer delete(visiting, v)
		found, indices, _ := types.LookupFieldOrMethod(v.Type, true, nil, method)
		switch fields, _ := v.Type.Underlying().(*types.Struct); {
		case !s.isOwnType(v.Type):
			return s.Origins(v)
		case found == nil:
			return flow.Single(flow.Identity{Class: missingMethod})
		case len(indices) == 1 || fields == nil:
			return flow.Single(flow.Identity{Class: wrapperMethod, Of: s.Intern(v)})
		case len(visiting) > maxWrappers:
			return flow.Lost(v.At, "behind more wrappers than are followed")
		default:
			return s.followEmbedded(s.SelectField(v, fields.Field(indices[0])), method, visiting)
		}
	})
}

const maxWrappers = 6

// isOwnType reports whether the methods of a type are read, as neither the platform's nor the generated ones are.
func (s *scanner) isOwnType(t types.Type) bool {
	named := goload.NamedOf(t)
	if named == nil {
		return true
	}
	pkg := s.Universe.PackageOf(named.Obj())
	return pkg != nil && pkg.IsSearched() && !s.IsTypedClient(pkg)
}
