package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// reachQuestion asks whether a program can run a declaration. With no main, it asks whether any can.
type reachQuestion struct {
	main *goload.Package
	decl *goload.Decl
}

// Runs reports whether some program can run a declaration. All of a library can run.
func (a *Analysis) Runs(decl *goload.Decl) bool {
	return !decl.Package().IsSearched() || a.RunsIn(nil, decl)
}

// ProgramsOf returns the programs that can run a declaration. If none can, they are those that import its package.
func (a *Analysis) ProgramsOf(decl *goload.Decl) []model.Program {
	mains := a.Universe.Programs
	if len(mains) == 0 {
		return []model.Program{{}}
	}
	var running, importing []model.Program
	for _, main := range mains {
		if len(mains) == 1 || a.RunsIn(main, decl) {
			running = append(running, model.Program{Dir: main.Dir})
		} else if a.Universe.Links(main, decl.Package()) {
			importing = append(importing, model.Program{Dir: main.Dir})
		}
	}
	if running == nil {
		return importing
	}
	return running
}

// RunsIn searches backwards for a chain of uses that starts where the program does.
func (a *Analysis) RunsIn(main *goload.Package, decl *goload.Decl) bool {
	if answer, known := a.running[reachQuestion{main, decl}]; known {
		return answer
	}
	seen := map[*goload.Decl]bool{}
	var visited []*goload.Decl
	var visit func(*goload.Decl) bool
	visit = func(decl *goload.Decl) bool {
		answer, known := a.running[reachQuestion{main, decl}]
		if known || seen[decl] || !a.Universe.MayReach(main, decl) {
			return answer
		}
		seen[decl], visited = true, append(visited, decl)
		isReachableUser := func(user *goload.Decl) bool { return !seen[user] && a.uses(user, decl) && visit(user) }
		answer = a.Universe.IsRoot(decl) || a.Universe.MayBeCalledByLibrary(decl) && visit(a.receiverType(decl)) ||
			a.isUsed(main, decl, isReachableUser)
		if answer {
			a.running[reachQuestion{main, decl}] = true
		}
		return answer
	}
	answer := visit(decl)
	if !answer {
		for _, dead := range visited {
			a.running[reachQuestion{main, dead}] = false
		}
	}
	a.running[reachQuestion{main, decl}] = answer
	return answer
}

// isUsed reports whether a declaration has a user that is known to run, or else one that is found to.
func (a *Analysis) isUsed(main *goload.Package, decl *goload.Decl, isFound func(user *goload.Decl) bool) bool {
	users := a.mayUse(decl)
	return slices.ContainsFunc(users, func(user *goload.Decl) bool { return a.running[reachQuestion{main, user}] && a.uses(user, decl) }) ||
		slices.ContainsFunc(users, func(user *goload.Decl) bool {
			_, settled := a.running[reachQuestion{main, user}]
			return !settled && a.Universe.MayReach(main, user) && isFound(user)
		})
}

// receiverType returns the declaration of a method's type, or the method's own if that is missing.
func (a *Analysis) receiverType(method *goload.Decl) *goload.Decl {
	return cmp.Or(a.Universe.DeclNamed(method.Package(), method.Receiver), method)
}

// mayUse narrows the search for a declaration's users by text.
func (a *Analysis) mayUse(decl *goload.Decl) []*goload.Decl {
	if decl.Receiver != "" {
		return a.Universe.Selecting(decl, a.model.Declares(decl.Names[0]))
	}
	return a.Universe.Using(decl.Package(), decl.Names...)
}

// uses tells by types whether one declaration refers to a function or a method.
func (a *Analysis) uses(user, decl *goload.Decl) bool {
	if decl.Keyword != token.FUNC || a.Universe.SurelyUses(user, decl) {
		return true
	}
	body := a.Universe.Body(user)
	return body != nil && slices.ContainsFunc(a.writesIn(body).names[decl.Names[0]], func(name *ast.Ident) bool {
		object := body.Info.Uses[name]
		// Where the code does not compile, the name has to do.
		return object == nil && body.Info.Defs[name] == nil || a.mayName(object, decl)
	})
}

// mayName reports whether an object is a declared function, or an interface's method that can stand for it.
func (a *Analysis) mayName(object types.Object, decl *goload.Decl) bool {
	named, ok := object.(*types.Func)
	if !ok {
		return false
	}
	receiver := named.Signature().Recv()
	if receiver == nil || !types.IsInterface(receiver.Type()) {
		return named.Pkg() == decl.Package().Types && a.Readable(named.Origin()) == decl
	}
	method := a.FunctionOf(decl)
	if decl.Receiver == "" || method == nil || !fits(method, named.Signature()) {
		return false
	}
	return mayImplement(method, a.calleeOf(named)) || a.Universe.IsEmbedded(decl.Package(), decl.Receiver)
}
