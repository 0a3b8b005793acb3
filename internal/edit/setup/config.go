// Package setup plans the files that init writes beside the Makefile.
package setup

import (
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
)

var (
	allEntry   = regexp.MustCompile(`(\ball["']?\s*:[ \t]*)\w*`)
	versionKey = regexp.MustCompile(`["']?\bversion["']?\s*:`)
)

// WholeRole returns the edit that sets "all: true" in the configuration, if one is needed.
func WholeRole(p *project.Project) ([]model.Edit, error) {
	if cfg, err := config.Load(p); err != nil || cfg.All {
		return nil, err
	}
	if !p.Exists(config.File) {
		return []model.Edit{{Path: config.File, After: []byte("version: " + config.Version + "\nall: true\n")}}, nil
	}
	before, err := p.ReadFile(config.File)
	if err != nil {
		return nil, err
	}
	roots, err := yamldoc.Roots(config.File, before)
	if err != nil {
		return nil, err
	}
	lines := strings.SplitAfter(string(before), "\n")
	version := yamldoc.Child(roots[0], "version")
	switch line, entry := &lines[min(version.Key.Line, len(lines))-1], yamldoc.Child(roots[0], "all"); {
	case entry.Key != nil:
		line = &lines[min(entry.Key.Line, len(lines))-1]
		*line = allEntry.ReplaceAllString(*line, "${1}true")
	case roots[0].Style&yaml.FlowStyle != 0:
		*line = versionKey.ReplaceAllString(*line, "all: true, $0")
	default:
		lineEnd := "\n"
		if strings.Contains(string(before), "\r\n") {
			lineEnd = "\r\n"
		}
		*line = strings.TrimRight(*line, "\r\n") + lineEnd + strings.Repeat(" ", version.Key.Column-1) + "all: true" + lineEnd
	}
	edit := model.Edit{Path: config.File, Before: before, After: []byte(strings.Join(lines, ""))}
	if cfg, err := config.Load(p.With(edit)); err != nil || !cfg.All {
		return nil, &model.InputError{Position: model.Position{File: config.File, Line: version.Key.Line}, Cause: errors.New(`add "all: true" by hand: the file's form is not one that can be edited safely`)}
	}
	return []model.Edit{edit}, nil
}
