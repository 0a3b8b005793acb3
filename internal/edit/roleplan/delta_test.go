package roleplan_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ownerrbac/ownerrbac/internal/edit/markeredit"
	"github.com/ownerrbac/ownerrbac/internal/edit/roleplan"
	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/testkit/testtool"
)

const (
	ownNamespace    = "system"
	jobsNamespace   = "jobs"
	overlayPrefix   = "prod-"
	aggregateToView = "rbac.authorization.k8s.io/aggregate-to-view"
)

var sampleResources = []schema.GroupResource{
	{Resource: "configmaps"}, {Resource: "services"}, {Group: "apps", Resource: "deployments"}, {Group: "batch", Resource: "jobs"},
	{Group: "acme.io", Resource: "widgets"}, {Group: "acme.io", Resource: "widgets/status"},
}

// sampler draws the roles, needs and other holders of one project.
type sampler struct {
	*rand.Rand

	// otherHolder is "", "Group", "ServiceAccount" or "label". It shares the operator's ClusterRole in at least one rendering.
	otherHolder string
}

func (s sampler) pickSome[T any](choices []T, minCount int) []T {
	shuffled := slices.Clone(choices)
	s.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	return shuffled[:minCount+s.IntN(len(choices)-minCount+1)]
}

func (s sampler) pickVerbs() []string {
	return s.pickSome([]string{"get", "update", "patch", "delete"}, 1)
}

func (s sampler) drawRules() []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, resource := range s.pickSome(sampleResources, 2) {
		rule := rbacv1.PolicyRule{APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}, Verbs: s.pickVerbs()}
		if s.IntN(4) == 0 {
			rule.ResourceNames = []string{"one"}
		}
		rules = append(rules, rule)
	}
	return rules
}

func (s sampler) drawNeeds(namespaces []model.Namespace) []model.Need {
	var drawn []model.Need
	for _, resource := range s.pickSome(sampleResources, 2) {
		need := ownerNeed(resource.Group+"/"+resource.Resource, "cmd")
		need.Purpose, need.Resource, need.Verbs, need.Dependents = needs.Send, resource.Resource, s.pickVerbs(), nil
		need.Namespace = namespaces[s.IntN(len(namespaces))]
		if s.IntN(2) == 0 {
			need.Names = s.pickSome([]string{"one", "two"}, 1)
		}
		drawn = append(drawn, need)
	}
	return drawn
}

func (s sampler) formatRules(rules []rbacv1.PolicyRule) string {
	var text strings.Builder
	for _, rule := range rules {
		fmt.Fprintf(&text, "- apiGroups: %q\n  resources: %s\n", rule.APIGroups, rule.Resources)
		if len(rule.ResourceNames) > 0 {
			fmt.Fprintf(&text, "  resourceNames: %s\n", rule.ResourceNames)
		}
		if s.IntN(2) == 0 {
			text.WriteString("  verbs: [" + strings.Join(rule.Verbs, ", ") + "]\n")
		} else {
			text.WriteString("  verbs:\n  - " + strings.Join(rule.Verbs, "\n  - ") + "\n")
		}
	}
	return text.String()
}

func (s sampler) formatMarkers(rules []rbacv1.PolicyRule, namespace string) string {
	var text strings.Builder
	for _, rule := range rules {
		fmt.Fprintf(&text, "// +kubebuilder:rbac:groups=%s,resources=%s", cmp.Or(rule.APIGroups[0], "core"), rule.Resources[0])
		if len(rule.ResourceNames) > 0 {
			text.WriteString(",resourceNames=" + rule.ResourceNames[0])
		}
		if namespace != "" {
			text.WriteString(",namespace=" + namespace)
		}
		form := []string{"%s", "%s;", "{%s}"}[s.IntN(3)]
		separator := map[bool]string{true: ",", false: ";"}[form == "{%s}"]
		fmt.Fprintf(&text, ",verbs="+form+"\n", strings.Join(rule.Verbs, separator))
	}
	return text.String()
}

// formatOtherBinding binds the operator's ClusterRole to the other holder, if that is a subject.
func (s sampler) formatOtherBinding(roleName string) string {
	if s.otherHolder == "" || s.otherHolder == "label" {
		return ""
	}
	return "---\n" + formatBinding("other", roleName, "{kind: "+s.otherHolder+", name: auditor, namespace: system}")
}

func formatBinding(name, roleName, subject string) string {
	return "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: " + name + "}\n" +
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: " + roleName + "}\nsubjects:\n- " + subject + "\n"
}

// formatRoles returns the operator's ClusterRole, bound, and in half of the projects a Role in its namespace.
func (s sampler) formatRoles() string {
	text := bound("ClusterRole", account, account, s.formatRules(s.drawRules()))
	if s.otherHolder == "label" {
		text = strings.Replace(text, "metadata:\n", "metadata:\n  labels: {"+aggregateToView+": \"true\"}\n", 1)
	}
	if s.IntN(2) == 0 {
		text = documents(text, inNamespace(ownNamespace, bound("Role", "local", account, s.formatRules(s.drawRules()))))
	}
	return text
}

