package needs_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/kube/kinds"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

const crds = `kind: CustomResourceDefinition
spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: gizmos}, versions: [{name: v1}, {name: v0, served: false}]}
---
kind: CustomResourceDefinition
spec: {group: other.io, scope: Namespaced, names: {kind: Monitor, plural: monitors}, versions: [{name: v1beta1}]}
`

// catalog knows the project's own Widget, and a copy of one CRD of another project.
func catalog(t *testing.T) *kinds.Catalog {
	t.Helper()
	loaded, err := kinds.Load(project.New(t.TempDir(), map[string][]byte{"crds.yaml": []byte(crds)}))
	if err != nil {
		t.Fatal(err)
	}
	loaded.Declare([]model.DeclaredKind{{Kind: kind("example.com/v1 Widget"), Position: model.Position{File: "api/types.go"}}})
	return loaded
}

func kind(text string) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(strings.Split(text, " ")[0], strings.Split(text, " ")[1])
}

func at(line int) model.Evidence {
	return model.Evidence{Site: model.Position{File: "main.go", Line: line}}
}

func spelled(owner string) model.Ownership {
	return model.Ownership{Owner: kind(owner), Spelled: true, Blocking: true, Evidence: at(1)}
}

func TestOwnership(t *testing.T) {
	const widgets = "update on gizmos/finalizers in example.com"
	tests := map[string]struct {
		ownership model.Ownership
		need      string
		// finding is the severity and code, and fix a part of the advice.
		finding, fix string
	}{
		"plural of the CRD":     {ownership: spelled("example.com/v1 Widget"), need: widgets},
		"lower case":            {ownership: spelled("example.com/v1 widget"), need: widgets},
		"version unknown":       {ownership: spelled("example.com/ Widget"), need: widgets},
		"built in":              {ownership: spelled("apps/v1 Deployment"), need: "update on deployments/finalizers in apps"},
		"core":                  {ownership: spelled("v1 ConfigMap"), need: "update on configmaps/finalizers in the core group"},
		"foreign group":         {ownership: spelled("far.away/v1 Policy"), need: "update on policies/finalizers in far.away"},
		"sibling of a copy":     {ownership: spelled("other.io/v1 Probe"), need: "update on probes/finalizers in other.io"},
		"newer than a copy":     {ownership: spelled("other.io/v1 Monitor"), need: "update on monitors/finalizers in other.io"},
		"not blocking":          {ownership: model.Ownership{Owner: kind("example.com/v1 Widget")}},
		"misspelt":              {ownership: spelled("example.com/v1 WidGet"), finding: "error unknown-owner-kind", fix: `"Widget"`},
		"plural for kind":       {ownership: spelled("other.io/v1 monitors"), finding: "error unknown-owner-kind", fix: `"Monitor"`},
		"no such kind":          {ownership: spelled("example.com/v1 Gadget"), finding: "error unknown-owner-kind", fix: ".ownerrbac.yaml"},
		"version not served":    {ownership: spelled("example.com/v0 Widget"), finding: "error unknown-owner-kind", fix: "served: v1"},
		"no such version":       {ownership: spelled("apps/v9 Deployment"), finding: "error unknown-owner-kind", fix: "served: v1"},
		"group left out":        {ownership: spelled("v1 Widget"), finding: "error unknown-owner-kind", fix: `"example.com/v1"`},
		"version left out":      {ownership: spelled("apps Deployment"), finding: "error unknown-owner-kind", fix: `"apps/v1"`},
		"core spelt as a group": {ownership: spelled("core/v1 Pod"), finding: "error unknown-owner-kind", fix: `APIVersion "v1"`},
		"empty kind":            {ownership: spelled("v1 "), finding: "error unknown-owner-kind", fix: "Set Kind"},
		"wildcard group":        {ownership: spelled("*.io/v1 Widget"), finding: "error invalid-resource"},
		"wildcard plural":       {ownership: model.Ownership{Owner: kind("example.com/v1 Widget"), Resource: "*", Blocking: true}, finding: "error invalid-resource"},
		"removed version": {
			ownership: spelled("extensions/v1beta1 Deployment"),
			need:      "update on deployments/finalizers in extensions", finding: "warning removed-owner-version",
		},
		"marker names the plural": {
			ownership: model.Ownership{Owner: kind("example.com/v1 Gadget"), Resource: "gadgetry", Spelled: true, Blocking: true},
			need:      "update on gadgetry/finalizers in example.com",
		},
		"namespaced owner of a namespace": {
			ownership: model.Ownership{Owner: kind("example.com/v1 Widget"), Dependents: []schema.GroupVersionKind{kind("v1 Secret"), kind("v1 Namespace")}},
			finding:   "warning namespaced-owner", fix: "Give the Namespace",
		},
		"cluster-scoped owner of a namespace": {
			ownership: model.Ownership{Owner: kind("v1 Node"), Dependents: []schema.GroupVersionKind{kind("v1 Namespace")}},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			derived, findings := needs.Derive(model.Source{Ownerships: []model.Ownership{test.ownership, test.ownership}}, catalog(t), needs.Options{})
			var gotNeed, gotFinding, gotFix string
			for _, need := range derived {
				gotNeed += need.String()
			}
			for _, finding := range findings {
				gotFinding, gotFix = gotFinding+finding.Severity.String()+" "+finding.Code.ID, finding.Fix
			}
			if gotNeed != test.need || gotFinding != test.finding || !strings.Contains(gotFix, test.fix) {
				t.Errorf("got need %q, finding %q, fix %q\nwant %q, %q, %q", gotNeed, gotFinding, gotFix, test.need, test.finding, test.fix)
			}
		})
	}
}

