package goload

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Code that is not read has no types, so here names must do. They decide only whether to say that it was not read.
var (
	referenceNames = []string{
		"SetControllerReference", "SetOwnerReference", "NewControllerRef", "SetOwnerReferences", "WithOwnerReferences",
		"RemoveControllerReference", "RemoveOwnerReference", "OwnerReference", "OwnerReferences", "BlockOwnerDeletion",
	}
	referenceKeys = regexp.MustCompile(`blockOwnerDeletion\\?"?:|["/]ownerReferences\b`)
)

// leads are the functions and variables that were read and that lead to an owner reference. The value is true
// for one that handles the reference itself.
type leads map[*Decl]bool

func (u *Universe) findLeads() leads {
	found := leads{}
	var work []*Decl
	add := func(decl *Decl, itself bool) {
		if _, known := found[decl]; !known && decl.Keyword != token.TYPE {
			found[decl], work = itself, append(work, decl)
		}
	}
	for _, name := range referenceNames {
		for _, decl := range u.mentioned[name] {
			add(decl, true)
		}
	}
	for len(work) > 0 {
		decl := work[0]
		work = work[1:]
		for _, name := range decl.Names {
			for _, user := range u.mentioned[name] {
				if user.MayUse(decl.Package(), name) || decl.Receiver != "" && maySelect(user.Package(), decl) {
					add(user, false)
				}
			}
		}
	}
	return found
}

func maySelect(from *Package, method *Decl) bool {
	return from == method.Package() || from.Local && token.IsExported(method.Names[0]) && from.Imports(method.Package())
}

// unreadFile is a Go file that no searched package holds.
type unreadFile struct {
	*File
	// head has the package clause, the imports and the comments among them.
	head *ast.File
	// imports maps the name of each import to its path.
	imports map[string]string
}

func (u *Universe) openUnread(abs string) unreadFile {
	file := unreadFile{File: u.files.read(abs, true), imports: map[string]string{}}
	file.head, _ = parser.ParseFile(token.NewFileSet(), abs, file.Text, parser.ImportsOnly|parser.ParseComments)
	for _, spec := range file.head.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		name := assumedName(path)
		if pkg := u.packages[path]; pkg != nil {
			name = pkg.Name
		}
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if name != "_" {
			file.imports[name] = path
		}
	}
	return file
}

// importPaths includes the blank imports.
func (f unreadFile) importPaths() []string {
	var paths []string
	for _, spec := range f.head.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		paths = append(paths, path)
	}
	return paths
}

func (f unreadFile) importsAny(wanted func(path string) bool) bool {
	for _, path := range f.imports {
		if wanted(path) {
			return true
		}
	}
	return false
}

// firstReference returns the first declaration that works with owner references itself, or nil.
func (f unreadFile) firstReference() *Decl {
	at := slices.IndexFunc(f.Decls, func(decl *Decl) bool {
		return decl.Keyword != token.TYPE && (decl.Mentions(referenceNames...) ||
			strings.Contains(decl.Text(), "wner") && referenceKeys.MatchString(decl.Text()))
	})
	if at < 0 {
		return nil
	}
	return f.Decls[at]
}

// firstCall returns the first declaration that can use a lead, and that lead's name. own is the file's package, if that was read.
func (f unreadFile) firstCall(own *Package, all leads) (*Decl, string) {
	qualifiers := map[string][]string{}
	for lead := range all {
		for _, name := range lead.Names {
			qualifiers[name] = append(qualifiers[name], f.qualifiersOf(lead, own)...)
		}
	}
	for _, decl := range f.Decls {
		for _, used := range decl.mentions {
			if possible := qualifiers[used.name]; slices.Contains(possible, used.qualifier) ||
				used.qualifier != "" && f.imports[used.qualifier] == "" && slices.Contains(possible, anyOperand) {
				return decl, used.name
			}
		}
	}
	return nil, ""
}

const anyOperand = "*"

// qualifiersOf returns what may stand before the dot where the file uses a declaration.
func (f unreadFile) qualifiersOf(decl *Decl, own *Package) []string {
	var names []string
	if decl.Package() == own {
		names = append(names, "")
	}
	for name, path := range f.imports {
		if path == decl.Package().Path {
			names = append(names, strings.TrimPrefix(name, "."))
		}
	}
	if decl.Receiver != "" && (len(names) > 0 || own != nil && maySelect(own, decl)) {
		return []string{anyOperand}
	}
	return names
}
