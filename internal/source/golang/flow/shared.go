package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// sharedWrite is a write, anywhere in the program, to a field or a package-level variable.
type sharedWrite struct {
	*write
	frame *Frame
}

// Mentioning returns the declarations whose text can refer to an object.
func (a *Analysis) Mentioning(object types.Object) []*goload.Decl {
	pkg := a.Universe.PackageOf(object)
	if isPackageLevel(object) {
		return slices.Clone(a.Universe.Using(pkg, object.Name()))
	}
	return slices.DeleteFunc(slices.Clone(a.Universe.Mentioning(object.Name())), func(decl *goload.Decl) bool {
		variable, isVariable := object.(*types.Var)
		return !object.Exported() && decl.Package() != pkg || pkg.Local && !decl.Package().Local && isVariable && variable.IsField()
	})
}

// Uses returns the expressions that name a function, a method, a field or a package-level variable.
func (a *Analysis) Uses(object types.Object) []Expr {
	uses, known := a.usesOf[object]
	if known {
		return uses
	}
	for at := range a.searchNames(a.Mentioning(object), object.Name()) {
		if origin(at.Frame.Info().Uses[at.Node.(*ast.Ident)]) == object && a.Runs(at.Frame.Decl()) {
			uses = append(uses, Qualified(at))
		}
	}
	a.usesOf[object] = uses
	return uses
}

// IsNamed reports whether a node is an identifier that is spelled as one of the names.
func IsNamed(node ast.Expr, names ...string) bool {
	ident, ok := node.(*ast.Ident)
	return ok && slices.Contains(names, ident.Name)
}

// Qualified widens a name to the selector that ends in it.
func Qualified(name Expr) Expr {
	if selector, ok := name.Frame.Parent(name.Node).(*ast.SelectorExpr); ok && selector.Sel == name.Node {
		return name.With(selector)
	}
	return name
}

func origin(object types.Object) types.Object {
	switch object := object.(type) {
	case *types.Func:
		return object.Origin()
	case *types.Var:
		return object.Origin()
	}
	return object
}

// isSameVariable also accepts a field's twin in a struct to or from which its own can be converted.
func (a *Analysis) isSameVariable(object types.Object, variable *types.Var) bool {
	other, ok := origin(object).(*types.Var)
	return other == variable || ok && other.IsField() && variable.IsField() && other.Pkg() == variable.Pkg() &&
		isSameFieldType(other.Type(), variable.Type()) && (a.takesTwins(variable) || a.takesTwins(other))
}

// isSameFieldType compares type parameters by name: a function's body is type-checked apart from its declaration,
// so each has its own objects for them.
func isSameFieldType(a, b types.Type) bool {
	return types.Identical(a, b) || types.TypeString(a, nil) == types.TypeString(b, nil)
}

// takesTwins reports whether a field's struct can be made from one of another type: it has no name of its own, or some code converts to it.
func (a *Analysis) takesTwins(field *types.Var) bool {
	takes, known := a.twinTakers[field]
	if known {
		return takes
	}
	holder, _ := a.holderOf(field)
	if takes = holder == nil || goload.NamedOf(holder.Type()) == nil; !takes {
		for call := range a.candidates(a.Mentioning(holder), Is[*ast.CallExpr]) {
			if takes = isConversion(call) && isSameStruct(Deref(call.Type()), holder.Type()); takes {
				break
			}
		}
	}
	a.twinTakers[field] = takes
	return takes
}

