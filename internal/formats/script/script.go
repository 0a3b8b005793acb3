// Package script reads the commands of a project's Makefiles, shell scripts, task files and Dockerfiles, and
// tells what they build and generate. It runs none of them, and both branches of a conditional count.
package script

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Unknown stands, inside a word, for what only a run would tell.
const Unknown = makefile.Unknown

// Command is a simple command, with its variables expanded and its quotes removed.
// An instruction of a Dockerfile other than RUN has its name, in capitals, as its first word.
type Command struct {
	Position model.Position
	// Targets are those of the make rule that runs it.
	Targets []string
	// Dir is the folder that it runs in.
	Dir string
	// Words is empty for the redirection of a block or loop.
	Words []string
	// Input and Output are the files that it is redirected from and to.
	Input, Output string
	// Piped is set if it reads the output of the command before it.
	Piped bool
}

// Line holds the commands that one logical line chains, in the order in which they run.
type Line []Command

// IsMakefile reports whether a file has the name of a Makefile, or of a part of one.
func IsMakefile(name string) bool {
	return makefile.IsEntry(name) || path.Ext(name) == ".mk" || strings.HasPrefix(path.Base(name), "Makefile")
}

// IsDockerfile reports whether a file has the name of one.
func IsDockerfile(name string) bool {
	return strings.Contains(path.Base(name), "Dockerfile") || strings.Contains(path.Base(name), "Containerfile")
}

func isShell(name string) bool { return path.Ext(name) == ".sh" || path.Ext(name) == ".bash" }

func isTaskfile(name string) bool {
	return slices.Contains([]string{"taskfile.yml", "taskfile.yaml", "justfile"}, strings.ToLower(path.Base(name)))
}

// startDir returns the folder in which a file's commands are taken to start: the root for scripts and included Makefiles.
func startDir(name string) string {
	if isShell(name) || IsMakefile(name) && !makefile.IsEntry(name) {
		return "."
	}
	return path.Dir(name)
}

// File is a build script, which is parsed when first needed.
type File struct {
	Name, Text string
	Lines      func() []Line
}

// Commands are those of all of a project's build scripts.
type Commands struct {
	// Files starts with the Makefile at the root.
	Files   []File
	project *project.Project
	// variables are those of the Makefile at the root and of the files that it may include.
	variables makefile.Variables
}

// maxSize passes over the installers that are a script around megabytes of manifests.
const maxSize = 512 << 10

// Read finds a project's build scripts. One that cannot be read has no commands.
func Read(p *project.Project) *Commands {
	isScript := func(name string) bool {
		return IsMakefile(name) || isShell(name) || isTaskfile(name) || IsDockerfile(name)
	}
	all := &Commands{project: p, variables: MakeVariables(".")}
	for name, data := range p.Contents(isScript) {
		if len(data) <= maxSize {
			all.Files = append(all.Files, File{Name: name, Text: strings.TrimPrefix(string(data), "\uFEFF")})
		}
	}
	slices.SortStableFunc(all.Files, func(a, b File) int { return cmp.Compare(rank(a.Name), rank(b.Name)) })
	for i, file := range all.Files {
		all.Files[i].Lines = sync.OnceValue(all.parser(file))
	}
	return all
}

func rank(name string) int {
	if makefile.IsEntry(name) && path.Dir(name) == "." {
		return 0
	}
	return 1 + strings.Count(path.Join(startDir(name), "Makefile"), "/")
}

func (all *Commands) parser(file File) func() []Line {
	if !IsMakefile(file.Name) {
		return func() []Line { return newShell(file.Name).readFile(file.Text) }
	}
	parsed, variables := makefile.Parse(file.Name, file.Text), all.variables
	if dir := startDir(file.Name); dir != "." {
		variables = MakeVariables(dir)
	}
	variables.Add(parsed.Assignments...)
	return func() (lines []Line) {
		// What the Makefile of a subfolder includes is taken to be what the top one may.
		for name, value := range all.variables {
			if len(parsed.Includes) > 0 {
				variables.Add(makefile.Assignment{Name: name, Value: value})
			}
		}
		for _, rule := range parsed.Rules {
			for _, line := range rule.Recipe {
				lines = append(lines, Recipe(rule, line, variables))
			}
		}
		return lines
	}
}

// lines returns those of the files that each test chooses, in the order of the tests.
func (all *Commands) lines(languages ...func(name string) bool) (lines []Line) {
	for _, chosen := range languages {
		for _, file := range all.Files {
			if chosen(file.Name) {
				lines = append(lines, file.Lines()...)
			}
		}
	}
	return lines
}

// Image returns the instructions of the Dockerfiles that build the project's own image. $HOME reads as ~.
func Image(p *project.Project) (commands []Command) {
	for _, name := range []string{"Dockerfile", "Containerfile", "build/Dockerfile"} {
		data, _ := p.ReadFile(name) // Most are not there.
		commands = append(commands, slices.Concat(newShell(name).readFile(string(data))...)...)
	}
	return commands
}
