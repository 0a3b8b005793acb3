package ruleedit_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/ownerrbac/ownerrbac/internal/edit/ruleedit"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// author writes role files with random habits.
type author struct{ *rand.Rand }

func (a author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a author) some(choices ...string) []string {
	a.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	return choices[:1+a.IntN(2)]
}

func (a author) rules(most int) []rbacv1.PolicyRule {
	rules := make([]rbacv1.PolicyRule, a.IntN(most+1))
	for i := range rules {
		rules[i] = rbacv1.PolicyRule{
			APIGroups: a.some("", "apps", "example.com", "batch", "*"),
			Resources: a.some("pods", "sets", "sets/finalizers", "*/finalizers", "widgets/status", "widgets/*"),
			Verbs:     a.some("get", "update", "patch", "list", "*"),
		}
		if a.IntN(6) == 0 {
			rules[i].ResourceNames = a.some("one", "it's #2", "é: x")
		}
	}
	return rules
}

// addVerbs returns needs with further verbs for the targets of rules, all in random order.
func (a author) addVerbs(needs, rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	for _, rule := range rules {
		for range a.IntN(3) {
			rule.Verbs = a.some("create", "delete", "watch", "get")
			needs = append(needs, rule)
		}
	}
	a.Shuffle(len(needs), func(i, j int) { needs[i], needs[j] = needs[j], needs[i] })
	return needs
}

func (a author) comment() string { return a.pick("", "", "", " ", " # é: [", "  #- 'x") }

func (a author) words(values []string) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = a.pick(`"`+value+`"`, "'"+strings.ReplaceAll(value, "'", "''")+"'")
		if value != "" && !strings.ContainsAny(value, "*:#") {
			words[i] = a.pick(words[i], value, value, fmt.Sprintf("&a%d %s", a.Int(), value))
		}
	}
	return words
}

func (a author) flowList(values []string) string {
	pad := a.pick("", " ")
	return "[" + pad + strings.Join(a.words(values), a.pick(",", ", ")) + a.pick("", "", ",") + pad + "]"
}

func (a author) rule(rule rbacv1.PolicyRule, indent string) string {
	keys, values := []string{"apiGroups", "resources", "verbs", "resourceNames"}, [][]string{rule.APIGroups, rule.Resources, rule.Verbs, rule.ResourceNames}
	flow, dash := a.IntN(5) == 0, a.pick("- ", "- ", "-   ")
	inner := indent + strings.Repeat(" ", len(dash))
	var entries []string
	for _, i := range a.Perm(len(keys)) {
		switch item := "\n" + inner + a.pick("", "  ") + "- "; {
		case len(values[i]) == 0:
		case flow:
			entries = append(entries, keys[i]+": "+a.flowList(values[i]))
		case a.IntN(2) == 0:
			entries = append(entries, keys[i]+": "+a.flowList(values[i])+a.comment())
		default:
			entries = append(entries, keys[i]+":"+a.comment()+item+strings.Join(a.words(values[i]), a.comment()+item)+a.comment())
		}
	}
	if flow {
		return indent + dash + "{" + strings.Join(entries, ", ") + "}" + a.comment() + "\n"
	}
	return indent + dash + strings.Join(entries, "\n"+a.pick("", "", "\n", "# c\n")+inner) + "\n"
}

func (a author) roleYAML(rules []rbacv1.PolicyRule) string {
	list, indent := "rules:"+a.comment()+"\n", a.pick("", "  ", "    ")
	for _, rule := range rules {
		list += a.rule(rule, indent) + a.pick("", "", "\n", "## c\n", "      # c\n", "# +kubebuilder:scaffold:rules\n")
	}
	if len(rules) == 0 {
		list = a.pick(list, "", "rules: []\n", "rules: [ ] # c\n")
	}
	parts := []string{"kind: Role\n", "metadata:\n  name: \"manager\"\n", list + a.pick("", "# +kubebuilder:scaffold:rules\n")}
	a.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	return strings.Join(parts, "")
}

func (a author) roleJSON(rules []rbacv1.PolicyRule) string {
	role := struct {
		Kind  string              `json:"kind"`
		Rules []rbacv1.PolicyRule `json:"rules"`
	}{"Role", rules}
	text, _ := json.MarshalIndent(role, "", a.pick("  ", "\t", "    "))
	if a.IntN(3) == 0 {
		text, _ = json.Marshal(role)
	}
	return string(text) + "\n"
}

