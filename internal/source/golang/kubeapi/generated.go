package kubeapi

import (
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// Clients, informers and listers are generated to one pattern, in Kubernetes and in projects alike. They are known by that pattern.

// IsTypedClient reports whether a package holds the generated clients of one API group.
func (a *Analysis) IsTypedClient(pkg *goload.Package) bool {
	if pkg == nil || pkg.Missing != "" {
		return false
	}
	if pkg.Platform() {
		return strings.Contains(pkg.Path, "/typed/")
	}
	is, known := a.generated[pkg]
	if !known {
		is = pkg.IsSearched() && a.Universe.DeclNamed(pkg, "NewForConfig") != nil && a.Universe.DeclNamed(pkg, "setConfigDefaults") != nil
		a.generated[pkg] = is
	}
	return is
}

// IsInformerCode reports whether a package holds generated informers, or their factory: it imports the package
// internalinterfaces of its own directory tree.
func (a *Analysis) IsInformerCode(pkg *goload.Package) bool {
	if pkg == nil || !pkg.ImportsNamed("internalinterfaces") {
		return false
	}
	for root := pkg.Path; root != "."; root = path.Dir(root) {
		if shared := a.Universe.Package(root + "/internalinterfaces"); shared != nil && pkg.Imports(shared) {
			return true
		}
	}
	return false
}

// IsMappedPlural reports whether a string stands for the plural that a RESTMapper gives a kind.
func IsMappedPlural(text string) bool { return strings.HasPrefix(text, pluralMark) }

// IsListerRead reports whether a call takes objects from a generated lister, whose informer stores them as they were decoded.
func (a *Analysis) IsListerRead(call flow.Expr) bool {
	callee := a.Callee(call)
	if callee.Name != "Get" && callee.Name != "List" && callee.Name != "GetByKey" || !callee.Method {
		return false
	}
	if callee.Package != ClientGo+"/tools/cache" {
		return project.Inside(callee.Package, ClientGo+"/listers")
	}
	return slices.ContainsFunc(a.Universe.Files(call.Frame.Decl().Package()), func(file *goload.File) bool {
		return slices.ContainsFunc(file.Decls, func(decl *goload.Decl) bool { return strings.HasSuffix(decl.Names[0], "ListerExpansion") })
	})
}

// ServedType returns the type of the objects that a typed client, an informer or a lister serves, or nil.
func ServedType(t types.Type) types.Type {
	if lister := resultOf(t, "Lister"); lister != nil {
		t = lister
	}
	for _, method := range []string{"Get", "Create", "List"} {
		served := resultOf(t, method)
		if served == nil {
			continue
		}
		if list, ok := served.Underlying().(*types.Slice); ok {
			served = list.Elem()
		} else if item := itemType(served); item != nil && method == "List" {
			served = item
		}
		if IsAPIObject(served) {
			return flow.Deref(served)
		}
	}
	return nil
}

func resultOf(t types.Type, name string) types.Type {
	found, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	if method, ok := found.(*types.Func); ok && method.Signature().Results().Len() > 0 {
		return method.Signature().Results().At(0).Type()
	}
	return nil
}

func itemType(list types.Type) types.Type {
	if items, _, _ := types.LookupFieldOrMethod(list, true, nil, "Items"); items != nil {
		if slice, ok := items.Type().Underlying().(*types.Slice); ok {
			return flow.Deref(slice.Elem())
		}
	}
	return nil
}
