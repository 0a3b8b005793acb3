package roleformat

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/project"
	"github.com/ownerrbac/ownerrbac/internal/roles/install"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// kustomization is an overlay of manifests.
type kustomization struct{ manifests }

func (kustomization) Read(s *install.Search) { s.ReadKustomizations() }

// ProposeRole names the account as the source of its RoleBinding does, so that kustomize renames both alike.
func (kustomization) ProposeRole(d *Draft, gap *rolematch.Gap, rules []rbacv1.PolicyRule) Proposal {
	var written rbacv1.RoleBinding
	if binding := gap.Target.Binding; binding != nil {
		if documents := documentsOf(d.Current, binding.Position.File); binding.Document < len(documents) {
			_ = documents[binding.Document].Decode(&written) // Without it, the rendered names serve.
		}
	}
	return newBoundRole(gap, rules, written.Subjects).proposeBeside(d, gap)
}

// patchedLists returns the lists of rules in an overlay's patch files, outermost first.
func patchedLists(p *project.Project, overlay *install.Install) []install.Source {
	var lists []install.Source
	for _, file := range slices.Backward(overlay.Patches) {
		for _, document := range documentsOf(p, file) {
			add := func(node *yaml.Node, path ...string) {
				lists = append(lists, install.Source{Position: document.PositionOf(node), Document: document.Index, Path: path})
			}
			if yamldoc.Lookup(document.Node, "rules") != nil {
				add(document.Node, "rules")
			}
			for i, operation := range yamldoc.Items(document.Node) {
				if yamldoc.Text(operation, "path") == "/rules" {
					add(operation, strconv.Itoa(i), "value")
				}
			}
		}
	}
	return lists
}

// documentsOf parses a file that kustomize has read without an error.
func documentsOf(p *project.Project, file string) []yamldoc.Document {
	data, _ := p.ReadFile(file)
	documents, _ := yamldoc.Parse(file, data)
	return documents
}
