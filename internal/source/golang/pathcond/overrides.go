package pathcond

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

// overrides lists the settings that the program itself can change, so that its invocation alone does not decide them.
type overrides struct {
	// names holds the affected settings of each source. The empty name stands for all of them.
	names map[model.SettingSource][]string
}

func (o *overrides) add(source model.SettingSource, name string) {
	o.names[source] = append(o.names[source], name)
}

// testOverridable returns the condition under which setting can satisfy t, whether the invocation or the program sets it.
func (p *Program) testOverridable(setting model.Setting, t predicate) model.Condition {
	return t.testSetting(setting).Or(p.computeOverride(setting))
}

// computeOverride returns the unknown atom if the program can change setting, and else false.
func (p *Program) computeOverride(setting model.Setting) model.Condition {
	if p.overrides == nil {
		p.findOverrides()
	}
	if names := p.overrides.names[setting.Source]; slices.Contains(names, "") || slices.Contains(names, setting.Name) {
		return unknown()
	}
	return model.Never()
}

// flagSetNames are the identifiers through which code gets a flag set.
var flagSetNames = []string{"FlagSet", "NewFlagSet", "CommandLine", "Flags", "PersistentFlags"}

func usesFlags(decl *goload.Decl) bool {
	return slices.ContainsFunc([]string{"flag", "pflag", "cobra"}, decl.Package().ImportsNamed)
}

func (p *Program) findOverrides() {
	p.overrides = &overrides{names: map[model.SettingSource][]string{}}
	isLocal := func(decl *goload.Decl) bool { return decl.Package().Local }
	definesFlags := func(decl *goload.Decl) bool { return isLocal(decl) && usesFlags(decl) }
	decls := slices.Concat(
		p.listMentioning(definesFlags, slices.Concat(flagSetNames, []string{"Set", "SetArgs"})...),
		p.listMentioning(isLocal, "Setenv", "Unsetenv", "godotenv", "envflag"),
	)
	for _, call := range p.listCalls(decls, func(expression) bool { return true }) {
		p.recordOverride(call, p.getCallee(call))
	}
	writesArguments := func(name expression) bool {
		variable, target := p.getVariable(name), name.qualify()
		if index, ok := target.parent().(*ast.IndexExpr); ok {
			target = target.at(index)
		}
		return variable != nil && variable.Pkg() != nil && variable.Pkg().Path() == "os" && isAssignmentTarget(target)
	}
	mayWrite := func(decl *goload.Decl) bool { return isLocal(decl) && decl.MayWrite("Args") }
	for range p.searchNames(p.listMentioning(mayWrite, "Args"), "Args", writesArguments) {
		p.overrides.add(model.FlagSource, "")
		p.overrides.add(model.SubcommandSource, "")
	}
}

// flagReaders are prefixes of libraries that take a flag set only to define or to read flags.
var flagReaders = []string{"k8s.io/", "github.com/spf13/", "github.com/golang/glog", "go.uber.org/zap", "helm.sh/helm"}

func (p *Program) recordOverride(call expression, callee flow.Callee) {
	arguments := call.listArguments()
	getName := func(call expression) string {
		if !is[*ast.CallExpr](call.node) || len(call.listArguments()) == 0 {
			return ""
		}
		name, _ := p.findText(call.listArguments()[0])
		return name
	}
	switch {
	case callee.Is("os", "Setenv"), callee.Is("os", "Unsetenv"):
		p.overrides.add(model.EnvironmentSource, getName(call))
	case strings.HasSuffix(callee.Package, "/godotenv"):
		p.overrides.add(model.EnvironmentSource, "")
	case strings.HasSuffix(callee.Package, "/envflag"):
		p.overrides.add(model.FlagSource, "")
	case isFlagPackage(callee.Package) && callee.Name == "Set" && len(arguments) == 2:
		p.overrides.add(model.FlagSource, getName(call))
	case isFlagPackage(callee.Package) && callee.Name == "Set":
		// The receiver is the field Value of the flag that a lookup returned.
		var lookup expression
		if receiver := p.getReceiver(call); is[*ast.SelectorExpr](receiver.node) {
			lookup = p.resolve(receiver.at(receiver.node.(*ast.SelectorExpr).X))
		}
		p.overrides.add(model.FlagSource, getName(lookup))
	case isFlagPackage(callee.Package) && callee.Name == "Parse", callee.Package == cobraPackage && callee.Name == "SetArgs":
		if len(arguments) == 1 && !p.isCommandLine(arguments[0], maxResolveSteps) {
			p.overrides.add(model.FlagSource, "")
		}
		if callee.Name == "SetArgs" {
			p.overrides.add(model.SubcommandSource, "")
		}
	case callee.Platform || callee.Object == nil || p.isSearched(callee.Object):
	case slices.ContainsFunc(flagReaders, func(prefix string) bool { return strings.HasPrefix(callee.Package, prefix) }):
	case slices.ContainsFunc(arguments, func(argument expression) bool { return isFlagSet(argument.getType()) }):
		p.overrides.add(model.FlagSource, "")
	}
}

// isCommandLine reports whether list is empty or a suffix of the program's arguments.
func (p *Program) isCommandLine(list expression, steps int) bool {
	if list.node == nil || steps == 0 {
		return false
	}
	list = p.resolve(list)
	variable := p.getVariable(list)
	switch node := list.node.(type) {
	case *ast.SliceExpr:
		return node.High == nil && p.isCommandLine(list.at(node.X), steps-1)
	case *ast.CompositeLit:
		return len(node.Elts) == 0
	case *ast.CallExpr:
		return isFlagPackage(p.getCallee(list).Package)
	}
	if variable == nil || !isParameter(variable) {
		return list.getTypeAndValue().IsNil() || variable != nil && variable.Pkg().Path() == "os"
	}
	declaration, isDeclared := findOwner(list.position, variable).(*ast.FuncDecl)
	if !isDeclared {
		// A command's hook receives the arguments that are left.
		return isCommandHook(list.at(findOwner(list.position, variable)))
	}
	index := findParameterIndex(declaration.Type, variable)
	return index >= 0 && !slices.ContainsFunc(p.listReferences(list.body.Decl), func(reference expression) bool {
		call := p.getEnclosingCall(reference)
		return call.node == nil || !p.isCommandLine(getArgument(call, declaration.Type, index), steps-1)
	})
}
