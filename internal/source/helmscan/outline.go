package helmscan

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
)

// parseOutline tries less and less of a document, since text that was rendered
// under an assumption is often invalid in a part that does not matter.
func parseOutline(document string) (root *yaml.Node, err error) {
	lines := significantLines(document)
	if len(lines) == 0 {
		return nil, nil
	}
	head := topLevel(lines, "apiVersion", "kind", "metadata", "items")
	attempts := []string{head, document, keyLines(head), topLevel(lines, "apiVersion", "kind")}
	if head == "" || strings.HasPrefix(strings.TrimSpace(lines[0]), "{") {
		attempts = []string{document}
	}
	for _, attempt := range attempts {
		var roots []*yaml.Node
		if roots, err = yamldoc.Roots("", []byte(attempt)); err == nil && len(roots) > 0 {
			return roots[0], nil
		}
	}
	return nil, err
}

func significantLines(document string) []string {
	return slices.DeleteFunc(strings.Split(document, "\n"), func(line string) bool {
		line = strings.TrimSpace(line)
		return line == "" || line[0] == '#'
	})
}

// topLevel keeps the blocks of the given keys. That also spares parsing a large spec.
func topLevel(lines []string, keys ...string) string {
	var kept strings.Builder
	margin, keep := indentOf(lines[0]), false
	for _, line := range lines {
		if indentOf(line) <= margin && !strings.HasPrefix(strings.TrimSpace(line), "- ") {
			keep = slices.Contains(keys, keyOf(line))
		}
		if keep {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}

var headerKeys = []string{
	"apiVersion", "kind", "items", "metadata", "namespace", "annotations",
	"helm.sh/hook", "helm.sh/resource-policy", "ownerReferences", "blockOwnerDeletion",
}

// keyLines keeps the lines of the keys that matter, and the dash of each item of a list.
func keyLines(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		item, isItem := strings.CutPrefix(strings.TrimSpace(line), "- ")
		switch {
		case slices.Contains(headerKeys, keyOf(item)):
			kept.WriteString(line)
		case isItem:
			kept.WriteString(line[:indentOf(line)] + "-\n")
		}
	}
	return kept.String()
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func keyOf(line string) string {
	key, _, _ := strings.Cut(line, ":")
	return strings.Trim(key, ` "'`)
}
