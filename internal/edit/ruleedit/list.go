package ruleedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/kube/rbacrule"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// list is a list of rules as it stands in a file.
type list struct {
	source   source
	roots    []*yaml.Node
	position model.Position
	// parent holds the list under name. It is nil for a list that is a whole document.
	parent *yaml.Node
	name   string
	// key and node are nil where the file lacks them.
	key, node *yaml.Node
	rules     []rbacv1.PolicyRule
}

func findList(file string, text []byte, at Target) (*list, error) {
	roots, err := yamldoc.Roots(file, text)
	if err != nil {
		return nil, err
	}
	found := &list{source: newSource(string(text)), roots: roots, position: model.Position{File: file}}
	documents := yamldoc.Documents(file, roots)
	if len(documents) == 0 && len(at.Path) == 0 {
		return found, nil
	}
	if at.Document >= len(documents) {
		return nil, &model.InputError{Position: found.position, Cause: errors.New("has no such document")}
	}
	document := documents[at.Document]
	found.position, found.node = document.Position, document.Node
	if len(at.Path) > 0 {
		parentPath := at.Path[:len(at.Path)-1]
		found.parent, found.name = yamldoc.Lookup(document.Node, parentPath...), at.Path[len(parentPath)]
		entry := yamldoc.Child(found.parent, found.name)
		found.key, found.node = entry.Key, yamldoc.Resolve(entry.Value)
		if found.node == nil && (found.parent == nil || found.parent.Kind != yaml.MappingNode) {
			return nil, unsafeAt(found.position, fmt.Sprintf("nothing can hold %q", strings.Join(at.Path, ".")))
		}
	}
	return found, document.DecodeNode(found.node, &found.rules)
}

// checkUnshared refuses a list that an alias repeats: a rule added for one role
// would widen the other too.
func (l *list) checkUnshared() error {
	for _, node := range descendants(l.roots...) {
		if node.Kind == yaml.AliasNode && slices.Contains(descendants(node.Alias), cmp.Or(l.node, l.parent)) {
			position := model.Position{File: l.position.File, Line: node.Line, Column: node.Column}
			return unsafeAt(position, fmt.Sprintf("the alias *%s shares these rules, so both places would get the addition", node.Value))
		}
	}
	return nil
}

// prove reads the edited text again: the list must grant the old rules and the
// additions and no more, and all else must be as it was.
func prove(before *list, edited []byte, at Target, additions []rbacv1.PolicyRule) error {
	wanted := slices.Concat(before.rules, additions)
	after, err := findList(before.position.File, edited, at)
	if err != nil || !rbacrule.Equivalent(after.rules, wanted) || !sameOutside(before, after, before.roots, after.roots) {
		return unsafeAt(before.position, noPlace)
	}
	return nil
}

func sameOutside(before, after *list, old, now []*yaml.Node) bool {
	return slices.EqualFunc(before.others(old), after.others(now), func(a, b *yaml.Node) bool {
		return a.Kind == b.Kind && a.Tag == b.Tag && a.Value == b.Value && a.Anchor == b.Anchor &&
			sameOutside(before, after, a.Content, b.Content)
	})
}

// others returns the nodes without the list and its key.
func (l *list) others(nodes []*yaml.Node) []*yaml.Node {
	if !slices.Contains(nodes, l.node) {
		return nodes
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(node *yaml.Node) bool { return node == l.node || node == l.key })
}
