package script

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Origin says how a file comes about.
type Origin struct {
	// Command regenerates the file. It is empty if none is known.
	Command string
	// MarkedGenerated is set when the file says that it is generated.
	MarkedGenerated bool
}

// headerLines is how far into a file it may say that it is generated: a licence can come first.
const headerLines = 25

var generatedNotice = regexp.MustCompile(
	`(?im)^\s*(#|//|\{\{-? */\*).*(do not (edit|modify)|auto[- ]?generated|automatically generated|(code|file is|file was) generated)`,
)

// OriginOf finds out whether something generates a file.
func (all *Commands) OriginOf(file string) Origin {
	data, _ := all.project.ReadFile(file) // A file that cannot be read has no notice.
	lines := bytes.SplitAfterN(data, []byte("\n"), headerLines+1)
	header := string(bytes.Join(lines[:min(len(lines), headerLines)], nil))
	origin := Origin{MarkedGenerated: generatedNotice.MatchString(header)}
	isBundle := path.Base(path.Dir(file)) == "manifests" && bytes.Contains(data, []byte("kind: ClusterServiceVersion"))
	var commands []string
	for _, line := range all.lines(IsMakefile, isShell) {
		if writes(line, file) || isBundle && slices.ContainsFunc(line, generatesBundle) {
			commands = append(commands, all.invocation(line[0]))
		}
	}
	if len(commands) > 0 {
		origin.Command = slices.MinFunc(commands, func(x, y string) int { return distance(x, file) - distance(y, file) })
	} else if origin.MarkedGenerated {
		origin.Command = all.namedIn(header, file)
	}
	origin.Command = cmp.Or(origin.Command, all.conventionalCommand(file, origin.MarkedGenerated))
	return origin
}

var (
	quotedCommand = regexp.MustCompile("(?im)^\\s*(?:#|//).*?(?:[`'\"]|\\b(?:run|by|with|via|using):? )(make [\\w/-]+)")
	scriptName    = regexp.MustCompile(`[\w-]+\.(sh|py)\b`)
)

// namedIn returns the command that the header of a generated file speaks of.
func (all *Commands) namedIn(header, generated string) string {
	if match := quotedCommand.FindStringSubmatch(header); match != nil {
		return match[1]
	}
	for _, name := range scriptName.FindAllString(header, -1) {
		for file := range all.project.Contents(func(file string) bool { return path.Base(file) == name && file != generated }) {
			return all.invocation(Command{Position: model.Position{File: file}})
		}
	}
	return ""
}

// distance ranks the commands that write a file: first those that are named after it, then the shortest.
func distance(invocation, file string) int {
	const unrelated = 1000
	for _, word := range strings.FieldsFunc(invocation, func(r rune) bool { return strings.ContainsRune(" -_/.", r) }) {
		if len(word) > len("make") && strings.Contains(file, word) {
			return len(invocation)
		}
	}
	return unrelated + len(invocation)
}

func (all *Commands) conventionalCommand(file string, markedGenerated bool) string {
	if strings.HasPrefix(file, "dist/chart/") {
		scaffold, _ := all.project.Scaffold() // Loading the project's kinds reports a broken one.
		for _, plugin := range scaffold.Plugins {
			if path.Dir(plugin) == "helm.kubebuilder.io" {
				return "kubebuilder edit --plugins=" + plugin
			}
		}
	}
	if markedGenerated && path.Ext(file) == ".go" {
		return "go generate ./" + path.Dir(file)
	}
	return ""
}

// invocation returns what a user types to run a command.
func (all *Commands) invocation(c Command) string {
	if file := c.Position.File; c.Targets == nil {
		callers := slices.Concat(all.lines(IsMakefile)...)
		at := slices.IndexFunc(callers, func(caller Command) bool { return caller.Runs(file) })
		if at < 0 {
			return "./" + file
		}
		c = callers[at]
	}
	target := strings.TrimPrefix(cmp.Or(c.Targets...), "./")
	if strings.ContainsAny(target, Unknown+"%") || path.IsAbs(target) {
		target = ""
	}
	if dir := startDir(c.Position.File); dir != "." {
		target = "-C " + dir + " " + target
	}
	return strings.TrimSpace("make " + target)
}
