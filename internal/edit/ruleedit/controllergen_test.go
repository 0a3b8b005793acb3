package ruleedit_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/ruleedit"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

func makefile(version string) []byte {
	return []byte("CONTROLLER_TOOLS_VERSION ?= " + version + "\nmanifests:\n\tcontroller-gen rbac:roleName=manager paths=./...\n")
}

func generatorOf(t *testing.T, files map[string][]byte) *controllergen.Project {
	t.Helper()
	return controllergen.Find(project.New(t.TempDir(), files))
}

// markerSet is the markers of one namespace's role, and the rules to add to it.
type markerSet struct {
	markers   []string
	additions []rbacv1.PolicyRule
}

// randomMarkers writes markers that collide in every way. Only quirky ones hold
// what a role's file cannot show: the group "core", and several groups in one marker.
func (a author) randomMarkers(quirky bool) markerSet {
	var set markerSet
	for range 2 + a.IntN(8) {
		groups := a.pick(`""`, "apps", "example.com", "zoo.io")
		if quirky {
			groups = a.pick(groups, groups, "core", "apps;example.com")
		}
		resources := strings.Join(a.some("pods", "sets", "sets/finalizers", "sets/status", "a/finalizers", "z/finalizers"), ";")
		verbs := a.pick("update", "update", "patch", "get;list", "update;get")
		set.markers = append(set.markers, fmt.Sprintf("groups=%s,resources=%s,verbs=%s", groups, resources, verbs)+a.pick("", "", "", "", ",resourceNames=one"))
	}
	set.markers = append(set.markers, a.some("urls=/metrics,verbs=get", "groups=batch,resources=jobs,verbs=*", "groups=batch,resources=*,verbs=get")...)
	// No marker above grants these in full.
	for _, resource := range a.some("widgets", "b", "pods") {
		set.additions = append(set.additions, finalizers(a.pick("", "apps", "example.com", "new.io"), resource))
	}
	if a.IntN(3) == 0 {
		set.additions = append(set.additions, rbacv1.PolicyRule{APIGroups: []string{"apps"}, Resources: []string{"sets"}, Verbs: []string{"delete"}})
	}
	return set
}

func (s markerSet) completed() markerSet {
	markers := slices.Clone(s.markers)
	for _, rule := range s.additions {
		markers = append(markers, fmt.Sprintf("groups=%s,resources=%s,verbs=%s", cmp.Or(rule.APIGroups[0], `""`), rule.Resources[0], rule.Verbs[0]))
	}
	return markerSet{markers: markers}
}

func goFile(sets ...markerSet) []byte {
	source := "package operator\n\n"
	for i, set := range sets {
		for _, marker := range set.markers {
			source += fmt.Sprintf("// +kubebuilder:rbac:%s,namespace=n%04d\n", marker, i)
		}
	}
	return []byte(source)
}

// generateRoles runs the real controller-gen once, and returns the role of each set.
func generateRoles(t *testing.T, tool string, sets []markerSet) []string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string][]byte{"go.mod": []byte("module operator\n\ngo 1.27.0\n"), "markers.go": goFile(sets...)} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	printed := testtool.Shell{Dir: dir}.Run(t, testtool.Path(t, tool), "rbac:roleName=manager", "paths=./...", "output:stdout").Stdout
	return strings.Split(printed, "---\n")[1:]
}

func TestAddWritesWhatControllerGenWould(t *testing.T) {
	for tool, version := range map[string]string{"controller-gen-old": "v0.14.0", "controller-gen": "v0.23.0"} {
		t.Run(tool, func(t *testing.T) {
			const count = 120
			var sets, completed []markerSet
			for seed := range uint64(count) {
				sets = append(sets, author{rand.New(rand.NewPCG(seed, 7))}.randomMarkers(seed%2 == 0))
				completed = append(completed, sets[seed].completed())
			}
			before, after := generateRoles(t, tool, sets), generateRoles(t, tool, completed)
			for seed, set := range sets {
				projects := map[string]map[string][]byte{
					"markers as they were":   {"Makefile": makefile(version), "markers.go": goFile(set)},
					"markers written before": {"Makefile": makefile(version), "markers.go": goFile(completed[seed])},
				}
				if seed%2 == 1 {
					projects["no markers in sight"] = map[string][]byte{"Makefile": makefile(version)}
				}
				for name, files := range projects {
					at := ruleedit.Target{Path: []string{"rules"}, ControllerGen: generatorOf(t, files)}
					got, err := ruleedit.Add("role.yaml", []byte(before[seed]), at, set.additions)
					if err != nil || string(got) != after[seed] {
						t.Fatalf("seed %d, %s: error %v\n%s\nadding %v\ngot\n%s\nwant\n%s", seed, name, err, goFile(set), set.additions, got, after[seed])
					}
				}
			}
		})
	}
}

