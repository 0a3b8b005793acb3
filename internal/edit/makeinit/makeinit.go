// Package makeinit makes a project's Makefile run ownerrbac.
package makeinit

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/edit/write"
	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Wiring is a planned change to the Makefile.
type Wiring struct {
	// Edits is empty if the Makefile is wired already, or need not be.
	Edits []model.Edit
	// Summary tells the user in one line what the edits did.
	Summary string
}

// Plan has the tool run after each command that generates the role. Where there is none, it adds a target, which
// in a Helm project runs before those that ship the role. With a version, the Makefile installs the tool too.
func Plan(p *project.Project, version string) (Wiring, error) {
	if p.IsAnsible() {
		return Wiring{Summary: "An Ansible operator needs a rule only where a task writes a blocking reference, so nothing was wired. Run `ownerrbac` to add any."}, nil
	}
	b, err := load(p)
	if err != nil {
		return Wiring{}, err
	}
	upgrades := b.upgradeCheckTarget()
	if b, err = b.applyEdits(upgrades); err != nil {
		return Wiring{}, err
	}
	wiring, err := b.wire()
	if err != nil {
		return Wiring{}, err
	}
	additions := wiring.Edits
	wiring.Edits = write.Merge(upgrades, additions...)
	if len(upgrades) > 0 {
		wiring.Summary = "Changed " + checkTarget + " to fail when ownerrbac is not installed. " + wiring.Summary
	}
	if version == "" {
		return wiring, nil
	}
	if b, err = b.applyEdits(additions); err != nil {
		return Wiring{}, err
	}
	wiring.Edits = write.Merge(wiring.Edits, b.pin(version)...)
	wiring.Summary = "ownerrbac is pinned at " + version + ". " + wiring.Summary
	return wiring, nil
}

// Wired reports whether the Makefile runs the tool wherever Plan would have it run.
func Wired(p *project.Project) bool {
	if p.IsAnsible() {
		return true
	}
	b, err := load(p)
	if err != nil {
		return false
	}
	wiring, err := b.wire()
	return err == nil && len(wiring.Edits) == 0
}

func (b *build) wire() (Wiring, error) {
	already := Wiring{Summary: "The Makefile runs ownerrbac already."}
	if err := b.refusal(); err != nil {
		return Wiring{}, err
	}
	var missing []insertion
	generators, goal := b.generators()
	switch shippers := b.shippers(); {
	case b.scriptRunsTool():
		return already, nil
	case len(generators) > 0 && (!b.isPasted() || slices.ContainsFunc(generators, b.runsGeneratorItself)):
		missing = b.afterGenerators(generators)
	case b.isHelm() && len(shippers) > 0:
		missing, goal = b.beforeShippers(shippers), program
	case b.isPasted():
		return already, nil
	case !b.isOperator():
		return Wiring{}, b.adviseCall("the project has no Go source and no "+project.WatchesFile, "")
	case b.mainRule(program) != nil:
		return Wiring{}, b.adviseCall("a target named "+program+" does something else", "")
	default:
		missing, goal = []insertion{b.atEnd("")}, program
	}
	if len(missing) == 0 {
		return already, nil
	}
	text, checking := b.definitions(missing, goal == program)
	edits := b.edits(append(missing, b.atEnd(text)))
	var names []string
	for _, edit := range edits {
		names = append(names, edit.Path)
	}
	if checking != "" {
		checking = ", and `make " + checking + "` to check the roles"
	}
	return Wiring{Edits: edits, Summary: "Changed " + strings.Join(names, " and ") + " to run ownerrbac" + checking + ". Next: make " + goal}, nil
}

// isPasted reports whether some rule runs the tool. Where the generator is out of sight, the user knows best which.
func (b *build) isPasted() bool { return slices.ContainsFunc(b.rules, b.ruleRunsTool) }

func (b *build) isHelm() bool { return b.project.Exists(project.WatchesFile) }

func (b *build) isOperator() bool {
	names, _ := b.project.Files() // A tree that cannot be listed shows no source.
	return b.isHelm() || slices.ContainsFunc(names, func(name string) bool { return path.Ext(name) == ".go" || path.Base(name) == "go.mod" })
}

// definitions returns what the calls rely on, and the project's target that will check the roles, if any.
func (b *build) definitions(calls []insertion, withTarget bool) (text, checking string) {
	if !b.defines(macro) {
		text += macroDefinition
	}
	if !b.defines(chainedMacro) && slices.ContainsFunc(calls, func(added insertion) bool { return strings.Contains(added.text, chainedCall) }) {
		text += chainedDefinition
	}
	if !withTarget || b.mainRule(program) != nil {
		return text, ""
	}
	hook, checking := b.checkHook()
	return text + targetHeader + callWith(b.flags()) + hook, checking
}

// atEnd puts text last, where no conditional hides it and the default goal stays.
func (b *build) atEnd(text string) insertion {
	return insertion{b.files[0], len(b.files[0].Text), text}
}

func (b *build) edits(insertions []insertion) (edits []model.Edit) {
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	for _, source := range b.files {
		if after := inserted(source, insertions); after != source.Text {
			edits = append(edits, model.Edit{Path: source.Name, Before: []byte(source.Text), After: []byte(after)})
		}
	}
	return edits
}

// inserted returns a file's text with those of the sorted insertions that are its own.
func inserted(f *makefile.File, insertions []insertion) string {
	lineEnd := "\n"
	if first, _, _ := strings.Cut(f.Text, "\n"); strings.HasSuffix(first, "\r") {
		lineEnd = "\r\n"
	}
	after, copied := "", 0
	for _, added := range insertions {
		if added.file != f {
			continue
		}
		after, copied = after+f.Text[copied:added.at], added.at
		if wholeLines := strings.HasSuffix(added.text, "\n"); wholeLines && !strings.HasSuffix(after, "\n") {
			after += lineEnd
		}
		after += strings.ReplaceAll(added.text, "\n", lineEnd)
	}
	return after + f.Text[copied:]
}
