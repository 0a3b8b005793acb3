package script

import (
	"path"
	"slices"
	"strings"
)

// Runs reports whether a command names a script as something to run.
func (c Command) Runs(script string) bool {
	return slices.ContainsFunc(c.Words, func(word string) bool { return path.Base(word) == path.Base(script) && resolves(c, word, script) })
}

// Touches reports whether a command may read or change a file. Only those that work on their operands alone are known not to.
func (c Command) Touches(file string) bool {
	if !slices.Contains([]string{"cp", "mv", "rm", "mkdir", "cat", "sed"}, c.Words[0]) {
		return true
	}
	return slices.ContainsFunc(append([]string{c.Input, c.Output}, c.Words[1:]...), func(word string) bool {
		return word != "" && (strings.Contains(word, Unknown) || resolvesAbove(c, word, file))
	})
}

// resolvesAbove reports whether a word names a file, or a folder that holds it.
func resolvesAbove(c Command, word, file string) bool {
	return resolves(c, word, file) || path.Dir(file) != file && resolvesAbove(c, word, path.Dir(file))
}

// Callers returns the shell scripts that run any of the given ones.
func (all *Commands) Callers(scripts []string) (callers []string) {
	for _, c := range slices.Concat(all.lines(isShell)...) {
		if slices.ContainsFunc(scripts, c.Runs) && !slices.Contains(callers, c.Position.File) {
			callers = append(callers, c.Position.File)
		}
	}
	return callers
}
