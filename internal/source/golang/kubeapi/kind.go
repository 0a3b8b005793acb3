package kubeapi

import (
	"go/types"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

func inSchema(t types.Type) bool { return flow.InPackage(t, schemaPackage) }

// IsUnstructured reports whether objects of a type can be of any kind.
func IsUnstructured(t types.Type) bool {
	return flow.InPackage(t, Unstructured) || flow.IsType(t, MetaV1, "PartialObjectMetadata") || flow.IsType(t, MetaV1, "PartialObjectMetadataList")
}

// IsReference reports whether a type is an owner reference or its apply configuration.
func IsReference(t types.Type) bool {
	return flow.IsType(t, MetaV1, "OwnerReference") || flow.IsType(t, ApplyMetaV1, "OwnerReferenceApplyConfiguration")
}

// IsAPIObject reports whether a type has object or list metadata, or is unstructured.
func IsAPIObject(t types.Type) bool {
	if IsUnstructured(t) {
		return true
	}
	for _, name := range []string{"ObjectMeta", "ListMeta", "ObjectMetaApplyConfiguration"} {
		if field, _, _ := types.LookupFieldOrMethod(t, true, nil, name); field != nil {
			return true
		}
	}
	return false
}

// KindOf returns the GVKs of an object or a reference: from the scheme if its
// type is registered, else from what its apiVersion and kind are set to.
func (a *Analysis) KindOf(v flow.Identity) flow.Set {
	if v.Class == flow.Unset {
		return flow.Single(flow.Identity{Class: flow.Nil})
	}
	if v.Type == nil {
		return flow.Single(v)
	}
	if gvk, ok := a.TypeKind(v.Type); ok {
		return flow.Single(gvkValue(gvk, a.Intern(v))).Via(v.At, "a", flow.TypeName(v.Type))
	}
	if v.Class == flow.Unknown && a.keepsKind(v) && a.isAlsoKnown(v) {
		return nil
	}
	if v.Class == flow.Unknown {
		return flow.Single(v)
	}
	return a.Derive(v, func() flow.Set {
		if wrapped := wrappedObject(v.Type); wrapped != nil {
			return a.SelectField(v, wrapped).FlatMap(a.KindOf)
		}
		if flow.IsType(v.Type, MetaV1, "ObjectMeta") {
			return a.Origins(v).FlatMap(a.holderKind)
		}
		if sources, ok := a.unfolded(v, "APIVersion", "Kind", "TypeMeta"); ok {
			return withoutEmpty(sources.FlatMap(a.KindOf))
		}
		return a.FromTexts(a.Field(v, flow.Member{Name: "APIVersion"}), a.Field(v, flow.Member{Name: "Kind"}))
	})
}

// isAlsoKnown reports whether a read's result stands beside the object that it was read into.
func (a *Analysis) isAlsoKnown(read flow.Identity) bool {
	access, _ := a.ClusterAccess(read.At)
	return types.IsInterface(access.Object.Type())
}

func (a *Analysis) holderKind(origin flow.Identity) flow.Set {
	if origin.Type != nil && flow.IsType(origin.Type, MetaV1, "ObjectMeta") {
		return flow.Lost(origin.At, "metadata that belongs to no known object")
	}
	return a.KindOf(origin)
}

// wrappedObject returns the embedded field through which a struct is a Kubernetes object.
func wrappedObject(t types.Type) *types.Var {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	for field := range fields.Fields() {
		if !field.Embedded() {
			continue
		}
		method, _, _ := types.LookupFieldOrMethod(field.Type(), true, nil, "GetObjectKind")
		if IsAPIObject(field.Type()) || types.IsInterface(field.Type()) && (method != nil || flow.InPackage(field.Type(), MetaV1)) {
			return field
		}
	}
	return nil
}

// registeredKinds returns the objects' kinds as a scheme gives them, whatever their TypeMeta holds.
func (a *Analysis) registeredKinds(at flow.Expr, objects flow.Set) flow.Set {
	return objects.FlatMap(a.KindOf).FlatMap(func(v flow.Identity) flow.Set {
		if v.Class == GVK && v.Of != nil {
			v.Of = a.Intern(flow.Identity{Class: flow.Unknown, Type: v.Of.Type})
		}
		return flow.Single(v)
	}).Via(at, "its kind looked up by", a.Callee(at).Name)
}

// StoredKinds returns what the Kind in an object's TypeMeta can really hold:
// texts, nothing, or whatever a read or write of the cluster left there.
func (a *Analysis) StoredKinds(object flow.Identity) flow.Set {
	if object.Class != flow.Object {
		return nil
	}
	return a.Field(object, flow.Member{Name: "Kind", Stored: true})
}
