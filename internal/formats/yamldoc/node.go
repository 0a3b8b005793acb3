package yamldoc

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Entry is one key of a mapping with its value, as they stand in the file.
type Entry struct {
	Key, Value *yaml.Node
}

// Resolve returns the node that an alias stands for, and any other node as it is.
func Resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsNull reports whether a value is absent, empty or null.
func IsNull(node *yaml.Node) bool {
	return node == nil || node.ShortTag() == "!!null"
}

// Entries lists a mapping's entries with merge keys (<<) expanded. Where a key
// repeats, the last one counts, as it does for kubectl. Other nodes have none.
func Entries(node *yaml.Node) []Entry {
	if node = Resolve(node); node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	entries := make([]Entry, 0, len(node.Content)/2)
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := Resolve(pair[0]), pair[1]
		if key.Tag != "!!merge" {
			entries = append(entries, Entry{key, value})
			continue
		}
		entries = append(entries, Entries(value)...)
		// In a list of merged mappings the first one wins.
		for _, merged := range slices.Backward(Items(value)) {
			entries = append(entries, Entries(merged)...)
		}
	}
	return entries
}

// Items lists the items of the sequence at a path below node, with aliases resolved.
func Items(node *yaml.Node, path ...string) []*yaml.Node {
	if node = Lookup(node, path...); node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	items := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		items[i] = Resolve(item)
	}
	return items
}

// Lookup returns the value at a path of keys and decimal indexes below node,
// through aliases and merge keys. It returns nil if there is none.
func Lookup(node *yaml.Node, path ...string) *yaml.Node {
	for _, step := range path {
		node = Child(node, step).Value
	}
	return Resolve(node)
}

// Child returns the entry that one key or decimal index names. Its value may be
// an alias, and is nil if there is none. An item of a sequence has no key.
func Child(node *yaml.Node, step string) Entry {
	if node = Resolve(node); node != nil && node.Kind == yaml.SequenceNode {
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(node.Content) {
			return Entry{Value: node.Content[index]}
		}
	}
	for _, entry := range slices.Backward(Entries(node)) {
		if entry.Key.Value == step {
			return entry
		}
	}
	return Entry{}
}

// Text returns the scalar at a path below node, or "" if there is none.
func Text(node *yaml.Node, path ...string) string {
	if node = Lookup(node, path...); IsNull(node) || node.Kind != yaml.ScalarNode {
		return ""
	}
	return node.Value
}