var operatorWorkload = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: " + account + ", namespace: system}\n---\n" +
	strings.Replace(deployment(account, account, operatorImage), "metadata:\n", "metadata:\n  namespace: system\n", 1)

func joinManifests(files tree) string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, ".yaml") {
			texts = append(texts, files[name])
		}
	}
	return documents(texts...)
}

// roleFormat generates projects of one format, and renders them as the real tools do.
type roleFormat struct {
	generate func(sampler) tree
	render   func(*testing.T, tree) []string
	// values holds the chart values of each rendering that differ from the defaults, as a gap names them.
	values []string
	// hasOtherNamespaces is set if the format can hold a Role outside the operator's namespace.
	hasOtherNamespaces bool
}

var roleFormats = map[string]roleFormat{
	"plain manifests": {
		hasOtherNamespaces: true,
		generate: func(s sampler) tree {
			return module.with(tree{"k8s/rbac.yaml": s.formatRoles(), "k8s/rest.yaml": operatorWorkload + s.formatOtherBinding(account)})
		},
		render: func(_ *testing.T, files tree) []string { return []string{joinManifests(files)} },
	},
	"markers": {
		hasOtherNamespaces: true,
		generate: func(s sampler) tree {
			source := "package controller\n\n" + s.formatMarkers(s.drawRules(), "")
			bindings := binding("ClusterRoleBinding", "ClusterRole", account, account)
			if s.IntN(2) == 0 {
				source += s.formatMarkers(s.drawRules(), ownNamespace)
				bindings = documents(bindings, inNamespace(ownNamespace, binding("RoleBinding", "Role", account, account)))
			}
			return module.with(tree{
				"Makefile": "manifests:\n\tcontroller-gen rbac:roleName=" + account + " paths=./...\n", "controller.go": source,
				"config/rbac/rest.yaml": documents(bindings, operatorWorkload) + s.formatOtherBinding(account),
			})
		},
		render: func(t *testing.T, files tree) []string {
			t.Helper()
			regenerated := files.with(tree{scaffoldRole: generateRoles(t, files["controller.go"], account)})
			return []string{joinManifests(files), joinManifests(regenerated)}
		},
	},
	"overlays": {
		generate: func(s sampler) tree {
			const patch = "patches:\n- target: {kind: ClusterRole}\n  patch: '- {op: add, path: /rules/1/verbs/-, value: create}'\n"
			return module.with(tree{
				"base/kustomization.yaml": "resources: [rbac.yaml, workload.yaml]\n",
				"base/rbac.yaml":          s.formatRoles(), "base/workload.yaml": operatorWorkload,
				"dev/kustomization.yaml":  "resources: [../base]\n" + patch,
				"prod/kustomization.yaml": "namespace: system\nnamePrefix: " + overlayPrefix + "\nresources: [../base, other.yaml]\n",
				"prod/other.yaml":         "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n" + s.formatOtherBinding(account),
			})
		},
		render: func(t *testing.T, files tree) []string {
			t.Helper()
			return []string{buildOverlay(t, files, "base"), buildOverlay(t, files, "dev"), buildOverlay(t, files, "prod")}
		},
	},
	"charts": {
		values:             []string{"", "s0=true", "s1=true", "s0=true, s1=true"},
		hasOtherNamespaces: true,
		generate: func(s sampler) tree {
			templatize := strings.NewReplacer(": "+account, ": "+release, "namespace: system", "namespace: {{ .Release.Namespace }}").Replace
			workload := deployment(release, release, "{{ .Values.image }}")
			conditionalRule := "rules:\n{{- if .Values.s0 }}\n" + rules("core pods get") + "{{- end }}\n"
			return helmChart("ClusterRole", "", "s0: false\ns1: false\n").with(tree{
				roleTemplate:                      strings.Replace(templatize(s.formatRoles()), "rules:\n", conditionalRule, 1),
				"chart/templates/other.yaml":      "{{- if .Values.s1 }}\n" + s.formatOtherBinding(release) + "{{- end }}\n",
				"chart/templates/deployment.yaml": inNamespace("{{ .Release.Namespace }}", workload),
			})
		},
		render: func(t *testing.T, files tree) (renderings []string) {
			t.Helper()
			p := files.write(t)
			for bits := range 4 {
				renderings = append(renderings, renderChart(t, p, chart.Values{"s0": bits&1 != 0, "s1": bits&2 != 0}))
			}
			return renderings
		},
	},
	"bundles": {
		generate: func(s sampler) tree {
			text := csv("clusterPermissions", s.formatRules(s.drawRules()))
			if s.IntN(2) == 0 {
				text += indent("permissions:\n- serviceAccountName: "+account+"\n  rules:\n"+indent(s.formatRules(s.drawRules()), 2), 6)
			}
			return module.with(tree{"bundle/manifests/csv.yaml": text})
		},
		render: func(_ *testing.T, files tree) []string { return []string{files["bundle/manifests/csv.yaml"]} },
	},
}

