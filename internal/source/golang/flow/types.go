package flow

import (
	"cmp"
	"go/types"
	"reflect"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// InPackage reports whether a type is, or points to, a named type of a package.
func InPackage(t types.Type, path string) bool {
	if t == nil {
		return false
	}
	named := goload.NamedOf(t)
	return named != nil && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

// IsType reports whether a type is, or points to, the named type of a package.
func IsType(t types.Type, path, name string) bool {
	return InPackage(t, path) && goload.NamedOf(t).Obj().Name() == name
}

// Deref returns what a type points to, or else the type.
func Deref(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t)
}

// isConcrete reports whether a static type says all there is to say about a value's type.
func (a *Analysis) isConcrete(t types.Type) bool {
	if named := goload.NamedOf(t); named != nil {
		// A type of a missing package may be an interface, unless it is pointed to.
		if pkg := a.Universe.PackageOf(named.Obj()); pkg != nil && (pkg.Path == "reflect" || pkg.Missing != "" && Deref(t) == types.Unalias(t)) {
			return false
		}
	}
	switch Deref(t).Underlying().(type) {
	case *types.Struct, *types.Slice, *types.Array, *types.Map, *types.Chan:
		return !IsBytes(Deref(t))
	}
	return false
}

// mayBe reports whether a value can pass a type assertion.
func (a *Analysis) mayBe(v Identity, asserted types.Type) bool {
	if v.Type == nil {
		return true
	}
	have := goload.NamedOf(v.Type)
	if a.isConcrete(asserted) {
		want := goload.NamedOf(asserted)
		return have == nil && want == nil || have != nil && want != nil && have.Obj() == want.Obj()
	}
	if methods, ok := asserted.Underlying().(*types.Interface); ok {
		for method := range methods.Methods() {
			// The platform's methods are often generated, and generated code may be stale.
			if found, _, _ := types.LookupFieldOrMethod(v.Type, true, method.Pkg(), method.Name()); found == nil && !a.isPlatform(method) {
				return false
			}
		}
	}
	return true
}

// fieldPath returns the fields that a selection's indices lead through.
func fieldPath(t types.Type, indices []int) []*types.Var {
	var fields []*types.Var
	for _, index := range indices {
		holder, ok := Deref(t).Underlying().(*types.Struct)
		if !ok {
			break
		}
		fields = append(fields, holder.Field(index))
		t = holder.Field(index).Type()
	}
	return fields
}

// IsTypeParameter reports whether a type is, or points to, a type parameter.
func IsTypeParameter(t types.Type) bool {
	_, ok := Deref(t).(*types.TypeParam)
	return ok
}

// IsMap reports whether a type is a map.
func IsMap(t types.Type) bool {
	_, ok := t.Underlying().(*types.Map)
	return ok
}

// TypeName spells a type for a report.
func TypeName(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

var errorType = types.Universe.Lookup("error").Type()

func isStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

// isByValue reports whether assigning a value of a type copies its members.
func isByValue(t types.Type) bool {
	_, isArray := t.Underlying().(*types.Array)
	return isArray || isStruct(t) && !InPackage(t, "reflect")
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// IsBasic reports whether a type is a number, a string or a boolean.
func IsBasic(t types.Type) bool {
	_, ok := t.Underlying().(*types.Basic)
	return ok && !isUnsafe(t)
}

func isUnsafe(t types.Type) bool { return t.Underlying() == types.Typ[types.UnsafePointer] }

// IsBytes reports whether a type is a slice of bytes, which is followed as a text.
func IsBytes(t types.Type) bool {
	list, ok := t.Underlying().(*types.Slice)
	return ok && list.Elem().Underlying() == types.Universe.Lookup("byte").Type()
}

// isAny reports whether a type is an interface with no methods.
func isAny(t types.Type) bool {
	if t == nil {
		return false
	}
	methods, ok := t.Underlying().(*types.Interface)
	return ok && methods.NumMethods() == 0
}

// JSONName returns the name that a field's tag gives it in JSON or YAML, if any.
func JSONName(tag string) string {
	name, _, _ := strings.Cut(cmp.Or(reflect.StructTag(tag).Get("json"), reflect.StructTag(tag).Get("yaml")), ",")
	return name
}

// findField returns a type's field for a member, by its name or else by its name in JSON, and the way to it.
func findField(t types.Type, member Member) (*types.Var, []int) {
	var pkg *types.Package
	if member.field != nil {
		pkg = member.field.Pkg()
	}
	object, indices, _ := types.LookupFieldOrMethod(t, true, pkg, member.Name)
	if field, ok := object.(*types.Var); ok {
		return field, indices
	}
	fields, _ := Deref(t).Underlying().(*types.Struct)
	for i := 0; fields != nil && i < fields.NumFields(); i++ {
		if strings.EqualFold(JSONName(fields.Tag(i)), member.Name) {
			return fields.Field(i), []int{i}
		}
	}
	// encoding/json inlines the fields of an embedded struct that has no JSON name.
	for i := 0; fields != nil && i < fields.NumFields(); i++ {
		if embedded := fields.Field(i); embedded.Embedded() && isStruct(embedded.Type()) && JSONName(fields.Tag(i)) == "" {
			if field, indices := findField(embedded.Type(), member); field != nil {
				return field, append([]int{i}, indices...)
			}
		}
	}
	return nil, nil
}

func isTuple(t types.Type) bool {
	_, ok := t.(*types.Tuple)
	return ok
}
