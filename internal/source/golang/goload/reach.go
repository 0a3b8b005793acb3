package goload

import "go/token"

// liveSet grows from some roots by names alone: a method is live when its type
// is, and live code selects its name.
type liveSet struct {
	decls    []bool
	imported map[*Package]bool
	selected map[string]bool
	waiting  map[string][]*Decl
	work     []*Decl
	// initializers holds the init functions that become live with a variable.
	initializers map[*Decl][]*Decl
	// exported makes the exported methods of the project's types live with them, since a library may call those.
	exported bool
}

func runsAtStart(decl *Decl) bool {
	if decl.Keyword != token.FUNC || decl.Receiver != "" {
		return false
	}
	return decl.Names[0] == "init" || decl.Names[0] == "main" && decl.Package().Name == "main"
}

func (u *Universe) grow(main *Package, alsoRoot func(*Decl) bool, exported bool) *liveSet {
	live := &liveSet{exported: exported, decls: make([]bool, len(u.decls)+1), selected: map[string]bool{}, waiting: map[string][]*Decl{}}
	if main != nil {
		live.imported = closure(main)
	}
	live.initializers = map[*Decl][]*Decl{}
	for _, decl := range u.decls {
		if main != nil && !live.imported[decl.Package()] || !runsAtStart(decl) && !alsoRoot(decl) {
			continue
		}
		variables := listInitializedVariables(decl)
		for _, variable := range variables {
			live.initializers[variable] = append(live.initializers[variable], decl)
		}
		if len(variables) == 0 {
			live.add(decl)
		}
	}
	for len(live.work) > 0 {
		decl := live.work[len(live.work)-1]
		live.work = live.work[:len(live.work)-1]
		live.follow(decl)
	}
	return live
}

// listInitializedVariables returns the variables of its own package that an init function of a helper library assigns.
// Such a function sends no request, and the functions that it stores can run only if one of those variables is used.
func listInitializedVariables(decl *Decl) (variables []*Decl) {
	if !decl.Package().IsHelperLibrary() || !runsAtStart(decl) {
		return nil
	}
	for _, name := range decl.written {
		if variable := decl.Package().source.byName[name]; variable != nil && variable.Keyword == token.VAR {
			variables = append(variables, variable)
		}
	}
	return variables
}

func (l *liveSet) add(decl *Decl) {
	if decl != nil && !l.decls[decl.order] {
		l.decls[decl.order] = true
		l.work = append(l.work, decl)
	}
}

func (l *liveSet) addNamed(pkg *Package, name string) {
	if pkg.searched {
		l.add(pkg.source.byName[name])
	}
}

func (l *liveSet) follow(decl *Decl) {
	for _, initializer := range l.initializers[decl] {
		l.add(initializer)
	}
	decl.File.readImports()
	for _, found := range decl.mentions {
		if found.qualifier == "" {
			l.addNamed(decl.Package(), found.name)
			for _, pkg := range decl.File.dotImports {
				l.addNamed(pkg, found.name)
			}
			continue
		}
		// A variable may shadow the import, so the name counts both ways.
		if pkg := decl.File.imports[found.qualifier]; pkg != nil {
			l.addNamed(pkg, found.name)
		}
		if !l.selected[found.name] {
			l.selected[found.name] = true
			for _, method := range l.waiting[found.name] {
				l.add(method)
			}
		}
	}
	if decl.Keyword == token.TYPE {
		l.offerMethods(decl)
	}
}

func (l *liveSet) offerMethods(decl *Decl) {
	for _, typeName := range decl.Names {
		for _, method := range decl.Package().source.methods[typeName] {
			if name := method.Names[0]; l.selected[name] || l.mayBeCalledExternally(method) {
				l.add(method)
			} else {
				l.waiting[name] = append(l.waiting[name], method)
			}
		}
	}
}

// mayBeCalledExternally reports whether code that is not searched may call a method of a live type.
func (l *liveSet) mayBeCalledExternally(method *Decl) bool {
	pkg, name := method.Package(), method.Names[0]
	if !l.exported {
		return pkg.universe.libraries().interfaceMethods[name] != nil && method.IsCallback()
	}
	return token.IsExported(name) && (pkg.Local || pkg.universe.libraries().interfaceMethods[name] != nil)
}
