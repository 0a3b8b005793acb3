package applyorder

import (
	"errors"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/kustomize"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/model/codes"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// controller-gen writes these, and a new scaffold names them before it has run.
var generatedPaths = []string{"config/crd/bases", "config/webhook/manifests.yaml", "config/rbac/role.yaml"}

func (r reader) buildOverlay(dir string) Install {
	built, err := kustomize.Build(r.project, dir)
	if err != nil {
		return Install{Partial: true, Findings: []model.Finding{r.buildFailure(dir, err)}}
	}
	overlay := Install{Steps: []Step{built.Objects}, Partial: len(built.Unread) > 0}
	for _, unread := range built.Unread {
		overlay.Findings = append(overlay.Findings, notRead(unread.Position, unread.Note))
	}
	return overlay
}

func notRead(at model.Position, what string) model.Finding {
	return codes.InstallNotRead.At(at,
		what+" is not in the project, and was not checked",
		"Render the whole install yourself, and pipe it to `ownerrbac preflight -`.")
}

func (r reader) buildFailure(dir string, err error) model.Finding {
	finding := failure("kustomize build", dir, err)
	for _, generated := range generatedPaths {
		if strings.Contains(finding.ClusterError, generated) && !r.project.Exists(generated) && r.project.Exists(project.ScaffoldFile) {
			return codes.InstallNotRead.At(finding.Position,
				"no manifest was checked: "+generated+" has not been generated yet", "Run `make manifests` first.")
		}
	}
	return finding
}

func failure(command, dir string, err error) model.Finding {
	finding := codes.InstallDoesNotBuild.At(model.Position{File: dir}, dir+" does not build", "Repair it until `"+command+" "+dir+"` works.")
	if bad, ok := errors.AsType[*model.InputError](err); ok {
		finding.Position, err = bad.Position, bad.Cause
	}
	finding.ClusterError = err.Error()
	return finding
}
