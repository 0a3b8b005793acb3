package ruleedit_test

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/ruleedit"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

func finalizers(group, resource string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource + "/finalizers"}, Verbs: []string{"update"}}
}

var (
	sets    = []rbacv1.PolicyRule{finalizers("apps", "sets")}
	inRules = ruleedit.Target{Path: []string{"rules"}}
)

// A case's text is the edited file: «» holds what is added, and ‹› what is taken away.
type editCase struct {
	name  string
	at    *ruleedit.Target
	rules []rbacv1.PolicyRule
	text  string
}

func without(text, open, closing string) string {
	for {
		before, rest, found := strings.Cut(text, open)
		if !found {
			return strings.NewReplacer("«", "", "»", "", "‹", "", "›", "").Replace(text)
		}
		_, after, _ := strings.Cut(rest, closing)
		text = before + after
	}
}

func (c editCase) before() string { return without(c.text, "«", "»") }
func (c editCase) after() string  { return without(c.text, "‹", "›") }

func toUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

// savings are the ways in which editors save the same text.
var savings = map[string]func(string) string{
	"LF":               func(text string) string { return text },
	"CRLF":             func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	"CR":               func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
	"BOM":              func(text string) string { return "\ufeff" + text },
	"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	"UTF-16":           toUTF16,
}

func TestAddKeepsTheFileAndItsStyle(t *testing.T) {
	for _, c := range editCases {
		at, rules := inRules, sets
		if c.at != nil {
			at = *c.at
		}
		if c.rules != nil {
			rules = c.rules
		}
		for saving, save := range savings {
			t.Run(c.name+"/"+saving, func(t *testing.T) {
				want := save(c.after())
				for _, start := range []string{save(c.before()), want} {
					got, err := ruleedit.Add("role.yaml", []byte(start), at, rules)
					if err != nil || string(got) != want {
						t.Fatalf("error %v, got\n%s\nwant\n%s", err, got, want)
					}
				}
			})
		}
	}
}

func TestAddToAFileWithNoDocument(t *testing.T) {
	got, err := ruleedit.Add("rules.yaml", []byte("# none"), ruleedit.Target{}, sets)
	if want := "# none\n" + ruleedit.Format(sets, ruleedit.Style{}); err != nil || string(got) != want {
		t.Errorf("error %v, got\n%s", err, got)
	}
}

func TestAddRefuses(t *testing.T) {
	const rule = "{apiGroups: [a], resources: [b], verbs: [c]}"
	for _, c := range []struct {
		name, text, message string
		unsafe              bool
	}{
		{"invalid YAML", "kind: Role\nrules:\n\t- a\n", "role.yaml:3: invalid YAML", false},
		{"rules that are no list", "kind: Role\nrules: all\n", "role.yaml:2: want a list, found string", false},
		{"verbs that are no list", "rules:\n- apiGroups: [a]\n  verbs: get\n", "role.yaml:3: verbs: want a list", false},
		{"no document", "# nothing\n", "role.yaml: has no such document", false},
		{"a list that is repeated", "rules: &r [" + rule + "]\nother: *r\n", "role.yaml:2: cannot be edited safely: the alias *r", true},
		{"a list that repeats another", "other: &r [" + rule + "]\nrules: *r\n", "role.yaml:2: cannot be edited safely: the alias *r", true},
		{"a list that is merged in", "other: &r {rules: [" + rule + "]}\n<<: *r\n", "the alias *r", true},
		{"a document that is no mapping", "- a\n", `nothing can hold "rules"`, true},
		{"text that a line break would change", "note: |\n  a", "leaves no place", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := ruleedit.Add("role.yaml", []byte(c.text), inRules, sets)
			if _, located := errors.AsType[*model.InputError](err); !located || !strings.Contains(err.Error(), c.message) {
				t.Fatalf("got %v, want %q", err, c.message)
			}
			if errors.Is(err, ruleedit.ErrUnsafe) != c.unsafe {
				t.Errorf("%v: unsafe should be %t", err, c.unsafe)
			}
		})
	}
}

func TestFormat(t *testing.T) {
	rules := []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get", "list"}}}
	for style, want := range map[ruleedit.Style]string{
		{}:                           "- apiGroups:\n  - \"\"\n  resources:\n  - pods\n  verbs:\n  - get\n  - list\n",
		{Indent: 2, NestedIndent: 2}: "  - apiGroups:\n      - \"\"\n    resources:\n      - pods\n    verbs:\n      - get\n      - list\n",
	} {
		if got := ruleedit.Format(rules, style); got != want {
			t.Errorf("%+v: got\n%s", style, got)
		}
	}
}
