package proggen

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

var twoReferences = Program{
	Name:     "p0001",
	Commands: []string{firstCommand},
	owners:   []string{"Oak", "Elm"},
	body:     "_ = 1 " + siteComment + "Oak\n_ = 2 " + siteComment + "Elm\nreturn nil",
}

func TestEvaluateOwners(t *testing.T) {
	file := twoReferences.Files()[0]
	at := func(text string) Position {
		lines := strings.Split(string(file.Data), "\n")
		return Position{file.Name, 1 + slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, text) })}
	}
	need := func(purpose, kind string, at Position) Need {
		return Need{Kind: kind, Purpose: purpose, Evidence: []Evidence{{at, []string{firstCommand}}}}
	}
	var (
		here, elsewhere = at("return"), Position{"programs/p00010.go", 1}
		oak, elm        = need("block-owner", "Oak", here), need("block-owner", "Elm", here)
		pod             = need("change-references", "Pod", here)
		noElm, noPod    = []string{"the owner Elm"}, []string{"delete on Pod"}
	)
	for name, c := range map[string]struct {
		needs   []Need
		finding Finding
		missed  []string
	}{
		"all found":                    {needs: []Need{oak, elm, pod}},
		"second owner lost":            {needs: []Need{oak, pod}, missed: noElm},
		"found in another program":     {needs: []Need{oak, need("block-owner", "Elm", elsewhere), pod}, missed: noElm},
		"found for another purpose":    {needs: []Need{oak, need("change-references", "Elm", here), pod}, missed: noElm},
		"delete lost":                  {needs: []Need{oak, elm}, missed: noPod},
		"reported at its reference":    {[]Need{oak, pod}, Finding{Code: "unresolved-owner", Position: at("_ = 2")}, nil},
		"reported at the request":      {[]Need{pod}, Finding{Code: "unresolved-owner", Position: here}, nil},
		"another reference reported":   {[]Need{oak, pod}, Finding{Code: "unresolved-owner", Position: at("_ = 1")}, noElm},
		"another program reported":     {[]Need{oak, pod}, Finding{Code: "unresolved-owner", Position: elsewhere}, noElm},
		"another fault reported":       {[]Need{oak, pod}, Finding{Code: "empty-owner-kind", Position: here}, noElm},
		"dependent reported":           {[]Need{oak, elm}, Finding{Code: "unresolved-dependent", Position: here}, nil},
		"owner reported, delete lost":  {[]Need{oak, elm}, Finding{Code: "unresolved-owner", Position: here}, noPod},
		"dependent reported, not more": {[]Need{oak, pod}, Finding{Code: "unresolved-dependent", Position: here}, noElm},
	} {
		truth := Truth{Owners: []string{"Elm", "Oak"}, Deleted: []string{"Pod"}}
		if got := Evaluate(twoReferences, truth, Report{Needs: c.needs, Findings: []Finding{c.finding}}).Missed; !slices.Equal(got, c.missed) {
			t.Errorf("%s: missed %q, expected %q", name, got, c.missed)
		}
	}
}

func TestCount(t *testing.T) {
	oak := Truth{Owners: []string{"Oak"}}
	got := Count([]Verdict{
		{Truth: oak, Owners: []string{"Oak", "Ivy"}},
		{Truth: oak, UnresolvedSite: true},
		{Truth: oak, Missed: []string{"the owner Oak"}},
		{Truth: Truth{Deleted: []string{"Pod"}}, Deleted: []string{"Pod", "Secret"}},
		{UnresolvedSite: true},
	})
	expected := Tally{Programs: 5, Missed: 1, Sites: 4, UnresolvedSites: 1, SurplusOwners: 1, SurplusDeletes: 1}
	if got != expected {
		t.Errorf("got %v, expected %v", got, expected)
	}
}

