package pathcond

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// computeInstance returns the condition under which the program creates and uses an object of a named type.
func (p *Program) computeInstance(typeName *types.TypeName) model.Condition {
	if !hasUnderlying[*types.Struct](typeName.Type()) || p.main == nil {
		return model.Always()
	}
	return p.solve(query{kind: instanceQuery, object: typeName}, func() model.Condition {
		creations, containers := p.listCreations(typeName), p.listContainers(typeName)
		if len(creations) == 0 && len(containers) == 0 {
			return model.Always()
		}
		condition := anyOf(containers, func(container sharedVariable) model.Condition {
			switch {
			case container.Var == nil:
				return model.Always()
			case hasUnderlying[*types.Pointer](container.Type()):
				return fromBool(p.findDecoding(container) != notDecoded)
			}
			return p.computeInstance(container.holder)
		})
		if condition.IsAlways() {
			return condition
		}
		return condition.Or(anyOf(creations, func(creation expression) model.Condition {
			if is[*ast.CompositeLit](creation.node) || p.getCallee(creation).Is("", "new") {
				return p.computeUse(creation)
			}
			return p.computeReach(creation.position)
		}))
	})
}

// listCreations returns the expressions that may create an object of a type: a literal, a conversion or a call of new,
// and else the type's name where it is no parameter, unnamed result, pointer variable or asserted type.
func (p *Program) listCreations(typeName *types.TypeName) []expression {
	var creations []expression
	isType := func(name expression) bool { return name.body.Info.Uses[name.node.(*ast.Ident)] == typeName }
	for name := range p.searchNames(p.api.Mentioning(typeName), typeName.Name(), isType) {
		if creation := p.findCreation(name); creation.node != nil && name.body.Decl.Names[0] != "_" {
			creations = append(creations, creation)
		}
	}
	return creations
}

func (p *Program) findCreation(name expression) expression {
	operand := name
	for outer, inner := range name.ancestors() {
		isPointer := is[*ast.StarExpr](operand.node)
		switch outer := outer.(type) {
		case *ast.StarExpr, *ast.ParenExpr, *ast.Ellipsis:
			if !is[*ast.ParenExpr](outer) {
				operand = name.at(outer)
			}
			continue
		case *ast.IndexExpr:
			if outer.X == inner {
				continue
			}
		case *ast.CompositeLit:
			return name.at(outer)
		case *ast.CallExpr:
			if call := name.at(outer); outer.Fun == inner || p.getCallee(call).Is("", "new") {
				return call
			}
		case *ast.TypeAssertExpr, *ast.CaseClause:
			return expression{}
		case *ast.ValueSpec:
			if isPointer || len(outer.Values) > 0 {
				return expression{}
			}
		case *ast.Field:
			signature, isSignature := name.body.Parent(name.body.Parent(outer)).(*ast.FuncType)
			isNamedResult := isSignature && signature.Results == name.body.Parent(outer) && outer.Names != nil
			if isPointer || !isNamedResult && !is[*ast.StructType](name.body.Parent(name.body.Parent(outer))) {
				return expression{}
			}
		}
		break
	}
	return name
}

// listContainers returns the fields of package-level structs whose types mention typeName.
// A zero element stands for any other type that is derived from it.
func (p *Program) listContainers(typeName *types.TypeName) []sharedVariable {
	var containers []sharedVariable
	for _, outer := range p.listTypeUsers(typeName) {
		fields, isStruct := outer.Type().Underlying().(*types.Struct)
		if !isStruct || fields == typeName.Type().Underlying() {
			if outer != typeName && (isStruct || mentionsType(outer.Type().Underlying(), typeName)) {
				containers = append(containers, sharedVariable{})
			}
			continue
		}
		for index := range fields.NumFields() {
			if field := fields.Field(index); mentionsType(field.Type(), typeName) {
				containers = append(containers, sharedVariable{Var: field, holder: outer, tag: fields.Tag(index)})
			}
		}
	}
	return containers
}

// listTypeUsers returns the types of those declarations in the program that mention typeName.
func (p *Program) listTypeUsers(typeName *types.TypeName) []*types.TypeName {
	var users []*types.TypeName
	for _, decl := range p.api.Mentioning(typeName) {
		if decl.Keyword != token.TYPE || !p.api.Universe.MayReach(p.main, decl) {
			continue
		}
		for _, name := range decl.Names {
			if user, ok := p.api.Universe.Lookup(decl.Package(), name).(*types.TypeName); ok {
				users = append(users, user)
			}
		}
	}
	return users
}

// listAliases returns the other names under which a literal of the struct typeName can be written.
func (p *Program) listAliases(typeName *types.TypeName) []*types.TypeName {
	return slices.DeleteFunc(p.listTypeUsers(typeName), func(user *types.TypeName) bool {
		return user == typeName || user.Type().Underlying() != typeName.Type().Underlying()
	})
}

// mentionsType reports whether a value of type t can hold an object of typeName, other than through another named struct.
func mentionsType(t types.Type, typeName *types.TypeName) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return t.Obj() == typeName || slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), func(argument types.Type) bool {
			return mentionsType(argument, typeName)
		})
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return mentionsType(field.Type(), typeName) })
	case interface{ Elem() types.Type }:
		return mentionsType(t.Elem(), typeName)
	}
	return false
}
