package goload

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Decl is one top-level declaration. A parenthesised group is one.
type Decl struct {
	File    *File
	Keyword token.Token
	Names   []string
	// Receiver is the name of a method's type.
	Receiver string

	commentStart, start, end int
	// bodyStart is the offset of a function body's brace.
	bodyStart int
	grouped   bool
	// order is the declaration's rank among those of the searched packages.
	order                int
	mentions             []mention
	written, constructed []string
	declared             bool
	body                 *Body
	externalCaller       externalCaller
	embeddedNames        []string
}

// packageSource finds a package's declarations by name.
type packageSource struct {
	files   []*File
	byName  map[string]*Decl
	methods map[string][]*Decl
	// methodNames counts the unexported methods of each name.
	methodNames map[string]int
}

// Package returns the package that holds the declaration.
func (d *Decl) Package() *Package { return d.File.Package }

// Text returns the declaration's source.
func (d *Decl) Text() string { return d.File.Text[d.start:d.end] }

// Comments returns the text between the previous declaration and this one.
func (d *Decl) Comments() string { return d.File.Text[d.commentStart:d.start] }

// Position returns where the declaration starts.
func (d *Decl) Position() model.Position { return d.File.PositionAt(d.start) }

// MayUse reports whether the declaration's text can refer to a package-level name of pkg.
func (d *Decl) MayUse(pkg *Package, name string) bool {
	return slices.ContainsFunc(d.mentions, func(m mention) bool { return m.name == name && slices.Contains(d.homesOf(m), pkg) })
}

// homesOf returns the packages whose package-level name a mention can be.
func (d *Decl) homesOf(m mention) []*Package {
	if d.File.readImports(); m.qualifier != "" {
		return []*Package{d.File.imports[m.qualifier]}
	}
	return append([]*Package{d.Package()}, d.File.dotImports...)
}

// Files returns a package's files, reading them if need be.
func (u *Universe) Files(pkg *Package) []*File { return u.sourceOf(pkg).files }

func (u *Universe) sourceOf(pkg *Package) *packageSource {
	if pkg.source != nil {
		return pkg.source
	}
	if !pkg.searched {
		u.files.readAll(pkg)
	}
	pkg.source = &packageSource{byName: map[string]*Decl{}, methods: map[string][]*Decl{}, methodNames: map[string]int{}}
	for _, abs := range pkg.wantedFiles() {
		file := u.files.read(abs, pkg.searched)
		file.Package = pkg
		if !pkg.Local {
			file.Name = pkg.Path + "/" + filepath.Base(abs)
		}
		pkg.source.add(file)
	}
	return pkg.source
}

func (s *packageSource) add(file *File) {
	s.files = append(s.files, file)
	for _, decl := range file.Decls {
		if decl.Receiver != "" {
			s.methods[decl.Receiver] = append(s.methods[decl.Receiver], decl)
			if !token.IsExported(decl.Names[0]) {
				s.methodNames[decl.Names[0]]++
			}
			continue
		}
		for _, name := range decl.Names {
			if name != "_" && name != "init" {
				s.byName[name] = decl
			}
		}
	}
}

// index reads the searched packages and records who mentions what.
func (u *Universe) index() error {
	for _, pkg := range u.Searched {
		for _, imported := range pkg.imports {
			if imported.searched {
				imported.importers = append(imported.importers, pkg)
			}
		}
		for _, file := range u.Files(pkg) {
			if file.err != nil {
				return file.err
			}
			for _, decl := range file.Decls {
				u.decls = append(u.decls, decl)
				decl.order = len(u.decls)
				for _, found := range decl.mentions {
					if known := u.mentioned[found.name]; len(known) == 0 || known[len(known)-1] != decl {
						u.mentioned[found.name] = append(known, decl)
					}
				}
			}
		}
	}
	return nil
}

// DeclOf returns the declaration of a package-level object or a method, if it has source.
func (u *Universe) DeclOf(object types.Object) *Decl {
	pkg := u.PackageOf(object)
	if pkg == nil {
		return nil
	}
	if function, ok := object.(*types.Func); ok && function.Signature().Recv() != nil {
		receiver := NamedOf(function.Signature().Recv().Type())
		if receiver == nil {
			return nil
		}
		return u.MethodNamed(pkg, receiver.Obj().Name(), object.Name())
	}
	if object.Parent() != pkg.Types.Scope() {
		return nil
	}
	return u.DeclNamed(pkg, object.Name())
}

// MethodNamed returns the declaration of a type's method, or nil.
func (u *Universe) MethodNamed(pkg *Package, receiver, name string) *Decl {
	methods := u.sourceOf(pkg).methods[receiver]
	if i := slices.IndexFunc(methods, func(method *Decl) bool { return method.Names[0] == name }); i >= 0 {
		return methods[i]
	}
	return nil
}

// DeclNamed returns the declaration of a package-level name, or nil.
func (u *Universe) DeclNamed(pkg *Package, name string) *Decl { return u.sourceOf(pkg).byName[name] }

// NamedOf returns the named type that t is or points to, or nil.
func NamedOf(t types.Type) *types.Named {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

const packageClause = "package p;"

// head returns the declaration's source without a function's body.
func (d *Decl) head() string {
	if d.bodyStart == 0 {
		return d.Text()
	}
	return d.File.Text[d.start:d.bodyStart]
}

// parse returns a fresh syntax tree: a file that holds the start of a declaration, or all of it.
// Broken text gives an empty file; [Universe.SyntaxError] reports it.
func (u *Universe) parse(decl *Decl, text string) *ast.File {
	file, err := parser.ParseFile(u.fset, decl.File.Name, append([]byte(packageClause), text...), parser.SkipObjectResolution)
	if err != nil {
		file.Decls = nil
	}
	file.Name.Name = decl.Package().Name
	u.parsed[u.fset.File(file.FileStart)] = decl
	return file
}

// Position returns the place of a position of a parsed body.
func (u *Universe) Position(pos token.Pos) model.Position {
	file := u.fset.File(pos)
	decl := u.parsed[file]
	if decl == nil {
		return model.Position{}
	}
	return decl.File.PositionAt(decl.start + file.Offset(pos) - len(packageClause))
}

// EndLine returns the line on which the declaration ends.
func (d *Decl) EndLine() int { return d.File.PositionAt(d.end - 1).Line }
