package kubeapi_test

import (
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/static"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/kubeapi"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// exemptions maps patterns of functions that can send a request to the reason why they need no row of their own.
var exemptions = map[string]string{
	"client-go/openapi.*":                         openToAll,
	"client-go/discovery.*":                       openToAll,
	"controller-runtime/pkg/client.New":           modelledClient,
	"controller-runtime/pkg/client.NewWithWatch":  modelledClient,
	"controller-runtime/pkg/client.*.Status":      modelledClient,
	"controller-runtime/pkg/client.*.SubResource": modelledClient,
	"controller-runtime/pkg/cluster.New":          modelledClient,
}

const (
	openToAll      = "discovery is open to every account"
	modelledClient = "it returns a client that package callscan models, and that sends requests only when an operation is called"
)

// uncheckedPackages import modules that this one does not require. The first has only discovery, the last only one function,
// which is in the table, and the others open streams, which are sites whatever their URL is.
var uncheckedPackages = []string{
	kubeapi.ClientGo + "/discovery/cached/disk", kubeapi.ClientGo + "/tools/portforward", kubeapi.ClientGo + "/tools/remotecommand",
	kubeapi.ClientGo + "/transport/spdy", kubeapi.ClientGo + "/transport/websocket", kubeapi.ControllerRuntime + "/pkg/metrics/filters",
}

// informerSite matches the functions and methods that package callscan takes for an informer, in a package of informers.
var informerSite = regexp.MustCompile(`^(New(Typed)?(Filtered)?\w+Informer(WithOptions)?|(Typed)?Informer|Lister|ForResource)$`)

// TestEverySenderIsModelledOrRead fails when a release of client-go or controller-runtime
// adds a way to send a request to a modelled package.
func TestEverySenderIsModelledOrRead(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the SSA form of client-go and controller-runtime")
	}
	t.Parallel()
	graph := buildSenderGraph(t)
	usedExemptions, coveredCount := map[string]bool{}, 0
	for function := range graph.next {
		if !isExported(function) {
			continue
		}
		if pattern := findExemption(function); pattern != "" {
			usedExemptions[pattern] = true
		} else if isInTable(function) {
			coveredCount++
		} else {
			t.Errorf("%s can send a request, and is neither in the table nor read: %s", formatName(function), graph.formatPath(function))
		}
	}
	for pattern := range exemptions {
		if !usedExemptions[pattern] {
			t.Errorf("exemption %q matches no function that can send a request", pattern)
		}
	}
	if coveredCount < 20 {
		t.Errorf("only %d functions of the table were found to send a request", coveredCount)
	}
}

// senderGraph holds the functions that can send a request. next maps each to its successor on a path to one, or to nil at the end.
type senderGraph struct {
	predecessors map[*ssa.Function][]*ssa.Function
	next         map[*ssa.Function]*ssa.Function
}

func buildSenderGraph(t *testing.T) senderGraph {
	t.Helper()
	program := buildModelledPackages(t)
	graph := senderGraph{predecessors: map[*ssa.Function][]*ssa.Function{}, next: map[*ssa.Function]*ssa.Function{}}
	testtool.Must(t, callgraph.GraphVisitEdges(static.CallGraph(program), func(edge *callgraph.Edge) error {
		graph.addEdge(edge.Caller.Func, edge.Callee.Func)
		return nil
	}))
	for function := range ssautil.AllFunctions(program) {
		for _, block := range function.Blocks {
			for _, instruction := range block.Instrs {
				graph.addInstruction(function, instruction)
			}
		}
	}
	for queue := slices.Collect(maps.Keys(graph.next)); len(queue) > 0; queue = queue[1:] {
		for _, caller := range graph.predecessors[queue[0]] {
			if _, isKnown := graph.next[caller]; !isKnown && !stopsPropagation(queue[0]) {
				graph.next[caller], queue = queue[0], append(queue, caller)
			}
		}
	}
	return graph
}

// stopsPropagation reports whether the requests of a function need no permission, whoever calls it.
func stopsPropagation(function *ssa.Function) bool {
	return exemptions[findExemption(function)] == openToAll
}

func buildModelledPackages(t *testing.T) *ssa.Program {
	t.Helper()
	config := &packages.Config{Context: t.Context(), Dir: testtool.Root(), Mode: packages.NeedName}
	listed, err := packages.Load(config, kubeapi.ClientGo+"/...", kubeapi.ControllerRuntime+"/...")
	testtool.Must(t, err)
	var paths []string
	for _, pkg := range listed {
		if isChecked(pkg.PkgPath) && !slices.Contains(uncheckedPackages, pkg.PkgPath) {
			paths = append(paths, pkg.PkgPath)
		}
	}
	config.Mode = packages.LoadSyntax
	loaded, err := packages.Load(config, paths...)
	testtool.Must(t, err)
	for _, pkg := range loaded {
		if pkg.IllTyped {
			t.Fatalf("package %s does not compile: %v", pkg.PkgPath, pkg.Errors)
		}
	}
	program, _ := ssautil.Packages(loaded, 0)
	program.Build()
	return program
}