// namedWrites returns the writes to a package-level variable, or to a field and its twins.
func (a *Analysis) namedWrites(variable *types.Var) []sharedWrite {
	writes, known := a.stores[variable]
	if known || a.isPlatform(variable) {
		return writes
	}
	// A method with a pointer receiver takes an address with no sign of it.
	named := goload.NamedOf(variable.Type())
	hasMethods := named != nil && named.NumMethods() > 0 && !isPointer(variable.Type()) && !isByValue(named)
	decls := slices.DeleteFunc(a.Mentioning(variable), func(decl *goload.Decl) bool {
		return !hasMethods && !decl.MayWrite(variable.Name()) || a.isCopyMethod(decl)
	})
	for name := range a.searchNames(decls, variable.Name()) {
		if !a.isSameVariable(name.Frame.Info().Uses[name.Node.(*ast.Ident)], variable) {
			continue
		}
		target, body := Qualified(name), a.writesIn(name.Frame.Function.Body)
		pointee, _ := name.Frame.Parent(target.Node).(*ast.StarExpr)
		for _, w := range slices.Concat(body.byTarget[target.Node], body.byTarget[pointee]) {
			if w.mode != sent && (w.mode != passed || Is[*ast.UnaryExpr](w.target) && a.overwrites(name.Frame, w, false)) && a.Runs(name.Frame.Decl()) {
				writes = append(writes, sharedWrite{w, name.Frame})
			}
		}
	}
	a.stores[variable] = writes
	return writes
}

// isCopyMethod reports whether a declaration is a method whose calls the model treats as copies, so that its own writes do not count.
func (a *Analysis) isCopyMethod(decl *goload.Decl) bool {
	return decl.Receiver != "" && a.model.IsCopyMethod(decl.Names[0])
}

// pointerWrites returns the assignments of a whole struct through a pointer, in all code or in the project's own.
func (a *Analysis) pointerWrites(local bool) []sharedWrite {
	writes, known := a.throughPointers[local]
	if known {
		return writes
	}
	decls := slices.DeleteFunc(a.Universe.Matching((*goload.Decl).MayWriteThroughPointer), func(decl *goload.Decl) bool {
		return local && !decl.Package().Local || a.isCopyMethod(decl)
	})
	for target := range a.candidates(decls, Is[*ast.StarExpr]) {
		for _, w := range a.writesIn(target.Frame.Function.Body).byTarget[target.Node] {
			if w.mode == assigned && (isByValue(target.Type()) || IsTypeParameter(target.Type())) {
				writes = append(writes, sharedWrite{w, target.Frame})
			}
		}
	}
	a.throughPointers[local] = writes
	return writes
}

// writtenAnywhere returns what the program assigns to a field or a package-level variable.
func (a *Analysis) writtenAnywhere(variable *types.Var) Set {
	return slices.Clip(a.solve(query{kind: queryShared, member: Member{field: variable}}, func() Set {
		var values Set
		for _, w := range a.namedWrites(variable) {
			if named := a.variableAt(Expr{operandOf(w.target), w.frame}); named == nil || named.Origin() == variable {
				values = append(values, a.written(w.frame, w.write).unordered()...)
			}
		}
		return values
	}))
}

// storedAnywhere returns every value that the program gives a field of its own
// types. It serves an object whose making is not in view, such as a reconciler.
func (a *Analysis) storedAnywhere(member Member) Set {
	field := member.field
	if field == nil || a.isPlatform(field) || !a.Universe.PackageOf(field).IsSearched() {
		return nil
	}
	// A field with a tag may be decoded from outside data.
	holder, tag := a.holderOf(field)
	if tag != "" {
		return nil
	}
	values := a.writtenAnywhere(field)
	for _, literal := range a.literalsWith(field, holder) {
		stored, _ := a.evalLiteralField(Allocated(literal, literal.Type())[0].Identity, field)
		first := core(Deref(literal.Type())).(*types.Struct).Field(0)
		values = append(values, stored.Then(choose(decision{pos: first.Pos() - 1}, literal.Node.Pos(), 2))...)
	}
	if len(values) == 0 && !field.Exported() && !a.tentative {
		// Only its own package could set it, as its tests may.
		return Single(Identity{Class: Unset})
	}
	return values
}

// holderOf returns the named struct type that declares a field, if there is one, and the field's tag.
func (a *Analysis) holderOf(field *types.Var) (holder types.Object, tag string) {
	pkg := a.Universe.PackageOf(field)
	for _, decl := range a.Universe.Mentioning(field.Name()) {
		if decl.Package() != pkg || decl.Keyword != token.TYPE {
			continue
		}
		for _, name := range decl.Names {
			if holder = a.Universe.Lookup(pkg, name); holder == nil {
				continue
			}
			fields, _ := holder.Type().Underlying().(*types.Struct)
			for i := 0; fields != nil && i < fields.NumFields(); i++ {
				if fields.Field(i) == field {
					return holder, fields.Tag(i)
				}
			}
		}
	}
	return nil, ""
}

