// Package yamldoc reads YAML and JSON files into documents that know their place in the file.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ownerrbac/ownerrbac/internal/model"
	"github.com/ownerrbac/ownerrbac/internal/project"
)

// Document is one document of a file, or one item of a List.
type Document struct {
	Position model.Position
	// Index is the document's place in the result of [Parse]. Unlike its line,
	// it stays the same when rules are added to the file.
	Index int
	// Node is the document's value: a mapping for a Kubernetes object.
	Node *yaml.Node
	// These are empty for a document that is no Kubernetes object.
	APIVersion, Kind, Name, Namespace string
}

// Parse reads the documents of a YAML or JSON file. It leaves out empty ones
// and returns a List's items in its place. Its errors are [model.InputError]s.
func Parse(file string, data []byte) ([]Document, error) {
	roots, err := Roots(file, data)
	return Documents(file, roots), err
}

// Roots returns the value of each document as it stands in the file, with Lists whole.
func Roots(file string, data []byte) ([]*yaml.Node, error) {
	if len(data) > project.MaxFileSize {
		return nil, inputError(file, 0, fmt.Errorf("larger than the limit of %d MiB", project.MaxFileSize>>20))
	}
	data = withYAMLEscapes(data)
	unread := bytes.NewReader(data)
	roots, err := decodeAll(unread)
	if err != nil {
		return nil, syntaxError(file, data[:len(data)-unread.Len()], err)
	}
	aliases := aliasBudget{file: file, sizes: map[*yaml.Node]int{}}
	if _, err := aliases.measure(&yaml.Node{Content: roots}); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(roots, IsNull), nil
}

func decodeAll(text io.Reader) (roots []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(text); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content[0])
	}
}

// Documents turns the result of [Roots] into that of [Parse].
func Documents(file string, roots []*yaml.Node) []Document {
	var documents []Document
	for _, root := range roots {
		documents = appendDocuments(documents, NewDocument(file, root))
	}
	return documents
}

// NewDocument returns the document whose value is a node.
func NewDocument(file string, node *yaml.Node) Document {
	return Document{
		Position:   model.Position{File: file, Line: node.Line, Column: node.Column},
		Node:       Resolve(node),
		APIVersion: Text(node, "apiVersion"),
		Kind:       Text(node, "kind"),
		Name:       Text(node, "metadata", "name"),
		Namespace:  Text(node, "metadata", "namespace"),
	}
}

func appendDocuments(documents []Document, document Document) []Document {
	itemKind, isList := strings.CutSuffix(document.Kind, "List")
	items := Lookup(document.Node, "items")
	if !isList || items == nil || items.Kind != yaml.SequenceNode {
		document.Index = len(documents)
		return append(documents, document)
	}
	for _, node := range items.Content {
		item := NewDocument(document.Position.File, node)
		// The items of a typed list, such as RoleList, need not repeat their kind.
		if item.Kind == "" && item.APIVersion == "" && itemKind != "" {
			item.Kind, item.APIVersion = itemKind, document.APIVersion
		}
		documents = appendDocuments(documents, item)
	}
	return documents
}

// GroupVersionKind returns the kind that the document declares.
func (d Document) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(d.APIVersion, d.Kind)
}

// PositionOf returns the place of one of the document's nodes.
func (d Document) PositionOf(node *yaml.Node) model.Position {
	return model.Position{File: d.Position.File, Line: node.Line, Column: node.Column}
}

func inputError(file string, line int, cause error) error {
	return &model.InputError{Position: model.Position{File: file, Line: line}, Cause: cause}
}
