package ruleedit

import "go.yaml.in/yaml/v3"

// descendants lists the nodes and all below them in the file's order. It follows no alias.
func descendants(nodes ...*yaml.Node) []*yaml.Node {
	var all []*yaml.Node
	for _, node := range nodes {
		all = append(append(all, node), descendants(node.Content...)...)
	}
	return all
}

func isFlow(node *yaml.Node) bool { return node != nil && node.Style&yaml.FlowStyle != 0 }

func isFilledList(node *yaml.Node) bool {
	return node != nil && node.Kind == yaml.SequenceNode && len(node.Content) > 0
}

func lastChild(node *yaml.Node) *yaml.Node { return node.Content[len(node.Content)-1] }
