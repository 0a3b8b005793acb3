package silence

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/markers"
)

// FilesOf lists the files that findings lie in.
func FilesOf(findings []model.Finding) []string {
	var files []string
	for _, finding := range findings {
		files = append(files, finding.Position.File)
	}
	return files
}

// InFiles is [InYAML] for those of the files that are not Go.
func InFiles(p *project.Project, files []string) (all []model.Silence, malformed error) {
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		if path.Ext(file) == ".go" {
			continue
		}
		data, _ := p.ReadFile(file) // A folder, or a file inside a chart's archive, has no markers.
		silences, err := InYAML(file, data)
		all, malformed = append(all, silences...), cmp.Or(malformed, err)
	}
	return all, malformed
}

// InYAML returns the markers of a file, and an error for the first that is malformed. Each covers
// the document that holds it. It goes by lines, since the file may be a template and so no YAML.
func InYAML(file string, data []byte) (silences []model.Silence, malformed error) {
	if !bytes.Contains(data, []byte(markers.Prefix)) {
		return nil, nil
	}
	number, start, open, hasContent := 0, 1, 0, false
	for line := range strings.Lines(strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(string(data))) {
		number++
		content, comment := splitComment(line)
		// Comments above a --- line belong to the document below it.
		if strings.HasPrefix(line, "---") && hasContent {
			for ; open < len(silences); open++ {
				silences[open].ToLine = number - 1
			}
			start, hasContent = number, false
		}
		hasContent = hasContent || content != "" && content != "---"
		if !strings.HasPrefix(comment, markers.Prefix) {
			continue
		}
		at := model.Position{File: file, Line: number}
		silence, err := parseSilence(comment)
		if err != nil {
			malformed = cmp.Or[error](malformed, &model.InputError{Position: at, Cause: err})
			continue
		}
		silences = append(silences, model.Silence{
			Code: silence.Code, Reason: silence.Reason, Marker: at, FromLine: start, ToLine: math.MaxInt,
		})
	}
	return silences, malformed
}

func splitComment(line string) (content, comment string) {
	content, comment, _ = strings.Cut(" "+strings.ReplaceAll(line, "\t", " "), " #")
	return strings.TrimSpace(content), strings.TrimSpace(comment)
}

func parseSilence(text string) (markers.Silence, error) {
	marker, err := markers.Parse(text)
	silence, ok := marker.(markers.Silence)
	if err == nil && !ok {
		err = errors.New("the only marker that a manifest takes is " + markers.Prefix + "silence")
	}
	return silence, err
}
