package proggen

import (
	"slices"
	"strings"
)

const (
	treeGroup = "trees.example.com"
	// foreignOwner owns an object in the cluster. No program's source names it.
	foreignOwner = "Foreign"
)

// ownerKind is a kind that can own, with the name under which programs import its package.
type ownerKind struct{ pkg, apiVersion, name string }

var (
	// There are many, so that an answer that leaks from one program into another seldom hides a miss.
	trees = strings.Fields(`Alder Almond Apple Aspen Bamboo Banyan Baobab Cedar Chestnut Elder Elm Fig Fir Rowan Hawthorn
		Hazel Hemlock Hornbeam Juniper Laurel Lemon Linden Willow Maple Myrtle Oak Olive Palm Pear Pine Plum Poplar`)
	decoys     = strings.Fields("Bramble Ivy Nettle Thistle")
	dependents = strings.Fields("ConfigMap PersistentVolumeClaim Pod Secret Service ServiceAccount")
	// No program sends a request for the resources that its roles name, so only the write of the role explains them.
	ruleResources = strings.Fields("endpoints events podtemplates replicationcontrollers resourcequotas")
	ruleVerbs     = strings.Fields("get list create update delete")
	builtIn       = []ownerKind{
		{"appsv1", "apps/v1", "DaemonSet"}, {"appsv1", "apps/v1", "Deployment"}, {"appsv1", "apps/v1", "StatefulSet"},
		{"batchv1", "batch/v1", "CronJob"}, {"batchv1", "batch/v1", "Job"},
	}
)

// newOwner draws a kind that the program does not have yet.
func (g *generator) newOwner(onlyTrees bool) ownerKind {
	for {
		kind := ownerKind{"trees", treeGroup + "/v1", oneOf(g, trees)}
		if !onlyTrees && g.chance(0.2) {
			kind = oneOf(g, builtIn)
		}
		if !slices.Contains(g.program.owners, kind.name) {
			g.program.owners = append(g.program.owners, kind.name)
			return kind
		}
	}
}
