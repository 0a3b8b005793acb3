package roleplan_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

const switches = 3

// randomRules writes a list with conditions around rules, around verbs, and inside each other.
func randomRules(random *rand.Rand, margin, depth int) string {
	var text strings.Builder
	for range 1 + random.IntN(3) {
		condition := fmt.Sprintf("{{- if %s.Values.s%d }}\n", []string{"", "not "}[random.IntN(2)], random.IntN(switches))
		rule := indent(rules(fmt.Sprintf("core things%d get", random.IntN(100))), margin)
		switch shape := random.IntN(6); {
		case shape == 0 && depth < 2:
			text.WriteString(condition + randomRules(random, margin, depth+1) + "{{- end }}\n")
		case shape == 1 && depth < 2:
			text.WriteString(condition + randomRules(random, margin, depth+1) + "{{- else }}\n" + rule + "{{- end }}\n")
		case shape == 2:
			text.WriteString(rule + condition + indent("  - list\n", margin) + "{{- end }}\n")
		case shape == 3:
			text.WriteString("{{/* if a comment\nends */}}\n" + rule + "# A comment.\n")
		default:
			text.WriteString(rule)
		}
	}
	return text.String()
}

func renderedRules(t *testing.T, p *project.Project, setting int) []rbacv1.PolicyRule {
	t.Helper()
	values := chart.Values{}
	for i := range switches {
		values[fmt.Sprint("s", i)] = setting>>i&1 == 1
	}
	loaded, err := chart.Load(p, "chart")
	if err != nil {
		t.Fatal(err)
	}
	rendering, err := loaded.Render(chart.Options{Values: []chart.Values{values}})
	if err != nil {
		t.Fatal(err)
	}
	at := slices.IndexFunc(rendering.Files, func(file chart.File) bool { return file.Path == roleTemplate })
	documents, err := yamldoc.Parse(roleTemplate, []byte(rendering.Files[at].Text))
	if err != nil {
		t.Fatal(err)
	}
	var rendered rbacv1.ClusterRole
	if err := documents[0].Decode(&rendered); err != nil {
		t.Fatal(err)
	}
	return rendered.Rules
}

// The edit must hold for every combination of values, also those that the planner never renders.
func TestTemplatesGainTheRuleAndNothingElse(t *testing.T) {
	t.Parallel()
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, seed))
		margin := 2 * random.IntN(2)
		owner := indent(readerRules, margin)
		if random.IntN(2) == 0 {
			owner = "{{- if .Values.s0 }}\n" + owner + "{{- end }}\n"
		}
		list := randomRules(random, margin, 0) + owner + randomRules(random, margin, 0)
		s := scenario{files: helmChart("ClusterRole", list, "s0: true\ns1: false\ns2: true\n"), want: []string{fillTemplate}}
		before := s.files.write(t)
		after, wanted := before.With(s.check(t).Edits...), rbacrule.For(s.allNeeds()[0])
		for setting := range 1 << switches {
			old, now := renderedRules(t, before, setting), renderedRules(t, after, setting)
			rest := slices.DeleteFunc(slices.Clone(now), func(rule rbacv1.PolicyRule) bool { return reflect.DeepEqual(rule, wanted) })
			if len(now) != len(old)+1 || len(old) > 0 && !reflect.DeepEqual(rest, old) {
				t.Fatalf("seed %d, switches %b:\n%s", seed, setting, after.Overlay[roleTemplate])
			}
		}
	}
}
