package callscan

import (
	"go/ast"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// A subprocess can read the account's token. It matters if it is a Kubernetes client, can run one, or is not known.

var (
	// kubernetesPrograms holds patterns of the command-line clients of Kubernetes.
	kubernetesPrograms = strings.Fields(`
		argo argocd calicoctl cilium clusterctl cmctl crossplane flux helm* istioctl k8s* kapp kn kpt kube* linkerd oc operator-sdk
		skaffold subctl tkn vcluster velero virtctl`)
	shells = []string{"ash", "bash", "dash", "ksh", "sh", "zsh"}
	// genericPrograms holds patterns of scripts, and of the programs that run other code or send any HTTP request.
	genericPrograms = strings.Fields(`
		*.bash *.js *.pl *.py *.rb *.sh . ansible* busybox chroot command curl env eval exec go java make nice node nohup nsenter
		perl pulumi python* ruby source su sudo terraform timeout tofu wget xargs`)
)

// processStarter is a function that starts the program that its argument at programIndex names.
type processStarter struct {
	pkg, name    string
	programIndex int
}

var processStarters = []processStarter{
	{"os/exec", "Command", 0}, {"os/exec", "CommandContext", 1}, {"os", "StartProcess", 0},
	{"syscall", "Exec", 0}, {"syscall", "ForkExec", 0}, {"syscall", "StartProcess", 0}, {"golang.org/x/sys/unix", "Exec", 0},
	{"golang.org/x/sys/execabs", "Command", 0}, {"golang.org/x/sys/execabs", "CommandContext", 1},
}

func (s *scanner) findSubprocesses() {
	for _, starter := range processStarters {
		for _, name := range s.searchPackageUses(starter.pkg, starter.name) {
			s.checkProcessStart(name, starter.programIndex)
		}
	}
	if s.Universe.Package(utilsExecPackage) != nil {
		for name := range s.SearchNames("Command", "CommandContext") {
			if callee := s.Named(name); callee.Package == utilsExecPackage {
				s.checkProcessStart(name, strings.Count(callee.Name, "Context"))
			}
		}
	}
	for _, name := range s.searchPackageUses("os/exec", "Cmd") {
		if literal := parentOf(flow.Qualified(name)); flow.Is[*ast.CompositeLit](literal.Node) {
			s.checkPrograms(name, s.Fields(s.Eval(literal), "Path"), nil)
		}
	}
	s.findProgramsRunByLibraries()
}

const utilsExecPackage = "k8s.io/utils/exec"

func (s *scanner) checkProcessStart(name flow.Expr, programIndex int) {
	calls := []flow.Expr{callOf(flow.Qualified(name))}
	if calls[0].Node == nil {
		indirect := s.CallsThrough(name)
		if calls = indirect.Sites; len(indirect.Escapes) > 0 {
			s.checkPrograms(name, flow.Lost(name, "given by code that is not followed"), nil)
		}
	}
	for _, call := range calls {
		if given := arguments(call); programIndex < len(given) {
			isScriptUnrelated := func() bool { return s.runsUnrelatedScript(call, given[programIndex+1:]) }
			s.checkPrograms(name, s.Argument(call, programIndex), isScriptUnrelated)
		}
	}
}

// checkPrograms adds a site if one of programs may use the token. isScriptUnrelated decides for a shell, and may be nil.
func (s *scanner) checkPrograms(name flow.Expr, programs flow.Set, isScriptUnrelated func() bool) {
	programs = programs.Expand(func(program flow.Identity) flow.Set {
		if s.Callee(program.At).Is("os/exec", "LookPath") {
			return s.Argument(program.At, 0)
		}
		return flow.Single(program)
	})
	for _, program := range flow.WithoutUnset(programs) {
		base := path.Base(s.AsText(program.Identity).Text)
		switch {
		case program.IsNone(), s.Callee(program.At).Is("os", "Executable"):
			continue
		case program.Class != flow.Text || strings.Contains(base, flow.Hole):
			base = "a program that is chosen at run time"
		case !mayUseToken(base) && !s.isOtherProgram(name, base):
			continue
		case slices.Contains(shells, base) && isScriptUnrelated != nil && isScriptUnrelated():
			continue
		}
		s.addUnmodelledSite(name, s.Named(name).Name, program.Trail, "it runs "+base+", which can use the account's token")
		return
	}
}

// mayUseToken reports whether the program with this base name is a Kubernetes client or can run one.
func mayUseToken(base string) bool {
	return slices.Contains(shells, base) || matchesAny(kubernetesPrograms, base) || matchesAny(genericPrograms, base)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // The patterns are constants.
		return matched
	})
}

