package callscan

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
)

// This file reads the options of managers, clusters, clients and caches.
// A manager, or a cluster, is identified by the call that constructs it.

// optionKey identifies one option of one manager.
type optionKey struct {
	manager flow.Expr
	path    string
}

// codeOnlyOptions cannot come from a configuration file, so they are zero unless analysed code assigns them.
var codeOnlyOptions = []string{
	"NewClient", "NewCache", "ClientBuilder", "Reader", "DisableFor", "ClientDisableCacheFor", "EnableReadYourWritesConsistency",
	"ByObject", "SelectorsByObject", "DefaultSelector", "DefaultFieldSelector",
	"LeaderElectionResourceLockInterface", "LeaderElectionConfig",
}

func newUnset() flow.Set { return flow.Single(flow.Identity{Class: flow.Unset}) }

// readOption returns the values at path in some option structs.
func (s *scanner) readOption(options flow.Set, path ...string) flow.Set {
	for _, field := range path {
		options = s.Fields(options, field)
	}
	return s.resolveOption(options, path)
}

// readManagerOption returns the values at path in the options of a manager or a cluster.
func (s *scanner) readManagerOption(manager flow.Expr, path ...string) flow.Set {
	key := optionKey{manager, strings.Join(path, ".")}
	if values, known := s.managerOptions[key]; known {
		return values
	}
	s.managerOptions[key] = nil // An option that depends on itself adds no value.
	s.WithBudget(flow.DefaultBudget, func() {
		if s.Callee(manager).Package == kubeapi.ClusterPackage {
			s.managerOptions[key] = s.readClusterOption(manager, path)
		} else {
			s.managerOptions[key] = s.readOption(s.Argument(manager, 1), path...)
		}
	})
	return s.managerOptions[key]
}

// readClusterOption returns the values at path after the functional options of cluster.New have run.
func (s *scanner) readClusterOption(cluster flow.Expr, path []string) flow.Set {
	var values flow.Set
	functions := withoutAbsent(s.Arguments(cluster, 1))
	for _, function := range functions {
		after := s.EvalPathAfter(function.Identity, newUnset(), path...)
		// One function that leaves the option alone does not undo another that sets it.
		if after = s.resolveOption(after, path); len(withoutAbsent(after)) > 0 {
			values = append(values, after...)
		}
	}
	if values == nil {
		return newUnset()
	}
	return values
}

// resolveOption replaces those unknown values of the option at path that controller-runtime itself supplies.
func (s *scanner) resolveOption(values flow.Set, path []string) flow.Set {
	name := path[len(path)-1]
	return values.FlatMap(func(v flow.Identity) flow.Set {
		if v.Class != flow.Unknown {
			return flow.Single(v)
		}
		if managers := s.findCallbackManagers(v); managers != nil {
			return s.readCallbackOption(v, managers, path)
		}
		if callee := s.Callee(v.At); callee.Package == kubeapi.ManagerPackage && strings.HasPrefix(callee.Name, "AndFrom") {
			return s.readLoadedOption(v, path)
		}
		if slices.Contains(codeOnlyOptions, name) && !s.isOptionAssigned(name) {
			return newUnset()
		}
		return flow.Single(v)
	}).Merged()
}

// readLoadedOption returns an option after Options.AndFrom, which fills in leader election and the cache's namespace from a file.
func (s *scanner) readLoadedOption(loaded flow.Identity, path []string) flow.Set {
	values := s.readOption(s.Eval(receiverOf(loaded.At)), path...)
	name := path[len(path)-1]
	isLoaded := strings.HasPrefix(name, "LeaderElection") || strings.Contains(name, "Namespace")
	if isLoaded && !slices.Contains(codeOnlyOptions, name) && slices.ContainsFunc(values, isZeroValue) {
		return append(values, flow.Value{Identity: loaded})
	}
	return values
}

// readCallbackOption returns what managers pass at path in parameter, which is one of a NewClient or NewCache function.
func (s *scanner) readCallbackOption(parameter flow.Identity, managers []flow.Expr, path []string) (values flow.Set) {
	name, parameterType := path[len(path)-1], parameter.At.Type()
	_, isList := parameterType.(*types.Slice)
	switch {
	case isList:
		path = []string{"ClientDisableCacheFor"}
	case flow.IsType(parameterType, kubeapi.CachePackage, "Options") && name != "Namespace":
		path = append([]string{"Cache"}, path...)
	case flow.IsType(parameterType, kubeapi.CachePackage, "Options"):
	case !flow.IsType(parameterType, kubeapi.ClientPackage, "Options"):
		return flow.Single(parameter)
	case s.Universe.DeclNamed(s.Universe.Package(kubeapi.ClientPackage), "CacheOptions") == nil:
		return newUnset()
	default:
		path = []string{"Client", "Cache", name}
	}
	for _, manager := range managers {
		for _, v := range s.readManagerOption(manager, path...) {
			// The manager fills in its cache, for which the parameter stands in resolveClients.
			if name == "Reader" && isAbsent(v.Identity) {
				v.Identity = parameter
			}
			values = append(values, v)
		}
	}
	return values
}

