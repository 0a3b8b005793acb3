package pathcond

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// sharedVariable is a package variable, or a field in all objects of its struct type.
type sharedVariable struct {
	*types.Var
	// holder is the package-level type that declares a field. It is nil for an anonymous or local struct type.
	holder *types.TypeName
	tag    string
}

// selectField returns the field that a selection's indices lead to.
func selectField(t types.Type, indices []int) sharedVariable {
	var field sharedVariable
	for _, index := range indices {
		fields, ok := flow.Deref(t).Underlying().(*types.Struct)
		if !ok {
			return sharedVariable{}
		}
		field = sharedVariable{Var: fields.Field(index).Origin(), tag: fields.Tag(index)}
		if named := goload.NamedOf(t); named != nil && named.Obj().Parent() == named.Obj().Pkg().Scope() {
			field.holder = named.Obj()
		}
		t = fields.Field(index).Type()
	}
	return field
}

func getSelectedField(selector expression) sharedVariable {
	node, _ := selector.node.(*ast.SelectorExpr)
	if selection := selector.body.Info.Selections[node]; selection != nil {
		return selectField(selection.Recv(), selection.Index())
	}
	return sharedVariable{}
}

// isAPIType reports whether t has generated deep copies, as the types of a Kubernetes API do.
func isAPIType(t types.Type) bool {
	generated, _, _ := types.LookupFieldOrMethod(t, true, nil, "DeepCopy")
	return generated != nil
}

func (p *Program) testSelector(selector expression, t predicate) model.Condition {
	field := getSelectedField(selector)
	switch {
	case field.Var == nil:
		return runtimeData()
	case field.holder != nil && isDiscoveryType(field.holder):
		return model.DependsOn(model.DiscoverySource)
	case !p.isSearched(field) || field.holder != nil && isAPIType(field.holder.Type()):
		return runtimeData()
	}
	if value := p.resolveField(selector, field.Var, maxResolveSteps); value.node != nil && flow.IsBasic(field.Type()) {
		return p.test(value, t)
	}
	return p.testShared(field, t)
}

// testShared returns the condition under which some write of the program can make variable satisfy t.
func (p *Program) testShared(variable sharedVariable, t predicate) model.Condition {
	return p.solve(query{kind: sharedQuery, object: variable.Var, predicate: t}, func() model.Condition {
		if p.main == nil && variable.Exported() && p.isSearched(variable) {
			return runtimeData()
		}
		writes := slices.Concat(p.listWrites(expression{}, variable.Var), p.listInitialWrites(variable))
		if len(writes) == 0 {
			// The objects are created by code that is not searched.
			return runtimeData()
		}
		effective, decoded := p.dropReplacedInitialWrite(writes), p.findDecoding(variable)
		if decoded == decodedSettings {
			// The configuration may replace any initial value.
			effective = slices.DeleteFunc(slices.Clone(effective), func(w write) bool { return w.isInitial })
		}
		condition := anyOf(effective, func(w write) model.Condition {
			if w.kind == boundFlag {
				return p.testBoundFlag(w, writes, t)
			}
			if w.target.node == nil {
				return p.testWrite(w, t)
			}
			return p.testGuarded(w.target.position, p.testWrite(w, t), t)
		})
		if condition.IsAlways() {
			return condition
		}
		if condition = condition.Or(decoded.testDecoded()); p.isLinkerVariable(variable) {
			condition = condition.Or(unknown())
		}
		return condition.Or(p.testMutations(expression{}, variable.Var, t))
	})
}

// isLinkerVariable reports whether the linker's -X flag or a go:embed directive may set a variable that the source never assigns.
func (p *Program) isLinkerVariable(variable sharedVariable) bool {
	if variable.IsField() {
		return false
	}
	decl := p.api.Universe.DeclOf(variable.Var)
	isComputed := func(w write) bool {
		return !w.isInitial || w.kind == assignedValue && w.value.getTypeAndValue().Value == nil
	}
	return decl == nil || decl.HasEmbed() ||
		isString(variable.Type()) && !slices.ContainsFunc(p.listWrites(expression{}, variable.Var), isComputed)
}

// dropReplacedInitialWrite omits the initial value of a variable that exists once and that start-up code always replaces.
func (p *Program) dropReplacedInitialWrite(writes []write) []write {
	initial, isSole := findSoleInitialWrite(writes)
	if !isSole || !slices.ContainsFunc(writes, p.replacesAtStartup) || !p.createsOneObject(initial.target) {
		return writes
	}
	return slices.DeleteFunc(slices.Clone(writes), func(w write) bool { return w.isInitial })
}

// createsOneObject reports whether creation declares one variable, in a function that has at most one caller.
func (p *Program) createsOneObject(creation expression) bool {
	if creation.node == nil {
		return false
	}
	if spec, ok := creation.parent().(*ast.ValueSpec); ok && spec.Type == creation.node && len(spec.Names) > 1 {
		return false
	}
	return creation.body.Decl.Keyword != token.FUNC || len(p.listReferences(creation.body.Decl)) <= 1
}

func findSoleInitialWrite(writes []write) (write, bool) {
	initial := slices.DeleteFunc(slices.Clone(writes), write.isReassignment)
	if len(initial) != 1 {
		return write{}, false
	}
	return initial[0], true
}

func (p *Program) replacesAtStartup(w write) bool {
	return w.kind == boundFlag && w.replaces && !p.isInBranch(w.target.position)
}

