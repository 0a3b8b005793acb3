package script

import (
	"path"
	"slices"
	"strings"
)

// root stands for the project's absolute path.
const root = "/⌂"

// Path returns the project's path for one that the command names.
func (c Command) Path(word string) string {
	if rest, ok := strings.CutPrefix(word, root); ok {
		return path.Join(".", rest)
	}
	return path.Join(c.Dir, word)
}

// Builds reports whether a command renders or applies the kustomization in a folder.
func (all *Commands) Builds(dir string) bool {
	return slices.ContainsFunc(all.lines(IsMakefile, isShell), func(line Line) bool {
		// A loop names the folders for the command in it.
		inLoop := slices.ContainsFunc(line, func(c Command) bool {
			return slices.Index(c.Words, "for") == 0 && mentions(c, dir)
		})
		return slices.ContainsFunc(line, func(c Command) bool {
			return buildsOverlay(c) && (inLoop || mentions(c, dir) || c.Dir == dir && dir != "." && last(c.Words) == "build")
		})
	})
}

func buildsOverlay(c Command) bool {
	return !slices.Contains(c.Words, "edit") &&
		slices.ContainsFunc(c.Words, func(word string) bool { return word == "build" || word == "-k" || word == "kustomize" })
}

func mentions(c Command, name string) bool {
	return slices.ContainsFunc(c.Words, func(word string) bool { return resolves(c, word, name) })
}

// resolves reports whether a path in a command, which may hold wildcards, can be the given one.
func resolves(c Command, word, name string) bool {
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	}
	// A script may be run in its own folder too.
	home := path.Dir(c.Position.File)
	if c.Targets != nil {
		home = startDir(c.Position.File)
	}
	if !strings.Contains(word, Unknown) {
		return word != "" && (matches(c.Path(word)) || matches(path.Join(home, word)))
	}
	// What a variable in front stands for is the root, the script's folder, or one between.
	rest, rooted := strings.CutPrefix(afterUnknown(word), "/")
	for dir := home; rooted; dir = path.Dir(dir) {
		if matched := matches(path.Join(dir, rest)); matched || dir == "." {
			return matched
		}
	}
	return false
}

func afterUnknown(word string) string { return last(strings.Split(word, Unknown)) }

func last(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

// operands drops the options, and all from the ; that ends find's -exec.
func operands(words []string) []string {
	if end := slices.Index(words, ";"); end >= 0 {
		words = words[:end]
	}
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word[0] == '-' })
}
