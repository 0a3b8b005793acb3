package makeinit

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
	"github.com/ownerrbac/ownerrbac/internal/formats/script"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
)

// generators returns the rules that generate the role, and the target that runs them.
func (b *build) generators() (rules []*makefile.Rule, goal string) {
	all := b.generatingRules()
	// The nearest caller comes first: those further up are apt to generate only to compare.
	for len(all) == 0 {
		callers := slices.DeleteFunc(b.scripts.Callers(b.generating), func(name string) bool { return slices.Contains(b.generating, name) })
		if len(callers) == 0 {
			return nil, ""
		}
		b.generating = append(b.generating, callers...)
		all = b.generatingRules()
	}
	for _, goal := range []string{"manifests", "generate"} {
		reached := b.reachable(goal)
		if rules = slices.DeleteFunc(slices.Clone(all), func(r *makefile.Rule) bool { return !reached[r] }); len(rules) > 0 {
			return rules, goal
		}
	}
	if len(all) > 1 {
		all = slices.DeleteFunc(all, func(r *makefile.Rule) bool { return !b.writesKeptRole(r) })
	}
	if len(all) == 0 {
		return nil, ""
	}
	return all, all[0].Targets[0]
}

func (b *build) generatingRules() []*makefile.Rule {
	return slices.DeleteFunc(slices.Clone(b.rules), func(r *makefile.Rule) bool {
		return len(r.Targets) == 0 || !b.ruleRuns(r, b.generates)
	})
}

// generates reports whether a command generates the role, by itself or through a script or a go:generate line.
func (b *build) generates(c script.Command) bool {
	return controllergen.GeneratesRole(c) || slices.ContainsFunc(b.generating, func(file string) bool {
		if path.Ext(file) != ".go" {
			return c.Runs(file)
		}
		at := slices.Index(c.Words, "generate")
		return at > 0 && path.Base(c.Words[at-1]) == "go" && goGenerateReads(c, c.Words[at+1:], file)
	})
}

func goGenerateReads(c script.Command, arguments []string, file string) bool {
	var packages controllergen.Run
	for _, argument := range arguments {
		if !strings.HasPrefix(argument, "-") {
			packages.Paths = append(packages.Paths, c.Path(argument))
		}
	}
	return packages.Reads(path.Dir(file)) || slices.Contains(packages.Paths, file) || len(packages.Paths) == 0 && c.Dir == path.Dir(file)
}

func (b *build) generatesRole(rule *makefile.Rule, line makefile.Line) bool {
	return slices.ContainsFunc(commands(rule, line, b.variables), b.generates)
}

// writesKeptRole tells the rules that write a file of the project from those that write to a scratch folder.
func (b *build) writesKeptRole(rule *makefile.Rule) bool {
	return b.ruleRuns(rule, func(c script.Command) bool {
		if !controllergen.GeneratesRole(c) {
			return b.generates(c)
		}
		output := controllergen.RunOf(b.project, c).Output
		return output != "" && b.project.Exists(output)
	})
}

// afterGenerators returns the calls that the rules still lack.
func (b *build) afterGenerators(generators []*makefile.Rule) (missing []insertion) {
	for _, generator := range generators {
		// Only what follows the tool's last run needs another.
		var following makefile.Line
		for _, at := range slices.Backward(generator.Recipe) {
			if b.lineRunsTool(generator, at) {
				break
			}
			adjoins := at.End == following.Start && b.generatesRole(generator, following)
			following = at
			if !adjoins && b.generatesRole(generator, at) {
				missing = append(missing, b.callAfter(generator, at))
			}
		}
	}
	return missing
}

var separator = regexp.MustCompile(`&&|;`)

// callAfter puts the call on a line of its own, unless the generator's line goes on to a command that may copy the role.
func (b *build) callAfter(rule *makefile.Rule, line makefile.Line) insertion {
	ownLine := insertion{rule.File, line.End, callWithMarkers}
	before := commands(rule, line, b.variables)
	last := len(before) - 1
	for !b.generates(before[last]) {
		last--
	}
	role, next := controllergen.RunOf(b.project, before[last]).Output, last+1
	for next < len(before) && before[next].Piped {
		next++
	}
	isPlain := controllergen.GeneratesRole(before[last]) && role != "" && next == last+1
	if !slices.ContainsFunc(before[next:], func(c script.Command) bool { return !isPlain || c.Touches(role) }) {
		return ownLine
	}
	// The shell's own grammar tells which separator follows the generator.
	for _, at := range separator.FindAllStringIndex(line.Text, -1) {
		added, trial := line.Text[at[0]:at[1]]+" "+chainedCall+" ", line
		trial.Text = line.Text[:at[0]] + added + line.Text[at[0]:]
		if after := commands(rule, trial, b.variables); len(after) == len(before)+1 && after[next].Words[0] == program {
			return insertion{rule.File, line.Start + at[0], added}
		}
	}
	return ownLine
}

func (b *build) runsGeneratorItself(rule *makefile.Rule) bool {
	return b.ruleRuns(rule, controllergen.GeneratesRole)
}