// testBoundFlag is [Program.testWrite] for a flag whose default may be the initial value of its own variable.
func (p *Program) testBoundFlag(w write, writes []write, t predicate) model.Condition {
	definition, _ := p.parseFlagDefinition(w.value)
	initial, isSole := findSoleInitialWrite(writes)
	switch {
	case !isSole || definition.defaultValue.node == nil || p.getVariable(definition.defaultValue) != p.getVariable(w.target):
	case len(writes) > 2:
		return p.testFlag(definition, t).Or(p.testWrite(initial, t))
	default:
		definition.defaultValue, definition.DefaultUnknown = initial.value, initial.kind != assignedValue && initial.kind != zeroValue
	}
	return p.testFlag(definition, t)
}

// listInitialWrites returns the values that a field has when an object of its type is created.
func (p *Program) listInitialWrites(field sharedVariable) []write {
	if !field.IsField() {
		return nil
	}
	var writes []write
	decls := p.api.Mentioning(field.Var)
	if field.holder == nil || p.isSearched(field) {
		decls = slices.DeleteFunc(decls, func(decl *goload.Decl) bool { return field.holder != nil && !decl.MayConstruct(field.Name()) })
	}
	if field.holder != nil {
		for _, holder := range append(p.listAliases(field.holder), field.holder) {
			decls = append(decls, p.api.Mentioning(holder)...)
		}
	}
	seen := map[*goload.Body]bool{}
	for root := range p.searchBodies(decls) {
		if !seen[root.body] {
			seen[root.body] = true
			writes = append(writes, p.listLiteralWrites(root, field)...)
		}
	}
	if field.holder == nil || !p.isSearched(field) && len(writes) == 0 {
		return append(writes, write{kind: zeroValue, isInitial: true})
	}
	if p.isSearched(field) {
		writes = append(writes, p.listImplicitWrites(field.holder, map[types.Object]bool{})...)
	}
	return writes
}

// listLiteralWrites returns the values of field in the struct literals of one body.
func (p *Program) listLiteralWrites(root position, field sharedVariable) []write {
	isField := func(other *types.Var) bool {
		return other.Origin() == field.Var || field.holder == nil && other.Name() == field.Name()
	}
	var writes []write
	for _, node := range p.indexBody(root.body).literals {
		literal := root.at(node)
		fields, ok := flow.Deref(literal.getType()).Underlying().(*types.Struct)
		if !ok {
			continue
		}
		w := write{kind: zeroValue, target: literal, isInitial: true}
		elements := flow.LiteralFields(p.toFlow(literal))
		index := slices.IndexFunc(elements, func(element flow.LiteralField) bool { return slices.ContainsFunc(element.Path, isField) })
		if index >= 0 {
			w.kind, w.value = assignedValue, root.at(elements[index].Value.Node)
			if !isField(elements[index].Field()) {
				w.kind = zeroValue
			}
		} else if !slices.ContainsFunc(slices.Collect(fields.Fields()), isField) || p.isPlaceholder(literal) {
			continue
		}
		if p.runs(root.body.Decl) {
			writes = append(writes, w)
		}
	}
	return writes
}

// isPlaceholder reports whether literal is returned beside an error, so that callers do not use it.
func (p *Program) isPlaceholder(literal expression) bool {
	statement, ok := literal.parent().(*ast.ReturnStmt)
	return ok && len(statement.Results) > 1 && p.isFailure(literal.at(statement).position)
}

// listImplicitWrites returns the initial values of a field of holder in the objects that no literal of holder creates.
func (p *Program) listImplicitWrites(holder *types.TypeName, seen map[types.Object]bool) []write {
	if seen[holder] {
		return nil
	}
	seen[holder] = true
	var writes []write
	for _, creation := range p.listCreations(holder) {
		switch {
		case creation.isConversion():
			writes = append(writes, write{kind: unknownValue, target: creation})
		case !is[*ast.CompositeLit](creation.node) && !isLiteralType(creation):
			writes = append(writes, write{kind: zeroValue, target: creation, isInitial: true})
		}
	}
	for _, container := range p.listContainers(holder) {
		if container.Var == nil {
			writes = append(writes, write{kind: runtimeValue})
		} else if !hasUnderlying[*types.Pointer](container.Type()) {
			// The containing field is zero wherever its own struct is created without it.
			writes = append(writes, p.listZeroContainers(container, seen)...)
		}
	}
	return writes
}

func (p *Program) listZeroContainers(container sharedVariable, seen map[types.Object]bool) []write {
	if !hasUnderlying[*types.Struct](container.Type()) || goload.NamedOf(container.Type()) == nil {
		return []write{{kind: zeroValue, isInitial: true}}
	}
	writes := p.listImplicitWrites(container.holder, seen)
	for root := range p.searchBodies(p.api.Mentioning(container.holder)) {
		writes = append(writes, p.listLiteralWrites(root, container)...)
	}
	return slices.DeleteFunc(writes, func(w write) bool { return w.kind == assignedValue })
}

// isLiteralType reports whether a type name is the element type of a slice literal.
func isLiteralType(name expression) bool {
	node := name.parent()
	if is[*ast.StarExpr](node) {
		node = name.body.Parent(node)
	}
	list, ok := node.(*ast.ArrayType)
	return ok && list.Len == nil && is[*ast.CompositeLit](name.body.Parent(list))
}
