package roleplan_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/project/config"
)

// tree holds the files of a project by name.
type tree map[string]string

func (t tree) with(others ...tree) tree {
	merged := maps.Clone(t)
	for _, other := range others {
		maps.Copy(merged, other)
	}
	return merged
}

func (t tree) write(tb testing.TB) *project.Project {
	tb.Helper()
	return t.writeAs(tb, "checkout")
}

func (t tree) writeAs(tb testing.TB, folder string) *project.Project {
	tb.Helper()
	root, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	root = filepath.Join(root, folder)
	for name, text := range t {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o750); err != nil {
			tb.Fatal(err)
		}
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			err = os.Symlink(target, file)
		} else {
			err = os.WriteFile(file, []byte(text), 0o600)
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
	return project.New(root, nil)
}

// rules spells out rules written as "group resource,resource verb,verb".
func rules(specs ...string) string {
	var text strings.Builder
	for _, spec := range specs {
		fields := strings.Fields(spec)
		for i, key := range []string{"- apiGroups", "  resources", "  verbs"} {
			text.WriteString(key + ":\n")
			for value := range strings.SplitSeq(fields[i], ",") {
				fmt.Fprintf(&text, "  - %q\n", strings.TrimPrefix(value, "core"))
			}
		}
	}
	return text.String()
}

func indent(text string, spaces int) string {
	margin := strings.Repeat(" ", spaces)
	return margin + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+margin) + "\n"
}

// The rules of the fixtures' roles.
var (
	managerRules  = rules("acme.io widgets,widgets/status get,list,watch,update", "apps deployments *", "core services,secrets *")
	finalizerRule = rules("acme.io widgets/finalizers update")
	readerRules   = rules("acme.io widgets get,list,watch")
	electionRules = rules("core configmaps,events *", "coordination.k8s.io leases *")
)

func role(kind, name, rules string) string {
	return "apiVersion: rbac.authorization.k8s.io/v1\nkind: " + kind + "\nmetadata:\n  name: " + name + "\nrules:\n" + rules
}

func binding(kind, roleKind, roleName, account string) string {
	return fmt.Sprintf(`apiVersion: rbac.authorization.k8s.io/v1
kind: %s
metadata:
  name: %s
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: %s
  name: %[2]s
subjects:
- kind: ServiceAccount
  name: %[4]s
  namespace: system
`, kind, roleName, roleKind, account)
}

// bound is a role with the binding that gives it to an account.
func bound(kind, name, account, rules string) string {
	return documents(role(kind, name, rules), binding(kind+"Binding", kind, name, account))
}

