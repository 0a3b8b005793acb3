package goload

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// externalCaller tells which code that is not searched can call a method. A higher value includes the lower ones.
type externalCaller uint8

const (
	notEvaluated externalCaller = iota
	noCaller
	// libraryCaller is any package that is not searched, through an interface or by reflection.
	libraryCaller
	// frameworkCaller is Kubernetes' libraries, controller-runtime or net/http, through an interface.
	frameworkCaller
)

var (
	upsertHelpers   = []string{"CreateOrUpdate", "CreateOrPatch"}
	informerHelpers = []string{"ForResource", "NewFilteredDynamicInformer", "NewFilteredMetadataInformer"}

	// clientMethodCallers maps the methods of a client to the modelled functions that call them on a client which they are given.
	// All other modelled code calls such a method only to forward a call that searched code makes through the same interface.
	clientMethodCallers = map[string][]string{
		"Get": append([]string{"AsReconciler"}, upsertHelpers...), "Create": upsertHelpers,
		"Update": {"CreateOrUpdate"}, "Patch": {"CreateOrPatch"},
		"List": informerHelpers, "Watch": informerHelpers,
		"Apply": nil, "ApplyStatus": nil, "Delete": nil, "DeleteAllOf": nil, "DeleteCollection": nil, "UpdateStatus": nil,
	}
)

// IsCallback reports whether Kubernetes' libraries, controller-runtime or net/http can call the method:
// its type implements one of their interfaces.
func (d *Decl) IsCallback() bool { return d.Package().universe.getExternalCaller(d) == frameworkCaller }

// MayBeCalledByLibrary reports whether code that is not searched can call a method, through an interface or by reflection.
func (u *Universe) MayBeCalledByLibrary(method *Decl) bool {
	return u.getExternalCaller(method) >= libraryCaller
}

func (u *Universe) getExternalCaller(decl *Decl) externalCaller {
	if decl.Receiver == "" || !token.IsExported(decl.Names[0]) || !decl.Package().searched {
		return noCaller
	}
	if decl.externalCaller == notEvaluated {
		decl.externalCaller = u.findExternalCaller(decl)
	}
	return decl.externalCaller
}

func (u *Universe) findExternalCaller(method *Decl) externalCaller {
	index := u.libraries()
	caller := noCaller
	if candidates := index.interfaceMethods[method.Names[0]]; len(candidates) > 0 {
		caller = u.findInterfaceCaller(method, candidates)
	}
	switch {
	case index.hasMissing && u.takesMissingModelledType(method):
		return frameworkCaller
	case caller == noCaller && method.Package().Local && (index.hasMissing || u.mayBeCalledByReflection(method)):
		return libraryCaller
	}
	return caller
}

func (u *Universe) findInterfaceCaller(method *Decl, candidates []interfaceMethod) externalCaller {
	signature := u.parseSignature(method)
	caller := noCaller
	for _, candidate := range candidates {
		candidateCaller := libraryCaller
		isFramework := candidate.pkg != nil && (candidate.pkg.kubernetes || candidate.pkg.Path == "net/http")
		if isFramework && token.IsExported(candidate.interfaceName) {
			candidateCaller = frameworkCaller
		}
		if candidateCaller > caller && signature != nil && candidate.arity == getArity(signature) &&
			u.isCalledByItsPackage(candidate, method.Names[0]) && u.mayImplement(method, candidate) {
			caller = candidateCaller
		}
	}
	return caller
}

func (u *Universe) parseSignature(function *Decl) *ast.FuncType {
	for _, decl := range u.parse(function, function.head()).Decls {
		if declared, ok := decl.(*ast.FuncDecl); ok {
			return declared.Type
		}
	}
	return nil
}

// takesMissingModelledType reports whether a method can implement an interface of a modelled package whose source is missing.
func (u *Universe) takesMissingModelledType(method *Decl) bool {
	signature := u.parseSignature(method)
	method.File.readImports()
	return signature != nil && slices.ContainsFunc(listQualifiers(method.File, signature), func(pkg *Package) bool {
		return pkg.Missing != "" && pkg.IsModelled() && !isInTrees(pkg.Path, generatedTrees)
	})
}

func (u *Universe) isCalledByItsPackage(candidate interfaceMethod, name string) bool {
	callers, isClientMethod := clientMethodCallers[name]
	if !isClientMethod || candidate.pkg == nil || !IsClientPath(candidate.pkg.Path) {
		return true
	}
	return slices.ContainsFunc(callers, func(caller string) bool { return u.mentioned[caller] != nil })
}

