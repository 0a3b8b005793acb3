package yamldoc

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// MaxAliasBytes is the most that the aliases of one file may stand for in all.
// A value counts as its text and at least [bytesPerValue].
const MaxAliasBytes = 4 << 20

const bytesPerValue = 4

// aliasBudget measures what aliases expand to without expanding them.
type aliasBudget struct {
	file string
	// sizes holds the expanded size of each anchored node that has been left.
	sizes map[*yaml.Node]int
	spent int
}

func (b *aliasBudget) measure(node *yaml.Node) (int, error) {
	if node.Kind == yaml.AliasNode {
		size, complete := b.sizes[node.Alias]
		if !complete {
			return 0, inputError(b.file, node.Line, fmt.Errorf("the anchor %q contains itself", node.Value))
		}
		if b.spent += size; b.spent > MaxAliasBytes {
			return 0, inputError(b.file, node.Line, fmt.Errorf("YAML aliases expand past the limit of %d MiB", MaxAliasBytes>>20))
		}
		return size, nil
	}
	size := max(len(node.Value), bytesPerValue)
	for _, child := range node.Content {
		childSize, err := b.measure(child)
		if err != nil {
			return 0, err
		}
		size += childSize
	}
	if node.Anchor != "" {
		b.sizes[node] = size
	}
	return size, nil
}
