package roleformat

import (
	"strings"

	"go.yaml.in/yaml/v3"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/edit/chartedit"
	"github.com/ownerrbac/ownerrbac/internal/edit/ruleedit"
	"github.com/ownerrbac/ownerrbac/internal/formats/chart"
	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/roles/rolematch"
)

// csv is a ClusterServiceVersion, which may be written in any other format.
type csv struct{ Format }

// ProposeRole makes the rules the first entry of clusterPermissions or of permissions.
func (csv) ProposeRole(d *Draft, gap *rolematch.Gap, rules []rbacv1.PolicyRule) Proposal {
	added, role := newBoundRole(gap, rules, nil), gap.Target.Role
	if added.otherNamespace != "" {
		// OLM creates no Role in another namespace.
		return Proposal{Paste: added.formatManifests()}
	}
	key, siblingKey := "permissions", "clusterPermissions"
	if added.isClusterWide {
		key, siblingKey = siblingKey, key
	}
	formatEntry := func(indent int) string {
		margin := strings.Repeat(" ", indent)
		return margin + "- rules:\n" + ruleedit.Format(rules, ruleedit.Style{Indent: indent + 2}) +
			margin + "  serviceAccountName: " + added.account + "\n"
	}
	proposal := Proposal{Paste: key + ":\n" + formatEntry(0)}
	file := role.Position.File
	data, _ := d.Current.ReadFile(file) // It has been read before.
	documents, _ := yamldoc.Parse(file, chart.Mask(data, func(chart.Action) string { return "x" }))
	if role.Document >= len(documents) {
		return proposal
	}
	// The path to the rules ends in the list of permissions, an index and "rules".
	strategy := yamldoc.Lookup(documents[role.Document].Node, role.Path[:len(role.Path)-3]...)
	isBlock := func(list yamldoc.Entry) bool {
		return len(yamldoc.Items(list.Value)) > 0 && list.Value.Style&yaml.FlowStyle == 0
	}
	insert := func(line int, text string) {
		proposal.Edit = model.Edit{Path: file, Before: data, After: chartedit.Insert(data, line, []byte(text))}
	}
	switch list, sibling := yamldoc.Child(strategy, key), yamldoc.Child(strategy, siblingKey); {
	case isBlock(list):
		insert(list.Key.Line+1, formatEntry(list.Value.Column-1))
	case list.Key == nil && isBlock(sibling):
		insert(sibling.Key.Line, strings.Repeat(" ", sibling.Key.Column-1)+key+":\n"+formatEntry(sibling.Value.Column-1))
	}
	return proposal
}