func deployment(name, account, image string, command ...string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata:
  name: %s
spec:
  template:
    spec:
      serviceAccountName: %s
      containers:
      - name: main
        image: %s
        command: [%s]
`, name, account, image, strings.Join(command, ", "))
}

func documents(texts ...string) string { return strings.Join(texts, "---\n") }

const operatorImage = "quay.io/acme/widget-operator:v1"

var module = tree{"go.mod": "module github.com/acme/widget-operator\n"}

// complete is an install in one file.
func complete(kind, rules string) string {
	return documents(bound(kind, "widget-operator", "widget-operator", rules), deployment("widget-operator", "widget-operator", operatorImage))
}

// scaffold is a project as kubebuilder lays it out.
var scaffold = module.with(tree{
	"Dockerfile":                        "RUN go build -o manager cmd/main.go\nENTRYPOINT [\"/manager\"]\n",
	"config/default/kustomization.yaml": "namespace: widgets\nnamePrefix: widget-\nresources:\n- ../rbac\n- ../manager\n",
	"config/manager/kustomization.yaml": "resources:\n- manager.yaml\n",
	"config/manager/manager.yaml":       deployment("controller-manager", "controller-manager", "controller:latest", "/manager"),
	"config/rbac/kustomization.yaml":    "resources:\n- account.yaml\n- role.yaml\n- binding.yaml\n- election.yaml\n- metrics.yaml\n- editor.yaml\n",
	"config/rbac/account.yaml":          "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: controller-manager\n  namespace: system\n",
	"config/rbac/role.yaml":             role("ClusterRole", "manager-role", managerRules),
	"config/rbac/binding.yaml":          binding("ClusterRoleBinding", "ClusterRole", "manager-role", "controller-manager"),
	"config/rbac/election.yaml":         bound("Role", "leader-election-role", "controller-manager", electionRules),
	"config/rbac/metrics.yaml":          bound("ClusterRole", "metrics-auth-role", "controller-manager", rules("authentication.k8s.io tokenreviews create")),
	"config/rbac/editor.yaml":           role("ClusterRole", "widget-editor-role", rules("acme.io widgets *")),
})

// ownerNeed is the need for the finalizers of "group/resource" in the programs of some folders.
func ownerNeed(owner string, dirs ...string) model.Need {
	group, resource, _ := strings.Cut(owner, "/")
	evidence := model.Evidence{Site: model.Position{File: "controller.go", Line: 7}}
	for _, dir := range dirs {
		evidence.Programs = append(evidence.Programs, model.Program{Dir: dir})
	}
	return model.Need{
		Kind: schema.GroupVersionKind{Group: group, Version: "v1", Kind: "Owner"}, Resource: resource + "/finalizers", Verbs: []string{"update"},
		Scope: model.Namespaced, Write: true, Severity: model.Error, Evidence: []model.Evidence{evidence},
		Dependents: []schema.GroupResource{{Group: "apps", Resource: "deployments"}},
	}
}

func clusterNeed() model.Need {
	need := ownerNeed("acme.io/widgets", "cmd")
	need.Scope = model.ClusterScoped
	return need
}

// scenario is a project, and all that a plan must say of it.
type scenario struct {
	files tree
	// needs default to the finalizers of widgets in the program "cmd".
	needs    []model.Need
	programs []model.Program
	roles    []string
	options  roleplan.Options
	// want lists, in any order, "fill FILE", "open FILE", each with " with VALUES" for a chart's
	// and " by COMMAND" for a generated file, and finding codes.
	want []string
	// edited holds the files whose new text is checked in full.
	edited tree
}

func (s scenario) discover(p *project.Project) (*roleplan.Roles, error) {
	cfg, err := config.Load(p)
	if err != nil {
		return nil, err
	}
	return roleplan.Discover(p, cfg, s.roles)
}

func (s scenario) allNeeds() []model.Need {
	if s.needs == nil {
		return []model.Need{ownerNeed("acme.io/widgets", "cmd")}
	}
	return s.needs
}

func (s scenario) plan(p *project.Project) (roleplan.Plan, error) {
	found, err := s.discover(p)
	if err != nil {
		return roleplan.Plan{}, err
	}
	return found.Plan(s.allNeeds(), s.programs, s.options)
}

func summary(plan roleplan.Plan) []string {
	var lines []string
	for _, gap := range plan.Gaps {
		line := map[bool]string{true: "fill ", false: "open "}[gap.Filled] + cmp.Or(gap.Role.Position.File, "nowhere")
		line += model.With(gap.Values)
		if gap.Regenerate != "" {
			line += " by " + gap.Regenerate
		}
		lines = append(lines, line)
	}
	for _, finding := range plan.Findings {
		lines = append(lines, finding.Code.ID)
	}
	slices.Sort(lines)
	return lines
}

// check also holds every plan to the promises: it only adds, what it leaves
// open comes with lines to paste, and a second run has nothing to write.
func (s scenario) check(t *testing.T) roleplan.Plan {
	t.Helper()
	plan, err := s.plan(s.files.write(t))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := summary(plan), slices.Sorted(slices.Values(s.want)); !slices.Equal(got, want) {
		t.Fatalf("got  %q\nwant %q\n%+v\n%+v", got, want, plan.Gaps, plan.Findings)
	}
	for _, gap := range plan.Gaps {
		if !gap.Filled && !strings.Contains(gap.Paste, gap.Need.Resource) {
			t.Errorf("the open gap in %s has no lines to paste", gap.Role.Position)
		}
	}
	after := s.files.with()
	for _, edit := range plan.Edits {
		if string(edit.Before) != s.files[edit.Path] || !isSubsequence(edit.Before, edit.After) {
			t.Errorf("%s lost bytes:\n%s", edit.Path, edit.After)
		}
		after[edit.Path] = string(edit.After)
	}
	for name, want := range s.edited {
		if after[name] != want {
			t.Errorf("%s is\n%s\nwant\n%s", name, after[name], want)
		}
	}
	s.checkSecondRun(t, after, plan)
	return plan
}

func (s scenario) checkSecondRun(t *testing.T, files tree, first roleplan.Plan) {
	t.Helper()
	second, err := s.plan(files.write(t))
	if err != nil {
		t.Fatal(err)
	}
	stillOpen := slices.DeleteFunc(slices.Clone(first.Gaps), func(gap model.Gap) bool { return gap.Filled })
	if len(second.Edits) > 0 || len(second.Gaps) != len(stillOpen) {
		t.Errorf("a second run finds %q", summary(second))
	}
}

func isSubsequence(part, whole []byte) bool {
	for _, b := range part {
		at := bytes.IndexByte(whole, b)
		if at < 0 {
			return false
		}
		whole = whole[at+1:]
	}
	return true
}

func run(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s.check(t)
		})
	}
}
