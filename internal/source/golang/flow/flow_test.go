package flow_test

import (
	"go/ast"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/flow"
	"github.com/ownerrbac/ownerrbac/internal/source/golang/goload"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

// plainGo models nothing, so that the solver stands alone.
type plainGo struct{}

func (plainGo) Result(flow.Expr, flow.Callee, func() flow.Set, int) (flow.Set, bool) {
	return nil, false
}
func (plainGo) Selected(flow.Expr) flow.Set                            { return nil }
func (plainGo) Member(flow.Identity, flow.Member) flow.Set             { return nil }
func (plainGo) Spell(v flow.Identity) flow.Identity                    { return v }
func (plainGo) Setters(types.Type, flow.Member) []string               { return nil }
func (plainGo) Change(flow.Expr, int, flow.Member) (flow.Change, bool) { return flow.Change{}, false }
func (plainGo) Overwrites(_, _ flow.Expr) (overwrites, known bool)     { return false, false }
func (plainGo) Outlasts(_, _ flow.Identity, _ flow.Member) bool        { return false }
func (plainGo) Copies(flow.Expr) (flow.Expr, bool)                     { return flow.Expr{}, false }
func (plainGo) IsData(types.Type, flow.Member) bool                    { return false }
func (plainGo) GivesBack(flow.Expr, flow.Callee, int) bool             { return false }
func (plainGo) IsContent(*types.Var) bool                              { return false }
func (plainGo) IsSetter(string) bool                                   { return false }
func (plainGo) NeedsEveryWrite(types.Type, flow.Member) bool           { return false }
func (plainGo) Supplies(*flow.Function, int) flow.Set                  { return nil }
func (plainGo) CallbackArgument(flow.Expr, int) (flow.Set, bool)       { return nil, false }
func (plainGo) IsAccessor(string) bool                                 { return false }
func (plainGo) IsCopyMethod(string) bool                               { return false }
func (plainGo) IsPart(types.Type) bool                                 { return false }
func (plainGo) IsView(string) bool                                     { return false }
func (plainGo) Declares(string) bool                                   { return false }
func (plainGo) IsOwn(flow.Identity) bool                               { return false }
func (plainGo) IsEvent(types.Type) bool                                { return false }

// spell lists the texts among some values, with "?" for an unknown one.
func spell(values flow.Set) string {
	var texts []string
	for _, v := range values {
		switch v.Class {
		case flow.Text:
			texts = append(texts, strings.ReplaceAll(v.Text, flow.Hole, "?"))
		case flow.Unknown:
			texts = append(texts, "?")
		default:
		}
	}
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), " ")
}

// The fixture calls is(value, "the texts that it can be"), and paired(x, y, "the pairs that can occur").
func TestValues(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testtool.Must(t, err)
	testtool.Must(t, os.CopyFS(dir, os.DirFS(testtool.Fixture("flow"))))
	for name, full := range map[string]bool{"lean": false, "with no prefilter": true} {
		t.Run(name, func(t *testing.T) {
			universe, err := goload.Load(t.Context(), project.New(dir, nil), goload.Options{Full: full})
			testtool.Must(t, err)
			analysis, asked := flow.New(universe, plainGo{}), 0
			for call := range analysis.Search(universe.Mentioning("is", "paired"), flow.Is[*ast.CallExpr]) {
				arguments := call.Node.(*ast.CallExpr).Args
				var values flow.Set
				switch analysis.Callee(call).Name {
				case "is":
					values = analysis.Eval(call.With(arguments[0]))
				case "paired":
					flow.Pair(analysis.Eval(call.With(arguments[0])), analysis.Eval(call.With(arguments[1])), func(x, y flow.Value) {
						values = append(values, flow.Literally(x.Text+y.Text)...)
					})
				default:
					continue
				}
				asked++
				if got, want := spell(values), call.With(arguments[len(arguments)-1]).Constant(); got != want {
					t.Errorf("%s: got %q, want %q", universe.Position(call.Node.Pos()), got, want)
				}
			}
			if asked < 20 {
				t.Errorf("only %d of the fixture's questions were found", asked)
			}
		})
	}
}