// rulesText writes "group resource,resource verb" lines as controller-gen does.
func rulesText(style ruleedit.Style, lines ...string) string {
	var rules []rbacv1.PolicyRule
	for _, line := range lines {
		fields := strings.Split(line, " ")
		rules = append(rules, rbacv1.PolicyRule{APIGroups: fields[:1], Resources: strings.Split(fields[1], ","), Verbs: strings.Split(fields[2], ",")})
	}
	return "rules:\n" + ruleedit.Format(rules, style)
}

func TestAddFollowsTheFilesForm(t *testing.T) {
	const added = "apps sets/finalizers update"
	for _, c := range []struct {
		name, version string
		style         ruleedit.Style
		before, after []string
	}{
		{"an old pin settles a tie", "v0.15.0", ruleedit.Style{}, []string{"apps a/finalizers update", "z z get"}, []string{"apps a/finalizers update", added, "z z get"}},
		{"a new pin settles a tie", "v0.16.0", ruleedit.Style{}, []string{"apps a/finalizers update", "z z get"}, []string{"apps a/finalizers,sets/finalizers update", "z z get"}},
		{"the file outweighs the pin", "v0.20.0", ruleedit.Style{}, []string{"apps a update", "apps z update"}, []string{"apps a update", added, "apps z update"}},
		{"an indented copy", "v0.20.0", ruleedit.Style{Indent: 4, NestedIndent: 2}, []string{"apps a,z update"}, []string{"apps a,sets/finalizers,z update"}},
		{"core sorted by its name", "v0.9.0", ruleedit.Style{}, []string{" a get", "apps a get", " b get"}, []string{" a get", "apps a get", added, " b get"}},
		{
			"a rule appended by hand stays", "v0.20.0", ruleedit.Style{},
			[]string{"apps a update", "b b get", "c c get", "d d get", "a a get"},
			[]string{"apps a,sets/finalizers update", "b b get", "c c get", "d d get", "a a get"},
		},
		{"unsorted rules are a person's", "v0.20.0", ruleedit.Style{}, []string{"z z get", "apps a update"}, []string{"z z get", "apps a update", added}},
		{"unsorted verbs are a person's", "v0.20.0", ruleedit.Style{}, []string{"z z list,get"}, []string{"z z list,get", added}},
	} {
		t.Run(c.name, func(t *testing.T) {
			at := ruleedit.Target{Path: []string{"rules"}, ControllerGen: generatorOf(t, map[string][]byte{"Makefile": makefile(c.version)})}
			for saving, save := range savings {
				got, err := ruleedit.Add("role.yaml", []byte(save(rulesText(c.style, c.before...))), at, sets)
				if want := save(rulesText(c.style, c.after...)); err != nil || string(got) != want {
					t.Errorf("%s: error %v, got\n%s\nwant\n%s", saving, err, got, want)
				}
			}
		})
	}
}

func TestAListWithBracketsIsAPersons(t *testing.T) {
	const before = "rules:\n- apiGroups: [z]\n  resources: [z]\n  verbs: [get]\n"
	at := ruleedit.Target{Path: []string{"rules"}, ControllerGen: generatorOf(t, map[string][]byte{"Makefile": makefile("v0.20.0")})}
	got, err := ruleedit.Add("role.yaml", []byte(before), at, sets)
	if want := before + "- apiGroups: [apps]\n  resources: [sets/finalizers]\n  verbs: [update]\n"; err != nil || string(got) != want {
		t.Errorf("error %v, got\n%s\nwant\n%s", err, got, want)
	}
}