// literalsWith returns the struct literals that can set a field, by key or by position.
func (a *Analysis) literalsWith(field *types.Var, holder types.Object) []Expr {
	decls := slices.DeleteFunc(a.Mentioning(field), func(decl *goload.Decl) bool { return !decl.MayConstruct(field.Name()) })
	addConstructing := func(candidates []*goload.Decl, name string) {
		for _, decl := range candidates {
			if decl.MayConstruct(name) && !slices.Contains(decls, decl) {
				decls = append(decls, decl)
			}
		}
	}
	if holder != nil {
		addConstructing(a.Mentioning(holder), holder.Name())
	}
	if holder != nil && a.isEmbeddedAnywhere(holder) {
		// A literal of the embedding type sets the field without naming the field or its holder.
		for _, name := range listPromotedNames(field) {
			addConstructing(a.Universe.Mentioning(name), name)
		}
	}
	var literals []Expr
	for _, decl := range decls {
		literals = append(literals, a.literalsIn(decl)[field]...)
	}
	return literals
}

// isEmbeddedAnywhere reports whether the declaration of another struct may embed a type.
func (a *Analysis) isEmbeddedAnywhere(named types.Object) bool {
	own := a.Universe.DeclOf(named)
	return slices.ContainsFunc(a.Mentioning(named), func(decl *goload.Decl) bool {
		return decl.MayMention("struct") && (decl != own || len(decl.Names) > 1)
	})
}

// literalsIn indexes a declaration's struct literals by the fields that they set. One main may build hundreds of types.
func (a *Analysis) literalsIn(decl *goload.Decl) map[*types.Var][]Expr {
	if known := a.literals[decl]; known != nil {
		return known
	}
	byField := map[*types.Var][]Expr{}
	for at := range a.Search([]*goload.Decl{decl}, Is[*ast.CompositeLit]) {
		for _, element := range LiteralFields(at) {
			for _, field := range element.Path {
				known := byField[field.Origin()]
				if !a.isPlatform(field) && (len(known) == 0 || known[len(known)-1] != at) {
					byField[field.Origin()] = append(known, at)
				}
			}
		}
	}
	a.literals[decl] = byField
	return byField
}

// EmbeddedFile is the Text of the unknown value of a variable under a go:embed line.
const EmbeddedFile = "read from an embedded file"

func (a *Analysis) packageVariable(at Expr, variable *types.Var) Set {
	values := a.writtenAnywhere(variable)
	group := a.FunctionOf(a.Universe.DeclOf(variable))
	if group == nil {
		return Lost(at, "the value of "+variable.Name()+", whose declaration was not read")
	}
	if group.Body.Decl.HasEmbed() {
		for name := range a.searchNames([]*goload.Decl{group.Body.Decl}, variable.Name()) {
			return slices.Concat(values, Lost(name, EmbeddedFile))
		}
	}
	for _, w := range a.writesIn(group.Body).all {
		if w.mode != passed && IsNamed(w.target, variable.Name()) && a.ExprAt(group.Body, w.target).Frame == group.Root {
			if w.mode == declaredOnly && !group.Body.Decl.Package().IsSearched() {
				// Its own package sets it, as with os.Args.
				return slices.Concat(values, Lost(at, "the value of "+variable.Name()+", which is set at run time"))
			}
			values = append(values, a.written(group.Root, w)...)
		}
	}
	return values
}

// Variable returns the values of a package-level variable or constant, if the package has one of that name.
func (a *Analysis) Variable(pkg *goload.Package, name string) Set {
	switch object := a.Universe.Lookup(pkg, name).(type) {
	case *types.Var:
		return a.packageVariable(Expr{}, object)
	case *types.Const:
		return constantValue(Expr{}, object.Val())
	}
	return nil
}
