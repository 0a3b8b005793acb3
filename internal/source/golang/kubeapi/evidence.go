package kubeapi

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
)

// Position returns where an expression is shown to be.
func (a *Analysis) Position(at flow.Expr) model.Position {
	// A brace alone on its line would tell the reader nothing.
	if literal, ok := at.Node.(*ast.CompositeLit); ok && literal.Type == nil && len(literal.Elts) > 0 {
		return a.Universe.Position(literal.Elts[0].Pos())
	}
	return a.Universe.Position(at.Node.Pos())
}

// Evidence ties a site to the way that a value came there, and to the programs that run both.
func (a *Analysis) Evidence(site flow.Expr, trail *flow.Trail) model.Evidence {
	steps := trail.Steps()
	evidence := model.Evidence{Site: a.shownSite(site, steps), Programs: a.programs(site, trail)}
	for _, step := range steps {
		if step.Node == nil || step.IsSilent() {
			continue
		}
		next := model.Step{Position: a.Universe.Position(step.Node.Pos()), Note: step.Note()}
		if last := len(evidence.Chain) - 1; last >= 0 && sameLine(evidence.Chain[last].Position, next.Position) {
			evidence.Chain[last].Note += ", " + next.Note
		} else {
			evidence.Chain = append(evidence.Chain, next)
		}
	}
	return evidence
}

// shownSite stands the project's nearest statement in for a site in a dependency.
func (a *Analysis) shownSite(site flow.Expr, steps []flow.Step) model.Position {
	for at := site; at.Node != nil; at = at.Frame.Call {
		if at.Frame.Decl().Package().Local {
			return a.Position(at)
		}
	}
	for _, step := range slices.Backward(steps) {
		if inOwnFunction(step.Frame) {
			return a.Universe.Position(step.Node.Pos())
		}
	}
	return a.Position(site)
}

func inOwnFunction(frame *flow.Frame) bool {
	return frame != nil && frame.Decl().Package().Local && frame.Decl().Keyword == token.FUNC
}

// anchorNote starts the note of the step that [Analysis.Anchored] adds.
const anchorNote = "reached through"

// Anchored adds the project's own calls, as alternatives, to a path that lies wholly in a dependency, where no marker could go.
func (a *Analysis) Anchored(site flow.Expr, trail *flow.Trail) *flow.Trail {
	isInProject := func(step flow.Step) bool { return inOwnFunction(step.Frame) }
	if site.Frame.Decl().Package().Local || slices.ContainsFunc(trail.Steps(), isInProject) {
		return trail
	}
	var anchors flow.Set
	queue, seen := []*flow.Function{site.Frame.Function}, map[*flow.Function]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		function := queue[0]
		for _, entry := range a.Entries(function) {
			caller := entry.Frame.Function
			switch {
			case !inOwnFunction(entry.Frame) && !seen[caller]:
				seen[caller], queue = true, append(queue, caller)
			case !inOwnFunction(entry.Frame):
			case !slices.Contains(a.CallsOf(function).Sites, entry) || a.MayRun(entry, function):
				anchors = append(anchors, flow.Value{Trail: flow.StepAt(entry, anchorNote, function.Name())})
			}
		}
	}
	if len(anchors) == 0 {
		return trail
	}
	return anchors.Merged()[0].Trail.Then(trail)
}

// Entries returns the expressions that may start a function: its calls or, for a method that a library calls, the uses of its type.
func (a *Analysis) Entries(function *flow.Function) []flow.Expr {
	if literal, ok := function.Node.(*ast.FuncLit); ok {
		return []flow.Expr{{Node: literal, Frame: function.Outer.Root}}
	}
	decl := function.Body.Decl
	if !decl.IsCallback() {
		calls := a.CallsOf(function)
		if entries := slices.Concat(calls.Sites, calls.Escapes); len(entries) > 0 || !a.Universe.MayBeCalledByLibrary(decl) {
			return entries
		}
	}
	// Any value of the type is made at one of these, whoever calls the method.
	return slices.DeleteFunc(slices.Clone(a.Uses(a.Universe.Lookup(decl.Package(), decl.Receiver))), func(use flow.Expr) bool {
		return use.Frame.Decl().Receiver == decl.Receiver
	})
}

func sameLine(a, b model.Position) bool { return a.File == b.File && a.Line == b.Line }

// programs returns those that run the site and every step of some way to it.
func (a *Analysis) programs(site flow.Expr, trail *flow.Trail) []model.Program {
	running := a.ProgramsOf(site.Frame.Decl())
	if len(running) < 2 {
		return running
	}
	key := fmt.Sprint(running)
	if a.programReducers[key] == nil {
		a.programReducers[key] = flow.NewReducer(running, func(step flow.Step) []model.Program {
			// A program may also reach a dependency with no call of the project's, as through an init function.
			if step.Frame == nil || !step.Frame.Decl().Package().IsSearched() || strings.HasPrefix(step.Note(), anchorNote) {
				return running
			}
			return intersection(running, a.ProgramsOf(step.Frame.Decl()))
		}, intersection, union)
	}
	narrowed := slices.Clone(a.programReducers[key](trail))
	if len(narrowed) == 0 {
		return running
	}
	return narrowed
}

func intersection(a, b []model.Program) []model.Program {
	return slices.DeleteFunc(slices.Clone(a), func(program model.Program) bool { return !slices.Contains(b, program) })
}

func union(a, b []model.Program) []model.Program {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(program model.Program) bool { return slices.Contains(a, program) }))
}
