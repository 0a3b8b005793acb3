package script

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
)

// Stage is what a build stage of a Dockerfile says about the process of its image.
type Stage struct {
	Entrypoint, Cmd []string
	// Environment holds the variables of ENV. A value may contain [Unknown].
	Environment makefile.Variables
}

// ListStages returns the stages of all the project's Dockerfiles that have an ENTRYPOINT or a CMD.
func (all *Commands) ListStages() (stages []Stage) {
	for _, file := range all.Files {
		if IsDockerfile(file.Name) {
			stages = append(stages, parseStages(file.Text)...)
		}
	}
	return slices.DeleteFunc(stages, func(stage Stage) bool { return len(stage.Entrypoint)+len(stage.Cmd) == 0 })
}

func parseStages(dockerfile string) (stages []Stage) {
	indexByName := map[string]int{}
	for _, line := range makefile.Lines(innerComments.ReplaceAllString(dockerfile, "\\\n")) {
		if fields := strings.Fields(line.Text); len(fields) > 1 && strings.EqualFold(fields[0], "FROM") {
			stage := Stage{Environment: makefile.Variables{}}
			for _, field := range fields[1:] {
				if index, isBase := indexByName[field]; isBase {
					stage = Stage{stages[index].Entrypoint, stages[index].Cmd, maps.Clone(stages[index].Environment)}
				}
			}
			if strings.EqualFold(fields[len(fields)-2], "AS") {
				indexByName[fields[len(fields)-1]] = len(stages)
			}
			stages = append(stages, stage)
		} else if found := instruction.FindStringSubmatch(line.Text); found != nil && len(stages) > 0 {
			stages[len(stages)-1].applyInstruction(strings.ToUpper(found[1]), strings.TrimSpace(found[3]))
		}
	}
	return stages
}

func (s *Stage) applyInstruction(name, arguments string) {
	var words []string
	if json.Unmarshal([]byte(arguments), &words) != nil {
		words = []string{"/bin/sh", "-c", arguments}
	}
	switch name {
	case "ENTRYPOINT":
		s.Entrypoint = words
	case "CMD":
		s.Cmd = words
	case "ENV":
		if key, value, _ := strings.Cut(arguments, " "); !strings.Contains(key, "=") {
			arguments = key + "=" + strings.TrimSpace(value)
		}
		assigned := makefile.Variables{}
		ParseShell("export "+arguments, assigned)
		maps.Copy(s.Environment, assigned)
	}
}

// ParseShell returns the commands of code, expanded with variables. It stores the assignments of code in variables.
func ParseShell(code string, variables makefile.Variables) []Command {
	sh := newShell("")
	sh.variables = variables
	sh.read(code, 1)
	return slices.Concat(sh.lines...)
}
