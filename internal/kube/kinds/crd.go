package kinds

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/ownerrbac/ownerrbac/internal/formats/chart"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/formats/yamldoc"
	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

const crdKind = "CustomResourceDefinition"

// placeholder stands where a template computes a value.
const placeholder = "__template__"

// CRD is the little that is read of a CustomResourceDefinition, v1 or v1beta1.
type CRD struct {
	Kind   schema.GroupKind
	Plural string
	Scope  model.Scope
	// Versions are those that it serves.
	Versions []string
}

// ReadCRD reads the spec of a CRD.
func ReadCRD(spec *yaml.Node) CRD {
	scopes := map[string]model.Scope{"Cluster": model.ClusterScoped, "Namespaced": model.Namespaced, "": model.Namespaced}
	crd := CRD{
		Kind:   schema.GroupKind{Group: yamldoc.Text(spec, "group"), Kind: yamldoc.Text(spec, "names", "kind")},
		Plural: yamldoc.Text(spec, "names", "plural"), Scope: scopes[yamldoc.Text(spec, "scope")],
	}
	listed := yamldoc.Items(spec, "versions")
	if len(listed) == 0 {
		crd.Versions = []string{yamldoc.Text(spec, "version")}
	}
	for _, version := range listed {
		if !strings.EqualFold(yamldoc.Text(version, "served"), "false") {
			crd.Versions = append(crd.Versions, yamldoc.Text(version, "name"))
		}
	}
	return crd
}

func (c *Catalog) addCRDs(p *project.Project) error {
	files, err := p.Files()
	if err != nil {
		return err
	}
	var current, released []string
	for _, name := range files {
		switch {
		case !slices.Contains([]string{".yaml", ".yml", ".json", ".tpl", ".tmpl", ".gotmpl"}, strings.ToLower(path.Ext(name))):
		case releaseOf(name) != nil:
			released = append(released, name)
		default:
			current = append(current, name)
		}
	}
	// Where copies disagree, the first wins.
	slices.SortStableFunc(current, func(a, b string) int { return cmp.Compare(distanceFromSource(a), distanceFromSource(b)) })
	for _, name := range current {
		c.addCRDFile(p, name, fromCRD)
	}
	for _, name := range newestCopies(released) {
		c.addCRDFile(p, name, fromRelease)
	}
	return nil
}

// distanceFromSource ranks what controller-gen writes before copies, and those before tests' copies.
func distanceFromSource(name string) int {
	switch {
	case strings.HasPrefix(name, "config/crd/"):
		return 0
	case project.AnySide.Holds(name):
		return 2
	}
	return 1
}

func (c *Catalog) addCRDFile(p *project.Project, name string, from origin) {
	data, _ := p.ReadFile(name) // A file that cannot be read, such as a dangling link, is not known to hold a CRD.
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !mentionsCRD(data) {
		return
	}
	for line, text := range yamldoc.Split(data) {
		if !mentionsCRD(text) {
			continue
		}
		at := model.Position{File: name, Line: line}
		documents, err := yamldoc.Parse(name, chart.Mask(withoutSchemas(text), func(chart.Action) string { return placeholder }))
		if bad, ok := errors.AsType[*model.InputError](err); ok && from == fromCRD {
			c.Unread = append(c.Unread, &model.InputError{Position: at, Cause: bad.Cause})
		}
		for _, document := range documents {
			if document.Kind == crdKind {
				spec := yamldoc.Lookup(firstKeysLast(document.Node), "spec")
				c.addCRD(ReadCRD(spec), statement{origin: from, position: at})
			}
		}
	}
}

func mentionsCRD(data []byte) bool {
	return bytes.Contains(data, []byte(crdKind)) && bytes.Contains(data, []byte("plural"))
}

// withoutSchemas drops what is nearly all of a CRD's bytes.
func withoutSchemas(document []byte) []byte {
	var kept []byte
	schemaIndent := -1
	for line := range bytes.Lines(document) {
		text, indent := bytes.TrimSpace(line), len(line)-len(bytes.TrimLeft(line, " "))
		// The indentation of a blank line, a comment or an action says nothing of its place.
		if schemaIndent >= 0 && (indent > schemaIndent || len(text) == 0 || text[0] == '#' || bytes.HasPrefix(text, []byte("{{"))) {
			continue
		}
		schemaIndent = -1
		if string(text) == "openAPIV3Schema:" || string(text) == `"openAPIV3Schema": {` && indent > 0 {
			schemaIndent = indent
		}
		kept = append(kept, line...)
	}
	return kept
}

// firstKeysLast lets the first branch of a template win where each sets the same key.
func firstKeysLast(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.MappingNode {
		slices.Reverse(node.Content)
		for pair := range slices.Chunk(node.Content, 2) {
			pair[0], pair[1] = pair[1], firstKeysLast(pair[0])
		}
	}
	return node
}

func (c *Catalog) addCRD(crd CRD, said statement) {
	isComputed := func(value string) bool { return value == "" || strings.Contains(value, placeholder) }
	if said.scope = crd.Scope; !isComputed(crd.Plural) {
		said.plural = crd.Plural
	}
	// With one version unknown, none can be ruled out. A later release can change them all.
	if said.origin == fromCRD && !slices.ContainsFunc(crd.Versions, isComputed) {
		said.versions = crd.Versions
	}
	if !isComputed(crd.Kind.Group) && !isComputed(crd.Kind.Kind) {
		c.add(crd.Kind, said)
	}
}
