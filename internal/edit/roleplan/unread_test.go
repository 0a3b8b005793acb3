package roleplan_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

func TestARoleThatWasNotReadIsNamed(t *testing.T) {
	t.Parallel()
	jsonnet := func(resources string) string {
		return "{\n  kind: 'ClusterRole',\n  rules: [{ apiGroups: [g], resources: [" + resources + "], verbs: ['get'] }],\n}\n"
	}
	scoped := bound("Role", release, release, managerRules)
	for name, c := range map[string]struct {
		file, text string
		// want is empty for a file that is not worth a word.
		want string
	}{
		"Jsonnet":               {"install/role.jsonnet", jsonnet("'widgets'"), "warning 2"},
		"with the rule":         {"install/role.jsonnet", jsonnet("'widgets', 'widgets/finalizers'"), "note 2"},
		"with imported rules":   {"install/role.libsonnet", "k.rbac.v1.clusterRole.new('a') + withRules(import 'rules.json')\n", "warning 1"},
		"of another program":    {"install/role.jsonnet", jsonnet("'pods'"), ""},
		"in an example":         {"examples/role.jsonnet", jsonnet("'widgets'"), ""},
		"Terraform":             {"main.tf", "\nresource \"kubernetes_cluster_role_v1\" \"a\" {\n  rule {\n    api_groups = [\"acme.io\"]\n    verbs = [\"*\"]\n  }\n}\n", "warning 2"},
		"Python":                {"deploy.py", "client.V1ClusterRole(rules=[client.V1PolicyRule(resources=['widgets'], verbs=['get'])])\n", "warning 1"},
		"kubectl":               {"install.sh", "kubectl create clusterrole a --verb=get --resource=widgets.acme.io\n", "warning 1"},
		"a script that binds":   {"install.sh", "kubectl create clusterrolebinding a --clusterrole=view\n", ""},
		"an unknown template":   {"deploy/role.yaml.erb", role("Role", "<%= name %>", managerRules), "warning 2"},
		"inside another object": {"deploy/sync.yaml", "kind: SyncSet\nspec:\n  resources:\n  -\n" + indent(role("Role", "a", managerRules), 4), "warning 6"},
		"a patch of a remote base": {
			"overlay/kustomization.yaml", "resources: [https://example.com/base]\npatches:\n- patch: |\n" + indent(role("Role", "a", managerRules), 4), "warning 5",
		},
		"a chart's data file that no template reads": {"chart/files/role.yaml", role("Role", "a", readerRules), "warning 1"},
		"a packed subchart":                          {"chart/charts/part-1.0.0.tgz", packed(t, role("Role", "a", managerRules)), "warning 0"},
		"a third party's packed subchart":            {"chart/charts/part-1.0.0.tgz", packed(t, role("Role", "a", rules("core pods get"))), ""},
		"past the limit":                             {"deploy/all.yaml", strings.Repeat("#", project.MaxFileSize+1), "warning 0"},
		"a template that asks the cluster":           {scopedTemplate, under(`if lookup "v1" "Namespace" "" "a"`, scoped), "warning 4"},
		"a template that fails":                      {scopedTemplate, under("if .Values.scoped", scoped+"{{ include \"missing\" . }}\n"), "warning 4"},
		"a side role for old clusters": {
			scopedTemplate, under(`if semverCompare "<1.25" .Capabilities.KubeVersion.Version`, role("Role", "psp", rules("policy podsecuritypolicies use"))), "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plan, err := scenario{}.plan(helmChart("ClusterRole", managerRules+finalizerRule, "").with(tree{c.file: c.text}).write(t))
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, finding := range plan.Findings {
				if finding.Code.ID != "unread-role" || finding.Position.File != c.file {
					t.Errorf("%s: %s", finding.Position, finding.Message)
				}
				got = append(got, describe(finding))
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func packed(t *testing.T, template string) string {
	t.Helper()
	var archive strings.Builder
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	err := files.AddFS(fstest.MapFS{
		"part/Chart.yaml":          {Data: []byte("apiVersion: v2\nname: part\nversion: 1.0.0\n")},
		"part/templates/role.yaml": {Data: []byte(template)},
	})
	if err := errors.Join(err, files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

func describe(finding model.Finding) string {
	return fmt.Sprint(finding.Severity, " ", finding.Position.Line)
}