func TestStrongRulesAreWrittenOnlyOnRequest(t *testing.T) {
	source := model.Source{
		Adoptions: []model.Adoption{
			{Dependent: kind("v1 Secret"), Evidence: at(1)},
			{Dependent: kind("v1 Secret"), Certain: true, Evidence: at(2)},
			{Dependent: kind("v1 Service"), Requested: true, Evidence: at(3)},
		},
		Managed: []model.ManagedKind{
			{Kind: kind("batch/v1 Job"), Verbs: []string{"get"}, Evidence: at(4)},
			{Kind: kind("batch/v1 Job"), Verbs: []string{"get", "watch"}, Condition: "hooks", Evidence: at(5)},
			{Kind: kind("other.io/v1 Monitor"), Verbs: []string{"get"}, Condition: "metrics", Evidence: at(6)},
		},
	}
	for _, options := range []needs.Options{{}, {Delete: true}, {ChartKinds: true}} {
		derived, _ := needs.Derive(source, catalog(t), options)
		var got []string
		for _, need := range derived {
			got = append(got, fmt.Sprint(need, " ", need.Severity, " ", need.Sites(), " ", need.Write))
		}
		want := []string{
			fmt.Sprint("delete on secrets in the core group error [main.go:2 main.go:1] ", options.Delete),
			"delete on services in the core group warning [main.go:3] true",
			fmt.Sprint("get, watch on jobs in batch error [main.go:4 main.go:5] ", options.ChartKinds),
			fmt.Sprint("get on monitors in other.io warning [main.go:6] ", options.ChartKinds),
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %+v:\ngot  %q\nwant %q", options, got, want)
		}
	}
}

func TestOneProgramsDeleteNeedIsNotAnothers(t *testing.T) {
	of := func(dir string) model.Evidence { return model.Evidence{Programs: []model.Program{{Dir: dir}}} }
	derived, _ := needs.Derive(model.Source{Adoptions: []model.Adoption{
		{Dependent: kind("v1 Secret"), Evidence: of("manager")},
		{Dependent: kind("v1 Secret"), Certain: true, Evidence: of("tool")},
	}}, catalog(t), needs.Options{})
	if len(derived) != 2 || derived[1].Severity != model.Warning || derived[1].Evidence[0].Programs[0].Dir != "manager" {
		t.Errorf("got %+v", derived)
	}
	if distinct := needs.Distinct(derived); len(distinct) != 1 || len(distinct[0].Evidence) != 2 {
		t.Errorf("got %+v", distinct)
	}
}
