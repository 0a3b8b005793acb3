package controllergen

import (
	"bytes"
	"path"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// directiveRuns returns the runs of //go:generate lines, each of which starts in its file's folder.
func directiveRuns(p *project.Project) []Run {
	const directive = "//go:generate "
	var runs []Run
	for name, data := range p.Contents(func(name string) bool { return path.Ext(name) == ".go" }) {
		if !bytes.Contains(data, []byte(directive)) {
			continue
		}
		for i, line := range strings.Split(string(data), "\n") {
			if words, found := strings.CutPrefix(line, directive); found {
				c := script.Command{Position: model.Position{File: name, Line: i + 1}, Dir: path.Dir(name), Words: strings.Fields(words)}
				if GeneratesRole(c) {
					runs = append(runs, RunOf(p, c))
				}
			}
		}
	}
	return runs
}
