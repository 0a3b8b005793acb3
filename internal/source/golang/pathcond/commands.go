package pathcond

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
)

const (
	cobraPackage  = "github.com/spf13/cobra"
	urfavePackage = "github.com/urfave/cli"
)

// The fields of a command that run only for that command, and those that run for its descendants too.
var (
	ownHooks       = []string{"Run", "RunE", "PreRun", "PreRunE", "PostRun", "PostRunE", "Action"}
	inheritedHooks = []string{"PersistentPreRun", "PersistentPreRunE", "PersistentPostRun", "PersistentPostRunE", "Before", "After"}
)

// command is a literal of a cobra command.
type command struct {
	literal           expression
	parents, children []*command
	// isAdded is set if the command is given to some parent, known or not, and isExecuted if it is run as a root.
	isAdded, isExecuted bool
}

func isCommandType(t types.Type) bool {
	named := goload.NamedOf(t)
	if named == nil || named.Obj().Name() != "Command" || named.Obj().Pkg() == nil {
		return false
	}
	return named.Obj().Pkg().Path() == cobraPackage || strings.HasPrefix(named.Obj().Pkg().Path(), urfavePackage)
}

// findHookField returns the command and the name of the field to which value is assigned, if there is one.
func findHookField(value expression) (expression, string) {
	switch parent := value.parent().(type) {
	case *ast.KeyValueExpr:
		if key, ok := parent.Key.(*ast.Ident); ok {
			return findEnclosingLiteral(value), key.Name
		}
	case *ast.AssignStmt:
		if target, ok := parent.Lhs[0].(*ast.SelectorExpr); ok && len(parent.Lhs) == 1 {
			return value.at(target.X), target.Sel.Name
		}
	}
	return expression{}, ""
}

func isCommandHook(value expression) bool {
	holder, field := findHookField(value)
	return (slices.Contains(ownHooks, field) || slices.Contains(inheritedHooks, field)) && isCommandType(holder.getType())
}

// computeCommandHook returns the condition under which a command calls value. It always holds if value is no command's hook.
func (p *Program) computeCommandHook(value expression) model.Condition {
	if !isCommandHook(value) {
		return model.Always()
	}
	holder, field := findHookField(value)
	literal := p.resolve(holder)
	if !is[*ast.CompositeLit](literal.node) {
		return unknown()
	}
	if !flow.InPackage(literal.getType(), cobraPackage) {
		// In urfave/cli v3 the root is a command too. One that is no element of a list may be that.
		if strings.HasSuffix(goload.NamedOf(literal.getType()).Obj().Pkg().Path(), "/v3") && !is[*ast.CompositeLit](literal.parent()) {
			return model.Always()
		}
		return p.testCommandName(literal, model.AnyIndex, true)
	}
	node := p.getCommands()[literal.node]
	if node == nil {
		return unknown()
	}
	return anyOf(p.listCommandPaths(node, literal, 0), func(path commandPath) model.Condition {
		if slices.Contains(ownHooks, field) && path.childIndex != model.AnyIndex {
			for _, child := range node.children {
				path.selected = path.selected.And(p.testCommandName(child.literal, path.childIndex, false))
			}
		}
		return path.selected
	})
}

// commandPath is one way to select a command or a descendant of it.
type commandPath struct {
	selected model.Condition
	// childIndex is the position of a child's name among the positional arguments.
	childIndex int
}

const maxCommandDepth = 8

// listCommandPaths returns the paths from a root to node. literal is that of node, in the context that gives its name.
func (p *Program) listCommandPaths(node *command, literal expression, depth int) []commandPath {
	var paths []commandPath
	if node.isExecuted || !node.isAdded {
		paths = append(paths, commandPath{model.Always(), 0})
	}
	if node.isAdded && len(node.parents) == 0 || depth == maxCommandDepth {
		return append(paths, commandPath{p.testCommandName(literal, model.AnyIndex, true), model.AnyIndex})
	}
	for _, parent := range node.parents {
		for _, path := range p.listCommandPaths(parent, parent.literal, depth+1) {
			path.selected = path.selected.And(p.testCommandName(literal, path.childIndex, true))
			if path.childIndex != model.AnyIndex {
				path.childIndex++
			}
			paths = append(paths, path)
		}
	}
	return paths
}

