package kubeapi

import (
	"go/ast"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// Registration is a Go type that the source adds to a scheme.
type Registration struct {
	Type *types.Named
	Kind schema.GroupVersionKind
	// At is the registering call.
	At flow.Expr
}

// registrations is what one package says about kinds.
type registrations struct {
	types []Registration
	// own is the group and version that the package declares for itself.
	own    *schema.GroupVersion
	byType map[*types.TypeName]*schema.GroupVersionKind
}

var registrars = []string{"AddKnownTypes", "AddKnownTypeWithName", "Register"}

// TypeKind returns the kind of a Go type as a scheme would have it.
func (a *Analysis) TypeKind(t types.Type) (schema.GroupVersionKind, bool) {
	named := goload.NamedOf(t)
	if named == nil || named.Obj().Pkg() == nil || flow.InPackage(t, MetaV1) || flow.InPackage(t, ApplyMetaV1) || IsUnstructured(t) {
		return schema.GroupVersionKind{}, false
	}
	pkg := a.Universe.PackageOf(named.Obj())
	if pkg.Missing == "" && !IsAPIObject(named) {
		return schema.GroupVersionKind{}, false
	}
	known := a.registrationsIn(pkg)
	gvk, asked := known.byType[named.Obj()]
	if !asked {
		known.byType[named.Obj()] = nil
		a.WithOwnBudget(func() { gvk = a.findKind(pkg, known, named) })
		known.byType[named.Obj()] = gvk
	}
	if gvk == nil {
		return schema.GroupVersionKind{}, false
	}
	return *gvk, true
}

func (a *Analysis) findKind(pkg *goload.Package, known *registrations, named *types.Named) *schema.GroupVersionKind {
	name := named.Obj().Name()
	if kind, ok := strings.CutSuffix(name, "ApplyConfiguration"); ok {
		return a.appliedKind(pkg, kind)
	}
	// A duck type is a view of many kinds, whatever it is registered as.
	if decl := a.Universe.DeclOf(named.Obj()); decl != nil && strings.Contains(decl.Comments(), "+genduck") {
		return nil
	}
	if gvk := known.pick(named); gvk != nil {
		return gvk
	}
	if known.own != nil && wrappedObject(named) == nil && !a.IsTemplateType(named) {
		return new(known.own.WithKind(name))
	}
	for _, decl := range a.Universe.Mentioning(name) {
		if decl.MayMention(registrars...) && decl.MayUse(pkg, name) {
			if gvk := a.registrationsIn(decl.Package()).pick(named); gvk != nil {
				return gvk
			}
		}
	}
	return a.stampedKind(pkg, named)
}

// IsTemplateType reports whether a type has object metadata but is no runtime.Object, as PodTemplateSpec is not.
func (a *Analysis) IsTemplateType(t types.Type) bool {
	named := goload.NamedOf(t)
	if named == nil || !IsAPIObject(named) || IsUnstructured(named) || wrappedObject(named) != nil {
		return false
	}
	pkg, name := a.Universe.PackageOf(named.Obj()), named.Obj().Name()
	if metadata, _, _ := types.LookupFieldOrMethod(named, true, nil, "ObjectMeta"); metadata == nil || pkg.Missing != "" {
		return false
	}
	if a.Universe.MethodNamed(pkg, name, "DeepCopyObject") != nil || a.Universe.DeclNamed(pkg, name+"List") != nil {
		return false
	}
	// The methods of a new kind may not be generated yet. A generator that wrote DeepCopy has left DeepCopyObject out on purpose.
	typeMeta, _, _ := types.LookupFieldOrMethod(named, true, nil, "TypeMeta")
	return typeMeta == nil || a.Universe.MethodNamed(pkg, name, "DeepCopy") != nil
}

// stampedKind serves a type in no scheme, whose own package writes its apiVersion into each object.
func (a *Analysis) stampedKind(pkg *goload.Package, named *types.Named) *schema.GroupVersionKind {
	if wrappedObject(named) != nil {
		return nil
	}
	decls := slices.DeleteFunc(a.Mentioning(named.Obj()), func(decl *goload.Decl) bool { return decl.Package() != pkg || !decl.MayWrite("APIVersion") })
	var apiVersions flow.Set
	// The assignment states the type's version even if no program runs it.
	for _, decl := range decls {
		function := a.FunctionOf(decl)
		if function == nil {
			continue
		}
		for _, w := range a.Writes(function.Root) {
			if object, field := w.Field(); field == "APIVersion" && goload.NamedOf(object.Type()) == named {
				apiVersions = append(apiVersions, a.Assigned(w)...)
			}
		}
	}
	if found := a.FromTexts(apiVersions, flow.Literally(named.Obj().Name())).Filter(Resolved); len(found) == 1 {
		return new(GVKOf(found[0].Identity))
	}
	return nil
}

// pick settles a type that is registered several times, as under a legacy group,
// for the package's own group and for the version that the package is named for.
func (r *registrations) pick(named *types.Named) *schema.GroupVersionKind {
	var picked *schema.GroupVersionKind
	best := -1
	for i, found := range r.types {
		score := 0
		if r.own != nil && found.Kind.Group == r.own.Group {
			score += 2
		}
		if found.Kind.Version == named.Obj().Pkg().Name() {
			score++
		}
		if found.Type.Obj() == named.Obj() && score > best {
			picked, best = &r.types[i].Kind, score
		}
	}
	return picked
}

// appliedKind reads the kind of an apply configuration off its generated constructor.
func (a *Analysis) appliedKind(pkg *goload.Package, kind string) *schema.GroupVersionKind {
	constructor := a.FunctionOf(a.Universe.DeclNamed(pkg, kind))
	if constructor == nil {
		return nil
	}
	for _, w := range a.Writes(constructor.Root) {
		if w.Index == 0 && a.Callee(w.Call).Name == "WithAPIVersion" && w.Target.Constant() != "" {
			return new(schema.FromAPIVersionAndKind(w.Target.Constant(), kind))
		}
	}
	return nil
}

// Registrations returns the types that a package's code adds to a scheme.
func (a *Analysis) Registrations(pkg *goload.Package) []Registration {
	return a.registrationsIn(pkg).types
}

func (a *Analysis) registrationsIn(pkg *goload.Package) *registrations {
	if known := a.schemes[pkg]; known != nil {
		return known
	}
	known := &registrations{byType: map[*types.TypeName]*schema.GroupVersionKind{}}
	a.schemes[pkg] = known
	if pkg.Missing != "" {
		known.own = builtinGroupVersion(pkg.Path)
		return known
	}
	a.WithOwnBudget(func() { a.readRegistrations(pkg, known) })
	return known
}

func (a *Analysis) readRegistrations(pkg *goload.Package, known *registrations) {
	known.own = a.ownGroupVersion(pkg)
	for _, file := range a.Universe.Files(pkg) {
		for _, decl := range file.Decls {
			if decl.MayMention(registrars...) && a.Universe.Body(decl) != nil {
				known.types = append(known.types, a.registeredBy(a.Universe.Body(decl))...)
			}
		}
	}
}

func (a *Analysis) registeredBy(body *goload.Body) []Registration {
	var found []Registration
	for node := range ast.Preorder(body.Syntax) {
		if call, ok := node.(*ast.CallExpr); ok {
			found = append(found, a.RegisteredAt(a.ExprAt(body, call))...)
		}
	}
	return found
}

// RegisteredAt returns the types that one call adds to a scheme or a scheme builder.
func (a *Analysis) RegisteredAt(at flow.Expr) []Registration {
	call, callee := at.Node.(*ast.CallExpr), a.Callee(at)
	selector := flow.CalledSelector(at)
	if selector == nil || !callee.Platform || !slices.Contains(registrars, callee.Name) || len(call.Args) == 0 {
		return nil
	}
	var versions flow.Set
	firstObject := 0
	switch {
	case callee.Name != "Register":
		versions, firstObject = a.Eval(at.With(call.Args[0])), 1
	case callee.Receiver == "Builder":
		versions = a.Fields(a.Eval(at.With(selector.X)), "GroupVersion")
	default:
		return nil
	}
	objects := a.Arguments(at, firstObject)
	var found []Registration
	flow.Pair(versions.FlatMap(a.AsGVK).Filter(Resolved), objects.Filter(flow.Identity.IsObject), func(version, object flow.Value) {
		if named := goload.NamedOf(object.Type); named != nil {
			gvk := GVKOf(version.Identity)
			if callee.Name != "AddKnownTypeWithName" {
				gvk.Kind = named.Obj().Name()
			}
			found = append(found, Registration{named, gvk, at})
		}
	})
	return found
}

var (
	groupNameMarker = regexp.MustCompile(`(?m)^//\s*\+groupName=(\S*)`)
	versionName     = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)
)