func TestAPieceThatDropsOrAddsAnOwnerIsNoticed(t *testing.T) {
	both := []string{"Elm", "Oak"}
	if err := (Truth{Referred: both, Owners: both[:1]}).Check(twoReferences); err != nil {
		t.Error(err)
	}
	for _, truth := range []Truth{{Referred: both[:1]}, {Referred: both, Owners: []string{"Ivy"}}, {Referred: both, Error: "no"}} {
		if truth.Check(twoReferences) == nil {
			t.Errorf("%+v passes", truth)
		}
	}
}

func TestAProgramDependsOnlyOnSeedAndNumber(t *testing.T) {
	batch := Random(1, 0, 50)
	if !reflect.DeepEqual(batch[20:], Random(1, 20, 30)) {
		t.Error("a program changes with its batch")
	}
	if reflect.DeepEqual(batch, Random(2, 0, 50)) {
		t.Error("the seed has no effect")
	}
}

func TestMostProgramsJoinOwners(t *testing.T) {
	joining := slices.DeleteFunc(Random(1, 0, 200), func(p Program) bool { return len(p.owners) < 2 })
	if len(joining) < 100 {
		t.Errorf("only %d of 200 programs have several owners", len(joining))
	}
}

func TestEvaluateRequests(t *testing.T) {
	file := twoReferences.Files()[0].Name
	getLine, updateLine := Position{file, 1}, Position{file, 2}
	truth := Truth{Sent: []Request{
		{Command: firstCommand, Verb: "get", Resource: "pods", Name: "web", Stack: []Position{getLine}},
		{Command: firstCommand, Verb: "update", Resource: "pods", Name: "web", Stack: []Position{updateLine}},
	}}
	need := func(verb, command string, names ...string) Need {
		evidence := []Evidence{{getLine, []string{command}}}
		return Need{Resource: "pods", Purpose: "call", Verbs: []string{verb}, ResourceNames: names, Evidence: evidence}
	}
	unresolvedAt := func(at Position) []Finding { return []Finding{{Code: "unresolved-call", Position: at}} }
	get, noUpdate := need("get", firstCommand), []string{"update pods from " + firstCommand}
	for name, c := range map[string]struct {
		report          Report
		missed, surplus []string
	}{
		"all found":                   {report: Report{Needs: []Need{get, need("update", firstCommand, "web")}}},
		"verb missing":                {report: Report{Needs: []Need{get}}, missed: noUpdate},
		"credited to another command": {report: Report{Needs: []Need{get, need("update", secondCommand)}}, missed: noUpdate},
		"limited to another name":     {report: Report{Needs: []Need{get, need("update", firstCommand, "db")}}, missed: noUpdate},
		"its call is unresolved":      {report: Report{Needs: []Need{get}, Findings: unresolvedAt(updateLine)}},
		"another call is unresolved":  {report: Report{Needs: []Need{get}, Findings: unresolvedAt(getLine)}, missed: noUpdate},
		"another verb is listed":      {Report{Needs: []Need{get, need("delete", firstCommand)}}, noUpdate, []string{"delete pods"}},
	} {
		verdict := Evaluate(twoReferences, truth, c.report)
		if !slices.Equal(verdict.Missed, c.missed) || !slices.Equal(verdict.SurplusRequests, c.surplus) {
			t.Errorf("%s: missed %q with surplus %q, expected %q and %q", name, verdict.Missed, verdict.SurplusRequests, c.missed, c.surplus)
		}
	}
}

func TestLimitsFailAScanThatGivesUp(t *testing.T) {
	if err := (Tally{Programs: 100, Sites: 70, UnresolvedSites: 1, UnresolvedCalls: 1, SurplusRequests: 1}).CheckLimits(); err != nil {
		t.Error(err)
	}
	for _, tally := range []Tally{
		{UnresolvedSites: 70}, {UnresolvedCalls: 100}, {SurplusOwners: 100}, {SurplusDeletes: 100}, {SurplusRequests: 100},
	} {
		if tally.Programs, tally.Sites = 100, 70; tally.CheckLimits() == nil {
			t.Errorf("%v passes", tally)
		}
	}
}
