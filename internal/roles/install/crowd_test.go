package install

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/project"
)

type overlayReader struct{ check func(*Search) }

func (r overlayReader) Read(s *Search) {
	s.ReadManifests()
	r.check(s)
}

func crowdOfRoles() (text string) {
	const header = "---\n# a comment\napiVersion: rbac.authorization.k8s.io/v1\nkind: %s\nmetadata: {name: %s, namespace: %q, labels: {own: l%[2]s}}\n"
	for i := range crowdSize/2 + 6 {
		name, kind, namespace := fmt.Sprintf("r%03d", i), []string{KindRole, KindClusterRole}[i%2], []string{"here", ""}[i%2]
		text += fmt.Sprintf(header+"rules: [{apiGroups: [g], resources: [%[2]s], verbs: [get]}]\n", kind, name, namespace)
		for j := range i % 3 {
			text += fmt.Sprintf(header, kind+"Binding", fmt.Sprint(name, "-", j), namespace) +
				fmt.Sprintf("roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %s, name: %s}\n", kind, name) +
				fmt.Sprintf("subjects: [{kind: ServiceAccount, name: %s, namespace: here}]\n", []string{"manager", "stranger"}[j])
		}
	}
	return text + "---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: manager, namespace: here}\n"
}

func describe(o Objects) (lines []string) {
	for _, r := range o.Roles {
		lines = append(lines, fmt.Sprintln(r.Position, r.Document, r.Path, r.Kind, r.Name, r.Namespace, r.labels, r.Rules))
	}
	for _, b := range o.Bindings {
		lines = append(lines, fmt.Sprintln(b.Position, b.Document, b.ClusterWide, b.Namespace, b.RoleRef, b.Subjects))
	}
	slices.Sort(lines)
	return lines
}

func TestACrowdIsBuiltAsKustomizeWould(t *testing.T) {
	t.Parallel()
	const rule = `[{"op": "add", "path": "/rules/-", "value": {"verbs": ["list"]}}]`
	for name, c := range map[string]struct {
		instructions string
		shortened    bool
	}{
		"renamed":             {"resources: [../base]\nnamePrefix: r0-\nnameSuffix: -1\nnamespace: there\nlabels: [{pairs: {a: b}}]\n", true},
		"twice":               {"resources: [../one, ../two]\n", true},
		"one is patched":      {"resources: [../one]\npatches:\n- target:\n    name: r003\n  patch: '" + rule + "'\n", true},
		"a binding is gone":   {"resources: [../base]\npatches:\n- target:\n    name: r005-1\n  patch: '{$patch: delete, kind: A, metadata: {name: a}}'\n", true},
		"a kind is patched":   {"resources: [../base]\npatches:\n- target: {kind: Role}\n  patch: '" + rule + "'\n", false},
		"subjects are":        {"resources: [../base]\npatches:\n- target: {kind: RoleBinding}\n  patch: '[{\"op\": \"add\", \"path\": \"/subjects/-\", \"value\": {\"kind\": \"Group\", \"name\": \"g\"}}]'\n", false},
		"a label is selected": {"resources: [../base]\npatches:\n- target: {labelSelector: own=lr003}\n  patch: '" + rule + "'\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := project.New(t.TempDir(), map[string][]byte{
				"base/roles.yaml": []byte(crowdOfRoles()), "base/kustomization.yaml": []byte("resources: [roles.yaml]\n"),
				"one/kustomization.yaml": []byte("resources: [../base]\nnamePrefix: one-\n"),
				"two/kustomization.yaml": []byte("resources: [../base]\nnamePrefix: two-\n"),
				"top/kustomization.yaml": []byte(c.instructions),
			})
			compare := func(s *Search) {
				o := s.newOverlay(s.readOverlays(), "top")
				got, result, err := o.build(p)
				want, whole, wholeErr := o.buildAsIs(p)
				if err != nil || wholeErr != nil {
					t.Fatal(err, wholeErr)
				}
				if !slices.Equal(describe(got), describe(want)) {
					t.Errorf("got\n%s\nwant\n%s", strings.Join(describe(got), ""), strings.Join(describe(want), ""))
				}
				if shortened := len(result.Objects) < len(whole.Objects)/4; shortened != c.shortened {
					t.Errorf("%d of %d objects were built", len(result.Objects), len(whole.Objects))
				}
			}
			if _, err := Find(p, Options{Readers: []Reader{overlayReader{compare}}, Excluded: func(string) bool { return false }}); err != nil {
				t.Fatal(err)
			}
		})
	}
}
