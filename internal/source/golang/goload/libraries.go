package goload

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
)

// libraryIndex holds what the packages that are not searched can call of a value that they are given.
type libraryIndex struct {
	// interfaceMethods holds the methods of their interfaces, by name.
	interfaceMethods map[string][]interfaceMethod
	// reflecting holds the packages that call methods by reflection, and reflectedNames the exported names in their strings.
	reflecting     map[*Package]bool
	reflectedNames map[string]bool
	// hasMissing is set if the source of one of the project's imports is missing.
	hasMissing bool
}

// interfaceMethod is a method of an interface of a package that is not searched.
type interfaceMethod struct {
	pkg *Package
	// interfaceName is empty unless the interface is a package-level type.
	interfaceName string
	arity         arity
}

// arity counts a function's parameters and results.
type arity struct{ parameters, results int }

func getArity(signature *ast.FuncType) arity {
	return arity{signature.Params.NumFields(), signature.Results.NumFields()}
}

// methodLookup is how reflection finds a method by its name.
const methodLookup = "MethodByName"

var (
	// reflectingPackages are those of the standard library that call any exported method of their arguments.
	reflectingPackages = []string{"html/template", "net/rpc", "text/template"}
	// signaturePackages declare the interfaces in the signatures of many other packages, so code implements them without importing them.
	signaturePackages = []string{"context", "encoding", "encoding/json", "flag", "fmt", "io", "net/http", "sort"}

	quotedExportedName = regexp.MustCompile(`"(\p{Lu}\w*)"`)
)

// indexLibraries changes nothing of the universe, so it may run beside the analysis.
func (u *Universe) indexLibraries() *libraryIndex {
	index := &libraryIndex{
		interfaceMethods: map[string][]interfaceMethod{"Error": {{arity: arity{results: 1}}}},
		reflecting:       map[*Package]bool{}, reflectedNames: map[string]bool{},
	}
	for _, library := range u.listLibraries() {
		index.hasMissing = index.hasMissing || library.Missing != ""
		var files []*File
		for _, abs := range library.wantedFiles() {
			// These are many and are seldom asked for again, so they are not kept.
			files = append(files, u.files.open(abs))
		}
		index.addReflection(library, files)
		if !library.searched {
			index.addInterfaces(library, files)
		}
	}
	return index
}

// listLibraries returns the packages to which searched code can pass a value, and those to which they can pass it on.
func (u *Universe) listLibraries() []*Package {
	var libraries []*Package
	added := map[*Package]bool{}
	var add func(*Package)
	add = func(library *Package) {
		// Generated code calls no interface that a project implements.
		if library == nil || added[library] || library.Local || library.Missing == "" && isInTrees(library.Path, generatedTrees) {
			return
		}
		added[library], libraries = true, append(libraries, library)
		for _, imported := range library.sortedImports() {
			if mayPassValues(library, imported) {
				add(imported)
			}
		}
	}
	for _, path := range signaturePackages {
		add(u.packages[path])
	}
	for _, pkg := range u.Searched {
		for _, imported := range pkg.sortedImports() {
			if pkg.Local || imported.kubernetes && imported.Platform() && imported.Missing == "" {
				add(imported)
			}
		}
	}
	return libraries
}

// mayPassValues reports whether the API of a library can have the interfaces of a package that it imports.
func mayPassValues(library, imported *Package) bool {
	if library.kubernetes && library.Platform() {
		return project.Inside(imported.Path, controllerRuntime) || project.Inside(imported.Path, clientGo)
	}
	return project.Inside(imported.Path, library.Path) && (!library.standard || !strings.Contains(imported.Path, "/internal"))
}

func (index *libraryIndex) addReflection(library *Package, files []*File) {
	if library.Platform() {
		index.reflecting[library] = slices.Contains(reflectingPackages, library.Path)
		return
	}
	index.reflecting[library] = slices.ContainsFunc(files, func(file *File) bool { return callsMethodsByReflection(file.Text) })
	if !index.reflecting[library] {
		return
	}
	for _, file := range files {
		for _, quoted := range quotedExportedName.FindAllStringSubmatch(file.Text, -1) {
			index.reflectedNames[strings.Clone(quoted[1])] = true
		}
	}
}

// callsMethodsByReflection reports whether a Go file may get a method of a reflect.Value, by its name, by its index or from an iterator.
func callsMethodsByReflection(text string) bool {
	if strings.Contains(text, methodLookup) {
		return true
	}
	return strings.Contains(text, `"reflect"`) && (strings.Contains(text, ".Method(") || strings.Contains(text, ".Methods("))
}

func (index *libraryIndex) addInterfaces(library *Package, files []*File) {
	for _, file := range files {
		if !declaresMethods(file.Text) {
			continue
		}
		split(file, false)
		for _, decl := range file.Decls {
			if declaresMethods(decl.Text()) {
				index.addDeclaration(library, decl)
			}
		}
	}
}

func (index *libraryIndex) addDeclaration(library *Package, decl *Decl) {
	file, _ := parser.ParseFile(token.NewFileSet(), "", packageClause+decl.Text(), parser.SkipObjectResolution)
	ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
		declared, ok := node.(*ast.InterfaceType)
		if !ok {
			return true
		}
		interfaceName := ""
		if spec, isNamed := stack[len(stack)-1].(*ast.TypeSpec); isNamed && decl.Keyword == token.TYPE {
			interfaceName = spec.Name.Name
		}
		for _, method := range declared.Methods.List {
			if signature, isMethod := method.Type.(*ast.FuncType); isMethod && len(method.Names) == 1 {
				name := method.Names[0].Name
				entry := interfaceMethod{library, interfaceName, getArity(signature)}
				index.interfaceMethods[name] = append(index.interfaceMethods[name], entry)
			}
		}
		return true
	})
}

// declaresMethods reports whether a text may hold an interface that is not the empty one.
func declaresMethods(text string) bool {
	for {
		_, after, found := strings.Cut(text, "interface")
		if !found {
			return false
		}
		text = strings.TrimLeft(after, " \t")
		if strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "{}") || strings.HasPrefix(text, "/*") {
			return true
		}
	}
}
