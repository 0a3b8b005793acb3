package markeredit_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/edit/markeredit"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/needs"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/controllergen"
)

func TestMarkerThatControllerGenWouldMishandleIsReported(t *testing.T) {
	const collidingMarkers = "// @groups=a;b,resources=jobs,verbs=get\n// @groups=a,resources=jobs,verbs=list\n"
	listJobs := model.Need{Kind: schema.GroupVersionKind{Group: "b"}, Resource: "jobs", Verbs: []string{"list"}}
	for name, c := range map[string]struct {
		version, markers string
		need             model.Need
	}{
		"the merged rule replaces another": {"v0.19.0", collidingMarkers, listJobs},
		"the version drops URLs":           {"v0.16.1", "// " + secrets + "\n", model.Need{URL: "/metrics", Verbs: []string{"get"}}},
	} {
		files := markerCase{files: map[string]string{site: head + c.markers}}.content(false, asIs)
		files["Makefile"] = append(files["Makefile"], "CONTROLLER_TOOLS_VERSION ?= "+c.version+"\n"...)
		p := project.New(t.TempDir(), files)
		c.need.Purpose, c.need.Evidence = needs.Send, []model.Evidence{{Site: model.Position{File: site, Line: 1}}}
		result, err := markeredit.Plan(p, controllergen.Find(p), []markeredit.Addition{{Need: c.need}})
		isReported := len(result.Findings) == 1 && strings.Contains(result.Findings[0].Message, "removed by controller-gen")
		if err != nil || len(result.Edits) > 0 || !isReported {
			t.Errorf("%s: %d edits, findings %+v, error %v", name, len(result.Edits), result.Findings, err)
		}
	}
}