// testCommandName returns the condition under which the positional argument at index can match, or can fail to match, a command.
func (p *Program) testCommandName(literal expression, index int, matches bool) model.Condition {
	names, isConstant := p.listCommandNames(literal)
	if !isConstant {
		return unknown().Or(fromBool(!matches))
	}
	setting := model.Setting{Source: model.SubcommandSource, Syntax: model.POSIXSyntax, Index: index}
	condition := fromBool(!matches)
	for _, name := range names {
		if test := (predicate{operator: model.Equals, operand: name}); matches {
			condition = condition.Or(p.testOverridable(setting, test))
		} else {
			condition = condition.And(p.testOverridable(setting, test.negate()))
		}
	}
	return condition
}

// listCommandNames returns the name and the aliases of a command.
func (p *Program) listCommandNames(literal expression) ([]string, bool) {
	nameField := "Name"
	if flow.InPackage(literal.getType(), cobraPackage) {
		nameField = "Use"
	}
	for _, name := range []string{nameField, "Aliases"} {
		field, _, _ := types.LookupFieldOrMethod(literal.getType(), true, nil, name)
		if field, ok := field.(*types.Var); ok && len(p.listWrites(literal, field)) > 0 {
			return nil, false
		}
	}
	usage, isConstant := p.findText(p.getLiteralValue(literal, nameField))
	name, _, _ := strings.Cut(usage, " ")
	if !isConstant || p.IsMentioned("EnablePrefixMatching", "EnableCaseInsensitive", "DefaultCommand") {
		return nil, false
	}
	if aliases := p.getLiteralValue(literal, "Aliases"); aliases.node != nil {
		texts, ok := p.findTexts(aliases)
		return append(texts, name), ok
	}
	return []string{name}, true
}

// getCommands returns the program's cobra commands by their literals, linked by the calls of AddCommand.
func (p *Program) getCommands() map[ast.Node]*command {
	if p.commands != nil {
		return p.commands
	}
	p.commands = map[ast.Node]*command{}
	var calls []ast.Node
	parents, children := map[ast.Node][]*command{}, map[ast.Node][]*command{}
	importsCobra := func(decl *goload.Decl) bool {
		return decl.Package().ImportsNamed("cobra") && decl.MayConstruct("Command")
	}
	for root := range p.searchBodies(p.listMentioning(importsCobra, "Command")) {
		for _, literal := range p.indexBody(root.body).literals {
			if !flow.IsType(root.at(literal).getType(), cobraPackage, "Command") || !p.runs(root.body.Decl) {
				continue
			}
			node := &command{literal: root.at(literal)}
			p.commands[literal] = node
			asParent, asChild := p.listAdditions(node)
			for _, call := range asParent {
				parents[call] = append(parents[call], node)
			}
			for _, call := range asChild {
				calls, children[call] = append(calls, call), append(children[call], node)
			}
		}
	}
	for index, call := range calls {
		if slices.Index(calls, call) == index {
			linkCommands(parents[call], children[call])
		}
	}
	return p.commands
}

func linkCommands(parents, children []*command) {
	for _, parent := range parents {
		for _, child := range children {
			child.parents = append(child.parents, parent)
			// With several possible receivers, the child is not surely this parent's.
			if len(parents) == 1 {
				parent.children = append(parent.children, child)
			}
		}
	}
}

// listAdditions returns the calls of AddCommand that have node as their receiver and as an argument, and sets the fields of node.
func (p *Program) listAdditions(node *command) (asParent, asChild []ast.Node) {
	for uses := slices.Collect(p.followUses(node.literal)); len(uses) > 0; uses = uses[1:] {
		use := uses[0]
		switch parent := use.parent().(type) {
		case *ast.UnaryExpr:
			uses = slices.AppendSeq(uses, p.followUses(use.at(parent)))
		case *ast.SelectorExpr:
			node.isExecuted = node.isExecuted || strings.HasPrefix(parent.Sel.Name, "Execute")
			if call := p.getEnclosingCall(use.at(parent)); call.node != nil && parent.Sel.Name == "AddCommand" {
				asParent = append(asParent, call.node)
			}
		case *ast.CallExpr:
			callee := p.getCallee(use.at(parent))
			if callee.Package == cobraPackage && callee.Name == "AddCommand" {
				asChild = append(asChild, parent)
			}
			node.isAdded = node.isAdded || len(asChild) > 0 || callee.Is("", "append")
		case *ast.CompositeLit:
			node.isAdded = node.isAdded || hasUnderlying[*types.Slice](use.at(parent).getType())
		}
	}
	return asParent, asChild
}
