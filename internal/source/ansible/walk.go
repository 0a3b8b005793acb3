package ansible

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
)

// nameArgument finds a role's name where a module's arguments are written as one line.
var nameArgument = regexp.MustCompile(`\bname=["']?((?:\{\{.*?\}\}|[^\s"'])+)`)

// walk visits YAML for references, variables and further files. Object is the Kubernetes object around it, if any.
func (r *run) walk(file string, node, object *yaml.Node) {
	switch node.Kind {
	case yaml.ScalarNode:
		start := at(file, node)
		if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
			start.Line++
		}
		r.readText(start, node.Value)
	case yaml.SequenceNode:
		for _, item := range yamldoc.Items(node) {
			r.walk(file, item, object)
		}
	case yaml.MappingNode:
		if yamldoc.Lookup(node, "metadata") != nil {
			object = node
		}
		for _, entry := range yamldoc.Entries(node) {
			r.visit(file, node, object, entry)
		}
	}
}

func (r *run) visit(file string, mapping, object *yaml.Node, entry yamldoc.Entry) {
	key, value := entry.Key.Value, yamldoc.Resolve(entry.Value)
	if field, written := fieldIn(mapping, entry); field != "" {
		r.sites = append(r.sites, site{at(file, entry.Key), field, written, mapping, object})
	}
	// A module may be named with its collection.
	switch key[strings.LastIndex(key, ".")+1:] {
	case "name", "msg", "path", "description":
		if value.Kind == yaml.ScalarNode {
			// These speak of a reference at most.
			r.reachMentioned(file, value.Value)
			return
		}
	case "vars", "set_fact":
		r.variables.defineAll(value)
	case "register":
		r.variables.defineResult(value.Value, mapping)
	case "import_playbook":
		r.reachPlaybook(value.Value, at(file, value))
	case "include_role", "import_role":
		if match := nameArgument.FindStringSubmatch(value.Value); match != nil {
			r.reachRole(match[1], at(file, value))
		}
		r.reachRole(firstText(yamldoc.Lookup(value, "name"), yamldoc.Lookup(value, "role")), at(file, value))
	case "hosts":
		r.reachRoles(file, yamldoc.Items(mapping, "roles"))
	}
	r.walk(file, value, object)
}
