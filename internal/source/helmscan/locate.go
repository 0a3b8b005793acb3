package helmscan

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/project"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
)

// imageHome is the working directory of helm-operator's image.
const imageHome = "/opt/helm"

// A file of that name may belong to another tool altogether.
var (
	watchKey = regexp.MustCompile(`(?im)(?:^|[\s{,])["']?(?:chart|playbook|role|kind)["']?\s*:`)
	chartKey = regexp.MustCompile(`(?m)(?:^|[\s{,])["']?chart["']?\s*:`)
)

// findWatches returns the watches file of the operator at the root: the one
// there, the one that its image takes, or the only one of a project with no
// other operator. It reports those that it passes over. An Ansible operator
// may have several at the root, of which its --watches-file flag picks one.
func (s *scan) findWatches() []string {
	var main, ofAnsible, nested, empty []string
	for file, data := range s.project.Contents(project.MayListWatches) {
		atRoot, isUsual := path.Dir(file) == ".", strings.HasPrefix(path.Base(file), "watches.y")
		switch isAnsible := project.AreAnsibleWatches(data); {
		case atRoot && isAnsible:
			ofAnsible = append(ofAnsible, file)
		case !isUsual:
		case atRoot && isEmpty(data):
			empty = append(empty, file)
		case atRoot && (data == nil || watchKey.Match(bytes.ReplaceAll(data, []byte{0}, nil))):
			main = append(main, file)
		case !atRoot && (isAnsible || chartKey.Match(data)):
			nested = append(nested, file)
		}
	}
	if found := slices.Concat(main[:min(1, len(main))], ofAnsible); len(found) > 0 {
		return found
	}
	if copied := s.copiedTo(imageHome + "/watches.yaml"); copied != "" {
		return []string{copied}
	}
	if len(nested) == 1 && (s.hybrid || !s.project.Exists("go.mod")) {
		return nested
	}
	for _, file := range nested {
		s.report(codes.OtherWatchesFile.At(model.Position{File: file},
			"this operator is not the project at the root, and was not scanned",
			"Run ownerrbac in "+path.Dir(file)+"."))
	}
	return empty
}

func isEmpty(data []byte) bool {
	roots, err := yamldoc.Roots("", data)
	return data != nil && err == nil && (len(roots) == 0 || len(roots[0].Content) == 0 && roots[0].Value == "")
}

// findChart turns a watch's path, which is one inside the image, into the project's.
func (s *scan) findChart(w watch) (dir string, ok bool) {
	inImage := path.Clean(w.Chart)
	if !path.IsAbs(inImage) {
		for _, dir := range []string{path.Join(path.Dir(w.position.File), inImage), inImage} {
			if s.isChart(dir) {
				return dir, true
			}
		}
		inImage = path.Join(imageHome, inImage)
	}
	if dir := s.copiedTo(inImage); dir != "" && s.isChart(dir) {
		return dir, true
	}
	for tail := inImage; strings.Contains(tail, "/"); {
		_, tail, _ = strings.Cut(tail, "/")
		if charts := s.chartsEndingIn(tail); len(charts) > 0 {
			return charts[0], len(charts) == 1
		}
	}
	return "", false
}

func (s *scan) isChart(dir string) bool {
	return s.project.Exists(path.Join(dir, "Chart.yaml")) || strings.HasSuffix(dir, ".tgz") && s.project.Exists(dir)
}

func (s *scan) chartsEndingIn(tail string) []string {
	if s.isChart(tail) {
		return []string{tail}
	}
	var dirs []string
	for file := range s.project.Contents(func(file string) bool { return strings.HasSuffix(file, "/"+tail+"/Chart.yaml") }) {
		dirs = append(dirs, path.Dir(file))
	}
	return dirs
}

// copiedTo returns the file or folder of the project that the image holds at an
// absolute path, or "" if no Dockerfile says.
func (s *scan) copiedTo(inImage string) string {
	for _, c := range script.Image(s.project) {
		if len(c.Words) > 0 && (c.Words[0] == "COPY" || c.Words[0] == "ADD") {
			if source := s.copySource(c.Words[1:], inImage); source != "" {
				return source
			}
		}
	}
	return ""
}

func (s *scan) copySource(arguments []string, inImage string) string {
	words := slices.DeleteFunc(slices.Clone(arguments), func(word string) bool { return strings.HasPrefix(word, "--") })
	fromStage := slices.ContainsFunc(arguments, func(word string) bool { return strings.HasPrefix(word, "--from=") })
	if len(words) < 2 || fromStage {
		return ""
	}
	target := strings.Replace(words[len(words)-1], "~", imageHome, 1)
	if !path.IsAbs(target) {
		target = path.Join(imageHome, target)
	}
	rest, inside := strings.CutPrefix(inImage+"/", strings.TrimSuffix(path.Clean(target), "/")+"/")
	if !inside {
		return ""
	}
	for _, source := range words[:len(words)-1] {
		if file := path.Join(source, rest); s.project.Exists(file) || s.isChart(file) {
			return file
		}
	}
	return ""
}
