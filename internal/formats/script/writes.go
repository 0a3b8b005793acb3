package script

import (
	"path"
	"slices"
)

// writes reports whether a line creates a file anew.
func writes(line Line, file string) bool {
	read := false
	for i, c := range line {
		names := func(word string) bool { return resolves(c, word, file) }
		if slices.ContainsFunc(c.Targets, names) {
			return true
		}
		// A line that reads the file first only touches it up.
		if !read && (writesOperand(c, file) || convertsToChart(line[:i], c, file)) {
			return true
		}
		read = read || names(c.Input) || mentions(c, file)
		if !read && names(c.Output) {
			return true
		}
	}
	return false
}

func writesOperand(c Command, file string) bool {
	for i, word := range c.Words {
		switch path.Base(word) {
		case "tee", "-o", "--output":
			to := operands(c.Words[i+1:])
			if len(to) > 0 && (resolves(c, to[0], file) || resolves(c, to[0], path.Dir(file))) {
				return true
			}
		case "cp":
			return copies(c, operands(c.Words[i+1:]), file)
		}
		if resolves(c, word, file) {
			return false
		}
	}
	return false
}

func copies(c Command, operands []string, file string) bool {
	if len(operands) < 2 {
		return false
	}
	sources, destination := operands[:len(operands)-1], last(operands)
	return resolves(c, destination, file) ||
		resolves(c, destination, path.Dir(file)) && slices.ContainsFunc(sources, func(source string) bool {
			matched, _ := path.Match(path.Base(source), path.Base(file))
			return matched || source == "{}"
		})
}

// convertsToChart recognises a tool that is piped a built overlay, and is given the chart that holds the file.
func convertsToChart(before Line, c Command, file string) bool {
	return c.Piped && path.Base(path.Dir(file)) == "templates" && slices.ContainsFunc(before, buildsOverlay) &&
		resolves(c, last(operands(c.Words)), path.Dir(path.Dir(file)))
}

// GeneratesBundle reports whether a command runs `operator-sdk generate bundle`.
func (all *Commands) GeneratesBundle() bool {
	return slices.ContainsFunc(all.lines(IsMakefile, isShell), func(line Line) bool { return slices.ContainsFunc(line, generatesBundle) })
}

func generatesBundle(c Command) bool {
	at := slices.Index(c.Words, "generate")
	return at >= 0 && slices.Index(c.Words[at:], "bundle") == 1
}
