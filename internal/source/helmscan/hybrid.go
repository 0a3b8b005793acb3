package helmscan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

const pluginsModule = "github.com/operator-framework/helm-operator-plugins"

func isHybrid(p *project.Project) bool { return requiresModule(p, pluginsModule) }

// findHelmVersion returns the version of Helm in the operator's binary. helm-operator 1.42 embeds Helm 3.
func findHelmVersion(p *project.Project) chart.HelmVersion {
	if isHybrid(p) && requiresModule(p, "helm.sh/helm/v4") {
		return chart.Helm4
	}
	return chart.Helm3
}

func requiresModule(p *project.Project, modulePath string) bool {
	goMod, err := p.ReadFile("go.mod")
	return err == nil && bytes.Contains(goMod, []byte(modulePath+" "))
}

// SettleHybrid returns the Go scan's result without the unresolved owners that
// the program reads from its watches file, once the Helm scan has named them.
func SettleHybrid(ofGo, ofHelm model.Source) model.Source {
	if len(ofHelm.Ownerships) == 0 {
		return ofGo
	}
	open := slices.DeleteFunc(slices.Clone(ofGo.Findings), func(finding model.Finding) bool {
		return finding.Code == codes.UnresolvedOwner && slices.ContainsFunc(finding.Chain, func(step model.Step) bool {
			return strings.Contains(step.Position.File, pluginsModule+"/pkg/watches/")
		})
	})
	ofGo.ResolvedSites = min(ofGo.BlockingSites, ofGo.ResolvedSites+len(ofGo.Findings)-len(open))
	ofGo.Findings = open
	return ofGo
}
