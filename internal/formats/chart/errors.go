package chart

import (
	"errors"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
)

// Helm's errors hold their position as text only.
var (
	engineFailure = regexp.MustCompile(`(?s)^(?:(?:parse|execution) error (?:at|in) \(|template: )(.+?)(?::(\d+))?(?::\d+)?\)?: (.*)$`)
	// An error in execution is a stack trace, with the outermost template first and the cause last.
	engineTrace = regexp.MustCompile(`(?s)^([^\n]+?):(\d+):\d+\n\s*(.*)$`)
	failedChart = regexp.MustCompile(`error unpacking subchart (\S+) in `)
	failedFile  = regexp.MustCompile(`cannot load (\S+):(?:.*\bline (\d+):)?`)
)

// loadError places an error of Helm's loader.
func loadError(dir string, err error) *model.InputError {
	at := model.Position{File: dir}
	for _, subchart := range failedChart.FindAllStringSubmatch(err.Error(), -1) {
		at.File = path.Join(at.File, "charts", subchart[1])
	}
	if match := failedFile.FindStringSubmatch(err.Error()); match != nil {
		at.File = path.Join(at.File, match[1])
		at.Line, _ = strconv.Atoi(match[2])
	} else if strings.Contains(err.Error(), "validation: ") {
		at.File = path.Join(at.File, "Chart.yaml")
	}
	return &model.InputError{Position: at, Cause: err}
}

// matchEngineError returns the whole text of err, the template, the line and the cause, or nil if err has no position.
func matchEngineError(err error) []string {
	match := engineTrace.FindStringSubmatch(err.Error())
	if match == nil {
		return engineFailure.FindStringSubmatch(err.Error())
	}
	lines := strings.Split(match[3], "\n")
	const maxLines = 8 // A recursion has thousands.
	if len(lines) > maxLines {
		lines = append(lines[:maxLines/2], lines[len(lines)-maxLines/2:]...)
	}
	match[3] = strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
	return match
}

// templateError places an error of Helm's engine, and returns Helm's name for
// the template at fault, if the error tells it.
func (r *release) templateError(err error) (template string, placed *model.InputError) {
	match := matchEngineError(err)
	if match == nil || r.paths[match[1]] == "" {
		return "", inputError(r.dir, err)
	}
	return match[1], ErrorIn(r.paths[match[1]], err)
}

// ErrorIn places the error of a template in its file, at the line that the error tells.
func ErrorIn(file string, err error) *model.InputError {
	placed := inputError(file, err)
	if match := matchEngineError(err); match != nil {
		placed.Position.Line, _ = strconv.Atoi(match[2])
		placed.Cause = errors.New(strings.TrimPrefix(match[3], "executing "+strconv.Quote(match[1])+" "))
	}
	return placed
}
