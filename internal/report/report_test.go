package report_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/report"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

var update = flag.Bool("update", false, "rewrite the expected output")

func at(file string, line int) model.Position { return model.Position{File: file, Line: line} }

func widgetsNeed() model.Need {
	need := model.Need{
		Kind:     schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"},
		Resource: "widgets/finalizers", Verbs: []string{"update"}, DefaultPlural: true, Write: true,
	}
	for line := range 5 {
		need.Evidence = append(need.Evidence, model.Evidence{Site: at("main.go", line+1), Programs: []model.Program{{Dir: "cmd"}}})
	}
	return need
}

// sample fills every field that a format reads.
func sample() report.Report {
	need := widgetsNeed()
	step := model.Step{Position: model.Position{File: "example.org/lib/own.go", Line: 7, External: true}, Note: "the owner comes from here"}
	return report.Report{
		Command: "ownerrbac", Action: report.Written, Files: []string{"main.go", "role.yaml"}, BlockingSites: 6, ResolvedSites: 5,
		Needs: []model.Need{need},
		Gaps:  []model.Gap{{Need: need, Filled: true, Role: model.Role{Position: at("role.yaml", 3), Kind: "Role", Name: "manager", Namespace: "system"}}},
		Findings: []model.Finding{
			{Code: model.Code{ID: "no-place", Summary: "Has no position."}, Message: "a note"},
			{Code: codes.UnresolvedOwner, Severity: model.Warning, Position: step.Position, Message: "in a dependency"},
			{
				Code: codes.UnresolvedOwner, Severity: model.Error, Position: model.Position{File: "a b,c:d.go", Line: 2, Column: 4},
				Message: "100% unknown", ClusterError: "forbidden", Fix: "write a marker", Paste: "// one\n// two\n", Chain: []model.Step{step, step, {Note: "and so on"}},
			},
		},
	}
}

func printed(t *testing.T, r report.Report, options report.Options) string {
	t.Helper()
	var out strings.Builder
	if err := report.Print(&out, r, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func source(text string) func(string) ([]byte, error) {
	return func(string) ([]byte, error) { return []byte(text), nil }
}

func TestFormats(t *testing.T) {
	for _, format := range []report.Format{report.Text, report.JSON, report.SARIF, report.GitHub} {
		got := printed(t, sample(), report.Options{Format: format, InRepository: "operator", ReadFile: source("package main\r\n\town(x)\r\n")})
		file := filepath.Join("testdata", "sample."+string(format))
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(file); err != nil || got != string(want) {
			t.Errorf("%s differs (%v); got:\n%s", file, err, got)
		}
	}
}

// -update does not touch the released report: version 1 may gain fields, and must keep those that it had.
func TestJSONKeepsVersion1(t *testing.T) {
	text, err := os.ReadFile("testdata/released-v1.json")
	testtool.Must(t, err)
	var released, current map[string]any
	testtool.Must(t, json.Unmarshal(text, &released))
	testtool.Must(t, json.Unmarshal([]byte(printed(t, sample(), report.Options{Format: report.JSON})), &current))
	if len(released) == 0 || !equality.Semantic.DeepDerivative(released, current) {
		t.Errorf("a field of version 1 is gone or has changed: %v", current)
	}
}

func TestEmptyJSONHasListsNotNulls(t *testing.T) {
	if got := printed(t, report.Report{}, report.Options{Format: report.JSON}); strings.Contains(got, "null") || !json.Valid([]byte(got)) {
		t.Error(got)
	}
}

const unruly = "a\x1b[2J\r\u202e\u009b\u2028\n::error::b\n- verbs: ['*']"

func TestUsersTextStaysText(t *testing.T) {
	place := at(unruly, 1)
	r := sample()
	r.Gaps[0].Role.Name, r.Gaps[0].Need.Kind.Kind, r.Files = unruly, unruly, []string{unruly}
	r.Findings = []model.Finding{{
		Severity: model.Error, Position: place, Message: unruly, Fix: unruly, Paste: unruly, ClusterError: unruly,
		Chain: []model.Step{{Position: place, Note: unruly}},
	}}
	for format, commands := range map[report.Format]int{report.Text: 0, report.GitHub: 2} {
		got := printed(t, r, report.Options{Format: format, ReadFile: source(unruly)})
		if strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("%s has a control character: %q", format, got)
		}
		if n := strings.Count("\n"+got, "\n::"); n != commands {
			t.Errorf("%s has %d workflow commands, want %d:\n%s", format, n, commands, got)
		}
	}
}

func TestRulesAreYAMLWhateverTheReason(t *testing.T) {
	need, optional := widgetsNeed(), widgetsNeed()
	need.Kind.Kind, need.Evidence[0].Site.File = unruly, unruly
	optional.Purpose, optional.Write, optional.Resource = needs.ChangeReferences, false, unruly
	for want, needs := range [][]model.Need{{optional}, {need, optional}} {
		var out strings.Builder
		if err := report.PrintRules(&out, needs); err != nil {
			t.Fatal(err)
		}
		var rules []rbacv1.PolicyRule
		if err := yaml.UnmarshalStrict([]byte(out.String()), &rules); err != nil || len(rules) != want {
			t.Fatalf("got %v, %v from:\n%s", rules, err, &out)
		}
		if want == 1 && !slices.Equal(rules[0].Resources, []string{"widgets/finalizers"}) {
			t.Errorf("got %v", rules)
		}
	}
}

func TestColourAddsOnlyEscapes(t *testing.T) {
	coloured := printed(t, sample(), report.Options{Color: true})
	stripped := strings.NewReplacer("\x1b[0m", "", "\x1b[1m", "", "\x1b[2m", "", "\x1b[1;31m", "", "\x1b[1;32m", "", "\x1b[1;33m", "", "\x1b[1;36m", "").Replace(coloured)
	if plain := printed(t, sample(), report.Options{}); coloured == plain || stripped != plain {
		t.Errorf("got %q, want it to be this in colour: %q", coloured, plain)
	}
}

func TestRepeatsAndLongChainsAreFolded(t *testing.T) {
	var r report.Report
	for line := range 5 {
		chain := slices.Repeat([]model.Step{{Note: "call"}}, 1000)
		r.Findings = append(r.Findings, model.Finding{Severity: model.Error, Position: at("main.go", line+1), Message: "wrong", Chain: chain})
	}
	got := printed(t, r, report.Options{})
	if strings.Count(got, "wrong") != 1 || strings.Count(got, "main.go:") != 5 || !strings.Contains(got, "990 more steps") || !strings.HasSuffix(got, "5 errors.\n") {
		t.Error(got)
	}
}
