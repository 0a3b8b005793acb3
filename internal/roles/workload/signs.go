package workload

import (
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
)

// Match is a program that a workload runs.
type Match struct {
	Program model.Program
	// Evidence says how that is known, as in "its command starts manager".
	Evidence string
	// Sure is false if the image may as well be an operand's: it is a placeholder, or not named after the project.
	Sure bool
	// MayBeOtherManager is set if the image shares only its registry path with the project.
	MayBeOtherManager bool
	Container         install.Container
}

// Matches returns the programs that a workload's containers run.
func (m *Matcher) Matches(workload *install.Workload) []Match {
	module := m.moduleOf(workload)
	var matches []Match
	for _, container := range workload.Containers {
		var candidates []pairing
		for _, program := range m.where(func(program model.Program) bool { return project.Inside(program.Dir, module) }) {
			image := parseImage(container.Image)
			candidates = append(candidates, pairing{
				Matcher: m, program: program, name: m.nameOf(program), workload: workload, container: container,
				image: image, ownImage: m.identity.owns(image), started: executables(container),
			})
		}
		matches = append(matches, decide(candidates)...)
	}
	return matches
}

// pairing is a container with a program that it may run.
type pairing struct {
	*Matcher

	program   model.Program
	name      string
	workload  *install.Workload
	container install.Container
	image     image
	// ownImage is set if the image may be built from the project.
	ownImage bool
	started  []string
}

// signs are the reasons to think that a container runs a program, the surest first.
var signs = []struct {
	fits     func(pairing) bool
	evidence string
}{
	{pairing.hasImportPath, "its image is the program's import path"},
	{pairing.liesInProgram, "its manifest lies in the program's folder"},
	{pairing.isManagerOfImage, "its image is named after the program"},
	{pairing.startsBinary, "its command starts the program's binary"},
	{pairing.startsEntrypoint, "the program is the entry point of its image"},
	{pairing.hasNamedImage, "its image is named after the program"},
	{pairing.hasProjectImage, "its image is the project's, and this is the project's main program"},
	{pairing.isNamedPlaceholder, "it is named after the program, and its image is filled in at install time"},
	{pairing.isMainPlaceholder, "its image is filled in at install time, and this is the project's main program"},
}

// decide takes the first sign that any program has. Later signs only tell apart those that have it.
func decide(candidates []pairing) []Match {
	first := -1
	for i, sign := range signs {
		fitting := slices.DeleteFunc(slices.Clone(candidates), func(p pairing) bool { return !sign.fits(p) })
		if len(fitting) > 0 {
			candidates = fitting
			if first < 0 {
				first = i
			}
		}
	}
	if first < 0 {
		return nil
	}
	var matches []Match
	for _, p := range candidates {
		if !slices.ContainsFunc(candidates, func(other pairing) bool { return other.isCloserThan(p) }) {
			isSure := first < len(signs)-1 && !p.mayBeOtherManager()
			matches = append(matches, Match{p.program, signs[first].evidence, isSure, p.mayBeOtherManager(), p.container})
		}
	}
	return matches
}

// isCloserThan prefers the program whose name spells more of the image's, and then the one that lies nearer.
func (p pairing) isCloserThan(other pairing) bool {
	if mine, theirs := len(words(p.name)), len(words(other.name)); p.hasNamedImage() && mine != theirs {
		return mine > theirs
	}
	file := p.workload.Position.File
	return install.Nearness(p.program.Dir, file) > install.Nearness(other.program.Dir, file)
}

func (p pairing) hasImportPath() bool {
	module := p.identity.module
	return module != "" && p.program.Dir != "." && strings.HasSuffix(p.image.repository, path.Join(module, p.program.Dir))
}

// isManager reports whether the command could start any of several programs, as all may be built as /manager.
func (p pairing) isManager() bool {
	return p.ownImage && !slices.ContainsFunc(p.started, func(binary string) bool { return !isRoleWord(binary) })
}

func (p pairing) liesInProgram() bool {
	home := strings.TrimSuffix(p.program.Dir, "/cmd")
	return p.isManager() && home != "." && home != "cmd" && project.Inside(p.workload.Position.File, home)
}

func (p pairing) isManagerOfImage() bool {
	return p.isManager() && len(p.started) > 0 && !isRoleWord(p.name) && !p.identity.isNamedIn(p.name) && holds(p.image.name, p.name)
}

func (p pairing) sharesImageName() bool {
	return p.name != "" && normalize(p.image.name) == normalize(p.name)
}

// isDistinctive is false for a name such as "webhook", which is everyone's and so needs a second sign.
func (p pairing) isDistinctive() bool {
	return !isRoleWord(p.name) &&
		(len(words(p.name)) > 1 || p.identity.isNamedIn(p.name) || p.sharesImageName() && slices.Contains(p.started, p.name))
}

func (p pairing) startsBinary() bool {
	return p.ownImage && slices.ContainsFunc(p.started, p.isBinary) || p.isDistinctive() && slices.Contains(p.started, p.name)
}

func (p pairing) isBinary(name string) bool { return slices.Contains(p.binaries[p.program], name) }

func (p pairing) startsEntrypoint() bool {
	return p.hasProjectImage() && len(p.container.Command) == 0 && len(p.entry) > 0
}

func (p pairing) hasNamedImage() bool {
	trusted := p.isDistinctive() || p.identity.sharesMakerWith(p.image) && !isRoleWord(p.name)
	return p.sharesImageName() && trusted || p.ownImage && endsWith(p.image.name, p.name) && !p.image.isPlaceholder()
}

func (p pairing) hasProjectImage() bool {
	return slices.Contains(p.main, p.program) && p.identity.isMain(p.image)
}

func (p pairing) isNamedPlaceholder() bool {
	named := endsWith(p.workload.Name, p.name) || p.name != "" && normalize(p.container.Name) == normalize(p.name)
	return named && p.image.isPlaceholder()
}

func (p pairing) isMainPlaceholder() bool {
	return slices.Contains(p.main, p.program) && p.image.isPlaceholder() && p.mayStartMain(p.container)
}

// mayBeOtherManager reports whether the container starts a binary such as /manager, from an image that shares only
// its registry path with the project.
func (p pairing) mayBeOtherManager() bool {
	isNamed := p.image.isPlaceholder() || p.identity.isMain(p.image) || p.identity.isNamedIn(p.image.name) || holds(p.image.name, p.name)
	return p.isManager() && len(p.started) > 0 && !isNamed && !p.liesInProgram() && !p.hasImportPath()
}

func startsProcess(container install.Container, line []string, i int) bool {
	return i == 0 && len(container.Command) > 0 || i > 0 && slices.Contains([]string{"-c", "--", "exec"}, line[i-1])
}

func commandLine(container install.Container) []string {
	return strings.Fields(strings.Join(slices.Concat(container.Command, container.Args), " "))
}

// executables returns the names that may be what a container starts: a wrapper
// such as a shell or tini can stand in front of it.
func executables(container install.Container) []string {
	var names []string
	line := commandLine(container)
	for i, word := range line {
		starts := startsProcess(container, line, i)
		if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && (starts || strings.Contains(word, "/")) {
			names = append(names, path.Base(word))
		}
	}
	return names
}