// findCallbackManagers returns the managers whose NewClient or NewCache function has the parameter v, or nil if v is no such parameter.
func (s *scanner) findCallbackManagers(v flow.Identity) (managers []flow.Expr) {
	name, isName := v.At.Node.(*ast.Ident)
	if !isName || v.Class != flow.Unknown || v.At.Frame.Info().Defs[name] == nil {
		return nil
	}
	hasParameter := func(function flow.Value) bool { return function.Runs(v.At.Frame.Function) }
	for _, option := range []string{"NewClient", "NewCache"} {
		if !s.isOptionAssigned(option) {
			continue
		}
		for _, manager := range s.managers() {
			if slices.ContainsFunc(s.readManagerOption(manager, option), hasParameter) {
				managers = append(managers, manager)
			}
		}
	}
	return managers
}

// isOptionAssigned reports whether analysed code can assign a field of controller-runtime with this name, in any struct.
func (s *scanner) isOptionAssigned(name string) bool {
	isAssigned, known := s.assignedOptions[name]
	if known {
		return isAssigned
	}
	decls := slices.DeleteFunc(slices.Clone(s.Universe.Mentioning(name)), func(decl *goload.Decl) bool {
		return !decl.MayWrite(name) && !decl.MayConstruct(name)
	})
	for use := range s.Search(decls, func(node ast.Expr) bool { return flow.IsNamed(node, name) }) {
		field, isVariable := s.Named(use).Object.(*types.Var)
		if isVariable && field.IsField() && project.Inside(field.Pkg().Path(), kubeapi.ControllerRuntime) {
			isAssigned = true
			break
		}
	}
	s.assignedOptions[name] = isAssigned
	return isAssigned
}

func withoutAbsent(values flow.Set) flow.Set {
	return values.Filter(func(v flow.Identity) bool { return !isAbsent(v) })
}

// isZeroValue reports whether v is the zero value of its type, in code that runs.
func isZeroValue(v flow.Value) bool {
	return v.Class == flow.Unset || v.Class == flow.Nil || v.Class == flow.Bool && !v.Truth || v.Class == flow.Text && v.Text == ""
}

// withDefault replaces the zero values among values by those of defaults.
func withDefault(values, defaults flow.Set) flow.Set {
	if !slices.ContainsFunc(values, isZeroValue) {
		return values
	}
	return slices.Concat(slices.DeleteFunc(slices.Clone(values), isZeroValue), defaults)
}

// evalSwitch returns the truth of the values of a boolean option.
func evalSwitch(values flow.Set) kubeapi.Truth {
	mayBeTrue := slices.ContainsFunc(values, func(v flow.Value) bool { return !isAbsent(v.Identity) && !isZeroValue(v) })
	switch {
	case !mayBeTrue:
		return kubeapi.No
	case values.Has(flow.Unknown) || slices.ContainsFunc(values, isZeroValue):
		return kubeapi.Maybe
	}
	return kubeapi.Yes
}

// mayRemoveElements reports whether the container at an expression can lack elements of its operand, which the solver keeps.
func mayRemoveElements(at flow.Expr, callee flow.Callee) bool {
	isCopy := callee.Name == "Clone" || callee.Name == "Concat"
	return flow.Is[*ast.SliceExpr](at.Node) || callee.Platform && callee.Package != "" && !isCopy
}

// mustContain reports whether, on every path, each of containers has an element, or for a map a key, for which matches is true.
// path is that of the option, for [scanner.resolveOption].
func (s *scanner) mustContain(containers flow.Set, path []string, matches func(element flow.Expr) bool) bool {
	seen := map[flow.Identity]bool{}
	var all func(flow.Set) bool
	contains := func(v flow.Identity) bool {
		var elements []ast.Expr
		switch node := v.At.Node.(type) {
		case *ast.CompositeLit:
			elements = node.Elts
		case *ast.CallExpr:
			elements = node.Args
		}
		hasElement := func() bool {
			return slices.ContainsFunc(elements, func(element ast.Expr) bool {
				if pair, isPair := element.(*ast.KeyValueExpr); isPair {
					element = pair.Key
				}
				return matches(v.At.With(element))
			})
		}
		switch callee := s.Callee(v.At); {
		case v.Class == flow.Allocation:
			return !callee.Is("", "make") && hasElement()
		case v.Class != flow.Object:
			return v.IsNone() && !isZeroValue(flow.Value{Identity: v})
		case mayRemoveElements(v.At, callee):
			return false
		case !callee.Is("", "append"):
			return all(s.resolveOption(s.Sources(v), path))
		case v.At.Node.(*ast.CallExpr).Ellipsis.IsValid():
			return all(s.Argument(v.At, 0)) || all(s.Argument(v.At, 1))
		}
		elements = elements[1:]
		return hasElement() || all(s.Argument(v.At, 0))
	}
	all = func(values flow.Set) bool {
		return !slices.ContainsFunc(values, func(v flow.Value) bool {
			// A list that a loop extends has the elements that it has on entry.
			if _, known := seen[v.Identity]; !known {
				seen[v.Identity] = true
				seen[v.Identity] = contains(v.Identity)
			}
			return !seen[v.Identity]
		})
	}
	return len(containers) > 0 && all(containers)
}
