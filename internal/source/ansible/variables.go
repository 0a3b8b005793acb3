package ansible

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// variables holds every value that a watch's files give each name. A nil value is only known at run time.
type variables map[string][]*yaml.Node

func (v variables) define(name string, value *yaml.Node) { v[name] = append(v[name], value) }

func (v variables) defineAll(mapping *yaml.Node) {
	for _, entry := range yamldoc.Entries(mapping) {
		v.define(entry.Key.Value, entry.Value)
	}
}

// defineResource adds the variable in which ansible-operator passes the watched resource.
func (v variables) defineResource(kind schema.GroupVersionKind) {
	name := strings.NewReplacer(".", "_", "-", "_").Replace("_" + kind.Group + "_" + strings.ToLower(kind.Kind))
	v.define(name, mappingOf(scalar("apiVersion"), scalar(kind.GroupVersion().String()), scalar("kind"), scalar(kind.Kind)))
}

// defineResult adds what a task registers. The Kubernetes modules return objects of the kind that they were asked for.
func (v variables) defineResult(name string, task *yaml.Node) {
	var result *yaml.Node
	for _, entry := range yamldoc.Entries(task) {
		object, version := yamldoc.Lookup(entry.Value, "definition"), yamldoc.Lookup(entry.Value, "api_version")
		if kind := yamldoc.Lookup(entry.Value, "kind"); kind != nil && version != nil {
			object = mappingOf(scalar("apiVersion"), version, scalar("kind"), kind)
		}
		if module := entry.Key.Value; object != nil && strings.HasPrefix(module[strings.LastIndex(module, ".")+1:], "k8s") {
			// The rest of the object is the cluster's.
			object = mappingOf(scalar("apiVersion"), yamldoc.Lookup(object, "apiVersion"), scalar("kind"), yamldoc.Lookup(object, "kind"))
			result = mappingOf(scalar("result"), object, scalar("resources"), &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{object}})
		}
	}
	v.define(name, result)
}

var binding = regexp.MustCompile(`(?s)^\s*(?:set\s+(\w+)\s*=(.*)|for\s+(\w+))`)

func (v variables) defineInTag(t tag) {
	switch match := binding.FindStringSubmatch(t.body()); {
	case match == nil || t.prints():
	case match[1] != "":
		v.define(match[1], scalar("{{"+match[2]+" }}"))
	default:
		v.define(match[3], nil)
	}
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func mappingOf(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}

// kinds returns those that an object or a reference can name. It returns none if one is not known,
// and if both fields vary, since nothing then says which values go together.
func (v variables) kinds(mapping *yaml.Node) (kinds []schema.GroupVersionKind) {
	versions, names := v.words(mapping, "apiVersion"), v.words(mapping, "kind")
	if len(versions) > 1 && len(names) > 1 {
		return nil
	}
	for _, version := range versions {
		for _, name := range names {
			kinds = append(kinds, schema.FromAPIVersionAndKind(version, name))
		}
	}
	return kinds
}

// words returns the texts of a key, which the branches of a template may repeat.
func (v variables) words(mapping *yaml.Node, key string) (words []string) {
	for _, entry := range yamldoc.Entries(mapping) {
		if entry.Key.Value != key {
			continue
		}
		values := v.values(entry.Value)
		if len(values) == 0 {
			return nil
		}
		for _, value := range values {
			// An empty default is there to be replaced.
			if word := strings.TrimSpace(yamldoc.Text(value)); word != "" && !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	return words
}

// values returns all that a node can stand for, or nothing if some of that is not known.
func (v variables) values(node *yaml.Node) []*yaml.Node {
	if node = yamldoc.Resolve(node); node == nil || project.MaskedVariable.MatchString(node.Value) {
		return nil
	}
	var whole []*yaml.Node
	isWhole, known := false, true
	text := replaceTags(node.Value, func(t tag) string {
		var values []*yaml.Node
		if t.prints() {
			values = v.evaluate(t.body())
		}
		whole, isWhole = values, t.text == strings.TrimSpace(node.Value)
		known = known && len(values) > 0 && !slices.ContainsFunc(values, func(value *yaml.Node) bool {
			return value.Kind != yaml.ScalarNode || value.Value != values[0].Value
		})
		if !known {
			return ""
		}
		return values[0].Value
	})
	switch {
	case isWhole:
		return whole
	case !known:
		return nil
	case text != node.Value:
		node = scalar(text)
	}
	return []*yaml.Node{node}
}

var (
	// keepingFilters change how a value is spelled, or stand in for a missing one with nothing.
	keepingFilters = regexp.MustCompile(`(\s*\|\s*(string|trim|quote|list|tojson|(to|to_nice|from)_(json|yaml)|indent\([^()]*\)|(default|d)\((omit|\[\])\)))*\s*$`)
	variablePath   = regexp.MustCompile(`^[A-Za-z_]\w*(\.\w+)*$`)
)

// evaluate knows literals, variables and their members.
func (v variables) evaluate(expression string) []*yaml.Node {
	expression = keepingFilters.ReplaceAllString(withDots(strings.TrimSpace(expression)), "")
	switch {
	case expression == "omit" || constant.MatchString(expression):
		return []*yaml.Node{scalar("")}
	case strings.IndexAny(expression, `'"[{`) == 0:
		return v.values(parse(expression, asExpressions))
	case !variablePath.MatchString(expression):
		return nil
	}
	steps := strings.Split(strings.TrimPrefix(expression, "vars."), ".")
	// While a variable is worked out it has no value, which ends a cycle.
	defined := v[steps[0]]
	v[steps[0]] = nil
	defer func() { v[steps[0]] = defined }()
	values := v.valuesAt(defined)
	for _, step := range steps[1:] {
		values = v.valuesAt(values, step)
	}
	return values
}

func (v variables) valuesAt(nodes []*yaml.Node, path ...string) (all []*yaml.Node) {
	for _, node := range nodes {
		values := v.values(yamldoc.Lookup(node, path...))
		if len(values) == 0 {
			return nil
		}
		all = append(all, values...)
	}
	return all
}
