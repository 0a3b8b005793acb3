package goload

import (
	"go/ast"
	"go/types"
	"path"
	"regexp"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// ReflectedArgument is an expression of the project whose methods the callee can call by reflection.
type ReflectedArgument struct {
	Body *Body
	Expr ast.Expr
	// Callee is the function that takes the argument.
	Callee types.Object
}

// reflectionIndex holds which of the project's methods can be called by reflection.
type reflectionIndex struct {
	arguments []ReflectedArgument
	// reachableTypes holds the project's types that the arguments have, directly or in their fields, elements and results.
	reachableTypes map[*types.TypeName]bool
	// templateNames holds the exported names that the project's templates select, if the type of some argument is not known.
	templateNames map[string]bool
	// anyMethod is set if the project gets a method of a reflect.Value whose type is not known.
	anyMethod bool
}

// ListReflectedArguments returns the expressions that the project passes to a template, or to other code that calls methods by reflection.
func (u *Universe) ListReflectedArguments() []ReflectedArgument { return u.reflection().arguments }

func (u *Universe) mayBeCalledByReflection(method *Decl) bool {
	index, name := u.reflection(), method.Names[0]
	if index.anyMethod || index.templateNames[name] || u.libraries().reflectedNames[name] {
		return true
	}
	if len(index.reachableTypes) == 0 {
		return false
	}
	receiver, _ := u.Lookup(method.Package(), method.Receiver).(*types.TypeName)
	return index.reachableTypes[receiver]
}

func (u *Universe) indexReflection() *reflectionIndex {
	index := &reflectionIndex{arguments: u.findReflectedArguments(), reachableTypes: map[*types.TypeName]bool{}}
	for _, argument := range index.arguments {
		walk := typeWalk{universe: u, reached: index.reachableTypes, visited: map[types.Type]bool{}}
		for node := range ast.Preorder(argument.Expr) {
			if expr, ok := node.(ast.Expr); ok {
				walk.visitType(argument.Body.Info.TypeOf(expr))
			}
		}
		switch calleePath := argument.Callee.Pkg().Path(); {
		case !walk.hasInterface:
		case path.Base(calleePath) != "template":
			index.anyMethod = index.anyMethod || isInterface(argument.Body.Info.TypeOf(argument.Expr)) && calleePath == "reflect"
		case index.templateNames == nil:
			index.templateNames = u.findTemplateNames()
		}
	}
	return index
}

func isInterface(t types.Type) bool { return t == nil || types.IsInterface(t) }

func (u *Universe) findReflectedArguments() (arguments []ReflectedArgument) {
	reflecting := u.libraries().reflecting
	usesReflectMethods := slices.ContainsFunc(u.Searched, func(pkg *Package) bool {
		return pkg.Local && slices.ContainsFunc(pkg.source.files, func(file *File) bool { return callsMethodsByReflection(file.Text) })
	})
	isReflecting := func(callee types.Object) bool {
		if callee.Pkg().Path() == "reflect" {
			return usesReflectMethods && (callee.Name() == "ValueOf" || callee.Name() == "TypeOf")
		}
		return reflecting[u.PackageOf(callee)]
	}
	for _, pkg := range u.Searched {
		if !pkg.Local {
			continue
		}
		importsReflecting := slices.ContainsFunc(pkg.sortedImports(), func(imported *Package) bool { return reflecting[imported] })
		for _, file := range pkg.source.files {
			fileReflects := importsReflecting && slices.ContainsFunc(file.Imports(), func(imported *Package) bool {
				return reflecting[imported] && path.Base(imported.Path) != "template"
			})
			for _, decl := range file.Decls {
				mayReflect := fileReflects || decl.Mentions("Execute", "ExecuteTemplate") ||
					usesReflectMethods && decl.Mentions("ValueOf", "TypeOf")
				if mayReflect && u.Counts(decl) {
					arguments = append(arguments, listInterfaceArguments(u.Body(decl), isReflecting)...)
				}
			}
		}
	}
	return arguments
}

// listInterfaceArguments returns the arguments that a body passes as empty interfaces to the functions that isReflecting accepts.
func listInterfaceArguments(body *Body, isReflecting func(callee types.Object) bool) (arguments []ReflectedArgument) {
	if body == nil {
		return nil
	}
	for node := range ast.Preorder(body.Syntax) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		callee, ok := typeutil.Callee(body.Info, call).(*types.Func)
		if !ok || callee.Pkg() == nil || !isReflecting(callee) {
			continue
		}
		parameters := callee.Signature().Params()
		for i, argument := range call.Args {
			if parameters.Len() > 0 && holdsEmptyInterface(parameters.At(min(i, parameters.Len()-1)).Type()) {
				arguments = append(arguments, ReflectedArgument{body, argument, callee})
			}
		}
	}
	return arguments
}

func holdsEmptyInterface(t types.Type) bool {
	switch underlying := t.Underlying().(type) {
	case *types.Slice:
		return isEmptyInterface(underlying.Elem())
	case *types.Map:
		return isEmptyInterface(underlying.Elem())
	}
	return isEmptyInterface(t)
}

func isEmptyInterface(t types.Type) bool {
	interfaceType, ok := t.Underlying().(*types.Interface)
	return ok && interfaceType.NumMethods() == 0
}

// typeWalk visits the types that reflection can reach from a value.
type typeWalk struct {
	universe     *Universe
	reached      map[*types.TypeName]bool
	visited      map[types.Type]bool
	hasInterface bool
}

func (w *typeWalk) visitType(t types.Type) {
	if t == nil || w.visited[t] {
		return
	}
	w.visited[t] = true
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		w.visitNamed(t)
	case *types.Interface, *types.TypeParam:
		w.hasInterface = true
	case interface{ Elem() types.Type }:
		w.visitType(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				w.visitType(field.Type())
			}
		}
	}
}

func (w *typeWalk) visitNamed(named *types.Named) {
	if pkg := w.universe.PackageOf(named.Obj()); pkg == nil || !pkg.Local {
		w.hasInterface = w.hasInterface || pkg != nil && (types.IsInterface(named) || holdsEmptyInterface(named))
		return
	}
	w.reached[named.Obj()] = true
	w.visitType(named.Underlying())
	for method := range named.Origin().Methods() {
		if results := method.Signature().Results(); method.Exported() && results.Len() > 0 {
			w.visitType(results.At(0).Type())
		}
	}
}

var (
	templateAction     = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	exportedSelector   = regexp.MustCompile(`\.(\p{Lu}\w*)`)
	templateExtensions = []string{".gohtml", ".gotmpl", ".html", ".template", ".tmpl", ".tpl"}
)

// findTemplateNames returns the exported names that actions select in the project's Go files, embedded files and template files.
func (u *Universe) findTemplateNames() map[string]bool {
	names := map[string]bool{}
	addNames := func(text string) {
		for _, action := range templateAction.FindAllString(text, -1) {
			for _, selector := range exportedSelector.FindAllStringSubmatch(action, -1) {
				names[selector[1]] = true
			}
		}
	}
	addFile := func(name string) {
		data, _ := u.files.project.ReadFile(name) // Package unread reports a file that cannot be read.
		addNames(string(data))
	}
	for _, decl := range u.Containing("{{") {
		if decl.Package().Local {
			addNames(decl.Text())
		}
	}
	for name := range u.embedded() {
		addFile(name)
	}
	files, _ := u.files.project.Files() // Load has had them.
	for _, name := range files {
		if slices.Contains(templateExtensions, path.Ext(name)) {
			addFile(name)
		}
	}
	return names
}