// isOtherProgram reports whether base is the default name of one of the project's programs that does not itself run at.
// Its requests are attributed to its own account, and are sent with this one.
func (s *scanner) isOtherProgram(at flow.Expr, base string) bool {
	return slices.ContainsFunc(s.Universe.Programs, func(main *goload.Package) bool {
		return path.Base(main.Dir) == base && !s.RunsIn(main, at.Frame.Decl())
	})
}

// runsUnrelatedScript reports whether the arguments of a shell are -c and a constant script that runs no program which may use the token.
func (s *scanner) runsUnrelatedScript(call flow.Expr, shellArguments []ast.Expr) bool {
	if len(shellArguments) < 2 || call.With(shellArguments[0]).Constant() != "-c" {
		return false
	}
	scripts, complete := s.evalStrings(s.Eval(call.With(shellArguments[1])))
	return complete && len(scripts) > 0 && !slices.ContainsFunc(scripts, func(script string) bool { return !isUnrelatedScript(script) })
}

func isUnrelatedScript(script string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || strings.Contains(script, serviceAccountDirectory) {
		return false
	}
	isUnrelated := true
	syntax.Walk(file, func(node syntax.Node) bool {
		if command, ok := node.(*syntax.CallExpr); ok && len(command.Args) > 0 {
			program := command.Args[0].Lit()
			isUnrelated = isUnrelated && program != "" && !mayUseToken(path.Base(program))
		}
		return isUnrelated
	})
	return isUnrelated
}

// findProgramsRunByLibraries reports a command line of one of kubernetesPrograms that is given
// to an unsearched library which imports os/exec.
func (s *scanner) findProgramsRunByLibraries() {
	exec := s.Universe.Package("os/exec")
	if exec == nil {
		return
	}
	startsProcesses := func(pkg *goload.Package) bool {
		return pkg != nil && !pkg.IsSearched() && !pkg.Platform() && pkg.Path != utilsExecPackage && pkg.Imports(exec)
	}
	var decls []*goload.Decl
	for _, pkg := range s.Universe.Searched {
		for _, file := range s.Universe.Files(pkg) {
			if pkg.Local && slices.ContainsFunc(file.Imports(), startsProcesses) {
				decls = append(decls, file.Decls...)
			}
		}
	}
	decls = slices.DeleteFunc(decls, func(decl *goload.Decl) bool { return !mayNameProgram(decl) })
	for call := range s.Search(decls, flow.Is[*ast.CallExpr]) {
		callee := s.Callee(call)
		if !startsProcesses(s.Universe.Package(callee.Package)) {
			continue
		}
		for _, argument := range arguments(call) {
			program, _, _ := strings.Cut(call.With(argument).Constant(), " ")
			if matchesAny(kubernetesPrograms, path.Base(program)) {
				s.addUnmodelledSite(call, callee.Name, nil, "it runs "+path.Base(program)+", which can use the account's token")
			}
		}
	}
}

func mayNameProgram(decl *goload.Decl) bool {
	return slices.ContainsFunc(kubernetesPrograms, func(program string) bool {
		prefix := strings.TrimSuffix(program, "*")
		return strings.Contains(decl.Text(), `"`+prefix) || strings.Contains(decl.Text(), "/"+prefix)
	})
}
