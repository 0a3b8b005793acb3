package flow

import (
	"go/ast"
	"go/types"
	"slices"
)

// Calls are the places from which a function can run.
type Calls struct {
	// Sites call it, by name, through an interface or through a function value.
	Sites []Expr
	// Escapes pass it to a function that is not read, which may call it.
	Escapes []Expr
	// Incomplete is set if the search exceeded its budget, so that the function may have further callers.
	Incomplete bool

	escapes []Identity
}

// CallsOf returns where a function can be called. A call through an interface
// is listed if the method fits it, whatever its receiver turns out to be.
func (a *Analysis) CallsOf(function *Function) *Calls {
	if function.calls != nil {
		return function.calls
	}
	contacts, final := a.search(aFunction, Identity{function: function}, func(s *forward) {
		switch node := function.Node.(type) {
		case *ast.FuncLit:
			s.follow(cursor{Expr: Expr{node, function.Outer.Root}})
		case *ast.FuncDecl:
			for _, use := range a.references(function) {
				s.follow(cursor{Expr: use})
			}
		}
	})
	calls := callsAmong(contacts)
	if final {
		function.calls = calls
	}
	return calls
}

func callsAmong(contacts Set) *Calls {
	calls := &Calls{}
	for _, contact := range contacts {
		calls.Incomplete = calls.Incomplete || contact.IsOverrun()
		if contact.Class == called {
			calls.Sites = append(calls.Sites, contact.At)
		} else {
			calls.Escapes, calls.escapes = append(calls.Escapes, contact.At), append(calls.escapes, contact.Identity)
		}
	}
	return calls
}

// CallsThrough returns where the function that an expression names can be called.
func (a *Analysis) CallsThrough(name Expr) *Calls {
	contacts, _ := a.search(aFunction, Identity{At: name}, func(s *forward) { s.follow(cursor{Expr: Qualified(name)}) })
	return callsAmong(contacts)
}

// MayRun reports whether one of the sites that CallsOf lists can really run the function.
func (a *Analysis) MayRun(call Expr, function *Function) bool {
	callee := a.Callee(call)
	return !callee.Method || a.Readable(callee.Object) != nil || slices.ContainsFunc(a.Targets(call), func(target Value) bool {
		return mayBeTarget(function, target.Identity, callee)
	})
}

func (a *Analysis) references(function *Function) []Expr {
	decl := function.Body.Decl
	var uses []Expr
	for body := range a.countedBodies(a.mayUse(decl)) {
		// Most names of this spelling are other types' methods, so the cheapest test comes first.
		for _, name := range a.writesIn(body).names[function.Name()] {
			if a.mayName(body.Info.Uses[name], decl) && a.Runs(body.Decl) {
				uses = append(uses, Qualified(a.ExprAt(body, name)))
			}
		}
	}
	return uses
}

func fits(function *Function, signature *types.Signature) bool {
	return signature.Params().Len() == len(function.parameters()) && signature.Results().Len() == len(function.Results())
}
