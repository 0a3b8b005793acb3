package ansible

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// The fields through which a reference can block.
const (
	flagField = "blockOwnerDeletion"
	listField = "ownerReferences"
)

// site is a place that gives one of the fields a value.
type site struct {
	position model.Position
	field    string
	// value and the mapping that holds it are nil where the text around them was not understood.
	value, mapping *yaml.Node
	// object is the dependent, or nil.
	object *yaml.Node
}

var pointer = regexp.MustCompile(`/` + listField + `(?:/[^/]+)?(/` + flagField + `)?$`)

// fieldIn returns the field that an entry sets, as its key or as the path of a JSON patch, or "".
func fieldIn(mapping *yaml.Node, entry yamldoc.Entry) (field string, value *yaml.Node) {
	if key := entry.Key.Value; key == flagField || key == listField {
		return key, yamldoc.Resolve(entry.Value)
	}
	match, value := pointer.FindStringSubmatch(pattern(yamldoc.Text(entry.Value))), yamldoc.Lookup(mapping, "value")
	switch {
	case entry.Key.Value != "path" || match == nil || value == nil:
		return "", nil
	case match[1] != "":
		return flagField, value
	}
	return listField, value
}

func (r *run) judge(at site) {
	if at.field == listField {
		if !r.isSpelled(at.value, 2) {
			r.reportUnresolved(at, "these owner references are not spelled out in the project, and may block")
		}
		return
	}
	if !r.mayBlock(at.value) {
		return
	}
	owners := r.variables.kinds(at.mapping)
	if len(owners) == 0 {
		r.reportUnresolved(at, "the owner of this blocking reference is not named by the task or its variables")
	}
	for _, owner := range owners {
		r.own(at, owner)
	}
}

// mayBlock takes a variable to be true whatever its default, since a resource's spec overrides it.
// A mapping is the field's schema in a CRD.
func (r *run) mayBlock(flag *yaml.Node) bool {
	off := []string{"", "false", "no", "n", "off", "none"}
	return flag == nil || flag.Kind == yaml.ScalarNode && !slices.Contains(off, strings.ToLower(yamldoc.Text(flag)))
}

var fileLookup = regexp.MustCompile(`\b(lookup|query|q)\(\s*["'](ansible\.builtin\.)?(template|file)["']`)

// isSpelled reports whether each reference of a list is written somewhere that is read, and so is judged there.
func (r *run) isSpelled(node *yaml.Node, depth int) bool {
	if fileLookup.MatchString(yamldoc.Text(node)) {
		return true
	}
	values := r.variables.values(node)
	return depth > 0 && len(values) > 0 && !slices.ContainsFunc(values, func(value *yaml.Node) bool {
		return slices.ContainsFunc(yamldoc.Items(value), func(item *yaml.Node) bool { return !r.isSpelled(item, depth-1) })
	})
}
