package callscan

import (
	"go/ast"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// findManagers returns the calls that construct a manager or a cluster.
func (s *scanner) findManagers() []flow.Expr {
	constructors := map[string][]string{"New": {kubeapi.ManagerPackage, kubeapi.ClusterPackage}}
	decls := s.Universe.Matching(func(decl *goload.Decl) bool { return decl.Mentions("NewManager") || s.usesAny(decl, constructors) })
	return slices.Collect(s.SearchWhere(decls, s.isManagerConstructor))
}

func (s *scanner) isManagerConstructor(call flow.Expr) bool {
	callee := s.Callee(call)
	return callee.Is(kubeapi.ControllerRuntime, "NewManager") ||
		callee.Is(kubeapi.ManagerPackage, "New") || callee.Is(kubeapi.ClusterPackage, "New")
}

// resolveManagers returns a value of class [runtimeManager] for each manager that the expression at can be.
// One of unknown origin can be any manager of the same program. In a library that constructs none, its At is zero.
func (s *scanner) resolveManagers(at flow.Expr) flow.Set {
	if all := s.managers(); len(all) == 1 {
		return flow.Single(flow.Identity{Class: runtimeManager, At: all[0]})
	}
	values := flow.Single(flow.Identity{Class: flow.Unknown})
	if at.Node != nil && len(s.managers()) > 0 {
		if traced := withoutAbsent(s.findImplementations(s.Eval(at), "GetClient")); len(traced) > 0 {
			values = traced
		}
	}
	return values.Expand(func(v flow.Identity) flow.Set {
		if s.isManagerConstructor(v.At) {
			return flow.Single(flow.Identity{Class: runtimeManager, At: v.At})
		}
		return s.listCandidateManagers(at)
	})
}

// listCandidateManagers returns the managers that a value of unknown origin at an expression can be.
func (s *scanner) listCandidateManagers(at flow.Expr) (managers flow.Set) {
	for _, manager := range s.managers() {
		isCluster := s.Callee(manager).Package == kubeapi.ClusterPackage
		if at.Node == nil || s.shareProgram(at, manager) && (!isCluster || !flow.InPackage(at.Type(), kubeapi.ManagerPackage)) {
			managers = append(managers, flow.Value{Class: runtimeManager, At: manager})
		}
	}
	if managers == nil {
		return flow.Single(flow.Identity{Class: runtimeManager})
	}
	return managers
}

func (s *scanner) shareProgram(a, b flow.Expr) bool {
	programs := s.ProgramsOf(a.Frame.Decl())
	return slices.ContainsFunc(s.ProgramsOf(b.Frame.Decl()), func(program model.Program) bool { return slices.Contains(programs, program) })
}

// resolveBuilderManagers returns the managers of the controller builders that the expression at can be.
func (s *scanner) resolveBuilderManagers(at flow.Expr) flow.Set {
	if len(s.managers()) < 2 || at.Node == nil {
		return s.resolveManagers(flow.Expr{})
	}
	seen := map[flow.Identity]bool{}
	var resolve func(builder flow.Expr) flow.Set
	resolve = func(builder flow.Expr) flow.Set {
		return s.Eval(builder).FlatMap(s.Origins).Expand(func(v flow.Identity) flow.Set {
			call, isCall := v.At.Node.(*ast.CallExpr)
			if seen[v] || isAbsent(v) {
				return nil
			}
			switch seen[v] = true; {
			case !isCall || !s.Callee(v.At).Platform:
			case receiverOf(v.At).Node != nil:
				return resolve(receiverOf(v.At))
			case len(call.Args) == 1:
				return s.resolveManagers(v.At.With(call.Args[0]))
			}
			return s.listCandidateManagers(at)
		})
	}
	if managers := resolve(at); len(managers) > 0 {
		return managers
	}
	return s.listCandidateManagers(at)
}

// resolveManagerClients returns the clients that the GetClient of manager can return, for a call of method.
func (s *scanner) resolveManagerClients(manager flow.Identity, method string, depth int) flow.Set {
	defaultClient := flow.Identity{Class: runtimeClient, At: manager.At, Of: s.Intern(manager)}
	if manager.At.Node == nil || !s.isOptionAssigned("NewClient") {
		return flow.Single(defaultClient)
	}
	return s.readManagerOption(manager.At, "NewClient").FlatMap(func(function flow.Identity) flow.Set {
		switch {
		case function.Function() != nil:
			return s.resolveClientsAt(withoutAbsent(s.Returns(function)), method, depth+1)
		case function.Class == flow.Unknown && !function.IsFilled():
			return flow.Single(flow.Identity{Class: runtimeClient, At: function.At, Of: defaultClient.Of})
		}
		return flow.Single(defaultClient)
	})
}

// resolveManagerCaches returns the caches that the GetCache of manager can return, for a call of method.
func (s *scanner) resolveManagerCaches(manager flow.Identity, method string, depth int) flow.Set {
	defaultCache := flow.Identity{Class: runtimeCache, At: manager.At, Of: s.Intern(manager)}
	if manager.At.Node == nil || !s.isOptionAssigned("NewCache") {
		return flow.Single(defaultCache)
	}
	return s.readManagerOption(manager.At, "NewCache").FlatMap(func(function flow.Identity) flow.Set {
		switch {
		case function.Function() != nil:
			return s.resolveClientsAt(withoutAbsent(s.Returns(function)), method, depth+1).Expand(asCache)
		case function.Class == flow.Unknown && !function.IsFilled():
			return flow.Single(flow.Identity{Class: runtimeCache, At: function.At, Of: defaultCache.Of})
		}
		return flow.Single(defaultCache)
	})
}

// asCache replaces a client of unknown origin by a cache of unknown origin, where its static type says that it is one.
func asCache(v flow.Identity) flow.Set {
	if isUnknownClient(v) {
		v.Class = runtimeCache
	}
	return flow.Single(v)
}
