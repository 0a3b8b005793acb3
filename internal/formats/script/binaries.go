package script

import (
	"path"
	"slices"
	"strings"
)

// Binary is an executable that a command builds.
type Binary struct {
	Name string
	// Packages are the folders that its main package may be in, the likeliest first.
	Packages []string
}

// Binaries lists what `go build -o` makes in the project's Dockerfiles and Makefiles.
func (all *Commands) Binaries() []Binary {
	var binaries []Binary
	for _, c := range slices.Concat(all.lines(IsDockerfile, IsMakefile)...) {
		build, output := slices.Index(c.Words, "build"), slices.Index(c.Words, "-o")
		if 0 < build && build < output && output+1 < len(c.Words) {
			binaries = append(binaries, Binary{path.Base(c.Words[output+1]), packages(c, operands(c.Words[output+2:]))})
		}
	}
	return binaries
}

func packages(c Command, sources []string) (dirs []string) {
	if len(sources) == 0 {
		return []string{c.Dir}
	}
	for _, word := range slices.Backward(sources) {
		if word = afterUnknown(word); word == "" || strings.Contains(word, "=") {
			continue
		}
		if path.Ext(word) == ".go" {
			word = path.Dir(word)
		}
		dirs = append(dirs, c.Path(word), path.Join(".", word))
	}
	return dirs
}

// Entrypoint returns the name of the executable that the project's image starts, or "". Of several stages, docker builds
// the last. If that has a name like the others, each is a target of its own, and the first is taken for the main one.
func (all *Commands) Entrypoint() (name string) {
	file, settled := "", false
	for _, c := range Image(all.project) {
		switch {
		case name != "" && c.Position.File != file:
			return name
		case len(c.Words) < 2 || strings.HasPrefix(c.Words[1], "-") && c.Words[0] == "CMD":
		case strings.EqualFold(c.Words[0], "FROM"):
			settled = name != "" && strings.EqualFold(c.Words[len(c.Words)-2], "AS")
		case !settled && (c.Words[0] == "ENTRYPOINT" || c.Words[0] == "CMD"):
			name, file, settled = path.Base(c.Words[1]), c.Position.File, c.Words[0] == "ENTRYPOINT"
		}
	}
	return name
}

var imageVariables = []string{
	"IMG", "IMAGE", "IMAGE_NAME", "IMAGE_REPO", "IMAGE_TAG_BASE", "OPERATOR_IMAGE", "OPERATOR_IMG", "CONTROLLER_IMG",
}

// Images lists the names that the top Makefile gives to the project's own image.
func (all *Commands) Images() []string {
	var images []string
	for _, name := range imageVariables {
		if value, ok := all.variables[name]; ok {
			images = append(images, strings.Trim(all.variables.Expand(value, Unknown), `"'`))
		}
	}
	return images
}
