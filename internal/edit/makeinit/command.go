package makeinit

import (
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
	"github.com/ownerrbac/ownerrbac/internal/formats/script"
)

// idleWords start commands that can neither make nor copy a role.
var idleWords = []string{"for", "exit", "true", "echo", "printf", "cd", "popd", "command", "which"}

// commands returns those of a recipe line that do some work.
func commands(rule *makefile.Rule, line makefile.Line, variables makefile.Variables) script.Line {
	return slices.DeleteFunc(script.Recipe(rule, line, variables), func(c script.Command) bool {
		return len(c.Words) == 0 || slices.Contains(idleWords, c.Words[0])
	})
}

// readOnly are the arguments with which the tool changes no role.
var readOnly = []string{"check", "explain", "init", "plugin", "preflight", "rules", "verify", "version", "--diff"}

// installing are the words of commands that handle the program's file, and do not run it.
var installing = []string{"install", "build", "mv", "ln", "rm"}

// runsTool reports whether a command has ownerrbac write the roles, however it spells the program.
func runsTool(c script.Command) bool {
	at := slices.IndexFunc(c.Words, func(word string) bool {
		name, _, _ := strings.Cut(path.Base(word), "@")
		return strings.EqualFold(name, program)
	})
	return at >= 0 && !slices.ContainsFunc(c.Words[:at], func(word string) bool { return slices.Contains(installing, word) }) &&
		!slices.ContainsFunc(c.Words[at+1:], func(argument string) bool { return slices.Contains(readOnly, argument) })
}

func (b *build) lineRunsTool(rule *makefile.Rule, line makefile.Line) bool {
	return slices.ContainsFunc(commands(rule, line, b.variables), runsTool)
}

func (b *build) ruleRunsTool(rule *makefile.Rule) bool { return b.ruleRuns(rule, runsTool) }

// ruleRuns reports whether any command of a rule's recipe is a wanted one.
func (b *build) ruleRuns(rule *makefile.Rule, wanted func(script.Command) bool) bool {
	return slices.ContainsFunc(rule.Recipe, func(line makefile.Line) bool { return slices.ContainsFunc(commands(rule, line, b.variables), wanted) })
}

// scriptRunsTool reports whether a script that generates the role has been wired by hand.
func (b *build) scriptRunsTool() bool {
	return slices.ContainsFunc(b.scripts.Files, func(file script.File) bool {
		return slices.Contains(b.generating, file.Name) && slices.ContainsFunc(slices.Concat(file.Lines()...), func(c script.Command) bool {
			return runsTool(c) && !slices.Contains(idleWords, c.Words[0])
		})
	})
}