// ownGroupVersion serves the types that are not seen to be registered.
func (a *Analysis) ownGroupVersion(pkg *goload.Package) *schema.GroupVersion {
	for _, name := range []string{"SchemeGroupVersion", "GroupVersion"} {
		if found := a.Variable(pkg, name).FlatMap(a.AsGVK).Filter(Resolved); len(found) == 1 {
			return new(GVKOf(found[0].Identity).GroupVersion())
		}
	}
	version := path.Base(pkg.Path)
	if !versionName.MatchString(version) {
		version = ""
	}
	for _, file := range a.Universe.Files(pkg) {
		if offset := strings.Index(file.Text, "+groupName="); offset >= 0 {
			if match := groupNameMarker.FindStringSubmatch(file.Text); match != nil {
				return &schema.GroupVersion{Group: strings.Trim(match[1], `"`), Version: version}
			}
		}
	}
	return nil
}

// builtinGroupVersion tells a built-in group from its package's path, for when the source is missing.
func builtinGroupVersion(importPath string) *schema.GroupVersion {
	rest, ok := strings.CutPrefix(importPath, "k8s.io/api/")
	group, version := path.Split(rest)
	if !ok || !versionName.MatchString(version) {
		return nil
	}
	switch group = strings.TrimSuffix(group, "/"); group {
	case "core":
		group = ""
	case "apps", "autoscaling", "batch", "extensions", "policy":
	case "rbac":
		group = "rbac.authorization.k8s.io"
	case "flowcontrol":
		group = "flowcontrol.apiserver.k8s.io"
	default:
		group += ".k8s.io"
	}
	return &schema.GroupVersion{Group: group, Version: version}
}