// isChecked leaves out fakes, and all API groups but one: generated code has the same form in each,
// and TestTheTableHasEveryMethodOfTheClientset checks the methods of the others.
func isChecked(importPath string) bool {
	elements := strings.Split(importPath, "/")
	if slices.ContainsFunc(elements, func(element string) bool { return element == "fake" || strings.Contains(element, "test") }) {
		return false
	}
	for _, tree := range []string{"applyconfigurations", "informers", "kubernetes/typed", "listers"} {
		if project.Inside(importPath, kubeapi.ClientGo+"/"+tree) {
			return strings.HasSuffix(importPath, "/core/v1")
		}
	}
	isInternal := project.Inside(importPath, kubeapi.ControllerRuntime+"/pkg/internal")
	return (goload.IsModelledPath(importPath) || isInternal) && !project.Inside(importPath, kubeapi.ClientGo+"/plugin")
}

func (g senderGraph) addEdge(caller, callee *ssa.Function) {
	caller, callee = getOrigin(caller), getOrigin(callee)
	g.predecessors[callee] = append(g.predecessors[callee], caller)
}

func getOrigin(function *ssa.Function) *ssa.Function {
	if origin := function.Origin(); origin != nil {
		return origin
	}
	return function
}

// addInstruction adds what the static call graph lacks: function values,
// and the exported methods of a value that is converted to an interface.
func (g senderGraph) addInstruction(function *ssa.Function, instruction ssa.Instruction) {
	for _, operand := range instruction.Operands(nil) {
		if value, ok := (*operand).(*ssa.Function); ok {
			g.addEdge(function, value)
		}
	}
	switch instruction := instruction.(type) {
	case ssa.CallInstruction:
		if sendsRequest(instruction.Common()) {
			g.next[getOrigin(function)] = nil
		}
	case *ssa.MakeInterface:
		for selection := range types.NewMethodSet(instruction.X.Type()).Methods() {
			method := function.Prog.FuncValue(selection.Obj().(*types.Func).Origin())
			// A call of a method in the table is a site of its own.
			if method != nil && selection.Obj().Exported() && !isInTable(method) {
				g.addEdge(function, method)
			}
		}
	}
}

// sendsRequest reports whether a call sends a rest.Request, or invokes an operation of a client's interface.
func sendsRequest(call *ssa.CallCommon) bool {
	if call.IsInvoke() {
		_, isOperation := kubeapi.OperationOf(call.Method.Name())
		startsInformer := strings.HasPrefix(call.Method.Name(), "GetInformer")
		return (isOperation || startsInformer) && call.Method.Pkg() != nil && goload.IsClientPath(call.Method.Pkg().Path())
	}
	callee := call.StaticCallee()
	return callee != nil && slices.Contains([]string{"Do", "DoRaw", "Stream", "Watch"}, callee.Name()) &&
		formatName(callee) == "client-go/rest.Request."+callee.Name()
}

func getReceiver(function *ssa.Function) *types.Named {
	if receiver := function.Signature.Recv(); receiver != nil {
		return goload.NamedOf(receiver.Type())
	}
	return nil
}

// isExported also accepts a method of an unexported type, if an exported type of its package has one of that name.
func isExported(function *ssa.Function) bool {
	if function.Synthetic != "" || function.Parent() != nil || !token.IsExported(function.Name()) {
		return false
	}
	pkg, receiver := function.Pkg.Pkg, getReceiver(function)
	if strings.Contains(pkg.Path()+"/", "/internal/") {
		return false
	}
	return receiver == nil || receiver.Obj().Exported() || slices.ContainsFunc(pkg.Scope().Names(), func(name string) bool {
		declared := pkg.Scope().Lookup(name)
		method, _, _ := types.LookupFieldOrMethod(declared.Type(), true, pkg, function.Name())
		return declared.Exported() && method != nil
	})
}

func isInTable(function *ssa.Function) bool {
	object := function.Object()
	if object == nil || object.Pkg() == nil {
		return false
	}
	importPath, receiver := object.Pkg().Path(), getReceiver(function)
	if operation, ok := kubeapi.OperationOf(object.Name()); ok {
		if receiver == nil && operation.Clients&kubeapi.Helper != 0 || receiver != nil && goload.IsClientPath(importPath) {
			return true
		}
	}
	if strings.Contains(importPath, "informer") && informerSite.MatchString(object.Name()) {
		return true
	}
	isService := false
	kubeapi.Services(func(pkg, name string) {
		isNamed := name == object.Name() || receiver != nil && name == receiver.Obj().Name()
		isService = isService || isNamed && (pkg == importPath || pkg == "*" && receiver != nil)
	})
	return isService
}

func findExemption(function *ssa.Function) string {
	for _, pattern := range slices.Sorted(maps.Keys(exemptions)) {
		if matched, _ := path.Match(pattern, formatName(function)); matched {
			return pattern
		}
	}
	return ""
}

// formatName returns PACKAGE.NAME or PACKAGE.TYPE.NAME, without the host of the import path.
func formatName(function *ssa.Function) string {
	object := function.Object()
	if object == nil || object.Pkg() == nil {
		return function.Name()
	}
	_, name, _ := strings.Cut(object.Pkg().Path(), "/")
	if receiver := getReceiver(function); receiver != nil {
		name += "." + receiver.Obj().Name()
	}
	return name + "." + object.Name()
}

func (g senderGraph) formatPath(function *ssa.Function) string {
	var names []string
	for ; function != nil; function = g.next[function] {
		names = append(names, function.Name())
	}
	return strings.Join(names, " > ")
}
