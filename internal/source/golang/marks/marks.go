// Package marks finds the +ownerrbac: markers of Go source, and the code that each speaks for.
package marks

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/markers"
)

// Mark is a marker with the lines that it speaks for.
type Mark struct {
	Marker   markers.Marker
	At       model.Position
	from, to int
	Decl     *goload.Decl
	Used     bool
}

// Marks are those of a project.
type Marks []*Mark

// Read returns the markers of the project's own code.
func Read(universe *goload.Universe) (Marks, error) {
	var all Marks
	var failures []error
	for _, pkg := range universe.Searched {
		for _, file := range universe.Files(pkg) {
			if pkg.Local && slices.ContainsFunc(markerSpellings, func(part string) bool { return strings.Contains(file.Text, part) }) {
				found, err := marksIn(file)
				all, failures = append(all, found...), append(failures, err)
			}
		}
	}
	return all, errors.Join(failures...)
}

// What only looks like a marker is refused, not overlooked.
var (
	markerSpellings = []string{"wnerrbac", "wnerbac", "wnerRBAC", "wnerRbac", "wner-rbac"}
	markerLike      = regexp.MustCompile(`(?i)^(\+\s*owner-?r?bac|owner-?r?bac:(owner|ignore|allow-delete|silence|needs|allow|keep))`)
)

func marksIn(file *goload.File) (Marks, error) {
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, file.Name, file.Text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	at := func(pos token.Pos) model.Position { return file.PositionAt(int(pos - syntax.FileStart)) }
	var found Marks
	var failures []error
	for _, group := range syntax.Comments {
		for _, comment := range group.List {
			text := strings.TrimSpace(strings.TrimSuffix(comment.Text[len("//"):], "*/"))
			if !markerLike.MatchString(text) {
				continue
			}
			marker, err := markers.Parse(text)
			if err != nil {
				failures = append(failures, &model.InputError{Position: at(comment.Pos()), Cause: err})
				continue
			}
			one := &Mark{Marker: marker, At: at(comment.Pos())}
			if node := markedNode(syntax, comment, at); node != nil {
				one.from, one.to = at(node.Pos()).Line, at(node.End()-1).Line
			}
			if i := slices.IndexFunc(file.Decls, func(decl *goload.Decl) bool { return decl.EndLine() >= one.At.Line }); i >= 0 {
				one.Decl = file.Decls[i]
			}
			found = append(found, one)
		}
	}
	return found, errors.Join(failures...)
}

// markedNode returns the largest piece of code that starts on a comment's own line, or else next after it.
func markedNode(syntax *ast.File, comment *ast.Comment, at func(token.Pos) model.Position) ast.Node {
	line := at(comment.Pos()).Line
	for node := range ast.Preorder(syntax) {
		switch node.(type) {
		case *ast.File, *ast.CommentGroup, *ast.Comment:
		default:
			if at(node.Pos()).Line >= line {
				return node
			}
		}
	}
	return nil
}

// Over returns the markers of type M that stand over the site, or over some step of each way to it, and notes their use.
func Over[M markers.Marker](all Marks, universe *goload.Universe, site ast.Node, trail *flow.Trail) []*Mark {
	var found []*Mark
	covers := func(step flow.Step) (covered bool) {
		for _, one := range all {
			if _, ok := one.Marker.(M); ok && step.Node != nil && one.Covers(universe.Position(step.Node.Pos())) {
				one.Used, covered, found = true, true, append(found, one)
			}
		}
		return covered
	}
	if len(all) > 0 && (covers(flow.Step{Node: site}) || flow.OnEveryPath(trail, covers)) {
		return found
	}
	return nil
}

// Covers reports whether the marker speaks for a line.
func (m *Mark) Covers(at model.Position) bool {
	return m.At.File == at.File && m.from <= at.Line && at.Line <= m.to
}

// Stale is the finding for a marker that did nothing.
func (m *Mark) Stale() model.Finding {
	return codes.StaleMarker.At(m.At, "this marker has no effect: the statement under it does nothing that it applies to",
		"Move it above the statement that it is meant for, or remove it.")
}

// Silences returns the +ownerrbac:silence markers.
func (m Marks) Silences() []model.Silence {
	var silences []model.Silence
	for _, one := range m {
		if silence, ok := one.Marker.(markers.Silence); ok {
			silences = append(silences, model.Silence{Code: silence.Code, Reason: silence.Reason, Marker: one.At, FromLine: one.from, ToLine: one.to})
		}
	}
	return silences
}
