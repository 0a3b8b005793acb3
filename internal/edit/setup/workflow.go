package setup

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"

	"golang.org/x/mod/module"
)

// WorkflowFile is the workflow's path from the top of the git checkout.
const WorkflowFile = ".github/workflows/ownerrbac.yml"

const workflowTemplate = `name: ownerrbac
on: pull_request
permissions:
  contents: read
jobs:
  rbac:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/checkout@v5
        with:
          # Set the variable to use your own copy of ownerrbac.
          repository: ${{ vars.OWNERRBAC_REPOSITORY || '%s' }}%s
          path: .ownerrbac-action
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - uses: ./.ownerrbac-action
        with:
          working-directory: %s
`

// Workflow returns the edit that has GitHub check the operator in a folder of the checkout. A file that is there stays.
func Workflow(checkout *project.Project, folder, repository, version string) ([]model.Edit, error) {
	if checkout.Exists(WorkflowFile) {
		return nil, nil
	}
	if strings.Contains(folder, "${{") {
		return nil, fmt.Errorf("%s: GitHub would read the folder's name as an expression", folder)
	}
	ref := ""
	if module.IsPseudoVersion(version) {
		// It is no tag, and a checkout takes no short hash.
		ref = "\n          # Add ref: with the whole hash of the commit of " + version + "."
	} else if version != "" {
		ref = "\n          ref: " + version
	}
	return []model.Edit{{Path: WorkflowFile, After: fmt.Appendf(nil, workflowTemplate, repository, ref, yamldoc.Quote(cmp.Or(folder, ".")))}}, nil
}