// file returns a file of roles, and the index of the one to edit.
func (a author) file() (text string, target int) {
	if a.IntN(5) == 0 {
		text = a.roleJSON(a.rules(3))
	} else {
		documents := make([]string, 1+a.IntN(3))
		for i := range documents {
			documents[i] = a.roleYAML(a.rules(4))
		}
		text, target = a.pick("", "", "\ufeff")+a.pick("", "---\n", "# licence\n\n")+strings.Join(documents, "---\n"), a.IntN(len(documents))
	}
	if a.IntN(4) == 0 {
		text = strings.TrimSuffix(text, "\n")
	}
	return strings.ReplaceAll(text, "\n", a.pick("\n", "\n", "\r\n")), target
}

// readAsKubectl reads with kubectl's decoder, which shares no code with the editor.
func readAsKubectl(t *testing.T, text []byte) (roles []rbacv1.Role) {
	t.Helper()
	decoder := kubeyaml.NewYAMLOrJSONDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))), len(text))
	for range bytes.Count(text, []byte("kind")) {
		var role rbacv1.Role
		if err := decoder.Decode(&role); err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		roles = append(roles, role)
	}
	return roles
}

func isSubsequence(short, long []byte) bool {
	for _, b := range long {
		if len(short) > 0 && short[0] == b {
			short = short[1:]
		}
	}
	return len(short) == 0
}

func TestAddOverGeneratedFiles(t *testing.T) {
	for seed := range uint64(2000) {
		writer := author{rand.New(rand.NewPCG(seed, 5))}
		text, target := writer.file()
		at := ruleedit.Target{Document: target, Path: []string{"rules"}}
		needs := []rbacv1.PolicyRule{finalizers("apps", "sets"), finalizers("", "pods"), finalizers("example.com", "widgets")}[writer.IntN(3):]
		before := readAsKubectl(t, []byte(text))
		if at.Extend = seed%2 == 1; at.Extend {
			needs = writer.addVerbs(needs, before[target].Rules)
		}
		edited, err := ruleedit.Add("role.yaml", []byte(text), at, needs)
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
		after := readAsKubectl(t, edited)
		exact := rbacrule.Equivalent(after[target].Rules, slices.Concat(before[target].Rules, needs))
		after[target].Rules = before[target].Rules
		again, err := ruleedit.Add("role.yaml", edited, at, needs)
		for property, holds := range map[string]bool{
			"grants the old rules and the needs": exact,
			"changes nothing else":               reflect.DeepEqual(before, after),
			"keeps every byte":                   isSubsequence([]byte(text), edited),
			"keeps the line ends":                !strings.Contains(text, "\r") || bytes.Count(edited, []byte("\r\n")) == bytes.Count(edited, []byte("\n")),
			"stays JSON":                         json.Valid([]byte(text)) == json.Valid(edited),
			"a second run changes nothing":       err == nil && bytes.Equal(again, edited),
		} {
			if !holds {
				t.Fatalf("seed %d: not true: %s\nbefore:\n%s\nafter:\n%s", seed, property, text, edited)
			}
		}
	}
}

func FuzzAdd(f *testing.F) {
	for _, c := range editCases {
		f.Add([]byte(c.before()))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, at := range []ruleedit.Target{inRules, {}} {
			edited, err := ruleedit.Add("role.yaml", data, at, sets)
			if _, located := errors.AsType[*model.InputError](err); located {
				continue
			}
			again, errAgain := ruleedit.Add("role.yaml", edited, at, sets)
			if err != nil || errAgain != nil || !bytes.Equal(again, edited) {
				t.Fatalf("errors %v and %v; first run:\n%s\nsecond run:\n%s", err, errAgain, edited, again)
			}
			if !rbacrule.Equivalent(rulesAt(t, edited, at), slices.Concat(rulesAt(t, data, at), sets)) {
				t.Fatalf("it does not grant the old rules and the new one, and no more; before:\n%s\nafter:\n%s", data, edited)
			}
		}
	})
}

func rulesAt(t *testing.T, text []byte, at ruleedit.Target) (rules []rbacv1.PolicyRule) {
	t.Helper()
	documents, err := yamldoc.Parse("role.yaml", text)
	if err == nil && len(documents) > 0 {
		err = documents[0].DecodeNode(yamldoc.Lookup(documents[0].Node, at.Path...), &rules)
	}
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return rules
}