// mayImplement reports whether a method's type, or a type that embeds it, can implement the interface of candidate.
func (u *Universe) mayImplement(method *Decl, candidate interfaceMethod) bool {
	if candidate.interfaceName == "" {
		return true
	}
	receiver, declared := u.Lookup(method.Package(), method.Receiver), u.Lookup(candidate.pkg, candidate.interfaceName)
	if receiver == nil || declared == nil {
		return true
	}
	interfaceType, ok := declared.Type().Underlying().(*types.Interface)
	if !ok {
		return true
	}
	isComplete := true
	for expected := range interfaceType.Methods() {
		found, _, _ := types.LookupFieldOrMethod(receiver.Type(), true, expected.Pkg(), expected.Name())
		matches := found != nil && mayMatchSignature(found, expected)
		if !matches && found != nil && expected.Name() == method.Names[0] {
			return false
		}
		isComplete = isComplete && matches
	}
	return isComplete || u.IsEmbedded(method.Package(), method.Receiver) || embedsUnknownType(receiver.Type())
}

// mayMatchSignature compares only the arity, the named types and the basic types, because other types may be pruned.
func mayMatchSignature(found types.Object, expected *types.Func) bool {
	method, ok := found.(*types.Func)
	return ok && mayMatchTuple(method.Signature().Params(), expected.Signature().Params()) &&
		mayMatchTuple(method.Signature().Results(), expected.Signature().Results())
}

func mayMatchTuple(actual, expected *types.Tuple) bool {
	if actual.Len() != expected.Len() {
		return false
	}
	for i := range actual.Len() {
		if !mayMatchType(actual.At(i).Type(), expected.At(i).Type()) {
			return false
		}
	}
	return true
}

func mayMatchType(actual, expected types.Type) bool {
	type container interface{ Elem() types.Type }
	actual, expected = types.Unalias(actual), types.Unalias(expected)
	actualContainer, isActualContainer := actual.(container)
	if expectedContainer, ok := expected.(container); ok && isActualContainer {
		return mayMatchType(actualContainer.Elem(), expectedContainer.Elem())
	}
	return isUnknownType(actual) || isUnknownType(expected) || getTypeName(actual) == getTypeName(expected)
}

func isUnknownType(t types.Type) bool {
	_, isTypeParameter := t.(*types.TypeParam)
	return isTypeParameter || t == types.Typ[types.Invalid]
}

// getTypeName returns the declaration of a named or a basic type, and nil for any other.
func getTypeName(t types.Type) types.Object {
	if named := NamedOf(t); named != nil {
		return named.Obj()
	}
	if basic, ok := types.Unalias(t).(*types.Basic); ok {
		return types.Universe.Lookup(types.Typ[basic.Kind()].Name())
	}
	return nil
}

func embedsUnknownType(t types.Type) bool {
	structType, ok := t.Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(structType.Fields()), func(field *types.Var) bool {
		return field.Embedded() && field.Type() == types.Typ[types.Invalid]
	})
}

// IsEmbedded reports whether a struct of a searched package may embed a type, and so have its methods beside others.
func (u *Universe) IsEmbedded(pkg *Package, typeName string) bool {
	return slices.ContainsFunc(u.Using(pkg, typeName), func(user *Decl) bool {
		return user.Mentions("struct") && slices.Contains(u.listEmbeddedNames(user), typeName)
	})
}

// listEmbeddedNames returns the identifiers in the embedded fields of a declaration's structs.
func (u *Universe) listEmbeddedNames(decl *Decl) []string {
	if decl.embeddedNames != nil {
		return decl.embeddedNames
	}
	decl.embeddedNames = []string{}
	for _, field := range listEmbeddedFields(u.parse(decl, decl.Text())) {
		for node := range ast.Preorder(field.Type) {
			if name, ok := node.(*ast.Ident); ok {
				decl.embeddedNames = append(decl.embeddedNames, name.Name)
			}
		}
	}
	return decl.embeddedNames
}

func listEmbeddedFields(file *ast.File) (fields []*ast.Field) {
	for node := range ast.Preorder(file) {
		if structType, ok := node.(*ast.StructType); ok {
			fields = append(fields, structType.Fields.List...)
		}
	}
	return slices.DeleteFunc(fields, func(field *ast.Field) bool { return len(field.Names) > 0 })
}
