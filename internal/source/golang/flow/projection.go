package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// A projection is an Object that stands for a struct-valued field of the object Of, as o.Client does in source.
// It keeps the position of Of, so that a write to o.Client.Cache is ordered against the use of o. An embedded field is one too.

func (a *Analysis) newProjection(object Identity, field *types.Var) Set {
	return Single(Identity{Class: Object, Type: Deref(field.Type()), At: object.At, Of: a.Intern(object), projected: field})
}

// findProjectedField returns the field with a name if it is a struct inside an object of a modelled type, and nil otherwise.
func (a *Analysis) findProjectedField(object Identity, name string) *types.Var {
	if object.Class != Object || object.Type == nil || object.At.Node == nil || name == Element {
		return nil
	}
	field, indices := findField(object.Type, Member{Name: name})
	if len(indices) != 1 || field.Embedded() || !a.isPlatform(field) {
		return nil
	}
	if isReference := isPointer(field.Type()) || IsMap(field.Type()); isReference && a.isWrittenThrough(object, field) {
		return field
	}
	// A field that the loader has pruned has the unnamed type struct{}.
	if !isStruct(field.Type()) || goload.NamedOf(field.Type()) == nil || !a.isConcrete(field.Type()) {
		return nil
	}
	return field
}

// isWrittenThrough reports whether an object's function assigns to something that a pointer or map field of the object leads to.
// If the field's value is unknown, only a projection can carry that write.
func (a *Analysis) isWrittenThrough(object Identity, field *types.Var) bool {
	variable, path := a.findAccessPath(object)
	if variable == nil || !a.isConcrete(field.Type()) {
		return false
	}
	return slices.ContainsFunc(a.writesIn(object.At.Frame.Function.Body).byVariable[variable], func(w *write) bool {
		return w.mode == assigned && strings.HasPrefix(w.path, path+"."+field.Name()+".")
	})
}

// isNamedProjection reports whether the value is a projection of a field that is not embedded.
func (v Identity) isNamedProjection() bool { return v.projected != nil && !v.projected.Embedded() }

// findAccessPath returns the variable that holds an object, and the path from the variable to the object.
func (a *Analysis) findAccessPath(object Identity) (*types.Var, string) {
	if object.projected == nil {
		return a.pathOf(object.At)
	}
	variable, path := a.findAccessPath(*object.Of)
	if object.isNamedProjection() {
		path += "." + object.projected.Name()
	}
	return variable, path
}

// evalProjectionSources returns the values that flow into a projection. They stay tied to their objects, whose types may tell a kind.
func (a *Analysis) evalProjectionSources(projection Identity) Set {
	return a.solve(query{kind: queryProjection, subject: projection}, func() Set {
		object, member := *projection.Of, memberOf(projection.projected)
		values := a.localField(object, member, func() Set {
			return a.memberSources(object, member).FlatMap(func(source Identity) Set { return a.projectSource(source, projection) })
		})
		isOwnEmbedded := a.isOwnField(member.field) && !a.model.IsPart(projection.Type)
		if isOwnEmbedded || projection.isNamedProjection() {
			others := a.aliased(object, member, func(homes Set) bool { return isMadeIn(projection.At.Frame, homes) })
			return append(others.without(values), values...)
		}
		return values
	})
}

func (a *Analysis) projectSource(source, projection Identity) Set {
	field := projection.projected
	switch {
	case source.Class == Unknown && projection.IsEmbedded() && a.model.IsPart(projection.Type):
		return Single(source)
	case source.Class == Allocation:
		return a.Field(source, Member{Name: field.Name(), field: field.Origin(), ordered: true})
	case source.Class == Object && projection.isNamedProjection() && (isStruct(field.Type()) || a.isWrittenThrough(source, field)):
		return a.newProjection(source, field)
	}
	return a.SelectField(source, field)
}

// selectZeroField returns a member of a zero value. A struct inside a zero struct gets a location of its own, which writes can name.
func selectZeroField(zero Identity, member Member) Set {
	if zero.variable != nil && zero.variable.IsField() && member.Name != Element && member.Name != mapKey {
		if field, _ := findField(zero.variable.Type(), member); field != nil && !field.Embedded() && isByValue(field.Type()) {
			zero.variable = field.Origin()
		}
	}
	return Single(zero)
}

// findElementWrites returns an Unknown for each place that changes, or takes the address of, an element of an object's list field.
// It serves a list whose elements are unknown, so that no allocation leads to those writes.
func (a *Analysis) findElementWrites(object Identity, field *types.Var) (values Set) {
	if _, isList := field.Type().Underlying().(*types.Slice); !isList {
		return nil
	}
	for _, use := range a.Uses(field) {
		selector, _ := use.Node.(*ast.SelectorExpr)
		element, _ := use.Frame.Parent(use.Node).(*ast.IndexExpr)
		if selector == nil || element == nil || !a.isWrittenOrAddressed(use.With(element)) {
			continue
		}
		if writers := a.holders(use.With(selector.X)).FlatMap(a.locations); len(overlapping(a.locations(object), writers, false)) > 0 {
			values = append(values, Lost(use.With(element), "changed in place, in a list that is known only at run time")...)
		}
	}
	return values
}

// isWrittenOrAddressed reports whether an expression, or a field or an element of it, is assigned or has its address taken.
func (a *Analysis) isWrittenOrAddressed(at Expr) bool {
	writes := a.writesIn(at.Frame.Function.Body).byTarget[at.Node]
	if slices.ContainsFunc(writes, func(w *write) bool { return w.mode != passed }) {
		return true
	}
	switch parent := at.Frame.Parent(at.Node).(type) {
	case *ast.UnaryExpr:
		return parent.Op == token.AND
	case *ast.IndexExpr:
		return parent.X == at.Node && a.isWrittenOrAddressed(at.With(parent))
	case *ast.SelectorExpr, *ast.ParenExpr:
		return a.isWrittenOrAddressed(at.With(parent.(ast.Expr)))
	}
	return false
}

// isPartSelector reports whether a selector picks an embedded struct that stands for the object around it.
func (a *Analysis) isPartSelector(frame *Frame, selector *ast.SelectorExpr) bool {
	t := Expr{selector, frame}.Type()
	return isEmbedded(frame.Info(), selector) && isStruct(t) && a.model.IsPart(t)
}
