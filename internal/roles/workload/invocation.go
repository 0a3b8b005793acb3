package workload

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

var (
	shells = []string{"sh", "bash", "ash", "dash"}
	// wrappers execute the rest of their command line.
	wrappers        = []string{"exec", "env", "tini", "tini-static", "dumb-init", "catatonit", "go-runner"}
	plainWord       = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)
	shellAssignment = regexp.MustCompile(`(?:^|[\s;&|(])(\w+)=`)
	// unknownArguments stands for any number of arguments.
	unknownArguments = model.Word{Incomplete: true}
)

// ListInvocations returns the ways in which container starts program: one for each Dockerfile stage that may be its image.
func (m *Matcher) ListInvocations(program model.Program, container install.Container) (invocations []model.Invocation) {
	for _, stage := range m.stages {
		if _, isFound := m.buildInvocation(program, install.Container{}, stage); isFound {
			invocation, _ := m.buildInvocation(program, container, stage)
			invocations = append(invocations, invocation)
		}
	}
	if len(invocations) == 0 {
		invocation, _ := m.buildInvocation(program, container, script.Stage{})
		invocations = append(invocations, invocation)
	}
	return invocations
}

// buildInvocation combines container and stage as the container runtime does. isFound is set if the command names program's binary.
func (m *Matcher) buildInvocation(program model.Program, container install.Container, stage script.Stage) (model.Invocation, bool) {
	invocation := model.Invocation{Environment: map[string]model.Word{}, EnvironmentIncomplete: container.EnvironmentIncomplete}
	for name, value := range stage.Environment {
		invocation.Environment[name] = model.Word{Incomplete: true}
		if !container.EnvironmentIncomplete {
			invocation.Environment[name] = convertShellWord(value)
		}
	}
	maps.Copy(invocation.Environment, container.Environment)

	command, arguments := container.ExpandWords(container.Command), container.ExpandWords(container.Args)
	if len(command) == 0 {
		if command = convertShellWords(stage.Entrypoint); len(arguments) == 0 {
			arguments = convertShellWords(stage.Cmd)
		}
	}
	if len(container.Command)+len(stage.Entrypoint)+len(stage.Cmd) == 0 {
		// The entrypoint is not known, so args may or may not start with the executable.
		if len(arguments) == 0 || !m.isExecutable(program, arguments[0]) && !isShell(arguments[0]) {
			invocation.Arguments, invocation.EntrypointKnown = arguments, strings.HasPrefix(container.Image, "ko://")
			return invocation, false
		}
	}
	invocation.EntrypointKnown = true
	return m.stripWrappers(program, invocation, slices.Concat(command, arguments))
}

// stripWrappers returns invocation with the words of line that follow the executable of program.
func (m *Matcher) stripWrappers(program model.Program, invocation model.Invocation, line []model.Word) (model.Invocation, bool) {
	if len(line) == 0 {
		invocation.Arguments = []model.Word{unknownArguments}
		return invocation, false
	}
	isProgram := func(word model.Word) bool { return strings.Contains(word.Text, "/") && m.isExecutable(program, word) }
	switch name := path.Base(line[0].Text); {
	case m.isExecutable(program, line[0]):
		invocation.Arguments = line[1:]
		return invocation, true
	case isShell(line[0]):
		return m.readShell(program, invocation, line[1:])
	case slices.Contains(wrappers, name):
		isOption := func(word model.Word) bool {
			return strings.HasPrefix(word.Text, "-") || strings.Contains(word.Text, "=")
		}
		for line = line[1:]; len(line) > 0 && isOption(line[0]); line = line[1:] {
			if variable, _, isAssignment := strings.Cut(line[0].Text, "="); isAssignment {
				invocation.Environment[variable] = model.Word{Text: line[0].Text[len(variable)+1:], Incomplete: line[0].Incomplete}
			}
		}
		return m.stripWrappers(program, invocation, line)
	case slices.ContainsFunc(line, isProgram):
		return m.stripWrappers(program, invocation, line[slices.IndexFunc(line, isProgram):])
	case path.Ext(name) == ".sh":
		// A script can add any argument and variable.
		invocation.Arguments, invocation.EnvironmentIncomplete = append([]model.Word{unknownArguments}, line[1:]...), true
	default:
		invocation.Arguments = line[1:]
	}
	return invocation, false
}

// readShell finds the command that starts program in the code that follows -c in arguments.
func (m *Matcher) readShell(program model.Program, invocation model.Invocation, arguments []model.Word) (model.Invocation, bool) {
	unknown := model.Invocation{Arguments: []model.Word{unknownArguments}, EnvironmentIncomplete: true}
	index := slices.IndexFunc(arguments, func(word model.Word) bool {
		return strings.HasPrefix(word.Text, "-") && strings.HasSuffix(word.Text, "c")
	})
	if index < 0 || index+1 == len(arguments) || arguments[index+1].Incomplete {
		return unknown, false
	}
	code, variables := arguments[index+1].Text, makefile.Variables{}
	for _, assignment := range shellAssignment.FindAllStringSubmatch(code, -1) {
		// The assignment may be conditional.
		invocation.Environment[assignment[1]] = model.Word{Incomplete: true}
	}
	for name, value := range invocation.Environment {
		if variables[name] = value.Text; value.Incomplete {
			variables[name] += script.Unknown
		}
	}
	var starts []model.Invocation
	for _, command := range script.ParseShell(code, variables) {
		if start, isFound := m.stripWrappers(program, invocation, convertShellWords(command.Words)); isFound {
			starts = append(starts, start)
		}
	}
	if len(starts) != 1 {
		return unknown, len(starts) > 0
	}
	return starts[0], true
}

func (m *Matcher) isExecutable(program model.Program, word model.Word) bool {
	return !strings.HasPrefix(word.Text, "-") && slices.Contains(m.binaries[program], path.Base(word.Text))
}

func isShell(word model.Word) bool { return slices.Contains(shells, path.Base(word.Text)) }

func convertShellWord(text string) model.Word {
	prefix, _, isIncomplete := strings.Cut(text, script.Unknown)
	return model.Word{Text: prefix, Incomplete: isIncomplete}
}

func convertShellWords(texts []string) (words []model.Word) {
	for _, text := range texts {
		words = append(words, convertShellWord(text))
	}
	return words
}

// ListSubcommandWords returns the arguments of invocation that are neither flags, nor their values, nor paths.
func ListSubcommandWords(invocation model.Invocation) (words []string) {
	isValue := false
	for _, word := range invocation.Arguments {
		if plainWord.MatchString(word.Text) && !isValue {
			words = append(words, word.Text)
		}
		isValue = strings.HasPrefix(word.Text, "-") && !strings.Contains(word.Text, "=")
	}
	return words
}
