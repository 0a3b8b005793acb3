package makeinit

import (
	"maps"
	"slices"

	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
)

// build is a Makefile and the files that it includes, taken as one.
type build struct {
	// files starts with the one that make reads first.
	files     []*makefile.File
	rules     []*makefile.Rule
	variables makefile.Variables
	// defined holds the variables as the files give them.
	defined makefile.Variables
	project *project.Project
	scripts *script.Commands
	runs    []controllergen.Run
	// generating are the scripts and Go files through which a role is generated.
	generating []string
}

func load(p *project.Project) (*build, error) {
	files, err := makefile.Load(p)
	if err != nil {
		return nil, err
	}
	b := &build{files: files, defined: script.MakeVariables("."), project: p, scripts: script.Read(p)}
	for _, file := range files {
		b.rules = append(b.rules, file.Rules...)
		b.defined.Add(file.Assignments...)
	}
	// These run the tool, however they are defined.
	b.variables = maps.Clone(b.defined)
	b.variables[macro], b.variables[chainedMacro], b.variables["OWNERRBAC"] = program+" $(1)", program+" $(1)", program
	if generator := controllergen.Find(p); generator != nil {
		b.runs = generator.Runs()
	}
	for _, run := range b.runs {
		if !script.IsMakefile(run.Position.File) {
			b.generating = append(b.generating, run.Position.File)
		}
	}
	return b, nil
}

// applyEdits returns the build with the edits applied in memory.
func (b *build) applyEdits(edits []model.Edit) (*build, error) {
	if len(edits) == 0 {
		return b, nil
	}
	return load(b.project.With(edits...))
}

func (b *build) defines(variable string) bool {
	_, found := b.defined[variable]
	return found
}

// flags are those with which the tool writes. Markers are of use only where controller-gen makes the role.
func (b *build) flags() string {
	if len(b.runs) > 0 {
		return "--markers"
	}
	return ""
}

// reachable returns the rules that making a target runs, by prerequisite or by a recursive make.
func (b *build) reachable(target string) map[*makefile.Rule]bool {
	reached := map[*makefile.Rule]bool{}
	for queue := []string{target}; len(queue) > 0; queue = queue[1:] {
		for _, next := range b.rules {
			if !reached[next] && slices.Contains(next.Targets, queue[0]) {
				reached[next] = true
				queue = slices.Concat(queue, next.Prerequisites, b.subGoals(next))
			}
		}
	}
	return reached
}

// subGoals returns the arguments of each make that a rule runs.
func (b *build) subGoals(rule *makefile.Rule) (goals []string) {
	for _, line := range rule.Recipe {
		for _, c := range commands(rule, line, b.variables) {
			if at := slices.Index(c.Words, "make"); at >= 0 {
				goals = append(goals, c.Words[at+1:]...)
			}
		}
	}
	return goals
}
