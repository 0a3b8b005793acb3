package script

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
)

// MakeVariables returns the variables that make itself sets when it runs in a folder.
func MakeVariables(dir string) makefile.Variables {
	return makefile.Variables{"MAKE": "make", "CURDIR": path.Join(root, dir), "PWD": path.Join(root, dir)}
}

// Recipe returns the commands of one line of a rule's recipe, with those of the macros that it calls.
func Recipe(rule *makefile.Rule, line makefile.Line, variables makefile.Variables) Line {
	sh := newShell(rule.File.Name)
	sh.targets = strings.Fields(variables.Expand(strings.Join(rule.Targets, " "), Unknown))
	for text := range strings.Lines(variables.Expand(line.Text, cmp.Or(sh.targets...))) {
		sh.read(strings.TrimLeft(text, "\t @+-"), line.Number)
	}
	return slices.Concat(sh.lines...)
}

var (
	instruction = regexp.MustCompile(`(?i)^\s*(RUN|ARG|ENV|COPY|ADD|CMD|ENTRYPOINT)((?:\s+--\S+)*)\s+(.*)`)
	// Docker drops the comments between the lines of one instruction.
	innerComments = regexp.MustCompile(`\\\r?\n(?:[ \t]*#.*\n)+`)
	// A task's command follows YAML's dash and key or just's signs, and may be quoted as a whole.
	task          = regexp.MustCompile(`^[\s@-]*(?:\w+: +)?(?:'([^']*)'|"((?:\\.|[^"])*)"|(.*))$`)
	interpolation = regexp.MustCompile(`\{\{.*?\}\}`)
)

// readFile reads any build script but a Makefile.
func (s *shell) readFile(text string) []Line {
	switch {
	case isShell(s.file):
		s.read(text, 1)
	case isTaskfile(s.file):
		for _, line := range makefile.Lines(interpolation.ReplaceAllString(text, Unknown)) {
			s.read(task.ReplaceAllString(line.Text, "$1$2$3"), line.Number)
		}
	default:
		s.variables["HOME"] = "~"
		continued := func(lines string) string { return strings.Repeat("\\\n", strings.Count(lines, "\n")) }
		for _, line := range makefile.Lines(innerComments.ReplaceAllStringFunc(text, continued)) {
			s.read(instructionAsShell(line.Text), line.Number)
		}
	}
	return s.lines
}

func instructionAsShell(line string) string {
	found := instruction.FindStringSubmatch(line)
	if found == nil {
		// It may be the body of RUN <<EOF.
		return line
	}
	name, arguments := strings.ToUpper(found[1]), found[3]
	var words []string
	if json.Unmarshal([]byte(arguments), &words) == nil {
		arguments = strings.Trim(fmt.Sprintf("%q", words), "[]")
	}
	switch name {
	case "RUN":
		return arguments
	case "ARG", "ENV":
		return "export " + arguments
	}
	return name + found[2] + " " + arguments
}