// planWithMarkers returns the plan for needs, and the files after its edits and those of the markers.
func planWithMarkers(t *testing.T, files tree, needed []model.Need) (roleplan.Plan, tree) {
	t.Helper()
	p := files.write(t)
	plan, err := scenario{needs: needed, options: roleplan.Options{Whole: true}}.plan(p)
	testtool.Must(t, err)
	edited := files.with()
	for _, edit := range slices.Concat(plan.Edits, planMarkers(t, p.With(plan.Edits...), plan, needed)) {
		edited[edit.Path] = string(edit.After)
	}
	return plan, edited
}

func planMarkers(t *testing.T, p *project.Project, plan roleplan.Plan, needed []model.Need) []model.Edit {
	t.Helper()
	filled := slices.DeleteFunc(slices.Clone(plan.Gaps), func(gap model.Gap) bool { return !gap.Filled })
	additions, err := markeredit.ListAdditions(p, plan.Match.Generator, plan.ListGeneratedFiles(), filled, needed)
	testtool.Must(t, err)
	result, err := markeredit.Plan(p, plan.Match.Generator, additions)
	testtool.Must(t, err)
	return result.Edits
}

// listAddedGrants returns what the report says that the operator's account gains in a rendering with values.
func listAddedGrants(gaps []model.Gap, values string) sets.Set[grant] {
	added := sets.New[grant]()
	for _, gap := range gaps {
		namespace := ""
		if gap.Need.Namespace.IsConfined() || gap.Role.Kind == "Role" {
			namespace = cmp.Or(gap.Need.Namespace.Name, ownNamespace)
		}
		if need := gap.Need; gap.Filled && strings.Contains(values, gap.Values) {
			rule := rbacv1.PolicyRule{
				APIGroups: []string{need.Kind.Group}, Resources: []string{need.Resource}, ResourceNames: need.Names, Verbs: need.Verbs,
			}
			added = added.Union(expandRules(account, namespace, rule))
		}
	}
	return added
}

// In every rendering and for every subject, after = before + the permissions that the report lists as added.
func TestEditAddsExactlyTheReportedPermissions(t *testing.T) {
	t.Parallel()
	const seedCount = 40
	for name, format := range roleFormats {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			editedCount := 0
			for seed := range uint64(seedCount) {
				if checkRandomProject(t, format, seed) {
					editedCount++
				}
			}
			if editedCount < seedCount/2 {
				t.Errorf("only %d of %d projects were edited", editedCount, seedCount)
			}
		})
	}
}

func checkRandomProject(t *testing.T, format roleFormat, seed uint64) (isEdited bool) {
	t.Helper()
	s := sampler{Rand: rand.New(rand.NewPCG(seed, 21))}
	s.otherHolder = []string{"", "", "", "Group", "ServiceAccount", "label"}[s.IntN(6)]
	files := format.generate(s)
	if source, hasMarkers := files["controller.go"]; hasMarkers {
		files[scaffoldRole] = generateRoles(t, source, account)
	}
	namespaces := []model.Namespace{{}, {Class: model.AllNamespaces}, {Class: model.OwnNamespace}}
	if format.hasOtherNamespaces {
		namespaces = append(namespaces, model.Namespace{Class: model.ConstantNamespace, Name: jobsNamespace})
	}
	needed := s.drawNeeds(namespaces)
	plan, edited := planWithMarkers(t, files, needed)
	before, after := format.render(t, files), format.render(t, edited)
	for i := range before {
		values := ""
		if format.values != nil {
			values = format.values[i]
		}
		expected, actual := listGrants(t, before[i]).Union(listAddedGrants(plan.Gaps, values)), listGrants(t, after[i])
		if !actual.Equal(expected) {
			t.Fatalf("seed %d, rendering %d: unreported %v, missing %v\ngaps: %v\nbefore:\n%s\nafter:\n%s", seed, i,
				actual.Difference(expected).UnsortedList(), expected.Difference(actual).UnsortedList(), plan.Gaps, before[i], after[i])
		}
	}
	for _, gap := range plan.Gaps {
		isRefusedAsShared := s.otherHolder != "" && gap.NewRole && strings.Contains(gap.Paste, "Binding")
		if gap.Need.Write && !gap.Filled && !isRefusedAsShared {
			t.Fatalf("seed %d: %s stays open: %s\n%s", seed, gap.Need, gap.Reason, before[0])
		}
	}
	// A rule that was refused for a shared role can go to a Role that the first run has added for the same resource.
	if slices.ContainsFunc(plan.Gaps, func(gap model.Gap) bool { return gap.Need.Write && !gap.Filled }) {
		return len(plan.Edits) > 0
	}
	second, editedTwice := planWithMarkers(t, edited, needed)
	for name, text := range editedTwice {
		if text != edited[name] {
			t.Fatalf("seed %d: a second run changes %s for the gaps %v, from\n%s\nto\n%s", seed, name, second.Gaps, edited[name], text)
		}
	}
	return len(plan.Edits) > 0
}
