package goload

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// The questions in this file narrow a search by text. They may say yes wrongly, but never no, and under Options.Full they always say yes.

// Mentioning returns the declarations of the searched packages whose text may hold one of the identifiers.
func (u *Universe) Mentioning(names ...string) []*Decl {
	if u.full {
		return slices.Clip(u.decls)
	}
	return inOrder(names, func(name string) []*Decl { return u.mentioned[name] })
}

// Mentions reports whether a declaration of a searched package holds one of the identifiers.
func (d *Decl) Mentions(names ...string) bool {
	return slices.ContainsFunc(d.mentions, func(m mention) bool { return slices.Contains(names, m.name) })
}

// Selecting returns the declarations that can select a method: those that name
// it, and can see its type or an interface with a method of that name. All can see the platform's.
func (u *Universe) Selecting(method *Decl, ofPlatform bool) []*Decl {
	if u.full {
		return u.decls
	}
	name := method.Names[0]
	uses := u.usesOf(name)
	if token.IsExported(name) && (ofPlatform || u.MayBeCalledByLibrary(method)) {
		return uses.selecting
	}
	if uses.seeInterface == nil {
		uses.seeInterface = withImporters(uses.inInterfaces...)
	}
	seeType := withImporters(method.Package())
	return slices.DeleteFunc(slices.Clone(uses.selecting), func(decl *Decl) bool {
		from := decl.Package()
		return !token.IsExported(name) && from != method.Package() || !seeType[from] && !uses.seeInterface[from]
	})
}

// Using returns the declarations whose text can refer to one of some package-level names of a package.
func (u *Universe) Using(pkg *Package, names ...string) []*Decl {
	return inOrder(names, func(name string) []*Decl { return u.usesOf(name).byPackage[pkg] })
}

func inOrder(names []string, declsOf func(name string) []*Decl) []*Decl {
	if len(names) == 1 {
		return slices.Clip(declsOf(names[0]))
	}
	var decls []*Decl
	for _, name := range names {
		decls = append(decls, declsOf(name)...)
	}
	slices.SortFunc(decls, func(a, b *Decl) int { return a.order - b.order })
	return slices.Compact(decls)
}

// nameUses sorts the mentions of one name. Hundreds of packages may each declare it, so this is done once for all.
type nameUses struct {
	byPackage    map[*Package][]*Decl
	selecting    []*Decl
	inInterfaces []*Package
	// seeInterface holds those packages and their importers, once it is asked for.
	seeInterface map[*Package]bool
}

func (u *Universe) usesOf(name string) *nameUses {
	if known := u.uses[name]; known != nil {
		return known
	}
	uses := &nameUses{byPackage: map[*Package][]*Decl{}}
	for _, decl := range u.mentioned[name] {
		var homes []*Package
		for _, m := range decl.mentions {
			if m.name != name {
				continue
			}
			if homes = append(homes, decl.homesOf(m)...); m.qualifier != "" {
				uses.selecting = append(uses.selecting, decl)
			} else if decl.Mentions("interface") {
				uses.inInterfaces = append(uses.inInterfaces, decl.Package())
			}
		}
		for _, home := range homes {
			if known := uses.byPackage[home]; len(known) == 0 || known[len(known)-1] != decl {
				uses.byPackage[home] = append(known, decl)
			}
		}
	}
	uses.selecting = slices.Clip(slices.Compact(uses.selecting))
	u.uses[name] = uses
	return uses
}

// withImporters returns some packages, and the searched ones that import them, directly or not.
func withImporters(packages ...*Package) map[*Package]bool {
	found := map[*Package]bool{}
	for work := slices.Clone(packages); len(work) > 0; work = work[1:] {
		if !found[work[0]] {
			found[work[0]], work = true, append(work, work[0].importers...)
		}
	}
	return found
}

// Containing returns the declarations whose text, strings included, may hold a text.
func (u *Universe) Containing(text string) []*Decl {
	return u.Matching(func(decl *Decl) bool { return strings.Contains(decl.Text(), text) })
}

// Matching returns the declarations that pass a test of their text.
func (u *Universe) Matching(test func(*Decl) bool) (decls []*Decl) {
	for _, decl := range u.decls {
		if u.full || test(decl) {
			decls = append(decls, decl)
		}
	}
	return decls
}

// FieldsTagged returns the names of the fields whose tags hold a text.
func (u *Universe) FieldsTagged(text string) (names []string) {
	for _, decl := range u.Containing(`:"` + text) {
		for node := range ast.Preorder(u.parse(decl, decl.Text())) {
			if field, ok := node.(*ast.Field); ok && field.Tag != nil && len(field.Names) == 1 && strings.Contains(field.Tag.Value, text) {
				names = appendNew(names, field.Names[0].Name)
			}
		}
	}
	return names
}

// MayMention reports whether a declaration can hold one of the identifiers.
func (d *Decl) MayMention(names ...string) bool {
	return d.Package().unfiltered || d.Mentions(names...)
}

// MayWrite reports whether a declaration can assign to, send on, or take the address of something whose path holds the name.
func (d *Decl) MayWrite(name string) bool {
	return d.Package().unfiltered || slices.Contains(d.written, name)
}

// MayWriteThroughPointer reports whether a declaration can hold an assignment to *p.
func (d *Decl) MayWriteThroughPointer() bool { return d.MayWrite(dereference) }

// MayConstruct reports whether a declaration can use the name as a literal's type or key.
func (d *Decl) MayConstruct(name string) bool {
	return d.Package().unfiltered || slices.Contains(d.constructed, name)
}

// SurelyUses reports whether the text alone shows that a declaration which may use a function does. It may say no wrongly,
// and under Options.Full it does.
func (u *Universe) SurelyUses(user, function *Decl) bool {
	name, pkg := function.Names[0], function.Package()
	switch {
	case u.full:
		return false
	case function.Receiver == "":
		return user.onlyCalls(name)
	}
	// Only its own package can select an unexported name, and a field or an interface's method would be written there with no dot.
	return !token.IsExported(name) && len(u.Using(pkg, name)) == 0 && pkg.source.methodNames[name] == 1
}

// onlyCalls reports whether a name stands only before a parenthesis, so that nothing else is declared under it.
func (d *Decl) onlyCalls(name string) bool {
	text, found := d.Text(), false
	for at := strings.Index(text, name); at >= 0; at = strings.Index(text, name) {
		whole := at > 0 && !isWordByte(text[at-1])
		if text = text[at+len(name):]; whole && text != "" && !isWordByte(text[0]) {
			if found = true; text[0] != '(' {
				return false
			}
		}
	}
	return found
}
